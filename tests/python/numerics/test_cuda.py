"""Each of the GPU's schedules and libraries against XLA, and their PTX through NVIDIA's assembler.

`pytest --cuda tests/python/numerics` runs the other numerical tests on the GPU too.
"""

import re
import subprocess
from importlib.metadata import files

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import stand_in
from harness import (
    Case,
    Random,
    Whole,
    bf16,
    compare,
    compile_static,
    compile_symbolic,
    report,
    selected,
    uses_wide_types,
    weights,
)
from jax import lax

import plait


@pytest.fixture
def assemble(tmp_path):
    """Returns an executable's PTX, once ptxas has accepted it."""

    def run(executable):
        executable.save(tmp_path / "a.plait")
        (ptx,) = re.findall(rb"\.version \d[^\0]*", (tmp_path / "a.plait").read_bytes())
        (tmp_path / "a.ptx").write_bytes(ptx)
        if stand_in.IS_REAL:  # whose driver has assembled it
            return ptx.decode()
        (ptxas,) = (x.locate() for x in files("nvidia-cuda-nvcc") if x.name == "ptxas")
        for architecture in ("sm_80", "sm_90"):
            command = [ptxas, "-O1", f"-arch={architecture}", "a.ptx"]
            subprocess.run(command, check=True, cwd=tmp_path)
        return ptx.decode()

    return run


@pytest.fixture
def check(assemble):
    def run(cases, *all_sizes, exact=False):
        cases, problems = selected(cases), []
        with jax.enable_x64(uses_wide_types(cases)):
            symbolic = compile_symbolic(cases, all_sizes, **stand_in.options())
            static = compile_static(cases, all_sizes[-1], **stand_in.options())
            for sizes in all_sizes[:-1]:
                problems += compare(cases, sizes, {"symbolic": symbolic}, exact)
            both = {"symbolic": symbolic, "static": static}
            problems += compare(cases, all_sizes[-1], both, exact)
        report(problems)
        assert symbolic.device == static.device == "cuda"
        return assemble(symbolic) + assemble(static)

    return run


def sizes(*lengths):
    return [{"n": n} for n in lengths]


