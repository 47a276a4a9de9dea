// Any number of tensors, as a table for one launch. apply.cuh runs over it.
#pragma once

#include <cuvarargs/batch/batch_table.hpp>
#include <cuvarargs/launch/resident.hpp>

namespace cuvarargs {

// Pointer columns are device arrays of the item's length; the others are one value for each item.
// It has add(length, values...), clear(), size() and empty(). Threads may share a const one.
template <typename... Columns>
class batch : public detail::batch_table<detail::item_of<Columns...>, Columns...> {};

// A batch on the device, to be applied many times.
template <typename... Columns>
class resident_batch {
 public:
  // `reordered` is for a plan with several launches.
  resident_batch(const batch<Columns...>& source, resident table, resident reordered)
      : table_(std::move(table)), reordered_(std::move(reordered)), all_(source.all()) {
    detail::allocating(0, [&] { plan_ = source.plan(); });
  }

  std::size_t size() const { return all_.items; }
  std::size_t blocks() const { return size() + all_.further_chunks; }
  detail::item_range all() const { return all_; }
  const resident& table() const { return table_; }
  const detail::launch_plan& plan() const { return plan_; }
  const resident& reordered_table() const { return reordered_; }

 private:
  resident table_;
  resident reordered_;
  detail::item_range all_;
  detail::launch_plan plan_;
};

template <typename... Columns>
CUVARARGS_LOCAL resident_batch<Columns...> upload(const batch<Columns...>& tensors,
                                                  any_stream stream = {}) {
  const bool is_reordered = !tensors.plan().launches.empty();
  return {tensors, cuvarargs::upload(tensors.table(), stream),
          is_reordered ? cuvarargs::upload(tensors.reordered_table(), stream) : resident{}};
}

}  // namespace cuvarargs
