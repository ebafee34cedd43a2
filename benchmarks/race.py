#!/usr/bin/env python3
"""Times engines side by side on the workloads and checks every result against XLA's.

    ./dev bench                                   the speed groups, Plait and every peer
    ./dev bench science resnet50 -e plait,xla     groups or single workloads, chosen engines

Each engine lives in its own process. They take turns, round after round, and a speed-up is the
median of the per-round ratios, so it holds while the machine's speed drifts. The exit status is 1
if one of Plait's engines failed or gave a wrong result.
"""

import argparse
import json
import multiprocessing
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import asdict, dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import jax
import numpy as np
from checkout import ROOT
from engines import ENGINES, PLATFORMS, NotApplicable
from limits import demands_of, measure_machine
from timing import Stopwatch, seconds_of
from workloads import WORKLOADS, Workload, select

OURS = tuple(name for name in ENGINES if name.startswith("plait"))
PEERS = tuple(name for name in ENGINES if name not in OURS)
DEFAULT_ENGINES = tuple(name for name in ENGINES if not name.endswith("-cuda"))
SPEED_GROUPS = ["models", "training", "science", "slow_spots"]
#: Those whose time goes to matrix products.
NETWORK_GROUPS = ("models", "transformers", "training", "pytorch")
TURN_SECONDS = 0.2
SETTLE_SECONDS = 0.1  # lets the last engine's spinning threads park


@dataclass
class Entry:
    """One engine's outcome on one workload."""

    status: str = "ok"
    compile_seconds: float = 0.0
    error: float = 0.0
    rounds: list[float] = field(default_factory=list)


def load_workloads(files: list[str]) -> None:
    for path in files:
        runpy.run_path(path)


def install(wanted: set[str]) -> None:
    """Installs the dependency groups that share a name with a wanted engine or workload group."""
    project = ROOT / "pyproject.toml"
    if groups := sorted(wanted & tomllib.loads(project.read_text())["dependency-groups"].keys()):
        # With `dev` among them, no library can move JAX to another version.
        flags = [f"--group={project}:{group}" for group in ["dev", *groups]]
        uv = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
        if subprocess.run([*uv, *flags]).returncode != 0:
            sys.exit(f"error: cannot install the packages for {', '.join(groups)}")


def serve(pipe: Connection, engine: str, name: str, extra_files: list[str], folder: str) -> None:
    """An engine's process. It sends its first results, and then a time for each turn."""
    tempfile.tempdir = folder  # which outlives this process, and is then removed
    jax.config.update("jax_platforms", PLATFORMS.get(engine, "cpu"))
    try:
        load_workloads(extra_files)
        work, watch = WORKLOADS[name].build(), Stopwatch()
        if work.x64:
            jax.config.update("jax_enable_x64", True)
        call = ENGINES[engine](work, watch)
        with watch.running():
            first = call()
        results = [np.array(result) for result in first]
        warm = seconds_of(call)
    except NotApplicable:
        return pipe.send(("n/a",))
    except Exception as error:
        return pipe.send((f"failed: {(str(error).strip() or repr(error)).splitlines()[0][:120]}",))
    pipe.send(("ok", max(watch.seconds - warm, 0.0), results, work.tolerance))
    while pipe.recv():
        times: list[float] = []
        while sum(times) < TURN_SECONDS:
            times.append(seconds_of(call))
        pipe.send(statistics.median(times))


def error_of(result: np.ndarray, reference: np.ndarray) -> float:
    """The largest error relative to the reference's magnitude; integers must be equal."""
    if (result.shape, result.dtype) != (reference.shape, reference.dtype):
        return np.inf
    if reference.dtype.kind in "biu":
        return 0.0 if np.array_equal(result, reference) else np.inf
    result, reference = result.astype(complex), reference.astype(complex)
    finite = np.isfinite(reference)
    if not np.array_equal(result[~finite], reference[~finite], equal_nan=True):
        return np.inf
    distance = np.abs(result[finite] - reference[finite]).max(initial=0)
    error = distance / (np.abs(reference[finite]).max(initial=0) or 1.0)
    return float(error) if np.isfinite(error) else np.inf


def worst_error(results: list[np.ndarray], expected: list[np.ndarray]) -> float:
    if len(results) != len(expected):
        return np.inf
    return max(map(error_of, results, expected), default=0.0)


def receive(pipe: Connection, patience: float) -> Any:
    try:
        return pipe.recv() if pipe.poll(patience) else ("failed: timed out",)
    except EOFError:
        return ("failed: crashed",)


def take_turns(
    pipes: dict[str, Connection], entries: dict[str, Entry], args: argparse.Namespace
) -> None:
    """Adds each round's time to the entries. An engine that fails drops out."""
    for _ in range(args.rounds):
        for engine, pipe in list(pipes.items()):
            time.sleep(SETTLE_SECONDS)
            pipe.send(True)
            reply = receive(pipe, args.patience)
            if isinstance(reply, float):
                entries[engine].rounds.append(reply)
            else:
                entries[engine].status = reply[0]
                del pipes[engine]


