"""Parameters and their symbolic shapes, as `plait.jit` and `plait.from_torch` are given them."""

import inspect
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import jax
import jax.export

from plait._errors import ArgumentError
from plait._keywords import Bounds, Shapes, format_bounds

_Kind = inspect.Parameter


def _symbols_in(shapes: Any) -> set[str]:
    return set(re.findall(r"[A-Za-z]\w*", " ".join(map(str, jax.tree.leaves(shapes)))))


def check_bounds(bounds: Bounds, shapes: Any) -> None:
    format_bounds(bounds)
    known = sorted(_symbols_in(shapes))
    for name in bounds or ():
        if not _symbols_in(name) <= set(known) or not _symbols_in(name):
            raise ArgumentError(f"bounds names {name!r}, but the symbols in shapes are {known}")


def used(bounds: Bounds, shapes: Any) -> Bounds:
    """An argument that is left out takes its symbols with it."""
    return {
        name: limits
        for name, limits in (bounds or {}).items()
        if _symbols_in(name) <= _symbols_in(shapes)
    }


def scope_for(bounds: Bounds, constraints: Sequence[str] = ()) -> jax.export.SymbolicScope:
    """JAX learns the bounds, so that code which compares sizes can be traced."""
    facts = list(constraints)
    for name, limits in (bounds or {}).items():
        facts += [f"{name} >= {limits[0]}", f"{name} <= {limits[-1]}"]
    try:
        return jax.export.SymbolicScope(facts)
    except ValueError as error:
        raise ArgumentError(f"JAX refuses the bounds and constraints: {error}") from None


def parse(text: str | None, like: Sequence[int], scope: jax.export.SymbolicScope) -> Sequence[Any]:
    """`_` and `...` stand for sizes of `like`, and None for all of them."""
    try:
        shape = jax.export.symbolic_shape(text, like=like, scope=scope)
    except IndexError:
        raise ValueError(f"it has only rank {len(like)}") from None
    if len(shape) != len(like):
        raise ValueError(f"it has rank {len(like)}, not {len(shape)}")
    return shape


def takes_any_keyword(signature: inspect.Signature) -> bool:
    return any(p.kind == _Kind.VAR_KEYWORD for p in signature.parameters.values())


def positional(signature: inspect.Signature, static: Collection[str] = ()) -> list[str]:
    return [
        "*" + name if parameter.kind == _Kind.VAR_POSITIONAL else name
        for name, parameter in signature.parameters.items()
        if parameter.kind <= _Kind.VAR_POSITIONAL and name not in static
    ]


def by_parameter(
    shapes: Shapes,
    signature: inspect.Signature,
    static: Collection[str] = (),
) -> dict[str, Any]:
    """A sequence has an entry for each parameter, or for each that is not static."""
    if isinstance(shapes, Mapping):
        for name in shapes:
            if name not in signature.parameters and not takes_any_keyword(signature):
                raise ArgumentError(f"shapes names {name}, which is no parameter of {signature}")
        return dict(shapes)
    entries = [shapes] if isinstance(shapes, str) else list(shapes or ())
    names = list(signature.parameters)
    traced = [name for name in names if name not in static]
    if len(entries) <= len(traced) and all(
        entry is not None for entry, name in zip(entries, names) if name in static
    ):
        names = traced
    for position, name in enumerate(names):
        if signature.parameters[name].kind == _Kind.VAR_POSITIONAL and entries[position:]:
            entries[position:] = [tuple(entries[position:])]
    if len(entries) > len(names):
        raise ArgumentError(f"shapes has {len(entries)} entries, for the parameters {signature}")
    return dict(zip(names, entries))


def bind(signature: inspect.Signature, args: Any, kwargs: Any) -> dict[str, Any]:
    """The given arguments by name, in the order of the parameters. Extra keywords come last."""
    try:
        named = signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise ArgumentError(f"the arguments do not fit {signature}: {error}") from None
    if named and signature.parameters[next(reversed(named))].kind == _Kind.VAR_KEYWORD:
        named.update(sorted(named.popitem()[1].items()))
    return named


def unbind(signature: inspect.Signature, named: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Undoes `bind`."""
    own = {k: p.kind for k, p in signature.parameters.items() if p.kind != _Kind.VAR_KEYWORD}
    bound = inspect.BoundArguments(signature, {k: named[k] for k in own if k in named})  # type: ignore[arg-type]
    return bound.args, bound.kwargs | {k: v for k, v in named.items() if k not in own}
