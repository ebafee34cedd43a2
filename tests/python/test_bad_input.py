"""Bad input is refused with its cause, by the command and by the package alike."""

import io
import os
import pickle
import re
import resource
from pathlib import Path

import jax
import numpy as np
import pytest
import safetensors.numpy
from exporting import export

import plait

UNSUPPORTED = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.custom_call @mystery(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""
MISMATCHED = """func.func @main(%x: tensor<4xf32>, %y: tensor<5xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %x, %y : (tensor<4xf32>, tensor<5xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""


def floats(*shape):
    return np.ones(shape, np.float32)


def integers(*shape):
    return np.ones(shape, np.int32)


def saved(save, *arguments, **named):
    stream = io.BytesIO()
    save(stream, *arguments, **named)
    return stream.getvalue()


def raises(kind, text):
    assert issubclass(kind, plait.Error)
    return pytest.raises(kind, match=re.escape(text))


# Programs and options


@pytest.mark.parametrize(
    "program, cause",
    [
        (UNSUPPORTED.encode(), r"program:2:\d+: error: .*mystery"),
        (UNSUPPORTED.replace("custom_call @mystery", "frob").encode(), r"stablehlo\.frob"),
        (MISMATCHED.encode(), r"program:2:\d+: error: .*stablehlo\.add"),
        (MISMATCHED[:100].encode(), r"program:2:\d+: error: "),
        (b"", "has no function"),
        (b"\x08\0\0\0" + bytes(range(200)), "damaged"),
    ],
)
def test_a_bad_program_leaves_the_output_as_it_was(cli, program, cause):
    Path("program").write_bytes(program)
    Path("old.plait").write_text("precious")
    assert re.search(cause, cli("compile", "program", "-o", "old.plait", status=1))
    assert Path("old.plait").read_text() == "precious"
    assert sorted(os.listdir()) == ["old.plait", "program"]
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(Path("program"))


HLO = jax.jit(lambda x: -x).lower(1.0).as_text("hlo").encode()
# How each library starts its files.
ONNX = b"\x08\x0a\x12\x07pytorch\x1a\x052.9.0:\x8a\x01\x0a"
SAVED_MODEL = b"\x08\x01\x12\xa5\x4e\x0a\xc4\x0b"
LITE = b"\x1c\0\0\0TFL3\x14\0"


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("model", ONNX, "an ONNX model, not StableHLO; export .* jax.export"),
        ("model", HLO, r"XLA's HLO text, not StableHLO; .*as_text\(\)"),
        ("model", SAVED_MODEL, "a TensorFlow SavedModel, not .*tf-to-stablehlo-translate"),
        ("model/saved_model.pb", SAVED_MODEL, "a TensorFlow SavedModel, not StableHLO"),
        ("model", LITE, r"a LiteRT \(TensorFlow Lite\) model, not StableHLO"),
    ],
    ids=["onnx", "hlo", "saved_model.pb", "folder", "lite"],
)
def test_a_model_in_another_format(cli, name, content, cause):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    for words in ["compile", "model", "-o", "a.plait"], ["run", "model"]:
        assert re.match(f"{name}: error: the program is {cause}", cli(*words, status=1))
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(Path("model"))


def test_text_with_elided_constants():
    weights = np.arange(100, dtype=np.float32)
    module = export(lambda x: x * weights, floats(100)).mlir_module()
    elided = re.sub(r"dense<.{100,}?> :", "dense_resource<__elided__> :", module)
    with raises(plait.CompileError, "print it without eliding large constants"):
        plait.compile(elided)


def test_a_bound_for_no_symbol(cli, exported):
    words = "compile", "-", "--bound", "bacth=1..4", "-o", "a.plait"
    assert "bacth" in cli(*words, stdin=exported.serialize(), status=1)
    with raises(plait.CompileError, "bacth"):
        plait.compile(exported, bounds={"bacth": (1, 4)})


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "expected a command"),
        (["frobnicate"], "frobnicate"),
        (["compile", "program"], "--output is required"),
        (["compile", "program", "-o", "program"], "would overwrite the program"),
        (["compile", "program", "-o", "-"], "cannot be '-'"),
        (["compile", "program", "-o", "a", "--bound", "n=5"], "n=5"),
        (["compile", "program", "-o", "a", "-O7"], "'7'"),
        (["run", "program", "--thread", "2"], "unknown option --thread"),
        (["run", "program", "--threads", "0"], "--threads"),
        (["run", "sums.plait", "-O0"], "sums.plait is already compiled"),
        (["bench", "sums.plait", "--size", "batch"], "--size takes NAME=N, but got 'batch'"),
    ],
)
def test_a_wrong_command_line(cli, sums, identity, words, cause):
    Path("program").write_text(identity("f32"))
    assert cause in cli(*words, status=2)


@pytest.mark.parametrize(
    "options, cause",
    [
        (dict(opt_levle=0), "opt-levle"),
        (dict(target="abacus"), "abacus"),
        (dict(bounds={"batch": 4}), "the bound of batch is 4"),
        (dict(bounds=[(1, 4)]), "bounds is [(1, 4)]"),
        (dict(bounds={"batch": (1, 2.5)}), "2.5"),
        (dict(threads=0), "threads is 0"),
    ],
)
def test_a_wrong_keyword(exported, options, cause):
    with raises(plait.ArgumentError, cause):
        plait.compile(exported, **options)


def test_a_wrong_thread_count_in_the_environment(cli, sums, monkeypatch):
    monkeypatch.setenv("PLAIT_THREADS", "many")
    assert "PLAIT_THREADS is 'many'" in cli("bench", sums, status=1)
    with raises(plait.ArgumentError, "PLAIT_THREADS is 'many'"):
        plait.load(sums)


def test_things_that_are_no_program_or_path(cli, sums):
    assert "already compiled" in cli("compile", sums, "-o", "b.plait", status=1)
    with raises(plait.ArgumentError, "cannot compile an object of type function"):
        plait.compile(lambda x: x)
    with raises(plait.ArgumentError, "expected a path, but got an object of type int"):
        plait.load(3)
    with raises(plait.ArgumentError, "null character"):
        plait.load("sums.plait\0")


# Arguments


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([floats(2, 3)], "main takes 2 arguments, but got 1"),
        ([floats(2, 3), integers(2, 3), floats()], "main takes 2 arguments, but got 3"),
        (
            [np.ones((2, 3), bool), integers(2, 3)],
            "argument 0 (values) has element type bool; sums.plait expects f32[batch, length]",
        ),
        (
            [floats(2, 3), integers(6)],
            "argument 1 (mask) has rank 1; sums.plait expects rank 2: i32[batch, length]",
        ),
        (
            [floats(2, 700), integers(2, 700)],
            "argument 0 (values) has length = 700 in dimension 1; sums.plait allows 1..512",
        ),
        (
            [floats(0, 3), integers(0, 3)],
            "argument 0 (values) has batch = 0 in dimension 0; sums.plait allows 1..32",
        ),
        (
            [floats(2, 3), integers(2, 4)],
            "argument 1 (mask) has size 4 in dimension 1; sums.plait expects length = 3, "
            "because argument 0 (values) has length = 3 in dimension 1",
        ),
    ],
)
def test_arguments_that_do_not_fit(cli, sums, arguments, message):
    np.savez("in", *arguments)
    Path("out.npz").write_text("precious")
    assert cli("run", sums, "in.npz", "-o", "out.npz", status=1).startswith(f"error: {message}")
    assert Path("out.npz").read_text() == "precious"

    function = plait.load(sums)
    with raises(plait.ArgumentError, message):
        function(*arguments)
    assert function(floats(1, 3), integers(1, 3))[0] == 3


def test_static_sizes_multiples_and_constraints():
    function = plait.compile(export(lambda x: -x, "2*n, m, 3", constraints=["m >= n"]))
    with raises(plait.ArgumentError, "has size 4 in dimension 2; the executable expects 3"):
        function(floats(2, 1, 4))
    with raises(plait.ArgumentError, "2*n = 5 in dimension 0; the executable needs a multiple of"):
        function(floats(5, 9, 3))
    with pytest.raises(plait.ArgumentError, match="does not allow .*n = 4.*m >= n"):
        function(floats(8, 3, 3))


def deleted():
    array = jax.numpy.ones((), np.int8)
    array.delete()
    return array


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: {1}, "is of type set"),
        (lambda: None, "is of type NoneType"),
        (lambda: 1.5, "is 1.5, which is no value of i8"),
        (lambda: 300, "is 300, which is no value of i8"),
        (lambda: np.array("a"), "has element type <U1"),
        (lambda: np.longdouble(1), "has element type float128"),
        (lambda: 1j, "is 1j, which is no value of i8"),
        (deleted, "does not hand out its memory"),
    ],
)
def test_objects_that_are_no_argument(identity, make, cause):
    with raises(plait.ArgumentError, cause):
        plait.compile(identity("i8"))(make())


@pytest.mark.parametrize(
    "literal, cause",
    [
        ("[[1,2],[3]]", "is ragged: it has items of the shapes [2] and [1]"),
        ("[[1,2]", "is malformed: expected ',' or ']'"),
        ("[[1,,2]]", "is malformed: expected a value at ',2]]'"),
        ("[[1]]]", "is malformed: expected its end"),
        ("[" * 10_000, "is malformed"),
        ("[[1.5]]", "has 1.5, which is no value of i32"),
        ("[[2147483648]]", "has 2147483648, which is no value of i32"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_literal(cli, sums, literal, cause):
    report = cli("run", sums, "[[1]]", literal, status=1)
    assert report.startswith(f"error: the literal for argument 1 (mask) {cause}")


@pytest.mark.parametrize(
    "type, literal",
    [("i4", "8"), ("f4E2M1FN", "nan"), ("f8E4M3FN", "inf"), ("f8E8M0FNU", "-1"), ("f32", "1j")],
)
def test_a_literal_that_its_type_lacks(cli, identity, type, literal):
    report = cli("run", "-", literal, stdin=identity(type).encode(), status=1)
    assert f"has {literal}, which is no value of {type}" in report


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"1,2,3\n", "in is not a .npy, .npz or .safetensors file"),
        (saved(np.save, floats(2, 3))[:-1], "in is truncated"),
        (saved(np.save, floats(2, 3))[:9], "in is truncated"),
        (saved(np.save, floats(2, 3)).replace(b"(2,", b"(x,"), "has no valid shape"),
        (saved(np.save, floats(2, 3)).replace(b"PY\1\0", b"PY\1\7"), "has .npy version 1.7"),
        (saved(np.save, np.array([None])), "in has NumPy's element type '|O'"),
        (pickle.dumps(floats(2, 3)), "in is not a .npy, .npz or .safetensors file"),
        (saved(np.savez, np.array([None])), "has NumPy's element type '|O'"),
        (saved(np.savez, floats(2, 3))[:-30], "in is damaged"),
        (saved(np.savez, floats(2, 3)).replace(b"\x80\x3f", b"\0\0"), "in is damaged: CRC"),
        (saved(np.savez, values=floats(1, 1), msak=integers(1, 1)), "in holds 'msak'"),
        (saved(np.savez, values=floats(1, 1), arg0=floats(1, 1)), "(values) a second time"),
        (saved(np.savez, mask=integers(1, 1)), "argument 0 (values) is missing"),
        (safetensors.numpy.save(dict(values=floats(2, 3)))[:-1], "values in in is truncated"),
        (safetensors.numpy.save(dict(values=floats(2, 3)))[:20], "in is truncated"),
        (safetensors.numpy.save(dict(a=floats(2))).replace(b"[2]", b"[3]"), "do not fit f32[3]"),
        (safetensors.numpy.save(dict(a=floats(2))).replace(b"F32", b"X32"), "element type X32"),
        (saved(np.save, np.zeros((1, 1), "V1")), "one-byte type that NumPy lacks; expected f32"),
        (safetensors.numpy.save(dict(a=floats(1, 1), b=integers(1, 1))), "in holds 'a'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_input_file(cli, sums, content, cause):
    Path("in").write_bytes(content)
    assert cause in cli("run", sums, "in", status=1)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--size", "batch=33"], "batch = 33 is out of range; sums.plait allows 1..32"),
        (["--size", "n=3"], "--size names 'n', but main has the symbols batch, length"),
        (["--size", "batch=3", "[[1]]"], "--size says batch = 3, but the inputs have batch = 1"),
    ],
)
def test_a_bad_size_for_bench(cli, sums, words, cause):
    assert cli("bench", sums, *words, status=1) == f"error: {cause}\n"


def test_a_result_too_large_for_memory(cli):
    to_cube = export(lambda x: jax.numpy.broadcast_to(x, 3 * x.shape), "n")
    Path("program").write_bytes(to_cube.serialize())
    np.save("x", floats(500_000))
    assert "cannot allocate" in cli("run", "program", "x.npy", status=1)
    with raises(plait.OutOfMemoryError, "cannot allocate"):
        plait.compile(Path("program"))(floats(500_000))


# Files


def test_a_missing_file(cli, sums):
    message = "cannot open absent: No such file or directory"
    for words in (["compile", "-o", "a"], ["run"], ["bench"], ["inspect"], ["run", sums]):
        assert cli(*words, "absent", status=1) == f"error: {message}\n"
    for action in (plait.compile, plait.load):
        with raises(plait.FileError, message):
            action(Path("absent"))


@pytest.mark.parametrize(
    "damage, kind, cause",
    [
        (lambda b: b"", plait.FileError, "is empty"),
        (lambda b: b[:-1], plait.FileError, "is truncated"),
        (lambda b: b"?" + b[1:], plait.FileError, "is not a Plait executable"),
        (lambda b: b.replace(b"batch", b"botch"), plait.FileError, "is damaged: the checksum of"),
        (lambda b: b[:-1] + bytes([b[-1] ^ 1]), plait.FileError, "is damaged: the checksum of"),
        (lambda b: b[:8] + b"\x63" + b[9:], plait.UnsupportedError, "has format version 99"),
    ],
)
def test_a_damaged_executable(cli, sums, damage, kind, cause):
    sums.write_bytes(damage(sums.read_bytes()))
    for command in ("run", "bench", "inspect"):
        assert cli(command, sums, status=1).startswith(f"error: sums.plait {cause}")
    with raises(kind, f"sums.plait {cause}"):
        plait.load(sums)


def test_an_output_in_a_missing_folder(cli, compiled, identity):
    Path("program").write_text(identity("f32"))
    for words in (["compile", "program"], ["run", "program", 1]):
        assert "cannot write no/file: " in cli(*words, "-o", "no/file", status=1)
    with raises(plait.FileError, "cannot write no/file: No such file or directory"):
        compiled.save("no/file")


def test_a_write_that_fails_halfway_leaves_the_old_file(cli, identity):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    Path("program").write_text(identity("f32"))
    Path("old").write_text("precious")
    for words in (["compile", "program"], ["run", "program", 1]):
        assert "File too large" in cli(*words, "-o", "old", status=1, preexec_fn=limit_files)
        assert Path("old").read_text() == "precious"
        assert sorted(os.listdir()) == ["old", "program"]
