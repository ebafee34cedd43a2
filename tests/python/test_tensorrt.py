"""StableHLO on TensorRT: NVIDIA's builder must accept each network, and ONNX Runtime runs it."""

import sys
from pathlib import Path

import exporting
import jax
import jax.numpy as jnp
import numpy as np
import nvidia_builder
import pytest
import stand_in
from checkout import ROOT
from exporting import spec
from jax import lax

import plait


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def export(function, *arguments):
    return exporting.export(function, *arguments, keep_unused=True)


def explain(cli, program, *words):
    Path("p").write_bytes(program.encode() if isinstance(program, str) else program.serialize())
    return cli.json("explain", "p", *words)["partitions"]


def backends(partitions):
    return [partition["backend"] for partition in partitions]


def as_one_network(cli, program, bounds=None, **options):
    """The executable, and what the builder saw of it."""
    words = [f"--bound={name}={'..'.join(map(str, x))}" for name, x in (bounds or {}).items()]
    words += ["--prefer-target"] * options.get("prefer_target", True)
    partitions = explain(cli, program, "--target=tensorrt,cpu", *words)
    assert backends(partitions) == ["tensorrt"], {
        (x["op"], x["reason"]) for part in partitions for x in part["refusals"]
    }
    provider = nvidia_builder.Provider()
    function = nvidia_builder.compile_checked(program, provider, bounds=bounds, **options)
    return function, provider.builds[0]


def assert_matches(function, reference, *arguments, tolerance=1e-5):
    expected = jax.tree.leaves(jax.jit(reference)(*arguments))
    for got, wanted in zip(function(*arguments), expected, strict=True):
        assert got.dtype == wanted.dtype
        got, wanted = got.astype(np.float64), np.asarray(wanted, np.float64)
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale)


def transformer(tokens):
    x = jnp.asarray(normal(50, 32))[tokens] + jnp.asarray(normal(64, 32))[: tokens.shape[1]]
    x = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = jnp.split((x @ normal(32, 96) / 6).reshape(*tokens.shape, 4, 24), 3, -1)
    scores = jnp.where(
        jnp.tri(tokens.shape[1], dtype=bool), jnp.einsum("bqhd,bkhd->bhqk", q, k), -1e9
    )
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(x.shape)
    return jax.nn.gelu(mixed @ normal(32, 32), approximate=False)[:, -1]


def convolve(x, size, features, stride=1):
    kernel = normal(size, size, x.shape[-1], features) / size
    return lax.conv_general_dilated(
        x, kernel, (stride,) * 2, "SAME", None, None, ("NHWC", "HWIO", "NHWC")
    )


def residual_network(images):
    x = jax.nn.relu(convolve(images, 5, 8, 2) * normal(8) + 1)
    x = lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
    return jax.nn.relu(convolve(x, 3, 8) + x).mean((1, 2)) @ normal(8, 10)


def test_a_transformer_is_one_network(cli):
    bounds = {"batch": (1, 2, 4), "length": (1, 9, 64)}
    scope = jax.export.SymbolicScope(["length <= 64"])
    program = export(transformer, spec("batch, length", "int32", scope=scope))
    function, build = as_one_network(cli, program, bounds)
    assert build.profiles == {"input0": (False, [1, 1], [2, 9], [4, 64])}
    assert {"SOFTMAX", "NORMALIZATION", "MATRIX_MULTIPLY"} <= set(build.layers)
    for shape in zip(*bounds.values()):
        assert_matches(function, transformer, (abs(normal(*shape)) * 9).astype(np.int32))


def test_a_residual_network_is_one_network(cli):
    program = export(residual_network, "batch, 32, 32, 3")
    function, build = as_one_network(cli, program, {"batch": (1, 2, 5)})
    assert {"CONVOLUTION", "POOLING", "ACTIVATION"} <= set(build.layers)
    for batch in 1, 2, 5:
        assert_matches(function, residual_network, normal(batch, 32, 32, 3))


