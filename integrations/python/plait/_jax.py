"""Every use of JAX's private API: serializing and exporting, and what the plugin must patch.

Each feature imports what it needs, so one that a new release of JAX breaks takes no other with it.
"""

import collections
import contextlib
import contextvars
import dataclasses
import functools
import inspect
import itertools
import os
import struct
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import jax
import jax.export
import numpy as np
from jax._src.interpreters import mlir
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import func, stablehlo

from plait import _checks, _handlers, _runtime
from plait._errors import CompileError
from plait._trees import Tree

_PLATFORM = "plait"
#: Where a table of FlatBuffers lists field 13, which in JaxExport.fbs is `module_bytes`.
_MODULE_FIELD = 4 + 2 * 13
_CALLBACK = "plait.callback"
_TESTED_RELEASES = (0, 10), (0, 11), (0, 12)
# The first version that has every op that `jax.jit` emits.
_STABLEHLO_VERSION = "1.24.0"


@contextlib.contextmanager
def _feature(name: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, KeyError, TypeError) as error:
        warnings.warn(f"with JAX {jax.__version__}, Plait lacks {name}: {error!r}", stacklevel=3)


# Modules.


@contextlib.contextmanager
def _opened(artifact: bytes) -> Iterator[ir.Module]:
    with mlir.make_ir_context() as context, ir.Location.unknown():
        yield stablehlo.deserialize_portable_artifact(context, artifact)


def _to_bytes(module: ir.Module) -> bytes:
    from jax._src.lib import _jax as jaxlib

    version = stablehlo.get_smaller_version(_STABLEHLO_VERSION, stablehlo.get_current_version())
    return jaxlib.mlir.serialize_portable_artifact(module, version, True)


def _tensor_type(shape: Sequence[Any], dtype: Any) -> ir.Type:
    unknown = ir.ShapedType.get_dynamic_size()
    sizes = [unknown if jax.export.is_symbolic_dim(size) else size for size in shape]
    return ir.RankedTensorType.get(sizes, mlir.dtype_to_ir_type(np.dtype(dtype)))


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
    if jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
        array = jax.random.key_data(array)
    return mlir.ir_constant(np.asarray(array))


def bind_sources(artifact: bytes, sources: Sequence[Any], unused: Mapping[int, Any]) -> bytes:
    """Makes each argument a numbered one or an array. `unused` adds shapes and types by number."""
    with _opened(artifact) as module:
        main: Any = ir.SymbolTable(module.operation)["main"]
        types = {
            x: type for x, type in zip(sources, main.type.inputs, strict=True) if isinstance(x, int)
        }
        types |= {number: _tensor_type(*kind) for number, kind in unused.items()}
        _wrap_main(module, [(f"arg{i}", types[i]) for i in range(len(types))], sources)
        return _to_bytes(module)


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
        if _CALLBACK.encode() in (bytecode := mlir.module_to_bytecode(original)):
            raise CompileError("the function has callbacks; compile it with plait.jit")
        module = ir.Module.parse(bytecode)
        _restore_signature(module, lowered._lowering)
        return _to_bytes(module)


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
    parameters = [(name, _tensor_type(a.shape, a.dtype)) for name, a in zip(names, avals)]
    sources = [*captured, *range(len(avals))]
    _wrap_main(module, parameters, [sources[index] for index in kept])


# Lowering for the platform.

#: Each lives as long as a program that calls it.
_callbacks: weakref.WeakValueDictionary[int, Callable[..., Any]] = weakref.WeakValueDictionary()
_numbers = itertools.count()
#: During an export, which refuses to keep them itself.
_exported_callbacks = contextvars.ContextVar[list[Any] | None]("callbacks", default=None)


def _custom_call(
    ctx: Any, name: str, config: str, operands: Any, avals: Any, has_effect: bool
) -> Any:
    is_symbolic = any(jax.export.is_symbolic_dim(size) for aval in avals for size in aval.shape)
    shapes = (
        [mlir.eval_dynamic_shape_as_tensor(ctx, a.shape) for a in avals] if is_symbolic else None
    )
    return mlir.custom_call(
        name,
        result_types=[_tensor_type(aval.shape, aval.dtype) for aval in avals],
        operands=operands,
        backend_config=config,
        has_side_effect=has_effect,
        result_shapes=shapes,
    ).results


