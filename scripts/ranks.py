"""Runs a command, or a Python function, on several ranks of MPI."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

#: Containers run as root, and may have fewer cores than a test has ranks.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def mpirun(
    *words: Any, launcher: str = "mpirun.openmpi", timeout: float = 300
) -> subprocess.CompletedProcess[str]:
    """Fails after `timeout`, which is how a test tells a hang."""
    command = [launcher, *map(str, words)]
    with subprocess.Popen(
        command,
        env=os.environ | ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            output, errors = job.communicate(timeout=timeout)
        finally:
            job.terminate()  # unlike a kill, this also ends the ranks
    return subprocess.CompletedProcess(command, job.returncode, output, errors)


def on_ranks(
    count: int, function: Callable[..., Any], *arguments: Any, options: Sequence[str] = ()
) -> list[Any]:
    """What a function of some module returns on each rank. `options` are mpirun's."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job").write_bytes(pickle.dumps(sys.path) + pickle.dumps((function, arguments)))
        job = mpirun("-n", count, *options, sys.executable, __file__, folder)
        if job.returncode != 0:
            raise RuntimeError(job.stdout + job.stderr)
        return [pickle.loads((folder / str(rank)).read_bytes()) for rank in range(count)]


def own_rank() -> int:
    return int(os.environ["OMPI_COMM_WORLD_RANK"])


def call_files(calls: Sequence[tuple[Path, Sequence[Any]]]) -> list[Any]:
    """For `on_ranks`: the whole results of each file, or its error."""
    import plait

    outcomes: list[Any] = []
    for path, arguments in calls:
        try:
            outcomes.append(plait.load(path)(*arguments))
        except plait.Error as error:
            outcomes.append(error)
    return outcomes


if __name__ == "__main__":
    with Path(sys.argv[1], "job").open("rb") as stream:
        sys.path = pickle.load(stream)
        function, arguments = pickle.load(stream)
    Path(sys.argv[1], str(own_rank())).write_bytes(pickle.dumps(function(*arguments)))
