// Runs an elementwise operation or a reduction, directly or on arrays that were bound.
#pragma once

#include "batches.hpp"

namespace cuvarargs::python {

// A batch on the device, and the arrays that it was made of.
struct kept_batch {
  std::shared_ptr<cuvarargs_batch> batch;
  used_arrays arrays;
  bool is_mixed;
};

class functor_object {
 public:
  // write(kinds, is_mixed) gives the columns and the source.
  functor_object(const nb::tuple& parameters, nb::object write, nb::tuple options)
      : write_(std::move(write)), options_(std::move(options)) {
    for (const nb::handle each : parameters) {
      parameter own{std::string{text_of(nb::object{each[0]})}, 0, nb::cast<bool>(each[2]),
                    nb::cast<bool>(each[3]), nb::cast<bool>(each[4])};
      blaming([&] { return "parameter \"" + own.name + '"'; },
              [&] { own.type = parsed_type(compiler_options::whole(nb::object{each[1]})); });
      parameters_.push_back(std::move(own));
    }
  }

  // With `bound`, `values` has no arrays, and `kept` is their batch.
  void run(const nb::tuple& values, nb::handle bound, std::shared_ptr<const kept_batch>* kept,
           cuvarargs_operation operation, nb::handle out, nb::handle stream) {
    usage used;
    batch_arguments arguments{parameters_, used};
    arguments.read(gather(values, bound));
    cuvarargs_batch_call call{sizeof call, operation, arguments.state(), 0, nullptr, nullptr};
    usage of_items;
    const bool keeps = kept != nullptr && !arguments.has_item_values();
    std::shared_ptr<const kept_batch> known = keeps ? *kept : nullptr;
    bool is_current = false;
    if (known)
      blaming([] { return std::string{"a bound array"}; },
              [&] { is_current = of_items.revisit(known->arrays); });
    if (operation >= CUVARARGS_REDUCE)
      blaming([] { return std::string{"`out`"}; },
              [&] { read_result(out, arguments.items(), used, call); });

    bool is_mixed = is_current && known->is_mixed;
    std::shared_ptr<cuvarargs_batch> batch =
        is_current ? known->batch : build(arguments, is_mixed, of_items);
    variant& own = variant_for(arguments.kinds(), is_mixed);
    if (keeps && !is_current)
      known = std::make_shared<kept_batch>(
          kept_batch{batch, std::exchange(of_items.own(), {}), is_mixed});
    if (keeps) of_items.borrow({known, &known->arrays});
    require_no_race(batch.get(), arguments, call);
    of_items.merge(used);
    submit(of_items, given_stream(stream), [&](CUstream on) {
      call.stream = on;
      const cuvarargs_status uploaded =
          keeps && !is_current ? cuvarargs_batch_upload(batch.get(), on) : CUVARARGS_OK;
      return uploaded != CUVARARGS_OK ? uploaded
                                      : cuvarargs_batch_run(own.functor.get(), batch.get(), &call);
    });
    if (keeps) {
      std::swap(*kept, known);
    } else {
      own.spare = std::move(batch);
    }
  }

  // The variant that plain numbers and arrays of the declared types take.
  void compile(int architecture, const char* result_type) {
    std::string kinds;
    for (const parameter& each : parameters_)
      kinds += static_cast<char>(each.is_array ? given_as::arrays : given_as::number);
    const u64 result = *result_type == 0 ? 0 : parsed_type(result_type);
    const cuvarargs_batch_call call{
        sizeof call, result == 0 ? CUVARARGS_APPLY_ON_COPIES : CUVARARGS_REDUCE,
        {},          result,
        nullptr,     nullptr};
    variant& own = variant_for(kinds, false);
    const auto batch = empty_batch(own);
    check_without_gil([&] {
      return cuvarargs_functor_compile(own.functor.get(), batch.get(), &call, architecture);
    });
  }