def _emit_callback(
    ctx: Any,
    callback: Any,
    token: Any,
    operands: Any,
    operand_avals: Any,
    result_avals: Any,
    **options: Any,
) -> Any:
    """Side effects keep their order without the token."""

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        values = map(np.asarray, callback(*arrays))
        return [x.astype(jax.dtypes.canonicalize_dtype(x.dtype), copy=False) for x in values]

    _callbacks[number := next(_numbers)] = run
    if (kept := _exported_callbacks.get()) is not None:
        kept.append(run)
    else:
        ctx.module_context.add_keepalive(run)
    config = f"{_process} {number}" if kept is not None else str(number)
    results = _custom_call(
        ctx, _CALLBACK, config, operands, result_avals, options["has_side_effect"]
    )
    return results, token, run


#: A saved file must not find another process's callback under its number.
_process = np.random.default_rng().bytes(8).hex()


def _run_callback(config: bytes, *operands: np.ndarray) -> Any:
    *owner, number = config.decode().split()
    if owner not in ([], [_process]) or int(number) not in _callbacks:
        raise LookupError("the program calls a Python function that no longer exists")
    return _callbacks[int(number)](*operands)


@functools.cache
def _teach_platform() -> None:
    if jax.__version_info__[:2] not in _TESTED_RELEASES:
        warnings.warn(f"Plait is tested with JAX 0.10 to 0.12, not {jax.__version__}", stacklevel=2)

    with _feature("eigenproblems and the other lowerings that JAX has only for a CPU"):
        rules: Any = mlir._platform_specific_lowerings
        rules[_PLATFORM] = collections.ChainMap(rules[_PLATFORM], rules["cpu"])

    with _feature("callbacks and debug.print"):
        from jax._src import callback as module

        original = module.emit_python_callback

        def emit(ctx: Any, *args: Any, **kwargs: Any) -> Any:
            is_ours = tuple(ctx.module_context.platforms) == (_PLATFORM,)
            return (_emit_callback if is_ours else original)(ctx, *args, **kwargs)

        module.emit_python_callback = emit
        vars(jax.interpreters.mlir).update(emit_python_callback=emit)
        _handlers.register_handler(_CALLBACK, _run_callback)


# Exporting, with checks that need no Python.


def _lower_checks(ctx: Any, operands: Any, find: Callable[..., list[_checks.Check]]) -> None:
    """`find` takes the operands as arrays."""
    messages: list[tuple[str, int]] = []

    def flat(*arrays: Any) -> list[Any]:
        checks = find(*arrays)
        messages.extend((check.message, 1 + len(check.values)) for check in checks)
        return [array for check in checks for array in (check.holds, *check.values)]

    specs = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in ctx.avals_in]
    avals = jax.make_jaxpr(flat)(*specs).out_avals
    counted = messages[:]
    values = iter(
        mlir.lower_fun(flat, multiple_results=True)(ctx.replace(avals_out=avals), *operands)
    )
    for message, count in counted:
        _custom_call(ctx, "plait.check", message, list(itertools.islice(values, count)), [], True)


def _check_rules() -> list[tuple[Any, Any]]:
    rules: list[tuple[Any, Any]] = []
    with _feature("checkify"):
        from jax._src.checkify import check_p

        def lower_check(ctx: Any, *operands: Any, err_tree: Any, debug: bool) -> list[Any]:
            def find(*arrays: Any) -> list[_checks.Check]:
                error = jax.tree.unflatten(err_tree, arrays)
                return _checks.of_checkify(
                    error._pred, error._code, error._payload, error._metadata
                )

            if not debug:
                _lower_checks(ctx, operands, find)
            return []

        rules.append((check_p, lower_check))

    with _feature("Equinox's checks without Python"):
        from jax._src.callback import pure_callback_lowering, pure_callback_p

        def lower_callback(ctx: Any, *operands: Any, callback: Any, **params: Any) -> Any:
            function = inspect.unwrap(callback.callback_func)
            if not _checks.is_equinox_error(function):
                return pure_callback_lowering(ctx, *operands, callback=callback, **params)
            _lower_checks(ctx, operands, functools.partial(_checks.of_equinox, function))

            def never_used(*_: Any) -> list[Any]:
                return [jax.numpy.zeros(aval.shape, aval.dtype) for aval in ctx.avals_out]

            return mlir.lower_fun(never_used, multiple_results=True)(ctx, *operands)

        rules.append((pure_callback_p, lower_callback))
    return rules


