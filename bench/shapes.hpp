// The lengths of two models' tensors.
#pragma once

#include <vector>

inline std::vector<std::size_t> resnet50() {
  std::vector<std::size_t> lengths;
  const auto convolution = [&](std::size_t inputs, std::size_t outputs) {
    lengths.insert(lengths.end(), {inputs * outputs, outputs, outputs});  // with its batch norm
  };
  convolution(147, 64);
  std::size_t channels = 64;
  std::size_t width = 64;
  for (const int blocks : {3, 4, 6, 3}) {
    for (int block = 0; block < blocks; ++block, channels = 4 * width) {
      convolution(channels, width), convolution(9 * width, width), convolution(width, 4 * width);
      if (block == 0) convolution(channels, 4 * width);
    }
    width *= 2;
  }
  lengths.insert(lengths.end(), {2048000, 1000});
  return lengths;
}

inline std::vector<std::size_t> gpt2_small() {
  constexpr std::size_t d = 768;
  std::vector<std::size_t> lengths{50257 * d, 1024 * d, d, d};
  for (int layer = 0; layer < 12; ++layer) {
    lengths.insert(lengths.end(),
                   {d, d, 3 * d * d, 3 * d, d * d, d, d, d, 4 * d * d, 4 * d, 4 * d * d, d});
  }
  return lengths;
}
