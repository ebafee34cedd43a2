"""`plait.from_torch`: through torch.export and torchax to JAX, and on from there."""

import dataclasses
import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

from plait import _jax_export, _symbols, _torch_check, _torchax
from plait._compile import compile
from plait._errors import ArgumentError
from plait._keywords import Bounds, check_keeps_arguments
from plait._reference import Reference, Subject, default_tolerance
from plait._torch_arrays import from_numpy, to_numpy
from plait._trees import Node, Path, Tree, children, name_of


class TorchFunction:
    """What `plait.from_torch` returns. Call it like the module."""

    def __init__(
        self, subject: Subject, signature: inspect.Signature, named: Any, output: Any
    ) -> None:
        #: Takes and gives NumPy arrays.
        self.executable, self._own_subject = subject.executable, subject
        self._signature, self._paths = signature, [path for path, _ in _tensors(named)]
        self._constants = {k: v for k, v in self._leaves(named).items() if k not in self._paths}
        # Objects such as caches would be those of the example.
        self._output = _replace_tensors(output, iter(lambda: torch.empty(0), None), _if_text)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the compiled module. No gradient is recorded."""
        given = self._leaves(_symbols.bind(self._signature, args, kwargs))
        tensors = [to_numpy(given.pop(path, None)) for path in self._paths]
        for path in given.keys() | self._constants.keys():
            now, then = given.get(path), self._constants.get(path)
            if now is not then and (hasattr(now, "shape") or now != then):
                raise ArgumentError(f"{name_of(path)} is {now!r}, but was {then!r} in the example")
        return _replace_tensors(self._output, map(from_numpy, self.executable(*tensors)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which keeps the names and types of the module's arguments."""
        self.executable.save(path)

    def _subject(self, *args: Any) -> Subject:
        own = self._own_subject
        if args:
            # It explains examples that do not fit.
            self(*args)
        given = _tensors(_symbols.bind(self._signature, args, {})) if args else []
        return dataclasses.replace(own, examples=[to_numpy(x) for _, x in given] or own.examples)

    def _leaves(self, named: Mapping[str, Any]) -> dict[Path, Any]:
        parameters = self._signature.parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        return dict(_leaves({**defaults, **named}))


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if (items := children(value)) is None:
        yield path, value
    for key, child in items or ():
        yield from _leaves(child, (*path, key))


def _tensors(value: Any) -> list[tuple[Path, torch.Tensor]]:
    return [(path, leaf) for path, leaf in _leaves(value) if isinstance(leaf, torch.Tensor)]


def _replace_tensors(
    value: Any, new: Iterator[Any], other: Callable[..., Any] = lambda x: x
) -> Any:
    """The same structure with new tensors, and with `other` applied to what is no container."""
    if isinstance(value, torch.Tensor):
        return next(new)
    if (old := children(value)) is None:
        return other(value)
    items = {key: _replace_tensors(child, new, other) for key, child in old}
    if isinstance(value, Mapping):
        return items if type(value) is dict else type(value)(**items)
    return type(value)(**items) if hasattr(value, "_fields") else type(value)(items.values())  # type: ignore[arg-type]


def _if_text(value: Any) -> Any:
    return value if isinstance(value, str) else None


def _describe(value: Any, numbers: Iterator[int]) -> Node:
    if (items := children(value)) is None:
        return next(numbers) if isinstance(value, torch.Tensor) else None
    is_named = isinstance(value, Mapping) or hasattr(value, "_fields")
    kind = "dict" if is_named else "list" if isinstance(value, list) else "tuple"
    return {kind: [[key, _describe(child, numbers)] for key, child in items]}


def _shape_at(path: Path, shapes: Any) -> str | None:
    for key in path:
        if shapes is not None and not isinstance(shapes, str):
            shapes = shapes.get(key) if isinstance(shapes, Mapping) else shapes[key]
    return shapes


