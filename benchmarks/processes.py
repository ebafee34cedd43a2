"""Measures examples/ranks on one and on two ranks of one thread each, against JAX's two processes.

Also compares a large all_reduce with MPI's own, and models more machines.
"""

import argparse
import functools
import math
import re
import runpy
import socket
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import ranks
from checkout import PLAIT, ROOT
from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec

import plait

Call = Callable[[], Any]

EXAMPLES = ROOT / "examples/ranks"
#: Each example with its size: a plate's side, or a batch. The largest plate outgrows the cache.
CASES, STEPS = [("heat", 1024), ("heat", 2048), ("heat", 4096), ("train", 8192)], 100
#: Each rank gets a core, which also limits XLA's threads.
BOUND = "--bind-to", "hwthread", "--use-hwthread-cpus"
#: Seconds for a message, and bytes a second.
NETWORKS = {"10 Gb Ethernet": (30e-6, 1.1e9), "100 Gb InfiniBand": (2e-6, 11e9)}


def example(name: str, size: int, parts: int = 1) -> tuple[dict[str, Any], list[np.ndarray]]:
    """Its module, and whole arguments for one of `parts` of the work."""
    module = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    if name == "heat":
        return module, module["inputs"](size // parts, size, STEPS)
    return module, [*module["first_weights"](), *module["draw"](size // parts, 0)]


def seconds_of(call: Call | None) -> float:
    """On the slower rank. One without a call sleeps, so that it leaves the other alone."""
    from mpi4py import MPI

    MPI.COMM_WORLD.Barrier()
    start = time.perf_counter()
    if call:
        call()
    seconds = time.perf_counter() - start
    finished = MPI.COMM_WORLD.Ibarrier()
    while not finished.Test():
        time.sleep(0 if call else 1e-3)
    return float(MPI.COMM_WORLD.allreduce(seconds, MPI.MAX))


def take_turns(calls: Sequence[Call | None], seconds: float) -> np.ndarray:
    """A row of times for each call. Turns are short, since a machine's speed drifts."""
    rounds: list[list[float]] = []
    while len(rounds) < 7 or np.sum(rounds) < seconds:
        rounds.append(list(map(seconds_of, calls)))
    return np.transpose(rounds[2:])


def on_plait(name: str, size: int, count: int, parts: int = 1) -> Call:
    module, arguments = example(name, size, parts)
    function = plait.compile(module["export"](count), threads=1)
    return functools.partial(function.on_shards, *function.shard(*arguments))


def on_jax(name: str, size: int) -> Call:
    module, wholes = example(name, size)
    mesh = Mesh(jax.devices(), ["rows" if name == "heat" else "batch"])
    split, whole = PartitionSpec(*mesh.axis_names), PartitionSpec()
    specs = [split, whole] if name == "heat" else [whole] * (len(wholes) - 2) + [split] * 2
    arrays: list[Any] = [
        jax.make_array_from_callback(x.shape, NamedSharding(mesh, spec), x.__getitem__)
        for x, spec in zip(wholes, specs)
    ]
    arguments = arrays if name == "heat" else [arrays[:-2], *arrays[-2:]]
    function = module["over"](mesh)
    return lambda: jax.block_until_ready(function(*arguments))


def time_example(name: str, size: int, seconds: float, port: int) -> list[np.ndarray]:
    """The times of one rank, of two, and of two halves apart; and those of two, and of JAX's."""
    jax.distributed.initialize(f"127.0.0.1:{port}", 2, rank := ranks.own_rank())
    alone, two = on_plait(name, size, 1), on_plait(name, size, 2)
    on_each_core = [alone if rank == core else None for core in (0, 1)]
    first, second, *rest = take_turns([*on_each_core, two, on_plait(name, size, 1, 2)], seconds)
    return [(first + second) / 2, *rest, *take_turns([two, on_jax(name, size)], seconds)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def time_all_reduce(megabytes: int, seconds: float) -> np.ndarray:
    """The times of MPI, and of Plait. Neither allocates its result."""
    from mpi4py import MPI

    mesh, split, whole = AbstractMesh((2,), ("x",)), PartitionSpec("x"), PartitionSpec()
    own = np.ones(megabytes << 18, np.float32)
    total = jax.shard_map(
        lambda _, x: jax.lax.psum(x, "x"), mesh=mesh, in_specs=(whole, split), out_specs=whole
    )
    given = jax.ShapeDtypeStruct((2 * own.size,), own.dtype, sharding=NamedSharding(mesh, split))
    result = np.empty_like(own)
    program = jax.export.export(jax.jit(total), platforms=["cpu"])(result, given)
    function = plait.compile(program, state="arg0", threads=1)
    direct = functools.partial(MPI.COMM_WORLD.Allreduce, own, result)
    return take_turns([direct, functools.partial(function.on_shards, own)], seconds)


def traffic_of(name: str, size: int) -> tuple[float, float]:
    """The messages and bytes that a rank sends in a step."""
    module, arguments = example(name, size)
    with tempfile.TemporaryDirectory() as folder:
        plait.compile(module["export"](2)).save(file := Path(folder, "example.plait"))
        np.savez(inputs := Path(folder, "inputs.npz"), *arguments)
        job = ranks.mpirun("-n", 2, PLAIT, "bench", file, inputs, "--seconds", 0)
    ((messages, count),) = re.findall(r"sends (\d+) messages? with (\d+) bytes", job.stdout)
    steps = STEPS if name == "heat" else 1
    return int(messages) / steps, int(count) / steps


def model(name: str, size: int, seconds: float) -> None:
    """Each machine has the work that took one rank `seconds` a step, and nothing overlaps."""
    messages, count = traffic_of(name, size)
    print(
        f"  a rank takes {seconds * 1e3:.2f} ms a step; {messages:.0f} messages, {count:.0f} bytes"
    )
    for network, (latency, rate) in NETWORKS.items():
        cells = []
        for machines in 2, 8, 64:
            # An all-reduce halves its data down a tree, and doubles it up again.
            hops, volume = 2 * math.log2(machines), 2 * (machines - 1) / machines
            hops, volume = (1, 1) if name == "heat" else (hops, volume)
            talk = messages * hops * latency + count * volume / rate
            cells.append(f"{machines}: {seconds / (seconds + talk):.0%}")
        print(f"  modelled efficiency on {network}, by machines: {', '.join(cells)}")


def spread(ratios: np.ndarray) -> str:
    low, median, high = np.percentile(ratios, [25, 50, 75])
    return f"{median:.2f}x (middle half {low:.2f} to {high:.2f}, of {len(ratios)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for each comparison")
    seconds = parser.parse_args().seconds
    # The ranks import these by the module's name.
    from processes import time_all_reduce, time_example

    for name, size in CASES:
        (one, two, apart, ours, theirs), _ = ranks.on_ranks(
            2, time_example, name, size, seconds, free_port(), options=BOUND
        )
        print(f"{name} {size}: one rank {np.median(one) * 1e3:.1f} ms")
        print(f"  two ranks against one: {spread(one / two)}")
        print(f"  two halves that exchange nothing, against one rank: {spread(one / apart)}")
        print(f"  two ranks against JAX's two: {spread(theirs / ours)}")
        model(name, size, np.median(two) / (STEPS if name == "heat" else 1))
    for megabytes in 1, 4, 64:
        (direct, ours), _ = ranks.on_ranks(
            2, time_all_reduce, megabytes, seconds / 6, options=BOUND
        )
        print(f"all_reduce of {megabytes} MiB: MPI {np.median(direct) * 1e3:.2f} ms")
        print(f"  Plait's time against that: {spread(ours / direct)}")


if __name__ == "__main__":
    main()