@pytest.mark.full
@pytest.mark.parametrize("name", ["minilm_batch", "gpt2_prefill", "resnet50"])
def test_real_models(cli, name):
    sys.path.append(str(ROOT / "benchmarks"))
    import engines
    from workloads import models

    work = getattr(models, name)()
    typical = {"batch": 8, "length": 128}
    bounds = {size: (low, typical[size], high) for size, (low, high) in work.bounds.items()}
    program, inputs = engines.export(work, symbolic=True)
    function, _ = as_one_network(cli, program, bounds, prefer_target=False)
    for point in zip(*bounds.values()):
        sizes = dict(zip(bounds, point))
        shapes = [[sizes.get(str(size), size) for size in x.shape] for x in program.in_avals]
        arguments = [np.resize(x, shape) for x, shape in zip(inputs, shapes)]
        expected = jax.jit(work.function)(work.weights, *arguments)
        error = np.abs(function(*arguments)[0] - expected).max()
        assert error <= work.tolerance * np.abs(expected).max()


X, ROWS = normal(5, 4, 3), np.int32([3, -9, 0, 7])
SPECIAL = np.float32([[np.nan, 1, -np.inf, 0], [2, np.inf, -3, 2], [1, 5, np.nan, np.nan]])
BYTES = np.int8([[-128, 127, 5], [-1, 0, 100]])


def scatter(numbers, indices, updates):
    numbers = lax.ScatterDimensionNumbers(*numbers)
    return (
        lambda x, i: lax.scatter(x, i, normal(*updates), numbers, mode="drop"),
        X,
        np.int32(indices),
    )


def narrow_softmax(x):
    powers = jnp.exp(x - x.max(-1, keepdims=True)).astype(jnp.bfloat16)
    return powers / powers.sum(-1, keepdims=True)


def window_sums(x):
    sums = (lax.reduce_window(x, 0.0, lax.add, (n,), (1,), "VALID") for n in (11, 128))
    return [total.astype(np.int32) for total in sums]


