"""Reductions over every choice of axes, the rows of softmax and the norms, and pooling."""

import itertools
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import ALL_TYPES, FLOATS, Case, Random, Whole, bf16, check, type_name, weights
from jax import lax

import plait


@pytest.mark.parametrize("reduction", [jnp.sum, jnp.max], ids=["sum", "max"])
def test_each_choice_of_axes(reduction):
    choices = [axes for count in (1, 2, 3) for axes in itertools.combinations(range(3), count)]
    cases = {
        f"axes {axes}": Case(partial(reduction, axis=axes), Whole("a, b, c")) for axes in choices
    }
    sizes = [(5, 3, 7), (1, 1, 1), (2, 16, 64), (130, 9, 1), (1, 2, 20_011), (19, 67, 131)]
    check(cases, *(dict(zip("abc", size)) for size in sizes), exact=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_each_type(axis):
    def reduce(x):
        if x.dtype == np.bool_:
            return (x & x[:1]).any(axis), (x | x[:1]).all(axis), x.sum(axis)
        if x.dtype.type in FLOATS:
            return x.sum(axis), x.min(axis), (1 + x / 16).prod(axis)
        wrapping = x.sum(axis, x.dtype), (x | 1).prod(axis, x.dtype)
        return *wrapping, x.min(axis), x.max(axis), lax.reduce_xor(x, (axis,))

    check({type_name(dtype): Case(reduce, Random("37, 83", dtype)) for dtype in ALL_TYPES})


def test_arg_reductions_take_the_first_of_equals():
    def extremes(x):
        return [reduction(x, axis) for reduction in (jnp.argmax, jnp.argmin) for axis in (0, 1)]

    cases = {
        "distinct": Case(extremes, "m, n"),
        "ties": Case(lambda x: extremes(jnp.round(x)), "m, n"),
        "NaN": Case(lambda x: extremes(jnp.where(x > 2, jnp.nan, x)), "m, n"),
        "infinite": Case(lambda x: extremes(x - jnp.inf), "m, n"),
        "int8": Case(extremes, Random("m, n", np.int8)),
        "flat": Case(jnp.argmax, Random("m, n", np.int32, 0, 1000)),
        # The XLA of JAX 0.10 loses the NaN of a long row.
        "max with NaN": Case(
            lambda x: jnp.where(x > 2, jnp.nan, x).max(1),
            "m, n",
            reference=lambda x: jnp.where((x > 2).any(1), jnp.nan, x.max(1)),
        ),
    }
    sizes = [(3, 5), (1, 1), (1, 50_257), (45, 131)]
    check(cases, *(dict(zip("mn", size)) for size in sizes), exact=True)


def layer_norm(x, scale, axis=-1):
    centred = x - x.mean(axis, keepdims=True)
    return centred * lax.rsqrt(jnp.square(centred).mean(axis, keepdims=True) + 1e-3) * scale


def test_rows():
    def causal(x):
        return jax.nn.softmax(jnp.where(jnp.tri(*x.shape, dtype=bool), x, -1e30))

    def sum_and_max(x, y):
        start = np.float32(0), np.float32(-np.inf)
        return lax.reduce((x, y), start, lambda a, b: (a[0] + b[0], lax.max(a[1], b[1])), (1,))

    cases = {
        "softmax": Case(lambda x: jax.nn.softmax(30 * x), "m, n"),
        "softmax down columns": Case(partial(jax.nn.softmax, axis=0), "m, n"),
        "softmax of rank 3": Case(jax.nn.softmax, "2, m, n"),
        "softmax bfloat16": Case(jax.nn.softmax, Random("m, n", bf16)),
        "causal softmax": Case(causal, "m, n"),
        "log softmax": Case(jax.nn.log_softmax, "m, n"),
        "softmax gradient": Case(
            jax.grad(lambda x, y: (jax.nn.softmax(x) * y).sum()), "m, n", "m, n"
        ),
        "layer norm": Case(layer_norm, "m, n", "n"),
        "residual and layer norm": Case(
            lambda x, y: (x + y, layer_norm(x + y, weights(48))), "m, 48", "m, 48"
        ),
        "batch norm": Case(partial(layer_norm, axis=0), "m, n", "n"),
        "rms norm": Case(lambda x: x * lax.rsqrt((x * x).mean(-1, keepdims=True)), "m, n"),
        "siblings": Case(lambda x: (x.sum(1), x.max(1), (x * x).sum(1), x.sum(0)), "m, n"),
        "variadic": Case(sum_and_max, "m, n", "m, n"),
        "nested": Case(lambda x: jnp.exp(x.max(2)).sum(0), "m, 5, n"),
        "all pairs": Case(lambda x: jnp.square(x[:, None] - x).sum(-1).max(1), "m, 3"),
        "over the whole": Case(lambda x: x / jnp.abs(x).sum(), "m, n"),
    }
    sizes = [(3, 5), (1, 1), (4, 64), (2, 5003), (71, 137)]
    check(cases, *(dict(zip("mn", size)) for size in sizes))


def test_pooling():
    def pool(shape, start, combine, window, strides, padding="VALID", **dilations):
        return Case(
            lambda x: lax.reduce_window(x, start, combine, window, strides, padding, **dilations),
            shape,
        )

    image, planes, ones = "b, h, w, 19", "b, 3, h, w", (1, 1, 1, 1)
    around = ((0, 0), (1, 1), (1, 1), (0, 0))
    cases = {
        "max 2x2": pool(image, -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1)),
        "max 3x3 padded": pool(image, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), around),
        "sum 3x3 padded": pool(image, 0.0, lax.add, (1, 3, 3, 1), ones, around),
        "min NCHW": pool(planes, np.inf, lax.min, (1, 1, 3, 2), (1, 1, 1, 2)),
        "dilated window": pool(
            image, 0.0, lax.add, (1, 2, 3, 1), ones, window_dilation=(1, 3, 2, 1)
        ),
        "dilated input": pool(planes, 0.0, lax.add, (1, 1, 2, 2), ones, base_dilation=(1, 1, 2, 3)),
        "max int8": pool(Random("h, w", np.int8), np.int8(-128), lax.max, (2, 3), (1, 1)),
    }
    check(cases, {"b": 1, "h": 5, "w": 6}, {"b": 2, "h": 8, "w": 16}, {"b": 3, "h": 23, "w": 37})


def test_running_reductions():
    cases = {
        "cumsum": Case(partial(jnp.cumsum, axis=1), "5, 67"),
        "cumsum down columns": Case(partial(jnp.cumsum, axis=0), Random("21, 19", np.int32)),
        "cummax backwards": Case(partial(lax.cummax, reverse=True), "45"),
    }
    check(cases)


@pytest.mark.parametrize("length", [9, 16, 100])
def test_extremes_of_nans_and_zeros(length):
    special = np.float32([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1e-45, -1])
    pairs = np.stack(np.meshgrid(special, special), -1).reshape(-1, 2)
    rows = pairs[:, (np.arange(length) == 5).astype(int)]
    # NumPy does not order -0 below +0, so stand-ins do.
    tiny = np.where(rows == 0, np.copysign(1e-50, rows, dtype=float), rows)
    program = jax.jit(lambda x, y: (x.max(1), x.min(1), y.max(0), y.min(0)))
    results = plait.compile(program.lower(rows, rows.T))(rows, rows.T.copy())
    for got, want in zip(results, [tiny.max(1), tiny.min(1)] * 2):
        np.testing.assert_array_equal(got, want.astype(np.float32))
        numbers = ~np.isnan(want)
        assert np.array_equal(np.signbit(got[numbers]), np.signbit(want[numbers]))
