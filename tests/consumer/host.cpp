// Host code, for g++ or clang++.
#include <cuvarargs/cuvarargs.hpp>

int main(int count, char** /*arguments*/) {
  if (count > 1) cuvarargs::synchronize();  // which needs the CUDA runtime to be linked
  cuvarargs::list values;
  values.push(10, cuvarargs::named("eleven", 11));
  const bool read = cuvarargs::varargs_reader{values}.get<int>("eleven") == 11;
  return read && to_string(values) == "0: int = 10\n1 \"eleven\": int = 11\n" ? 0 : 1;
}
