"""Runs clang-tidy on a finished build, in parallel, skipping what has passed before.

A file is checked again when it changes, or a project header that it includes, its compile command,
.clang-tidy or clang-tidy itself.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def project_inputs(build: Path) -> dict[str, list[Path]]:
    """For each object file, the project's files that the compiler read, as Ninja recorded them."""
    inputs = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        paths = [line.strip() for line in record.splitlines()[1:]]
        ours = [path for path in paths if path.startswith(f"{ROOT}/") and not path.endswith(".pch")]
        inputs[record.partition(":")[0]] = list(map(Path, ours))
    return inputs


def fingerprints(build: Path) -> dict[Path, str]:
    """For each source of the project, a hash of all that clang-tidy's verdict depends on."""
    tool = output_of(TIDY, "--version") + digest(ROOT / ".clang-tidy")
    inputs = project_inputs(build)
    result = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.is_relative_to(ROOT) and not source.is_relative_to(build):
            words = shlex.split(entry["command"])
            parts = [tool, *words, *map(digest, inputs[words[words.index("-o") + 1]])]
            result[source] = hashlib.sha256("\n".join(parts).encode()).hexdigest()
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    build = parser.parse_args().build.resolve()

    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)
    stamps = {source: passed / key for source, key in fingerprints(build).items()}
    stale = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(stale)} of {len(stamps)} files to check", flush=True)

    def check(source: Path) -> bool:
        flags = ["--quiet", f"--load={build}/lib/libtidy-scope.so", f"-p={build}"]
        run = subprocess.run([TIDY, *flags, source], capture_output=True, text=True)
        if run.returncode == 0:
            stamps[source].touch()
        else:
            print(run.stdout + run.stderr, end="", flush=True)
        return run.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, stale))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
