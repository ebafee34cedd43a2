"""A quick batch of `./dev fuzz`, and that it would notice a fault."""

import re
import subprocess
import sys

from checkout import ROOT

FUZZ = ROOT / "tests/fuzz/fuzz.py"


def fuzz(folder, *words):
    command = [sys.executable, FUZZ, "--save", folder, "--jobs", "1", *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_quick_batch(tmp_path):
    outcome = fuzz(tmp_path, "200")
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert int(re.findall(r"(\d+) agreed", outcome.stdout)[0]) >= 190, outcome.stdout


def test_finds_and_shrinks_a_planted_fault(tmp_path):
    outcome = fuzz(tmp_path, "1", "4", "--plant-fault", "reduce", "--shrink", "1")
    assert outcome.returncode == 1, outcome.stdout + outcome.stderr
    (reproducer,) = tmp_path.glob("*.mlir")
    assert reproducer.read_text().strip() in outcome.stdout
    assert "stablehlo.reduce" in reproducer.read_text()
    before, after = re.findall(r"shrunk from (\d+) ops to (\d+)", outcome.stdout)[0]
    assert int(after) < int(before) / 2
