// Every argument is first seen as a NumPy array, which costs nothing if it is
// one, and leaves NumPy to deal with strides and byte order.

#include "Arrays.h"

#include "plait/plait.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <vector>

namespace plait::python {
namespace {

constexpr char kVersionedCapsule[] = "dltensor_versioned";

struct ElementType {
  uint8_t code;
  uint8_t bits;
  char kind;
  int number;
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {kDLFloat, 32, 'f', NPY_FLOAT32},
    {kDLInt, 32, 'i', NPY_INT32},
    {kDLFloat, 64, 'f', NPY_FLOAT64},
    {kDLInt, 64, 'i', NPY_INT64},
    {PLAIT_DL_BOOL, 8, 'b', NPY_BOOL},
    {kDLFloat, 16, 'f', NPY_FLOAT16},
    {kDLInt, 8, 'i', NPY_INT8},
    {kDLInt, 16, 'i', NPY_INT16},
    {kDLUInt, 8, 'u', NPY_UINT8},
    {kDLUInt, 16, 'u', NPY_UINT16},
    {kDLUInt, 32, 'u', NPY_UINT32},
    {kDLUInt, 64, 'u', NPY_UINT64},
    {kDLComplex, 64, 'c', NPY_COMPLEX64},
    {kDLComplex, 128, 'c', NPY_COMPLEX128},
});

/// A type that NumPy lacks, by its name in the package ml_dtypes.
struct ExtensionType {
  uint8_t code;
  uint8_t bits;
  const char *name;
};

constexpr auto kExtensionTypes = std::to_array<ExtensionType>({
    {kDLBfloat, 16, "bfloat16"},
    {kDLInt, 2, "int2"},
    {kDLInt, 4, "int4"},
    {kDLUInt, 2, "uint2"},
    {kDLUInt, 4, "uint4"},
    {PLAIT_DL_F8E3M4, 8, "float8_e3m4"},
    {PLAIT_DL_F8E4M3, 8, "float8_e4m3"},
    {PLAIT_DL_F8E4M3B11FNUZ, 8, "float8_e4m3b11fnuz"},
    {PLAIT_DL_F8E4M3FN, 8, "float8_e4m3fn"},
    {PLAIT_DL_F8E4M3FNUZ, 8, "float8_e4m3fnuz"},
    {PLAIT_DL_F8E5M2, 8, "float8_e5m2"},
    {PLAIT_DL_F8E5M2FNUZ, 8, "float8_e5m2fnuz"},
    {PLAIT_DL_F8E8M0FNU, 8, "float8_e8m0fnu"},
    {PLAIT_DL_F6E2M3FN, 6, "float6_e2m3fn"},
    {PLAIT_DL_F6E3M2FN, 6, "float6_e3m2fn"},
    {PLAIT_DL_F4E2M1FN, 4, "float4_e2m1fn"},
});

nb::object stealOrThrow(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

PyArrayObject *asArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject *>(object.ptr());
}

PyArray_Descr *extensionDescriptor(DLDataType dtype) {
  const auto *known = std::ranges::find_if(kExtensionTypes, [&](auto type) {
    return type.code == dtype.code && type.bits == dtype.bits;
  });
  nb::object type;
  try {
    type = nb::module_::import_("ml_dtypes").attr(known->name);
  } catch (const nb::python_error &) {
    raise(PLAIT_UNSUPPORTED, std::string(plait_dtype_name(dtype)) +
                                 " arrays need the package ml_dtypes");
  }
  PyArray_Descr *descriptor = nullptr;
  if (!PyArray_DescrConverter(type.ptr(), &descriptor))
    throw nb::python_error();
  return descriptor;
}

/// A new reference, for a type that Plait has.
PyArray_Descr *toNumPy(DLDataType dtype) {
  for (const ElementType &type : kElementTypes)
    if (type.code == dtype.code && type.bits == dtype.bits)
      return PyArray_DescrFromType(type.number);
  return extensionDescriptor(dtype);
}

DLTensor viewOf(const nb::ndarray<nb::ro> &array) {
  return {const_cast<void *>(array.data()),
          {static_cast<DLDeviceType>(array.device_type()), array.device_id()},
          static_cast<int>(array.ndim()),
          {array.dtype().code, array.dtype().bits, array.dtype().lanes},
          const_cast<int64_t *>(array.shape_ptr()),
          const_cast<int64_t *>(array.stride_ptr()),
          0};
}

nb::object wrapOnDevice(const DLTensor &tensor, nb::handle owner) {
  std::vector<size_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  nb::ndarray<nb::array_api> array(tensor.data, shape.size(), shape.data(),
                                   owner, nullptr,
                                   {tensor.dtype.code, tensor.dtype.bits, 1},
                                   kDLCUDA, tensor.device.device_id);
  nb::list sizes;
  for (size_t size : shape)
    sizes.append(size);
  return nb::make_tuple(array, nb::tuple(sizes), dtypeOf(tensor.dtype));
}

class ArgumentConverter {
public:
  ArgumentConverter(const plait_function_info &function, size_t index,
                    ArgumentOwner &owner)
      : expected(*function.arguments[index]), index(index), owner(owner) {}