def race(name: str, args: argparse.Namespace, folder: str) -> dict[str, Entry]:
    """Runs one workload. XLA always runs, and first: its results are the reference."""
    context = multiprocessing.get_context("spawn")
    entries: dict[str, Entry] = {}
    pipes: dict[str, Connection] = {}
    processes = []
    expected: list[np.ndarray] = []
    for engine in dict.fromkeys(["xla", *args.engines.split(",")]):
        pipe, far_end = context.Pipe()
        arguments = far_end, engine, name, args.load, folder
        processes.append(context.Process(target=serve, args=arguments))
        processes[-1].start()
        far_end.close()
        status, *outcome = receive(pipe, args.patience)
        entry = entries[engine] = Entry(status)
        if status == "ok":
            entry.compile_seconds, results, tolerance = outcome
            expected = results if engine == "xla" else expected
            entry.error = worst_error(results, expected)
            if entry.error > tolerance:
                entry.status = f"wrong: error {entry.error:.1e}"
        if entry.status == "ok":
            pipes[engine] = pipe
        else:
            processes[-1].kill()
            if engine == "xla":
                sys.exit(f"{name} has no reference: XLA {status}")
    take_turns(pipes, entries, args)
    for process in processes:
        process.kill()
        process.join()
    return entries


def speed_up(entry: Entry, rival: Entry) -> float:
    return statistics.median(r / e for e, r in zip(entry.rounds, rival.rounds, strict=True))


def fastest_peer(entries: dict[str, Entry]) -> str:
    finished = [peer for peer in PEERS if peer in entries and entries[peer].status == "ok"]
    return min(finished, key=lambda peer: statistics.median(entries[peer].rounds))


def report(name: str, entries: dict[str, Entry]) -> None:
    print(name)
    for engine, entry in entries.items():
        if entry.status != "ok":
            if entry.status != "n/a":
                print(f"  {engine:14}{entry.status}", flush=True)
            continue
        best = fastest_peer(entries)
        print(
            f"  {engine:14}{statistics.median(entry.rounds) * 1e3:10.3f} ms"
            f"{speed_up(entry, entries['xla']):8.2f}x xla"
            f"{speed_up(entry, entries[best]):8.2f}x best peer ({best})"
            f"   compile {entry.compile_seconds:.2f} s   error {entry.error:.0e}",
            flush=True,
        )


def report_limits(work: Workload, entries: dict[str, Entry]) -> None:
    """The machine is measured for each workload, since its speed drifts."""
    machine, demands = measure_machine(), demands_of(work)
    limits = {
        f"{machine.operations / 1e9:.0f} GFLOP/s": demands.operations / machine.operations,
        f"{machine.bytes / 1e9:.1f} GB/s": demands.bytes / machine.bytes,
    }
    ours = next((entries[e] for e in OURS if e in entries and entries[e].rounds), None)
    for name, seconds in limits.items():
        if ours and seconds:
            share = seconds / statistics.median(ours.rounds)
            print(f"  {name:14}{seconds * 1e3:10.3f} ms{share:9.0%} of Plait's time", flush=True)


def summarize(group: str, races: list[dict[str, Entry]]) -> None:
    """Geometric means over the workloads that each engine finished."""
    print(f"{group}, geometric mean")
    for engine in races[0]:
        tried = [entries for entries in races if entries[engine].status != "n/a"]
        done = [entries for entries in tried if entries[engine].status == "ok"]
        if done:
            over_xla, over_best = (
                statistics.geometric_mean(speed_up(e[engine], e[rival(e)]) for e in done)
                for rival in (lambda _: "xla", fastest_peer)
            )
            print(
                f"  {engine:14}{len(done):6} of {len(tried):<3}"
                f"{over_xla:8.2f}x xla{over_best:8.2f}x best peer"
            )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=SPEED_GROUPS, help="workloads or groups")
    parser.add_argument("-e", "--engines", default=",".join(DEFAULT_ENGINES))
    parser.add_argument("-r", "--rounds", type=int, default=7)
    parser.add_argument("--patience", type=float, default=240, help="seconds for one reply")
    parser.add_argument("--json", type=Path, help="also write every figure here")
    parser.add_argument("--load", action="append", default=[], help="a file of more workloads")
    parser.add_argument("--install", action="store_true", help="first install what the run needs")
    args = parser.parse_args()

    jax.config.update("jax_platforms", "cpu")
    load_workloads(args.load)
    try:
        chosen = select(*args.names)
    except ValueError as error:
        parser.error(str(error))
    groups = {name: WORKLOADS[name].group for name in chosen}
    engines = set(args.engines.split(","))
    if unknown := engines - {*PEERS, *OURS}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}; engines: {', '.join(PEERS + OURS)}")
    if args.install:
        install(engines | set(groups.values()))

    races: dict[str, dict[str, Entry]] = {}
    for name in chosen:
        with tempfile.TemporaryDirectory() as folder:
            races[name] = race(name, args, folder)
        report(name, races[name])
        if groups[name] in NETWORK_GROUPS and "plait-cuda" not in engines:
            report_limits(WORKLOADS[name].build(), races[name])
        if args.json:
            args.json.write_text(json.dumps(races, indent=1, default=asdict))
    for group in dict.fromkeys(groups.values()):
        summarize(group, [entries for name, entries in races.items() if groups[name] == group])
    ours = [e for entries in races.values() for engine, e in entries.items() if engine in OURS]
    return int(any(entry.status not in ("ok", "n/a") for entry in ours))


if __name__ == "__main__":
    sys.exit(main())
