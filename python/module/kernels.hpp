// Kernel, and its launches.
#pragma once

#include "lists.hpp"

namespace cuvarargs::python {

// As the library takes them. It borrows the tuples' strings.
class compiler_options {
 public:
  compiler_options(const nb::tuple& options, const nb::tuple& folders, const nb::dict& headers,
                   size_t max_layouts)
      : options_(strings(options)), folders_(strings(folders)), max_layouts_(max_layouts) {
    for (const auto [name, source] : headers) headers_.push_back({whole(name), whole(source)});
  }

  cuvarargs_program_options get() const {
    return {sizeof(cuvarargs_program_options),
            options_.data(),
            options_.size(),
            folders_.data(),
            folders_.size(),
            headers_.data(),
            headers_.size(),
            max_layouts_ == 0 ? CUVARARGS_NO_LAYOUTS : max_layouts_,
            0};
  }

  static const char* whole(nb::handle text) {
    if (text_of(text).find('\0') != std::string_view::npos)
      fail(CUVARARGS_INVALID_ARGUMENT,
           "source code, names and options cannot hold a null character");
    return text_of(text).data();
  }

 private:
  static std::vector<const char*> strings(const nb::tuple& all) {
    std::vector<const char*> found;
    for (const nb::handle each : all) found.push_back(whole(each));
    return found;
  }

  std::vector<const char*> options_;
  std::vector<const char*> folders_;
  std::vector<cuvarargs_named_source> headers_;
  size_t max_layouts_;
};

class kernel_object {
 public:
  explicit kernel_object(std::shared_ptr<cuvarargs_program> program)
      : program_(std::move(program)) {}
  kernel_object(nb::handle raw, std::optional<std::string> signature)
      : raw_(nb::borrow(raw)), signature_(std::move(signature)) {
    helper("require_raw_kernel")(raw);
  }

  const cuvarargs_program* program() const {
    if (!program_)
      fail(CUVARARGS_INVALID_ARGUMENT, "this kernel is not one of cuvarargs.compile's");
    return program_.get();
  }

  void launch(cuvarargs_config config, std::optional<CUstream> stream, const nb::args& positional,
              const nb::kwargs& named) {
    if (!ordinary_) learn(positional);
    const size_t count = ordinary_->size();
    if (positional.size() < count ||
        (!ends_in_list_ && positional.size() + named.size() != count)) {
      fail(CUVARARGS_COUNT_MISMATCH,
           positional.size() < count
               ? "argument " + std::to_string(positional.size()) + " is missing: the kernel has " +
                     std::to_string(count) + " ordinary parameters"
               : "argument " + std::to_string(count) + " is one too many: the kernel has no list");
    }
    usage used;
    serializer parameters;
    for (size_t index = 0; index < count; ++index) {
      blaming(position(index), [&] {
        value_writer{parameters, used}.push_one(PyTuple_GET_ITEM(positional.ptr(), index),
                                                (*ordinary_)[index]);
      });
    }
    cuvarargs_arguments arguments{sizeof arguments, parameters.seal(), {},
                                  nullptr,          nullptr,           nullptr};
    serializer list;
    const bool has_one = ends_in_list_ && positional.size() == count + 1 && named.size() == 0;
    if (!has_one ||
        !take_whole_list(PyTuple_GET_ITEM(positional.ptr(), count), count, used, arguments)) {
      push_arguments({list, used, {declared_.data(), declared_.size(), once_}}, positional, count,
                     named);
      arguments.list = list.seal();
    }
    const cuvarargs_kernel target = target_on(used.device());
    submit(used, stream, [&](CUstream on) {
      config.stream = on;
      return ends_in_list_ ? cuvarargs_launch(&target, &config, &arguments)
                           : cuvarargs_call(&target, &config, arguments.parameters);
    });
  }

 private:
  static bool take_whole_list(nb::handle value, size_t index, usage& used,
                              cuvarargs_arguments& arguments) {
    std::shared_ptr<list_state> state;
    if (nb::isinstance<list_object>(value)) {
      state = nb::cast<const list_object&>(value).state;
      arguments.list = state->values.bytes();
    } else if (nb::isinstance<resident_object>(value)) {
      state = nb::cast<const resident_object&>(value).source.state;
      arguments.resident = nb::cast<const resident_object&>(value).handle.get();
    } else if (nb::isinstance<live_object>(value)) {
      state = nb::cast<const live_object&>(value).source.state;
      arguments.live_list = nb::cast<const live_object&>(value).handle.get();
    } else {
      return false;
    }
    used.borrow(arrays_of(state));
    blaming(position(index), [&] { require_unmoved(used, state->arrays); });
    return true;
  }

