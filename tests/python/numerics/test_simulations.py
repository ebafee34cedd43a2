"""What simulations are made of: loops over tiny arrays, stencils and sums over pairs."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from functions import check_close
from harness import Case, Random, Whole, check, type_name, weights
from jax import lax

import plait


def test_loops_over_tiny_arrays():
    def oscillate(rates, start):
        def step(y, _):
            y = y + 0.01 * jnp.stack([rates[0] * y[1], -rates[1] * y[0] + y[0] * y[1]])
            return y, y

        return lax.scan(step, start / 4, length=50)[1].sum()

    def filter_(moves):
        def step(spread, move):
            spread = move @ spread @ move.T / 16 + jnp.eye(3)
            return jnp.linalg.cholesky(spread), spread.trace()

        return lax.scan(step, jnp.eye(3), moves)

    def decode(transitions, emissions):
        def step(score, emission):
            options = score[:, None] + transitions
            return jax.nn.log_softmax(options.max(0) + emission), options.argmax(0)

        return lax.scan(step, emissions[0], emissions)

    def walk(steps):
        def step(state, size):
            key, draw = jax.random.split(state[0])
            return (key, state[1] + size * jax.random.uniform(draw, (5,))), state[1]

        return lax.scan(step, (jax.random.key(1), jnp.zeros(5)), steps)[1]

    def many_leaves(signal):
        def step(levels, x):
            return [x := 0.5 * (level + x) for level in levels], x

        return lax.scan(step, [signal[0]] * 12, signal)[1].sum()

    def small_beside_large(x):
        def step(_, state):
            total, x = state
            return total[::-1] + x[:2], jnp.roll(x, 1) * 0.5 + total[0] / 64

        return lax.fori_loop(0, 11, step, (x[:2], x))

    cases = {
        "gradient of an integrator": Case(jax.grad(oscillate, (0, 1)), "2", "2"),
        "filter": Case(filter_, "n, 3, 3"),
        "decoder": Case(decode, "16, 16", "n, 16"),
        "random walk": Case(walk, "n"),
        "many leaves": Case(jax.grad(many_leaves), "n"),
        "small beside large": Case(small_beside_large, "100*n"),
    }
    check(cases, {"n": 2}, {"n": 41})


@pytest.mark.parametrize("trips", [0, 1, 2, 3])
def test_loops_that_swap_buffers(trips):
    def blur(_, x):
        return jnp.roll(x, 1) - x[::-1] / 2

    def loop(step):
        return Case(lambda n, x: lax.fori_loop(0, n, step, x), np.array(trips, np.int32), "n")

    def both(n, x):
        return lax.fori_loop(
            0, n, lambda i, s: (blur(i, s[1]) + s[0][::-1], blur(i, s[0])), (x, -x)
        )

    def sometimes(i, x):
        return lax.cond(i % 2, partial(blur, i), lambda x: x, blur(i, x))

    cases = {
        "one": loop(blur),
        "nested": loop(lambda i, x: blur(i, lax.fori_loop(0, i + 1, blur, blur(i, x)))),
        "nested on the carried value": loop(lambda i, x: lax.fori_loop(0, i + 1, blur, x)),
        "in a branch": loop(sometimes),
        "updated after": loop(lambda i, x: blur(i, x).at[i].set(x[0])),
        "two": Case(both, np.array(trips, np.int32), "n"),
    }
    check(cases, {"n": 4}, {"n": 300})


def test_short_loops():
    def loop(first, limit):
        return Case(lambda x: lax.fori_loop(first, limit, lambda i, y: y.at[i].add(y[0]), x), "n")

    check({str(ends): loop(*ends) for ends in [(0, 1), (1, 4), (3, 3), (0, 9)]}, {"n": 9})


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8], ids=type_name)
def test_stencils(dtype):
    def rolls(x):
        return sum(jnp.roll(x, shift, axis) for shift in (-1, 2) for axis in (0, 1)) - x

    def padded(x):
        wide = jnp.pad(x, 1, constant_values=3)
        return wide[:-2, 1:-1] - wide[1:-1, 2:] + wide[1:-1, :-2]

    grid = Random("m, n", dtype)
    cases = {
        "periodic": Case(rolls, grid),
        "padded": Case(padded, grid),
        "reflected": Case(lambda x: jnp.diff(jnp.concatenate([x[:, 1:2], x], 1)), grid),
        "flat": Case(lambda x: jnp.roll(x.ravel(), 1) + jnp.roll(x.ravel(), -70), grid),
        "less its maximum": Case(lambda x: padded(x) - x.max(1, keepdims=True), grid),
        "two fields": Case(lambda x, y: (rolls(x) + x * y, rolls(y) - x * y), grid, grid),
    }
    sizes = [(3, 256), (2, 3), (2, 64), (5, 96), (2, 97), (70, 333)]
    check(cases, *(dict(zip("mn", size)) for size in sizes))


def test_sums_over_pairs():
    def forces(position):
        offset = position[None] - position[:, None]
        return (offset * (jnp.square(offset).sum(-1, keepdims=True) + 0.1) ** -1.5).sum(1)

    cases = {
        "plane": Case(forces, "n, 2"),
        "space": Case(forces, "n, 3"),
        "largest": Case(lambda x: (x[None] * x[:, None]).max(0), "n, 4"),
        "integers": Case(lambda x: (x[None] - x[:, None]).sum(1), Random("n, 3", np.int32)),
        "nearest": Case(lambda x: jnp.square(x[:, None] - weights(7, 5)).sum(-1).argmin(1), "n, 5"),
    }
    check(cases, {"n": 1}, {"n": 150})


@pytest.mark.parametrize("dtype", [np.float32, np.float64], ids=type_name)
def test_constant_powers(dtype):
    exponents = [half / 2 for half in range(-8, 9)]
    limits = np.finfo(dtype)
    edges = [0, np.inf, np.nan, 1, limits.max, limits.tiny, limits.smallest_subnormal]
    x = np.concatenate([edges, np.geomspace(1e-12, 1e12, 999)]).astype(dtype)
    x = np.concatenate([x, -x])
    with jax.enable_x64(True):
        powers = jax.jit(lambda x: [lax.pow(x, dtype(e)) for e in exponents])
        results = plait.compile(powers.lower(x))(x)
    for exponent, got in zip(exponents, results):
        with np.errstate(all="ignore"):
            want = np.power(x.astype(np.longdouble), np.full(len(x), exponent)).astype(dtype)
        check_close(f"power {exponent}", got, want, [x], ulps=3)


def test_batches_of_tiny_problems():
    def iterate(a, x):
        def step(state):
            trips, a, x = state
            x = jax.nn.softmax(a @ x)
            a = lax.cond(x[0] > 0.3, lambda: a.at[1].add(x), lambda: a @ a.T / 9)
            return trips + 1, a.at[x.argmax(), 0].set(x[1]), x

        return lax.while_loop(lambda s: s[0] < 3 + (s[2][0] > 0.2), step, (0, a / 2, x / 2))

    def in_steps(start):
        def step(a, _):
            # A square alone would double the rounding error at each step.
            a = jnp.tanh(a @ a / 4 + start).reshape(-1, 16)[:, ::-1].reshape(a.shape)
            return a, a.sum(0)

        a, sums = lax.scan(step, -start, length=9)
        return a[a.sum((1, 2)).argmax()], jnp.sort(a).sum(1), sums

    cases = {
        "iterate": Case(jax.vmap(iterate), "b, 3, 3", "b, 3"),
        "in steps": Case(in_steps, "b, 4, 4"),
    }
    check(cases, {"b": 1}, {"b": 16}, {"b": 43})


def test_products_with_a_tall_invariant():
    def descend(a, x):
        return lax.fori_loop(0, 9, lambda _, x: x - jnp.tanh(a @ x) @ a / a.shape[0], x)

    check({"descend": Case(descend, "n, 5", "5")}, {"n": 3}, {"n": 70}, {"n": 2000})


@pytest.mark.parametrize("dtype", [np.float32, np.float64], ids=type_name)
def test_angles_near_quarter_turns(dtype):
    turns = np.concatenate([np.arange(20_000), np.arange(0, 700_000, 37)])
    x = (turns * np.arccos(np.longdouble(0))).astype(dtype)
    x = np.concatenate([x, -np.nextafter(x, 0), dtype([-0.0, 1e30, np.inf])])
    with jax.enable_x64(True):
        results = plait.compile(jax.jit(lambda x: (jnp.sin(x), jnp.cos(x))).lower(x))(x)
    for function, got in zip([np.sin, np.cos], results):
        with np.errstate(invalid="ignore"):
            check_close(function.__name__, got, function(x.astype(np.longdouble)), [x], ulps=3)


def test_flushing_subnormals():
    tiny = np.finfo(np.float32).tiny
    x = np.tile(np.float32([tiny, tiny / 2, 4 * tiny]), 500_000)
    program = jax.jit(lambda x: (x / 2, x * 4)).lower(x)
    flushing, keeping = (
        plait.compile(program, flush_subnormals=f, threads=4) for f in (True, False)
    )
    # They share the worker threads.
    for _ in range(2):
        halves, multiples = flushing(x)
        np.testing.assert_array_equal(halves, np.where(x > tiny, x / 2, 0))
        np.testing.assert_array_equal(multiples, np.where(x >= tiny, x * 4, 0))
        np.testing.assert_array_equal(keeping(x), [x / 2, x * 4])


def test_the_first_nan_or_best_value_wins():
    rng = np.random.default_rng(0)
    values = np.float32([-np.inf, -1, -0.0, 0, 1, np.inf, np.nan])
    cases = {}
    for length in 3, 16, 75:
        odds = np.array([9, 9, 9, 9, 9, 2, 9 / length])
        x = rng.choice(values, (40, length), p=odds / odds.sum())
        x[:2] = [[-np.inf], [np.inf]]
        cases[f"rows of {length}"] = Case(lambda x: (x.argmax(1), x.argmin(1)), x)
        cases[f"columns of {length}"] = Case(lambda x: (x.argmax(0), x.argmin(0)), x.T.copy())
    check(cases, exact=True)


def test_histograms_of_dear_values():
    def count(x):
        places = (4 * jnp.tanh(x) * jnp.tanh(x * 0 + 99) + 2).astype(int)
        return jnp.zeros(5).at[places].add(1), jnp.zeros(5).at[places].set(jnp.exp(x))

    check({"count": Case(count, "n")}, {"n": 1}, {"n": 203})


def test_sibling_reductions():
    def moments(x, axis):
        y = jnp.tanh(x)
        return [(y**power).sum(axis) for power in range(1, 6)], y.max(axis), abs(y).max(axis)

    cases = {str(axis): Case(partial(moments, axis=axis), "m, n") for axis in (0, 1, None)}
    check(cases, {"m": 3, "n": 1}, {"m": 30, "n": 2001})


def test_long_segment_sums():
    def segments(sums, at, x):
        return sums.at[at].add(x)

    places = Random("n", np.int32, -12, 12)
    cases = {
        "rows": Case(segments, Whole("10, 3"), places, Whole("n, 3")),
        "counts": Case(lambda at: jnp.bincount(at, length=9), places),
        "grid": Case(lambda a, i, x: a.at[i, i[::-1]].add(x), Whole("9, 9"), places, Whole("n")),
    }
    check(cases, {"n": 3}, {"n": 50_003}, exact=True)
    check(cases, {"n": 50_000}, {"n": 50_007}, exact=True)


def test_indices_from_a_counter():
    def walk(first, limit):
        def step(i, x):
            return x.at[i - 2].add(x[i + 1] + x[9 - i] - x[i])

        return Case(lambda x, n: lax.fori_loop(first, limit or n, step, x), "12", np.array(11, "i"))

    check({str(ends): walk(*ends) for ends in [(0, 10), (2, 11), (-3, 10), (0, None), (2, None)]})
