"""Arguments that the native call does not take as they are."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from plait._errors import ArgumentError

_WIDE_TYPES = "float64", "int64", "complex128"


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
    if (jax := sys.modules.get("jax")) and isinstance(argument, jax.Array):
        is_key = not isinstance(argument.dtype, np.dtype)
        return np.asarray(jax.random.key_data(argument) if is_key else argument)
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


def _adapt(argument: Any, dtype: np.dtype, converts: bool, what: str) -> Any:
    given = getattr(argument, "dtype", None)
    # In StableHLO a JAX random key is its integers, and a `float0` is a boolean.
    jax = sys.modules.get("jax")
    if jax and isinstance(argument, jax.Array) and not isinstance(given, np.dtype):
        return _adapt(jax.random.key_data(argument), dtype, converts, what)
    # DLPack cannot describe an array that lies on several devices.
    if jax and isinstance(argument, jax.Array) and len(argument.sharding.device_set) > 1:
        return _adapt(np.asarray(argument), dtype, converts, what)
    if isinstance(given, np.dtype) and given.names == ("float0",):
        return np.zeros(argument.shape, bool)

    if isinstance(argument, list):
        try:
            array = np.array(argument)
            # NumPy makes floats of integers that need both i64 and u64.
            if dtype == np.uint64 and array.dtype == np.float64 and _holds_naturals(argument):
                array = np.array(argument, dtype)
        except ValueError as error:
            raise ArgumentError(f"{what} is no array: {error}") from None
    elif str(getattr(given, "name", given)).rpartition(".")[2] in _WIDE_TYPES:
        array = argument.numpy(force=True) if _is_torch(argument) else np.asarray(argument)
    else:
        return argument
    # The types of `ml_dtypes` have no kind of their own.
    kind = next((x[0] for x in ("complex", "float", "int") if x in dtype.name), "b")
    is_possible = kind in {"b": "bifc", "i": "ifc", "f": "fc", "c": "c"}.get(array.dtype.kind, "")
    if array.dtype.name == dtype.name or not (is_possible or array.size == 0):
        return array if isinstance(argument, list) else argument
    if not converts and not isinstance(argument, list):
        raise ArgumentError(
            f"{what} has element type {_short(array.dtype)}; the program expects {_short(dtype)}; "
            "pass convert=True to plait.load or plait.compile to convert it"
        )
    converted = array.astype(dtype)
    if kind == "i" and (lost := array[converted != array]).size:
        limits = sys.modules.get("ml_dtypes", np).iinfo(dtype)
        raise ArgumentError(
            f"{what} holds {lost[0]}, but {_short(dtype)} has only {limits.min}..{limits.max}"
        )
    return converted


def _holds_naturals(items: list[Any]) -> bool:
    return all(isinstance(x, int) and x >= 0 for x in np.array(items, object).flat)


def _is_torch(argument: Any) -> bool:
    return "torch" in sys.modules and isinstance(argument, sys.modules["torch"].Tensor)


def _short(dtype: np.dtype) -> str:
    return dtype.name if dtype.kind == "V" else f"{dtype.kind}{8 * dtype.itemsize}"
