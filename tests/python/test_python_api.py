"""The Python package, on good input."""

import array
import ctypes
import os
import subprocess
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plait

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)
MASK = np.array([[1, 0, 1], [0, 1, 1]], np.int32)


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def run_python(code):
    outcome = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    return outcome.stdout


def test_every_form_of_program(exported, tmp_path):
    (tmp_path / "program").write_bytes(exported.serialize())
    forms = [exported.serialize(), exported.mlir_module_serialized, exported.mlir_module()]
    for program in [exported, tmp_path / "program", *forms]:
        results = plait.compile(program)(VALUES, MASK)
        assert type(results) is tuple
        assert_array_equal(results, np.float32([[2, 9]]), strict=True)


def test_an_executable_describes_itself(compiled, exported):
    signature = "main(values: f32[batch, length], mask: i32[batch, length]) -> f32[batch]"
    assert compiled.signature == signature
    assert repr(compiled) == f"<plait.Executable {signature}>"
    assert compiled.bounds == {"batch": (1, 32), "length": (1, 512)}
    assert plait.compile(exported, opt_level=0, target=["cpu"]).bounds["batch"] == (1, None)


class Pair(NamedTuple):
    low: jax.Array
    high: jax.Array


@pytest.mark.parametrize(
    "stage", [lambda f, *a: jax.export.export(f)(*a), lambda f, *a: f.lower(*a)]
)
def test_jax_functions_keep_all_their_arguments_and_only_those(stage):
    captured = np.linspace(0, 1, 1000, dtype=np.float32)

    @jax.jit
    def function(unused, pair, key):
        noise = jax.random.normal(jax.random.wrap_key_data(key), (1000,))
        return Pair(jax.scipy.special.erf(pair.low * captured), noise + pair.high)

    arguments = (MASK, Pair(np.float32(2), np.float32(3)), np.uint32([0, 7]))
    results = plait.compile(stage(function, *arguments))(*jax.tree.leaves(arguments))
    assert_allclose(results, function(*arguments), rtol=1e-5, atol=1e-5)


def test_save_and_load(sums):
    for file in (sums, str(sums), sums.read_bytes(), bytearray(sums.read_bytes())):
        assert_array_equal(plait.load(file, threads=2)(VALUES, MASK), [[2, 9]])


def test_loading_needs_neither_jax_nor_the_compiler(sums):
    printed = run_python("""
import sys, numpy as np, plait
sums = plait.load("sums.plait")
print(sums(np.ones((1, 3), "f4"), np.ones((1, 3), "i4"))[0])
maps = open("/proc/self/maps").read()
print("jax" in sys.modules, "libplait_compiler" in maps, "libLLVM" in maps)
""")
    assert printed == "[3.]\nFalse False False\n"


def test_the_compiler_can_be_loaded_before_jax(identity):
    printed = run_python(f"""
import plait
print(plait.compile({identity("i32")!r})(3)[0])
import jax
print(jax.jit(abs)(-4), plait.compile(jax.jit(abs).lower(1))(-5)[0])
""")
    assert printed == "3\n4 5\n"


def unaligned(values):
    return np.frombuffer(b"x" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        unaligned,
        jnp.asarray,
        memoryview,
        OnlyDLPack,
        lambda x: x.astype(">f4"),
        lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: OnlyDLPack(np.asfortranarray(x)),
        lambda x: memoryview(np.asfortranarray(x)),
        lambda x: memoryview(array.array("f", x.flat)).cast("B").cast("f", x.shape),
    ],
)
def test_arguments_of_any_kind_and_layout(compiled, disguise):
    mask = np.broadcast_to(np.int32([1, 0, 2]), (2, 3))
    assert_array_equal(compiled(disguise(VALUES), mask), [[4, 13]])


TYPES = {"i1": np.bool_, "bf16": ml_dtypes.bfloat16}
TYPES |= {f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)}
TYPES |= {f"ui{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)}
TYPES |= {f"f{bits}": np.dtype(f"float{bits}").type for bits in (16, 32, 64)}
TYPES |= {"complex<f32>": np.complex64, "complex<f64>": np.complex128}
TYPES |= {"i4": ml_dtypes.int4, "ui2": ml_dtypes.uint2, "f4E2M1FN": ml_dtypes.float4_e2m1fn}
TYPES |= {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}


@pytest.mark.parametrize("name, scalar", TYPES.items())
def test_scalars_of_every_type(identity, name, scalar):
    function = plait.compile(identity(name))
    with jax.enable_x64(True):
        for one in (scalar(1), np.ones((), scalar), jnp.ones((), scalar), scalar(1).item()):
            (result,) = function(one)
            assert type(result) is np.ndarray
            assert_array_equal(result, np.ones((), scalar), strict=True)


def test_empty_arrays_and_bytes(identity):
    empty = np.zeros((0, 3), np.float32)
    assert_array_equal(plait.compile(identity("0x3xf32"))(empty)[0], empty, strict=True)
    assert_array_equal(plait.compile(identity("?xui8"))(b"ab"), [[97, 98]])


@pytest.mark.parametrize("disguise", [np.asarray, memoryview, OnlyDLPack])
def test_dense_arguments_are_neither_copied_nor_kept(compiled, disguise):
    values, mask = np.ones((32, 512), np.float32), np.ones((32, 512), np.int32)
    tracemalloc.start()
    compiled(disguise(values), mask)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 2

    alive = weakref.ref(values)
    del values
    assert alive() is None


def test_calls_from_many_threads(compiled):
    def work(length):
        values, mask = np.ones((32, length), np.float32), np.ones((32, length), np.int32)
        return all((compiled(values, mask)[0] == length).all() for _ in range(100))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(1, 512, 16)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_after_fork(exported):
    function = plait.compile(exported, threads=2)
    arguments = np.ones((500, 2000), np.float32), np.ones((500, 2000), np.int32)
    function(*arguments)
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if (function(*arguments)[0] == 2000).all() else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("element, fits, too_far", [("i4", -8, 8), ("ui4", 15, -1), ("i2", 1, 100)])
def test_a_python_integer_never_wraps(identity, element, fits, too_far):
    function = plait.compile(identity(element))
    assert function(fits)[0] == fits
    with pytest.raises(plait.ArgumentError, match=f"is {too_far}, which is no value of"):
        function(too_far)


@pytest.mark.parametrize("element, items", [("complex<f32>", [1.5, 2]), ("ui64", [1, 2**63 + 1])])
def test_a_list_takes_the_arguments_type(identity, element, items):
    assert plait.compile(identity(f"2x{element}"))(items)[0].tolist() == items


def test_a_capsule_is_checked_like_its_array(identity):
    x = np.arange(8, dtype=np.float32)[::2]
    assert plait.compile(identity("4xf32"))(x.__dlpack__())[0].tolist() == [0, 2, 4, 6]
    packed = jax.numpy.array([1, 2, 3, 4], "float4_e2m1fn").__dlpack__()
    with pytest.raises(plait.ArgumentError, match="has packed elements"):
        plait.compile(identity("4xf4E2M1FN"))(packed)


def test_a_capsule_of_a_later_dlpack_is_not_read(identity):
    function, x = plait.compile(identity("2xf32")), np.float32([1, 2])
    assert function(x.__dlpack__(max_version=(1, 0)))[0].tolist() == [1, 2]
    capsule = x.__dlpack__(max_version=(1, 0))
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    ctypes.c_uint32.from_address(address).value = 2
    with pytest.raises(plait.ArgumentError, match="DLPack 2; Plait reads versions 0 and 1"):
        function(capsule)
