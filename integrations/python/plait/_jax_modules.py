"""Turns JAX's programs into bytes for the compiler, and edits the signatures of their modules."""

import contextlib
import dataclasses
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import flatbuffers
import jax
import jax.export
import numpy as np
from jax._src.interpreters import mlir
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import func, stablehlo

from plait import _jax
from plait._arguments import without_keys
from plait._errors import CompileError

#: Where a table of FlatBuffers lists field 13, which in JaxExport.fbs is `module_bytes`.
_MODULE_FIELD = 4 + 2 * 13
# The first version that has every op that `jax.jit` emits.
_STABLEHLO_VERSION = "1.24.0"


@contextlib.contextmanager
def opened(artifact: bytes) -> Iterator[ir.Module]:
    with mlir.make_ir_context() as context, ir.Location.unknown():
        yield stablehlo.deserialize_portable_artifact(context, artifact)


def to_bytes(module: ir.Module) -> bytes:
    from jax._src.lib import _jax as jaxlib

    version = stablehlo.get_smaller_version(_STABLEHLO_VERSION, stablehlo.get_current_version())
    return jaxlib.mlir.serialize_portable_artifact(module, version, True)


def _wrap_main(module: ir.Module, parameters: Sequence[Any], sources: Sequence[Any]) -> None:
    """Gives `main` these names and types. Each old argument is a new one's number, or an array."""
    inner: Any = ir.SymbolTable(module.operation)["main"]
    ir.SymbolTable.set_symbol_name(inner, "plait.inner_main")
    ir.SymbolTable.set_visibility(inner, "private")
    types = [type for _, type in parameters]
    outer: Any = func.FuncOp("main", (types, inner.type.results), ip=ir.InsertionPoint(module.body))
    if "res_attrs" in inner.attributes:
        outer.attributes["res_attrs"] = inner.attributes["res_attrs"]
    block = outer.add_entry_block([ir.Location.name(name) for name, _ in parameters])
    with ir.InsertionPoint(block):
        operands = [block.arguments[x] if type(x) is int else _constant(x) for x in sources]
        func.ReturnOp(func.CallOp(inner.type.results, inner.name.value, operands).results)


def _constant(array: Any) -> Any:
    return mlir.ir_constant(np.asarray(without_keys(array)))


def bind_sources(artifact: bytes, sources: Sequence[Any], unused: Mapping[int, Any]) -> bytes:
    """Makes each argument a numbered one or an array. `unused` adds shapes and types by number."""
    with opened(artifact) as module:
        main: Any = ir.SymbolTable(module.operation)["main"]
        types = {
            x: type for x, type in zip(sources, main.type.inputs, strict=True) if isinstance(x, int)
        }
        types |= {number: _jax.tensor_type(*kind) for number, kind in unused.items()}
        _wrap_main(module, [(f"arg{i}", types[i]) for i in range(len(types))], sources)
        return to_bytes(module)


def serialize(program: object) -> bytes | None:
    """None if the object is none of JAX's programs."""
    try:
        if isinstance(program, jax.export.Exported):
            return _serialize_exported(program)
        if isinstance(program, jax.stages.Lowered):
            return _serialize_lowered(program)
    except (NotImplementedError, ValueError, jax.errors.JaxRuntimeError) as error:
        raise CompileError(f"JAX cannot serialize the program: {error}") from error
    return None


def _serialize_exported(exported: jax.export.Exported) -> bytes:
    # Plait's arguments and results are flat, and JAX refuses to serialize many kinds of tree.
    flat = dataclasses.replace(
        exported,
        in_tree=jax.tree.structure(((0,) * len(exported.in_avals), {})),
        out_tree=jax.tree.structure((0,) * len(exported.out_avals)),
        mlir_module_serialized=b"",
    )
    # JAX would copy the module, weights and all, several times. So it is appended to the
    # container, and its field is pointed at it.
    container, module = flat.serialize(), exported.mlir_module_serialized
    if len(container) + len(module) >= flatbuffers.Builder.MAX_BUFFER_SIZE:
        raise ValueError(f"it has {len(module)} bytes, but jax.export's format ends at 2 GiB")
    table = flatbuffers.Table(container, *struct.unpack_from("<I", container))
    field = table.Pos + table.Offset(_MODULE_FIELD)
    assert field != table.Pos, "JAX left out the empty module"
    struct.pack_into("<I", container, field, len(container) - field)
    return b"".join([container, struct.pack("<I", len(module)), module])


def _serialize_lowered(lowered: jax.stages.Lowered) -> bytes:
    original = lowered.compiler_ir("stablehlo")
    assert original is not None
    with original.context, ir.Location.unknown():
        if _jax.CALLBACK.encode() in (bytecode := mlir.module_to_bytecode(original)):
            raise CompileError("the function has callbacks; compile it with plait.jit")
        module = ir.Module.parse(bytecode)
        _restore_signature(module, lowered._lowering)
        return to_bytes(module)


def _restore_signature(module: ir.Module, lowering: Any) -> None:
    """Make `main` take the arguments of the user's function.

    JAX drops those that are unused, and puts the arrays that the function captures in front.
    """
    from jax._src.core import physical_aval

    captured = lowering.const_args
    kept = sorted(lowering.compile_args["kept_var_idx"])
    everything = lowering.compile_args["all_args_info"]
    if not captured and len(kept) == len(everything.in_avals):
        return
    if lowering.compile_args["ordered_effects"]:
        raise CompileError("the function has ordered side effects; compile it with plait.jit")

    avals: list[Any] = [physical_aval(aval) for aval in everything.in_avals[len(captured) :]]
    names = everything.debug_info.safe_arg_names(len(everything.in_avals))[len(captured) :]
    parameters = [(name, _jax.tensor_type(a.shape, a.dtype)) for name, a in zip(names, avals)]
    sources = [*captured, *range(len(avals))]
    _wrap_main(module, parameters, [sources[index] for index in kept])
