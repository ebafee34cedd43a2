"""Where the tests and the benchmarks find the sources and the build."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("PLAIT_BUILD", ROOT / "build"))
PLAIT = BUILD / "bin/plait"
PLAIT_OPT = BUILD / "bin/plait-opt"
