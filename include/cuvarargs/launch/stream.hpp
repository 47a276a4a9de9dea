#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>
#include <utility>

#define CUVARARGS_QUOTE_(...) #__VA_ARGS__
#define CUVARARGS_QUOTE(...) CUVARARGS_QUOTE_(__VA_ARGS__)
#ifdef __CUDA_ARCH_LIST__
#define CUVARARGS_ARCHITECTURES CUVARARGS_QUOTE(__CUDA_ARCH_LIST__)
#else
#define CUVARARGS_ARCHITECTURES nullptr
#endif
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define CUVARARGS_DEFAULT_STREAM cudaStreamPerThread
#else
#define CUVARARGS_DEFAULT_STREAM cudaStreamLegacy
#endif
#define CUVARARGS_CALLING_FILE {CUVARARGS_DEFAULT_STREAM, CUVARARGS_ARCHITECTURES}

namespace cuvarargs {
namespace detail {

// What one file was compiled with. It arrives as a default argument, which each caller works out
// for itself. So no function's body depends on it, and the linker may keep any file's copy.
struct calling_file {
  cudaStream_t default_stream;
  const char* architectures;  // for messages
};

template <typename Wrapper>
auto handle_of(const Wrapper& stream, int /*preferred*/)
    -> std::enable_if_t<std::is_same_v<decltype(stream.get()), cudaStream_t>, cudaStream_t> {
  return stream.get();
}
template <typename Wrapper>
auto handle_of(const Wrapper& stream, long /*otherwise*/) -> std::enable_if_t<
    std::is_class_v<Wrapper> && std::is_convertible_v<const Wrapper&, cudaStream_t>, cudaStream_t> {
  return stream;
}

}  // namespace detail

// A cudaStream_t; a class that converts to one; or one whose get() gives one, as cuda::stream_ref's
// does. Stream 0 is the default stream of the file that wrote it.
class any_stream {
 public:
  any_stream(cudaStream_t stream = nullptr, detail::calling_file file = CUVARARGS_CALLING_FILE)
      : handle_(stream != nullptr ? stream : file.default_stream),
        architectures_(file.architectures) {}
  template <typename Wrapper, typename = decltype(detail::handle_of(std::declval<Wrapper>(), 0))>
  any_stream(const Wrapper& stream, detail::calling_file file = CUVARARGS_CALLING_FILE)
      : any_stream(detail::handle_of(stream, 0), file) {}

  cudaStream_t get() const { return handle_; }
  const char* architectures() const { return architectures_; }

 private:
  cudaStream_t handle_;
  const char* architectures_;
};

}  // namespace cuvarargs
