#pragma once

#define TEN_FIELDS(stem) \
  stem##0, stem##1, stem##2, stem##3, stem##4, stem##5, stem##6, stem##7, stem##8, stem##9
