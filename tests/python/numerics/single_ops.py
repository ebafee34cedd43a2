"""Runs single ops, written as text, and compares them with answers that the test supplies."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
from guard_pages import call_guarded
from harness import compile_together, describe, report, selected, type_difference

import plait


@dataclass
class Op:
    name: str
    operands: tuple
    want: np.ndarray
    ulps: int = 0
    attributes: str = ""


def is_float(dtype):
    return "float" in np.dtype(dtype).name


def element(dtype):
    """MLIR's name for a type."""
    name = np.dtype(dtype).name
    if name.startswith("complex"):
        return f"complex<f{4 * np.dtype(dtype).itemsize}>"
    kind, _, detail = name.partition("_")
    short = kind.replace("bool", "i1").replace("float", "f").replace("int", "i")
    return short + detail.upper()


def tensor(array):
    return f"tensor<{'x'.join([*map(str, array.shape), element(array.dtype)])}>"


def arguments_of(ops):
    return list({id(x): x for op in ops.values() for x in op.operands}.values())


def program(ops):
    names = {id(x): f"%arg{i}" for i, x in enumerate(arguments_of(ops))}
    parameters = ", ".join(f"{names[id(x)]}: {tensor(x)}" for x in arguments_of(ops))
    results = ", ".join(tensor(op.want) for op in ops.values())
    body = "".join(
        f'  %{i} = "stablehlo.{op.name}"({", ".join(names[id(x)] for x in op.operands)}) '
        f"{{{op.attributes}}} : ({', '.join(map(tensor, op.operands))}) -> {tensor(op.want)}\n"
        for i, op in enumerate(ops.values())
    )
    values = ", ".join(f"%{i}" for i in range(len(ops)))
    return (
        f"func.func @main({parameters}) -> ({results}) {{\n{body}  return {values} : {results}\n}}"
    )


def total_order(x):
    """Integers that are ordered as the floats are, neighbours one apart, -0 below +0."""
    bits = x.view(f"u{x.dtype.itemsize}").astype(np.int64)
    if x.dtype == ml_dtypes.float8_e8m0fnu:
        return bits
    if x.dtype.name.endswith("fnuz"):  # Their one NaN has the bits of -0.
        return np.where(bits == 0x80, -0x100, np.where(bits < 0x80, bits, 0x80 - bits))
    magnitude = bits & (2 ** (ml_dtypes.finfo(x.dtype).bits - 1) - 1)
    return np.where(bits == magnitude, magnitude, ~magnitude)


def wrong_elements(got, want, ulps):
    if not is_float(want.dtype):
        return got != want
    a, b = total_order(got), total_order(want)
    far = (np.maximum(a, b) - np.minimum(a, b)).astype(np.uint64) > ulps
    wrong = far | (np.signbit(got) != np.signbit(want)) | np.isnan(got)
    return np.where(np.isnan(want), ~np.isnan(got), wrong)


def check_ops(ops, opt_level):
    __tracebackhide__ = True
    ops = selected(ops)
    executable = compile_together(ops, lambda ops: plait.compile(program(ops), opt_level=opt_level))
    problems = []
    results = call_guarded(executable, *arguments_of(ops))
    for (label, op), got in zip(ops.items(), results, strict=True):
        problem = type_difference(got, op.want) or describe(
            wrong_elements(got, op.want, op.ulps), got, op.want, op.operands
        )
        if problem:
            problems.append(f"{label} of {op.operands[-1].dtype} at -O{opt_level}: {problem}")
    report(problems)