def _specs(inputs: Sequence[tuple[Path, torch.Tensor]], shapes: Any, scope: Any) -> list[Any]:
    specs = []
    for path, tensor in inputs:
        try:
            shape = _symbols.parse(_shape_at(path, shapes), tuple(tensor.shape), scope)
        except (ValueError, LookupError) as error:
            raise ArgumentError(f"the example {path[0]} does not fit its shape: {error}") from None
        specs.append(jax.ShapeDtypeStruct(shape, to_numpy(tensor).dtype))
    return specs


def _bind_examples(signature: inspect.Signature, examples: Any) -> dict[str, Any]:
    if isinstance(examples, Mapping):
        return _symbols.bind(signature, (), examples)
    several = examples if isinstance(examples, tuple | list) else [examples]
    return _symbols.bind(signature, several, {})


def _reference(
    run_eagerly: Callable[..., list[torch.Tensor]],
    tolerance: float | None,
    tensors: Iterable[torch.Tensor],
) -> Reference:
    """The default tolerance goes by the types of `tensors`."""

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        with torch.no_grad():
            return list(map(to_numpy, run_eagerly(*map(from_numpy, arrays))))

    if tolerance is None:
        has_narrow_floats = any(x.is_floating_point() and x.itemsize < 4 for x in tensors)
        tolerance = default_tolerance(has_narrow_floats)
    return Reference("PyTorch", run, tolerance)


def compile_module(
    module: torch.nn.Module,
    examples: Any,
    shapes: Any,
    bounds: Bounds,
    tolerance: float | None,
    options: Mapping[str, Any],
) -> TorchFunction:
    if not isinstance(module, torch.nn.Module):
        raise ArgumentError(f"expected a torch.nn.Module, but got a {type(module).__name__}")
    _symbols.check_bounds(bounds, shapes)
    check_keeps_arguments(options, "plait.from_torch")
    signature = inspect.signature(module.forward)
    named = _bind_examples(signature, examples)
    if isinstance(examples, Mapping) and isinstance(shapes, tuple | list):
        shapes = dict(zip(examples, shapes))
    inputs = _tensors(named)

    def forward(*tensors: torch.Tensor) -> Any:
        args, kwargs = _symbols.unbind(signature, _replace_tensors(dict(named), iter(tensors)))
        return module(*args, **kwargs)

    def run_eagerly(*tensors: torch.Tensor) -> list[torch.Tensor]:
        return [tensor for _, tensor in _tensors(forward(*tensors))]

    examples = [tensor for _, tensor in inputs]
    try:
        with torch.no_grad():
            output = forward(*examples)
    except Exception as error:
        raise ArgumentError(f"the module itself fails on the examples: {error}") from error
    expected = [tensor for _, tensor in _tensors(output)]
    constants = [name for name, value in named.items() if not _tensors(value)]
    tree = Tree(
        _symbols.positional(signature, constants),
        [path for path, _ in inputs],
        _describe(output, iter(range(len(expected)))),
    )

    # PyTorch's integers have 64 bits.
    with jax.enable_x64():
        specs = _specs(inputs, _symbols.by_parameter(shapes, signature), _symbols.scope_for(bounds))
        traced, assumptions = _torchax.trace(module, run_eagerly, examples, specs)

        def flat(*arrays: jax.Array) -> list[jax.Array]:
            return [
                jnp.asarray(x, to_numpy(like).dtype) for x, like in zip(traced(*arrays), expected)
            ]

        program, _ = _jax_export.export(flat, specs, tree)
    executable = compile(program, bounds=bounds, **options)

    reference = _reference(run_eagerly, tolerance, [*expected, *module.parameters()])
    arrays = list(map(to_numpy, examples))
    if not executable.runs_here:
        warnings.warn("the executable cannot run here, so it is not checked", stacklevel=3)
    else:
        check = _torch_check.Check(executable, reference)
        check.on_examples(arrays, list(map(to_numpy, expected)))
        check.on_doubtful_sizes(arrays, [spec.shape for spec in specs], assumptions)
    return TorchFunction(Subject(executable, arrays, reference), signature, named, output)
