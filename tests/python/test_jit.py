"""`plait.jit`: pytrees, symbols, what the file keeps, and run-time checks."""

import gc
import subprocess
import sys
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify
from numpy.testing import assert_allclose, assert_array_equal

import plait


class State(NamedTuple):
    position: np.ndarray
    velocity: np.ndarray


def state(n):
    return State(np.ones((n, 3), np.float32), np.full((n, 3), 2, np.float32))


def make_step(traces):
    @plait.jit(shapes={"state": "n, 3"}, bounds={"n": (1, 99)}, static_argnames="times")
    def step(state, forces, times=1, *, dt=0.5):
        traces.append(times)
        moved = State(state.position + times * dt * state.velocity, state.velocity + forces["g"])
        return moved, {"mean": moved.position.mean(), "none": None, "list": [forces["g"]]}

    return step


FORCES = {"g": np.float32([0, 0, -1])}


def test_compiles_once_for_every_size():
    step = make_step(traces := [])
    for n in 1, 7, 99:
        moved, more = step(state(n), FORCES)
        assert type(moved) is State and type(moved.position) is np.ndarray
        assert_array_equal(moved.velocity, [[2, 2, 1]] * n)
        assert (more["mean"], more["none"]) == (2, None)
    assert step(state(2), forces=FORCES)[1]["mean"] == 2
    assert traces == [1]
    assert step(state(2), FORCES, 3)[1]["mean"] == step(state(3), FORCES, times=3)[1]["mean"] == 4
    assert [step(state(2), FORCES, dt=dt)[1]["mean"] for dt in (1.0, 2.0)] == [3, 5]
    assert traces == [1, 3, 1]


