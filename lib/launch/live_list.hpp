#pragma once

#include <map>
#include <string>
#include <vector>

#include "launch/kept_list.hpp"

namespace cuvarargs::lib {

// A list at a fixed device address, which copies change in stream order.
//
// A graph runs when the host cannot see it. So each captured kernel, `set` and `assign` binds the
// list from then on: whatever order they are replayed in, each meets a list that it suits.
class live_list : public kept_list {
 public:
  live_list(context& here, const list_view& list, size_t capacity);

  void assign(const list_view& list, CUstream handle);
  // `value` is a list of one argument.
  void set(cuvarargs_key argument, const list_view& value, CUstream handle);

  cuvarargs_header header() const final;
  void check(const declared_group& group) const final;
  void note_node(const declared_group& group) const final;
  const device_copy& copy_for(std::optional<stream> /*on*/) const final { return memory_; }

 protected:
  ~live_list() = default;

 private:
  struct captured_group {
    std::vector<cuvarargs_accepted_type> members;
    std::vector<std::string> spellings;  // which the members point to
    u32 once;
    const declared_types* spelled;
  };

  void require_suits_graphs(const list_view& list) const;
  void write(size_t offset, cuvarargs_bytes bytes, CUstream handle, std::optional<stream> on);

  size_t capacity_;
  device_copy memory_;

  mutable std::mutex mutex_;
  // The device holds one of these, but for the values that `set` has changed. Each ends with its
  // first lane, short of what its header says.
  list_bytes assigned_;
  std::vector<list_bytes> captured_lists_;
  mutable std::vector<captured_group> captured_groups_;
  std::map<std::pair<std::string, size_t>, list_bytes> captured_sets_;  // by name, or by index
};

}  // namespace cuvarargs::lib

struct cuvarargs_live_list final : cuvarargs::lib::live_list {
  using live_list::live_list;
};
