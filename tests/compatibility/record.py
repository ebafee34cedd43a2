"""Adds files of today's format, each with arguments and XLA's results. It replaces none."""

import json
import os
import subprocess
import tempfile
import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import plait

RNG = np.random.default_rng(0)
WEIGHTS, X = RNG.standard_normal((24, 24), np.float32) / 5, RNG.standard_normal((7, 24), np.float32)


def network(x):
    return jax.nn.softmax(jnp.tanh(x @ WEIGHTS) @ WEIGHTS), jnp.sort(x.sum(0))


def loop(x):
    def step(y):
        return lax.cond(y[0, 0] > 0, lambda: 2 * y + jnp.sin(y), lambda: 1 - y)

    return [lax.while_loop(lambda y: jnp.abs(y).sum() < 2000, step, x)]


def factorization(x):
    return [jnp.linalg.solve(x.T @ x + jnp.eye(24), x[0])]


def narrow_types(x):
    bits = jax.random.bits(jax.random.key(1), x.shape, jnp.uint8)
    return bits, x > 0, x.astype(jnp.float16) * 2, lax.complex(x, -x)


#: Each function, and its options.
CASES = {
    "network": (network, {"cpu": ["x86-64-v2", "x86-64-v3", "aarch64"]}),
    "static-code": (network, {"specialize_for": {"n": 7}}),
    "specializing": (network, {"specialize": True}),
    # The stand-in for a GPU runs the kernels' IR.
    "accelerators": (
        network,
        {"target": "tensorrt,cuda,cpu", "prefer_target": True, "keep_device_ir": True},
    ),
    "loop": (loop, {}),
    "lua": (loop, {"host": "lua"}),
    "lapack": (factorization, {}),
    "narrow-types": (narrow_types, {"cpu": "x86-64-v3"}),
}


def export(function, *fixed):
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 24"), np.float32)
    return jax.export.export(jax.jit(function))(*fixed, rows)


def compile(program, **options):
    return plait.compile(program, **{"cpu": "x86-64-v2", "bounds": {"n": (1, 4, 64)}} | options)


def with_state():
    """Its results are those of a second call."""

    def add(total, x):
        return total + x.sum(0), total * 2

    function = compile(export(add, X[0]), state="total=0")
    return function, [2 * X.sum(0)]


def over_a_mesh():
    """Two ranks, with half of the columns each."""

    def own(x):
        swapped = lax.ppermute(x, "x", [(0, 1), (1, 0)])
        return swapped + lax.psum(x, "x") + lax.pmax(x, "x") * lax.axis_index("x")

    mesh = jax.sharding.AbstractMesh((2,), ("x",), axis_types=(jax.sharding.AxisType.Auto,))
    columns = jax.sharding.PartitionSpec(None, "x")
    function = jax.shard_map(own, mesh=mesh, in_specs=columns, out_specs=columns)
    left, right = np.split(X, 2, axis=1)
    halves = [left + 2 * right, 2 * left + right + np.maximum(left, right)]
    return compile(export(function)), [np.hstack(halves)]


def version_of(executable):
    with tempfile.NamedTemporaryFile() as file:
        executable.save(file.name)
        command = [Path(os.environ["PLAIT_BUILD"]) / "bin/plait", "inspect", file.name, "--json"]
        return json.loads(subprocess.check_output(command))["format_version"]


def main():
    # The files would otherwise name this checkout.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    warnings.simplefilter("ignore")
    files = {
        name: (compile(export(function), **options), jax.jit(function)(X))
        for name, (function, options) in CASES.items()
    }
    files |= {"state": with_state(), "mesh": over_a_mesh()}
    for name, (executable, results) in files.items():
        path = Path(__file__).parent / f"format-{version_of(executable)}" / f"{name}.plait"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            executable.save(path)
            np.savez_compressed(path.with_suffix(".npz"), X, *results)


if __name__ == "__main__":
    main()
