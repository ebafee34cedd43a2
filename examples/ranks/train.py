"""Data-parallel training of a classifier. Each rank has all weights, and a part of each batch.

mpirun -n 4 python -m mpi4py train.py
"""

from typing import Any

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import AbstractMesh, NamedSharding, PartitionSpec

import plait

WIDTHS = 64, 256, 256, 10
PARTS, WHOLE = PartitionSpec("batch"), PartitionSpec()


def loss_of(weights: list[Array], points: Array, labels: Array) -> Array:
    """`weights` has a matrix and a bias for each layer."""
    x = points @ weights[0] + weights[1]
    for matrix, bias in zip(weights[2::2], weights[3::2]):
        x = jax.nn.relu(x) @ matrix + bias
    own = -(jax.nn.one_hot(labels, WIDTHS[-1]) * jax.nn.log_softmax(x)).sum(axis=1).mean()
    return lax.pmean(own, "batch")


def step(weights: list[Array], points: Array, labels: Array) -> tuple[list[Array], Array]:
    """The gradient of a mean over the ranks is summed over them, one all-reduce for each array."""
    loss, gradients = jax.value_and_grad(loss_of)(weights, points, labels)
    return [w - 0.3 * gradient for w, gradient in zip(weights, gradients)], loss


def over(mesh: Any) -> Any:
    return jax.jit(jax.shard_map(step, mesh=mesh, in_specs=(WHOLE, PARTS, PARTS), out_specs=WHOLE))


def export(ranks: int) -> jax.export.Exported:
    mesh = AbstractMesh((ranks,), ("batch",))
    (batch,) = jax.export.symbolic_shape(f"{ranks} * part")

    def spec(shape: Any, dtype: Any, parts: PartitionSpec) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, parts))

    return jax.export.export(over(mesh), platforms=["cpu"])(
        [spec(w.shape, w.dtype, WHOLE) for w in first_weights()],
        spec((batch, WIDTHS[0]), np.float32, PARTS),
        spec((batch,), np.int32, PARTS),
    )


def first_weights() -> list[np.ndarray]:
    random = np.random.default_rng(0)
    weights = []
    for rows, columns in zip(WIDTHS, WIDTHS[1:]):
        weights += [random.normal(0, rows**-0.5, (rows, columns)), np.zeros(columns)]
    return [w.astype(np.float32) for w in weights]


def draw(count: int, seed: int) -> list[np.ndarray]:
    """Points, each labelled by the largest of its first coordinates."""
    points = np.random.default_rng(seed).normal(size=(count, WIDTHS[0])).astype(np.float32)
    return [points, points[:, : WIDTHS[-1]].argmax(axis=1).astype(np.int32)]


def main() -> None:
    from mpi4py import MPI

    rank, ranks = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
    train = plait.compile(export(ranks), bounds={"part": (1, 256, 65536)})
    weights = first_weights()
    for number in range(201):
        *weights, loss = train.on_shards(*weights, *draw(256, seed=number * ranks + rank))
        if rank == 0 and number % 50 == 0:
            print(f"step {number}: loss {loss:.3f}")


if __name__ == "__main__":
    main()
