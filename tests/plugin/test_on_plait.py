"""Unchanged JAX on the plugin. tests/python/test_plugin.py runs this with JAX_PLATFORMS=plait."""

import gc
import threading
import weakref
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify, io_callback, sparse
from jax.extend.backend import get_backend, get_compile_options
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(0).standard_normal((6, 6)).astype(np.float32)


def on_xla(function, *arguments):
    with jax.default_device(jax.devices("cpu")[0]):
        return function(*arguments)


def aligned(array):
    room = np.zeros(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def test_it_is_the_default():
    assert jax.default_backend() == "plait"
    assert (jnp.ones(3) + 1).devices() == {jax.devices()[0]}


PROGRAMS = {
    "eager": lambda x: jnp.tanh(x) @ x.T + x[1, ::-1],
    "grad": jax.jit(jax.grad(lambda x: jax.nn.logsumexp(x @ x))),
    "vmap": jax.vmap(lambda row: lax.scan(lambda c, v: (c * v, c), 1.0, row)),
    "random": lambda x: jax.random.normal(jax.random.split(jax.random.key(7))[1], x.shape),
    "rbg": lambda x: jax.random.bits(jax.random.key(7, impl="rbg"), x.shape),
    "special": lambda x: jax.scipy.special.gammaln(x * x) + jax.scipy.special.erf(x),
    "solve": lambda x: (jnp.linalg.solve(x, x.T), jnp.linalg.slogdet(x), jnp.linalg.pinv(x)),
    "factor": lambda x: (jnp.linalg.qr(x), jnp.linalg.cholesky(x @ x.T), jnp.linalg.svd(x)),
    "spectra": lambda x: (jnp.linalg.eig(x), jnp.linalg.eigh(x), jax.scipy.linalg.schur(x)),
    "fft": jnp.fft.rfft2,
}


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_xla(name, wide):
    with jax.enable_x64(wide):
        x, tolerance = (X.astype(np.float64), 1e-11) if wide else (X, 1e-4)
        got, want = PROGRAMS[name](jnp.asarray(x)), on_xla(PROGRAMS[name], x)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert ours.device.platform == "plait" and ours.dtype == theirs.dtype
        assert_allclose(ours, theirs, tolerance, tolerance)


@pytest.mark.parametrize("dtype", [bool, ml_dtypes.int4, ml_dtypes.bfloat16, np.complex64])
def test_any_strides_cross(dtype):
    x = np.arange(24).reshape(2, 3, 4).astype(dtype)
    views = [x, x.T, x[::-1, :, ::2], np.broadcast_to(x[0, 0], (3, 4)), x[:0], x[1, 2, 3]]
    for view in views:
        assert_array_equal(jax.device_put(view), view, strict=True)


def test_unaligned_and_read_only_arrays_cross():
    x = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1)
    assert_array_equal(-jnp.asarray(x), -X.ravel())


def test_numpy_shares_memory_both_ways():
    x = aligned(X)
    array, alive = jax.device_put(x), weakref.ref(x)
    assert np.shares_memory(np.asarray(array), x)
    del x
    assert_array_equal(array + 0, X)
    del array
    jnp.zeros(1), gc.collect()
    assert alive() is None

    result = jnp.asarray(X) + 1
    view = np.asarray(result)
    assert view.ctypes.data == result.unsafe_buffer_pointer()
    result.delete()
    assert_array_equal(view, X + 1)


def test_dlpack_shares_memory_both_ways():
    array = jnp.asarray(X) + 1
    assert np.from_dlpack(array).ctypes.data == array.unsafe_buffer_pointer()
    x = aligned(X)
    imported = jnp.from_dlpack(x)
    assert imported.device.platform == "plait"
    assert imported.unsafe_buffer_pointer() == x.ctypes.data


@pytest.mark.parametrize("function", [jnp.sin, jnp.sum])
@pytest.mark.filterwarnings("ignore:Some donated buffers")
def test_donation(function):
    x, y = jnp.asarray(X) + 0, jnp.asarray(X) + 0
    result = jax.jit(lambda a, b: function(a * b), donate_argnums=0)(x, y)
    assert_allclose(result, function(X * X), 1e-5)
    assert not y.is_deleted()
    if function is jnp.sin:
        with pytest.raises((RuntimeError, ValueError), match="deleted"):
            x + 1


