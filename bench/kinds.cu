// The wall time to push each kind of argument and launch, through each interface, against filling
// in a struct. An int comes last, for the kernel to store.
#include <array>

#include "by_hand.cuh"
#include "in_c.hpp"
#include "kernels/ten_fields.cuh"

using cuvarargs::type_of;
using cuvarargs::detail::check;

struct two_fields {
  double a0, a1;
};
CUVARARGS_FIELDS(two_fields, a0, a1);

struct forty_fields {
  double TEN_FIELDS(a), TEN_FIELDS(b), TEN_FIELDS(c), TEN_FIELDS(d);
};
CUVARARGS_FIELDS(forty_fields, TEN_FIELDS(a), TEN_FIELDS(b), TEN_FIELDS(c), TEN_FIELDS(d));

namespace {

template <typename T>
struct and_int {
  T given;
  int last;
};

template <typename T>
__global__ void last_behind(int* out, const __grid_constant__ and_int<T> both) {
  *out = both.last;
}

class kind_race {
 public:
  // fill() gives a struct's member. The other two push the same data.
  template <typename Fill, typename Push, typename PushInC>
  void run(const std::string& kind, const Fill& fill, const Push& push, const PushInC& push_in_c) {
    int* out = source_.out.data();
    const bench::contender by_hand{"<<<>>> with a struct", [&] {
                                     last_behind<<<1, 1, 0, source_.stream>>>(
                                         out, and_int<decltype(fill())>{fill(), 1});
                                   }};
    const auto row = [&](const std::string& through, const bench::action& ours) {
      bench::compare("push and launch " + kind + ", " + through, 1.10, source_.timed(300, 21),
                     {{through, ours}, by_hand});
    };
    const auto in_cpp = [&](const auto& kernel) {
      list_.clear();
      push(list_);
      cuvarargs::launch(kernel, {1, 1, 0, source_.stream}, out, list_.push(1));
    };
    row("C++", [&] { in_cpp(last_of_any<>); });
    row("program", [&] { in_cpp(program_); });
    row("C", [&] {
      push_in_c(c_list_.cleared());
      check(cuvarargs_push_value(c_list_.get(), nullptr, type_of<int>, &source_.count));
      from_c_.launch(from_c_.with(c_list_.bytes()));
    });
  }

 private:
  counting source_{1};
  cuvarargs::list list_;
  c_list c_list_;
  cuvarargs::program program_{
      "#include \"last_int.cuh\"", "last_of_any<>", {{}, {BENCH_FOLDER "/kernels"}, {}, 16}};
  c_launcher from_c_{cuvarargs::detail::c_kernel(last_of_any<>), source_.out.data(),
                     source_.stream};
};

// Eight of `value`, which push_in_c(list) pushes once.
template <typename T, typename PushInC>
void eight_of(kind_race& race, const char* kind, const T& value, const PushInC& push_in_c) {
  const std::vector<T> all(8, value);
  race.run(
      std::string{"8 "} + kind,
      [&] {
        cuda::std::array<T, 8> filled;
        return std::copy(all.begin(), all.end(), filled.begin()), filled;
      },
      [&](cuvarargs::list& list) {
        for (const T& each : all) list.push(each);
      },
      [&](cuvarargs_list* list) {
        for (int each = 0; each < 8; ++each) push_in_c(list);
      });
}

void views(kind_race& race) {
  const device_array<float> data{600};
  const long long extents[] = {20, 10};
  const long long strides[] = {120, 4};
  const auto in_c = [&](std::size_t rank) {
    return [&, rank](cuvarargs_list* list) {
      const cuvarargs_view view{
          sizeof view, type_of<float>, data.data(), rank, extents, strides + 2 - rank, 0};
      check(cuvarargs_push_view(list, nullptr, &view));
    };
  };
  eight_of(race, "spans", data.span().first(20), in_c(1));
  eight_of(race, "strided matrices", cuvarargs::strided<float, 2>{data.data(), {20, 10}, {120, 4}},
           in_c(2));
}

struct packed_rows {
  int ends[16];
  float values[136];
};

void copies(kind_race& race) {
  const std::vector<float> values(256, 0.5F);
  const long long length = 256;
  const cuvarargs_view view{sizeof view, type_of<float>, values.data(), 1, &length, nullptr, 1};
  race.run(
      "a vector of 256 floats",
      [&] {
        std::array<float, 256> filled;
        return std::copy(values.begin(), values.end(), filled.begin()), filled;
      },
      [&](cuvarargs::list& list) { list.push(values); },
      [&](cuvarargs_list* list) { check(cuvarargs_push_copy(list, nullptr, &view)); });

  const std::string text(40, 'a');
  race.run(
      "a string",
      [&] {
        std::array<char, 64> filled{};
        return text.copy(filled.data(), filled.size() - 1), filled;
      },
      [&](cuvarargs::list& list) { list.push(text); },
      [&](cuvarargs_list* list) {
        check(cuvarargs_push_text(list, nullptr, text.data(), text.size()));
      });

  std::vector<std::vector<float>> rows;
  std::vector<cuvarargs_row> rows_in_c;
  while (rows.size() < 16)
    rows_in_c.push_back({rows.emplace_back(rows.size() + 1, 0.5F).data(), rows_in_c.size() + 1});
  race.run(
      "16 jagged rows",
      [&] {
        packed_rows filled;
        for (int row = 0, end = 0; row < 16; filled.ends[row++] = end) {
          std::copy(rows[row].begin(), rows[row].end(), filled.values + end);
          end += static_cast<int>(rows[row].size());
        }
        return filled;
      },
      [&](cuvarargs::list& list) { list.push(rows); },
      [&](cuvarargs_list* list) {
        check(cuvarargs_push_jagged(list, nullptr, type_of<float>, rows_in_c.data(), 16));
      });
}

// Its fields as named values, as a nested list of those, and as a record.
template <typename Record>
void fields(kind_race& race) {
  constexpr int count = sizeof(Record) / sizeof(double);
  const Record given{};
  const double value = 0;
  std::vector<std::string> names(count);
  for (int field = 0; field < count; ++field)
    names[field] = static_cast<char>('a' + field / 10) + std::to_string(field % 10);
  const auto copy = [&] { return given; };
  const auto by_name = [&](cuvarargs::list& list) {
    for (const std::string& name : names) list.push(cuvarargs::named(name, value));
  };
  const auto by_name_in_c = [&](cuvarargs_list* list) {
    for (const std::string& name : names)
      check(cuvarargs_push_value(list, name.c_str(), type_of<double>, &value));
  };
  cuvarargs::list inner;
  const c_list inner_in_c;
  race.run(std::to_string(count) + " names", copy, by_name, by_name_in_c);
  if (count == 2) {
    race.run(
        "a nested list of 2 names", copy,
        [&](cuvarargs::list& list) {
          inner.clear(), by_name(inner), list.push(cuvarargs::nested(inner));
        },
        [&](cuvarargs_list* list) {
          by_name_in_c(inner_in_c.cleared());
          check(cuvarargs_push_nested(list, nullptr, inner_in_c.get()));
        });
  }
  race.run(
      "a record of " + std::to_string(count) + " fields", copy,
      [&](cuvarargs::list& list) { list.push(given); },
      [&](cuvarargs_list* list) {
        by_name_in_c(inner_in_c.cleared());
        check(cuvarargs_push_record(list, nullptr, inner_in_c.get()));
      });
}

}  // namespace

void bench::kinds() {
  kind_race race;
  views(race);
  copies(race);
  fields<two_fields>(race);
  fields<forty_fields>(race);
}
