"""The script that draws the README's chart."""

import json
import subprocess
import sys

from checkout import ROOT


def test_draws_the_median_ratio_of_each_finished_workload(tmp_path):
    def race(status, rounds):
        return {
            "xla": {"status": "ok", "rounds": [8, 9, 8]},
            "iree": {"status": "ok", "rounds": [3, 3, 3]},
            "plait": {"status": status, "rounds": rounds},
        }

    races, chart = tmp_path / "races.json", tmp_path / "chart.svg"
    races.write_text(json.dumps({"waves": race("ok", [2, 1, 4]), "broken": race("failed", [])}))
    script = ROOT / "benchmarks/chart.py"
    subprocess.run([sys.executable, script, races, chart], check=True)
    assert ">waves<" in chart.read_text()
    assert ">4.0x<" in chart.read_text()
    assert "broken" not in chart.read_text()
    subprocess.run([sys.executable, script, races, chart, "waves", "--best"], check=True)
    assert ">1.5x<" in chart.read_text()
