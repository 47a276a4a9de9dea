// The device arrays of a call: their checks, their device, and what autograd must learn of them.
#pragma once

#include <vector>

#include "arrays.hpp"

namespace cuvarargs::python {

enum class access : u8 { read, unknown, write };

struct used_array {
  used_array(nb::handle given, const array_type& kind, access use, const array& found)
      : value(nb::borrow(given)),
        type(&kind),
        how(use),
        device(found.element.device),
        fingerprint(fingerprint_of(found)),
        data(found.data) {}

  nb::object value;
  const array_type* type;
  access how;
  u8 device;
  u64 fingerprint;
  const void* data;
  mutable std::optional<i64> recorded_stream;  // the last that PyTorch was told of
};
using used_arrays = std::vector<used_array>;

class usage {
 public:
  // One array for each framework, the first array's first.
  struct source {
    const array_type* type;
    CUstream named;
  };

  const std::vector<source>& sources() const { return sources_; }
  // -1 if no array names one.
  int device() const { return device_ - 1; }
  used_arrays& own() { return own_; }
  const std::shared_ptr<const used_arrays>& borrowed() const { return borrowed_; }

  array take(nb::handle value, const array_type& type, access how) {
    array_origin origin;
    array found = read_array(value, type, origin);
    if (found.is_on_host)
      fail(CUVARARGS_NOT_DEVICE_ACCESSIBLE,
           "this " + class_of(value) + " is in the CPU's memory: move it to the GPU");
    if (found.element.read_only && how == access::write)
      fail(CUVARARGS_TYPE_MISMATCH, "this array is read-only, and the kernel may write it");
    if (type.is_torch && pytorch::loaded().is_lazy(value)) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "this tensor is a lazily negated or conjugated view: call resolve_neg() or "
           "resolve_conj()");
    }
    if (own_.empty()) own_.reserve(8);
    note(own_.emplace_back(value, type, how, found), found, origin);
    return found;
  }

  // For arrays that were taken earlier. False if one has moved or changed its shape since.
  bool revisit(const used_arrays& arrays) {
    for (size_t place = 0; place < arrays.size(); ++place) {
      const used_array& each = fetching_ahead(arrays, place);
      array_origin origin;
      const array found = read_array(each.value, *each.type, origin);
      if (fingerprint_of(found) != each.fingerprint) return false;
      note(each, found, origin);
    }
    return true;
  }
  void borrow(std::shared_ptr<const used_arrays> arrays) { borrowed_ = std::move(arrays); }

  // Takes their device and frameworks, and no more.
  void follow(const used_arrays& arrays) {
    for (const used_array& each : arrays)
      note_device(each.device), note_source({each.type, nullptr});
  }

  // Takes over the arrays of `later`.
  void merge(usage& later) {
    note_device(later.device_);
    are_of_default_stream_ &= later.are_of_default_stream_;
    for (const source& each : later.sources_) note_source(each);
    std::move(later.own_.begin(), later.own_.end(), std::back_inserter(own_));
  }

  // Tells autograd of the writes. If the call is on every framework's current stream, `device` is
  // its own, and PyTorch's allocator is told too. True if the arrays' memory is then safe from
  // reuse.
  bool tell_frameworks(std::optional<int> device, CUstream stream) const {
    const auto is_torch = [](const source& each) { return each.type->is_torch; };
    const bool has_tensors = std::any_of(sources_.begin(), sources_.end(), is_torch);
    bool is_safe = device && (std::all_of(sources_.begin(), sources_.end(), is_torch) ||
                              (stream == nullptr && are_of_default_stream_));
    if (!has_tensors) return is_safe;
    const pytorch& torch = pytorch::loaded();
    const pytorch::stream current =
        is_safe ? torch.current_stream(device.value_or(0)) : pytorch::stream{};
    const auto tell = [&](const used_arrays& arrays) {
      for (size_t place = 0; place < arrays.size(); ++place) {
        const used_array& each = fetching_ahead(arrays, place);
        if (!each.type->is_torch) continue;
        if (each.how != access::read) torch.mark_written(each.value);
        if (is_safe && each.recorded_stream != current.id)
          is_safe = torch.record_stream(each.value, current);
        if (is_safe) each.recorded_stream = current.id;
      }
    };
    tell(own_);
    if (borrowed_) tell(*borrowed_);
    return is_safe;
  }

  // Building a list is no launch, so gradients do not matter yet.
  void allow_gradients() { allows_gradients_ = true; }

 private:
  // For a loop over them all.
  static const used_array& fetching_ahead(const used_arrays& arrays, size_t place) {
    pytorch::fetch_ahead(place, arrays.size(), [&](size_t later) {
      return arrays[later].type->is_torch ? nb::handle{arrays[later].value} : nb::handle{};
    });
    return arrays[place];
  }

  void note_device(int own) {
    if (own != 0 && device_ != 0 && own != device_) {
      fail(CUVARARGS_NOT_DEVICE_ACCESSIBLE, "an array is on device " + std::to_string(own - 1) +
                                                ", and an earlier one is on " +
                                                std::to_string(device()));
    }
    device_ = std::max(device_, own);
  }

  void note_source(source own) {
    const auto is_same = [&](const source& each) {
      return each.type == own.type && each.named == own.named;
    };
    if (!sources_.empty() && is_same(sources_.front())) return;
    if (std::none_of(sources_.begin(), sources_.end(), is_same)) sources_.push_back(own);
  }

  void note(const used_array& used, const array& found, const array_origin& origin) {
    note_device(found.element.device);
    note_source({used.type, origin.stream});
    are_of_default_stream_ &= origin.is_of_default_stream || used.type->is_torch;
    if (used.type->is_torch && !allows_gradients_ && pytorch::loaded().requires_grad(used.value) &&
        pytorch::loaded().is_grad_enabled()) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "this tensor requires gradients, and autograd cannot follow a kernel: call under "
           "torch.no_grad(), or within a torch.autograd.Function");
    }
  }

  used_arrays own_;
  std::shared_ptr<const used_arrays> borrowed_;
  std::vector<source> sources_;
  int device_ = 0;  // as a reference gives it
  bool allows_gradients_ = false;
  bool are_of_default_stream_ = true;  // all but the tensors
};

}  // namespace cuvarargs::python
