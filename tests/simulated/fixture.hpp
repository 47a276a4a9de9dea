#pragma once

#include <cuvarargs/cuvarargs.hpp>

#include "simulated/device.hpp"
#include "support/checks.hpp"

struct tally {
  std::atomic<int> right{0};
  std::atomic<int> wrong{0};
};

using small_varargs = cuvarargs::basic_varargs<256>;

inline std::size_t hash_of(const void* bytes, std::size_t size) {
  return std::hash<std::string_view>{}({static_cast<const char*>(bytes), size});
}
inline std::size_t hash_of(const cuvarargs::list& values) {
  return hash_of(values.bytes().data(), values.bytes().size());
}

inline void count_bytes(tally* counts, std::size_t expected, const cuvarargs_envelope& envelope) {
  const void* bytes = reinterpret_cast<const void*>(envelope.address);
  const std::size_t found =
      hash_of(bytes == nullptr ? &envelope.header : bytes, envelope.header.bytes);
  ++(found == expected ? counts->right : counts->wrong);
}

// Kernels that see whether they got exactly the bytes that they were given.
inline void verify(tally* counts, std::size_t expected, const small_varargs arguments) {
  count_bytes(counts, expected, arguments.envelope);
}
inline void verify_ref(tally* counts, std::size_t expected, const cuvarargs::list_ref ref) {
  count_bytes(counts, expected, ref.envelope);
}

inline cuvarargs::list list_of(std::size_t bytes, int mark) {
  cuvarargs::list values;
  values.push(mark, std::vector<char>(bytes, static_cast<char>(mark)));
  return values;
}

inline cuvarargs::slab<40000> tables;

// Two fresh devices, with the first one current.
struct fresh_devices {
  tally counts;
  CUstream stream = nullptr;
  std::size_t violations_before = simulated::observe().rule_violations;

  fresh_devices() {
    simulated::define_kernel(verify, "verify");
    simulated::define_kernel(verify_ref, "verify_ref");
    cudaSetDevice(0);
    stream = simulated::create_stream();
  }
  fresh_devices(const fresh_devices&) = delete;
  fresh_devices& operator=(const fresh_devices&) = delete;
  ~fresh_devices() {
    simulated::configure({});
    for (const int device : {1, 0}) cudaSetDevice(device), simulated::reset();
    CHECK(counts.wrong == 0);
    CHECK(simulated::observe().rule_violations == violations_before);
  }

  // Launches `source`, which is `values` or a resident made from them.
  template <typename Source>
  void launch(const cuvarargs::list& values, const Source& source) {
    cuvarargs::launch(verify, {1, 1, 0, stream}, &counts, hash_of(values), source);
  }
  void launch(const cuvarargs::list& values) { launch(values, values); }

  // All work is done, and the library holds nothing.
  static void check_nothing_held() {
    simulated::finish();
    cuvarargs::trim();
    const cuvarargs_memory usage = cuvarargs::memory_usage();
    CHECK(usage.device_in_use + usage.device_cached + usage.pinned_in_use + usage.pinned_cached ==
          0);
  }
};
