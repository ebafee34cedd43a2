"""Some of the other tests again, on code for AArch64 that a cross-built runtime runs under QEMU."""

import fcntl
import io
import itertools
import math
import subprocess

import jax
import numpy as np
import pytest
import test_contractions
import test_control_flow
import test_maps
import test_reductions
import test_sorts
from checkout import BUILD, ROOT

import plait

FOLDER = BUILD / "aarch64"


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    """The command that runs a file."""
    FOLDER.mkdir(exist_ok=True)
    options = ["--toolchain", ROOT / "cmake/aarch64.cmake", "-DPLAIT_COMPILER=OFF"]
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["cmake", "-S", ROOT, "-B", FOLDER, "-GNinja", *options], check=True)
        subprocess.run(["cmake", "--build", FOLDER], check=True)
    runner = tmp_path_factory.mktemp("aarch64") / "run"
    clang = ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld", f"-I{ROOT}/include"]
    library = [f"-L{FOLDER}/lib", f"-Wl,-rpath,{FOLDER}/lib", "-lplait_runtime"]
    subprocess.run([*clang, ROOT / "tests/cross/run.c", *library, "-o", runner], check=True)
    return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", runner]


@pytest.fixture
def emulated(emulator, tmp_path, monkeypatch):
    """Makes `plait.compile` give functions that run in the emulator."""
    files = (tmp_path / f"{number}.plait" for number in itertools.count())
    compile_here = plait.compile

    def compile(program, **options):
        executable = compile_here(program, cpu="aarch64", **options)
        executable.save(file := next(files))

        def call(*arguments):
            given = b"".join(np.int64(x.shape).tobytes() + x.tobytes() for x in arguments)
            output = io.BytesIO(subprocess.check_output([*emulator, file], input=given))

            def read(dtype, shape):
                size = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
                return np.frombuffer(output.read(size), dtype).reshape(shape)

            dtypes = [dtype for _, dtype in executable._file.results(0)]
            return [read(dtype, read(np.int64, read(np.int32, [1]))) for dtype in dtypes]

        return call

    monkeypatch.setattr(plait, "compile", compile)


TESTS = [
    test_contractions.test_integers_in_pairs,
    test_contractions.test_narrow_weights,
    test_control_flow.test_scans_and_whiles,
    test_maps.test_transpositions_in_bands,
    test_reductions.test_rows,
    test_sorts.test_top_k,
]


@pytest.mark.parametrize("test", TESTS)
def test_again(emulated, test):
    test()


def test_subnormals(emulated):
    x = np.float32([1e-38, 1])
    halve = jax.export.export(jax.jit(lambda x: x / 2))(x)
    assert plait.compile(halve)(x)[0].tolist() == (x / 2).tolist()
    assert plait.compile(halve, flush_subnormals=True)(x)[0].tolist() == [0, 0.5]


def test_another_architecture_is_refused_by_name(identity):
    executable = plait.compile(identity("f32"), cpu="aarch64")
    with pytest.raises(plait.Error, match="architecture aarch64, but this machine is x86_64"):
        executable(np.float32(1))
