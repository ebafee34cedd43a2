"""The functions that need JAX or PyTorch, which are imported only when one is called."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from plait._errors import UnsupportedError
from plait._keywords import Bounds, Shapes

if TYPE_CHECKING:
    from plait._jit import Function
    from plait._torch import TorchFunction


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UnsupportedError(f"{error}; run: pip install 'plait[{extra}]'") from error


@overload
def jit(function: Callable[..., Any], /, **options: Any) -> "Function": ...
@overload
def jit(**options: Any) -> "Callable[[Callable[..., Any]], Function]": ...
def jit(  # type: ignore[misc]
    function: Callable[..., Any] | None = None,
    /,
    *,
    shapes: Shapes = None,
    bounds: Bounds = None,
    constraints: Sequence[str] = (),
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    **options: Any,
) -> Any:
    """Compile a JAX function when it is first called, once for all sizes of its symbols.

    It takes and returns pytrees. Other element types, structures, static arguments or fixed sizes
    compile it again.

    Args:
        shapes: For each parameter, by position or by name, a shape such as "n, 3", None for a fixed
            one, or a pytree of those that is a prefix of the argument's. `_` is one fixed size, and
            `...` all the rest.
        bounds: `(min, max)` or `(min, typical, max)` for each symbol. JAX knows them too.
        constraints: Further facts for JAX, such as "n >= 2*m".
        static_argnums, static_argnames: Parameters that are not traced, as for `jax.jit`.
        options: Those of `plait.compile`.
    """
    with needing("jax"):
        from plait._jit import Function

    static: list[int | str] = []
    for given in static_argnums, static_argnames:
        static += [given] if isinstance(given, int | str) else given
    wrap = functools.partial(
        Function,
        shapes=shapes,
        bounds=bounds,
        constraints=constraints,
        static=static,
        options=options,
    )
    return wrap if function is None else wrap(function)


def from_torch(
    module: Any,
    example_inputs: Any,
    *,
    shapes: Shapes = None,
    bounds: Bounds = None,
    tolerance: float | None = None,
    **options: Any,
) -> "TorchFunction":
    """Compile a `torch.nn.Module` with its present weights, once for all sizes of its symbols.

    The result takes and returns PyTorch tensors. It is first checked against the module itself.

    Args:
        example_inputs: A tensor, a tuple of arguments, or a mapping of keyword arguments. Those
            that are not tensors become constants.
        shapes, bounds, options: As for `plait.jit`. A sequence of shapes follows the examples.
        tolerance: The largest error that the check allows, as a share of each result's largest
            magnitude. By default 0.001, or 0.05 if there are floats of 16 bits.
    """
    with needing("torch"):
        from plait._torch import compile_module
    return compile_module(module, example_inputs, shapes, bounds, tolerance, options)
