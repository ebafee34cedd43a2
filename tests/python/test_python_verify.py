"""`plait.verify`, against plain loops and against JAX. test_torch.py has it against PyTorch."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import checkify

import plait

BOUNDS = {"batch": (1, 4, 32), "length": (1, 16, 512)}


def sizes_that_agree(report):
    lines = [line for line in report.splitlines() if line.endswith("agrees with JAX")]
    return [tuple(map(int, re.findall(r"=(\d+)", line))) for line in lines]


def test_an_export_is_compared_with_plain_loops_and_over_its_range_with_jax(exported):
    report = plait.verify(exported, bounds=BOUNDS, trials=6)
    sizes = sizes_that_agree(report)
    assert sizes[:5] == [(1, 1), (4, 16), (32, 512), (32, 1), (1, 512)]
    assert len(set(sizes)) == 9 and len(report.splitlines()) == 9 + 3


def test_other_programs_are_compared_only_with_plain_loops(exported):
    report = plait.verify(exported.serialize(), bounds=BOUNDS, sizes={"batch": 3})
    labels = [line.partition(":")[0] for line in report.splitlines()]
    assert labels == [f"batch=3, length={n}" for n in (1, 16, 512)]


def test_a_wrong_kernel_is_named(exported):
    with pytest.raises(plait.VerificationError, match=r"at batch=1, length=1: .*kernel reduce"):
        plait.verify(exported, bounds=BOUNDS, plant_fault="reduce")


def test_a_function_that_was_traced_for_only_some_sizes():
    @plait.jit(shapes=["n"], bounds={"n": (1, 4, 1000)})
    def function(x):
        (n,) = x.shape
        return x + 1 if isinstance(n, int) and 20 < n < 900 else x

    with pytest.raises(plait.VerificationError, match=r"at n=\d+: result 0 at \[0\] is 0.0, but 1"):
        plait.verify(function, np.zeros(4, np.float32))
    assert len(sizes_that_agree(plait.verify(function, np.zeros(4), trials=0))) == 3


def test_trees_keys_numbers_and_static_arguments():
    @plait.jit(shapes=[{"x": "n, 2"}], bounds={"n": (1, 2, 9)}, static_argnums=3)
    def function(tree, key, scale, power):
        noise = jax.random.normal(key, tree["x"].shape, jnp.float16)
        return {"y": noise * scale + tree["x"] ** power, "key": jax.random.fold_in(key, 1)}

    tree = {"x": np.float16([[1, 2]])}
    report = plait.verify(function, tree, jax.random.key(0), 0.5, 2, trials=1)
    assert len(sizes_that_agree(report)) == 4


def test_sizes_that_the_constraints_rule_out_are_left_out():
    bounds = {"m": (1, 50), "n": (1, 50), "m*n": (1, 100)}
    function = plait.jit(jnp.outer, shapes=["m", "n"], bounds=bounds)
    sizes = sizes_that_agree(plait.verify(function, np.ones(2), np.ones(2), trials=5))
    assert len(sizes) >= 6 and max(m * n for m, n in sizes) <= 100


def test_a_framework_that_never_answers_is_no_success():
    @plait.jit
    @checkify.checkify
    def function(x):
        checkify.check(x > 0, "not positive")
        return x

    assert plait.verify(function, np.float32(1)) == "fixed sizes: agrees with JAX"
    with pytest.raises(plait.VerificationError, match="no result could be .* not positive"):
        plait.verify(function, np.float32(-1))


@pytest.mark.parametrize(
    "examples, options, cause",
    [
        ([], {"sizes": {"width": 1}}, "sizes names 'width', but the symbols are"),
        ([], {"sizes": {"batch": 33}}, "found no sizes that main"),
        ([], {"state": "mask"}, "takes no state"),
        ([np.ones(3, np.float32)], {}, "takes 2 arguments, but got 1"),
    ],
)
def test_wrong_arguments(exported, examples, options, cause):
    with pytest.raises(plait.ArgumentError, match=cause):
        plait.verify(exported, *examples, bounds=BOUNDS, **options)


def test_a_compiled_function_takes_no_options():
    with pytest.raises(plait.ArgumentError, match="so verify takes no opt_level"):
        plait.verify(plait.jit(jnp.sin), 1.0, opt_level=0)