def test_the_file_keeps_names_and_the_tree(cli):
    make_step([]).save("step.plait", state(2), FORCES, dt=1.0)
    (function,) = cli.json("inspect", "step.plait")["functions"]
    names = [[tensor["name"] for tensor in function[key]] for key in ("arguments", "results")]
    assert names[0] == ["state.position", "state.velocity", "forces.g", "dt"]
    assert names[1] == ["0.position", "0.velocity", "1.list.0", "1.mean"]
    assert function["tree"]["parameters"] == ["state", "forces"]

    script = """import sys, numpy as np, plait
state = {"position": np.ones((1, 3), "f4"), "velocity": np.ones((1, 3), "f4")}
moved, more = plait.load("step.plait").apply(state, forces={"g": [1, 2, 3]}, dt=2.0)
print(moved["velocity"].tolist(), more["none"], more["list"][0].tolist(), "jax" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "[[2.0, 3.0, 4.0]] None [1.0, 2.0, 3.0] False\n"

    loaded = plait.load("step.plait")
    for args, kwargs, message in [
        ((state(1), {}), {"dt": 1.0}, "the argument forces.g is missing"),
        ((state(1), FORCES, 2), {}, r"got 3 arguments for \(state, forces\)"),
        ((state(1), FORCES), {"dt": 1.0, "times": 2}, "got times, but .* for only state.position"),
        ((state(1), FORCES | {"wind": 1}), {"dt": 1.0}, "got forces.wind, but"),
        ((state(1), FORCES), {"forces": FORCES}, "got the argument forces twice"),
    ]:
        with pytest.raises(plait.ArgumentError, match=message):
            loaded.apply(*args, **kwargs)


def test_jax_knows_the_bounds():
    table = np.arange(64, dtype=np.float32)

    @plait.jit(shapes=("n", "_, m"), bounds={"n": (3, 64)}, constraints=["m <= n"])
    def function(x, y):
        assert x.shape[0] > 2
        return x + jnp.asarray(table)[: x.shape[0]], x[: y.shape[1]] + y

    first, second = function(np.ones(4), np.ones((2, 3)))
    assert first.dtype == np.float32 and first.tolist() == [1, 2, 3, 4] and second.shape == (2, 3)
    with pytest.raises(plait.ArgumentError, match=r"\(x\) has n = 65 .* allows 3..64"):
        function(np.ones(65), np.ones((2, 3)))


def test_any_signature_and_kind_of_value():
    @plait.jit(shapes=(None, "n", "n"))
    def function(key, *rows, **more):
        key, other = jax.random.split(key)
        return key, jax.random.uniform(other) + sum(rows) * more["scale"]

    arguments = jax.random.key(1), jnp.ones(2, jnp.bfloat16), np.ones(2, np.float32)
    (key, got), (their_key, want) = (
        f(*arguments, scale=2) for f in (function, function.__wrapped__)
    )
    assert key == their_key
    assert_allclose(got, want, 1e-6)
    assert function.compile(*arguments, scale=2).argument_names == [
        "key",
        "rows.0",
        "rows.1",
        "scale",
    ]


def test_weak_types_stay_weak():
    scale, x = plait.jit(jnp.multiply), jnp.ones(2, jnp.bfloat16)
    kinds = [scale(x, factor).dtype for factor in (jnp.asarray(2.0), jnp.float32(2), 2.0)]
    assert kinds == [x.dtype, np.float32, x.dtype]


def test_a_loop_without_trips_runs_no_callback():
    def function(n, x):
        return lax.fori_loop(
            0, n, lambda _, y: y + jax.pure_callback(lambda x: 1 // int(x), x, x), 7
        )

    executable = plait.jit(function).compile(0, 0)
    gc.collect()
    assert (executable(0, 0), executable(2, 1)) == ((7,), (9,))


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_a_callback_can_end_the_program(kind):
    def stop(x):
        raise kind

    with pytest.raises(kind):
        plait.jit(lambda x: jax.pure_callback(stop, x, x))(1)


def test_a_method_and_a_use_inside_jax():
    class Scaler:
        @plait.jit(static_argnums=0, shapes=(None, "n"))
        def scale(self, x):
            return 3 * x

    assert Scaler().scale(np.int32([1, 2])).tolist() == [3, 6]
    assert jax.grad(lambda x: Scaler().scale(x).sum())(jnp.ones(2)).tolist() == [3, 3]


def test_linear_algebra_that_jax_would_not_export():
    a = np.random.default_rng(0).standard_normal((5, 3)).astype(np.float32)
    q, r, order = plait.jit(lambda a: jax.scipy.linalg.qr(a, pivoting=True))(a)
    assert_allclose(q @ r, a[:, order], atol=1e-5)


@pytest.mark.parametrize(
    "options, arguments, message",
    [
        ({"shapes": ("n", "n", "n")}, (), r"shapes has 3 entries, for the parameters \(x, y\)"),
        ({"shapes": {"z": "n"}}, (), "shapes names z, which is no parameter"),
        ({"shapes": ("n, 3",)}, (np.ones(3), 1), "the argument x does not fit shapes='n, 3'"),
        ({"bounds": {"n": 3}}, (), "the bound of n is 3"),
        ({"constraints": ["n"]}, (1, 2), "JAX refuses the bounds and constraints"),
        ({"static_argnums": 2}, (), "there is no parameter 2"),
        ({"static_argnames": "z"}, (), "there is no parameter z"),
        ({"static_argnums": 1}, (1, []), "a static argument must be hashable"),
        ({}, (1,), "missing a required argument: 'y'"),
        ({}, (1, "one"), "the argument y does not fit"),
        ({"shapes": ("n",), "bounds": {"m": (1, 2)}}, (), r"names 'm', but .* are \['n'\]"),
    ],
)
def test_refusals(options, arguments, message):
    with pytest.raises(plait.Error, match=message):
        plait.jit(lambda x, y: x + y, **options)(*arguments)


def test_save_needs_to_know_which(tmp_path):
    function = plait.jit(lambda x: -x)
    with pytest.raises(plait.ArgumentError, match="compiled 0 times"):
        function.save(tmp_path / "f")
    function(1)
    function.save(tmp_path / "f")
    assert plait.load(tmp_path / "f")(x=5) == (-5,)


def checked_root(x):
    def step(i, y):
        checkify.check(y.min() >= 0, "trip {i}: {} is negative", y, i=i)
        return y - 1

    return jnp.sqrt(lax.fori_loop(0, 3, step, x))


@pytest.mark.parametrize("functional", [False, True])
def test_checkify_needs_no_python(cli, functional):
    function = plait.jit(
        checkify.checkify(checked_root) if functional else checked_root, shapes="n"
    )
    result = function(np.float32([7, 12]))
    if functional:
        error, result = result
        error.throw()
    assert result.tolist() == [2, 3]
    with pytest.raises(plait.ExecutionError, match=r"^trip 2: \[5.0 -0.5\] is negative"):
        function(np.float32([7, 1.5]))
    function.save("root.plait")
    assert cli("run", "root.plait", "[-1]", status=1).startswith("error: trip 0: [-1.0] is neg")


def test_automatic_checks():
    function = plait.jit(checkify.checkify(lambda x, i: 1 / x[i], checkify.all_checks))
    with pytest.raises(
        plait.ExecutionError, match="index 5 is out of bounds for axis 0 with size 2"
    ):
        function(np.float32([0, 1]), 5)
    with pytest.raises(plait.ExecutionError, match="division by zero"):
        function(np.float32([0, 1]), 0)


def test_equinox_needs_no_python(cli):
    def guard(x):
        return eqx.branched_error_if(x, jnp.abs(x) > 9, (x > 0).astype(int), ["low", "high"])

    plait.jit(jax.vmap(guard), shapes="n").save("guard.plait", np.int32([1]))
    assert cli.json("inspect", "guard.plait")["handlers"] == []
    assert cli("run", "guard.plait", "[1, 2]") == "result0: i32[2] = [1, 2]\n"
    assert cli("run", "guard.plait", "[1, 20]", status=1) == "error: high\n"
    assert cli("run", "guard.plait", "[-20]", status=1) == "error: low\n"


def test_callbacks_run_only_in_their_process(cli, capsys):
    @plait.jit(shapes="n")
    def function(x):
        jax.debug.print("got {}", x, ordered=True)
        return jax.pure_callback(lambda y: y[::-1], jax.ShapeDtypeStruct(x.shape, x.dtype), x)

    assert function(np.int32([1, 2, 3])).tolist() == [3, 2, 1]
    assert capsys.readouterr().out == "got [1 2 3]\n"
    function.save("f.plait")
    assert "no handler is registered for its custom call 'plait.callback'" in cli(
        "run", "f.plait", "[1]", status=1
    )


def test_code_that_needs_a_fixed_size_gets_advice():
    mean = plait.jit(lambda x: x.sum() / len(x), shapes=["n"])
    with pytest.raises(TypeError, match=r"Write x.shape\[0\] for len\(x\)"):
        mean(np.ones(3))


def large_root(x):
    checkify.check((x > 1).all(), "too small")
    return jnp.sqrt(x)


def test_the_saved_program_can_be_explained(cli):
    root = plait.jit(large_root, shapes=["n"], bounds={"n": (1, 9)}, save_program="root.mlirbc")
    root.save("root.plait", np.ones(3))
    assert "save_program=" in cli("explain", "root.plait", status=1)
    line = large_root.__code__.co_firstlineno + 2
    assert f"test_jit.py:{line}" in cli("explain", "root.mlirbc")
    assert "[2, 3]" in cli("run", "root.mlirbc", "[4,9]")


def test_a_program_that_cannot_be_saved(tmp_path):
    with pytest.raises(plait.FileError, match="cannot write .*: Is a directory"):
        plait.jit(jnp.sqrt, save_program=tmp_path)(4.0)
    with pytest.raises(plait.ArgumentError, match="one program, but there are 2"):
        plait.compile(["", ""], save_program=tmp_path / "two")
    assert not list(tmp_path.iterdir())


def test_bench_says_when_an_invented_input_fails_a_check(cli):
    plait.jit(large_root).save("root.plait", np.ones(2))
    assert "inputs were invented" in cli("bench", "root.plait", status=1)
    assert "invented" not in cli("bench", "root.plait", "[0,0]", status=1)