  DLTensor view(nb::handle object, int64_t *shape) {
    // That is how an array on a GPU comes, once its library has seen the
    // stream.
    bool isCapsule = PyCapsule_CheckExact(object.ptr());
    if (PyCapsule_IsValid(object.ptr(), kVersionedCapsule))
      checkVersion(nb::borrow<nb::capsule>(object));
    if (isCapsule && !nb::try_cast(object, owner.foreign, /*convert=*/false))
      refuse("is a capsule, but not one of DLPack's");
    if (isCapsule && owner.foreign.device_type() != kDLCPU)
      return viewOf(owner.foreign);
    owner.array = isCapsule ? fromForeign() : toArray(object);
    PyArrayObject *array = asArray(owner.array);
    DLDataType dtype = elementTypeOf(array);
    if (!PyArray_IS_C_CONTIGUOUS(array) || PyArray_ISBYTESWAPPED(array)) {
      owner.array = stealOrThrow(
          PyArray_FromArray(array, toNumPy(dtype), NPY_ARRAY_C_CONTIGUOUS));
      array = asArray(owner.array);
    }
    // Another thread may reshape the array in place during the call. With a
    // wrong rank there is no call.
    if (PyArray_NDIM(array) == expected.rank)
      std::copy_n(PyArray_DIMS(array), expected.rank, shape);
    else
      shape = PyArray_DIMS(array);
    return plait::view(PyArray_DATA(array), dtype,
                       {shape, static_cast<size_t>(PyArray_NDIM(array))});
  }

private:
  [[noreturn]] void refuse(const std::string &problem) const {
    std::string name = expected.name;
    raise(PLAIT_INVALID_ARGUMENT,
          "argument " + std::to_string(index) +
              (name.empty() ? " " : " (" + name + ") ") + problem);
  }

  /// Only the version, which comes first, lies alike in every major one.
  void checkVersion(const nb::capsule &capsule) const {
    uint32_t major = *static_cast<const uint32_t *>(capsule.data());
    if (major != 1)
      refuse("is a capsule of DLPack " + std::to_string(major) +
             "; Plait reads versions 0 and 1");
  }

  std::string expectation() const {
    return std::string("; expected an array of ") +
           plait_dtype_name(expected.dtype);
  }

  DLDataType elementTypeOf(PyArrayObject *array) const {
    PyArray_Descr *descriptor = PyArray_DESCR(array);
    if (descriptor->type_num < NPY_USERDEF) {
      for (const ElementType &type : kElementTypes)
        if (type.kind == descriptor->kind &&
            type.bits == 8 * PyArray_ITEMSIZE(array))
          return {type.code, type.bits, 1};
    } else {
      nb::str full =
          nb::type_name(reinterpret_cast<PyObject *>(descriptor->typeobj));
      std::string_view name = full.c_str();
      for (const ExtensionType &type : kExtensionTypes)
        if (name.substr(name.rfind('.') + 1) == type.name)
          return {type.code, type.bits, 1};
    }
    nb::str name(nb::handle(reinterpret_cast<PyObject *>(descriptor)));
    refuse(std::string("has element type ") + name.c_str() + expectation());
  }

  nb::object toArray(nb::handle object) {
    PyObject *pointer = object.ptr();
    if (PyArray_Check(pointer))
      return nb::borrow(object);
    if (PyArray_IsScalar(pointer, Generic))
      return stealOrThrow(PyArray_FromScalar(pointer, nullptr));
    if (PyLong_Check(pointer) || PyFloat_Check(pointer) ||
        PyComplex_Check(pointer))
      return fromNumber(object);
    // Through DLPack such elements would come packed.
    if (expected.dtype.bits < 8 && nb::hasattr(object, "__array__"))
      return stealOrThrow(PyArray_FROM_O(pointer));
    if (nb::hasattr(object, "__dlpack__"))
      return fromDLPack(object);
    if (PyObject_CheckBuffer(pointer))
      return fromBuffer(object);
    refuse(std::string("is of type ") + nb::inst_name(object).c_str() +
           expectation());
  }

  /// A Python number has no width, so it takes the argument's if it fits.
  nb::object fromNumber(nb::handle number) const {
    uint8_t code = expected.dtype.code;
    bool kindFits = code == PLAIT_DL_BOOL ? PyBool_Check(number.ptr())
                    : code == kDLInt || code == kDLUInt
                        ? PyLong_Check(number.ptr())
                        : code == kDLComplex || !PyComplex_Check(number.ptr());
    if (kindFits) {
      nb::object array = nb::steal(PyArray_FromAny(
          number.ptr(), toNumPy(expected.dtype), 0, 0, 0, nullptr));
      // Unlike NumPy's integers, those of ml_dtypes wrap around.
      bool mayWrap =
          expected.dtype.bits < 8 && (code == kDLInt || code == kDLUInt);
      if (array && (!mayWrap || array.attr("item")().equal(number)))
        return array;
      PyErr_Clear();
    }
    refuse(std::string("is ") + nb::repr(number).c_str() +
           ", which is no value of " + plait_dtype_name(expected.dtype));
  }

