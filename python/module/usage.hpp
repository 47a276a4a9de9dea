// The device arrays of a call: their checks, their device, and what autograd must learn of them.
#pragma once

#include <vector>

#include "arrays.hpp"

namespace cuvarargs::python {

enum class access : u8 { read, unknown, write };

struct used_array {
  nb::object value;
  const array_type* type;
  access how;
  u8 device;
  u64 fingerprint;
  const void* data;
  byte_range range;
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
    if (type.is_torch) require_plain(value, found);
    if (own_.empty()) own_.reserve(8);
    own_.push_back({nb::borrow(value), &type, how, found.element.device, fingerprint_of(found),
                    found.data, range_of(found)});
    note(own_.back(), found, origin);
    return found;
  }

  // For arrays that were taken earlier. False if one has moved or changed its shape since.
  bool revisit(const used_arrays& arrays) {
    return std::all_of(arrays.begin(), arrays.end(), [&](const used_array& each) {
      array_origin origin;
      const array found = read_array(each.value, *each.type, origin);
      return fingerprint_of(found) == each.fingerprint && (note(each, found, origin), true);
    });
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
    for (const source& each : later.sources_) note_source(each);
    std::move(later.own_.begin(), later.own_.end(), std::back_inserter(own_));
  }

  void tell_autograd() const {
    nb::object written;
    const auto gather = [&](const used_arrays& arrays) {
      for (const used_array& each : arrays) {
        if (!each.type->is_torch || each.how == access::read) continue;
        if (!written) written = nb::list{};
        nb::borrow<nb::list>(written).append(each.value);
      }
    };
    gather(own_);
    if (borrowed_) gather(*borrowed_);
    if (written) torch().increment_version(written);
  }

  // Building a list is no launch, so gradients do not matter yet.
  void allow_gradients() { records_gradients_ = false; }

 private:
  struct torch_calls {
    nb::object module = nb::module_::import_("torch");
    nb::object increment_version = module.attr("_C").attr("_increment_version");
    nb::object is_grad_enabled = module.attr("is_grad_enabled");
    nb::object is_neg = module.attr("Tensor").attr("is_neg");
    nb::object is_conj = module.attr("Tensor").attr("is_conj");
  };
  // With no lock, since Python may switch threads while it is made.
  static const torch_calls& torch() {
    static const torch_calls* calls = nullptr;
    if (calls == nullptr) calls = new torch_calls;
    return *calls;
  }

  // The exchange API gives such views as if they were plain.
  static void require_plain(nb::handle value, const array& found) {
    const bool is_complex = scalar_of(found.element.type).code == CUVARARGS_COMPLEX;
    if (torch().is_neg(value).is(Py_True) || (is_complex && torch().is_conj(value).is(Py_True))) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "this tensor is a lazily negated or conjugated view: call resolve_neg() or "
           "resolve_conj()");
    }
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
    if (std::none_of(sources_.begin(), sources_.end(), is_same)) sources_.push_back(own);
  }

  void note(const used_array& used, const array& found, const array_origin& origin) {
    note_device(found.element.device);
    note_source({used.type, origin.stream});
    if (!used.type->is_torch) return;
    if (!records_gradients_) records_gradients_ = torch().is_grad_enabled().is(Py_True);
    if (*records_gradients_ &&
        nb::object{used.value.attr(CUVARARGS_NAME("requires_grad"))}.is(Py_True)) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "this tensor requires gradients, and autograd cannot follow a kernel: call under "
           "torch.no_grad(), or within a torch.autograd.Function");
    }
  }

  used_arrays own_;
  std::shared_ptr<const used_arrays> borrowed_;
  std::vector<source> sources_;
  int device_ = 0;  // as a reference gives it
  std::optional<bool> records_gradients_;
};

}  // namespace cuvarargs::python
