// Batches for callers with no C++ compiler: the table builder and the kernels that C++ has, through
// programs.
#include <cuvarargs/list/run_reduction.hpp>

#include "batch/column_text.hpp"
#include "batch/item_maker.hpp"
#include "launch/program.hpp"

using namespace cuvarargs::lib;

namespace {

using owned_resident = std::unique_ptr<cuvarargs_resident, decltype(&cuvarargs_resident_destroy)>;

owned_resident uploaded(const serializer& table, CUstream stream) {
  cuvarargs_resident* made = nullptr;
  cuvarargs::detail::check(cuvarargs_upload(table.bytes(), nullptr, stream, &made));
  return {made, cuvarargs_resident_destroy};
}

}  // namespace

struct cuvarargs_batch {
  explicit cuvarargs_batch(const char* text) : columns(parse_columns(text)) {}

  const serializer& serialized() const { return items.update(table), table; }
  const launch_plan& plan() const { return items.plan(reordered); }

  std::vector<cuvarargs_column> columns;
  std::string spelling = spell_columns(columns);
  cuvarargs_item_format format = lay_out_item(columns.data(), columns.size());
  batch_table items{format};
  item_maker maker;
  mutable serializer table;
  mutable serializer reordered;
  owned_resident kept{nullptr, cuvarargs_resident_destroy};
  owned_resident kept_reordered{nullptr, cuvarargs_resident_destroy};
};

struct cuvarargs_functor {
  enum class stage : u8 { in_place, on_copies, reduce, finish, finish_each };

  // The program of one kernel, for batches like this one.
  const cuvarargs_program& program_for(stage which, const cuvarargs_batch& batch,
                                       u64 result_type) const {
    const bool is_kept = batch.kept != nullptr;
    const std::string_view columns = which >= stage::finish ? std::string_view{} : batch.spelling;
    const auto is_wanted = [&](const instance& each) {
      return each.which == which && each.result_type == result_type && each.columns == columns &&
             (which >= stage::finish || each.is_kept == is_kept);
    };
    const instance* found = instances.find(is_wanted);
    if (found != nullptr) return found->program;
    const std::lock_guard lock{adding};
    found = instances.find(is_wanted);
    if (found != nullptr) return found->program;
    const std::string name = kernel_name(which, columns, is_kept, result_type);
    return instances
        .add(which, result_type, is_kept, std::string{columns},
             source.with_kernel(name, header_for(which, name)))
        .program;
  }

  std::string kernel_name(stage which, std::string_view columns, bool is_kept,
                          u64 result_type) const {
    const std::string item = fmt::format("cuvarargs::detail::item_of<{}>", columns);
    const auto table_for = [&](const std::string& functor) {
      return fmt::format("cuvarargs::detail::table_parameter<{}, {}, {}>", functor, is_kept, item);
    };
    const std::string& own = source.name();
    if (which >= stage::finish)
      return fmt::format("cuvarargs::detail::finish_reduction<{}, {}, {}>",
                         spell_number(result_type), own, which == stage::finish_each);
    if (which == stage::reduce)
      return fmt::format("cuvarargs::detail::reduce_chunks<{}, {}, {}, {}>",
                         spell_number(result_type), own, table_for(own), columns);
    const std::string body =
        fmt::format("cuvarargs::detail::{}<{}, {}>",
                    which == stage::in_place ? "in_place" : "on_copies", own, columns);
    return fmt::format("cuvarargs::detail::run_chunks<{}, {}, {}>", body, item, table_for(body));
  }

  // Few sets, so that kernels share their precompiled headers.
  static std::string header_for(stage which, const std::string& name) {
    std::string text = fmt::format("#include <cuvarargs/batch/{}.cuh>\n",
                                   which >= stage::reduce ? "reduce" : "run_chunks");
    text += "#include <cuda/std/cstdint>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n";
    if (name.find("fp8") != std::string::npos) text += "#include <cuda_fp8.h>\n";
    if (name.find("complex") != std::string::npos) text += "#include <cuda/std/complex>\n";
    return text;
  }

  struct instance {
    instance(stage own, u64 type, bool kept, std::string spelling, kernel_source whole)
        : which(own),
          result_type(type),
          is_kept(kept),
          columns(std::move(spelling)),
          program(std::move(whole), 0) {}

    stage which;
    u64 result_type;
    bool is_kept;
    std::string columns;
    cuvarargs_program program;
  };

  kernel_source source;
  mutable std::mutex adding{};
  mutable growing_list<instance> instances{};
};

