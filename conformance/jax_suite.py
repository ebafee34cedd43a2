"""Runs JAX's own tests on the plugin, and then on XLA those that did not pass.

PATH is a checkout of jax-ml/jax at a release's tag. That release is installed in an environment of
its own, in the build folder, which also gets pytest's reports.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from checkout import BUILD

FILES = [
    *("lax_test", "lax_numpy_test", "lax_numpy_indexing_test", "lax_control_flow_test"),
    *("lax_autodiff_test", "random_test", "linalg_test", "fft_test", "nn_test"),
]
PACKAGES = ["absl-py", "flatbuffers", "hypothesis", "mpmath", "pytest", "pytest-xdist"]
GOAL = 0.99


def environment_for(checkout: Path) -> Path:
    source = checkout / "jax/version.py"
    if not source.exists():
        sys.exit(f"error: {checkout} is no checkout of JAX: {source} is missing")
    (version,) = re.findall(r'^_version = "(.*)"', source.read_text(), re.MULTILINE)
    folder, uv = BUILD / f"jax-{version}", [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "-p", folder, f"jax=={version}", *PACKAGES], check=True)
    return folder


def run(file: Path, platform: str, passed: list[str], folder: Path, jobs: int) -> dict[str, str]:
    """For each test that has not yet passed, why it did not pass here, or nothing."""
    report, listing = folder / f"{file.stem}.{platform}.xml", folder / "passed.txt"
    report.unlink(missing_ok=True)
    listing.write_text("\n".join(passed))
    variables = {
        "JAX_PLATFORMS": platform,
        "JAX_NUM_GENERATED_CASES": "1",
        "PASSED_TESTS": str(listing),
        "PLAIT_CACHE_DIR": str(folder / "cache"),
        "PYTHONPATH": f"{BUILD}/python:{Path(__file__).parent}",
    }
    # Without JAX's own configuration, pytest leaves the checkout off the module path.
    options = ["-q", "--noconftest", "-c", os.devnull, "-p", "no:cacheprovider", f"-n{jobs}"]
    options += ["-p", "jax_suite_plugin", "--max-worker-restart=999", "--tb=short"]
    with report.with_suffix(".log").open("w") as log:
        command = [f"{folder}/bin/python", "-m", "pytest", *options, f"--junitxml={report}"]
        subprocess.run(
            [*command, file], env=os.environ | variables, cwd=folder, stdout=log, stderr=log
        )
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.attrib['classname'].rpartition('.')[2]}::{case.attrib['name']}"
        problems = [x for x in case if x.tag in ("failure", "error", "skipped")]
        outcomes[name] = "".join(f"{x.tag}: {x.get('message')}" for x in problems[:1])
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser("./dev jax-tests", description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("files", nargs="*", default=FILES, help="such as lax_test (default: nine)")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    folder = environment_for(args.path)
    total = lost = crashes = 0
    for name in args.files:
        file = args.path.resolve() / f"tests/{name}.py"
        ours = run(file, "plait", [], folder, args.jobs)
        passed = [test for test, problem in ours.items() if not problem]
        theirs = run(file, "cpu", passed, folder, args.jobs)
        losses = [test for test, problem in theirs.items() if not problem and test not in passed]
        for test in losses:
            print(f"  {test}: {' '.join(ours.get(test, 'not generated').split())[:200]}")
        print(f"{name}: {len(passed)} pass, and {len(losses)} only on XLA", flush=True)
        total, lost = total + len(passed) + len(losses), lost + len(losses)
        crashes += sum("crashed while running" in problem for problem in ours.values())
    print(f"{total - lost} tests pass, and {lost} only on XLA; {crashes} crashed")
    sys.exit(total == 0 or crashes > 0 or total - lost < GOAL * total)


if __name__ == "__main__":
    main()
