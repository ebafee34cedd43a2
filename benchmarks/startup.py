"""Starts a new process for each of `models`: the time to its first answer, and its peak memory.

./dev python -m uv pip install --group onnxruntime
./dev python benchmarks/startup.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
from checkout import PLAIT
from engines import export, twin_of
from timing import timed
from workloads import WORKLOADS, Workload, select

import plait

ROUNDS = 5
# A child's `ru_maxrss` would start from its parent's.
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
ON_PLAIT = f"""
import numpy, plait, sys
plait.load('model.plait')(*map(numpy.load, sys.argv[1:]))
{PEAK}"""
ON_ONNX_RUNTIME = f"""
import numpy, onnxruntime, sys
session = onnxruntime.InferenceSession('model.onnx')
session.run(None, {{x.name: numpy.load(y) for x, y in zip(session.get_inputs(), sys.argv[1:])}})
{PEAK}"""


def save(prefix: str, arrays: Sequence[np.ndarray]) -> list[str]:
    names = [f"{prefix}{number}.npy" for number in range(len(arrays))]
    for name, array in zip(names, arrays):
        np.save(name, array)
    return names


def first_call(work: Workload) -> list[str]:
    """Writes the ONNX twin, and the inputs of the first call of it."""
    twin, names = twin_of(work), []
    Path("model.onnx").write_bytes(twin.model)

    def record(*inputs: np.ndarray) -> Sequence[np.ndarray]:
        names.extend(save("onnx", inputs))
        raise StopIteration

    with suppress(StopIteration):
        twin.drive(record, *work.inputs)
    return names


def start(*command: str | Path) -> tuple[float, bytes]:
    """The median of milliseconds from start to end, and the output."""
    times, outputs = zip(*(timed(lambda: subprocess.check_output(command)) for _ in range(ROUNDS)))
    return 1e3 * statistics.median(times), outputs[-1]


def measure(name: str, work: Workload) -> None:
    exported, inputs = export(work)
    plait.compile(exported).save("model.plait")
    files = save("input", inputs)
    alone, _ = start(PLAIT, "run", "model.plait", *files)
    ours, our_peak = start(sys.executable, "-c", ON_PLAIT, *files)
    theirs, their_peak = start(sys.executable, "-c", ON_ONNX_RUNTIME, *first_call(work))
    print(
        f"{name:16}{alone:8.0f} ms{ours:8.0f} ms{int(our_peak) >> 10:6} MiB"
        f"{theirs:8.0f} ms{int(their_peak) >> 10:6} MiB",
        flush=True,
    )


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    print(f"{'plait run':>27}{'plait.load':>21}{'ONNX Runtime':>21}")
    for name in select("models"):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            measure(name, WORKLOADS[name].build())


if __name__ == "__main__":
    main()
