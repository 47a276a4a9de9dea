// Kernels compiled for their list, against the best that take any list, and source for that one.
#include <unistd.h>

#include <filesystem>

#include "kernels/blend.cuh"
#include "kernels/expression.cuh"
#include "kernels/named.cuh"
#include "kernels/untuned.cuh"
#include "table.cuh"

using bench::compare;
using cuvarargs::list;
using cuvarargs::program;

namespace {

// `header` is one of kernels/.
program program_of(const std::string& header, const std::string& kernel,
                   const std::string& more = "", bool disk_cache = true) {
  return {"#include \"" + header + "\"\n" + more,
          kernel,
          {{}, {BENCH_FOLDER "/kernels"}, {}, 1000, disk_cache}};
}

const char* const type_names[] = {"signed char", "short", "int", "long long", "float", "double"};

// A kernel with a line for each column, which takes the table that the others do.
template <typename Out, typename Table, typename Line>
bench::contender for_one_layout(const race<Out>& kernels, const Table& table, const char* header,
                                const std::string& signature, int count, const Line& line) {
  std::string source =
      "__global__ void fixed(" + signature + " given) {\ndecltype(+*out) sum = 0;\n";
  for (int each = 0; each < count; ++each) source += line(each, std::to_string(each));
  const program fixed = program_of(header, "fixed", source + "out[element_index()] = sum;\n}");
  return kernels.replayed("source for this layout",
                          [&] { cuvarargs::call(fixed, kernels.where(), kernels.out(), table); });
}

template <typename Out>
bench::contender launched(const race<Out>& kernels, const program& kernel, const list& given) {
  return kernels.replayed(
      "program", [&] { cuvarargs::launch(kernel, kernels.where(), kernels.out(), given); });
}

// A copy reads and writes half as many bytes.
template <typename Out>
void against_bandwidth(const std::string& what, const race<Out>& kernels,
                       const bench::contender& ours, const mixed_table& table, std::size_t bytes) {
  const device_array<char> target{bytes / 2};
  bench::method how = kernels.against(ours);
  how.is_right = [](const bench::action& /*checked by the other rows*/) { return true; };
  compare(what + ", or a copy", 1 / 0.9, how,
          {ours, kernels.replayed("a copy of as many bytes", [&] {
             cuda_ok(cudaMemcpyAsync(target.data(), table.data.data(), bytes / 2,
                                     cudaMemcpyDeviceToDevice, kernels.stream()));
           })});
}

void hashes(const program& kernel, int columns, const grid_size& size) {
  const race<hash> kernels{size.threads, size.launches()};
  const mixed_table given{columns, size.threads};
  const bench::contender ours = launched(kernels, kernel, given.list);
  const bench::contender by_switch =
      kernels.by_hand("a switch", hash_by_switch<column_table>, given.by_value);
  const bench::method how = kernels.against(by_switch);
  const std::string what = "program, hash of " + std::to_string(columns) + " x " + size.name;
  const bool is_large = size.threads > 1 << 20;
  compare(what,
          is_large        ? 0.6
          : columns >= 32 ? 0.33
                          : 0.5,
          how,
          {ours, by_switch,
           kernels.by_hand("whole words, with no branch", hash_without_branches<column_table>,
                           given.by_value)});
  compare(what + ", or a switch", bench::no_target, how, {ours, by_switch});
  const auto line = [&](int each, const std::string& index) {
    return "sum = hashed_at<" + std::string{type_names[given.by_value.kinds[each]]} +
           ">(sum, given.data[" + index + "]);\n";
  };
  compare(what + ", or its own source", 1.05, how,
          {ours, for_one_layout(kernels, given.by_value, "row_hash.cuh",
                                "hash* out, const __grid_constant__ column_table", columns, line)});
  if (is_large)
    against_bandwidth(what, kernels, ours, given, given.bytes + sizeof(hash) * size.threads);
}

void expression(const program& kernel, const grid_size& size) {
  constexpr int columns = 16;
  const race<float> kernels{size.threads, size.launches()};
  const mixed_table given{columns, size.threads};
  const device_array<bool> masks{size.threads * columns / 2};
  cuda_ok(cudaMemset2D(masks.data(), 8, 1, 1, masks.span().size() / 8));
  cuda_ok(cudaDeviceSynchronize());
  term_table table{given.by_value, {}, {}};
  list terms;
  cuvarargs::varargs_reader reader{given.list};
  for (int each = 0; each < columns; ++each) {
    terms.push(table.weights[each] = 1 / static_cast<float>(each + 1));
    if (each % 2 == 0)
      terms.push(
          column<bool>(table.nulls[each] = masks.data() + each / 2 * size.threads, size.threads));
    reader.visit<COLUMN_TYPES>([&](auto values) { terms.push(values); });
  }
  const bench::contender ours = launched(kernels, kernel, terms);
  const bench::contender by_switch = kernels.by_hand("a switch", sum_by_switch<term_table>, table);
  const bench::method how = kernels.against(by_switch);
  const std::string what = "program, expression of 16 x " + size.name;
  compare(what, 0.5, how,
          {ours, by_switch,
           kernels.by_hand("a switch, loading ahead", sum_loading_ahead<term_table>, table)});
  const auto line = [&](int each, const std::string& index) {
    return "{ const float value = float_at<" + std::string{type_names[given.by_value.kinds[each]]} +
           ">(given.columns.data[" + index + "]); sum = fmaf(given.weights[" + index + "], " +
           (each % 2 == 0 ? "given.nulls[" + index + "][element_index()] ? 0 : " : "") +
           "value, sum); }\n";
  };
  compare(what + ", or its own source", 1.05, how,
          {ours, for_one_layout(kernels, table, "expression.cuh",
                                "float* out, const __grid_constant__ term_table", columns, line)});
  if (size.threads > 1 << 20)
    against_bandwidth(what, kernels, ours, given,
                      given.bytes + masks.span().size() + sizeof(float) * size.threads);
}

void sums(const program& kernel, const std::string& way, const grid_size& size) {
  const race<float> kernels{size.threads, size.launches()};
  const weighted_arrays<terms<16>> given{16, size.threads};
  const bench::contender ours = launched(kernels, kernel, list{}.push(0.0).append(given.list));
  const bench::contender by_value =
      kernels.by_hand("a struct by value", blend_by_hand<16>, given.by_value);
  const std::string what = "program, sum of 16 x " + size.name + " by " + way;
  compare(what, 1.03, kernels.against(by_value), {ours, by_value});
  const auto line = [](int /*each*/, const std::string& index) {
    return "sum += given.weights[" + index + "] * given.arrays[" + index + "][element_index()];\n";
  };
  compare(what + ", or its own source", 1.05, kernels.against(by_value),
          {ours, for_one_layout(kernels, given.by_value, "blend.cuh",
                                "float* out, const __grid_constant__ terms<16>", 16, line)});
}

void names(const program& kernel, const grid_size& size) {
  const race<double> kernels{size.threads, size.launches()};
  const named_parameters given;
  const bench::contender by_value =
      kernels.by_hand("a struct by value", iterate_by_hand<false>, 0, given.by_value);
  compare("program, 46 names, " + size.name, 1.03, kernels.against(by_value),
          {kernels.replayed(
               "program",
               [&] { cuvarargs::launch(kernel, kernels.where(), kernels.out(), 0, given.list); }),
           by_value});
}

// Against the same source, built by nvcc for any list.
template <typename Kernel>
void untuned(const std::string& name, Kernel generic, const race<float>& kernels,
             const list& given) {
  const program kernel = program_of("untuned.cuh", name + "<cuvarargs::varargs<>>", "", false);
  const double compiling = bench::microseconds([&] { kernel.prepare(given); });
  const bench::contender ours = launched(kernels, kernel, given);
  const bench::contender any = kernels.ours(generic, given);
  const bench::method how = kernels.against(any);
  compare("program, " + name + " of 1M, or nvcc's kernel", bench::no_target, how, {ours, any});
  const double saved = how.measure(any.run) - how.measure(ours.run);
  if (saved > 0)
    bench::record("program, " + name + ", until compiling has paid", compiling / saved, "launches",
                  bench::no_target);
}

void untuned() {
  using any = cuvarargs::varargs<>;
  const race<float> kernels{1 << 20, 10};
  const mixed_table table{12, 1 << 20};
  list given;
  cuvarargs::varargs_reader{table.list}.visit_each<COLUMN_TYPES>(
      [&](auto values) { given.push(0.5F, values); });
  untuned("filter", filter<any>, kernels, given);
  const float* x = table.data.data();
  using cuvarargs::named;
  untuned(
      "activate", activate<any>, kernels,
      list{}.push(named("input", x), named("bias", x), named("scale", 2.0F), named("low", 0.5F)));
  given = list{}.push(x);
  for (int tap = 0; tap < 9; ++tap) given.push(tap / 3 * 1024 + tap % 3, 0.25F);
  untuned("stencil", stencil<any>, kernels, given);
}

void launches(const program& kernel) {
  const race<hash> kernels{256, 1};
  for (const int columns : {8, 128}) {
    const mixed_table given{columns, 256};
    const auto launch = [&](const auto& target) {
      cuvarargs::launch(target, kernels.where(), kernels.out(), given.list);
    };
    const bench::contender ordinary{"launch of nvcc's kernel",
                                    [&] { launch(hash_by_visit<large_varargs<>>); }};
    bench::method how = kernels.against(ordinary);
    how.measure = bench::on_host(200);
    how.rounds = 51;
    compare("program, launch of " + std::to_string(columns) + " columns, host", 1.05, how,
            {{"program", [&] { launch(kernel); }}, ordinary});
  }
}

void first_launches(const char* header, const char* name, const list& first, const list& second) {
  const program cold = program_of(header, name, "// " + std::to_string(getpid()));
  const auto report = [&](const char* what, double target, const program& kernel,
                          const list& given) {
    const double time = bench::microseconds([&] { kernel.prepare(given); }) / 1000;
    bench::record(std::string{"program, "} + what + ", " + std::to_string(given.size()) +
                      " arguments of " + header,
                  time, "ms", target);
  };
  report("first layout", bench::no_target, cold, first);
  report("new layout", 500, cold, second);
  report("from the disk cache", 20, program_of(header, name, "// " + std::to_string(getpid())),
         second);
}

}  // namespace

