"""Compiles many small cases as one program, and names each case that goes wrong.

PLAIT_CASES=REGEX keeps only the cases whose names match, which gives a small program to debug.
"""

import os
import re
import zlib
from dataclasses import dataclass

import jax
import ml_dtypes
import numpy as np
import pytest
from guard_pages import call_guarded

import plait

bf16 = ml_dtypes.bfloat16
SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float16, bf16, np.float32, np.float64]
COMPLEX = [np.complex64, np.complex128]
ALL_TYPES = [np.bool_, *SIGNED, *UNSIGNED, *FLOATS]
SMALL_INTEGERS = [ml_dtypes.int2, ml_dtypes.int4, ml_dtypes.uint2, ml_dtypes.uint4]
SMALL_FLOATS = [
    getattr(ml_dtypes, f"float{name}")
    for name in "4_e2m1fn 6_e2m3fn 6_e3m2fn 8_e3m4 8_e4m3 8_e4m3b11fnuz 8_e4m3fn 8_e4m3fnuz 8_e5m2 "
    "8_e5m2fnuz 8_e8m0fnu".split()
]

#: The error that reordered sums may cause, relative to a result's largest magnitude.
ROUNDING = {np.float16: 4e-3, bf16: 3e-2, np.float32: 2e-5, np.float64: 1e-13}
ROUNDING |= {np.complex64: ROUNDING[np.float32], np.complex128: ROUNDING[np.float64]}
#: Round wherever the program says so, and compile quickly.
XLA_OPTIONS = {"xla_allow_excess_precision": False, "xla_backend_optimization_level": 0}


def type_name(dtype):
    return np.dtype(dtype).name


def selected(cases):
    chosen = {k: v for k, v in cases.items() if re.search(os.environ.get("PLAIT_CASES", ""), k)}
    if not chosen:
        pytest.skip("PLAIT_CASES matches no case")
    return chosen


def compile_together(cases, compile_cases):
    """`compile_cases(cases)`; if that fails, the test fails with the cases that fail alone."""
    try:
        return compile_cases(cases)
    except plait.Error as error:
        problems = []
        for name, case in cases.items():
            try:
                compile_cases({name: case})
            except plait.Error as own:
                problems.append(f"{name}: {own}")
        together = f"each case compiles alone, but together: {error}"
    report(problems or [together])


def report(problems):
    __tracebackhide__ = True
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def describe(wrong, got, want, operands=()):
    """Words the first of the elements that `wrong` marks, if it marks any."""
    if not wrong.any():
        return None
    at = tuple(map(int, np.argwhere(wrong)[0]))
    text = f"{wrong.sum()} of {type_name(got.dtype)}{list(got.shape)} wrong; at {list(at)} "
    if operands:
        text += f"for ({', '.join(str(x[at]) for x in operands)}) "
    return text + f"got {got[at]!s}, want {want[at]!s}"


def type_difference(got, want):
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype}{list(got.shape)}, want {want.dtype}{list(want.shape)}"
    return None


def difference(got, want, tolerance):
    """None, or how `got` departs from `want` by over `tolerance` of its largest magnitude."""
    if problem := type_difference(got, want):
        return problem
    if got.dtype.type not in FLOATS + COMPLEX:
        return describe(np.asarray(got != want), got, want)
    a, b = (x.astype(complex if got.dtype.type in COMPLEX else float) for x in (got, want))
    limit = tolerance * np.abs(b[np.isfinite(b)]).max(initial=0)
    return describe(~np.isclose(a, b, rtol=0, atol=limit, equal_nan=True), got, want)


@dataclass(frozen=True)
class Random:
    """An argument whose shape, such as "m, 2*n", may name sizes. Integers lie in [low, high)."""

    shape: str
    dtype: type = np.float32
    low: int = -9
    high: int = 10

    def shape_at(self, sizes):
        return eval(f"[{self.shape}]", {}, sizes)

    def draw(self, sizes, rng):
        shape = self.shape_at(sizes)
        if self.dtype in FLOATS:
            return rng.standard_normal(shape).astype(self.dtype)
        if self.dtype in COMPLEX:
            return np.asarray(rng.standard_normal([*shape, 2]) @ [1, 1j], self.dtype)
        if self.dtype == np.bool_:
            return np.asarray(rng.random(shape) < 0.5)
        return rng.integers(self.low, self.high, shape).astype(self.dtype)


class Whole(Random):
    """Small whole numbers as floats, whose sums are exact in any order."""

    def draw(self, sizes, rng):
        return np.asarray(np.rint(2 * super().draw(sizes, rng)))


