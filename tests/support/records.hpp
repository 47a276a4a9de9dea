// Records for the tests on the CPU and the GPU.
#pragma once

#include <cuvarargs/cuvarargs.hpp>
#include <optional>

namespace pricing {

struct curve {
  float shift;
  std::vector<double> rates;
};
CUVARARGS_FIELDS(curve, shift, rates);

struct model {
  bool is_on;
  double start;
  short steps;
  std::string title;
  curve base;
  std::vector<curve> others;
  std::optional<int> cap;
  std::optional<std::vector<int>> days;
  std::vector<std::vector<float>> rows;
  int fixed[2];
  float* out;
};

struct wide {
  int f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, f19, f20,
      f21, f22, f23, f24, f25, f26, f27, f28, f29, f30, f31, f32, f33, f34, f35, f36, f37, f38, f39,
      f40, f41, f42, f43, f44, f45, f46, f47, f48, f49, f50, f51, f52, f53, f54, f55, f56, f57, f58,
      f59, f60, f61, f62, f63, f64, f65, f66, f67, f68, f69, f70, f71, f72, f73, f74, f75, f76, f77,
      f78, f79, f80, f81, f82, f83, f84, f85, f86, f87, f88, f89, f90, f91, f92, f93, f94, f95, f96,
      f97, f98, f99, f100, f101, f102, f103, f104, f105, f106, f107, f108, f109, f110, f111, f112,
      f113, f114, f115, f116, f117, f118, f119, f120, f121, f122, f123, f124, f125, f126, f127;
};

}  // namespace pricing

CUVARARGS_FIELDS(pricing::model, is_on, start, steps, title, base, others, cap, days, rows, fixed,
                 out);
CUVARARGS_FIELDS(pricing::wide, f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14,
                 f15, f16, f17, f18, f19, f20, f21, f22, f23, f24, f25, f26, f27, f28, f29, f30,
                 f31, f32, f33, f34, f35, f36, f37, f38, f39, f40, f41, f42, f43, f44, f45, f46,
                 f47, f48, f49, f50, f51, f52, f53, f54, f55, f56, f57, f58, f59, f60, f61, f62,
                 f63, f64, f65, f66, f67, f68, f69, f70, f71, f72, f73, f74, f75, f76, f77, f78,
                 f79, f80, f81, f82, f83, f84, f85, f86, f87, f88, f89, f90, f91, f92, f93, f94,
                 f95, f96, f97, f98, f99, f100, f101, f102, f103, f104, f105, f106, f107, f108,
                 f109, f110, f111, f112, f113, f114, f115, f116, f117, f118, f119, f120, f121, f122,
                 f123, f124, f125, f126, f127);

inline pricing::model example_model(float* out = nullptr) {
  return {true,       1,        2,  "abc", {4, {5, 6}}, {{7, {}}, {8, {9}}}, 10, std::vector{11},
          {{}, {12}}, {13, 14}, out};
}

// For that model, 1 + 2 + 3 + 4 + 6 + (7 + 0) + (8 + 1) + 10 + 11 + 12 + 14 = 79.
inline CUVARARGS_HOST_DEVICE double checksum(const cuvarargs::record<pricing::model>& model) {
  double sum = model.start + model.steps + static_cast<double>(model.title.size()) +
               model.base.shift + model.base.rates[1];
  for (const auto& each : model.others) sum += each.shift + static_cast<double>(each.rates.size());
  sum += model.cap.value_or(0) + (model.days ? (*model.days)[0] : 0);
  return model.is_on ? sum + model.rows[1][0] + model.fixed[1] : 0;
}
