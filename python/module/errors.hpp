// Refusals, which reach Python as cuvarargs.Error, and what the whole module shares.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cuvarargs/list/serializer.hpp>
#include <memory>
#include <string>

namespace cuvarargs::python {

namespace nb = nanobind;
using namespace detail;

[[noreturn]] inline void fail(cuvarargs_status status, const std::string& why) {
  throw error{status, why.c_str()};
}

inline std::string class_of(nb::handle value) { return Py_TYPE(value.ptr())->tp_name; }

// The text of a str, for as long as that lives.
inline std::string_view text_of(nb::handle value) {
  Py_ssize_t size = 0;
  const char* characters = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (characters == nullptr) throw nb::python_error{};
  return {characters, static_cast<size_t>(size)};
}

inline nb::object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error{};
  return nb::steal(result);
}

// Whatever work() refuses is blamed on label(), in place of an index that only the module knows.
template <typename Label, typename Work>
void blaming(const Label& label, const Work& work) {
  try {
    work();
  } catch (const error& refused) {
    std::string_view why = refused.what();
    const size_t end = why.find_first_not_of("0123456789", 9);
    if (why.substr(0, 9) == "argument " && end != std::string_view::npos && why[end] == ':')
      why.remove_prefix(end + 2);
    fail(refused.status(), label() + ": " + std::string{why});
  } catch (const nb::cast_error&) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         label() + ": it describes itself with a value of the wrong type");
  } catch (const nb::python_error& raised) {
    if (!raised.matches(PyExc_Exception)) throw;
    const std::string why = nb::str(raised.value()).c_str();
    fail(CUVARARGS_INVALID_ARGUMENT, label() + ": " + why.substr(0, why.find('\n')));
  }
}

// For a call of the C ABI that may compile or wait.
template <typename Call>
void check_without_gil(const Call& call) {
  PyThreadState* thread = PyEval_SaveThread();
  const cuvarargs_status status = catching(call);
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // Python ends a daemon thread at exit by unwinding it, which would drop objects without the
    // GIL.
    while (true) pause();
  }
  check(status);
}

// Gives what create(&handle) makes.
template <typename Handle, typename Create>
std::shared_ptr<Handle> made_by(void (*destroy)(Handle*), const Create& create) {
  Handle* handle = nullptr;
  check(create(&handle));
  return {handle, destroy};
}

inline nb::object helper(const char* name) {
  static nb::handle helpers;  // with no lock, since Python may switch threads while it imports
  if (!helpers) helpers = nb::module_::import_("cuvarargs._frameworks").release();
  return helpers.attr(name);
}

// An attribute's name, made once.
#define CUVARARGS_NAME(name)                                            \
  [] {                                                                  \
    static PyObject* const interned = PyUnicode_InternFromString(name); \
    return nb::handle{interned};                                        \
  }()

}  // namespace cuvarargs::python