CASES = {
    "bf16 softmax of f32": (narrow_softmax, np.float32([[300, 301, 300.5, 299.2]])),
    "sums of whole numbers": (window_sums, np.round(abs(normal(400)) * 9)),
    "integer totals wrap": (
        lambda x: (x.sum(), x.prod(), x @ x),
        np.arange(1, 21, dtype="i") * 99_000_001,
    ),
    "saturating casts": (lambda x: (x * 3e9).astype(np.int32) // 2**20, SPECIAL),
    "bytes wrap": (lambda x: (x * x - x, -x, x.astype(np.uint8) + 200), BYTES),
    "integer division": (lambda x: (lax.div(x, x[::-1]), lax.rem(x, x[::-1])), BYTES),
    "extremes keep NaN": (lambda x: (x.max(1), x.min(0), jnp.maximum(x, x[::-1])), SPECIAL),
    "argmax": (lambda x: (x.argmax(1), x.argmin(0), (x > 1).argmax(1)), SPECIAL),
    "functions": (lambda x: (jnp.expm1(x), jnp.log1p(abs(x)), jnp.cbrt(x), lax.erf(x)), X),
    "bf16": (lambda x: (x @ x.T * 2).max(0), X[0].astype(jnp.bfloat16)),
    "batched dot": (lambda x: jnp.einsum("abc,dbe->ebadc", x, x), X),
    "integer dot": (lambda x: x.astype(np.int32) @ x.T.astype(np.int32), BYTES),
    "transposed convolution": (lambda x: lax.conv_transpose(x, normal(2, 3, 4), (2,), "SAME"), X),
    "pools": (lambda x: lax.reduce_window(x, 0.0, lax.add, (4, 3, 1), (1, 1, 1), "SAME"), X),
    "scans": (lambda x: (x.cumsum(0), lax.cummax(x, 1, reverse=True)), X),
    "top-k": (lambda x: lax.top_k(x, 3), normal(2, 5000)),
    "pads": (lambda x: lax.pad(x, x[0, 0, 0], [(1, -1, 2), (-1, 2, 0), (0, 0, 1)])[::2, ::-1], X),
    "dynamic slice": (lambda x, i: lax.dynamic_slice(x, i[1:], (2, 2, 2)), X, ROWS),
    "dynamic update": (lambda x, i: lax.dynamic_update_slice(x, x[:2, :1], i[:3]), X, ROWS),
    "gathers": (lambda x, i: (x[i, :, i], jnp.take_along_axis(x[0], i[:, None], 1)), X, ROWS),
    "scatter of rows": scatter(((1, 2), (0,), (0,)), [[4], [9], [1]], (3, 4, 3)),
    "scatter of columns": scatter(((0, 1), (2,), (2,)), [[2], [0]], (5, 4, 2)),
    "scatter with swapped indices": scatter(((0,), (0, 2), (2, 0)), [[2, 4], [0, 1]], (4, 2)),
    "scatter of windows": scatter(((1, 2, 3), (), (1, 0)), [[0, 0], [2, 3]], (2, 2, 2, 2)),
    "scatter of one element": scatter(((), (0, 1, 2), (0, 1, 2)), [1, 2, 0], ()),
    "scatter in a batch": scatter(
        ((1,), (1,), (1,), (0,), (0,)), [[3], [0], [1], [1], [2]], (5, 3)
    ),
    "loop": (lambda x: lax.while_loop(lambda y: y.sum() < 99, lambda y: abs(y) * 2, x), X),
    "a sum after a convolution in one dimension": (
        lambda x: lax.conv(x[:1, :, :1], normal(5, 3, 1), [2], "VALID") + 2,
        normal(2, 3, 4),
    ),
    "constants": (lambda x: (BYTES, x + BYTES), BYTES),
    "equal branches": (lambda x: lax.cond(x.sum() > 0, lambda: (-x,) * 2, lambda: (x,) * 2), X),
    "branches": (lambda x, i: lax.switch(i[2] + 1, [jnp.sin, jnp.cos, jnp.exp], x), X, ROWS),
}


@pytest.mark.parametrize("name", CASES)
def test_a_family_of_ops(cli, name):
    function, *arguments = CASES[name]
    compiled, _ = as_one_network(cli, export(function, *arguments))
    assert_matches(compiled, function, *arguments, tolerance=1e-2 if "bf16" in name else 1e-6)


def test_the_host_runs_a_branch_that_pads_symbolic_sizes(cli):
    def choose(first, x):
        return lax.cond(first, lambda: jnp.pad(x, (0, 6))[:6], lambda: jnp.full(6, x.sum()))

    program, bounds = export(choose, True, "n"), {"n": (1, 9)}
    function = nvidia_builder.compile_checked(
        program, provider := nvidia_builder.Provider(), bounds=bounds
    )
    assert not any("CONDITION" in build.layers for build in provider.builds)
    for first in True, False:
        assert_matches(function, choose, np.bool_(first), normal(4))


def test_the_host_runs_a_loop_that_updates_slices(cli):
    def run(x, patch, at):
        def step(i, state):
            x, firsts = state
            part = lax.dynamic_update_slice((x + 1)[4::2], patch, (i, 0, at))
            return x + 1, lax.dynamic_update_slice(firsts, part.ravel()[:1], (i,))

        x, firsts = lax.fori_loop(0, at & 3, step, (x, patch.ravel()))
        return firsts, jnp.sort(x, 0)

    arguments = np.arange(7, dtype="i").reshape(7, 1, 1), np.int32([[[9]]]), np.int32(2)
    provider = nvidia_builder.Provider()
    function = nvidia_builder.compile_checked(export(run, *arguments), provider)
    assert provider.builds and not any("RECURRENCE" in build.layers for build in provider.builds)
    assert_matches(function, run, *arguments)


def test_an_int8_model_keeps_its_layers(cli):
    q, per_axis = "!quant.uniform<i8:f32, 0.05>", "!quant.uniform<i8<-127:127>:f32:1, {0.01, 0.02}>"
    program = f"""func.func @main(%x: tensor<4x3xf32>) -> tensor<4x2xf32> {{
      %w = stablehlo.constant() {{value = dense<[[9, -80], [100, 7], [-3, 55]]> : tensor<3x2xi8>}}
          : () -> tensor<3x2x{per_axis}>
      %q = stablehlo.uniform_quantize %x : (tensor<4x3xf32>) -> tensor<4x3x{q}>
      %y = stablehlo.dot_general %q, %w, contracting_dims = [1] x [0]
          : (tensor<4x3x{q}>, tensor<3x2x{per_axis}>) -> tensor<4x2x{q}>
      %z = stablehlo.uniform_dequantize %y : (tensor<4x2x{q}>) -> tensor<4x2xf32>
      return %z : tensor<4x2xf32>
    }}"""
    function, build = as_one_network(cli, program)
    assert [build.layers.count(kind) for kind in ("QUANTIZE", "DEQUANTIZE")] == [2, 3]
    assert function(X[0])[0].tolist() == plait.compile(program)(X[0])[0].tolist()


@pytest.mark.parametrize("host", ["native", "lua"])
def test_three_backends_in_a_loop(cli, host):
    def step(_, x):
        y = jnp.tanh(x @ normal(8, 8))
        bits = lax.bitcast_convert_type(y, np.int32) & -256
        y = lax.bitcast_convert_type(bits, np.float32)
        return jnp.linalg.cholesky(y @ y.T + 9 * jnp.eye(40))[:, :8] / 3

    def run(x):
        return lax.fori_loop(0, 9, step, x)

    program, x = export(run, normal(40, 8)), normal(40, 8)
    partitions = explain(cli, program, "--target=tensorrt,cuda,cpu", "--prefer-target")
    in_loop = {part["backend"] for part in partitions if part["loop_depth"] > 0}
    assert {"tensorrt", "cuda", "cpu"} <= in_loop
    options = stand_in.options() | {"target": "tensorrt,cuda", "host": host}
    function = nvidia_builder.compile_checked(program, **options)
    assert function.device == "cuda"
    assert_matches(function, run, x, tolerance=1e-3)


def test_a_few_ops_between_kernels_get_no_network(cli):
    def mix(x):
        return (x + 1 ^ x >> 3) * 5 ^ x

    program = export(mix, jax.ShapeDtypeStruct((2000, 2000), np.int32))
    assert backends(explain(cli, program, "--target=tensorrt,cuda,cpu", "--device-arrays")) == [
        "cuda"
    ]


def test_explain_says_why_an_op_is_refused(cli):
    program = export(lambda x: jnp.sort(x) + 1, X)
    (sort, *_) = [
        refusal
        for part in explain(cli, program, "--target=tensorrt,cpu", "--prefer-target")
        for refusal in part["refusals"]
    ]
    assert (sort["op"], sort["reason"]) == ("sort", "TensorRT has no total order of floats")


def test_verify_checks_a_network(cli, monkeypatch):
    monkeypatch.setenv("PLAIT_TENSORRT", "onnxruntime")
    Path("p").write_bytes(export(residual_network, normal(1, 16, 16, 3)).serialize())
    words = "verify", "p", "--target=tensorrt", "--prefer-target"
    assert "rounding" in cli(*words)


def test_an_unbounded_size_names_its_bound():
    with pytest.raises(plait.CompileError, match=r"add --bound rows=MIN\.\.MAX"):
        plait.compile(export(jnp.tanh, "rows, 3"), target="tensorrt,cpu", prefer_target=True)


@pytest.mark.parametrize("precision", ["f16", "bf16"])
def test_products_in_a_narrow_type(cli, precision):
    def product(x):
        return x @ normal(3, 7)

    function, _ = as_one_network(cli, export(product, X), tensorrt_precision=precision)
    assert 1e-5 < np.abs(function(X)[0] - product(X)).max() < 0.1
