// cuvarargs._core. _core.pyi has its types, and docs/python.md its manual.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "functors.hpp"

using namespace cuvarargs::python;
using namespace nb::literals;

namespace {

void bind_errors(nb::module_& module) {
  const nb::handle type = PyErr_NewExceptionWithDoc(
      "cuvarargs.Error", "A refusal, or a kernel's fault. `status` is its number in the C ABI.",
      PyExc_RuntimeError, nullptr);
  module.attr("Error") = type;
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* payload) {
        try {
          std::rethrow_exception(thrown);
        } catch (const cuvarargs::error& refused) {
          const nb::handle own{static_cast<PyObject*>(payload)};
          const nb::object raised = own(owned(PyUnicode_DecodeUTF8(
              refused.what(), static_cast<i64>(std::strlen(refused.what())), "replace")));
          raised.attr("status") = static_cast<int>(refused.status());
          PyErr_SetObject(own.ptr(), raised.ptr());
        }
      },
      type.ptr());
}

nb::bytes bytes_of(const list_object& list) {
  const cuvarargs_bytes bytes = list.state->values.bytes();
  return nb::bytes{bytes.data, bytes.size};
}

void bind_lists(nb::module_& module) {
  const auto stream = "stream"_a = nb::none();
  nb::class_<list_object>(module, "List", "A typed argument list. It keeps its arrays alive.")
      .def("__init__",
           [](list_object* self, const nb::args& positional, const nb::kwargs& named) {
             list_object made;
             push_onto(made, positional, named);
             new (self) list_object{std::move(made)};
           })
      .def("push", push_onto,
           "Appends arguments; keywords are their names. If it raises, the list is as it was.")
      .def(
          "set",
          [](list_object& self, nb::handle key, nb::handle value) {
            new_value{*std::shared_ptr{self.state}, key, value}.apply_to(self);
          },
          "key"_a, "value"_a.none(),
          "Gives an argument, or a record's field, another value of its type.")
      .def_static("from_bytes", from_bytes, "data"_a,
                  "Validates what bytes(list) gave, and opens it.")
      .def("__len__", [](const list_object& self) { return self.state->values.count(); })
      .def("__bytes__", bytes_of)
      .def("__repr__", describe)
      .def("__copy__", [](const list_object& self) { return self; })
      .def("__getstate__",
           [](const list_object& self) {
             if (!self.state->arrays.empty())
               fail(CUVARARGS_INVALID_ARGUMENT,
                    "this list refers to device arrays, whose addresses a pickle would outlive");
             return bytes_of(self);
           })
      .def("__setstate__", [](list_object* self, const nb::bytes& bytes) {
        new (self) list_object{from_bytes(bytes)};
      });

  const nb::class_<resident_object> resident(module, "Resident",
                                             "A list on the device, from upload.");
  module.def("upload", upload, "list"_a, stream, "Copies a list to the device, for many launches.");
  nb::class_<live_object>(module, "LiveList",
                          "A list on the device whose values can change under a graph.")
      .def(
          "__init__",
          [](live_object* self, const list_object& list, size_t capacity, nb::handle on) {
            new (self) live_object{make_live(list, capacity, on)};
          },
          "list"_a, "capacity"_a = 0, stream)
      .def("set", set_live, "key"_a, "value"_a.none(), stream,
           "Changes one value, in the stream's order.")
      .def("assign", assign_live, "list"_a, stream, "Changes them all, in the stream's order.");
}

void bind_kernels(nb::module_& module) {
  nb::class_<launcher>(module, "Launcher", "A kernel with its grid and block. Call it to launch.")
      .def("__call__",
           [](const launcher& self, const nb::args& positional, const nb::kwargs& named) {
             nb::inst_ptr<kernel_object>(self.kernel)
                 ->launch(self.config, self.stream, positional, named);
           });
  nb::class_<kernel_object>(
      module, "Kernel",
      "From compile, or round a cupy.RawKernel. Launch it as kernel[grid, block](arguments).")
      .def(nb::init<nb::handle, std::optional<std::string>>(), "raw_kernel"_a,
           "signature"_a = nb::none())
      .def("__getitem__",
           [](nb::handle_t<kernel_object> self, nb::handle given) {
             return nb::inst_ready(self)
                        ? launcher{self, given}
                        : throw nb::type_error("this Kernel was never initialised");
           })
      .def(
          "compile",
          [](const kernel_object& self, int architecture, const list_object* list) {
            const std::shared_ptr<list_state> state = list != nullptr ? list->state : nullptr;
            const cuvarargs_bytes bytes = state ? state->values.bytes() : cuvarargs_bytes{};
            check_without_gil(
                [&] { return cuvarargs_program_compile(self.program(), architecture, bytes); });
          },
          "architecture"_a, "list"_a = nb::none(),
          "Compiles for a GPU that need not be here, 90 for sm_90; and for the list's layout too.")
      .def_prop_ro(
          "specialisations",
          [](const kernel_object& self) {
            size_t count = 0;
            return check(cuvarargs_program_specialisations(self.program(), &count)), count;
          },
          "How many layouts it has been compiled for.");
  module.def("program", [](const nb::str& source, const nb::str& name, const nb::tuple& options,
                           const nb::tuple& folders, const nb::dict& headers, size_t max_layouts) {
    const compiler_options given{options, folders, headers, max_layouts};
    const cuvarargs_program_options all = given.get();
    return kernel_object{made_by(cuvarargs_program_destroy, [&](auto** made) {
      return cuvarargs_program_create(compiler_options::whole(source),
                                      compiler_options::whole(name), &all, made);
    })};
  });
  module.def(
      "synchronize",
      [](nb::handle stream) {
        usage none;
        submit(none, given_stream(stream), cuvarargs_synchronize);
        unfinished_calls::all().release_finished();
      },
      "stream"_a = nb::none(), "Waits for the stream, and raises Error if a kernel's read failed.");
}

void bind_functors(nb::module_& module) {
  nb::class_<bound_arrays>(module, "BoundArrays")
      .def("__init__", [](bound_arrays* self, nb::tuple arrays) {
        new (self) bound_arrays{std::move(arrays), nullptr};
      });
  nb::class_<functor_object>(module, "Functor")
      .def(nb::init<const nb::tuple&, nb::object, nb::tuple>())
      .def("compile", &functor_object::compile)
      .def(
          "run",
          [](functor_object& self, const nb::tuple& values, bound_arrays* bound, u32 operation,
             nb::handle out, nb::handle stream) {
            const auto which =
                static_cast<cuvarargs_operation>(std::min<u32>(operation, CUVARARGS_REDUCE_EACH));
            self.run(values, bound != nullptr ? nb::handle{bound->arrays} : nb::handle{Py_None},
                     bound != nullptr ? &bound->kept : nullptr, which, out, stream);
          },
          "values"_a, "bound"_a.none(), "operation"_a, "out"_a.none(), "stream"_a.none());
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // a daemon thread, or an unfinished call, may hold some at exit
  bind_errors(module);
  bind_lists(module);
  bind_kernels(module);
  bind_functors(module);
}
