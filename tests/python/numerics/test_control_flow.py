"""Loops and branches, above all those whose carried values tempt a wrong update in place."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import Case, Random, check, weights
from jax import lax

import plait

SIZES = [{"n": 4}, {"n": 32}, {"n": 77}]


@pytest.mark.parametrize("trips", [0, 1, 4, 5])
def test_carried_values(trips):
    def loop(step, *shapes):
        """The trip count is an argument, so the loop stays a loop."""

        def run(count, *state):
            return lax.fori_loop(0, count, lambda i, state: step(i, *state), state)

        return Case(run, np.array(trips, np.int32), *shapes)

    def same_start(count, x):
        return lax.fori_loop(0, count, lambda _, s: (s[0] + 1, s[1] * 2), (x + 1,) * 2)

    def start_needed_after(count, x):
        start = x * 2
        return lax.fori_loop(0, count, lambda _, y: y + 1, start) - start

    def start_read_inside(count, x):
        start = x * 2
        return lax.fori_loop(0, count, lambda _, y: y + start[::-1], start)

    def read_old_after_update(i, x, total):
        updated = x.at[i % 4].set(0.5 * i)
        return updated, total + x * updated[::-1]

    def shift_window(i, x):
        return (lax.dynamic_update_slice(x, lax.dynamic_slice(x, (i,), (3,)), (i + 1,)),)

    count = np.array(trips, np.int32)
    cases = {
        "in place": loop(lambda i, x: (x * 0.5 + i,), "n"),
        "swapped": loop(lambda i, x, y: (y, x), "n", "n"),
        "rotated": loop(lambda i, x, y, z: (y, z, x + 1), "n", "n", "n"),
        "fibonacci": loop(lambda i, x, y: (y, x + y), "n", "n"),
        "crossed": loop(lambda i, x, y: (x + y, x - y), "n", "n"),
        "one value twice": loop(lambda i, x, y: (x + y,) * 2, "n", "n"),
        "unchanged": loop(lambda i, x, y: (x + jnp.exp(y), y), "n", "n"),
        "overwritten by another": loop(lambda i, x, y: (y, y), "n", "n"),
        "overwritten by a constant": loop(lambda i, x, y: (weights(5), y + x), "5", "5"),
        "reversed": loop(lambda i, x: (x[::-1] + i,), "n"),
        "transposed": loop(lambda i, x: (x.T * 0.5 + x,), "n, n"),
        "stencil": loop(lambda i, x: (jnp.roll(x, 1) + jnp.roll(x, -1),), "n"),
        "permuted": loop(lambda i, x, p: (x[p], p[p]), "n", Random("n", np.int32, 0, 4)),
        "normalized": loop(lambda i, x: (x / jnp.abs(x).sum() + x[0],), "n"),
        "multiplied": loop(lambda i, x, w: (x @ w / 8, w), "3, n", "n, n"),
        "squared": loop(lambda i, x: (x @ x / x.shape[0],), "n, n"),
        "reshaped": loop(lambda i, x, y: (y.reshape(x.shape), x.reshape(-1) + 1), "n, 2", "2*n"),
        "row update": loop(lambda i, x: (x.at[i % 4].set(x[(i + 1) % 4] + 1),), "n, n"),
        "row from a column": loop(lambda i, x: (x.at[i % 4].set(x[:, 1] + 1),), "n, n"),
        "old value read after update": loop(read_old_after_update, "n", "n"),
        "overlapping window": loop(shift_window, "n"),
        "scalars": loop(lambda i, a, b: (b, a * 0.5 + b), "", ""),
        "same start": Case(same_start, count, "n"),
        "start needed after": Case(start_needed_after, count, "n"),
        "start read inside": Case(start_read_inside, count, "n"),
    }
    check(cases, SIZES[0], SIZES[-1])


def test_scans_and_whiles():
    def rnn(w, xs):
        def step(h, x):
            h = jnp.tanh(h @ w / 8 + x)
            return h, (h, h.max())

        return lax.scan(step, jnp.zeros_like(xs[0]), xs)

    def collatz(start):
        def step(state):
            x, steps = state
            return jnp.where(x % 2 == 0, x // 2, 3 * x + 1), steps + 1

        return lax.while_loop(lambda state: state[0] != 1, step, (start, 0))[1]

    def nested(x):
        def outer(i, x):
            return lax.fori_loop(0, i, lambda j, y: y.at[j].add(x[i]), x)

        return lax.fori_loop(0, 4, outer, x)

    cases = {
        "running sum": Case(lambda x: lax.scan(lambda s, v: (s + v, s), 0.0, x), "n"),
        "backwards": Case(
            lambda x: lax.scan(lambda s, v: (v - s, s), x[0], x, reverse=True), "n, 19"
        ),
        "rnn": Case(rnn, "19, 19", "n, 19"),
        "rnn gradient": Case(jax.grad(lambda w, x: rnn(w, x)[1][0].sum()), "19, 19", "6, 19"),
        "map": Case(lambda x: lax.map(jax.nn.softmax, x), "5, n"),
        "until small": Case(
            lambda x: lax.while_loop(lambda y: jnp.abs(y).max() > 0.01, lambda y: y / 2, x), "n"
        ),
        "collatz": Case(collatz, np.array(27, np.int32)),
        "collatz in lanes": Case(jax.vmap(collatz), Random("n", np.int32, 1, 50)),
        "nested": Case(nested, "n"),
    }
    check(cases, *SIZES)


def test_branches():
    def choose(flag, x, y):
        return lax.cond(flag, lambda: (x, y, x + y), lambda: (y, y, jnp.zeros_like(x)))

    def update_or_keep(flag, x):
        y = x * 2
        return lax.cond(flag, lambda: y.at[1].set(7.0), lambda: y) + y

    def switch(index, x):
        return lax.switch(index, [jnp.sin, lambda x: x, lambda x: x @ x], x)

    def branch_in_loop(x, y):
        def step(i, state):
            return lax.cond(i % 3 == 0, lambda a, b: (b, a), lambda a, b: (a + b, b), *state)

        return lax.fori_loop(0, 20, step, (x, y))

    def loop_in_branch(x):
        return lax.cond(
            x.max() > 1.5, lambda: lax.fori_loop(0, 20, lambda _, y: y[::-1] + x, x), lambda: -x
        )

    cases = {"branch in loop": Case(branch_in_loop, "n", "n")}
    cases["loop in branch"] = Case(loop_in_branch, "n")
    for flag in (False, True):
        cases[f"cond {flag}"] = Case(choose, np.array(flag), "n", "n")
        cases[f"update or keep {flag}"] = Case(update_or_keep, np.array(flag), "n")
    for index in (0, 1, 2):
        cases[f"switch {index}"] = Case(switch, np.array(index, np.int32), "n, n")
    check(cases, *SIZES)


@pytest.mark.parametrize("opt_level", [0, 2], ids="O{}".format)
def test_an_index_out_of_range_takes_the_last_branch(opt_level):
    """JAX clamps the index itself, so this needs text."""
    program = """
    func.func @main(%i: tensor<i32>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
      %0 = "stablehlo.case"(%i) ({ stablehlo.return %x : tensor<f32> },
                                 { stablehlo.return %y : tensor<f32> })
          : (tensor<i32>) -> tensor<f32>
      return %0 : tensor<f32>
    }"""
    pick = plait.compile(program, opt_level=opt_level)
    first, last = np.array(1, np.float32), np.array(2, np.float32)
    picks = [pick(np.array(i, np.int32), first, last)[0] for i in (0, 1, 2, -1, -(2**31))]
    assert picks == [first, last, last, last, last]


@pytest.mark.parametrize("reverse", [False, True])
def test_the_gradient_of_a_scan(reverse):
    """Its slopes and masks are computed again from the values that it stacks."""

    def loss(start, series):
        def cell(h, x):
            return jax.nn.sigmoid(x) * jnp.tanh(h) + jax.nn.relu(h * x) * h / 9, None

        return lax.scan(cell, start, series, reverse=reverse)[0].sum()

    check({"gated": Case(jax.grad(loss, (0, 1)), "5, 40", "n, 5, 40")}, *SIZES)
