// Between Python's arrays and the dense tensors of the runtime.

#pragma once

#include "Errors.h"

#include <nanobind/ndarray.h>

namespace plait::python {

/// Call this once before the rest.
void importNumPy();

/// Keeps the memory of an argument alive.
struct ArgumentOwner {
  nb::object array;
  nb::ndarray<nb::ro> foreign;
};

/// A dense view of argument `index`, copied only if it has to be. The view's
/// shape is written to `shape`, which has room for the rank that the function
/// expects.
DLTensor viewArgument(nb::handle object, const plait_function_info &function,
                      size_t index, int64_t *shape, ArgumentOwner &owner);

/// NumPy's `dtype` for a type that Plait has.
nb::object dtypeOf(DLDataType dtype);

/// A NumPy array over the tensor's own memory, which `owner` keeps alive.
nb::object borrowArray(const DLTensor &tensor, nb::handle owner);

/// A NumPy array for a described result, to whose memory `result` then points.
nb::object allocateResult(DLTensor &result);

/// The same on a GPU, as the array, its shape and its type.
nb::object allocateResultOn(int gpu, DLTensor &result);
/// Such a result, in the smaller shape that a call has decided.
nb::object narrowResult(const DLTensor &tensor, nb::handle result);
nb::object readFromDevice(const nb::ndarray<nb::ro> &array);

} // namespace plait::python
