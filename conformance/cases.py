"""What a case is, and how an engine's results are judged."""

import re
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

Program = str | bytes


@dataclass
class Check:
    """One expected result. The bounds are in ULPs for "close"; `most` alone is a tolerance."""

    expected: np.ndarray
    rule: str  # eq, almost_eq and close are upstream's; near is almost_eq with a relative term
    most: float = 0
    least: float = 0


@dataclass
class Case:
    """A program whose `main` takes `inputs` and returns one array for each of `checks`."""

    name: str
    op: str
    programs: dict[str, Program] = field(default_factory=dict)  # by form
    inputs: list[np.ndarray] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    skip: str = ""  # why a form is missing from `programs`

    @property
    def suite(self) -> str:
        return self.name.partition("/")[0]


class Refused(Exception):
    """The engine declined the program through its own error reporting."""


def dtype_of(element: str) -> np.dtype:
    """The NumPy or ml_dtypes type for an MLIR element type."""
    special = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}
    words = {"i": "int", "ui": "uint", "f": "float", "bf": "bfloat"}
    name = re.sub(r"^[a-z]+", lambda match: words.get(match[0], ""), element)
    name = special.get(element) or re.sub(r"(?<=\d)E", "_e", name).lower()
    return np.dtype(getattr(ml_dtypes, name, name))


def is_inexact(dtype: np.dtype) -> bool:
    return "float" in dtype.name or dtype.kind == "c"


def bits_of(array: np.ndarray) -> np.ndarray:
    return array.view(f"u{array.dtype.itemsize}")


def ulp_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Steps between two real arrays, as upstream's `check.expect_close` counts them."""
    sign = np.uint64(1 << (ml_dtypes.finfo(a.dtype).bits - 1))
    x, y = bits_of(a).astype(np.uint64), bits_of(b).astype(np.uint64)
    low, high = np.minimum(x % sign, y % sign), np.maximum(x % sign, y % sign)
    steps = np.where((x ^ y) & sign, high + low, high - low)
    steps[~(np.isfinite(a) & np.isfinite(b))] = 2**64 - 1
    steps[(x == y) | (np.isnan(a) & np.isnan(b))] = 0
    return steps


def agreement(actual: np.ndarray, expected: np.ndarray, check: Check) -> np.ndarray:
    """Which elements of two flat arrays satisfy the rule."""
    if expected.dtype.kind == "c":
        real = agreement(actual.real, expected.real, check)
        return real & agreement(actual.imag, expected.imag, check)
    if check.rule == "eq" or not is_inexact(expected.dtype):
        return actual == expected
    if check.rule == "close":
        steps = ulp_distance(actual, expected)
        return (check.least <= steps) & (steps <= check.most)
    a, b = actual.astype(np.float64), expected.astype(np.float64)
    tolerance = check.most * (np.maximum(np.abs(b), 1) if check.rule == "near" else 1)
    within = np.isfinite(a) & np.isfinite(b) & (np.abs(a - b) <= tolerance)
    return (a == b) | (np.isnan(a) & np.isnan(b)) | within


def mismatch(results: Any, checks: list[Check]) -> str:
    """The first way in which an engine's results are wrong; empty if they are right."""
    if not isinstance(results, tuple) or not all(isinstance(r, np.ndarray) for r in results):
        return "the results are not a tuple of NumPy arrays"
    if len(results) != len(checks):
        return f"{len(results)} results, expected {len(checks)}"
    for number, (result, check) in enumerate(zip(results, checks, strict=True)):
        expected = check.expected
        got, wanted = (f"{array.dtype}{list(array.shape)}" for array in (result, expected))
        if got != wanted:
            return f"result {number} is {got}, expected {wanted}"
        with np.errstate(all="ignore"):
            bad = np.flatnonzero(~agreement(result.ravel(), expected.ravel(), check))
        if bad.size:
            index = [int(i) for i in np.unravel_index(bad[0], expected.shape)]
            rule = check.rule if check.rule == "eq" else f"{check.rule} {check.most:g}"
            return (
                f"result {number}{index} is {result.flat[bad[0]]!s}, expected "
                f"{expected.flat[bad[0]]!s} ({rule}; {bad.size} of {expected.size} differ)"
            )
    return ""
