// Bytes that the validator accepts must be safe to read whole, and must come back unchanged
// or migrated.
#include <cstdlib>
#include <cuvarargs/list/list.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const unsigned char* data, std::size_t size) {
  if (size == 0) return 0;
  const cuvarargs_status status = cuvarargs_validate({data, size});
  if (status == CUVARARGS_BAD_BYTES) return 0;
  if (status != CUVARARGS_OK) std::abort();
  const cuvarargs::list opened = cuvarargs::list::from_bytes(data, size);
  const auto again = opened.bytes();
  const bool is_right = data[2] == CUVARARGS_FORMAT_VERSION
                            ? again.size() == size && std::memcmp(again.data(), data, size) == 0
                            : cuvarargs_validate({again.data(), again.size()}) == CUVARARGS_OK;
  if (!is_right || to_string(opened).empty() != opened.empty()) {
    std::abort();
  }
  return 0;
}
