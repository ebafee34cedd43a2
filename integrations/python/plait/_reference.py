"""What JAX or PyTorch itself gives, and how far a result may lie from that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plait._executable import Executable


@dataclass
class Reference:
    framework: str
    #: From an executable's flat arguments to its results, as NumPy arrays.
    run: Callable[..., Sequence[np.ndarray]]
    #: A share of each result's largest magnitude. None goes by the types of the results.
    tolerance: float | None = None

    def find_difference(
        self, results: Sequence[np.ndarray], expected: Sequence[np.ndarray]
    ) -> str | None:
        if len(results) != len(expected):
            return f"there are {len(results)} results, but {len(expected)} in {self.framework}"
        tolerance = self.tolerance
        if tolerance is None:
            tolerance = default_tolerance(any(map(_is_narrow_float, expected)))
        for number, (got, want) in enumerate(zip(results, expected)):
            if got.shape != want.shape:
                return (
                    f"result {number} has the shape {got.shape}, but {want.shape} in "
                    f"{self.framework}"
                )
            is_close = np.asarray(got == want)
            if is_inexact(want.dtype):
                got, want = (
                    x.astype(complex if x.dtype.kind == "c" else float) for x in (got, want)
                )
                limit = tolerance * np.abs(want[np.isfinite(want)]).max(initial=0)
                is_close = np.isclose(got, want, rtol=0, atol=limit, equal_nan=True)
            if not is_close.all():
                at = tuple(map(int, np.argwhere(~is_close)[0]))
                return (
                    f"result {number} at {list(at)} is {got[at]}, but {want[at]} in "
                    f"{self.framework}, beyond the tolerance of {tolerance}"
                )
        return None


@dataclass
class Subject:
    """What `plait.verify` compares."""

    executable: Executable
    #: Its flat arguments, at any size; or none.
    examples: Sequence[Any]
    reference: Reference | None


def default_tolerance(has_narrow_floats: bool) -> float:
    return 0.05 if has_narrow_floats else 1e-3


def is_inexact(dtype: np.dtype) -> bool:
    """The types of `ml_dtypes` have no kind of their own."""
    return "float" in dtype.name or dtype.kind == "c"


def _is_narrow_float(array: np.ndarray) -> bool:
    return is_inexact(array.dtype) and array.itemsize < 4


def resize(example: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Repeating an example keeps its indices and masks valid."""
    for axis, size in enumerate(shape):
        example = example.take(np.arange(size), axis, mode="wrap")
    return example