def test_memory_analysis():
    stats = jax.jit(lambda x: jnp.sort(x)[0]).lower(X).compile().memory_analysis()
    assert (stats.argument_size_in_bytes, stats.output_size_in_bytes) == (X.nbytes, X[0].nbytes)
    assert stats.temp_size_in_bytes >= X.nbytes


@pytest.mark.parametrize("ordered", [False, True])
def test_debug_print(capsys, ordered):
    say = partial(jax.debug.print, ordered=ordered)

    @jax.jit
    def function(n):
        say("start")
        lax.fori_loop(0, n, lambda i, _: lax.cond(i % 2, lambda: say("{}", i), lambda: None), None)
        lax.while_loop(lambda i: (say("test {}", i), i < 1)[1], lambda i: i + 1, 0)

    function(4), function(2)
    jax.effects_barrier()
    want = "start,1,3,test 0,test 1,start,1,test 0,test 1"
    assert capsys.readouterr().out.splitlines() == want.split(",")


def test_callbacks():
    log = []

    def step(total, x):
        io_callback(lambda value: log.append(float(value)), None, total, ordered=True)
        return total + jax.pure_callback(np.square, x, x), None

    assert jax.jit(lambda xs: lax.scan(step, 0.0, xs)[0])(jnp.arange(4.0)) == 14
    assert log == [0, 0, 1, 5]
    roots = jax.vmap(lambda x: jax.pure_callback(np.sqrt, x, x, vmap_method="sequential"))
    assert roots(jnp.array([4.0, 9.0])).tolist() == [2, 3]


def test_a_library_that_emits_its_own_callback():
    matrix = sparse.BCSR.fromdense(jnp.diag(jnp.array([2.0, 4.0])))
    solution = sparse.linalg.spsolve(matrix.data, matrix.indices, matrix.indptr, jnp.ones(2))
    assert solution.tolist() == [0.5, 0.25]


def test_a_failing_callback():
    def fail(x):
        raise KeyError("no such thing")

    with pytest.raises(jax.errors.JaxRuntimeError, match="KeyError: 'no such thing'"):
        jax.jit(lambda x: jax.pure_callback(fail, x, x))(X)
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"float32\[6\]; expected float32\[6, 6\]"):
        jax.pure_callback(lambda x: x[0], X, X)
    assert jnp.ones(2).sum() == 2


def test_run_time_checks():
    def logarithm(x):
        checkify.check(x > 0, "{} is not positive", x)
        return jnp.log(x)

    checked = jax.jit(checkify.checkify(logarithm))
    assert checked(1.0)[0].get() is None
    assert "-2.0 is not positive" in checked(-2.0)[0].get()

    guarded = eqx.filter_jit(lambda x: eqx.error_if(x, x < 0, "it is negative"))
    assert guarded(jnp.array(3)) == 3
    with pytest.raises(eqx.EquinoxRuntimeError, match="it is negative"):
        guarded(jnp.array(-3))


def test_refusals_carry_the_message():
    with pytest.raises(jax.errors.JaxRuntimeError, match="test_on_plait.py.*'mystery' is unknown"):
        jax.ffi.ffi_call("mystery", X)(X)
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="cannot allocate"):
        jnp.zeros((2**22, 2**22))


def test_many_threads():
    function, totals = jax.jit(lambda x, n: (x @ x).sum() + n), {}

    def work(n):
        totals[n] = {float(function(X, n)) - float(function(X, 0)) for _ in range(200)}

    threads = [threading.Thread(target=work, args=[n]) for n in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert_allclose([list(totals[n]) for n in range(4)], [[0], [1], [2], [3]], atol=1e-4)


def test_a_result_whose_size_depends_on_data_is_refused():
    text = """func.func @main(%x: tensor<3xf32>, %k: tensor<f32>) -> tensor<?xf32> {
      %n = stablehlo.convert %k : (tensor<f32>) -> tensor<i32>
      %0 = stablehlo.set_dimension_size %x, %n, dim = 0
          : (tensor<3xf32>, tensor<i32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    with pytest.raises(jax.errors.JaxRuntimeError, match="a result's size depends on data"):
        get_backend().compile_and_load(text, jax.devices(), get_compile_options(1, 1))
