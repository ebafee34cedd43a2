"""The platform "plait" in JAX: how JAX lowers for it, and what its plugin must patch.

JAX's private API is used only here, in `_jax_modules` and in `_jax_export`. Each feature imports
what it needs, so one that a new release of JAX breaks takes no other with it.
"""

import collections
import contextlib
import contextvars
import functools
import itertools
import os
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.export
import numpy as np
from jax._src.interpreters import mlir
from jax.extend.mlir import ir

from plait import _handlers, _runtime

PLATFORM = "plait"
CALLBACK = "plait.callback"
_TESTED_RELEASES = (0, 10), (0, 11), (0, 12)


@contextlib.contextmanager
def feature(name: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, KeyError, TypeError) as error:
        warnings.warn(f"with JAX {jax.__version__}, Plait lacks {name}: {error!r}", stacklevel=3)


def evaluate_shape(shape: Sequence[Any], symbols: Any) -> list[int]:
    return [int(x._evaluate(symbols)) if jax.export.is_symbolic_dim(x) else x for x in shape]


def generator_of(key_dtype: Any) -> Any:
    return key_dtype._impl


def tensor_type(shape: Sequence[Any], dtype: Any) -> ir.Type:
    unknown = ir.ShapedType.get_dynamic_size()
    sizes = [unknown if jax.export.is_symbolic_dim(size) else size for size in shape]
    return ir.RankedTensorType.get(sizes, mlir.dtype_to_ir_type(np.dtype(dtype)))


# Lowering for the platform.

#: Each lives as long as a program that calls it.
_callbacks: weakref.WeakValueDictionary[int, Callable[..., Any]] = weakref.WeakValueDictionary()
_numbers = itertools.count()
#: A saved file must not find another process's callback under its number.
_process = np.random.default_rng().bytes(8).hex()
#: During an export, which refuses to keep them itself.
_exported_callbacks = contextvars.ContextVar[list[Any] | None]("callbacks", default=None)


@contextlib.contextmanager
def collecting_callbacks() -> Iterator[list[Any]]:
    """Those that are lowered meanwhile. The program finds them only for as long as they live."""
    callbacks: list[Any] = []
    previous = _exported_callbacks.set(callbacks)
    try:
        yield callbacks
    finally:
        _exported_callbacks.reset(previous)


def custom_call(
    ctx: Any, name: str, config: str, operands: Any, avals: Any, has_effect: bool
) -> Any:
    is_symbolic = any(jax.export.is_symbolic_dim(size) for aval in avals for size in aval.shape)
    shapes = (
        [mlir.eval_dynamic_shape_as_tensor(ctx, a.shape) for a in avals] if is_symbolic else None
    )
    return mlir.custom_call(
        name,
        result_types=[tensor_type(aval.shape, aval.dtype) for aval in avals],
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
        config = f"{_process} {number}"
    else:
        ctx.module_context.add_keepalive(run)
        config = str(number)
    results = custom_call(ctx, CALLBACK, config, operands, result_avals, options["has_side_effect"])
    return results, token, run


def _run_callback(config: bytes, *operands: np.ndarray) -> Any:
    *owner, number = config.decode().split()
    if owner not in ([], [_process]) or int(number) not in _callbacks:
        raise LookupError("the program calls a Python function that no longer exists")
    return _callbacks[int(number)](*operands)


@functools.cache
def teach_platform() -> None:
    if jax.__version_info__[:2] not in _TESTED_RELEASES:
        warnings.warn(f"Plait is tested with JAX 0.10 to 0.12, not {jax.__version__}", stacklevel=2)

    with feature("eigenproblems and the other lowerings that JAX has only for a CPU"):
        rules: Any = mlir._platform_specific_lowerings
        rules[PLATFORM] = collections.ChainMap(rules[PLATFORM], rules["cpu"])

    with feature("callbacks and debug.print"):
        from jax._src import callback as module

        original = module.emit_python_callback

        def emit(ctx: Any, *args: Any, **kwargs: Any) -> Any:
            is_ours = tuple(ctx.module_context.platforms) == (PLATFORM,)
            return (_emit_callback if is_ours else original)(ctx, *args, **kwargs)

        module.emit_python_callback = emit
        vars(jax.interpreters.mlir).update(emit_python_callback=emit)
        _handlers.register_handler(CALLBACK, _run_callback)


# The plugin.


def register_plugin() -> None:
    from jax._src import xla_bridge

    with feature("a quiet start"):
        xla_bridge._nonexperimental_plugins.add(PLATFORM)
    xla_bridge.register_plugin(
        PLATFORM,
        library_path=str(Path(__file__).with_name("libplait_pjrt.so")),
        options={
            "should_stop": _runtime.should_stop_jax,
            "target": os.environ.get("PLAIT_TARGET") or "cpu",
        },
    )
    teach_platform()
    with feature("donation"):
        mlir._platforms_with_donation.append(PLATFORM)
    with feature("DLPack"):
        _patch_dlpack()


def _patch_dlpack() -> None:
    """JAX exchanges only the arrays of its own platforms, but shares memory with its CPU device."""
    from jax._src import array, dlpack

    def through_cpu(method: Any) -> Any:
        @functools.wraps(method)
        def patched(self: Any, *args: Any, **kwargs: Any) -> Any:
            if self.platform() == PLATFORM:
                self = jax.device_put(np.asarray(self), jax.devices("cpu")[0], may_alias=True)
            return method(self, *args, **kwargs)

        return patched

    for name in "__dlpack__", "__dlpack_device__":
        setattr(array.ArrayImpl, name, through_cpu(getattr(array.ArrayImpl, name)))

    place, check = dlpack._place_array, dlpack._check_device

    def is_ours(device: Any) -> bool:
        return (device.platform if device else jax.default_backend()) == PLATFORM

    def place_array(imported: Any, device: Any, source: Any, copy: Any, *rest: Any) -> Any:
        if is_ours(device) and source.platform == "cpu":
            return jax.device_put(np.asarray(imported), device, may_alias=True)
        return place(imported, device, source, copy, *rest)

    def check_device(device: Any, source: Any, copy: Any) -> None:
        if not (is_ours(device) and source.platform == "cpu"):
            check(device, source, copy)

    dlpack._place_array, dlpack._check_device = place_array, check_device  # type: ignore[assignment]
