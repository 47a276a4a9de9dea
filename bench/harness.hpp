// Races contenders against each other, and keeps the results for the table and the JSON.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace bench {

using action = std::function<void()>;

struct contender {
  std::string name;
  action run;
  int registers = 0;  // of its kernel, if it is timed for one
  std::size_t stack = 0;
};

struct method {
  // Runs the action, perhaps many times, and gives the cost of one operation.
  std::function<double(const action&)> measure;
  // Runs the action once, and says whether its result is right.
  std::function<bool(const action&)> is_right;
  int rounds = 21;
  const char* unit = "us";
};

inline constexpr double no_target = 0;

// The first contender is ours. Its median is set against the best median among the others.
// Each round runs them all, starting from a different one.
void compare(const std::string& what, double target, const method& how,
             const std::vector<contender>& contenders);

// A figure that has no contender. `target` is in its unit.
void record(const std::string& what, double figure, const char* unit, double target);

template <typename Work>
double microseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// Wall time: `calls` back to back, then one wait for the GPU. Each call makes `operations`.
std::function<double(const action&)> back_to_back(int calls, int operations = 1);

// The same, but the wait is not timed.
std::function<double(const action&)> on_host(int calls);

// The groups of benchmarks.
void building();
void compiling();
void scaling();
void launching();
void interfaces();
void kinds();
void reading();
void declared();
void programs();
void keeping();
void graphs();
void real_tensors();
void tensors();
// A part of that group, for tensors of these lengths.
void in_place(const std::string& shape, const std::vector<std::size_t>& lengths);

}  // namespace bench
