"""Measures examples/ranks on one and on two ranks of one thread each, against JAX's two processes.

Also compares a large all_reduce with MPI's own, and models more machines.
"""

import argparse
import math
import re
import runpy
import socket
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import ranks
from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec
from stand_in import BUILD

import plait

EXAMPLES = Path(__file__).parents[1] / "examples/ranks"
#: Each example with its size: the side of a plate, or a batch. The large plate outgrows the cache.
CASES, STEPS = [("heat", 1024), ("heat", 4096), ("train", 8192)], 100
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


def seconds_of(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], Any]) -> float:
    from mpi4py import MPI

    times: list[float] = []
    while MPI.COMM_WORLD.bcast(len(times) < 5 or sum(times) < 2):
        times.append(seconds_of(call))
    return statistics.median(times[2:])


def time_plait(name: str, size: int, count: int, parts: int = 1) -> float:
    module, arguments = example(name, size, parts)
    function = plait.compile(module["export"](count), threads=1)
    shards = function.shard(*arguments)
    return median_seconds(lambda: function.on_shards(*shards))


def time_jax(name: str, size: int, port: int) -> float:
    jax.distributed.initialize(f"127.0.0.1:{port}", 2, ranks.own_rank())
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
    return median_seconds(lambda: jax.block_until_ready(function(*arguments)))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def compare_all_reduce(megabytes: int) -> tuple[float, float]:
    """MPI's seconds, and the median ratio of Plait's to them. Neither allocates its result."""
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
    pairs = [
        (
            seconds_of(lambda: MPI.COMM_WORLD.Allreduce(own, result)),
            seconds_of(lambda: function.on_shards(own)),
        )
        for _ in range(100)
    ]
    return statistics.median(x for x, _ in pairs), statistics.median(y / x for x, y in pairs)


def traffic_of(name: str, size: int) -> tuple[float, float]:
    """The messages and bytes that a rank sends in a step."""
    module, arguments = example(name, size)
    with tempfile.TemporaryDirectory() as folder:
        plait.compile(module["export"](2)).save(file := Path(folder, "example.plait"))
        np.savez(inputs := Path(folder, "inputs.npz"), *arguments)
        job = ranks.mpirun("-n", 2, BUILD / "bin/plait", "bench", file, inputs, "--seconds", 0)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    # The ranks import these by the module's name.
    import processes

    def slowest(count: int, function: Callable[..., float], *arguments: Any) -> float:
        return float(max(ranks.on_ranks(count, function, *arguments, options=BOUND)))

    for name, size in CASES:
        one, two, apart, theirs = np.transpose(
            [
                [
                    slowest(1, processes.time_plait, name, size, 1),
                    slowest(2, processes.time_plait, name, size, 2),
                    slowest(2, processes.time_plait, name, size, 1, 2),
                    slowest(2, processes.time_jax, name, size, free_port()),
                ]
                for _ in range(rounds)
            ]
        )
        print(f"{name} {size}: one rank {np.median(one) * 1e3:.1f} ms")
        for label, ratios in {
            "two ranks against one": one / two,
            "two halves that exchange nothing, against one rank": one / apart,
            "two ranks against JAX's two": theirs / two,
        }.items():
            print(f"  {label}: {np.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})")
        model(name, size, np.median(two) / (STEPS if name == "heat" else 1))
    for megabytes in 1, 4, 64:
        (seconds, ratio), _ = ranks.on_ranks(
            2, processes.compare_all_reduce, megabytes, options=BOUND
        )
        print(f"all_reduce of {megabytes} MiB: MPI {seconds * 1e3:.2f} ms, Plait {ratio:.3f}x that")


if __name__ == "__main__":
    main()
