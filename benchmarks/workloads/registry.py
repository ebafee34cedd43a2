"""What a workload is, and the table of all of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from jax import Array

Weights = dict[str, Array]
Pair = tuple[Array, Array]
#: `(function, inputs)` or `(function, inputs, symbolic_shapes)`.
Case = tuple[Any, ...]


@dataclass
class Workload:
    """`function(weights, *inputs)`: weights stay fixed between calls, inputs do not."""

    function: Callable[..., Any]
    inputs: tuple[Any, ...]
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    #: Largest error allowed in each result, relative to that result's largest magnitude.
    tolerance: float = 1e-4
    #: One `jax.export` shape spec per input, for a program that serves many sizes.
    symbolic_shapes: tuple[str | None, ...] | None = None
    #: The inclusive range of each symbol in `symbolic_shapes`.
    bounds: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: Whether JAX's 64-bit types are on.
    x64: bool = False
    #: False where `jax.export` refuses the program, so that it runs only under `jax.jit`.
    exportable: bool = True
    #: For a PyTorch program: its module, and the tensors to call that with.
    module: tuple[Any, tuple[Any, ...]] | None = None


class Registered(NamedTuple):
    group: str
    build: Callable[[], Workload]


WORKLOADS: dict[str, Registered] = {}


def select(*names: str) -> list[str]:
    """The workloads that have one of these names or are in such a group, in the table's order."""
    known = {*WORKLOADS, *(group for group, _ in WORKLOADS.values())}
    if unknown := set(names) - known:
        raise ValueError(
            f"unknown: {', '.join(sorted(unknown))}; known: {', '.join(sorted(known))}"
        )
    return [name for name, (group, _) in WORKLOADS.items() if name in names or group in names]


def workload(group: str) -> Callable[[Callable[[], Workload]], Callable[[], Workload]]:
    """Registers a builder under its own name."""

    def register(build: Callable[[], Workload]) -> Callable[[], Workload]:
        WORKLOADS[build.__name__] = Registered(group, build)
        return build

    return register


def case(group: str, x64: bool = False) -> Callable[[Callable[[], Case]], Callable[[], Case]]:
    """Registers a weightless builder."""

    def register(build: Callable[[], Case]) -> Callable[[], Case]:
        def as_workload() -> Workload:
            function, inputs, *shapes = build()
            half = any(x.dtype == np.float16 for x in inputs)
            return Workload(
                lambda _, *args: function(*args),
                inputs,
                tolerance=1e-9 if x64 else 1e-2 if half else 1e-3,
                symbolic_shapes=tuple(shapes[0]) if shapes else None,
                x64=x64,
            )

        WORKLOADS[build.__name__] = Registered(group, as_workload)
        return build

    return register


def normal(seed: int, *shape: int, scale: float = 1.0, dtype: Any = np.float32) -> np.ndarray:
    """Seeded Gaussian noise."""
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(dtype)


def uniform(seed: int, low: float, high: float, *shape: int, dtype: Any = np.float32) -> np.ndarray:
    """Seeded reals in [low, high)."""
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def integers(seed: int, low: int, high: int, *shape: int, dtype: Any = np.int32) -> np.ndarray:
    """Seeded integers in [low, high)."""
    return np.random.default_rng(seed).integers(low, high, shape, dtype=dtype)
