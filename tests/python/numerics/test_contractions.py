"""Dots and convolutions, at sizes on both sides of the register tiles and the cache blocks."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import (
    Case,
    Random,
    Whole,
    bf16,
    check,
    compare,
    compile_static,
    report,
    type_name,
    weights,
)
from jax import lax

import plait

#: Winograd's transforms round more than a direct sum does.
CONVOLUTION_TOLERANCE = 1e-4


def einsum(formula):
    operands = formula.split("->")[0].split(",")
    return Case(partial(jnp.einsum, formula), *(Whole(", ".join(operand)) for operand in operands))


def test_layouts_of_two_arguments():
    formulas = ["mk,kn->mn", "mk,nk->mn", "km,kn->mn", "km,nk->mn", "mk,kn->nm"]
    formulas += ["mk,k->m", "k,kn->n", "m,n->mn"]
    cases = {formula: einsum(formula) for formula in formulas}
    cases["k,k->"] = Case(lambda x: x @ x, Whole("k"))
    cases["gram matrix"] = Case(lambda x: x.T @ x, Whole("k, n"))
    sizes = [(5, 7, 3), (1, 1, 1), (1, 300, 70), (12, 16, 64), (50, 1100, 1), (131, 531, 203)]
    check(cases, *(dict(zip("mkn", size)) for size in sizes), exact=True)


def test_batches_and_several_dimensions():
    formulas = ["bmk,bkn->bmn", "bmk,bnk->bmn", "mbk,nbk->bmn", "bkm,kbn->mbn", "bmk,kn->bmn"]
    formulas += ["mbk,bkn->mn", "bk,bk->b", "bk,bkn->bn", "mk,bkn->bmn"]
    sizes = [(2, 3, 5, 4), (1, 1, 1, 1), (12, 1, 64, 40), (3, 29, 37, 83)]
    cases = {formula: einsum(formula) for formula in formulas}
    check(cases, *(dict(zip("bmkn", size)) for size in sizes), exact=True)


def test_constant_weights():
    cases = {}
    for k, n in [(1, 1), (3, 5), (64, 64), (37, 113), (1100, 50), (40, 1037)]:
        cases[f"x @ w[{k}, {n}]"] = Case(lambda x, w=(k, n): x @ weights(*w), f"m, {k}")
        cases[f"x @ w[{n}, {k}].T"] = Case(
            lambda x, w=(n, k): x @ jnp.asarray(weights(*w)).T, f"m, {k}"
        )
    cases["w @ x"] = Case(lambda x: jnp.dot(weights(45, 37), x), "37, m")
    cases["batched w"] = Case(lambda x: x @ weights(3, 20, 35), "3, m, 20")
    cases["scaled w"] = Case(lambda x: x @ (jnp.exp(weights(35)) * weights(20, 35)), "m, 20")
    cases["w used twice"] = Case(lambda x: x @ (w := jnp.asarray(weights(20, 35))) @ w.T, "m, 20")
    check(cases, *({"m": m} for m in (1, 2, 3, 4, 5, 6, 7, 13, 24, 211)))


def test_narrow_weights():
    def constant(dtype, *shape):
        return jnp.asarray((2 * weights(*shape)).clip(-7, 7).astype(np.int8).astype(dtype))

    def widened(dtype, *shape):
        return constant(dtype, *shape).astype(np.float32)

    types = np.int8, np.uint8, np.int16, jnp.int4, np.bool_, bf16, np.float16
    cases = {type_name(t): Case(lambda x, t=t: x @ widened(t, 70, 37), "m, 70") for t in types}
    cases |= {
        "column scales": Case(lambda x: x @ (widened(np.int8, 70, 37) * weights(37)), "m, 70"),
        "transposed": Case(lambda x: x @ (weights(37, 1) * widened(np.int8, 37, 70)).T, "m, 70"),
        "on the left": Case(lambda x: (weights(37, 1) * widened(np.int8, 37, 70)) @ x.T, "m, 70"),
        "one scale": Case(lambda x: x @ (widened(bf16, 70, 37) * 0.3), "m, 70"),
        "row scales": Case(lambda x: x @ (widened(np.int8, 70, 37) * weights(70, 1)), "m, 70"),
        "batched": Case(
            lambda x: x @ (widened(np.int8, 3, 20, 35) * weights(3, 1, 35)), "3, m, 20"
        ),
        "narrow result": Case(
            lambda x: lax.dot(
                x, widened(np.int8, 70, 37) * weights(37), preferred_element_type=bf16
            ),
            "m, 70",
            reference=lambda x: (x @ (widened(np.int8, 70, 37) * weights(37))).astype(bf16),
        ),
        "all bf16": Case(lambda x: x @ constant(bf16, 70, 37), Random("m, 70", bf16)),
        "int8 as bf16": Case(
            lambda x: x @ constant(np.int8, 70, 37).astype(bf16), Random("m, 70", bf16)
        ),
    }
    check(cases, {"m": 1}, {"m": 150}, {"m": 13})


def test_weights_with_a_scale_for_each_group():
    def dequantized(dtype, rows, depth, group):
        values = np.random.default_rng(0).integers(0, 16, (rows, depth // group, group))
        values = jnp.asarray((values + jnp.iinfo(dtype).min).astype(dtype)).astype(np.float32)
        groups = rows, depth // group, 1
        return ((values - weights(*groups) ** 2) * weights(*groups)).reshape(rows, depth)

    cases = {
        f"{type_name(dtype)} {rows}x{depth}/{group}": Case(
            lambda x, sizes=(dtype, rows, depth, group): x @ dequantized(*sizes).T, f"m, {depth}"
        )
        for dtype in (jnp.int4, jnp.uint4, np.int8)
        for rows, depth, group in [(128, 288, 32), (83, 60, 12), (20, 40, 4)]
    }
    check(cases, {"m": 1}, {"m": 20}, {"m": 6})


def test_integers_in_pairs():
    def product(formula, *types):
        shapes = [", ".join(x) for x in formula.split("->")[0].split(",")]
        limits = [(np.iinfo(t).min, np.iinfo(t).max + 1) for t in types]
        return Case(
            lambda *x: jnp.einsum(formula, *(y.astype(np.int32) for y in x)),
            *(Random(x, t, *ends) for x, t, ends in zip(shapes, types, limits)),
        )

    cases = {
        "int8": product("mk,kn->mn", np.int8, np.int8),
        "uint8 by int8": product("mk,nk->mn", np.uint8, np.int8),
        "int16, whose sums wrap": product("km,kn->nm", np.int16, np.int16),
        "uint16": product("mk,kn->mn", np.uint16, np.int8),
        "batched": product("mnk,mkn->mn", np.int8, np.uint8),
        "weights": Case(
            lambda x: lax.dot(
                x, (40 * weights(71, 37)).astype(np.int8), preferred_element_type="i"
            ),
            Random("m, 71", np.int8, -128, 128),
        ),
    }
    sizes = [(5, 33, 70), (1, 1, 1), (3, 0, 9), (150, 1100, 19)]
    check(cases, *(dict(zip("mkn", size)) for size in sizes), exact=True)


@pytest.mark.parametrize("sizes", [(5, 33, 70), (1, 64, 40), (150, 1100, 19)])
def test_bf16_where_subnormals_are_flushed(sizes):
    def dot(x, y):
        return lax.dot(x, y, preferred_element_type=np.float32)

    sizes = dict(zip("mkn", sizes))
    w = weights(sizes["k"], 37).astype(bf16)
    cases = {
        "arguments": Case(dot, Random("m, k", bf16), Random("k, n", bf16)),
        "transposed": Case(lambda x, y: x.T @ y.T, Random("k, m", bf16), Random("n, k", bf16)),
        "weights": Case(lambda x: dot(x, w), Random("m, k", bf16)),
        "two weights": Case(lambda x: x + dot(jnp.asarray(w).T, w), "37, 37"),
        "scores": Case(
            lambda q, k, v: jax.nn.softmax(dot(q, k.T) / 4) @ v,
            *(Random("200, 32", bf16), Random("n, 32", bf16), "n, 20"),
        ),
        "attention": Case(
            lambda q, k: dot(jax.nn.softmax(dot(q, k) / 32).astype(bf16), k.T).astype(bf16),
            Random("m, k", bf16),
            Random("k, n", bf16),
        ),
    }
    flushing = {"flushing": compile_static(cases, sizes, flush_subnormals=True)}
    report(list(compare(cases, sizes, flushing, exact=False)))


def test_bf16_products_keep_subnormals():
    x, y = np.full((8, 64), 2.0**-130, bf16), np.ones((64, 16), bf16)
    (result,) = plait.compile(jax.jit(jnp.dot).lower(x, y))(x, y)
    assert (np.asarray(result).astype(np.float64) == 2.0**-124).all()


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize("dtype", [np.int8, jnp.int4])
def test_narrow_weights_stay_narrow_in_the_file(tmp_path, dtype, rows):
    w = jnp.asarray(weights(512, 512).astype(np.int8).astype(dtype))
    program = jax.jit(lambda x: x @ (w.astype(np.float32) * weights(512)))
    plait.compile(program.lower(np.ones((rows, 512), np.float32))).save(tmp_path / "narrow.plait")
    assert (tmp_path / "narrow.plait").stat().st_size < 1.2 * w.size * jnp.iinfo(dtype).bits / 8


def test_an_epilogue_reads_the_rearranged_operand():
    def residual(rearrange):
        return lambda x: (h := rearrange(x)) + h @ weights(32, 32)

    cases = {
        "reshape": Case(residual(lambda x: x.reshape(-1, 32)), "4, 10, 32"),
        "slice": Case(residual(lambda x: x[1:]), "41, 32"),
        "reverse": Case(residual(lambda x: x[::-1]), "40, 32"),
    }
    check(cases)


def test_a_packed_operand_with_shared_terms():
    def program(x, y):
        for _ in range(20):
            y = y * y + y
        return x @ y

    check({"recurrence": Case(program, "8, 64", Random("64, 64", np.float32, -1, 0))})


def test_long_sums():
    cases = {
        "few results": Case(lambda x, y: x.T @ y, Whole("6000, m"), Whole("6000, 20")),
        "batched": Case(jnp.matmul, Whole("2, m, 4096"), Whole("2, 4096, 70")),
        "one row": Case(jnp.matmul, Whole("528"), Whole("528, 600 + m")),
        "one column": Case(lambda w, x: w.T @ x, Whole("528, 600"), Whole("528, 1")),
        "bf16": Case(jnp.matmul, Whole("2, 512", bf16), Whole("512, 512", bf16)),
    }
    check(cases, {"m": 3}, {"m": 10}, exact=True)


def test_products_of_which_a_part_is_kept():
    def block(x):
        y = x @ weights(24, 24) / 5
        x += jax.nn.softmax(y @ y.mT / 24) @ x
        return x + jnp.tanh((x - x.mean(-1, keepdims=True)) @ weights(24, 24) / 5)

    x = "2, m + 4, 24"
    cases = {
        "last token": Case(lambda x: block(x)[:, -1], x),
        "first tokens": Case(lambda x: block(x)[:, :2], x),
        "some features": Case(lambda x: block(x)[..., 3:8], x),
        "one of the batch": Case(lambda x: block(x)[1], x),
        "two tokens": Case(lambda x: ((y := block(x))[:, 0], y[:, 1]), x),
        "gram matrix": Case(lambda x: (x @ x.T)[2], "m + 4, 24"),
        "a part of a part": Case(lambda x: jnp.tanh((x @ weights(24, 32))[..., :16])[..., :8], x),
        "rows, then columns": Case(lambda x: jnp.tanh(block(x)[:, :2])[..., :4], x),
        "between products": Case(lambda x: ((x @ x.T)[:8] @ x)[:2], "m + 16, 24"),
        "merged rows": Case(lambda x: block(x).reshape(-1, 24)[5], x),
    }
    check(cases, {"m": 1}, {"m": 19})


def test_products_in_loops():
    def recur(h, w, v):
        def inner(h, scale):
            return lax.fori_loop(0, 3, lambda _, h: jnp.tanh(h @ w.T / 6 + h @ (v * scale)), h), h

        return lax.scan(inner, h, jnp.array([0.1, 0.05]))

    check({"nested": Case(recur, "m, 36", "36, 36", "36, 36")}, {"m": 1}, {"m": 9})


def test_prologues_and_epilogues():
    w, bias = weights(43, 75) / 6, weights(75)

    def attention(q, k, v):
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / 4
        return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v)

    def mlp_loss(w1, w2, x):
        return jnp.square(jnp.tanh(x @ w1 / 6) @ w2).sum()

    x, rows = "m, 43", Random("m", np.int32, 0, 50)
    cases = {
        "bias and relu": Case(lambda x: jax.nn.relu(x @ w + bias), x),
        "gelu": Case(lambda x: jax.nn.gelu(x @ w + bias, approximate=False), x),
        "residual": Case(lambda x, y: y + (x @ w + bias), x, "m, 75"),
        "row scale": Case(lambda x, s: (x @ w) * s[:, None], x, "m"),
        "transposed residual": Case(lambda x, y: x @ w + y.T, x, "75, m"),
        "before and after": Case(lambda x: (y := x @ w, jnp.tanh(y)), x),
        "gated": Case(lambda x: jax.nn.silu(x @ w) * (x @ w[::-1]), x),
        "narrowed": Case(lambda x: (x @ w).astype(bf16), x),
        "split heads": Case(lambda x: (x @ w + bias).reshape(-1, 3, 25).transpose(1, 0, 2), x),
        "split columns": Case(lambda x: jnp.split(x @ w + bias, 3, axis=1), x),
        "reduced": Case(lambda x: jax.nn.log_softmax(x @ w), x),
        "computed operands": Case(lambda x, y: jnp.tanh(x) @ (y * y), x, "43, 21"),
        "sliced operand": Case(lambda x: x[:, 5:48] @ w, "m, 50"),
        "gathered operand": Case(lambda x, i: x[i] @ w, "50, 43", rows),
        "long sum with bias": Case(lambda x: jax.nn.relu(x @ weights(1500, 75) + bias), "m, 1500"),
        "attention": Case(attention, *["2, m, 3, 16"] * 3),
        "gradients": Case(jax.grad(mlp_loss, (0, 1)), "43, 20", "20, 5", x),
    }
    check(cases, {"m": 1}, {"m": 5}, {"m": 48}, {"m": 149})


def test_element_types():
    pairs = [(np.int8, np.int32), (np.uint8, np.uint8), (np.int32, np.int32), (np.int64, np.int64)]
    pairs += [(t, t) for t in (np.bool_, np.float16, bf16, np.float64)] + [(bf16, np.float32)]
    cases = {
        f"{type_name(operand)} to {type_name(result)}": Case(
            partial(lax.dot, preferred_element_type=result),
            Random("m, 53", operand),
            Random("53, n", operand),
        )
        for operand, result in pairs
    }
    cases["constant float64"] = Case(
        lambda x: x @ weights(53, 21, dtype=np.float64), Random("m, 53", np.float64)
    )
    check(cases, {"m": 1, "n": 3}, {"m": 29, "n": 71})


def convolution(inputs, outputs, window, strides=(1, 1), padding="SAME", **options):
    """For 2-d images unless `layout` says otherwise; `then` is an epilogue."""
    layout = options.pop("layout", ("NHWC", "HWIO", "NHWC"))
    then, constant = options.pop("then", lambda y: y), options.pop("constant", True)
    dtype = options.pop("dtype", np.float32)
    per_group = inputs // options.get("feature_group_count", 1)
    kernel = dict(zip("HWD", window), I=per_group, O=outputs)
    image = {"N": "b", "H": "h", "W": "w", "D": "4", "C": str(inputs)}
    kernel_shape = [kernel[axis] for axis in layout[1]]

    def convolve(x, w=None):
        w = weights(*kernel_shape, dtype=dtype) if constant else w
        return then(
            lax.conv_general_dilated(x, w, strides, padding, dimension_numbers=layout, **options)
        )

    arguments = [Random(", ".join(image[axis] for axis in layout[0]), dtype)]
    if not constant:
        arguments.append(Random(", ".join(map(str, kernel_shape)), dtype))
    tolerance = CONVOLUTION_TOLERANCE if dtype == np.float32 else None
    return Case(convolve, *arguments, tolerance=tolerance)


NCHW = ("NCHW", "OIHW", "NCHW")
CONVOLUTIONS = {
    "dense": {
        "1x1": convolution(19, 37, (1, 1)),
        "1x1 strided": convolution(32, 64, (1, 1), (2, 2), "VALID"),
        "3x3": convolution(19, 37, (3, 3)),
        "3x3 wide": convolution(64, 80, (3, 3)),
        "3x3 valid": convolution(32, 32, (3, 3), padding="VALID"),
        "3x3 strided": convolution(16, 24, (3, 3), (2, 2), [(1, 1), (1, 1)]),
        "3x3 strided same": convolution(5, 9, (3, 3), (2, 2)),
        "7x7 stem": convolution(3, 64, (7, 7), (2, 2), [(3, 3), (3, 3)]),
        "one channel": convolution(1, 1, (5, 3)),
        "norm and relu": convolution(
            32, 48, (3, 3), then=lambda y: jax.nn.relu(y * weights(48) + weights(1, 48))
        ),
        "argument kernel": convolution(19, 37, (3, 3), constant=False),
    },
    "windows": {
        "uneven": convolution(6, 18, (2, 3), (1, 2), [(0, 2), (3, 1)]),
        "negative padding": convolution(6, 18, (3, 3), padding=[(-1, 0), (1, -2)]),
        "dilated": convolution(6, 18, (3, 3), rhs_dilation=(2, 3)),
        "transposed": convolution(6, 18, (3, 3), padding=[(2, 1), (1, 2)], lhs_dilation=(2, 2)),
        "1-d": convolution(6, 18, (5,), (1,), layout=("NHC", "HIO", "NHC")),
        "3-d": convolution(3, 18, (3, 2, 3), (1, 1, 1), layout=("NDHWC", "DHWIO", "NDHWC")),
    },
    "groups and layouts": {
        "grouped": convolution(12, 42, (3, 3), feature_group_count=3),
        "depthwise": convolution(37, 37, (3, 3), feature_group_count=37),
        "depthwise strided": convolution(16, 16, (5, 5), (2, 2), "VALID", feature_group_count=16),
        "depthwise multiplier": convolution(9, 18, (3, 3), feature_group_count=9),
        "NCHW": convolution(7, 21, (3, 3), layout=NCHW),
        "NCHW argument kernel": convolution(7, 21, (1, 1), layout=NCHW, constant=False),
        "NCHW depthwise": convolution(6, 6, (3, 3), layout=NCHW, feature_group_count=6),
        "OIHW kernel": convolution(7, 21, (3, 3), layout=("NHWC", "OIHW", "NHWC")),
    },
    "types": {type_name(t): convolution(7, 21, (3, 3), dtype=t) for t in (bf16, np.float64)},
}


@pytest.mark.parametrize("group", CONVOLUTIONS)
def test_convolutions(group):
    sizes = [(1, 7, 7), (2, 8, 16), (3, 23, 29)]
    check(CONVOLUTIONS[group], *(dict(zip("bhw", size)) for size in sizes))


def test_winograd():
    def two_layers(x):
        convolve = partial(lax.conv, window_strides=(1, 1), padding="SAME")
        y = jax.nn.relu(convolve(x, weights(64, 64, 3, 3) / 24) + weights(64, 1, 1))
        return x + convolve(y, weights(64, 64, 3, 3) / 24)

    cases = {
        "same": convolution(64, 64, (3, 3)),
        "valid, odd channels": convolution(70, 50, (3, 3), padding="VALID"),
        "strided rows": convolution(64, 64, (2, 3), (2, 1)),
        "argument kernel": convolution(64, 48, (3, 3), constant=False),
        "1-d": convolution(160, 160, (3,), (1,), layout=("NHC", "HIO", "NHC")),
        "NCHW": Case(two_layers, "b, 64, h, w", tolerance=CONVOLUTION_TOLERANCE),
    }
    check(cases, *(dict(zip("bhw", size)) for size in [(8, 28, 28), (1, 3, 3), (9, 31, 14)]))


def test_the_highest_precision_keeps_a_convolution_exact():
    def convolve(x, w):
        return lax.conv(x, w, (1, 1), "SAME", precision="highest")

    check({"whole": Case(convolve, Whole("8, 64, 28, 28"), Whole("64, 64, 3, 3"))}, exact=True)


def test_convolution_gradients():
    """These have reversed windows, dilated inputs, odd layouts and batch groups."""

    def gradients(strides, groups):
        def loss(x, w):
            layout = ("NHWC", "HWIO", "NHWC")
            y = lax.conv_general_dilated(
                x, w, strides, "SAME", dimension_numbers=layout, feature_group_count=groups
            )
            return jnp.square(y).sum()

        shapes = "2, 9, 11, 6", f"3, 3, {6 // groups}, 18"
        return Case(jax.grad(loss, (0, 1)), *shapes, tolerance=CONVOLUTION_TOLERANCE)

    check(
        {
            "plain": gradients((1, 1), 1),
            "strided": gradients((2, 2), 1),
            "grouped": gradients((1, 1), 3),
        }
    )


@pytest.mark.parametrize("types", [(bf16, np.float32), (np.int8, np.uint8), (np.int8, bf16)])
def test_operands_of_two_types(types):
    """JAX leaves their conversion to the compiler, unless it exports for the CPU alone."""
    x, y = np.arange(-3, 3).reshape(2, 3).astype(types[0]), np.array([1, 2, 200]).astype(types[1])
    dot = jax.jit(lambda x, y: lax.dot(x, y, preferred_element_type=np.float32))
    (result,) = plait.compile(jax.export.export(dot, platforms=["cpu", "tpu"])(x, y))(x, y)
    assert result.tolist() == [-207, 402]


def test_an_algorithm_rounds_the_operands():
    x = np.full(4, 1 + 2**-10, np.float32)
    for name, want in {"BF16_BF16_F32": 4, "BF16_BF16_F32_X6": x @ x}.items():
        dot = jax.jit(partial(lax.dot, precision=name))
        assert plait.compile(jax.export.export(dot, platforms=["tpu"])(x, x))(x, x)[0] == want
