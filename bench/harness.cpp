// benchmarks RESULTS.json [--profile PATTERN] [GROUP...]
#include "harness.hpp"

#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <fmt/os.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <pthread.h>

#include <algorithm>
#include <stdexcept>

namespace {

const char* current_group = "";
std::string profiled_rows;
std::vector<std::string> json_rows;
std::vector<std::string> json_figures;

std::string against(double figure, double target) {
  if (target == bench::no_target) return "";
  return fmt::format("{:.3f} {}", target, figure <= target ? "met" : "MISS");
}

struct summary {
  double median;
  double spread;  // the interquartile range
};

summary summarize(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const std::size_t last = samples.size() - 1;
  return {samples[last / 2], samples[last - last / 4] - samples[last / 4]};
}

// Runs it once for a profiler of the GPU. Then it runs for a quarter of a second for one of the
// host, which knows it by its thread's name.
void profile(const std::string& thread_name, const bench::method& how, const bench::action& run) {
  cudaProfilerStart();
  run();
  cudaDeviceSynchronize();  // the host's own rows need no GPU
  cudaProfilerStop();
  pthread_setname_np(pthread_self(), thread_name.c_str());
  for (double spent = 0; spent < 250'000;) spent += bench::microseconds([&] { how.measure(run); });
  pthread_setname_np(pthread_self(), "benchmarks");
}

}  // namespace

void bench::compare(const std::string& what, double target, const method& how,
                    const std::vector<contender>& contenders) {
  if (!profiled_rows.empty() && fnmatch(profiled_rows.c_str(), what.c_str(), FNM_EXTMATCH) != 0)
    return;
  for (const contender& each : contenders) {
    if (!how.is_right(each.run))
      throw std::runtime_error{what + ": wrong result from " + each.name};
    how.measure(each.run);
  }
  std::vector<std::vector<double>> samples(contenders.size());
  for (std::size_t turn = 0; turn < how.rounds * contenders.size(); ++turn) {
    const std::size_t which = (turn + turn / contenders.size()) % contenders.size();
    samples[which].push_back(how.measure(contenders[which].run));
  }

  std::vector<summary> results;
  std::vector<std::string> json;
  std::size_t best = 1;
  for (std::size_t which = 0; which < contenders.size(); ++which) {
    const summary result = results.emplace_back(summarize(samples[which]));
    if (which > 1 && result.median < results[best].median) best = which;
    json.push_back(fmt::format(
        R"({{"name": {:?}, "median": {:.5g}, "spread": {:.2g}, "registers": {}, "stack": {}}})",
        contenders[which].name, result.median, result.spread, contenders[which].registers,
        contenders[which].stack));
  }
  const double ratio = results[0].median / results[best].median;
  const auto shown = [&](summary result) {
    return fmt::format("{:.4g} {} ±{:.0f}%", result.median, how.unit,
                       50 * result.spread / result.median);
  };
  fmt::print("{:<52} {:>15} {:>15} {:6.3f} {:<11} {}{}\n", what, shown(results[0]),
             shown(results[best]), ratio, against(ratio, target), contenders[best].name,
             contenders[0].registers == 0
                 ? ""
                 : fmt::format("; registers {} / {}, stack {}", contenders[0].registers,
                               contenders[best].registers, contenders[0].stack));
  std::fflush(stdout);
  if (!profiled_rows.empty()) {
    profile(fmt::format("{} ours", json_rows.size()), how, contenders[0].run);
    profile(fmt::format("{} other", json_rows.size()), how, contenders[best].run);
  }
  json_rows.push_back(fmt::format(
      R"(  {{"group": "{}", "what": {:?}, "unit": "{}", "rounds": {}, "ratio": {:.3f}, "target": {}, "contenders": [{}]}})",
      current_group, what, how.unit, how.rounds, ratio,
      target == no_target ? "null" : fmt::format("{:.3f}", target), fmt::join(json, ", ")));
}

void bench::record(const std::string& what, double figure, const char* unit, double target) {
  fmt::print("{:<52} {:.4g} {} {}\n", what, figure, unit, against(figure, target));
  json_figures.push_back(
      fmt::format(R"(  {{"what": {:?}, "unit": "{}", "figure": {:.4g}}})", what, unit, figure));
}

std::function<double(const bench::action&)> bench::back_to_back(int calls, int operations) {
  return [=](const action& run) {
    const double total = microseconds([&] {
      for (int call = 0; call < calls; ++call) run();
      if (cudaDeviceSynchronize() != cudaSuccess) throw std::runtime_error{"a kernel failed"};
    });
    return total / calls / operations;
  };
}

std::function<double(const bench::action&)> bench::on_host(int calls) {
  return [=](const action& run) {
    double total = 0;
    back_to_back(1)([&] {
      total = microseconds([&] {
        for (int call = 0; call < calls; ++call) run();
      });
    });
    return total / calls;
  };
}

int main(int argc, char** argv) try {
  const bool profiles = argc > 3 && argv[2] == std::string_view{"--profile"};
  if (profiles) profiled_rows = argv[3];
  const std::vector<std::string> wanted(argv + std::min(argc, profiles ? 4 : 2), argv + argc);
  const auto run = [&](const char* name, void (*group)()) {
    current_group = name;
    if (wanted.empty() || std::count(wanted.begin(), wanted.end(), name) != 0) group();
  };
  fmt::print("{:<52} {:>15} {:>15} {:>6} {:<11} {}\n", "", "ours", "best other", "ratio", "at most",
             "which");
  run("building", bench::building);  // it forks, so it comes before CUDA starts
  run("scaling", bench::scaling);

  if (!wanted.empty()) run("compiling", bench::compiling);

  cudaDeviceProp gpu{};
  const bool has_gpu = cudaGetDeviceProperties(&gpu, 0) == cudaSuccess;
  if (has_gpu) {
    run("launching", bench::launching);
    run("interfaces", bench::interfaces);
    run("kinds", bench::kinds);
    run("reading", bench::reading);
    run("declared", bench::declared);
    run("programs", bench::programs);
    run("keeping", bench::keeping);
    run("graphs", bench::graphs);
    run("tensors", bench::tensors);
    run("real_tensors", bench::real_tensors);
  }
  const char* card = has_gpu ? gpu.name : "no GPU, so only the host's benchmarks ran";
  const char* path = argc > 1 ? argv[1] : "benchmarks.json";
  fmt::output_file(path).print(
      "{{\"card\": {:?}, \"cuda\": {}, \"rows\": [\n{}\n], \"figures\": [\n{}\n]}}\n", card,
      CUDART_VERSION, fmt::join(json_rows, ",\n"), fmt::join(json_figures, ",\n"));
  fmt::print("Card: {}. Wrote {}.\n", card, path);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
