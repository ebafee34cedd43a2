"""Runs libFuzzer on the parsers, with the sanitizers for addresses and undefined behaviour.

What it has learned, and each input that fails, are kept in build/parsers.
"""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import CORPORA

BUILD = Path(os.environ["PLAIT_BUILD"]) / "parsers"
# MLIR's library is not instrumented, so it neither clears the marks that its headers set in our
# code, nor frees everything after a refusal.
OPTIONS = "allow_user_poisoning=0:detect_container_overflow=0:detect_leaks=0"


def fuzz(name, seconds):
    seeds, fuzzer = CORPORA[name]
    corpus, log = BUILD / "corpus" / name, BUILD / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed{number}").write_bytes(seed)
    flags = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={BUILD}/{name}-"]
    with log.open("w") as output:
        status = subprocess.call(
            [BUILD / f"bin/fuzz-{fuzzer}", *flags, corpus],
            stderr=output,
            env=os.environ | {"ASAN_OPTIONS": OPTIONS},
        )
    last = log.read_text(errors="replace").splitlines()[-1]
    print(f"{name}: {f'failed; see {log}' if status else last}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser("./dev fuzz-parsers", description=__doc__)
    parser.add_argument("seconds", type=int, help="for each parser")
    parser.add_argument("parsers", nargs="*", help=f"of {', '.join(CORPORA)}; by default all")
    args = parser.parse_args()
    if args.seconds < 1 or not set(args.parsers) <= set(CORPORA):
        parser.error(f"give at least 1 second, and parsers among {', '.join(CORPORA)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: fuzz(name, args.seconds), args.parsers or CORPORA))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
