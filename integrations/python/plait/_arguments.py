"""Arguments that the native call does not take as they are."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from plait._errors import ArgumentError

#: What NumPy makes of Python's numbers. Only these are converted.
_WIDE_TYPES = "float64", "int64", "complex128"
#: For each kind of element, the kinds that it may become.
_CONVERSIONS = {"b": "bifc", "i": "ifc", "f": "fc", "c": "c"}


def place(
    positional: tuple[Any, ...], named: Mapping[str, Any], names: Sequence[str], signature: str
) -> tuple[Any, ...]:
    """Puts named arguments after the others, in the function's order."""
    rest = names[len(positional) :]
    for name in named:
        if name not in rest:
            raise ArgumentError(f"got an unknown or repeated argument, {name}: {signature}")
    for number, name in enumerate(rest, len(positional)):
        if name not in named:
            raise ArgumentError(f"{describe(number, name)} is missing: {signature}")
    return *positional, *(named[name] for name in rest)


def adapt(
    arguments: tuple[Any, ...], expected: Sequence[tuple[str, np.dtype]], converts: bool
) -> tuple[Any, ...]:
    """Leaves each argument as it is if that cannot help."""
    if len(arguments) != len(expected):
        return arguments
    return tuple(
        _adapt(argument, dtype, converts, describe(number, name))
        for number, (argument, (name, dtype)) in enumerate(zip(arguments, expected))
    )


def as_sliceable(argument: Any, dtype: np.dtype, what: str) -> Any:
    """What can be sliced stays as it is, since it may read only the slice from a file."""
    if _is_jax(argument):
        return np.asarray(without_keys(argument))
    if _is_torch(argument):
        from plait import _torch_arrays

        return _torch_arrays.to_numpy(argument)
    if isinstance(argument, list):
        return _adapt(argument, dtype, False, what)
    if all(hasattr(argument, name) for name in ("shape", "dtype", "__getitem__")):
        return argument
    return np.asarray(argument)


def describe(number: int, name: str) -> str:
    return f"argument {number} ({name})" if name else f"argument {number}"


def to_plain(value: Any) -> np.ndarray:
    """In StableHLO a JAX random key is its integers, and a `float0` is a boolean."""
    array = np.asarray(without_keys(value))
    return np.zeros(array.shape, bool) if _is_float0(array) else array


def _adapt(argument: Any, dtype: np.dtype, converts: bool, what: str) -> Any:
    argument = without_keys(argument)
    # DLPack cannot describe an array that lies on several devices.
    if _is_float0(argument) or (_is_jax(argument) and len(argument.sharding.device_set) > 1):
        argument = to_plain(argument)

    if isinstance(argument, list):
        array = _from_list(argument, dtype, what)
        return _convert(array, dtype, what) if _calls_for_conversion(array, dtype) else array
    if not _is_wide(argument):
        return argument
    array = argument.numpy(force=True) if _is_torch(argument) else np.asarray(argument)
    if not _calls_for_conversion(array, dtype):
        return argument
    if not converts:
        raise ArgumentError(
            f"{what} has element type {_short(array.dtype)}; the program expects {_short(dtype)}; "
            "pass convert=True to plait.load or plait.compile to convert it"
        )
    return _convert(array, dtype, what)


def _from_list(items: list[Any], dtype: np.dtype, what: str) -> np.ndarray:
    try:
        array = np.array(items)
        # NumPy makes floats of integers that need both i64 and u64.
        if dtype == np.uint64 and array.dtype == np.float64 and _holds_naturals(items):
            return np.array(items, dtype)
        return array
    except ValueError as error:
        raise ArgumentError(f"{what} is no array: {error}") from None


def _kind_of(dtype: np.dtype) -> str:
    """By name, since the types of `ml_dtypes` have no kind of their own."""
    return next((x[0] for x in ("complex", "float", "int") if x in dtype.name), "b")


def _calls_for_conversion(array: np.ndarray, dtype: np.dtype) -> bool:
    is_possible = _kind_of(dtype) in _CONVERSIONS.get(array.dtype.kind, "") or array.size == 0
    return is_possible and array.dtype.name != dtype.name


def _convert(array: np.ndarray, dtype: np.dtype, what: str) -> np.ndarray:
    converted = array.astype(dtype)
    if _kind_of(dtype) == "i" and (lost := array[converted != array]).size:
        limits = sys.modules.get("ml_dtypes", np).iinfo(dtype)
        raise ArgumentError(
            f"{what} holds {lost[0]}, but {_short(dtype)} has only {limits.min}..{limits.max}"
        )
    return converted


def _holds_naturals(items: list[Any]) -> bool:
    return all(isinstance(x, int) and x >= 0 for x in np.array(items, object).flat)


def without_keys(argument: Any) -> Any:
    is_key = _is_jax(argument) and not isinstance(argument.dtype, np.dtype)
    return sys.modules["jax"].random.key_data(argument) if is_key else argument


def _is_float0(argument: Any) -> bool:
    dtype = getattr(argument, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.names == ("float0",)


def _is_wide(argument: Any) -> bool:
    """PyTorch spells a type as `torch.float64`."""
    dtype = getattr(argument, "dtype", None)
    return str(getattr(dtype, "name", dtype)).rpartition(".")[2] in _WIDE_TYPES


def _is_jax(argument: Any) -> bool:
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(argument, jax.Array)


def _is_torch(argument: Any) -> bool:
    return "torch" in sys.modules and isinstance(argument, sys.modules["torch"].Tensor)


def _short(dtype: np.dtype) -> str:
    return dtype.name if dtype.kind == "V" else f"{dtype.kind}{8 * dtype.itemsize}"