def test_maps(check):
    cases = {
        "stencil": Case(lambda x: x[::-1] + jnp.pad(x, 1)[2:, :-2], "n, 5"),
        "gather": Case(lambda x, i: x[i], "n + 1, 3", Random("7", np.int32, -3, 400)),
        "update": Case(lambda x, y: lax.dynamic_update_slice(x, y, (0, 2)), "n, 9", "n, 3"),
        "narrow": Case(lambda x, y: x * y + x, Random("n", bf16), Random("n", bf16)),
        "half": Case(lax.div, Random("n", np.float16), Random("n", np.float16)),
        "bytes": Case(lambda x: (x // 3, x > 0), Random("n", np.int8)),
    }
    check(cases, *sizes(1, 2, 300), exact=True)


def test_the_c_library_has_a_twin(check):
    def functions(x, y):
        far = x * 1e9
        return jnp.sin(far), jnp.cos(far), jnp.cbrt(x), jnp.arctan2(x, y), lax.rem(far, y), x**y

    cases = {x: Case(functions, Random("n", x), Random("n", x)) for x in (np.float32, np.float64)}
    check({dtype.__name__: case for dtype, case in cases.items()}, *sizes(1, 99))


def test_a_product_is_rounded_unless_it_was_fused(assemble):
    program = jax.jit(lambda x, y: (x * y, x * y + x)).lower(np.ones(9, "f"), np.ones(9, "f"))
    ptx = assemble(plait.compile(program, **stand_in.options()))
    # ptxas may fuse any that do not name their rounding.
    assert set(re.findall(r"(?:mul|add|fma)[.a-z]*f32", ptx)) == {"mul.rn.f32", "add.rn.f32"}
    assert "ld.global.nc.b32" in ptx


def test_transposes(check):
    cases = {
        "matrix": Case(lambda x: x.T, "n, 70"),
        "batch": Case(lambda x: (2 * x).transpose(2, 1, 0), "33, 2, n"),
        "two results": Case(lambda x: (x.T + 1, x.T > 0), Random("40, n", np.float64)),
    }
    assert ".shared" in check(cases, *sizes(1, 32, 900), exact=True)


def test_reductions(check):
    def argmax_with_nans(x):
        return jnp.argmax(jnp.where(x > 5, np.nan, x), -1), jnp.argmin(x, -1)

    def last_nonzero(x):
        return lax.reduce(x, np.float32(0), lambda a, b: jnp.where(b != 0, b, a), (1,))

    cases = {
        "rows": Case(lambda x: (x.sum(1), x.max(1)), Whole("3, n")),
        "columns": Case(lambda x: x.sum(0), Whole("n, 5")),
        "all": Case(lambda x: x.sum() + 1, Whole("n, 30")),
        "ties": Case(argmax_with_nans, Whole("4, n")),
        "types": Case(lambda x: (x.sum(), x.astype(np.int8).min(), x.any()), Random("n", np.int64)),
        "in order": Case(last_nonzero, Whole("2, n")),
    }
    assert "shfl.sync" in check(cases, *sizes(1, 33, 300, 3000), exact=True)


def test_rows(check):
    def nested(x):
        return jax.nn.softmax(x - x.mean((1, 2), keepdims=True))

    cases = {
        "softmax": Case(jax.nn.softmax, "9, n"),
        "short": Case(jax.nn.softmax, "n, 3"),
        "norm": Case(lambda x: jax.nn.standardize(x) * weights(384), "n, 384"),
        "nested": Case(nested, "n, 5, 20"),
        "padded": Case(lambda x: jnp.pad(x.sum(1), 2), "n, 40"),
        "in slices": Case(lambda x, w: x * w.sum(1)[:, None, None], "2, n, 333", "2, 100"),
    }
    check(cases, *sizes(1, 50))


def test_scans(check):
    cases = {
        "sum": Case(lambda x: x.cumsum(1), Whole("2, n")),
        "down": Case(lambda x: lax.cummax(x, 0, reverse=True), Whole("n, 2")),
        "integers": Case(lambda x: lax.cumsum(x, reverse=True), Random("n", np.int32)),
    }
    check(cases, *sizes(1, 70), exact=True)
    assert "bar.sync" in check(cases, *sizes(300, 513, 5000), exact=True)


def test_sorts(check):
    cases = {
        "stable": Case(lambda x: jnp.argsort(x, 0), Whole("n, 2")),
        "rows": Case(lambda x: jnp.sort(x, descending=True), "n, 5"),
        "two keys": Case(lambda *x: lax.sort(x, num_keys=2), Whole("n"), Random("n", np.int8), "n"),
        "top": Case(lambda x, _: lax.top_k(x, 3), Whole("2, 1000"), "n"),
    }
    check(cases, *sizes(0, 1, 2, 37, 2048, 4500), exact=True)


def test_scatters(check):
    def at(how, dtype=np.float32):
        values = Whole("n, 4") if dtype == np.float32 else Random("n, 4", dtype)
        indices = Random("n", np.int32, -2, 12)
        return Case(lambda x, i: getattr(jnp.ones((9, 4), dtype).at[i], how)(x), values, indices)

    def subnormal(i):
        terms = lax.bitcast_convert_type(i + 1, np.float32)
        return jnp.zeros(3, np.float32).at[i].add(terms).view(np.int32)

    cases = {
        "add": at("add"),
        "max": at("max"),
        "wide": at("add", np.int64),
        "narrow": at("add", np.int8),
        "last wins": at("set"),
        "set": Case(lambda x: jnp.zeros_like(x).at[jnp.argsort(x[:, 0])].set(x), "n, 3"),
        "subnormal": Case(
            subnormal,
            Random("n", np.int32, 0, 3),
            reference=lambda i: jnp.zeros(3, np.int32).at[i].add(i + 1),
        ),
    }
    check(cases, *sizes(1, 400), exact=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, bf16, np.float16])
def test_products(check, dtype):
    def product(formula, left, right):
        return Case(
            lambda x, y: jnp.einsum(formula, x, y), Random(left, dtype), Random(right, dtype)
        )

    cases = {
        "plain": product("ik,kj->ij", "n, 64", "64, 33"),
        "transposed": product("ki,jk->ij", "64, n", "33, 64"),
        "deep": product("ik,kj->ij", "40, n", "n, 50"),
        "heads": product("bqhd,bkhd->bhqk", "2, n, 3, 32", "2, 41, 3, 32"),
        "vector": product("ik,k->i", "300, 99", "99"),
    }
    before = stand_in.count("products")
    check(cases, *sizes(0, 1, 70))
    assert stand_in.IS_REAL or stand_in.count("products") > before


def test_more_matrices_than_a_grid_has_blocks():
    left = np.arange(66_000 * 32 * 8, dtype=np.float32).reshape(-1, 32, 8) % 251
    program = jax.jit(lambda x: (x @ x.mT).diagonal(1, 1, 2)).lower(left)
    (result,) = plait.compile(program, **stand_in.options())(left)
    assert (result == (left[:, :-1] * left[:, 1:]).sum(2)).all()


@pytest.mark.full
def test_no_kernel_has_more_arguments_than_a_gpu_takes():
    def program(*pieces):
        return sum(jnp.concatenate(pieces[at : at + 16]) for at in range(0, len(pieces), 16))

    pieces = [np.full(1, at, np.int32) for at in range(4400)]
    (result,) = plait.compile(jax.jit(program).lower(*pieces), **stand_in.options())(*pieces)
    assert (result == program(*pieces)).all()


def test_products_that_no_library_takes(check):
    cases = {
        "integers": Case(jnp.dot, Random("n, 70", np.int32), Random("70, 30", np.int32)),
        "tiny": Case(jnp.matmul, "n, 3, 3", "n, 3, 3"),
        "inner": Case(jnp.dot, "n", "n"),
    }
    check(cases, *sizes(1, 200))


def test_convolutions(check):
    def convolve(shape, filters, strides, padding, **options):
        def function(x):
            return lax.conv_general_dilated(x, weights(*filters), strides, padding, **options)

        return Case(function, shape)

    last = {"dimension_numbers": ("NHWC", "HWIO", "NHWC")}
    cases = {
        "same": convolve("n, 9, 11, 4", (3, 3, 4, 8), (1, 1), "SAME", **last),
        "uneven": convolve("n, 4, 12, 10", (8, 4, 3, 2), (2, 1), "SAME", rhs_dilation=(1, 2)),
        "groups": convolve("n, 8, 9, 9", (6, 4, 3, 3), (1, 2), "VALID", feature_group_count=2),
        "signal": convolve("n, 5, 40", (7, 5, 5), (2,), [(2, 2)]),
        "pointwise": convolve("n, 6, 6, 32", (1, 1, 32, 16), (1, 1), "VALID", **last),
        "depthwise": convolve("n, 4, 9, 9", (4, 1, 3, 3), (1, 1), "SAME", feature_group_count=4),
        "volume": convolve("n, 2, 5, 5, 5", (3, 2, 3, 3, 3), (1, 1, 1), "SAME"),
    }
    before = stand_in.count("convolutions")
    check(cases, *sizes(1, 9))
    # Four of the cases suit cuDNN, in three comparisons of two calls each.
    assert stand_in.IS_REAL or stand_in.count("convolutions") == before + 4 * 3 * 2


@pytest.mark.parametrize("precision, is_narrowed", [(None, False), ("tensorfloat32", True)])
def test_tf32_only_when_asked(precision, is_narrowed):
    x = np.full((256, 256), 1 + 2**-15, np.float32)
    program = jax.jit(lambda x: jnp.dot(x, np.eye(256, dtype="f"), precision=precision)).lower(x)
    (result,) = plait.compile(program, **stand_in.options())(x)
    assert (result == (1 if is_narrowed else x)).all()


def test_loops_and_branches(check):
    def diffuse(x):
        return lax.fori_loop(0, 11, lambda i, x: (jnp.roll(x, 1) + x * i) / 4, x)

    def halve(x):
        return lax.while_loop(lambda x: jnp.abs(x).max() > 0.01, lambda x: x / 2, x)

    def solve(a):
        square = a @ a.T + jnp.eye(a.shape[0])
        return jnp.tanh(jnp.linalg.cholesky(square))

    cases = {
        "counted": Case(diffuse, "n"),
        "steered by data": Case(halve, "n"),
        "scan": Case(lambda x: lax.scan(lambda c, y: (c + y, c * y), x[0], x), "n, 5"),
        "branch": Case(lambda x: lax.cond(x.sum() > 0, jnp.sin, lambda x: x, x), "n"),
        "through the CPU": Case(solve, "n, 3"),
    }
    check(cases, *sizes(1, 2, 40))