def weights(*shape, dtype=np.float32):
    """A constant of the program. The same shape gives the same values."""
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


class Case:
    """A JAX function and its arguments: Random, a shape for random float32, or an array.

    XLA runs `reference`, where it cannot run the function itself.
    """

    def __init__(self, function, *arguments, tolerance=None, reference=None):
        self.function = function
        self.reference = reference or function
        self.arguments = [Random(x) if isinstance(x, str) else x for x in arguments]
        self.tolerance = tolerance

    def draw(self, name, sizes):
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        return [x.draw(sizes, rng) if isinstance(x, Random) else x for x in self.arguments]

    def specs(self, symbols):
        return [
            jax.ShapeDtypeStruct(x.shape_at(symbols), x.dtype) if isinstance(x, Random) else x
            for x in self.arguments
        ]


def combined(cases, role="function"):
    """One function from each case's arguments to each case's results, both keyed by its name."""

    def program(arguments):
        return {name: getattr(case, role)(*arguments[name]) for name, case in cases.items()}

    return jax.jit(program, keep_unused=True)


def draw(cases, sizes):
    return {name: case.draw(name, sizes) for name, case in cases.items()}


def compile_static(cases, sizes, **options):
    def compile_cases(cases):
        return plait.compile(jax.export.export(combined(cases))(draw(cases, sizes)), **options)

    return compile_together(cases, compile_cases)


def compile_symbolic(cases, all_sizes, **options):
    """One executable for the range that `all_sizes` spans."""
    ranges = {s: (min(x[s] for x in all_sizes), max(x[s] for x in all_sizes)) for s in all_sizes[0]}

    def compile_cases(cases):
        shapes = [x.shape for c in cases.values() for x in c.arguments if isinstance(x, Random)]
        # JAX takes every symbol to be positive, so a size that may be 0 is a symbol less 1.
        shifts = {s: int(ranges[s][0] == 0) for s in re.findall("[a-z]+", " ".join(shapes))}
        bounds = {s: [end + shift for end in ranges[s]] for s, shift in shifts.items()}
        scope = jax.export.SymbolicScope([f"{s} >= {low}" for s, (low, _) in bounds.items()])
        symbols = {s: jax.export.symbolic_shape(s, scope=scope)[0] - shifts[s] for s in bounds}
        specs = {name: case.specs(symbols) for name, case in cases.items()}
        return plait.compile(jax.export.export(combined(cases))(specs), bounds=bounds, **options)

    return compile_together(cases, compile_cases)


def compare(cases, sizes, executables, exact):
    """The ways in which each of `executables` departs from XLA at `sizes`."""
    arguments = draw(cases, sizes)
    reference = combined(cases, "reference").lower(arguments).compile(XLA_OPTIONS)
    expected = jax.tree.map(np.asarray, reference(arguments))
    where = " ".join(f"{name}={size}" for name, size in sizes.items())
    for label, executable in executables.items():
        results = jax.tree.unflatten(
            jax.tree.structure(expected), call_guarded(executable, *jax.tree.leaves(arguments))
        )
        for name, case in cases.items():
            pairs = zip(jax.tree.leaves(results[name]), jax.tree.leaves(expected[name]))
            for index, (got, want) in enumerate(pairs):
                tolerance = 0 if exact else case.tolerance or ROUNDING.get(want.dtype.type)
                if problem := difference(got, want, tolerance):
                    yield f"{name} [{label} {where}] result {index}: {problem}"


def check(cases, *all_sizes, exact=False):
    """Compares with XLA: at -O0 and -O2, one symbolic file at each of `all_sizes`, and at -O2 a
    static file at the first and the last. Without sizes, a static file at both levels."""
    __tracebackhide__ = True
    cases, problems = selected(cases), []
    with jax.enable_x64(uses_wide_types(cases)):
        if not all_sizes:
            static = {f"-O{n}": compile_static(cases, {}, opt_level=n) for n in (0, 2)}
            return report(list(compare(cases, {}, static, exact)))
        symbolic = {
            f"-O{n} symbolic": compile_symbolic(cases, all_sizes, opt_level=n) for n in (0, 2)
        }
        for sizes in all_sizes:
            executables = dict(symbolic)
            if sizes in (all_sizes[0], all_sizes[-1]):
                executables["-O2 static"] = compile_static(cases, sizes)
            problems += compare(cases, sizes, executables, exact)
    report(problems)


def uses_wide_types(cases):
    wide = [np.int64, np.uint64, np.float64, np.complex128]
    return any(x.dtype in wide for c in cases.values() for x in c.arguments)
