#pragma once

#include <cuvarargs/c/abi.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <cuvarargs/format/error.hpp>
#include <cuvarargs/format/tuning.hpp>
#include <memory>

namespace cuvarargs::detail {

struct free_block {
  void operator()(u8* block) const { std::free(block); }
};
using heap_block = std::unique_ptr<u8, free_block>;

// Growing bytes, aligned to 16. Unlike a vector it starts inside its owner, leaves new bytes
// unwritten, and grows by realloc, which moves large blocks without copying them.
// Its capacity is always a power of two.
template <size_t InlineBytes>
class buffer {
  static_assert((InlineBytes & (InlineBytes - 1)) == 0);

 public:
  buffer() : begin_(inline_), end_(inline_), limit_(inline_ + InlineBytes) {}
  buffer(const buffer& other) : buffer() {
    reserve(other.size(), 0);
    put(other.begin_, other.size());
  }
  buffer(buffer&& other) noexcept : buffer() { *this = std::move(other); }
  buffer& operator=(const buffer&) = delete;
  buffer& operator=(buffer&& other) noexcept {
    release();
    if (other.begin_ == other.inline_) {
      put(other.begin_, other.size());
    } else {
      begin_ = other.begin_;
      end_ = other.end_;
      limit_ = other.limit_;
      other.begin_ = other.inline_;
    }
    other.release();
    return *this;
  }
  ~buffer() { release(); }

  u8* data() const { return begin_; }
  size_t size() const { return static_cast<size_t>(end_ - begin_); }
  // The sum is the new end, which a push needs anyway. A list's limits keep it from wrapping.
  bool has_room(size_t bytes) const {
    return reinterpret_cast<u64>(end_) + bytes <= reinterpret_cast<u64>(limit_);
  }

  // Makes room for `bytes` more, or throws and names argument `index`.
  void reserve(size_t bytes, u32 index) {
    if (!has_room(bytes)) grow(size() + bytes, index);
  }

  // The same, but the first heap block that it leaves goes to `left`, unchanged.
  void reserve_keeping(size_t bytes, u32 index, heap_block& left) {
    if (!has_room(bytes)) grow(size() + bytes, index, left ? nullptr : &left);
  }

  // Until it next grows. Room that it has stays.
  void align(size_t alignment, u32 index) {
    if (reinterpret_cast<u64>(begin_) % alignment == 0) return;
    const size_t bytes = capacity();
    const size_t used = size();
    auto* moved = static_cast<u8*>(std::aligned_alloc(alignment, bytes));
    if (moved == nullptr) throw_fault(CUVARARGS_OUT_OF_MEMORY, index, 0, bytes);
    std::memcpy(moved, begin_, used);
    release();
    begin_ = moved;
    end_ = moved + used;
    limit_ = moved + bytes;
  }

  // These three need the room to be there.
  void resize(size_t bytes) { end_ = begin_ + bytes; }
  u8* extend(size_t bytes) {
    u8* first = end_;
    end_ = first + bytes;
    return first;
  }
  void put(const void* source, size_t bytes) { std::memcpy(extend(bytes), source, bytes); }

  template <typename T>
  T item(size_t index) const {
    T value;
    std::memcpy(&value, begin_ + index * sizeof(T), sizeof(T));
    return value;
  }

 private:
  size_t capacity() const { return static_cast<size_t>(limit_ - begin_); }

  void release() {
    if (begin_ != inline_) std::free(begin_);
    begin_ = end_ = inline_;
    limit_ = inline_ + InlineBytes;
  }

  [[gnu::noinline]] void grow(size_t needed, u32 index, heap_block* left = nullptr) {
    size_t bytes = capacity();
    while (bytes < needed) bytes *= bytes < tuning::quickly_grown_bytes ? 4 : 2;
    const size_t used = size();
    const bool copies = begin_ == inline_ || left != nullptr;
    auto* grown = static_cast<u8*>(std::realloc(copies ? nullptr : begin_, bytes));
    if (grown == nullptr) throw_fault(CUVARARGS_OUT_OF_MEMORY, index, 0, bytes);
    if (copies) std::memcpy(grown, begin_, used);
    if (copies && begin_ != inline_) left->reset(begin_);
    begin_ = grown;
    end_ = grown + used;
    limit_ = grown + bytes;
  }

  u8* begin_;
  u8* end_;
  u8* limit_;
  alignas(16) u8 inline_[InlineBytes];
};

}  // namespace cuvarargs::detail
