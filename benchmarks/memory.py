"""Compares the promised scratch with the tensors that are alive at once, and with XLA's figure.

./dev python benchmarks/memory.py
"""

import json
import subprocess

import jax
from checkout import PLAIT
from engines import export
from workloads import WORKLOADS, Workload, select

from plait._jax_modules import serialize
from plait._keywords import format_bounds

MIB = 1 << 20


def peak_of(work: Workload, symbolic: bool) -> dict[str, int]:
    bounds = format_bounds(work.bounds if symbolic else None)
    command = [str(PLAIT), "explain", "--json", "-"]
    program = serialize(export(work, symbolic)[0])
    report = subprocess.check_output([*command, *(f"--bound={x}" for x in bounds)], input=program)
    return json.loads(report)["peak"]


def describe(peak: dict[str, int]) -> str:
    return f"{peak['scratch_bytes'] / MIB:9.2f}{peak['scratch_bytes'] / peak['live_bytes']:7.2f}x"


def main() -> None:
    jax.config.update("jax_platforms", "cpu")
    print(f"{'MiB':20}{'XLA':>9}{'static, over live':>20}{'whole range, over live':>25}")
    for name in select("models", "training"):
        work = WORKLOADS[name].build()
        analysis = jax.jit(work.function).lower(work.weights, *work.inputs).compile()
        theirs = analysis.memory_analysis().temp_size_in_bytes  # type: ignore[union-attr]
        whole = describe(peak_of(work, True)) if work.symbolic_shapes else ""
        print(
            f"{name:20}{theirs / MIB:9.2f}{describe(peak_of(work, False)):>20}{whole:>25}",
            flush=True,
        )


if __name__ == "__main__":
    main()
