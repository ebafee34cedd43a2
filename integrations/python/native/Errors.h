// Raises the package's exceptions, which plait/_errors.py defines.

#pragma once

#include "plait/runtime.h"

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

namespace plait::python {

namespace nb = nanobind;

[[noreturn]] inline void raise(plait_status status,
                               const std::string &message) {
  // As bytes, since a path in the message need not be UTF-8.
  nb::object error = nb::module_::import_("plait._errors")
                         .attr("from_runtime")(static_cast<int>(status),
                                               nb::bytes(message.c_str()));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

/// Takes over the outcome of a call to the runtime.
inline void check(plait_error *error) {
  if (!error)
    return;
  std::unique_ptr<plait_error, decltype(&plait_error_destroy)> owner(
      error, plait_error_destroy);
  raise(plait_error_status(error), plait_error_message(error));
}

template <typename Work>
void checkWithoutGIL(Work work) {
  plait_error *error = nullptr;
  {
    nb::gil_scoped_release release;
    error = work();
  }
  // A signal handler has raised, which is why the call was stopped.
  if (error && (PyErr_Occurred() || Py_MakePendingCalls() != 0)) {
    plait_error_destroy(error);
    throw nb::python_error();
  }
  check(error);
}

} // namespace plait::python
