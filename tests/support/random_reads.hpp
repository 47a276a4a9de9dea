// A seeded layout, and reads of it: as a program's source, and on the host.
#pragma once

#include <cuvarargs/cuvarargs.hpp>
#include <random>

#include "support/read_steps.cuh"

struct host_pair {
  short first;
  std::vector<double> second;
};
CUVARARGS_FIELDS(host_pair, first, second);

inline cuvarargs::program_options with_test_folder(std::size_t max_layouts = 8) {
  cuvarargs::program_options options;
  options.folders = {TESTS_FOLDER};
  options.max_layouts = max_layouts;
  return options;
}

class random_reads {
 public:
  // With `is_wrong`, one read asks for another type, name or index than the list has.
  random_reads(unsigned seed, bool is_wrong) : random_(seed) {
    const unsigned head = 3 + below(8);
    for (unsigned index = 0; index < head; ++index) {
      arguments_.push_back(
          {static_cast<int>(below(steps::type_count)), below(2) == 0 ? "" : name_for(index)});
    }
    const int repeated = static_cast<int>(below(steps::type_count));
    for (unsigned groups = 1 + below(6); groups != 0; --groups)
      arguments_.insert(arguments_.end(), {{repeated, ""}, {1, ""}});

    for (unsigned index = 0; index < head; ++index) {
      const unsigned other = below(head);
      const argument& aside = arguments_[other];
      steps_.push_back(
          {aside.name.empty() ? steps::at : steps::get, aside.type, other, aside.name});
      if (below(4) == 0) steps_.push_back({steps::get_or, 0, 0, aside.name});
      const int type = arguments_[index].type;
      const int ways[] = {steps::next, steps::try_next, steps::skip, steps::visit,
                          type >= 6 && type <= 8 ? steps::tensor : steps::next};
      steps_.push_back({ways[below(5)], type, 0, ""});
    }
    steps_.push_back({static_cast<int>(steps::rest + below(3)), repeated, 0, ""});
    if (is_wrong) spoil(seed);
  }

  // The same layout for any `length`, which its arrays and text have.
  cuvarargs::list values(std::size_t length) {
    cuvarargs::list made;
    for (const argument& each : arguments_) {
      const auto push = [&](const auto& value) {
        each.name.empty() ? made.push(value) : made.push(cuvarargs::named(each.name, value));
      };
      const int number = static_cast<int>(below(100));
      const std::vector<int> ints(2 * length + 4, number);
      float* address = reinterpret_cast<float*>(std::size_t{16} * (number + 1));
      switch (each.type) {
        case 0: push(number); break;
        case 1: push(static_cast<float>(number)); break;
        case 2: push(0.5 * number); break;
        case 3: push(static_cast<char>(number)); break;
        case 4: push(-1000000000000LL * number); break;
        case 5: push(address); break;
        case 6: push(ints); break;
        case 7: push(cuda::std::span<float>{address, length}); break;
        case 8:
          push(cuvarargs::copy(steps::matrix{ints.data(), 2, static_cast<int>(length) + 2}));
          break;
        case 9: push(std::string(length, 'x') + std::to_string(number)); break;
        case 10:
          push(cuvarargs::nested(cuvarargs::list{}.push(ints, cuvarargs::named("inner", number))));
          break;
        default:
          push(host_pair{static_cast<short>(number), std::vector<double>(length + 1, number)});
      }
    }
    return made;
  }

  // Its kernel is "reads".
  std::string source(std::size_t varargs_bytes) const {
    std::string text =
        "#include \"support/read_steps.cuh\"\n__global__ void reads(steps::hash* out, const "
        "__grid_constant__ cuvarargs::basic_varargs<" +
        std::to_string(varargs_bytes) +
        "> given) {\ncuvarargs::varargs_reader reader{given};\nsteps::digest seen;\n";
    for (const step& each : steps_) {
      text += "steps::take<" + std::to_string(each.way) + ", " + std::to_string(each.type) +
              ">(reader, seen, " + std::to_string(each.index) + ", {\"";
      for (const unsigned char byte : each.name)
        text += {'\\', char('0' + byte / 64), char('0' + byte / 8 % 8), char('0' + byte % 8)};
      text += "\", " + std::to_string(each.name.size()) + "});\n";
    }
    return text + "*out = seen.sum;\n}\n";
  }

  steps::hash on_host(const cuvarargs::list& given) const {
    cuvarargs::varargs_reader reader{given};
    steps::digest seen;
    for (const step& each : steps_)
      take(each, reader, seen,
           std::make_integer_sequence<int, steps::way_count * steps::type_count>{});
    return seen.sum;
  }

 private:
  struct argument {
    int type;
    std::string name;
  };
  struct step {
    int way;
    int type;
    unsigned index;
    std::string name;
  };

  unsigned below(unsigned end) { return random_() % end; }

  // Some would end a literal or a comment, if they were written into source.
  std::string name_for(unsigned index) {
    using namespace std::string_literals;
    const std::string stems[] = {"a", "mean_reversion_rate", "\"});*/\n#error\\", "\0\xFF"s};
    return stems[below(4)] + std::to_string(index);
  }

  void spoil(unsigned seed) {
    step& first = steps_.front();
    if (seed % 4 == 0) first.type = (first.type + 1) % 5;
    if (seed % 4 == 1) first = {steps::get, 0, 0, "missing"};
    if (seed % 4 == 2) first = {steps::at, 0, 1000, ""};
    if (seed % 4 == 3)
      steps_.back().type = (steps_.back().type + 1) % 5 == 1 ? 2 : (steps_.back().type + 1) % 5;
  }

  template <int... Each>
  static void take(const step& wanted, cuvarargs::varargs_reader& reader, steps::digest& seen,
                   std::integer_sequence<int, Each...> /*all*/) {
    static constexpr std::array all{
        &steps::take<Each / steps::type_count, Each % steps::type_count>...};
    all.at(wanted.way * steps::type_count + wanted.type)(reader, seen, wanted.index,
                                                         {wanted.name.data(), wanted.name.size()});
  }

  std::mt19937 random_;
  std::vector<argument> arguments_;
  std::vector<step> steps_;
};
