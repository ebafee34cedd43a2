"""XLA on the CPU, as the reference for what came from JAX."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.export
import numpy as np

from plait import _jax
from plait._arguments import to_plain
from plait._reference import Reference


def from_plain(array: Any, dtype: Any) -> Any:
    """Undoes `to_plain`."""
    if not isinstance(dtype, np.dtype):
        return jax.random.wrap_key_data(array, impl=_jax.generator_of(dtype))
    return np.zeros(array.shape, dtype) if dtype == jax.dtypes.float0 else array


def reference(function: Callable[..., Any], types: Sequence[Any], x64: bool) -> Reference:
    """`function` takes flat arguments of these types, but of any sizes."""

    def restore(array: np.ndarray, like: Any) -> Any:
        if like.weak_type and array.ndim == 0:
            return array.item()
        return from_plain(array, like.dtype)

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        with jax.enable_x64(x64), jax.default_device(jax.devices("cpu")[0]):
            return list(map(to_plain, jax.tree.leaves(function(*map(restore, arrays, types)))))

    return Reference("JAX", run)


def reference_for(exported: jax.export.Exported) -> Reference | None:
    """None if it was exported only for other platforms."""
    if "cpu" not in exported.platforms:
        return None

    def flat(*leaves: Any) -> Any:
        args, kwargs = jax.tree.unflatten(exported.in_tree, leaves)
        return exported.call(*args, **kwargs)

    types = [x.dtype for x in (*exported.in_avals, *exported.out_avals)]
    is_wide = any(str(x) in ("int64", "uint64", "float64", "complex128") for x in types)
    return reference(flat, exported.in_avals, is_wide or jax.config.jax_enable_x64)  # type: ignore[attr-defined]
