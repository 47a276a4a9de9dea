// Lists that stay on the device.
#pragma once

#include <cuvarargs/format/varargs.hpp>
#include <cuvarargs/launch/runtime.hpp>
#include <cuvarargs/list/list.hpp>
#include <memory>

namespace cuvarargs {

enum class placement : unsigned char {
  device_buffer = CUVARARGS_DEVICE_BUFFER,
  caller_memory = CUVARARGS_CALLER_MEMORY,
  constant_slab = CUVARARGS_CONSTANT_SLAB,
};

// Owns a list on the device, in one context. It may be launched on any stream and from any thread,
// and destroyed at any time: launches and graphs hold the list for as long as they need it.
class resident {
 public:
  resident() = default;
  // Takes over a handle of the C ABI.
  explicit resident(cuvarargs_resident* handle) : handle_(handle) {}

  const cuvarargs_resident* get() const { return handle_.get(); }

  // Where the next launch on the upload's stream would read it.
  cuvarargs::placement placement() const {
    cuvarargs_placement where{};
    detail::check(cuvarargs_resident_placement(get(), &where));
    return static_cast<cuvarargs::placement>(where);
  }

  // A handle for work that is queued on `stream` after this call, and before the resident is
  // destroyed. Under capture, the graph holds the list.
  CUVARARGS_LOCAL list_ref ref(any_stream stream) const {
    list_ref borrowed{};
    detail::check_in_context(
        [&] { return cuvarargs_resident_ref(get(), stream.get(), &borrowed.envelope); });
    return borrowed;
  }

 private:
  struct destroy {
    void operator()(cuvarargs_resident* handle) const { cuvarargs_resident_destroy(handle); }
  };
  std::unique_ptr<cuvarargs_resident, destroy> handle_;
};

namespace detail {

CUVARARGS_LOCAL inline resident upload_to(const list& arguments, cuvarargs_placement where,
                                          void* address, size_t capacity, any_stream stream) {
  const cuvarargs_destination destination{sizeof destination, where, address, capacity};
  cuvarargs_resident* handle = nullptr;
  check_in_context(
      [&] { return cuvarargs_upload(bytes_of(arguments), &destination, stream.get(), &handle); });
  return resident{handle};
}

}  // namespace detail

// To a device buffer.
CUVARARGS_LOCAL inline resident upload(const list& arguments, any_stream stream = {}) {
  return detail::upload_to(arguments, CUVARARGS_DEVICE_BUFFER, nullptr, 0, stream);
}

// To device memory that the caller lends, aligned to 16, after the work queued on `stream`. A
// device buffer stands in under capture, and while another list still needs that memory.
template <typename T, std::size_t Extent>
CUVARARGS_LOCAL resident upload(const list& arguments, cuda::std::span<T, Extent> memory,
                                any_stream stream = {}) {
  return detail::upload_to(arguments, CUVARARGS_CALLER_MEMORY, memory.data(), memory.size_bytes(),
                           stream);
}

// To a __constant__ slab. A device buffer stands in while a resident, a graph or another stream's
// work still needs the slab. Queue kernels that read the slab alone on `stream`.
template <std::size_t Bytes>
CUVARARGS_LOCAL resident upload(const list& arguments, const slab<Bytes>& tables,
                                any_stream stream = {}) {
  void* address = nullptr;
  detail::check(detail::status_of(cudaGetSymbolAddress(&address, static_cast<const void*>(&tables)),
                                  stream.architectures()));
  return detail::upload_to(arguments, CUVARARGS_CONSTANT_SLAB, address, Bytes, stream);
}

}  // namespace cuvarargs
