"""Checks that every include points to a folder that its own may depend on."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

#: For each part of the tree, what it may include from outside itself.
PARTS = {
    "include": [],
    "runtime/format": [],
    "runtime": ["include", "runtime/format"],
    "compiler": ["include", "runtime/format"],
    "tools/plait-opt": ["compiler"],
    "tools/plait": ["include"],
    "integrations/pjrt": ["include"],
    "integrations/python": ["include"],
    "examples": ["include"],
}

#: In `compiler/`, a folder includes only from those before it. One that is not listed counts as its
#: parent. No backend includes another.
COMPILER = [
    "Support",
    "Sizes",
    "StableHLO/IR",
    "StableHLO/CHLO",
    "StableHLO/Builders",
    "StableHLO/Import",
    "StableHLO/Shapes",
    "StableHLO/Simplify",
    "StableHLO/Legalize",
    "StableHLO/Expand",
    "StableHLO/Distribute",
    "Plan/IR",
    "Plan",
    "Kernels",
    "Kernels/Emit",
    "Kernels/Fusion",
    "Kernels/Transforms",
    "Executor/IR",
    "Executor/Native",
    "Executor",
    "Executor/Transforms",
    "Backends/TensorRT/IR",
    "Backends/TensorRT/Convert",
    "Backends/TensorRT/Export",
    "Backends",
    "Backends/CPU/Schedules",
    "Backends/CPU/Transforms",
    "Driver",
    "Driver/Verify",
    "CApi",
    ".",
]

SEARCHED = [Path("compiler"), Path("runtime"), Path("include")]
SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".td"}
INCLUDE = re.compile(r'#?\s*include\s+["<](.+?)[">]')


def innermost(folders: list[str], file: Path) -> str:
    return max((x for x in folders if file.is_relative_to(x)), key=len, default="")


def backend_of(file: Path) -> str | None:
    return file.parts[2] if file.is_relative_to("compiler/Backends") else None


def objection(source: Path, target: Path) -> str | None:
    ours, theirs = innermost([*PARTS], source), innermost([*PARTS], target)
    if ours != theirs:
        return None if theirs in PARTS[ours] else f"{ours} may not include from {target.parent}"
    if ours != "compiler":
        return None
    if len({backend_of(source), backend_of(target)} - {None}) > 1:
        return "no backend may include another"
    ours, theirs = (innermost(COMPILER, x.relative_to("compiler")) for x in (source, target))
    return f"{theirs} comes after {ours}" if COMPILER.index(theirs) > COMPILER.index(ours) else None


def includes(root: Path, source: Path) -> Iterator[tuple[int, Path]]:
    """The line and the file of each include that lies in this tree, or is generated into it."""
    for number, line in enumerate((root / source).read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        for folder in (source.parent, *SEARCHED):
            path = (root / folder / match[1]).resolve()
            generated = path.suffix == ".inc" and "/" in match[1] and path.parent.is_dir()
            if path.is_file() or generated:
                yield number, path.relative_to(root)
                break


def violations(root: Path) -> list[str]:
    files = {x.relative_to(root) for part in PARTS for x in (root / part).rglob("*")}
    return [
        f"{source}:{number}: includes {target}, but {reason}"
        for source in sorted(files)
        if source.suffix in SUFFIXES
        for number, target in includes(root, source)
        if (reason := objection(source, target))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent)) or 0)
