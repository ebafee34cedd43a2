"""JAX imports this whenever it starts, so it loads nothing unless JAX_PLATFORMS names Plait."""

import jax


def initialize() -> None:
    platforms = (jax.config.jax_platforms or "").split(",")  # type: ignore[attr-defined]
    if "plait" not in platforms:
        return
    from plait import _jax, _mjx

    _jax.register_plugin()
    _mjx.accept("plait")
    # JAX keeps the arguments of callbacks on its own CPU device, and libraries ask for that too.
    if "cpu" not in platforms:
        jax.config.update("jax_platforms", ",".join([*platforms, "cpu"]))
