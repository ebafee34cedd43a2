"""Makes programs with JAX."""

import jax
import numpy as np
from jaxlib.mlir.dialects import stablehlo


def spec(shape, dtype=np.float32, **options):
    """An argument of a shape such as "n, 3". The options are `scope` or `constraints`."""
    return jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape, **options), dtype)


def export(function, *arguments, constraints=(), keep_unused=False, **options):
    """An argument that is text is a shape of f32, and all of those share their symbols."""
    scope = jax.export.SymbolicScope(constraints)
    specs = [spec(x, scope=scope) if isinstance(x, str) else x for x in arguments]
    return jax.export.export(jax.jit(function, keep_unused=keep_unused), **options)(*specs)


def portable(text, version="1.0.0"):
    return stablehlo.serialize_portable_artifact_str(text, version)
