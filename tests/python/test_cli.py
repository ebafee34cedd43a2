"""The `plait` command, on good input."""

import json
import os
import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)
MASK = np.array([[1, 0, 1], [0, 1, 1]], np.int32)
SUMS = "result0: f32[2] = [2, 9]\n"
SIGNATURE = "main(values: f32[batch, length], mask: i32[batch, length]) -> f32[batch]"


def test_compile_reports_what_it_wrote(cli, exported):
    Path("program").write_bytes(exported.serialize())
    bounds = ["--bound", "batch=1..32", "--bound", "length=1..512"]
    first, second = cli("compile", *bounds, "program", "-o", "a.plait").splitlines()
    assert first == f"a.plait  {SIGNATURE}"
    assert re.fullmatch(r"weights .*, scratch at most .*kernels? for .*, compiled in .* s", second)
    assert sorted(os.listdir()) == ["a.plait", "program"]
    assert cli("run", "a.plait", VALUES.tolist(), MASK.tolist()) == SUMS


def test_option_values_in_any_case_and_with_spaces(cli, exported):
    Path("program").write_bytes(exported.serialize())
    cli("compile", "program", "-o", "a", "--bound=batch=1..8", "--cpu=x86-64-v3", "--target=cpu")
    untidy = "--bound", " batch = 1 .. 8 ", "--cpu", " X86-64-V3", "--target", "CPU "
    cli("compile", "program", "-o", "b", *untidy, "-O", " 2")
    assert Path("a").read_bytes() == Path("b").read_bytes()


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
def test_run_takes_a_program_on_standard_input(cli, exported, level):
    text = exported.mlir_module().encode()
    assert cli("run", "-", level, VALUES.tolist(), MASK.tolist(), stdin=text) == SUMS


def test_run_takes_an_executable_or_an_input_on_standard_input(cli, sums):
    np.savez("both", VALUES, MASK)
    assert cli("run", "-", "both.npz", stdin=sums.read_bytes()) == SUMS
    assert cli("run", sums, "-", stdin=Path("both.npz").read_bytes()) == SUMS


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("values", [VALUES, np.asfortranarray(VALUES), VALUES.astype(">f4")])
def test_npy_as_numpy_saves_it(cli, sums, values, version):
    with open("any name", "wb") as file:
        np.lib.format.write_array(file, values, version)
    assert cli("run", sums, "any name", MASK.tolist()) == SUMS


@pytest.mark.parametrize(
    "save",
    [
        lambda file: np.savez(file, VALUES, MASK),
        lambda file: np.savez(file, b=VALUES, a=MASK),
        lambda file: np.savez_compressed(file, mask=MASK, values=VALUES),
        lambda file: np.savez(file, arg1=MASK, arg0=VALUES),
        lambda file: file.write(safetensors.numpy.save(dict(mask=MASK, values=VALUES), {"a": "b"})),
    ],
)
def test_archives_go_by_name_or_by_position(cli, sums, save):
    with open("inputs", "wb") as file:
        save(file)
    assert cli("run", sums, "inputs") == SUMS


def test_other_inputs_fill_the_arguments_that_no_name_takes(cli, sums):
    np.savez("named", values=VALUES)
    assert cli("run", sums, MASK.tolist(), "named.npz") == SUMS


@pytest.mark.parametrize(
    "type, literal, printed",
    [
        ("i32", "-3", "i32[] = -3"),
        ("f32", "-inf", "f32[] = -inf"),
        ("f64", "-.1", "f64[] = -0.1"),
        ("?xf32", " [ 1e3, NaN, 0.1, -0, ] ", "f32[4] = [1000, nan, 0.1, -0]"),
        ("2xbf16", "[1.5,257]", "bf16[2] = [1.5, 256]"),
        ("2xi1", "[True,0]", "bool[2] = [true, false]"),
        ("1xui64", "[18446744073709551615]", "u64[1] = [18446744073709551615]"),
        ("2x2xi8", "[[1,2],[-128,4]]", "i8[2, 2] =\n[[1, 2],\n [-128, 4]]"),
        ("0xf32", "[]", "f32[0] = []"),
        ("3xcomplex<f32>", "[1,-2j,1e-3-2e+1j]", "c64[3] = [1+0j, 0-2j, 0.001-20j]"),
        ("2xi4", "[-8,7]", "i4[2] = [-8, 7]"),
        ("2xf4E2M1FN", "[-6,0.6]", "f4E2M1FN[2] = [-6, 0.5]"),
    ],
)
def test_a_literal_takes_its_arguments_type(cli, identity, type, literal, printed):
    assert cli("run", "-", literal, stdin=identity(type).encode()) == f"result0: {printed}\n"


