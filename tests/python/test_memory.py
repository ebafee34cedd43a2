"""The promise on scratch memory, a limit on it, and the sessions that hold it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exporting import export

import plait

WEIGHTS = np.random.default_rng(0).standard_normal((16, 64, 64), np.float32) / 8
BOUNDS = {"n": (1, 4096)}
#: Of one activation, at the largest size.
LAYER_BYTES = 4096 * 64 * 4


def loss(x):
    for weights in WEIGHTS:
        x = jnp.tanh(x @ weights)
    return x.sum()


@pytest.fixture(scope="module")
def gradient():
    return export(jax.grad(loss), "n, 64")


def rows(count):
    return np.random.default_rng(count).standard_normal((count, 64), np.float32)


def test_the_promise_is_reached_and_near_the_live_bytes(cli, gradient):
    function = plait.compile(gradient, bounds=BOUNDS)
    function(rows(16))
    assert function.idle_scratch_bytes < function.scratch_bytes / 100
    function(rows(4096))
    assert function.idle_scratch_bytes == function.scratch_bytes
    report = cli("explain", "-", "--bound=n=1..4096", "--json", stdin=gradient.serialize())
    peak = json.loads(report)["peak"]
    assert peak["live_bytes"] <= peak["scratch_bytes"] == function.scratch_bytes
    assert peak["scratch_bytes"] < 1.05 * peak["live_bytes"]


@pytest.mark.parametrize("layers", [12, 8])
def test_a_limit_is_met_by_recomputing(gradient, layers):
    free = plait.compile(gradient, bounds=BOUNDS)
    limited = plait.compile(gradient, bounds=BOUNDS, memory_limit=f"{layers}MiB")
    assert limited.scratch_bytes <= layers * LAYER_BYTES < free.scratch_bytes
    for count in (1, 4096):
        np.testing.assert_array_equal(limited(rows(count))[0], free(rows(count))[0])


def test_a_limit_that_is_met_changes_nothing(cli, gradient):
    """So a program also gives the same file each time."""
    plait.compile(gradient, bounds=BOUNDS).save("free.plait")
    plait.compile(gradient, bounds=BOUNDS, memory_limit="1.5 gb").save("limited.plait")
    assert Path("free.plait").read_bytes() == Path("limited.plait").read_bytes()


def test_a_limit_that_cannot_be_met_names_the_largest_tensors(gradient):
    with pytest.raises(plait.CompileError) as refusal:
        plait.compile(gradient, bounds=BOUNDS, memory_limit=1000)
    error, first, *_ = str(refusal.value).splitlines()
    assert "MiB of scratch memory at n = 4096" in error and "the limit is 1000 bytes" in error
    assert "test_memory.py:" in first and "f32[n, 64] takes 1.0 MiB" in first


def test_a_limit_needs_bounds_and_a_number(gradient):
    with pytest.raises(plait.CompileError, match="can pass any limit; give a bound for n"):
        plait.compile(gradient, memory_limit="1GiB")
    for text in ("lots", "-1", "4 MeB", "1e9"):
        with pytest.raises(plait.ArgumentError, match="must be like 4096, 256MiB or 1.5GB"):
            plait.compile(gradient, memory_limit=text)


def test_max_sessions_caps_the_arenas(gradient):
    function = plait.compile(gradient, bounds=BOUNDS, max_sessions=2, threads=1)
    x = rows(4096)
    with ThreadPoolExecutor(6) as pool:
        first, *others = pool.map(lambda _: function(x)[0], range(18))
    assert all(np.array_equal(first, other) for other in others)
    assert 0 < function.idle_scratch_bytes <= 2 * function.scratch_bytes
    function.release_scratch()
    assert function.idle_scratch_bytes == 0
    np.testing.assert_array_equal(function(x)[0], first)
    with pytest.raises(plait.ArgumentError, match="max_sessions is 0; it must be in 1"):
        plait.compile(gradient, max_sessions=0)


CALLS_BACK = """func.func @main() -> tensor<i32> {
  %0 = stablehlo.custom_call @NAME() : () -> tensor<i32>
  return %0 : tensor<i32>
}"""


def test_calls_beyond_the_cap_wait():
    inside, lock = [], threading.Lock()

    def handler(_):
        inside.append(not lock.acquire(blocking=False))
        threading.Event().wait(0.002)
        lock.release()
        return [np.int32(0)]

    plait.register_handler("alone", handler)
    function = plait.compile(CALLS_BACK.replace("NAME", "alone"), max_sessions=1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: function(), range(20)))
    assert inside == [False] * 20


def test_a_call_does_not_wait_for_itself():
    plait.register_handler("again", lambda _: function())
    function = plait.compile(CALLS_BACK.replace("NAME", "again"), max_sessions=1)
    with pytest.raises(plait.Error, match="from inside another"):
        function()
