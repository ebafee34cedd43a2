"""Serializes and specializes modules, with jaxlib's MLIR bindings."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from cases import Program, Refused
from jax.extend.mlir import ir, refine_polymorphic_shapes
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects import func, stablehlo
from jaxlib.mlir.passmanager import PassManager

VHLO_VERSION = "1.17.0"
# Operands from this position on decide a shape, so they stay constants.
SHAPE_OPERANDS = {
    "stablehlo.dynamic_broadcast_in_dim": 1,
    "stablehlo.dynamic_conv": 2,
    "stablehlo.dynamic_gather": 2,
    "stablehlo.dynamic_iota": 0,
    "stablehlo.dynamic_pad": 2,
    "stablehlo.dynamic_reshape": 1,
}


def run_passes(module: Any, passes: str) -> None:
    PassManager.parse(f"builtin.module({passes})", module.context).run(module.operation)


@functools.cache
def context() -> Any:
    stablehlo.register_stablehlo_passes()
    made = make_ir_context()
    made.allow_unregistered_dialects = True  # jaxlib has no check dialect
    run_passes(ir.Module.parse("", made), "vhlo-legalize-to-stablehlo")  # loads the quant dialect
    return made


def functions(module: Any) -> dict[str, Any]:
    found: list[Any] = [op for op in module.body if isinstance(op, func.FuncOp)]
    return {op.name.value: op for op in found}


def bytecode(text: str) -> bytes:
    """Portable VHLO, with CHLO expanded as upstream does before serializing."""
    module = ir.Module.parse(text, context())
    if "chlo." in text:
        run_passes(module, "func.func(chlo-legalize-to-stablehlo,shape-legalize-to-stablehlo)")
    return stablehlo.serialize_portable_artifact(module, VHLO_VERSION)


def refined(program: Program, inputs: Sequence[np.ndarray]) -> Program:
    """The program specialized to the inputs' shapes; itself if it has no dynamic shapes."""
    is_text = isinstance(program, str)
    text = program if is_text else str(stablehlo.deserialize_portable_artifact(context(), program))
    if "?x" not in text and not any(name in text for name in SHAPE_OPERANDS):
        return program
    try:
        module = ir.Module.parse(text, context())
        with context(), ir.Location.unknown():
            types = ",".join(
                str(ir.RankedTensorType.get(array.shape, kind.element_type))
                for array, kind in zip(inputs, functions(module)["main"].type.inputs, strict=True)
            )
        if "?x" in text:
            run_passes(module, f"stablehlo-refine-arguments{{types='{types}'}}")
        return refine_polymorphic_shapes(str(module).encode())
    except (ir.MLIRError, RuntimeError, ValueError) as error:
        raise Refused(error) from error
