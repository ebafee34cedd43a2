"""Arguments between pages that cannot be touched, so that a kernel which overruns one crashes."""

import ctypes
import mmap
from collections.abc import Callable
from typing import Any

import numpy as np

_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


def guarded(array: Any, at_end: bool) -> np.ndarray:
    """A read-only copy that ends where a guard begins, or begins where one ends."""
    array, page = np.asarray(array), mmap.PAGESIZE
    size = -(-array.nbytes // page) * page
    whole = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    start = page + at_end * (size - array.nbytes)
    copy = np.ndarray(array.shape, array.dtype, whole, start)
    copy[...] = array
    assert _protect(whole.ctypes.data, whole.size, 0) == 0
    assert _protect(whole.ctypes.data + page, size, mmap.PROT_READ) == 0
    copy.flags.writeable = False
    return copy


def call_guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    """An array can touch only one of its guards, so this calls twice."""
    function(*(guarded(x, at_end=False) for x in arguments))
    return function(*(guarded(x, at_end=True) for x in arguments))
