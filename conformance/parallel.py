"""Rewrites a test that runs a grid of programs as the one program that each rank runs.

Its arguments and results have a row for each rank, as Plait takes those of a program for replicas.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.extend.mlir import ir
from jaxlib.mlir.dialects import func, stablehlo

RUN = "interpreter.run_parallel"


def is_tensor(value: Any) -> bool:
    return isinstance(value.type, ir.RankedTensorType)


def connect(programs: Sequence[Any]) -> None:
    """The interpreter's processes exchange messages through a host, which has a queue for each
    channel. Here each channel leads from the replica that sends to the one that receives."""
    ends: dict[str, dict[str, int]] = {}
    transfers = []
    for rank, program in enumerate(programs):
        for op in (op.operation for op in program.entry_block):
            if op.name in ("stablehlo.send", "stablehlo.recv"):
                (handle,) = re.findall(r"handle = (\d+)", str(op.attributes["channel_handle"]))
                ends.setdefault(handle, {})[op.name] = rank
                transfers.append((op, handle))
    for op, handle in transfers:
        pair = [ends[handle]["stablehlo.send"], ends[handle]["stablehlo.recv"]]
        op.attributes["source_target_pairs"] = ir.DenseElementsAttr.get(np.array([pair]))
        op.attributes["is_host_transfer"] = ir.BoolAttr.get(False)
        # A channel above 0 would lie between partitions.
        op.attributes["channel_handle"] = stablehlo.ChannelHandle.get(-int(handle), 1)


def call(program: Any, tensors: Sequence[Any]) -> list[Any]:
    given = iter(tensors)
    operands = [
        next(given) if is_tensor(argument) else stablehlo.after_all([])
        for argument in program.arguments
    ]
    results = func.CallOp(program.type.results, program.name.value, operands).results
    return [result for result in results if is_tensor(result)]


def zeros(kind: Any) -> Any:
    return stablehlo.constant(ir.Attribute.parse(f"dense<0> : {kind}"))


def call_own(programs: Sequence[Any], arguments: Sequence[Any]) -> list[Any]:
    """All arguments and results are there on each rank, which leaves the others' results zero."""
    kinds = [[x for x in p.type.results if isinstance(x, ir.RankedTensorType)] for p in programs]
    rank = stablehlo.convert(ir.Type.parse("tensor<i32>"), stablehlo.replica_id())
    choice = stablehlo.CaseOp(sum(kinds, []), rank, len(programs))
    rest = iter(arguments)
    for program, branch in zip(programs, choice.regions):
        with ir.InsertionPoint(branch.blocks.append()):
            results = []
            for other, own in zip(programs, kinds):
                if other is program:
                    results += call(
                        program, [next(rest) for x in program.arguments if is_tensor(x)]
                    )
                else:
                    results += map(zeros, own)
            stablehlo.ReturnOp(results)
    return list(choice.results)


def merge(
    module: Any,
    named: dict[str, Any],
    run: Any,
    inputs: list[np.ndarray],
    expected: list[np.ndarray],
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Replaces `main`. Takes and gives the tensors that go in, and those that should come out."""
    grid = [[named[name.value] for name in row] for row in run.attributes["programs"]]
    programs, ranks = sum(grid, []), len(grid) * len(grid[0])
    for name, count in ("replicas", len(grid)), ("partitions", len(grid[0])):
        module.operation.attributes[f"mhlo.num_{name}"] = ir.Attribute.parse(f"{count} : i32")
    connect(programs)
    kinds = [value.type for value in run.operands if is_tensor(value)]
    named.pop("main").operation.erase()
    for function in named.values():
        function.attributes["sym_visibility"] = ir.StringAttr.get("private")

    are_alike = all(program is programs[0] for program in programs)
    with ir.InsertionPoint(module.body):
        if are_alike:
            func.FuncOp.from_py_func(*kinds[: len(kinds) // ranks], name="main")(
                lambda *own: call(programs[0], own)
            )
        else:
            func.FuncOp.from_py_func(*kinds, name="main")(lambda *all: call_own(programs, all))

    def stack(arrays: list[np.ndarray]) -> list[np.ndarray]:
        each = len(arrays) // ranks
        return [np.stack(arrays[number::each]) for number in range(each)]

    if are_alike:
        return stack(inputs), stack(expected)
    owners = [
        rank
        for rank, program in enumerate(programs)
        for kind in program.type.results
        if isinstance(kind, ir.RankedTensorType)
    ]
    rows = [x * (owner == rank) for rank in range(ranks) for x, owner in zip(expected, owners)]
    return stack(inputs * ranks), stack(rows)