namespace {

using stage = cuvarargs_functor::stage;

class batch_call : public cuvarargs_batch_call {
 public:
  batch_call(const cuvarargs_functor* functor, const cuvarargs_batch* batch,
             const cuvarargs_batch_call* call)
      : cuvarargs_batch_call(read_options(call, "call")),
        functor_(*non_null(functor, "functor")),
        batch_(*non_null(batch, "batch")) {
    if (operation > CUVARARGS_REDUCE_EACH)
      fail(CUVARARGS_INVALID_ARGUMENT, "`call.operation` is {}, which is none", operation);
    if (state.size > CUVARARGS_MAX_VALUE_BYTES)
      fail(CUVARARGS_LIMIT_EXCEEDED, "`call.state` has {} bytes, which no kernel takes",
           state.size);
    if (state.size != 0) non_null(state.data, "call.state.data");
    if (!reduces()) {
      result_type = 0;
    } else if (!is_valid_element(result_type)) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "`call.result_type` is no type: get one from cuvarargs_parse_type");
    }
  }

  void compile(int architecture) const {
    program_of(first_kernel()).describe(architecture);
    if (reduces()) program_of(last_kernel()).describe(architecture);
  }

  void run() const { reduces() ? reduce() : apply(); }

 private:
  bool reduces() const { return operation >= CUVARARGS_REDUCE; }
  stage first_kernel() const {
    return reduces()                      ? stage::reduce
           : operation == CUVARARGS_APPLY ? stage::in_place
                                          : stage::on_copies;
  }
  stage last_kernel() const {
    return operation == CUVARARGS_REDUCE ? stage::finish : stage::finish_each;
  }
  const cuvarargs_program& program_of(stage which) const {
    return functor_.program_for(which, batch_, result_type);
  }

  // The functor, and then these; the kernel checks their sizes.
  template <typename... Values>
  serializer parameters_of(const Values&... values) const {
    serializer made;
    const auto size = static_cast<u32>(std::max<size_t>(state.size, 1));
    made.push_value(CUVARARGS_BYTES(size), state.size != 0 ? state.data : "", size);
    (made.push_value(CUVARARGS_BYTES(sizeof values), &values, sizeof values), ...);
    return made;
  }

  cuvarargs_config config_of(u32 blocks, u32 threads) const {
    return {sizeof(cuvarargs_config), {blocks, 1, 1}, {threads, 1, 1}, 0, stream, nullptr, 0};
  }
  cuvarargs_kernel kernel_of(stage which) const {
    const cuvarargs_program& own = program_of(which);
    const size_t size = own.generic().places().front().second;
    if (size != std::max<size_t>(state.size, 1)) {
      fail(CUVARARGS_SIZE_MISMATCH, "`call.state` has {} bytes, and {} has {}", state.size,
           functor_.source.name(), size);
    }
    return {sizeof(cuvarargs_kernel), nullptr, nullptr, nullptr, nullptr, &own};
  }

  // With no `kept`, the table is the batch's own.
  void launch(const item_range& range, u32 threads, const serializer& parameters,
              const cuvarargs_resident* kept) const {
    const cuvarargs_kernel target = kernel_of(first_kernel());
    const cuvarargs_config config = config_of(range.blocks(), threads);
    const cuvarargs_arguments arguments{
        sizeof arguments,
        parameters.seal(),
        kept == nullptr ? batch_.serialized().bytes() : cuvarargs_bytes{},
        kept,
        nullptr,
        nullptr};
    cuvarargs::detail::check(cuvarargs_launch(&target, &config, &arguments));
  }

  void apply() const {
    const launch_plan& plan = batch_.plan();
    const bool is_reordered = !plan.launches.empty();
    const owned_resident for_now = is_reordered && !batch_.kept
                                       ? uploaded(batch_.reordered, stream)
                                       : owned_resident{nullptr, cuvarargs_resident_destroy};
    const cuvarargs_resident* kept = (for_now        ? for_now
                                      : is_reordered ? batch_.kept_reordered
                                                     : batch_.kept)
                                         .get();
    plan.for_each_launch(operation == CUVARARGS_APPLY, [&](item_range range, u32 threads) {
      launch(range, threads, parameters_of(range), kept);
    });
  }

  void reduce() const {
    const item_range all = batch_.items.items().all();
    const bool is_each = operation == CUVARARGS_REDUCE_EACH;
    const u32 alignment = natural_alignment(result_type);
    if (!is_each || all.items != 0) {
      if (reinterpret_cast<u64>(non_null(results, "call.results")) % alignment != 0)
        fail(CUVARARGS_MISALIGNED, "`call.results` is not aligned to {} bytes", alignment);
    }
    // So that neither is refused once the other has been launched.
    kernel_of(stage::reduce);
    const cuvarargs_kernel finisher = kernel_of(last_kernel());
    const auto first = [&](void* each, void* scratch) {
      launch(all, cuvarargs::chunk_threads, parameters_of(each, scratch, all), batch_.kept.get());
    };
    const auto finish = [&](void* out, void* scratch, u32 blocks, u32 threads) {
      const cuvarargs_config config = config_of(blocks, threads);
      cuvarargs::detail::check(
          cuvarargs_call(&finisher, &config, parameters_of(out, scratch, all).seal()));
    };
    const auto copy = [&](const void* from, size_t bytes) {
      check(cuda().cuMemcpyDtoDAsync(reinterpret_cast<CUdeviceptr>(results),
                                     reinterpret_cast<CUdeviceptr>(from), bytes, stream),
            "copying the results");
    };
    // The flag behind the value takes at most as much again.
    const size_t size = element_size(result_type);
    cuvarargs::detail::check(run_reduction(batch_.items, {results, size, 2 * size, is_each}, stream,
                                           first, finish, copy));
  }

  const cuvarargs_functor& functor_;
  const cuvarargs_batch& batch_;
};

}  // namespace

