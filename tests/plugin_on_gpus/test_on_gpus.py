"""Run by tests/python/test_plugin.py, with JAX_PLATFORMS=plait and PLAIT_TARGET=cuda."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import stand_in

X = np.random.default_rng(0).standard_normal((256, 256), np.float32) / 16
several = pytest.mark.skipif(jax.device_count() < 2, reason="there is one GPU")


@jax.jit
def layer(x):
    return jnp.tanh(x @ x)


@pytest.mark.parametrize("device", jax.devices())
def test_arrays_stay_on_their_gpu(device):
    assert device.device_kind == "plait cuda"
    x = layer(jax.device_put(X, device))
    before = [stand_in.count(name) for name in ("uploads", "downloads")]
    y = layer(x)
    assert before == [stand_in.count(name) for name in ("uploads", "downloads")]
    assert y.devices() == {device}
    np.testing.assert_allclose(y, np.tanh(np.tanh(X @ X) @ np.tanh(X @ X)), atol=1e-5)


def test_eager_ops_layouts_and_empty_arrays():
    assert jnp.arange(5).sum() == 10
    np.testing.assert_array_equal(jnp.asarray(X.T[::2]), X.T[::2])
    assert (jnp.zeros((0, 3)) + 1).shape == (0, 3)
    np.testing.assert_array_equal(np.from_dlpack(-jnp.asarray(X)), -X)


def test_work_for_the_cpu():
    seen = []

    @jax.jit
    def solve(x):
        jax.debug.callback(seen.append, x[0, 0])
        return jnp.linalg.solve(x @ x.T + jnp.eye(256), x[0])

    expected = np.linalg.solve(X @ X.T + np.eye(256), X[0])
    np.testing.assert_allclose(solve(X), expected, atol=1e-5)
    assert seen == [X[0, 0]]


@several
def test_an_array_moves_between_gpus():
    first, second = jax.devices()[:2]
    moved = jax.device_put(jax.device_put(X, first), second)
    assert moved.devices() == {second}
    np.testing.assert_array_equal(moved, X)


@several
def test_a_program_for_several_gpus_is_refused():
    mesh = jax.sharding.Mesh(jax.devices()[:2], "rows")
    x = jax.device_put(X, jax.NamedSharding(mesh, jax.P("rows")))
    with pytest.raises(Exception, match="for several devices, but Plait runs each on one"):
        layer(x)
