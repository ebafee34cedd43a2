"""Arrays on a GPU."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait import _runtime
from plait._errors import ArgumentError

#: As DLPack numbers them.
_CUDA, LEGACY_STREAM = 2, 1


class DeviceArray:
    """A result on a GPU. Any library takes it through DLPack, and `numpy.asarray` copies it."""

    def __init__(self, array: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._array, self.shape, self.dtype = array, shape, dtype

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        """The call that made it has ended, so no stream has to wait."""
        if _would_be_packed(self.dtype):
            raise BufferError(f"DLPack packs {self.dtype}, but here each element takes a byte")
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ArgumentError("an array on a GPU cannot be read without a copy")
        return np.asarray(_runtime.read_from_device(self._array), dtype)

    def __repr__(self) -> str:
        return f"<plait.DeviceArray {self.dtype}{list(self.shape)} on GPU {gpu_of(self)}>"


def gpu_of(argument: Any) -> int | None:
    if isinstance(argument, np.ndarray) or not hasattr(argument, "__dlpack_device__"):
        return None
    kind, number = argument.__dlpack_device__()
    return number if kind == _CUDA else None


def hand_over(
    arguments: Sequence[Any], expected: Sequence[tuple[str, np.dtype]], stream: int
) -> tuple[Any, ...]:
    """Each library makes `stream` wait until its array is ready."""
    given = list(arguments)
    for number, (argument, (_, dtype)) in enumerate(zip(arguments, expected)):
        if isinstance(argument, DeviceArray):
            given[number] = argument._array.__dlpack__()
        elif gpu_of(argument) is not None:
            if _would_be_packed(dtype):
                raise ArgumentError(
                    f"argument {number} has packed elements of {dtype}; pass a NumPy array, in "
                    "which each takes a byte"
                )
            # PyTorch leaves a negation pending, and DLPack cannot say so.
            if hasattr(argument, "resolve_neg"):
                argument = argument.resolve_conj().resolve_neg()
            given[number] = argument.__dlpack__(stream=stream)
    return tuple(given)


def _would_be_packed(dtype: np.dtype) -> bool:
    return bool(re.match(r"u?int[24]$|float[46]_", dtype.name))
