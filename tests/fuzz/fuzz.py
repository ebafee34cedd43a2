"""Compares -O2, -O0 and XLA on random programs, and shrinks those that show a problem.

A seed always gives the same program. Programs on which XLA itself fails are counted apart: on
those only the two levels are compared.
"""

import argparse
import os
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import stand_in
from compare import check, problem_of, text_for_plait, verify
from generate import generate
from shrink import all_ops, shrink
from workers import Workers, first_line


def pretty(text):
    from jax.extend.mlir import ir
    from jax.interpreters.mlir import make_ir_context

    try:
        return str(ir.Module.parse(text, make_ir_context()))
    except ir.MLIRError:
        return text


def save(program, folder):
    """Writes a reproducer, and returns its text and the command that runs it."""
    stem, text = folder / f"seed{program.seed}", pretty(text_for_plait(program))
    folder.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".mlir").write_text(text)
    command = [f"plait verify {stem}.mlir"]
    if arguments := program.draw(program.points[0]):
        np.savez(stem, *arguments)
        command.append(f"{stem}.npz")
    for name, content in program.options.items():
        if name == "bounds":
            command += [f"--bound {k}={'..'.join(map(str, v))}" for k, v in (content or {}).items()]
        elif content is True:
            command.append(f"--{name.replace('_', '-')}")
        elif content:
            command.append(f"--{name.replace('_', '-')} {content}")
    return text, " ".join(command)


def report(program, problem, workers, folder):
    def find_problem(candidate):
        (ending,) = workers.run([candidate])
        return problem_of(ending)

    before = len(all_ops(program))
    # Each attempt on a program that hangs would take the whole limit.
    if not problem.kind.endswith("timed out"):
        program, problem = shrink(program, problem, find_problem)
    text, command = save(program, folder)
    print(f"\nseed {program.seed}, shrunk from {before} ops to {len(all_ops(program))}")
    print(f"{problem.kind}: {problem.detail}")
    print("\n".join(line[:300] for line in text.splitlines()))
    print(f"$ {command}", flush=True)


def main():
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__)
    parser.add_argument("count", type=int, help="how many programs to run")
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--timeout", type=float, default=20, help="seconds for one program")
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="problems to shrink")
    parser.add_argument("--save", type=Path, default=Path("build/fuzz"), help="for reproducers")
    parser.add_argument("--plant-fault", metavar="KERNEL", help="tests the generator itself")
    parser.add_argument("--cuda", action="store_true", help="run -O2 on a GPU, or its stand-in")
    parser.add_argument("--tensorrt", action="store_true", help="run -O2 as networks")
    parser.add_argument("--verify", action="store_true", help="only run plait.verify on each")
    args = parser.parse_args()
    if args.count < 1 or args.jobs < 1:
        parser.error("the count and the number of jobs must be at least 1")

    def programs():
        for seed in range(args.first, args.first + args.count):
            program = generate(seed)
            program.options["plant_fault"] = args.plant_fault
            if args.cuda:
                program.options |= stand_in.options()
            # TensorRT needs bounds.
            if args.tensorrt and ("bounds" in program.options or not program.is_symbolic):
                program.options["target"] = "tensorrt"
            yield program

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # quiets XLA
    start, tally, failures = time.monotonic(), Counter(), []
    with Workers(verify if args.verify else check, args.jobs, args.timeout) as workers:
        for ending in workers.run(programs()):
            problem = problem_of(ending)
            tally[problem.kind if problem else "agreed"] += 1
            if problem:
                seed, detail = ending.job.seed, first_line(problem.detail)
                print(f"seed {seed}: {problem.kind}: {detail}", flush=True)
            if problem and not problem.is_xlas:
                failures.append((ending.job, problem))
        seconds = time.monotonic() - start
        for program, problem in failures[: args.shrink]:
            report(program, problem, workers, args.save)
    counts = ", ".join(f"{count} {kind}" for kind, count in tally.most_common())
    print(f"\n{args.count} programs from seed {args.first} in {seconds:.0f} s: {counts}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
