"""Running totals, windows of symbolic size, and the gradient of pooling."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exporting import export, spec
from harness import FLOATS, SIGNED, Case, Random, Whole, bf16, check, type_name
from jax import lax

import plait


def running(combine, start, operands, reverse=False):
    """A running reduction along the last dimension, in the form that JAX gives cumsum."""
    n = jax.tree.leaves(operands)[0].shape[1]
    padding = ((0, 0), (0, n - 1) if reverse else (n - 1, 0))
    return lax.reduce_window(operands, start, combine, (1, n), (1, 1), padding)


def test_scans():
    cases = {
        "cumsum": Case(partial(jnp.cumsum, axis=1), "m, n"),
        "cumsum down columns": Case(partial(jnp.cumsum, axis=0), "m, n"),
        "cumsum in the middle": Case(partial(lax.cumsum, axis=1, reverse=True), "2, n, m, 3"),
        "cumsum flat": Case(jnp.cumsum, Random("m, n", np.int32)),
        "cumprod": Case(lambda x: jnp.cumprod(1 + x / 16, axis=1), "m, n"),
        "cummax backwards": Case(partial(lax.cummax, axis=1, reverse=True), "m, n"),
        "cummin with NaN": Case(lambda x: lax.cummin(jnp.where(x > 2, jnp.nan, x)), "m, n"),
        "cumlogsumexp": Case(partial(lax.cumlogsumexp, axis=1), "m, n"),
        "cumlogsumexp columns": Case(partial(lax.cumlogsumexp, reverse=True), "m, n"),
        "of a broadcast": Case(lambda x, y: jnp.cumsum(x[:, None] * y, axis=0), "m", "n"),
    }
    sizes = [(3, 5), (1, 1), (16, 17), (1, 1031), (131, 67)]
    check(cases, *(dict(zip("mn", size)) for size in sizes))


@pytest.mark.parametrize("opt_level", [0, 2])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_keeps_the_order_of_its_operands(reverse, opt_level):
    """Against NumPy, since XLA may swap them."""

    def first_best(a, b):
        return lax.max(a[0], b[0]), lax.select(a[0] >= b[0], a[1], b[1])

    def running_argmax(x):
        positions = lax.broadcasted_iota(np.int32, x.shape, 1)
        return running(first_best, (np.float32(-np.inf), np.int32(-1)), (x, positions), reverse)

    run = plait.compile(export(running_argmax, "m, n"), opt_level=opt_level)
    for m, n in (3, 5), (1, 1031), (131, 67):
        x = Whole("m, n").draw({"m": m, "n": n}, np.random.default_rng(0))
        want = [i + x[:, i:].argmax(1) if reverse else x[:, : i + 1].argmax(1) for i in range(n)]
        np.testing.assert_array_equal(run(x)[1].T, want)


def test_scans_of_each_type():
    def scans(x):
        return lax.cumsum(x, 0), lax.cumsum(x, 1), lax.cummax(x, 1)

    # Up to 16 terms, the sums round as XLA's do.
    check({type_name(t): Case(scans, Random("9, 16", t)) for t in SIGNED + FLOATS}, exact=True)


def test_a_last_vector_of_one_lane_writes_one_element():
    def scan(dtype, x):
        return lax.cummax(x.astype(dtype), 0)

    cases = {
        f"{type_name(t)} {n}": Case(partial(scan, t), Random(f"4, {n}", np.int64))
        for t in (np.int8, np.int16, np.int32, bf16)
        for n in (17, 25)
    }
    check(cases, exact=True)


@pytest.mark.parametrize("dtype", [bf16, np.float32], ids=type_name)
def test_long_sums_take_linear_time_and_lose_no_terms(dtype):
    cumsum = plait.compile(export(lax.cumsum, spec("n", dtype, constraints=["n >= 0"])))
    x = np.full(3_000_000, 0.1, dtype)
    want = np.cumsum(x.astype(np.float64))
    np.testing.assert_allclose(
        cumsum(x)[0].astype(np.float64)[1000:], want[1000:], rtol=float(jnp.finfo(dtype).eps)
    )


def test_symbolic_windows():
    def pool(window, strides=lambda m, n: (1, 1), padding="VALID", **options):
        def function(x):
            sizes = {name: value(*x.shape) for name, value in options.items()}
            return lax.reduce_window(
                x, 0.0, lax.add, window(*x.shape), strides(*x.shape), padding, **sizes
            )

        return Case(function, "2*m, 3*n")

    def halves(m, n):
        return m // 2, n // 3

    cases = {
        "whole rows": pool(lambda m, n: (1, n)),
        "adaptive": pool(halves, halves),
        "strided": pool(lambda m, n: (2, 2), halves),
        "same": pool(lambda m, n: (3, 2), lambda m, n: (2, 2), "SAME"),
        "sliding": pool(halves, padding=((1, 2), (0, 1))),
        "dilated window": pool(lambda m, n: (2, 2), window_dilation=halves),
        "dilated input": pool(lambda m, n: (2, 2), base_dilation=halves),
    }
    check(cases, {"m": 1, "n": 1}, {"m": 3, "n": 2}, {"m": 8, "n": 11})


def test_gradients_of_pooling():
    def gradient(shape, start, combine, window, strides, padding):
        def loss(x):
            pooled = lax.reduce_window(x, start, combine, window, strides, padding)
            return jnp.square(pooled + 1).sum()

        return Case(jax.grad(loss), Whole(shape))

    around = ((0, 0), (1, 1), (1, 1), (0, 0))
    cases = {
        "2x2": gradient("b, h, w, 19", -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"),
        "tiles": gradient("b, h, w, 4", -np.inf, lax.max, (1, 3, 2, 1), (1, 3, 2, 1), around),
        "3x3": gradient("b, h, w, 4", -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), around),
        "min": gradient("b, 3, h, w", np.inf, lax.min, (1, 1, 3, 2), (1, 1, 1, 1), "SAME"),
    }
    sizes = [(1, 5, 6), (2, 3, 3), (3, 23, 16)]
    check(cases, *(dict(zip("bhw", size)) for size in sizes), exact=True)


def test_select_and_scatter_never_chooses_padding():
    program = """
    func.func @main(%x: tensor<?xf32>, %source: tensor<?xf32>) -> tensor<?xf64> {
      %start = stablehlo.constant dense<0.5> : tensor<f32>
      %0 = "stablehlo.select_and_scatter"(%x, %source, %start) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %1 = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %1 : tensor<i1>
      }, {
      ^bb0(%a: tensor<f64>, %b: tensor<f64>):
        %1 = stablehlo.add %a, %b : tensor<f64>
        stablehlo.return %1 : tensor<f64>
      }) {window_dimensions = array<i64: 2>, padding = dense<[[2, 1]]> : tensor<1x2xi64>}
        : (tensor<?xf32>, tensor<?xf32>, tensor<f32>) -> tensor<?xf64>
      return %0 : tensor<?xf64>
    }"""
    run = plait.compile(program)
    (result,) = run(np.float32([-3, -1, -1]), np.float32([1, 2, 4, 8, 16]))
    assert result.tolist() == [2.5, 12.5, 16.5]
    with pytest.raises(plait.Error, match=r"argument 1 has size 3 .* expects arg0.0 \+ 2 = 5"):
        run(np.float32([1, 2, 3]), np.float32([1, 2, 3]))
