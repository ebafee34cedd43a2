"""Packs all that checks Plait on a GPU, for a machine without a network.

usage: pack.py WHEEL ARCHIVE
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
#: JAX brings the rest of what Plait and its tests import.
PACKAGES = ["flatbuffers", "pytest", "pytest-xdist", "safetensors"]
SOURCES = [
    "benchmarks",
    "scripts/checkout.py",
    "scripts/nvidia_builder.py",
    "scripts/stand_in.py",
    "tests/plugin_on_gpus",
    "tests/python",
    "pyproject.toml",
]


def fill(bundle: Path, wheel: str) -> None:
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python-version=3.12"]
    for packages in PACKAGES, ["--no-deps", wheel]:
        subprocess.run([*install, f"--target={bundle / 'packages'}", *packages], check=True)
    # These start with this machine's path to Python.
    shutil.rmtree(bundle / "packages/bin")

    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *SOURCES]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, bundle / name)
    shutil.copy(Path(__file__).with_name("run"), bundle)

    sys.path.append(str(ROOT / "benchmarks"))
    from workloads import checkpoints, models

    names = models.MINILM, models.GPT2, models.RESNET50
    outlines = {name: checkpoints.outline(name) for name in names}
    (bundle / checkpoints.OUTLINES.relative_to(ROOT)).write_text(json.dumps(outlines))


def main(wheel: str, archive: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder, "plait-gpu"), wheel)
        packed = shutil.make_archive(f"{folder}/archive", "gztar", folder, "plait-gpu")
        shutil.move(packed, archive)
    print(f"{archive}: {Path(archive).stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
