"""Heat spreads over a plate whose edges wrap around. Each rank has a band of its rows.

python heat.py RANKS    writes heat.jaxexport, and a plate to run it on as plate.npz
"""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import AbstractMesh, NamedSharding, PartitionSpec

BANDS, WHOLE = PartitionSpec("rows"), PartitionSpec()


def step(band: Array) -> Array:
    ranks = lax.axis_size("rows")
    down = [(rank, (rank + 1) % ranks) for rank in range(ranks)]
    up = [(target, source) for source, target in down]
    above, below = lax.ppermute(band[-1], "rows", down), lax.ppermute(band[0], "rows", up)
    # The neighbours' rows are added last, so they travel while the band is computed.
    rows = jnp.pad(band, [(1, 1), (0, 0)])
    around = rows[:-2] + rows[2:] + jnp.roll(band, 1, axis=1) + jnp.roll(band, -1, axis=1)
    band += 0.2 * (around - 4 * band)
    return band.at[0].add(0.2 * above).at[-1].add(0.2 * below)


def spread(plate: Array, steps: Array) -> tuple[Array, Array]:
    """The plate afterwards, and its highest temperature."""
    plate = lax.fori_loop(0, steps, lambda _, band: step(band), plate)
    return plate, lax.pmax(plate.max(), "rows")


def over(mesh: Any) -> Any:
    return jax.jit(
        jax.shard_map(spread, mesh=mesh, in_specs=(BANDS, WHOLE), out_specs=(BANDS, WHOLE))
    )


def export(ranks: int) -> jax.export.Exported:
    """An abstract mesh needs no devices. A size that it divides is written as a multiple."""
    mesh = AbstractMesh((ranks,), ("rows",))
    shape = jax.export.symbolic_shape(f"{ranks} * band, columns", constraints=["columns >= 2"])
    return jax.export.export(over(mesh), platforms=["cpu"])(
        jax.ShapeDtypeStruct(shape, np.float32, sharding=NamedSharding(mesh, BANDS)),
        jax.ShapeDtypeStruct((), np.int32, sharding=NamedSharding(mesh, WHOLE)),
    )


def inputs(rows: int = 256, columns: int = 256, steps: int = 100) -> list[np.ndarray]:
    plate = np.random.default_rng(0).uniform(0, 100, (rows, columns))
    return [plate.astype(np.float32), np.array(steps, np.int32)]


if __name__ == "__main__":
    Path("heat.jaxexport").write_bytes(export(int(sys.argv[1])).serialize())
    np.savez("plate.npz", *inputs())
