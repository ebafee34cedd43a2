"""Exports a function for `plait.jit` and `plait.from_torch`, with checks that need no Python."""

import contextlib
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.export
from jax._src.interpreters import mlir
from jax.extend.mlir import ir

from plait import _checks, _jax, _jax_modules
from plait._trees import Tree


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
        _jax.custom_call(
            ctx, "plait.check", message, list(itertools.islice(values, count)), [], True
        )


def _check_rules() -> list[tuple[Any, Any]]:
    rules: list[tuple[Any, Any]] = []
    with _jax.feature("checkify"):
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

    with _jax.feature("Equinox's checks without Python"):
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


@contextlib.contextmanager
def _advising_on_symbols() -> Iterator[None]:
    """JAX's error names only its own class of symbolic sizes."""
    try:
        yield
    except TypeError as error:
        if "_DimExpr" in str(error):
            error.add_note(
                "This code needs a number where `shapes` gives it a symbolic size. Write "
                "x.shape[0] for len(x), and lax.scan for a loop over range(n). If the code is a "
                "library's, leave that size fixed."
            )
        raise


def export(
    function: Callable[..., Any], specs: Sequence[Any], tree: Tree
) -> tuple[bytes, list[Any]]:
    """A flat function's program, and its callbacks. `tree` is read once the function is traced."""
    _jax.teach_platform()
    options = {}
    with _jax.feature("run-time checks without Python"):
        rules = inspect.signature(jax.export.export).parameters["_override_lowering_rules"]
        options[rules.name] = tuple(_check_rules())
    with _jax.collecting_callbacks() as callbacks, _advising_on_symbols():
        exported = jax.export.export(
            jax.jit(function, keep_unused=True),
            platforms=[_jax.PLATFORM],
            disabled_checks=[jax.export.DisabledSafetyCheck.custom_call("ALL")],
            **options,
        )(*specs)
    return _with_names(exported.mlir_module_serialized, tree), callbacks


def _with_names(artifact: bytes, tree: Tree) -> bytes:
    with _jax_modules.opened(artifact) as module:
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
        return _jax_modules.to_bytes(module)
