"""Sorts and top-k."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import ALL_TYPES, FLOATS, Case, Random, Whole, bf16, check, type_name
from jax import lax

import plait


def with_edges(x):
    """Adds ties, NaN, infinities and both zeros."""
    x = jnp.round(2 * x)
    return jnp.select([x == 3, x == -3, x == 2], [jnp.nan, -jnp.inf, jnp.inf], x)


def test_sorts():
    small = Random("m, n", np.int32, 0, 4)
    cases = {
        "rows": Case(jnp.sort, "m, n"),
        "columns": Case(partial(jnp.sort, axis=0), "m, n"),
        "middle": Case(partial(jnp.argsort, axis=1), Random("m, n, 3", np.int8)),
        "stable descending": Case(partial(jnp.argsort, descending=True), small),
        "edges": Case(lambda x: jnp.argsort(with_edges(x)), "m, n"),
        "two keys": Case(lambda *x: lax.sort(x, num_keys=2), small, small, "m, n"),
        "read twice": Case(lambda x: (lambda s: s + jnp.flip(s, 1))(jnp.sort(x.T)), "m, n"),
        "after a reduction": Case(lambda x: jnp.sort(x - (x > 0).sum(1)[:, None]), "m, n"),
        "in a loop": Case(lambda x: lax.fori_loop(0, 3, lambda _, y: jnp.sort(y - x), -x), "n"),
        "of a constant": Case(lambda x: x[..., None] + jnp.sort(np.float32([3, 1, 2])), "m, n"),
    }
    sizes = [(3, 5), (1, 1), (0, 4), (4, 0), (2, 64), (1, 4099), (1, 20011), (131, 67)]
    check(cases, *(dict(zip("mn", size)) for size in sizes), exact=True)


@pytest.mark.parametrize("length", [3, 37, 100, 700, 17000])
def test_each_type(length):
    def sort(x):
        return lax.sort_key_val(x, lax.broadcasted_iota(np.int16, x.shape, 1))

    check({type_name(t): Case(sort, Random(f"3, {length}", t)) for t in ALL_TYPES}, exact=True)


@pytest.mark.parametrize("direction", ["LT", "GT"])
@pytest.mark.parametrize("operands", ["%a, %b", "%b, %a"])
@pytest.mark.parametrize(
    ("name", "dtype"), [("i16", np.int16), ("ui32", np.uint32), ("i64", np.int64)]
)
@pytest.mark.parametrize("length", [900, 17000])
def test_every_digit_of_a_key_counts(direction, operands, name, dtype, length):
    row, scalar = f"tensor<?x{name}>", f"tensor<{name}>"
    program = f"""
    func.func @main(%x: {row}) -> {row} {{
      %0 = "stablehlo.sort"(%x) ({{
      ^bb0(%a: {scalar}, %b: {scalar}):
        %1 = stablehlo.compare {direction}, {operands} : ({scalar}, {scalar}) -> tensor<i1>
        stablehlo.return %1 : tensor<i1>
      }}) : ({row}) -> {row}
      return %0 : {row}
    }}"""
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, length, dtype, endpoint=True)
    x >>= (np.arange(len(x)) % limits.bits).astype(dtype)
    step = 1 if (direction == "LT") == (operands == "%a, %b") else -1
    np.testing.assert_array_equal(plait.compile(program)(x)[0], np.sort(x)[::step])


def test_top_k():
    cases = {
        "three": Case(partial(lax.top_k, k=3), "m, n"),
        "ties and NaN": Case(lambda x: lax.top_k(with_edges(x), 4), "m, n"),
        "symbolic k": Case(lambda x: lax.top_k(with_edges(x), x.shape[1] - 2), "m, n"),
        "symbolic k of integers": Case(
            lambda x: lax.top_k(x, x.shape[1] - 1), Random("m, n", np.uint8, 0, 256)
        ),
        "approximate": Case(partial(lax.approx_max_k, k=3), "m, n"),
        "approximate columns": Case(partial(lax.approx_min_k, k=2, reduction_dimension=0), "n, m"),
        "approximate symbolic k": Case(lambda x: lax.approx_max_k(x, x.shape[1] - 1), "m, n"),
        "not aggregated": Case(partial(lax.approx_max_k, k=2, aggregate_to_topk=False), "m, 700"),
    }
    check(cases, {"m": 1, "n": 4}, {"m": 5, "n": 70}, exact=True)


@pytest.mark.parametrize("largest", [True, False])
def test_mhlo_top_k(largest):
    program = f"""
    func.func @main(%x: tensor<?x6xf32>) -> (tensor<?x4xf32>, tensor<?x4xi32>) {{
      %0:2 = stablehlo.custom_call @mhlo.topk(%x)
        {{mhlo.attributes = {{k = 4 : i64, largest = {str(largest).lower()}}}}}
        : (tensor<?x6xf32>) -> (tensor<?x4xf32>, tensor<?x4xi32>)
      return %0#0, %0#1 : tensor<?x4xf32>, tensor<?x4xi32>
    }}"""
    x = np.float32([[1, 5, -0.0, 5, 0.0, -2]])
    values, positions = plait.compile(program)(x)
    assert positions.tolist() == [[1, 3, 0, 4] if largest else [5, 2, 4, 0]]
    assert values.tobytes() == x[0, positions].tobytes()


@pytest.mark.parametrize("direction", ["LT", "GE", "NE"])
def test_a_comparator_that_is_no_order_still_permutes(direction):
    program = f"""
    func.func @main(%x: tensor<?xf32>, %i: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {{
      %0:2 = "stablehlo.sort"(%x, %i) ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
        %1 = stablehlo.compare {direction}, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %1 : tensor<i1>
      }}) : (tensor<?xf32>, tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>)
      return %0#0, %0#1 : tensor<?xf32>, tensor<?xi32>
    }}"""
    x = np.asarray(with_edges(jax.random.normal(jax.random.key(0), [1001])))
    values, positions = plait.compile(program)(x, np.arange(len(x), dtype=np.int32))
    assert sorted(positions) == list(range(len(x)))
    np.testing.assert_array_equal(values, x[positions])


@pytest.mark.parametrize("dtype", [np.float32, bf16, np.int32, np.uint16], ids=type_name)
def test_the_first_few_of_a_long_row(dtype):
    ties = (Whole if dtype in FLOATS else Random)("b, 1001", dtype, 0, 300)
    cases = {
        "top k": Case(lambda x: lax.top_k(x, 7), ties),
        "smallest": Case(lambda x: jnp.argsort(x)[:, 1:5], ties),
        "all equal": Case(lambda x: lax.top_k(x * 0, 3), ties),
        "at the end": Case(lambda x: lax.top_k(jnp.sort(x[0]), 2), ties),
    }
    check(cases, {"b": 1}, {"b": 5}, exact=True)
