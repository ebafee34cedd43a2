"""Handlers of custom calls."""

import os
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait import _runtime
from plait._keywords import encode_path

#: The calls that `plait.compile` leaves to a handler.
names: set[str] = set()


def register_handler(name: str, handler: Callable[..., Sequence[Any]]) -> None:
    """Run `handler(config, *operands)` for the custom call `name`, in programs loaded from now on.

    It gets the call's `backend_config` as bytes and its operands as NumPy arrays, and returns a
    sequence with an array for each result. An exception makes the call raise `ExecutionError`.
    """

    def run(config: bytes, operands: list[np.ndarray], results: list[np.ndarray]) -> bytes | None:
        try:
            _fill(results, handler(config, *operands))
        except Exception as error:
            report = (
                f"the handler of '{name}' failed:\n{''.join(traceback.format_exception(error))}"
            )
            return report.encode(errors="backslashreplace")
        return None

    _runtime.register_handler(name.encode(), run)
    names.add(name)


def _fill(results: list[np.ndarray], values: Sequence[Any]) -> None:
    if len(values) != len(results):
        raise ValueError(f"it returned {len(values)} arrays; expected {len(results)}")
    for number, (result, value) in enumerate(zip(results, map(np.asarray, values))):
        if (value.dtype, value.shape) != (result.dtype, result.shape):
            raise ValueError(
                f"result {number} is {value.dtype}{list(value.shape)}; "
                f"expected {result.dtype}{list(result.shape)}"
            )
        result[...] = value


def load_handlers(library: str | os.PathLike[str]) -> None:
    """Register the handlers in the table `plait_handlers` of a shared library."""
    names.update(map(os.fsdecode, _runtime.load_handlers(encode_path(library))))
