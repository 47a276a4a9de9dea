#pragma once

#include <cuvarargs/detail/push_views.hpp>

#include "failure.hpp"

struct cuvarargs_list {
  cuvarargs::detail::serializer serializer;
};
