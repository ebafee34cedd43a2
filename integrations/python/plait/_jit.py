"""`plait.jit`: a JAX function, compiled once for a range of shapes."""

import contextlib
import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.experimental import checkify

from plait import _jax_export, _symbols, _xla
from plait._arguments import to_plain
from plait._compile import compile
from plait._errors import ArgumentError
from plait._executable import Executable
from plait._keywords import Bounds, Shapes, check_keeps_arguments
from plait._reference import Subject
from plait._trees import Node, Tree

#: Bounds the table that spares a call with known shapes the making of symbolic ones.
_MOST_SHAPES = 4096


@dataclass(frozen=True)
class _Compiled:
    executable: Executable
    #: With any `checkify.Error` as one that holds no error.
    structure: Any
    #: What each result is to JAX.
    dtypes: list[Any]


class Function:
    """What `plait.jit` returns."""

    def __init__(
        self,
        function: Callable[..., Any],
        shapes: Shapes,
        bounds: Bounds,
        constraints: Sequence[str],
        static: Sequence[int | str],
        options: Mapping[str, Any],
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._signature = function, inspect.signature(function)
        self._bounds, self._constraints, self._options = bounds, constraints, options
        _symbols.check_bounds(bounds, shapes)
        check_keeps_arguments(options, "plait.jit")
        self._static = {self._parameter(which) for which in static}
        self._shapes = _symbols.by_parameter(shapes, self._signature, self._static)
        self._by_shapes: dict[Any, _Compiled] = {}
        self._by_specs: dict[Any, _Compiled] = {}
        self._lock = threading.RLock()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the function. The arrays in its result are NumPy's."""
        try:
            static, leaves, structure = self._split(args, kwargs)
            # Inside a transformation by JAX, it is part of a larger program.
            is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in leaves)
            if not is_traced:
                leaves = list(map(_as_jax_would, leaves))
                compiled = self._find(static, leaves, structure)
        except Exception:
            # Other ranks may be making the call.
            earlier = next(iter(self._by_specs.values()), None)
            with earlier.executable._declining() if earlier else contextlib.nullcontext():
                raise
        if is_traced:
            return self._function(*args, **kwargs)
        results = map(_xla.from_plain, compiled.executable(*leaves), compiled.dtypes)
        return compiled.structure.unflatten(results)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def compile(self, *args: Any, **kwargs: Any) -> Executable:
        """The executable for arguments like these, which may be `jax.ShapeDtypeStruct`s."""
        static, leaves, structure = self._split(args, kwargs)
        return self._find(static, list(map(_as_jax_would, leaves)), structure).executable

    def save(self, path: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> None:
        """Write the executable for arguments like these or, without any, the only one so far."""
        if args or kwargs or not self._signature.parameters:
            return self.compile(*args, **kwargs).save(path)
        if len(self._by_specs) != 1:
            raise ArgumentError(
                f"the function has been compiled {len(self._by_specs)} times, so save needs "
                "example arguments after the path"
            )
        next(iter(self._by_specs.values())).executable.save(path)

    def _subject(self, *args: Any) -> Subject:
        static, leaves, structure = self._split(args, {})
        leaves = list(map(_as_jax_would, leaves))
        on_xla = jax.jit(functools.partial(self._apply, static, structure))
        reference = _xla.reference(
            lambda *leaves: _without_errors(on_xla(*leaves)),
            list(map(jax.typeof, leaves)),
            jax.config.jax_enable_x64,  # type: ignore[attr-defined]
        )
        executable = self._find(static, leaves, structure).executable
        return Subject(executable, list(map(to_plain, leaves)), reference)

    def _apply(self, static: Any, structure: Any, *leaves: Any) -> Any:
        named = {name: value for name, _, value in static}
        for entry in structure.unflatten(leaves):
            named |= entry
        args, kwargs = _symbols.unbind(self._signature, named)
        return self._function(*args, **kwargs)

    def _parameter(self, which: int | str) -> str:
        names = list(self._signature.parameters)
        if isinstance(which, int) and not -len(names) <= which < len(names):
            raise ArgumentError(f"there is no parameter {which} in {self._signature}")
        name = names[which] if isinstance(which, int) else which
        if name not in names and not _symbols.takes_any_keyword(self._signature):
            raise ArgumentError(f"there is no parameter {name} in {self._signature}")
        return name

    def _split(self, args: Any, kwargs: Any) -> tuple[Any, list[Any], Any]:
        """The static arguments, and the others as a flattened list of one-entry dictionaries."""
        named = _symbols.bind(self._signature, args, kwargs)
        static = tuple((k, type(v), v) for k, v in named.items() if k in self._static)
        traced = [{k: v} for k, v in named.items() if k not in self._static]
        return static, *jax.tree.flatten(traced)

    def _find(self, static: Any, leaves: list[Any], structure: Any) -> _Compiled:
        kinds = [
            (
                getattr(x, "shape", ()),
                getattr(x, "dtype", type(x)),
                getattr(x, "weak_type", False),
                getattr(x, "sharding", None),
            )
            for x in leaves
        ]
        context = static, structure, jax.config.jax_enable_x64  # type: ignore[attr-defined]
        try:
            return self._by_shapes[*context, *kinds]
        except TypeError as error:
            raise ArgumentError(f"a static argument must be hashable: {error}") from None
        except KeyError:
            pass
        entries = structure.unflatten(map(_Leaf, leaves))
        given = [self._shapes.get(name) for entry in entries for name in entry]
        bounds = _symbols.used(self._bounds, given)
        specs = self._specs(entries, _symbols.scope_for(bounds, self._constraints))
        with self._lock:
            key = (
                *context,
                *((tuple(map(str, x.shape)), x.dtype, x.weak_type, x.sharding) for x in specs),
            )
            if key not in self._by_specs:
                self._by_specs[key] = self._compile(static, specs, structure, bounds)
            if len(self._by_shapes) >= _MOST_SHAPES:
                self._by_shapes.clear()
            self._by_shapes[*context, *kinds] = self._by_specs[key]
            return self._by_specs[key]

    def _specs(self, entries: list[Any], scope: Any) -> list[jax.ShapeDtypeStruct]:
        specs = []
        for entry in entries:
            ((name, tree),) = entry.items()
            with _refusing(f"the argument {name} does not fit shapes={self._shapes.get(name)!r}"):
                shapes = jax.tree.broadcast(
                    jax.tree.map(_Leaf, self._shapes.get(name), is_leaf=lambda x: x is None), tree
                )
                for leaf, shape in zip(jax.tree.leaves(tree), jax.tree.leaves(shapes)):
                    known = jax.typeof(leaf.value)
                    sizes = _symbols.parse(shape.value, known.shape, scope)
                    # Along explicit axes the sharding is part of the type.
                    sharding = known.sharding if known.sharding.mesh.explicit_axes else None
                    specs.append(
                        jax.ShapeDtypeStruct(
                            sizes, known.dtype, weak_type=known.weak_type, sharding=sharding
                        )
                    )
        return specs

    def _compile(self, static: Any, specs: list[Any], structure: Any, bounds: Any) -> _Compiled:
        entries = jax.tree.leaves_with_path(structure.unflatten(map(_Leaf, specs)))
        paths = [list(map(_key, path[1:])) for path, _ in entries]
        tree = Tree(_symbols.positional(self._signature, self._static), list(paths), None)
        found: dict[str, Any] = {}

        def flat(*leaves: Any) -> list[Any]:
            result = _without_errors(self._apply(static, structure, *leaves))
            results, found["structure"] = jax.tree.flatten(result)
            tree.results = _describe(result, iter(range(len(results))))
            found["dtypes"] = [jax.typeof(x).dtype for x in results]
            return results

        program, callbacks = _jax_export.export(flat, specs, tree)
        executable = compile(program, bounds=bounds, **self._options)
        executable._callbacks = callbacks
        return _Compiled(executable, found["structure"], found["dtypes"])


@dataclass
class _Leaf:
    """Keeps JAX from looking inside a value."""

    value: Any


@contextlib.contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{what}: {error}") from None


def _as_jax_would(leaf: Any) -> Any:
    """JAX takes 64-bit NumPy arrays for 32-bit ones, unless told otherwise."""
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf.astype(jax.dtypes.canonicalize_dtype(leaf.dtype), copy=False)
    return leaf


def _is_error(value: Any) -> bool:
    return isinstance(value, checkify.Error)


def _without_errors(result: Any) -> Any:
    """A file cannot hold an `Error`'s messages as a result, so the call fails instead."""

    def check(value: Any) -> Any:
        if not _is_error(value):
            return value
        checkify.check_error(value)
        return checkify.init_error

    return jax.tree.map(check, result, is_leaf=_is_error)


def _key(entry: Any) -> str | int:
    key = next(getattr(entry, name) for name in ("key", "idx", "name") if hasattr(entry, name))
    return key if isinstance(key, str | int) else str(key)


def _describe(value: Any, numbers: Iterator[int]) -> Node:
    if value is None or _is_error(value):
        return None
    if jax.tree_util.all_leaves([value]):
        return next(numbers)
    children = jax.tree.leaves_with_path(value, is_leaf=lambda child: child is not value)
    kind = type(value).__name__ if type(value) in (tuple, list) else "dict"
    return {kind: [[_key(path[0]), _describe(child, numbers)] for path, child in children]}
