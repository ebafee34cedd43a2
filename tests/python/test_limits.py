"""Just below each limit a program runs. Past it the refusal is clear, within a cap on resources."""

import io
import resource
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from exporting import portable

F32 = "tensor<f32>"


def capped(gibibytes=4.0):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (int(gibibytes * 2**30),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    return cap


@pytest.fixture
def run(cli, monkeypatch):
    # Each thread's pool of memory would reserve 64 MiB of the cap.
    monkeypatch.setenv("MALLOC_ARENA_MAX", "2")

    def run(program, *inputs, status=0, cap=4.0):
        Path("p").write_bytes(program.encode() if isinstance(program, str) else program)
        return cli("run", "p", *inputs, status=status, preexec_fn=capped(cap))

    return run


def function(body, name="main", type=F32):
    return f"func.func @{name}(%x: {type}) -> {type} {{\n{body}\n return %y : {type} }}\n"


def call(name, result="%y", operand="%x"):
    return f"{result} = func.call @{name}({operand}) : ({F32}) -> {F32}\n"


NEGATE = f"%y = stablehlo.negate %x : {F32}"
ZERO = f"%i = stablehlo.convert %x : ({F32}) -> tensor<i32>\n"


def branches(depth, innermost=NEGATE):
    """Each has its own name for the result, and all but the first branch returns the argument."""
    opening = "".join(f'%y{n or ""} = "stablehlo.case"(%i) ({{\n' for n in range(depth))
    closing = "".join(
        f"stablehlo.return %y{n + 1} : {F32} }}, {{ stablehlo.return %x : {F32} }})"
        f" : (tensor<i32>) -> {F32}\n"
        for n in reversed(range(depth))
    )
    return ZERO + opening + innermost.replace("%y", f"%y{depth}") + "\n" + closing


def loops(depth):
    """Each makes one trip, if the argument is under 1."""
    one = f"%one = stablehlo.constant dense<1.0> : {F32}\n"
    opening = "".join(
        f"""%y{n or ""} = stablehlo.while(%a{n} = %x) : {F32} cond {{
          %c = stablehlo.compare LT, %a{n}, %one : ({F32}, {F32}) -> tensor<i1>
          stablehlo.return %c : tensor<i1> }} do {{\n"""
        for n in range(depth)
    )
    closing = "".join(
        f"%z{n} = stablehlo.add %y{n + 1}, %a{n} : {F32}\n stablehlo.return %z{n} : {F32} }}\n"
        for n in reversed(range(depth))
    )
    return one + opening + f"%y{depth} = stablehlo.add %one, %one : {F32}\n" + closing


def calls(depth):
    chain = [function(call(f"f{n + 1}"), f"f{n}" if n else "main") for n in range(depth)]
    return "".join(chain) + function(NEGATE, f"f{depth}")


def doubling(depth):
    twice = [
        function(call(f"f{n + 1}", "%t") + call(f"f{n + 1}", "%y", "%t"), f"f{n}" if n else "main")
        for n in range(depth)
    ]
    return "".join(twice) + function(NEGATE, f"f{depth}")


def with_note(attribute, aliases=""):
    return aliases + function(f"%y = stablehlo.negate %x {{a.note = {attribute}}} : {F32}")


def aliases(count, copies):
    lines = [f"#a{n + 1} = [{', '.join([f'#a{n}'] * copies)}]\n" for n in range(count)]
    return with_note(f"#a{count}", "#a0 = 1\n" + "".join(lines))


def tuples(count):
    thousand = f"!t = tuple<{', '.join([F32] * 1000)}>\n"
    return thousand + f"func.func @main(%x: tuple<{', '.join(['!t'] * count)}>) {{ return }}"


def of_rank(rank):
    kind = f"tensor<{'1x' * rank}f32>"
    return function(f"%y = stablehlo.negate %x : {kind}", type=kind)


def padded(interior):
    return f"""func.func @main(%x: tensor<1xf32>, %fill: {F32}) -> tensor<3xf32> {{
      %y = stablehlo.pad %x, %fill, low = [1], high = [1], interior = [{interior}]
          : (tensor<1xf32>, {F32}) -> tensor<3xf32>
      return %y : tensor<3xf32> }}"""


PAST = {
    "branches": (function(branches(201)), "nest more than the limit of 200 deep"),
    "branches in bytecode": (portable(function(branches(201))), "limit of 200 deep"),
    "branches through a call": (
        function(branches(101, call("g"))) + function(branches(100), "g"),
        "nest more than the limit of 200 deep",
    ),
    "calls": (calls(1001), "calls nest more than the limit of 1000 deep"),
    "recursion": (function(call("main")), "'main' is recursive"),
    "ops": (doubling(60), "more than the limit of 1000000 ops"),
    "brackets": (with_note("[" * 1_000_000), "p:2:5034: error: the program nests more than the"),
    "a chain of aliases": (aliases(5001, 1), "nests more than the limit of 5000"),
    "a tree of aliases": (aliases(60, 2), "more than the limit of 1000000 parts"),
    "a tree in bytecode": (portable(aliases(20, 2)), "more than the limit of 1000000 parts"),
    "tuples": (tuples(1000), "tuples hold more than the limit of 1000000 values"),
    "operators": (with_note(f"affine_map<(d) -> ({'-' * 10**6}d)>"), "limit of 5000"),
    "results": (function(NEGATE.replace("%x", "%z#4000000000")), "no result 4000000000"),
    "rank": (of_rank(65), "has 65 dimensions, but the limit is 64"),
    "elements": (of_rank(2).replace("1x", "20000000x"), "more than 281474976710656 elements"),
    "bytes": (of_rank(2).replace("1x", "10000000x"), "more than the limit of 2^47 bytes"),
    "steps": (padded(2**63 - 1), "in its interior_padding, but the limit is 2^60"),
}
BELOW = {
    "branches": (function(branches(200)), [0.5], "-0.5"),
    "branches in bytecode": (portable(function(branches(200))), [0.5], "-0.5"),
    "loops": (function(loops(200)), [0.5], "102"),
    "calls": (calls(1000), [2], "-2"),
    "brackets": (with_note("[" * 4990 + "]" * 4990), [2], "-2"),
    "a chain of aliases": (aliases(4990, 1), [2], "-2"),
    "a tree of aliases": (aliases(18, 2), [2], "-2"),
    "a name like a keyword": (with_note(f"{{affine_id = {[1] * 6000}}}"), [2], "-2"),
    "rank": (of_rank(64), ["[" * 64 + "2" + "]" * 64], "-2"),
    "steps": (padded(2**60), ["[1]", 9], "[9, 1, 9]"),
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit(run, name):
    program, cause = PAST[name]
    assert cause in run(program, status=1)


@pytest.mark.parametrize("name", BELOW)
def test_below_a_limit(run, name):
    program, inputs, result = BELOW[name]
    assert result in run(program, *inputs)


def test_an_archive_that_would_decompress_to_too_much(run):
    np.savez_compressed("small", *np.zeros((5, 1), np.float32))
    whole = bytearray(Path("small.npz").read_bytes())
    with zipfile.ZipFile("small.npz") as archive:
        start, count = archive.start_dir, len(archive.namelist())
    for entry in range(count):
        struct.pack_into("<I", whole, start + entry * (46 + len("arr_0.npy")) + 24, 2**32 - 2)
    Path("large.npz").write_bytes(whole)
    assert "but the limit is 17179869184" in run(function(NEGATE), "large.npz", status=1)


def test_an_archive_that_decompresses_to_more_than_it_says(run):
    np.save("one.npy", np.float32(1))
    array = Path("one.npy").read_bytes()
    with zipfile.ZipFile("long.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", array + bytes(1 << 20))
        archive.getinfo("x.npy").file_size = len(array)
    assert f"more than its {len(array)} bytes" in run(function(NEGATE), "long.npz", status=1)


def test_headers_that_are_too_long(run):
    stream = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (1,) * 4000}
    np.lib.format.write_array_header_2_0(stream, header)
    Path("a").write_bytes(stream.getvalue())
    assert "bytes, but the limit is 10000" in run(function(NEGATE), "a", status=1)
    Path("a").write_bytes(struct.pack("<Q", 10**8 + 1) + b"{}")
    assert "bytes, but the limit is 100000000" in run(function(NEGATE), "a", status=1)


def test_a_constant_too_large_for_memory(run):
    kind = "tensor<1000000x1000000xf32>"
    body = f"""%i = stablehlo.iota dim = 0 : {kind}
      %s = stablehlo.sine %i : {kind}
      %y = stablehlo.dot %x, %s : ({kind}, {kind}) -> {kind}"""
    assert "error: " in run(function(body, type=kind), 0, status=1)


@pytest.mark.parametrize("cap", [0.55, 0.6, 0.65, 0.75])
def test_a_compiler_that_runs_out_of_memory(run, cap):
    assert "not enough memory to compile" in run(doubling(17), 1, status=1, cap=cap)
