"""Attention, however it is spelled, and programs that only look like it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import Case, Random, bf16, check, weights
from jax.nn import dot_product_attention, softmax

import plait


def attend(weigh):
    return lambda q, k, v, *others: weigh(q @ k.mT, *others) @ v


def causal(scores):
    return jnp.where(jnp.tri(*scores.shape[-2:], dtype=bool), scores, -jnp.inf)


def with_sink(scores):
    return softmax(jnp.concatenate([scores, jnp.zeros_like(scores[..., :1])], -1))[..., :-1]


HEADS = "5, q, 8", "5, k, 8", "5, k, 20"
SPELLINGS = {
    "plain": Case(attend(softmax), *HEADS),
    "causal": Case(attend(lambda s: softmax(causal(s))), *HEADS),
    "bias": Case(attend(lambda s, bias: softmax(s / 3 + bias)), *HEADS, "5, q, k"),
    "capped": Case(attend(lambda s: softmax(3 * jnp.tanh(s / 3))), *HEADS),
    "by its logarithm": Case(attend(lambda s: jnp.exp(jax.nn.log_softmax(s))), *HEADS),
    "no softmax": Case(attend(jax.nn.relu), *HEADS),
    "positions first": Case(dot_product_attention, "2, q, 3, 16", "2, k, 3, 16", "2, k, 3, 16"),
    "grouped heads": Case(
        lambda *x: dot_product_attention(*x, is_causal=True),
        *("2, q, 6, 16", "2, k, 2, 16", "2, k, 2, 16"),
    ),
    "wide heads": Case(attend(lambda s: softmax(s / 9)), "4, q, 80", "4, k, 80", "4, k, 130"),
    "bf16": Case(attend(lambda s: softmax(s / 4)), *(Random(x, bf16) for x in HEADS)),
}


def test_spellings():
    sizes = [(13, 13), (1, 1), (3, 16), (50, 131), (7, 5000), (101, 70)]
    check(SPELLINGS, *(dict(zip("qk", size)) for size in sizes))


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("symbolic", [False, True])
def test_scores_are_not_stored(name, symbolic, tmp_path, cli):
    case = SPELLINGS[name]
    sizes = dict(zip("qk", jax.export.symbolic_shape("q, k") if symbolic else (900, 1100)))
    exported = jax.export.export(jax.jit(case.function))(*case.specs(sizes))
    (tmp_path / "attention.bin").write_bytes(exported.serialize())
    bounds = ["--bound=q=1..900", "--bound=k=1..1100"] if symbolic else []
    report = cli.json("explain", "attention.bin", *bounds)
    scratch = eval(report["scratch_bytes"], {"floordiv": int.__floordiv__, "q": 900, "k": 1100})
    assert scratch < 4 * 900 * 1100


def test_lookalikes():
    def first_score(s):
        return s * s[..., :1] + s[..., -1:]

    def margins(s):
        return jnp.tanh((s[..., :, None] - s[..., None, :])[..., 0] / 4)

    def shortcut(image, time):
        image = jax.nn.relu(image + (time @ weights(16, 32))[:, None, None])
        layout = "NHWC", "HWIO", "NHWC"
        kernel = weights(1, 1, 32, 24)
        return jax.lax.conv_general_dilated(image, kernel, (2, 2), "VALID", None, None, layout)

    square = "5, k, 8", "5, k, 8", "5, k, 20"
    cases = {
        "down the columns": Case(attend(lambda s: softmax(s, -2)), *HEADS),
        "mirrored": Case(attend(lambda s: softmax(s)[..., ::-1]), *HEADS),
        "rolled": Case(attend(lambda s: softmax(s + jnp.roll(s, 1, -1))), *HEADS),
        "rows mirrored": Case(attend(lambda s: softmax(s)[:, ::-1]), *HEADS),
        "heads mirrored": Case(attend(lambda s: softmax(s)[::-1]), *HEADS),
        "transposed": Case(attend(lambda s: softmax(s.mT)), *square),
        "heads for rows": Case(attend(lambda s: softmax(s.swapaxes(0, 1))), "5, 5, 8", *HEADS[1:]),
        "its ends": Case(attend(first_score), *HEADS),
        "margins": Case(attend(margins), *HEADS),
        "strided": Case(shortcut, "200, 2, 2, 32", "200, 16"),
        "a sink": Case(attend(with_sink), *HEADS),
        "summed heads": Case(attend(lambda s: softmax(s + s.mean(0))), *HEADS),
        "weights returned": Case(lambda q, k, v: ((p := softmax(q @ k.mT)) @ v, p), *HEADS),
        "gradient": Case(
            jax.grad(lambda *x: jnp.sin(attend(softmax)(*x)).sum(), (0, 1, 2)), *HEADS
        ),
        "perceptron": Case(lambda x: jnp.tanh(x @ weights(8, 70)) @ weights(70, 9), "20, q, 8"),
    }
    check(cases, {"q": 13, "k": 37}, {"q": 1, "k": 1}, {"q": 50, "k": 64})


def test_no_queries_or_no_keys():
    sizes = [(13, 37), (0, 9), (9, 0), (50, 64)]
    check({"empty": SPELLINGS["no softmax"]}, *(dict(zip("qk", size)) for size in sizes))


def test_f64_and_rows_too_long_for_the_stack():
    doubles = Case(attend(softmax), *(Random(x, np.float64) for x in HEADS))
    check({"f64": doubles}, {"q": 50, "k": 6144}, {"q": 7, "k": 9})
    check({"long": SPELLINGS["plain"]}, {"q": 13, "k": 12288}, {"q": 7, "k": 12289})


def test_a_row_with_nothing_to_see_is_nan_alone():
    q, k, v = (weights(4, 12, 8 + i)[..., :8] for i in range(3))
    bias = np.zeros((4, 12, 12), np.float32)
    bias[2, 5] = -np.inf
    function = jax.jit(attend(lambda s, bias: softmax(s + bias)))
    (result,) = plait.compile(function.lower(q, k, v, bias))(*map(np.copy, (q, k, v, bias)))
    assert np.argwhere(np.isnan(result).any(-1)).tolist() == [[2, 5]]
