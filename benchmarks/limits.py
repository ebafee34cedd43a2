"""This machine's limits on arithmetic and on reading memory, and what a workload asks of them."""

import ctypes
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend.core import Literal, jaxprs_in_params
from workloads import Workload

#: Weights that take less may stay in a cache between calls.
CACHED_BYTES = 32 << 20


@dataclass
class Amounts:
    """Operations on floats, and bytes. For a machine, those of one second."""

    operations: float = 0
    bytes: float = 0


def measure_machine() -> Amounts:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-shared", "-fPIC", "-o", f"{folder}/limits.so"]
        subprocess.run(["clang-22", *flags, Path(__file__).with_suffix(".c")], check=True)
        loops = ctypes.CDLL(flags[-1])
    loops.multiply.restype = loops.stream.restype = ctypes.c_double
    threads = len(os.sched_getaffinity(0))
    # Streams a power of two apart would compete for the same sets of the cache.
    parts = np.ones((threads, 240_000_000 // threads), np.float32)

    def best_rate(run: Callable[[np.ndarray], float]) -> float:
        rates = []
        with ThreadPoolExecutor(threads) as pool:
            for _ in range(10):
                start = time.perf_counter()
                rates.append(sum(pool.map(run, parts)) / (time.perf_counter() - start))
        return max(rates)

    return Amounts(
        best_rate(lambda _: loops.multiply(ctypes.c_size_t(20_000_000))),
        best_rate(lambda x: loops.stream(ctypes.c_void_p(x.ctypes.data), ctypes.c_size_t(x.size))),
    )


def _summed(equation: Any) -> int:
    """The products in each element of a dot or a convolution; else 0."""
    numbers, rhs = equation.params.get("dimension_numbers"), equation.invars[-1:]
    if equation.primitive.name == "dot_general":
        return math.prod(rhs[0].aval.shape[d] for d in numbers[0][1])
    if equation.primitive.name == "conv_general_dilated":
        taps = rhs[0].aval.size // rhs[0].aval.shape[numbers.rhs_spec[0]]
        return taps // math.prod(equation.params["lhs_dilation"])
    return 0


def _count(jaxpr: Any, weights: Sequence[float], times: int, total: Amounts) -> None:
    """`weights` are the bytes of weights that each argument is made of, or 0 if it varies."""
    stored = dict(zip(jaxpr.invars, weights))
    for equation in jaxpr.eqns:
        operands = [0 if isinstance(x, Literal) else stored.get(x, 0) for x in equation.invars]
        if products := _summed(equation):
            total.operations += times * 2 * products * equation.outvars[0].aval.size
            total.bytes += times * sum(operands)
        elif equation.primitive.name != "gather" and any(operands):
            varies = any(not size and x.aval.ndim for size, x in zip(operands, equation.invars))
            stored.update(dict.fromkeys(equation.outvars, 0 if varies else sum(operands)))
        trips = equation.params["length"] if equation.primitive.name == "scan" else 1
        for inner in jaxprs_in_params(equation.params):
            _count(inner, operands, times * trips, total)


def demands_of(work: Workload) -> Amounts:
    """The operations in a workload's products as it spells them, and the weights that they read."""
    bits = [x.size * jax.dtypes.itemsize_bits(x.dtype) for x in jax.tree.leaves(work.weights)]
    total = Amounts()
    _count(
        jax.make_jaxpr(work.function)(work.weights, *work.inputs).jaxpr,
        [count / 8 for count in bits] if sum(bits) / 8 > CACHED_BYTES else [],
        1,
        total,
    )
    return total
