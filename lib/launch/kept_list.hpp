#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <memory>

#include "launch/declared_group.hpp"
#include "memory/transfer.hpp"

namespace cuvarargs::lib {

// A list that stays on the device: a resident, or a live list. Threads may share a const one.
// Destroying it only lets go of its blocks.
class kept_list {
 public:
  kept_list(const kept_list&) = delete;
  kept_list& operator=(const kept_list&) = delete;

  context& home() const { return home_; }
  // Throws unless its context is `here`.
  void require_home(const context& here) const { here.require_own(home_, noun_); }

  // What a kernel's parameter holds in front of the list.
  virtual cuvarargs_header header() const = 0;
  // Throws unless a kernel that declares `group` takes the list.
  virtual void check(const declared_group& group) const = 0;
  // All from its entries on, if that is small and cannot change.
  virtual std::optional<list_view> fixed_values() const { return std::nullopt; }
  // A graph has a node that gives the list to a kernel that declares `group`.
  virtual void note_node(const declared_group& /*group*/) const {}
  // The copy that work on `on`, or with none a graph, can read without waiting for another stream.
  virtual const device_copy& copy_for(std::optional<stream> on) const = 0;

  // For work that the caller queues on `handle`, or captures from it.
  cuvarargs_envelope ref(CUstream handle) const;

 protected:
  kept_list(context& here, const char* noun) : home_(here), noun_(noun) {}
  ~kept_list() = default;

 private:
  context& home_;
  const char* noun_;
};

// Bytes aligned for a list_view.
class list_bytes {
 public:
  list_bytes() = default;
  list_bytes(const u8* first, size_t size) : size_(size), lines_(new line[size / 16 + 1]) {
    std::copy_n(first, size, data());
  }

  u8* data() const { return reinterpret_cast<u8*>(lines_.get()); }
  cuvarargs_bytes bytes() const { return {data(), size_}; }

 private:
  struct alignas(16) line {
    u8 bytes[16];
  };
  size_t size_ = 0;
  std::unique_ptr<line[]> lines_;
};

}  // namespace cuvarargs::lib
