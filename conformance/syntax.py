"""Checks Plait's readers and verifiers against upstream's `syntax` and `vhlo` tests.

A valid section must load, which is less than compiling: it need not be a program that one process
can run. A section that expects an error must be refused, in Plait's own words.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from checkout import PLAIT_OPT

SEPARATOR = re.compile(r"^ *// ----- *$", re.MULTILINE)
EXPECTS_ERROR = re.compile(r"expected-error(-re)?\s*(@|\{\{)")
# These errors come from upstream's conversions between versions, of programs that are valid.
CONVERSION_TESTS = "vhlo_to_version_downgrade_invalid.", "legalize_stablehlo_to_vhlo_invalid."
FUTURE_VERSION = "invalid_vhlo_future."


@dataclass
class Section:
    name: str
    program: bytes
    is_valid: bool


def sections_of(path: Path) -> Iterator[Section]:
    name = f"{path.parent.name}/{path.name}"
    if path.suffix == ".bc" or path.name.startswith(FUTURE_VERSION):
        yield Section(name, path.read_bytes(), not path.name.startswith(FUTURE_VERSION))
        return
    line = 0
    for text in SEPARATOR.split(path.read_text()):
        is_valid = path.name.startswith(CONVERSION_TESTS) or not EXPECTS_ERROR.search(text)
        # Blank lines keep the file's line numbers in messages.
        yield Section(f"{name}:{line + 1}", ("\n" * line + text).encode(), is_valid)
        line += text.count("\n")


def problem_with(section: Section) -> str | None:
    command = [str(PLAIT_OPT), "--import", "--mlir-disable-threading"]
    outcome = subprocess.run(command, input=section.program, capture_output=True, timeout=120)
    if outcome.returncode == (0 if section.is_valid else 1):
        return None
    if outcome.returncode == 0:
        return f"{section.name}: accepted, but is invalid"
    message = outcome.stderr.decode(errors="replace").partition("\n")[0]
    return f"{section.name}: {'refused' if outcome.returncode == 1 else 'crashed'}: {message}"


def check_folder(folder: Path) -> bool:
    paths = sorted([*folder.glob("*.mlir"), *folder.glob("*.bc")])
    sections = [section for path in paths for section in sections_of(path)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = [problem for problem in pool.map(problem_with, sections) if problem]
    invalid = sum(not section.is_valid for section in sections)
    print(
        f"{folder.name}: {len(sections) - len(problems)} of {len(sections)} pass "
        f"({len(sections) - invalid} must load, {invalid} must be refused)"
    )
    for problem in problems:
        print(f"  {problem}")
    return bool(sections) and not problems


def check(tests: Path) -> bool:
    """Prints a report on the two folders in `tests`, and returns whether all is well."""
    results = [check_folder(tests / name) for name in ("syntax", "vhlo")]
    return all(results)


if __name__ == "__main__":
    sys.exit(not check(Path(sys.argv[1])))