def export(
    function: Callable[..., Any], specs: Sequence[Any], tree: Tree
) -> tuple[bytes, list[Any]]:
    """A flat function's program, and its callbacks. `tree` is read once the function is traced."""
    _teach_platform()
    options = {}
    with _feature("run-time checks without Python"):
        rules = inspect.signature(jax.export.export).parameters["_override_lowering_rules"]
        options[rules.name] = tuple(_check_rules())
    callbacks: list[Any] = []
    previous = _exported_callbacks.set(callbacks)
    try:
        exported = jax.export.export(
            jax.jit(function, keep_unused=True),
            platforms=[_PLATFORM],
            disabled_checks=[jax.export.DisabledSafetyCheck.custom_call("ALL")],
            **options,
        )(*specs)
    finally:
        _exported_callbacks.reset(previous)

    with _opened(exported.mlir_module_serialized) as module:
        main: Any = ir.SymbolTable(module.operation)["main"]
        main.attributes["plait.tree"] = ir.StringAttr.get(tree.to_json())
        # Tokens come first, and have no names.
        for key, types, names in (
            ("arg_attrs", main.type.inputs, tree.argument_names()),
            ("res_attrs", main.type.results, tree.result_names()),
        ):
            names = [""] * (len(types) - len(names)) + names
            main.attributes[key] = ir.ArrayAttr.get(
                [ir.DictAttr.get({"plait.name": ir.StringAttr.get(name)}) for name in names]
            )
        return _to_bytes(module), callbacks


def evaluate_shape(shape: Sequence[Any], symbols: Any) -> list[int]:
    return [int(x._evaluate(symbols)) if jax.export.is_symbolic_dim(x) else x for x in shape]


def generator_of(key_dtype: Any) -> Any:
    return key_dtype._impl


# The plugin.


def register_plugin() -> None:
    from jax._src import xla_bridge

    with _feature("a quiet start"):
        xla_bridge._nonexperimental_plugins.add(_PLATFORM)
    xla_bridge.register_plugin(
        _PLATFORM,
        library_path=str(Path(__file__).with_name("libplait_pjrt.so")),
        options={
            "should_stop": _runtime.should_stop_jax,
            "target": os.environ.get("PLAIT_TARGET") or "cpu",
        },
    )
    _teach_platform()
    with _feature("donation"):
        mlir._platforms_with_donation.append(_PLATFORM)
    with _feature("DLPack"):
        _patch_dlpack()


def _patch_dlpack() -> None:
    """JAX exchanges only the arrays of its own platforms, but shares memory with its CPU device."""
    from jax._src import array, dlpack

    def through_cpu(method: Any) -> Any:
        @functools.wraps(method)
        def patched(self: Any, *args: Any, **kwargs: Any) -> Any:
            if self.platform() == _PLATFORM:
                self = jax.device_put(np.asarray(self), jax.devices("cpu")[0], may_alias=True)
            return method(self, *args, **kwargs)

        return patched

    for name in "__dlpack__", "__dlpack_device__":
        setattr(array.ArrayImpl, name, through_cpu(getattr(array.ArrayImpl, name)))

    place, check = dlpack._place_array, dlpack._check_device

    def is_ours(device: Any) -> bool:
        return (device.platform if device else jax.default_backend()) == _PLATFORM

    def place_array(imported: Any, device: Any, source: Any, copy: Any, *rest: Any) -> Any:
        if is_ours(device) and source.platform == "cpu":
            return jax.device_put(np.asarray(imported), device, may_alias=True)
        return place(imported, device, source, copy, *rest)

    def check_device(device: Any, source: Any, copy: Any) -> None:
        if not (is_ours(device) and source.platform == "cpu"):
            check(device, source, copy)

    dlpack._place_array, dlpack._check_device = place_array, check_device  # type: ignore[assignment]
