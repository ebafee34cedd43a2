"""Measures what the Lua host costs `models`.

Calls alternate in one process, since two processes differ by more than the hosts do.
"""

import statistics
import time

import jax
from engines import plait_static
from timing import Stopwatch, seconds_of
from workloads import WORKLOADS, select

SECONDS = 10


def main() -> None:
    jax.config.update("jax_platforms", "cpu")
    for name in select("models"):
        work = WORKLOADS[name].build()
        native, lua = (plait_static(work, Stopwatch(), host) for host in ("native", "lua"))
        ratios, end = [], time.perf_counter() + SECONDS
        while time.perf_counter() < end:
            ratios.append(seconds_of(lua) / seconds_of(native))
        print(f"{name:16}{statistics.median(ratios):7.3f}x, over {len(ratios)} pairs", flush=True)


if __name__ == "__main__":
    main()
