"""Loops that update a few elements of a long array give right values, and move nothing else."""

import runpy

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from checkout import ROOT
from harness import Case, Random, check
from jax import lax

import plait

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/updates.py"))
LOOPS = BENCHMARK["LOOPS"]
#: Some lie outside the array.
PLACES = Random("20", np.int32, -90, 110)


def test_values():
    check({name: Case(loop, "n", PLACES) for name, loop in LOOPS.items()}, {"n": 20}, {"n": 100})


@pytest.mark.parametrize("name", LOOPS)
def test_a_step_neither_copies_nor_computes_the_whole_array(cli, name):
    lowered = jax.jit(LOOPS[name]).lower(np.ones(1000, np.float32), np.ones(77, np.int32))
    lines = cli.json("explain", "-", stdin=lowered.as_text().encode())["lines"]
    copies = [x["type"] for line in lines for x in line["copies"] if x["loop_depth"]]
    stores = [
        (x["op"], x["type"])
        for line in lines
        for kernel in line["kernels"]
        for x in kernel["stored"]
        if kernel["loop_depth"]
    ]
    assert "f32[1000]" not in copies
    updates = {op for op, type_ in stores if type_ == "f32[1000]"}
    assert updates
    assert updates <= {"dynamic_update_slice", "scatter"}


def test_windows_that_a_counter_moves_to_an_edge_or_over_it():
    def case(start, spare):
        def run(x):
            def step(i, y):
                at = start(i, x.shape[0])
                part = lax.dynamic_slice_in_dim(x, at, 3, allow_negative_indices=False)
                return lax.dynamic_update_slice_in_dim(
                    y, part + i, at, 0, allow_negative_indices=False
                )

            return lax.fori_loop(0, x.shape[0] - spare, step, -x)

        return Case(run, "n + 12")

    starts = {
        "up": lambda i, n: i,
        "one before": lambda i, n: i - 1,
        "one after": lambda i, n: i + 1,
        "down": lambda i, n: n - 3 - i,
    }
    cases = {f"{name} {spare}": case(f, spare) for name, f in starts.items() for spare in (1, 2, 3)}
    check(cases, {"n": 1}, {"n": 30}, exact=True)


def test_a_program_cannot_claim_that_a_window_is_inside():
    program = """func.func @main(%x: tensor<4xf32>, %i: tensor<i32>) -> tensor<1xf32> {
      %0 = "stablehlo.dynamic_slice"(%x, %i) {slice_sizes = array<i64: 1>,
        plait.in_bounds = array<i64: 0>} : (tensor<4xf32>, tensor<i32>) -> tensor<1xf32>
      return %0 : tensor<1xf32>
    }"""
    assert plait.compile(program)(np.float32([1, 2, 3, 4]), np.int32(9))[0] == 4


def test_choices_and_branches():
    def scanned(step):
        return Case(BENCHMARK["scanned"](step), "n", PLACES)

    def pair(at):
        return at + jnp.array([0, 3])

    def old_value_after(x, at):
        new = lax.cond(at > 0, lambda: x.at[at].set(1.0), lambda: -x)
        return new + x[::-1]

    def two_results(x, at):
        a, b = lax.cond(at > 0, lambda: (x, x.at[0].add(1)), lambda: (x.at[at].set(2.0), x))
        return a - b / 2

    def nested(x, at):
        def inner():
            return lax.cond(at % 3 > 0, lambda: x.at[at].add(x[1]), lambda: jnp.roll(x, 1))

        return lax.cond(at > 0, inner, lambda: x)

    def interior(x, at):
        return x.at[1:-1].set((x[2:] + x[:-2]) / 2 + at / 100)

    cases = {
        "masked scatter": scanned(lambda x, at: jnp.where(at > 0, x, x.at[pair(at)].set(x[:2]))),
        "masked twice": scanned(
            lambda x, at: jnp.where(at > 0, x.at[pair(at)].add(1).at[at].multiply(2), x)
        ),
        "old value after": scanned(old_value_after),
        "two results": scanned(two_results),
        "nested": scanned(nested),
        "interior": scanned(interior),
    }
    check(cases, {"n": 5}, {"n": 100})


@pytest.mark.parametrize(
    ("dtype", "length", "start", "terms"),
    [(ml_dtypes.bfloat16, 1000, 256, 4), (np.float16, 1000, 2048, 4), (np.float32, 64, 2**24, 100)],
)
def test_a_total_does_not_swallow_a_histogram(dtype, length, start, terms):
    def step(total, places):
        return total + jnp.zeros_like(total).at[places].add(1)

    inputs = np.full(length, start, dtype), np.zeros((10, terms), np.int32)
    (total,) = plait.compile(jax.jit(BENCHMARK["scanned"](step)).lower(*inputs))(*inputs)
    assert total[0] == start + 10 * terms


def test_booleans():
    def mark(seen, at):
        seen = lax.cond(seen[at - 1], lambda: seen.at[at].set(False), lambda: jnp.roll(seen, 1))
        return jnp.where(at > 0, seen.at[at].set(True), seen)

    scan = BENCHMARK["scanned"](mark)
    cases = {
        "long": Case(scan, Random("n", np.bool_), PLACES),
        "batch": Case(jax.vmap(scan, (0, None)), Random("n, 5", np.bool_), PLACES),
    }
    check(cases, {"n": 5}, {"n": 700})
