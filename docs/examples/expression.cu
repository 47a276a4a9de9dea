// Evaluates a program, given at run time, over any number of arrays.
#include "device_data.cuh"

// The program is postfix: a digit pushes that array's element, and + - * combine two values.
__global__ void evaluate(float* out, const __grid_constant__ cuvarargs::varargs<> args) {
  cuvarargs::varargs_reader reader{args};
  const auto program = reader.next<cuvarargs::text>();
  const auto arrays = reader.rest<cuda::std::span<const float>>();
  float stack[8] = {};
  int depth = 0;
  for (const char step : program) {
    if (step >= '0') {
      stack[depth++] = arrays[step - '0'][threadIdx.x];
    } else {
      const float right = stack[--depth];
      float& left = stack[depth - 1];
      left = step == '*' ? left * right : left + (step == '+' ? right : -right);
    }
  }
  out[threadIdx.x] = stack[0];
}

int main() {
  const std::vector<std::vector<float>> x{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {2, 0, 1}};
  cuvarargs::list arguments;
  arguments.push("01+23-*");
  for (const auto& array : x) arguments.push(to_device(array));
  const auto out = to_device(std::vector<float>(3));
  cuvarargs::launch(evaluate, {1, 3}, out.data(), arguments);

  std::vector<float> expected(3);
  for (int i = 0; i < 3; ++i) expected[i] = (x[0][i] + x[1][i]) * (x[2][i] - x[3][i]);
  return to_host(out) == expected ? 0 : 1;
}
