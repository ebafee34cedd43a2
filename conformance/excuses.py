"""The one excuse for a wrong result: a sum that was taken in another order.

These meet their limits in ULPs only in the order in which the reference interpreter adds.
"""

import re
from collections.abc import Sequence

import numpy as np
from cases import Case, agreement
from runners import xla

REORDERED_SUMS = frozenset(
    {
        "static/conv_general_dilated_float32_2_3_9_float32_12_1_3",
        "static/cumlogsumexp_float32_8_9",
    }
)


#: A GPU adds the updates that land on one element in any order.
REORDERED_SCATTERS = frozenset(
    {
        "static/scatter_add_float32_3_5_40_float32_3_5_2",
        "static/scatter_add_float64_3_5_4_float64_3_2_4",
        "static/scatter_add_float64_3_float64_3",
        "static/select_and_scatter_add_float32_2_3_4_float32_2_4_6",
    }
)


def is_within_rounding(case: Case, results: Sequence[np.ndarray]) -> bool:
    """Whether each element is within two roundings of the largest input."""
    floats = [x for x in case.inputs if x.dtype.kind == "f"]
    limit = 2 * max(np.spacing(np.abs(x).max()) for x in floats)
    return all(np.abs(x - y.expected).max() <= limit for x, y in zip(results, case.checks))


def in_f64(case: Case) -> Sequence[np.ndarray]:
    """XLA's results for the same inputs, with f64 in place of f32."""
    program = re.sub(r"(?<=[x<])f32>", "f64>", str(case.programs["text"]))
    program = program.replace("dense<0xFF800000>", "dense<0xFFF0000000000000>")  # -infinity
    return xla(program, [x.astype(np.float64) if x.dtype == np.float32 else x for x in case.inputs])


def is_excused(case: Case, results: Sequence[np.ndarray], engine: str = "plait") -> bool:
    """Whether the case is listed, and each element that breaks upstream's rule is at least as close
    to the f64 result as the expected value is."""
    kinds = [(check.expected.dtype, check.expected.shape) for check in case.checks]
    if kinds != [(x.dtype, x.shape) for x in results]:
        return False
    if engine == "cuda" and case.name in REORDERED_SCATTERS:
        return is_within_rounding(case, results)
    if case.name not in REORDERED_SUMS:
        return False
    for result, check, exact in zip(results, case.checks, in_f64(case), strict=True):
        ours, theirs, exact = result.ravel(), check.expected.ravel(), exact.ravel()
        is_closer = np.abs(ours - exact) <= np.abs(theirs - exact)
        if not (agreement(ours, theirs, check) | is_closer).all():
            return False
    return True
