"""Measures how compile time and memory grow with a program's size, tenfold at each step.

Each program is compiled by `plait compile` in a process of its own. The exit status is 1 if ten
times the size costs more than twelve times as much.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from checkout import PLAIT
from jax import Array, lax

MOST_GROWTH = 12
# From a small process, since a child's `ru_maxrss` starts from its parent's.
LAUNCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)"""
VECTOR = "tensor<?xf32>"


def as_text(count: int, operands: Callable[[int], tuple[int, int]]) -> bytes:
    """Op number n reads two earlier values, of which 0 is the argument."""
    names = np.random.default_rng(0).choice(["add", "multiply", "maximum", "subtract"], count)
    lines = [
        "%v{} = stablehlo.{} %v{}, %v{} : {}".format(n, name, *operands(n), VECTOR)
        for n, name in enumerate(names, 1)
    ]
    body = "\n".join(lines)
    end = f"return %v{count} : {VECTOR}"
    return f"func.func @main(%v0: {VECTOR}) -> {VECTOR} {{\n{body}\n{end}\n}}".encode()


def chain(count: int) -> bytes:
    return as_text(count, lambda n: (n - 1, 0))


def web(count: int) -> bytes:
    rng = np.random.default_rng(0)
    return as_text(count, lambda n: (n - 1, max(0, n - int(rng.integers(2, 50)))))


def export(layer: Callable[[Array, Any], Array], count: int, weights: int) -> bytes:
    """The weights are constants, and differ from layer to layer."""
    every = np.random.default_rng(0).standard_normal((count, weights, 32, 32), np.float32)

    def model(x: Array) -> Array:
        for own in every:
            x = layer(x, own)
        return x

    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 32"), np.float32)
    return bytes(jax.export.export(jax.jit(model))(rows).serialize())


def perceptron(count: int) -> bytes:
    return export(lambda x, w: jnp.tanh(x @ w[0] + w[0][0]), count, 1)


def transformer(count: int) -> bytes:
    def layer(x: Array, w: Any) -> Array:
        y = jax.nn.standardize(x)
        x += jax.nn.softmax((y @ w[0]) @ (y @ w[1]).T) @ (y @ w[2]) @ w[3]
        return x + jax.nn.gelu(jax.nn.standardize(x) @ w[4]) @ w[5]

    return export(layer, count, 6)


def loops(count: int) -> bytes:
    def layer(x: Array, w: Any) -> Array:
        return lax.fori_loop(0, 20, lambda _, y: jnp.tanh(y @ w[0]) + x, x)

    return export(layer, count, 1)


OPS, LAYERS = (1_000, 10_000, 100_000), (10, 100, 1_000)
PROGRAMS = {chain: OPS, web: OPS, perceptron: LAYERS, transformer: LAYERS, loops: LAYERS}


def measure(program: bytes, rounds: int) -> tuple[float, float]:
    """The least seconds, and the peak MiB."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program")).write_bytes(program)
        command = [sys.executable, "-Sc", LAUNCH, PLAIT, "compile", path, "-o", f"{path}.plait"]
        figures = []
        for _ in range(rounds):
            seconds, kibibytes = subprocess.check_output(list(map(str, command))).split()[-2:]
            figures.append((float(seconds), int(kibibytes) / 1024))
    return min(figures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(make.__name__ for make in PROGRAMS))
    parser.add_argument("-r", "--rounds", type=int, default=3)
    args, growths = parser.parse_args(), []
    for make, counts in PROGRAMS.items():
        if args.names and make.__name__ not in args.names:
            continue
        before = None
        for count in counts:
            now = measure(make(count), args.rounds)
            line = f"{make.__name__:12}{count:8}{now[0]:9.2f} s{now[1]:8.0f} MiB"
            if before:
                growths += np.divide(now, before).tolist()
                line += f"{growths[-2]:8.1f}x the time{growths[-1]:6.1f}x the memory"
            print(line, flush=True)
            before = now
    return max(growths) > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