  cuvarargs_kernel target_on(int device) {
    if (program_)
      return {sizeof(cuvarargs_kernel), nullptr, nullptr, nullptr, nullptr, program_.get()};
    const on_device here{device};
    if (functions_.count(here.device()) == 0) {
      const nb::object loaded = raw_.attr("kernel");
      functions_[here.device()] = {loaded,
                                   reinterpret_cast<CUfunction>(nb::cast<u64>(loaded.attr("ptr")))};
    }
    return {sizeof(cuvarargs_kernel),
            functions_[here.device()].second,
            nullptr,
            signature_ ? signature_->c_str() : nullptr,
            nullptr,
            nullptr};
  }

  // On the first array's device, so that it starts no other.
  void learn(const nb::args& positional) {
    usage used;
    for (size_t index = 0; index < positional.size() && used.device() < 0; ++index) {
      const nb::object value = positional[index];
      blaming(position(index), [&] {
        const array_type& type = array_type_of(value);
        if (type.by != protocol::none && type.by != protocol::numpy)
          used.take(value, type, access::read);
      });
    }
    const on_device here{used.device()};
    const cuvarargs_kernel target = target_on(here.device());
    cuvarargs_parameters found{};
    found.struct_size = sizeof found;
    check_without_gil([&] { return cuvarargs_describe_kernel(&target, &found); });
    if (ordinary_) return;  // another thread was sooner
    if (found.types == nullptr && found.count != 0) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "this kernel's name does not give its parameters' types: state them, as "
           "signature=\"float*, int\"");
    }
    ends_in_list_ = found.ends_in_list != 0;
    declared_.assign(found.declared, found.declared + found.declared_count);
    once_ = found.once_count;
    ordinary_.emplace();
    for (size_t index = 0; index + found.ends_in_list < found.count; ++index)
      ordinary_->push_back({found.types[index],
                            found.types[index] == 0 ? 0 : accepting_mask(found.types[index]),
                            nullptr});
  }

  std::shared_ptr<cuvarargs_program> program_;
  nb::object raw_;
  std::optional<std::string> signature_;
  std::map<int, std::pair<nb::object, CUfunction>> functions_;
  std::optional<std::vector<cuvarargs_accepted_type>> ordinary_;
  std::vector<cuvarargs_accepted_type> declared_;
  size_t once_ = 0;
  bool ends_in_list_ = false;
};

// kernel[grid, block, shared_bytes, stream]
struct launcher {
  launcher(nb::handle_t<kernel_object> owner, nb::handle given) : kernel(nb::borrow(owner)) {
    const Py_ssize_t count = PyTuple_Check(given.ptr()) ? PyTuple_GET_SIZE(given.ptr()) : 0;
    if (count < 2 || count > 4)
      fail(CUVARARGS_INVALID_ARGUMENT,
           "write kernel[grid, block], or kernel[grid, block, shared_bytes, stream]");
    read_dimensions("grid", PyTuple_GET_ITEM(given.ptr(), 0), config.grid);
    read_dimensions("block", PyTuple_GET_ITEM(given.ptr(), 1), config.block);
    if (count > 2 &&
        !nb::try_cast(nb::handle{PyTuple_GET_ITEM(given.ptr(), 2)}, config.shared_bytes))
      fail(CUVARARGS_INVALID_ARGUMENT, "`shared_bytes` is an integer from 0");
    if (count > 3)
      stream = given_stream(stream_owner = nb::borrow(PyTuple_GET_ITEM(given.ptr(), 3)));
  }

  static void read_dimensions(const char* name, nb::handle given, unsigned* out) {
    const bool is_tuple = PyTuple_Check(given.ptr());
    const Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(given.ptr()) : 1;
    bool is_valid = count >= 1 && count <= 3;
    for (Py_ssize_t at = 0; is_valid && at < count; ++at)
      is_valid = nb::try_cast(is_tuple ? PyTuple_GET_ITEM(given.ptr(), at) : given, out[at]);
    if (!is_valid)
      fail(CUVARARGS_INVALID_ARGUMENT,
           std::string{'`'} + name +
               "` is an integer from 0 to 2^32 - 1, or a tuple of up to three");
  }

  nb::object kernel;
  cuvarargs_config config{sizeof(cuvarargs_config), {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  std::optional<CUstream> stream;
  nb::object stream_owner;
};

}  // namespace cuvarargs::python