cuvarargs_status cuvarargs_batch_create(const char* columns, cuvarargs_batch** batch) {
  return guarded([&] {
    non_null(batch, "batch");
    *batch = new cuvarargs_batch{non_null(columns, "columns")};
  });
}

void cuvarargs_batch_destroy(cuvarargs_batch* batch) { delete batch; }

cuvarargs_status cuvarargs_batch_clear(cuvarargs_batch* batch) {
  return guarded([&] {
    non_null(batch, "batch")->items.clear();
    batch->kept.reset(), batch->kept_reordered.reset();
  });
}

cuvarargs_status cuvarargs_batch_add(cuvarargs_batch* batch, cuvarargs_bytes item) {
  return guarded([&] {
    non_null(batch, "batch")->items.add(batch->format, item);
    batch->kept.reset(), batch->kept_reordered.reset();
  });
}

[[gnu::flatten]] cuvarargs_status cuvarargs_batch_add_dense(cuvarargs_batch* batch, size_t length,
                                                            const cuvarargs_typed_data* given,
                                                            size_t count) {
  return guarded([&] {
    batch_table& items = non_null(batch, "batch")->items;
    items.add_dense(length, [&](u8* item) {
      batch->maker.write_dense(batch->format, items.items().size(), length,
                               non_null(given, "given"), count, item);
    });
    batch->kept.reset(), batch->kept_reordered.reset();
  });
}

cuvarargs_status cuvarargs_batch_upload(cuvarargs_batch* batch, CUstream stream) {
  return guarded([&] {
    owned_resident table = uploaded(non_null(batch, "batch")->serialized(), stream);
    if (!batch->plan().launches.empty()) batch->kept_reordered = uploaded(batch->reordered, stream);
    batch->kept = std::move(table);
  });
}

cuvarargs_status cuvarargs_batch_require_unwritten(const cuvarargs_batch* batch,
                                                   cuvarargs_bytes memory) {
  return guarded([&] {
    cuvarargs::detail::check(non_null(batch, "batch")->items.check_apart(memory, false));
  });
}

cuvarargs_status cuvarargs_functor_create(const char* source, const char* name,
                                          const cuvarargs_program_options* options,
                                          cuvarargs_functor** functor) {
  return guarded([&] {
    non_null(functor, "functor");
    *functor = new cuvarargs_functor{
        {source, name,
         options == nullptr ? cuvarargs_program_options{} : read_options(options, "options")}};
  });
}

void cuvarargs_functor_destroy(cuvarargs_functor* functor) { delete functor; }

cuvarargs_status cuvarargs_batch_run(const cuvarargs_functor* functor, const cuvarargs_batch* batch,
                                     const cuvarargs_batch_call* call) {
  return guarded([&] { batch_call{functor, batch, call}.run(); });
}

cuvarargs_status cuvarargs_functor_compile(const cuvarargs_functor* functor,
                                           const cuvarargs_batch* batch,
                                           const cuvarargs_batch_call* call, int architecture) {
  return guarded([&] { batch_call{functor, batch, call}.compile(architecture); });
}