void bench::programs() {
  const std::filesystem::path cache =
      std::filesystem::temp_directory_path() / ("cuvarargs-bench-" + std::to_string(getpid()));
  setenv("XDG_CACHE_HOME", cache.c_str(), 1);
  const char* by_visit = "hash_by_visit<cuvarargs::varargs<>>";
  const char* by_next = "blend_after_bias<read_by::next, cuvarargs::varargs<>>";
  const auto terms_of = [](int count) {
    return list{}.push(0.0).append(weighted_arrays<terms<16>>{count, 256}.list);
  };
  first_launches("row_hash.cuh", by_visit, mixed_table{8, 256}.list, mixed_table{32, 256}.list);
  first_launches("blend.cuh", by_next, terms_of(4), terms_of(16));

  const program hash = program_of("row_hash.cuh", by_visit);
  const program sum = program_of("expression.cuh", "sum_by_visit<cuvarargs::varargs<>>");
  const program next = program_of("blend.cuh", by_next);
  const program rest =
      program_of("blend.cuh", "blend_after_bias<read_by::rest, cuvarargs::varargs<>>");
  const program by_name = program_of("named.cuh", "iterate_by_name<false, 3584>");
  for (const grid_size& size : grid_sizes) {
    for (const int columns : {8, 32, 128}) hashes(hash, columns, size);
    expression(sum, size);
    sums(next, "next", size);
    sums(rest, "rest", size);
    names(by_name, size);
  }
  launches(hash);
  untuned();
  std::filesystem::remove_all(cache);
}