@pytest.mark.parametrize(
    "type, array, printed",
    [
        ("f8E5M2", np.array([1.5], ml_dtypes.float8_e5m2), "f8E5M2[1] = [1.5]"),
        ("complex<f32>", np.array([1 + 2j], ">c8"), "c64[1] = [1+2j]"),
    ],
)
def test_npy_of_unusual_types(cli, identity, type, array, printed):
    np.save("x", array)
    assert cli("run", "-", "x.npy", stdin=identity(f"1x{type}").encode()) == f"result0: {printed}\n"


def test_a_large_result_is_abridged(cli, identity):
    np.save("x", np.arange(2000, dtype=np.int32))
    printed = cli("run", "-", "x.npy", stdin=identity("?xi32").encode())
    assert printed == "result0: i32[2000] = [0, 1, 2, ..., 1997, 1998, 1999]\n"


@pytest.mark.parametrize(
    "type, array",
    [
        ("f64", np.array(2.5)),
        ("0x3xi16", np.zeros((0, 3), np.int16)),
        ("3xi1", np.array([True, False, True])),
        ("2xbf16", np.array([1.5, -2], ml_dtypes.bfloat16)),
        ("2xf8E4M3FN", np.array([1.5, -2], ml_dtypes.float8_e4m3fn)),
        ("3xi4", np.array([7, -8, -1], ml_dtypes.int4)),
        ("2xcomplex<f64>", np.array([1.5 + 3j, -2j])),
        ("2x3x4xui8", np.asfortranarray(np.arange(24, dtype=np.uint8).reshape(2, 3, 4))),
        ("?xf32", np.arange(1_000_000, dtype=np.float32)),
    ],
)
def test_results_are_saved_for_numpy(cli, identity, type, array):
    np.savez("in", array)
    Path("out.npz").write_text("an older file")
    assert cli("run", "-", "in.npz", "-o", "out.npz", stdin=identity(type).encode()) == ""
    with np.load("out.npz") as saved, np.load("in.npz") as given:
        assert saved.files == ["result0"]
        assert saved["result0"].dtype == given["arr_0"].dtype
        assert saved["result0"].shape == array.shape
        assert saved["result0"].tobytes() == array.tobytes()
    assert sorted(os.listdir()) == ["in.npz", "out.npz"]


def test_a_closed_pipe_is_no_failure(cli, sums):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([cli.path, "inspect", sums], stdout=writer).returncode == 0
    os.close(writer)


@pytest.mark.parametrize(
    "words, shape",
    [
        ([], "[4, 16]"),
        (["--size", "batch=2", "--size", "length=500"], "[2, 500]"),
        (["--size", "length=3", VALUES.tolist()], "[2, 3]"),
    ],
)
def test_bench_invents_missing_inputs(cli, sums, words, shape):
    lines = cli("bench", sums, "--seconds", 0, "--threads", 3, *words).splitlines()
    assert lines[0] == f"main(f32{shape}, i32{shape}) on 3 threads"
    assert re.fullmatch(r"median \S+ .?s, middle half .*, over 5 calls", lines[1])


def test_bench_reports_each_kernel(cli, sums):
    report = cli("bench", sums, "--seconds", 0, "--trace", "trace.json")
    names = {kernel["name"] for kernel in cli.json("inspect", sums)["kernels"]}
    assert names
    _, kernels, lines = (
        [row.split() for row in t.splitlines()[1:-1]] for t in report.split("\n\n")
    )
    assert {row[4] for row in kernels} == names
    assert {row[4] for row in lines} == {row[-1] for row in kernels}
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert {event["name"] for event in events} == names


