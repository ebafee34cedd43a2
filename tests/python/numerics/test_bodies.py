"""Bodies that are more than scalar arithmetic, `map`, and the batch norms."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import Case, Random, check, difference
from jax import lax

import plait


def gcd(a, b):
    return lax.while_loop(lambda x: x[1] != 0, lambda x: (x[1], lax.rem(*x)), (a, b))[0]


def larger(a, b):
    return lax.cond(a < b, lambda: b, lambda: a)


def last_nonzero(a, b):
    """Associative but not commutative, and by way of a small tensor."""
    return jnp.stack([a, b])[(b != 0).astype(np.int32)]


def test_reducers():
    zero, numbers = np.int32(0), Random("m, 3, n", np.int32, 0, 4)

    def running(x, reverse):
        n = x.shape[2]
        padding = ((0, 0), (0, 0), (0, n - 1) if reverse else (n - 1, 0))
        return lax.reduce_window(x, zero, last_nonzero, (1, 1, n), (1, 1, 1), padding)

    def running_by_position(x, reverse):
        positions = lax.broadcasted_iota(np.int32, x.shape, 2)
        found = lax.cummax(jnp.where(x != 0, positions, -1), 2, reverse)
        return jnp.where(found < 0, 0, jnp.take_along_axis(x, found, 2))

    def pool(combine, x):
        around, gaps = ((1, 1), (0, 0), (2, 0)), (1, 2, 1)
        return lax.reduce_window(x, zero, combine, (2, 2, 3), (1, 1, 2), around, None, gaps)

    def pairs(x, y):
        return lax.reduce(
            (x, y), (zero, zero), lambda a, b: (larger(a[0], b[0]), a[1] + b[1]), (1,)
        )

    def divisors(x):
        common = [(x % d == 0).all((0, 2)) * d for d in (1, 2, 3)]
        return 6 * jnp.stack(common).max(0) * x.any((0, 2))

    cases = {
        "while": Case(lambda x: lax.reduce(6 * x, zero, gcd, (0, 2)), numbers, reference=divisors),
        "case": Case(lambda x: lax.reduce(x, zero, larger, (0, 1, 2)), numbers, reference=jnp.max),
        "variadic": Case(pairs, numbers, numbers, reference=lambda x, y: (x.max(1), y.sum(1))),
        "window": Case(partial(pool, larger), numbers, reference=partial(pool, lax.max)),
    }
    for reverse in False, True:
        scan, by_position = (partial(f, reverse=reverse) for f in (running, running_by_position))
        cases[f"scan {reverse}"] = Case(scan, numbers, reference=by_position)
    check(cases, {"m": 2, "n": 5}, {"m": 1, "n": 1}, {"m": 7, "n": 12}, exact=True)


def test_scatters():
    def triple(x):
        return lax.fori_loop(0, 2, lambda _, y: y + x, x)

    def tripling(part, *arguments):
        """The XLA of JAX 0.10 aborts on a loop in a scatter."""
        return Case(
            lambda *given: part(*given).apply(triple),
            *arguments,
            reference=lambda *given: part(*given).apply(lambda x: x + x + x),
        )

    rows = Random("n", np.int32, -9, 9)
    cases = {
        "rows": tripling(lambda x, i: x.at[i], "m, 3", rows),
        "elements": tripling(lambda x, i, j: x.at[i, :, j], "m, 2, 4", rows, rows),
    }
    check(cases, {"m": 2, "n": 5}, {"m": 1, "n": 1}, {"m": 7, "n": 30})


#: Looks a number up in a table from outside the body.
LOOK_UP = """
  %{0}.slice = stablehlo.dynamic_slice %table, %{0}, sizes = [1]
    : (tensor<4xf32>, tensor<i32>) -> tensor<1xf32>
  %{0}.entry = stablehlo.reshape %{0}.slice : (tensor<1xf32>) -> tensor<f32>"""
TABLE = np.float32([2, 7, -1, 2])


def run_at_each_level(program, *arguments):
    plain, optimized = (plait.compile(program, opt_level=n)(*arguments) for n in (0, 2))
    for first, second in zip(plain, optimized):
        np.testing.assert_allclose(first, second, rtol=1e-4, atol=1e-5)
    return optimized


@pytest.mark.parametrize("shape", [(3, 21), (2, 1), (0, 4), (4, 0)], ids=str)
@pytest.mark.parametrize("dimension", [0, -1])
def test_sort_by_a_table(shape, dimension):
    program = f"""
    func.func @main(%x: tensor<?x?xi32>, %table: tensor<4xf32>) -> tensor<?x?xi32> {{
      %0 = "stablehlo.sort"(%x) ({{
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        {LOOK_UP.format("a")} {LOOK_UP.format("b")}
        %1 = stablehlo.compare LT, %a.entry, %b.entry : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %1 : tensor<i1>
      }}) {{dimension = {dimension}, is_stable = true}} : (tensor<?x?xi32>) -> tensor<?x?xi32>
      return %0 : tensor<?x?xi32>
    }}"""
    x = np.random.default_rng(0).integers(0, 4, shape, np.int32)
    order = np.argsort(TABLE[x], axis=dimension, kind="stable")
    (result,) = run_at_each_level(program, x, TABLE)
    np.testing.assert_array_equal(result, np.take_along_axis(x, order, dimension))


def test_maps():
    program = f"""
    func.func @main(%i: tensor<?x3xi32>, %x: tensor<?x3xf32>, %table: tensor<4xf32>,
                    %scale: tensor<f32>) -> (tensor<?x3xf32>, tensor<?x3xf32>) {{
      %0 = "stablehlo.map"(%i, %x) ({{
      ^bb0(%a: tensor<i32>, %b: tensor<f32>):
        {LOOK_UP.format("a")}
        %2 = stablehlo.add %a.entry, %b : tensor<f32>
        stablehlo.return %2 : tensor<f32>
      }}) {{dimensions = array<i64: 0, 1>}} : (tensor<?x3xi32>, tensor<?x3xf32>) -> tensor<?x3xf32>
      %1 = "stablehlo.map"(%i) ({{
      ^bb0(%a: tensor<i32>):
        %2 = stablehlo.convert %a : (tensor<i32>) -> tensor<f32>
        %3 = stablehlo.constant dense<0.5> : tensor<f32>
        %4 = stablehlo.add %2, %3 : tensor<f32>
        %5 = stablehlo.multiply %4, %scale : tensor<f32>
        stablehlo.return %5 : tensor<f32>
      }}) {{dimensions = array<i64: 0, 1>}} : (tensor<?x3xi32>) -> tensor<?x3xf32>
      return %0, %1 : tensor<?x3xf32>, tensor<?x3xf32>
    }}"""
    i, x = np.int32([[3, 0, 1], [2, 2, 1]]), np.float32([[1, 2, 3], [4, 5, 6]])
    looked_up, scaled = run_at_each_level(program, i, x, TABLE, np.float32(3))
    np.testing.assert_array_equal(looked_up, TABLE[i] + x)
    np.testing.assert_array_equal(scaled, (i + 0.5) * 3)


@pytest.mark.parametrize(
    ("element", "dtype", "rows", "tolerance"),
    [("f32", np.float32, 5, 1e-5), ("f16", np.float16, 30_000, 3e-3)],
)
def test_batch_norms(element, dtype, rows, tolerance):
    x, v = f"tensor<?x?x3x{element}>", f"tensor<?x{element}>"
    options = "{epsilon = 0.125 : f32, feature_index = 1 : i64}"
    program = f"""
    func.func @main(%x: {x}, %scale: {v}, %offset: {v}, %g: {x})
        -> ({x}, {v}, {v}, {x}, {x}, {v}, {v}) {{
      %0:3 = "stablehlo.batch_norm_training"(%x, %scale, %offset) {options}
        : ({x}, {v}, {v}) -> ({x}, {v}, {v})
      %1 = "stablehlo.batch_norm_inference"(%g, %scale, %offset, %0#1, %0#2) {options}
        : ({x}, {v}, {v}, {v}, {v}) -> {x}
      %2:3 = "stablehlo.batch_norm_grad"(%x, %scale, %0#1, %0#2, %g) {options}
        : ({x}, {v}, {v}, {v}, {x}) -> ({x}, {v}, {v})
      return %0#0, %0#1, %0#2, %1, %2#0, %2#1, %2#2 : {x}, {v}, {v}, {x}, {x}, {v}, {v}
    }}"""
    rng = np.random.default_rng(0)
    shapes = [(rows, 4, 3), 4, 4, (rows, 4, 3)]
    arguments = [rng.standard_normal(shape).astype(dtype) for shape in shapes]

    def statistics(x):
        return x.mean((0, 2)), x.var((0, 2))

    def normalize(x, scale, offset, mean, variance):
        return (x - mean[:, None]) * (scale / jnp.sqrt(variance + 0.125))[:, None] + offset[:, None]

    with jax.enable_x64():
        x, scale, offset, g = (jnp.asarray(a, np.float64) for a in arguments)
        output, back = jax.vjp(lambda x, *p: normalize(x, *p, *statistics(x)), x, scale, offset)
        wanted = output, *statistics(x), normalize(g, scale, offset, *statistics(x)), *back(g)
    for got, want in zip(plait.compile(program)(*arguments), wanted, strict=True):
        assert difference(got.astype(np.float64), np.asarray(want), tolerance) is None
