"""Finds upstream's tests, which stay outside the project, and keeps what is prepared from them."""

import hashlib
import importlib.metadata
import os
import pickle
import shutil
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from cases import Case

#: The code that prepares the cases.
PREPARERS = [
    Path(__file__).with_name(f"{name}.py")
    for name in ("bindings", "cases", "corpus", "parallel", "runners")
]
#: Each folder of the archive, and where a checkout of openxla/stablehlo has its files.
CHECKOUT = {
    "testdata": ("stablehlo/testdata", ["**/*.mlir"]),
    "interpret": ("stablehlo/tests/interpret", ["**/*.mlir"]),
    "math": ("stablehlo/tests/math", ["*.mlir"]),
    "vhlo": ("stablehlo/tests/vhlo", ["*.mlir", "*.bc"]),
    "syntax": (
        "stablehlo/tests",
        ["ops_chlo.mlir", "ops_stablehlo*.mlir", "print_*.mlir", "verify_*.mlir"],
    ),
}


def files_in(folder: Path) -> dict[Path, Path]:
    """The tests in a checkout or in the unpacked archive, by their names in the archive."""
    found: dict[Path, Path] = {}
    for name, (in_checkout, patterns) in CHECKOUT.items():
        source = folder / (in_checkout if (folder / "stablehlo").is_dir() else name)
        if not source.is_dir():
            sys.exit(f"error: {folder} does not hold StableHLO's tests: {source} is missing")
        for pattern in patterns:
            found |= {name / path.relative_to(source): path for path in source.glob(pattern)}
    return dict(sorted(found.items()))


class Upstream:
    def __init__(self, path: Path) -> None:
        if not (path.is_dir() or (path.is_file() and tarfile.is_tarfile(path))):
            sys.exit(f"error: {path} is neither a tar archive nor a folder of StableHLO's tests")
        # The cache is named after all that its contents depend on, so it is never stale.
        digest = hashlib.sha256(importlib.metadata.version("jaxlib").encode())
        files = files_in(path) if path.is_dir() else {Path(): path}
        digest.update(repr(list(files)).encode())
        for file in (*files.values(), *PREPARERS):
            digest.update(file.read_bytes())
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.cache = home / "plait-conformance" / digest.hexdigest()[:16]
        self.cache.mkdir(parents=True, exist_ok=True)
        #: Laid out as the archive is.
        self.tests = self.cache / "tests"
        if not self.tests.exists():
            self.gather(path)

    def gather(self, path: Path) -> None:
        """Like `cases`, it renames into place, which makes concurrent runs safe."""
        with tempfile.TemporaryDirectory(dir=self.cache) as name:
            scratch = Path(name)
            if path.is_file():
                with tarfile.open(path) as archive:
                    archive.extractall(scratch / "archive", filter="data")
                path = next((scratch / "archive").iterdir(), scratch)
            for target, source in files_in(path).items():
                (scratch / "tests" / target).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, scratch / "tests" / target)
            with suppress(OSError):  # another run got there first
                (scratch / "tests").rename(self.tests)

    def cases(self, suite: str) -> list[Case]:
        prepared = self.cache / f"{suite}.pickle"
        if not prepared.exists():
            from corpus import build

            print(f"preparing {suite} in {self.cache}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
                Path(scratch, suite).write_bytes(pickle.dumps(list(build(self.tests, suite))))
                Path(scratch, suite).rename(prepared)
        return pickle.loads(prepared.read_bytes())
