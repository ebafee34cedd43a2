"""Runs `plait.verify` on workloads, at their own sizes. The exit status is 1 if one fails."""

import argparse
import multiprocessing
import sys
import time

import jax
from engines import export
from workloads import WORKLOADS, select

import plait


def verify(name: str) -> None:
    jax.config.update("jax_platforms", "cpu")
    work, start = WORKLOADS[name].build(), time.perf_counter()
    jax.config.update("jax_enable_x64", work.x64)
    if work.exportable:
        exported, inputs = export(work)
        report = plait.verify(exported, *inputs, tolerance=work.tolerance)
    else:
        function = plait.jit(work.function)
        report = plait.verify(function, work.weights, *work.inputs, tolerance=work.tolerance)
    outcomes = "; ".join(line.partition(": ")[2] for line in report.splitlines())
    print(f"{name} ({time.perf_counter() - start:.0f} s): {outcomes}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads or groups; by default all")
    try:
        chosen = select(*(parser.parse_args().names or WORKLOADS))
    except ValueError as error:
        parser.error(str(error))
    failed = []
    for name in chosen:
        process = multiprocessing.get_context("spawn").Process(target=verify, args=[name])
        process.start()
        process.join()
        if process.exitcode != 0:
            failed.append(name)
            print(f"{name} failed", flush=True)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