 private:
  std::vector<nb::object> gather(const nb::tuple& values, nb::handle bound) const {
    const nb::tuple sources[] = {values,
                                 bound.is_none() ? nb::tuple{} : nb::borrow<nb::tuple>(bound)};
    size_t taken[] = {0, 0};
    std::vector<nb::object> all;
    for (const parameter& each : parameters_) {
      const int from = each.is_array && !bound.is_none() ? 1 : 0;
      if (taken[from] == sources[from].size())
        fail(CUVARARGS_COUNT_MISMATCH, "argument \"" + each.name + "\" is missing");
      all.push_back(sources[from][taken[from]++]);
    }
    for (const int from : {0, 1}) {
      if (taken[from] != sources[from].size())
        fail(CUVARARGS_COUNT_MISMATCH,
             "argument " + std::to_string(taken[from]) + " is one too many");
    }
    return all;
  }

  // The library orders the items, but does not see a value in the functor.
  static void require_no_race(const cuvarargs_batch* batch, const batch_arguments& arguments,
                              const cuvarargs_batch_call& call) {
    const bool is_each = call.operation == CUVARARGS_REDUCE_EACH;
    const size_t written = is_each ? arguments.items() * element_size(call.result_type) : 0;
    for (const auto& [index, value] : arguments.shared_values()) {
      blaming([&, own = index] { return arguments.label(own); },
              [&, memory = value] {
                if (call.operation < CUVARARGS_REDUCE)
                  check(cuvarargs_batch_require_unwritten(batch, memory));
                const auto first = reinterpret_cast<u64>(memory.data);
                const auto results = reinterpret_cast<u64>(call.results);
                if (first < results + written && results < first + memory.size)
                  fail(CUVARARGS_INVALID_ARGUMENT,
                       "it lies within `out`, so threads would race: copy it");
              });
    }
  }

  static void read_result(nb::handle out, size_t items, usage& used, cuvarargs_batch_call& call) {
    const array found = used.take(out, array_type_of(out), access::write);
    const size_t count = call.operation == CUVARARGS_REDUCE ? 1 : items;
    if (count_of(found) != count || !is_dense(found))
      fail(CUVARARGS_COUNT_MISMATCH,
           "it must be a contiguous array of " + std::to_string(count) + " elements");
    const u32 code = scalar_of(found.element.type).code;
    if (code > CUVARARGS_UINT && code != CUVARARGS_BOOL && element_size(found.element.type) < 4)
      fail(CUVARARGS_TYPE_MISMATCH,
           "the sum is kept in its type, which is too narrow for that: use float32");
    call.result_type = found.element.type;
    call.results = const_cast<void*>(found.data);
  }

  static std::shared_ptr<cuvarargs_batch> empty_batch(variant& own) {
    auto batch = std::exchange(own.spare, nullptr);
    if (!batch)
      return made_by(cuvarargs_batch_destroy, [&](auto** made) {
        return cuvarargs_batch_create(own.columns.c_str(), made);
      });
    return check(cuvarargs_batch_clear(batch.get())), batch;
  }

  std::shared_ptr<cuvarargs_batch> build(batch_arguments& arguments, bool& is_mixed, usage& used) {
    for (;; is_mixed = true) {
      used = {};
      variant& own = variant_for(arguments.kinds(), is_mixed);
      auto batch = empty_batch(own);
      if (arguments.fill(batch.get(), is_mixed, used)) return batch;
      own.spare = std::move(batch);
    }
  }

  variant& variant_for(const std::string& kinds, bool is_mixed) {
    const auto found = variants_.find(std::tie(kinds, is_mixed));
    if (found != variants_.end()) return found->second;
    const nb::tuple written{write_(kinds.c_str(), is_mixed)};
    const compiler_options given{nb::tuple{options_[0]}, nb::tuple{options_[1]},
                                 nb::cast<nb::dict>(options_[2]), 0};
    const cuvarargs_program_options options = given.get();
    auto functor = made_by(cuvarargs_functor_destroy, [&](auto** made) {
      return cuvarargs_functor_create(compiler_options::whole(nb::object{written[1]}),
                                      "cuvarargs_functor_", &options, made);
    });
    return variants_
        .try_emplace({kinds, is_mixed}, variant{std::string{text_of(nb::object{written[0]})},
                                                std::move(functor), nullptr})
        .first->second;
  }

  std::vector<parameter> parameters_;
  nb::object write_;
  nb::tuple options_;
  std::map<std::tuple<std::string, bool>, variant, std::less<>> variants_;
};

struct bound_arrays {
  nb::tuple arrays;
  std::shared_ptr<const kept_batch> kept;
};

}  // namespace cuvarargs::python
