// PyTorch's tensors, through the functions that its C++ extensions link. Each of these questions
// takes 60 to 90 ns through Python or the exchange API, and a list of tensors asks thousands.
#pragma once

#include "abi/dlpack.hpp"
#include "loaded_library.hpp"

namespace cuvarargs::python {

class pytorch {
  using tensor = const void*;  // at::Tensor is one pointer, to its TensorImpl

  // A torch.Tensor begins with it, and a TensorImpl's third word is its StorageImpl.
  // `torch_library` checks both.
  static const tensor& tensor_in(nb::handle value) {
    return *reinterpret_cast<const tensor*>(value.ptr() + 1);
  }
  static const u8* storage_in(nb::handle value) {
    return static_cast<const u8* const*>(tensor_in(value))[2];
  }

  loaded_library library_{nb::cast<const char*>(helper("torch_library")()),
                          CUVARARGS_INVALID_ARGUMENT, "a PyTorch"};
  void (*describe_)(const tensor&, lib::dl_tensor*) =
      library_.find<void(const tensor&, lib::dl_tensor*)>(
          "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor");
  using test = bool(const tensor&);
  test* is_neg_ = library_.find<test>("_ZN2at6native6is_negERKNS_6TensorE");
  test* is_conj_ = library_.find<test>("_ZN2at6native7is_conjERKNS_6TensorE");
  test* is_inference_ = library_.find<test>("_ZN2at6native12is_inferenceERKNS_6TensorE");
  bool (*requires_grad_)(tensor) =
      library_.find<bool(tensor)>("_ZNK3c1010TensorImpl13requires_gradEv");
  void (*bump_version_)(const tensor&) =
      library_.find<void(const tensor&)>("_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE");
  // False for memory that an allocator did not give, such as another framework's.
  bool (*is_allocated_)(const u8* storage) =
      library_.find<bool(const u8*)>("_ZN3c104impl3cow19has_simple_data_ptrERKNS_11StorageImplE");

 public:
  // With no lock, since Python may switch threads while it is made.
  static const pytorch& loaded() {
    static const pytorch* calls = nullptr;
    if (calls == nullptr) calls = new pytorch;
    return *calls;
  }

  // Thousands of tensors do not fit the CPU's cache, so a loop over them calls this with each's
  // place. at(place) gives a tensor, or null.
  template <typename At>
  static void fetch_ahead(size_t place, size_t count, const At& at) {
    if (place + 8 >= count) return;
    if (const nb::handle later = at(place + 8)) {
      for (const int line : {0, 64, 128, 192})
        __builtin_prefetch(static_cast<const u8*>(tensor_in(later)) + line);
    }
    if (const nb::handle sooner = at(place + 4)) {
      const u8* storage = storage_in(sooner);
      __builtin_prefetch(storage), __builtin_prefetch(storage + 64);
    }
  }

  bool (*is_grad_enabled)() = library_.find<bool()>("_ZN3c108GradMode10is_enabledEv");

  void describe(nb::handle value, lib::dl_tensor& out) const try {
    describe_(tensor_in(value), &out);
  } catch (const std::exception& refused) {
    const std::string why = refused.what();
    fail(CUVARARGS_INVALID_ARGUMENT, why.substr(0, why.find('\n')));
  }
  // DLPack describes a view that is negated or conjugated only by a flag as if it were plain.
  bool is_lazy(nb::handle value) const {
    return is_neg_(tensor_in(value)) || is_conj_(tensor_in(value));
  }
  bool requires_grad(nb::handle value) const { return requires_grad_(tensor_in(value)); }
  void mark_written(nb::handle value) const {
    if (!is_inference_(tensor_in(value))) bump_version_(tensor_in(value));
  }

  // As c10::Stream.
  struct stream {
    signed char device_type, device;
    i64 id;
  };
  stream current_stream(int device) const {
    static auto* const call =
        library_.find<stream(signed char)>("_ZN3c104cuda20getCurrentCUDAStreamEa");
    return call(static_cast<signed char>(device));
  }
  // Its allocator then reuses its memory only behind that stream's work. False if the memory is not
  // that allocator's, which one of them refuses and the other ignores.
  bool record_stream(nb::handle value, stream on) const {
    static auto* const call = library_.find<void(const tensor&, stream)>(
        "_ZN2at6native18record_stream_cudaERNS_6TensorEN3c106StreamE");
    try {
      return is_allocated_(storage_in(value)) && (call(tensor_in(value), on), true);
    } catch (const std::exception&) {
      return false;
    }
  }
};

}  // namespace cuvarargs::python