def test_threads_come_from_the_environment(cli, sums, monkeypatch):
    monkeypatch.setenv("PLAIT_THREADS", "7")
    assert "on 7 threads" in cli("bench", sums, "--seconds", 0)


def test_inspect(cli, sums):
    text = cli("inspect", sums)
    assert SIGNATURE in text
    assert "length = 1..512, typically 16" in text

    facts = cli.json("inspect", sums)
    assert (facts["format_version"], facts["modules"], facts["runs_here"]) == (1, [], True)
    assert facts["file_bytes"] == sums.stat().st_size > facts["weight_bytes"]
    assert facts["scratch_bytes"] >= 0
    (main,) = facts["functions"]
    assert main["arguments"][1] == {
        "name": "mask",
        "dtype": "i32",
        "shape": ["batch", "length"],
        "sharding": None,
    }
    assert main["results"][0]["shape"] == ["batch"]
    assert main["bounds"]["batch"] == {"min": 1, "typical": 4, "max": 32}


def test_inspect_gives_null_for_what_has_no_bound(cli, identity):
    cli("compile", "-", "-o", "a.plait", stdin=identity("?x3xf32").encode())
    (main,) = cli.json("inspect", "a.plait")["functions"]
    assert main["arguments"][0]["shape"] == ["arg0.0", 3]
    assert main["bounds"]["arg0.0"]["max"] is None


def test_any_machine_compiles_and_inspects_for_any_processor(cli, identity):
    cli("compile", "-", "--cpu", "x86-64-v4", "-o", "a.plait", stdin=identity("3xf32").encode())
    (variant,) = cli.json("inspect", "a.plait")["variants"]
    assert "avx512f" in variant["features"]


@pytest.mark.parametrize(
    "factor, total, flags, needed",
    [
        ("f32", "f32", ["--cpu=znver4"], set()),
        ("i8", "i32", ["--cpu=znver4"], {"avx512vnni"}),
        ("i8", "i32", ["--cpu=alderlake"], {"avxvnni"}),
        ("i8", "i32", ["--cpu=x86-64-v4"], set()),
        ("bf16", "f32", ["--cpu=znver4"], set()),
        ("bf16", "f32", ["--cpu=znver4", "--flush-subnormals"], {"avx512bf16"}),
    ],
)
def test_a_file_needs_only_the_dot_products_that_it_uses(cli, factor, total, flags, needed):
    x, y = f"tensor<32x32x{factor}>", f"tensor<32x32x{total}>"
    program = f"""func.func @main(%x: {x}) -> {y} {{
      %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : ({x}, {x}) -> {y}
      return %0 : {y}
    }}"""
    cli("compile", "-", *flags, "-o", "a.plait", stdin=program.encode())
    (variant,) = cli.json("inspect", "a.plait")["variants"]
    assert {"avx512vnni", "avxvnni", "avx512bf16"} & set(variant["features"]) == needed


def test_help_and_version(cli):
    assert re.fullmatch(r"plait \d+\.\d+\.\d+\n", cli("--version"))
    assert "inspect" in cli("--help")
    assert "--bound" in cli("run", "--help")


def test_npy_from_python_2(cli, sums):
    np.save("a", VALUES)
    rows, columns = VALUES.shape
    shape = f"({rows}, {columns}), }}  ".encode()
    old = Path("a.npy").read_bytes().replace(shape, f"({rows}L, {columns}L), }}".encode())
    assert b"L, " in old and cli("run", sums, "-", MASK.tolist(), stdin=old) == SUMS


def test_the_one_narrow_float_that_npy_names(cli, identity):
    np.save("a", np.array([1, 2], ml_dtypes.float8_e5m2))
    assert "[1, 2]" in cli("run", "-", "a.npy", stdin=identity("2xf8E5M2").encode())
    other = identity("2xf8E4M3FN").encode()
    assert "has element type f8E5M2" in cli("run", "-", "a.npy", stdin=other, status=1)
