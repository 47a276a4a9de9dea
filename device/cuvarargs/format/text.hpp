#pragma once

#include <cuvarargs/format/base.hpp>

namespace cuvarargs {

// Borrowed characters. Read from a list, they are followed by a zero, so printf takes data().
class text {
 public:
  text() = default;
  CUVARARGS_INLINE constexpr text(const char* data, detail::size_t size)
      : data_(data), size_(size) {}
  // Implicit, so that a literal serves as a name.
  CUVARARGS_INLINE constexpr text(const char* terminated) : data_(terminated) {
#if defined(__CUDA_ARCH__) || defined(__CUDACC_RTC__)
    while (terminated[size_] != '\0') ++size_;
#else
    size_ = __builtin_strlen(terminated);
#endif
  }

  CUVARARGS_INLINE constexpr const char* data() const { return data_; }
  CUVARARGS_INLINE constexpr detail::size_t size() const { return size_; }
  CUVARARGS_INLINE constexpr bool empty() const { return size_ == 0; }
  CUVARARGS_INLINE constexpr const char* begin() const { return data_; }
  CUVARARGS_INLINE constexpr const char* end() const { return data_ + size_; }
  CUVARARGS_INLINE constexpr char operator[](detail::size_t index) const { return data_[index]; }

  CUVARARGS_INLINE friend constexpr bool operator==(text left, text right) {
    if (left.size_ != right.size_) return false;
    for (detail::size_t i = 0; i < left.size_; ++i) {
      if (left[i] != right[i]) return false;
    }
    return true;
  }
  CUVARARGS_INLINE friend constexpr bool operator!=(text left, text right) {
    return !(left == right);
  }

 private:
  const char* data_ = "";
  detail::size_t size_ = 0;
};

namespace detail {

// Text that is never a constant expression. NVRTC may put one of those in a variable, and then no
// longer knows its characters.
struct name_text : text {
  CUVARARGS_INLINE name_text(text name) : text(name) {}
  CUVARARGS_INLINE name_text(const char* terminated) : text(terminated) {}
  CUVARARGS_INLINE name_text(const char* data, size_t size) : text(data, size) {}
};

}  // namespace detail
}  // namespace cuvarargs