  nb::object fromBuffer(nb::handle object) const {
    try {
      // Given `bytes` themselves, NumPy would make a string of them.
      nb::object view = stealOrThrow(PyMemoryView_FromObject(object.ptr()));
      return stealOrThrow(PyArray_FROM_O(view.ptr()));
    } catch (const nb::python_error &error) {
      refuse(std::string("has a buffer that cannot be read: ") +
             nb::str(error.value()).c_str());
    }
  }

  nb::object fromDLPack(nb::handle given) {
    // PyTorch leaves these pending, and DLPack cannot say so.
    nb::object object = nb::borrow(given);
    for (const char *resolve : {"resolve_conj", "resolve_neg"})
      if (nb::hasattr(object, resolve))
        object = object.attr(resolve)();
    if (!nb::try_cast(object, owner.foreign, /*convert=*/false))
      refuse(std::string("is a ") + nb::inst_name(object).c_str() +
             " that does not hand out its memory through DLPack");
    return fromForeign();
  }

  /// NumPy's own from_dlpack refuses the types of ml_dtypes.
  nb::object fromForeign() {
    nb::ndarray<nb::ro> &tensor = owner.foreign;
    if (!tensor.data() && tensor.size() > 0)
      refuse("has null data");
    if (tensor.device_type() != kDLCPU && tensor.device_type() != kDLCUDAHost)
      refuse("is on a device of DLPack type " +
             std::to_string(tensor.device_type()) + "; move it to the CPU");
    DLDataType dtype = {tensor.dtype().code, tensor.dtype().bits,
                        tensor.dtype().lanes};
    if (!plait_dtype_name(dtype))
      refuse("has DLPack's element type " + std::to_string(dtype.code) +
             " with " + std::to_string(dtype.bits) + " bits" + expectation());

    if (dtype.bits < 8)
      refuse(std::string("has packed elements of ") + plait_dtype_name(dtype) +
             "; pass a NumPy array, in which each takes a byte");

    std::vector<npy_intp> strides(tensor.ndim());
    for (size_t dimension = 0; dimension < strides.size(); ++dimension)
      strides[dimension] = tensor.stride(dimension) * (dtype.bits / 8);
    return stealOrThrow(PyArray_NewFromDescr(
        &PyArray_Type, toNumPy(dtype), static_cast<int>(tensor.ndim()),
        tensor.shape_ptr(), strides.data(), const_cast<void *>(tensor.data()),
        0, nullptr));
  }

  const plait_tensor_info &expected;
  size_t index;
  ArgumentOwner &owner;
};

} // namespace

void importNumPy() {
  if (_import_array() < 0)
    throw nb::python_error();
}

DLTensor viewArgument(nb::handle object, const plait_function_info &function,
                      size_t index, int64_t *shape, ArgumentOwner &owner) {
  return ArgumentConverter(function, index, owner).view(object, shape);
}

nb::object dtypeOf(DLDataType dtype) {
  return nb::steal(reinterpret_cast<PyObject *>(toNumPy(dtype)));
}

nb::object borrowArray(const DLTensor &tensor, nb::handle owner) {
  nb::object array = nb::steal(PyArray_NewFromDescr(
      &PyArray_Type, toNumPy(tensor.dtype), tensor.ndim, tensor.shape, nullptr,
      tensor.data, NPY_ARRAY_WRITEABLE, nullptr));
  if (!array ||
      PyArray_SetBaseObject(asArray(array.ptr()), owner.inc_ref().ptr()) != 0)
    throw nb::python_error();
  return array;
}

nb::object allocateResult(DLTensor &result) {
  PyObject *array =
      PyArray_NewFromDescr(&PyArray_Type, toNumPy(result.dtype), result.ndim,
                           result.shape, nullptr, nullptr, 0, nullptr);
  if (!array) {
    nb::python_error cause;
    raise(PLAIT_OUT_OF_MEMORY, std::string("cannot allocate a result: ") +
                                   nb::str(cause.value()).c_str());
  }
  result.data = PyArray_DATA(asArray(array));
  return nb::steal(array);
}

nb::object allocateResultOn(int gpu, DLTensor &result) {
  check(plait_device_allocate(gpu, &result));
  nb::capsule owner(new DLTensor(result), [](void *held) noexcept {
    std::unique_ptr<DLTensor> tensor(static_cast<DLTensor *>(held));
    plait_device_free(tensor->device.device_id, tensor->data);
  });
  return wrapOnDevice(result, owner);
}

nb::object narrowResult(const DLTensor &tensor, nb::handle result) {
  nb::object whole = result[0];
  DLTensor actual = tensor;
  actual.device = viewOf(nb::cast<nb::ndarray<nb::ro>>(whole)).device;
  return wrapOnDevice(actual, whole);
}

nb::object readFromDevice(const nb::ndarray<nb::ro> &array) {
  DLTensor source = viewOf(array), target = source;
  nb::object copy = allocateResult(target);
  checkWithoutGIL([&] { return plait_device_read(&source, target.data); });
  return copy;
}

} // namespace plait::python
