"""The host program as Lua. It must give the very bits that the native one gives."""

import os
import re
import subprocess
import sys
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
import stand_in
from checkout import BUILD, ROOT
from exporting import export
from jax import lax
from test_local_sizes import POSITIVES

import plait

sys.path.append(str(ROOT / "tests/fuzz"))
from compare import text_for_plait  # noqa: E402
from generate import generate  # noqa: E402

X = np.random.default_rng(0).standard_normal((40, 40), np.float32)


def bits(results):
    return [(x.shape, x.tobytes()) for x in results]


def compile_both(program, *arguments, **options):
    native, lua = (plait.compile(program, host=host, **options) for host in ("native", "lua"))
    assert bits(lua(*arguments)) == bits(native(*arguments))
    return lua


def listing(cli, function):
    function.save("a.plait")
    return cli("inspect", "a.plait", "--lua")


def steps(x, count):
    def step(i, y):
        y = lax.switch(i % 3, [jnp.sin, lambda y: y.T * 0.5, lambda y: y + i], y)
        return jnp.roll(y, 1, 0) + x

    return lax.fori_loop(0, count, step, x)


@pytest.mark.parametrize("seed", range(0, 60, 10))
def test_random_programs(seed):
    for program in map(generate, range(seed, seed + 10)):
        arguments = program.draw(program.points[-1])
        compile_both(text_for_plait(program), *arguments, **program.options)


def test_loops_and_branches(cli):
    function = compile_both(export(steps, X, np.int32(0)), X, np.int32(7))
    np.testing.assert_allclose(function(X, 8)[0], steps(X, 8), atol=1e-5)
    text = listing(cli, function)
    for part in "while true do", "elseif", "kernel.map0(", "-- test_lua.py:":
        assert part in text


def test_a_stencil_swaps_its_buffers(cli):
    def smooth(x, count):
        return lax.fori_loop(0, count, lambda _, y: (jnp.roll(y, 1) + jnp.roll(y, -1)) / 2, x)

    for count in 4, 5:
        function = compile_both(export(smooth, X, np.int32(0)), X, np.int32(count))
    assert re.search(r"v1, v2 = v2, v1", listing(cli, function))


def test_a_size_that_the_program_computes():
    compile_both(POSITIVES.replace("LENGTH", "?"), X[0])


def test_thousands_of_live_values(cli):
    count = 2500
    types = ", ".join(["tensor<3xf32>"] * count)
    names = [f"%x{i}" for i in range(count)]
    program = f"""func.func @main({", ".join(f"{x}: tensor<3xf32>" for x in names)})
        -> tensor<{3 * count}xf32> {{
      %0 = stablehlo.concatenate {", ".join(names)}, dim = 0 : ({types}) -> tensor<{3 * count}xf32>
      return %0 : tensor<{3 * count}xf32>
    }}"""
    parts = np.arange(3 * count, dtype=np.float32).reshape(count, 3)
    function = plait.compile(program, host="lua", opt_level=0)
    assert function(*parts)[0].tolist() == parts.ravel().tolist()
    assert "pass(buffer[0], " in listing(cli, function)


def test_more_variables_than_lua_has_locals(cli):
    def mix(count, *arrays):
        return lax.fori_loop(0, count, lambda _, xs: tuple(x[::-1] + 1 for x in xs), arrays)

    arguments = np.int32(3), *np.random.default_rng(0).random((130, 2000), np.float32)
    function = compile_both(export(mix, *arguments), *arguments, opt_level=1)
    assert "spill[101]" in listing(cli, function)


def test_names_stay_text(cli):
    program = r"""func.func @main(
        %x: tensor<?xf32> {tensorrt.dimension_names = {"0" = "end"}},
        %y: tensor<?xf32> {tensorrt.dimension_names = {"0" = "a\22]\0A("}})
        -> tensor<?xf32> {
      %0 = stablehlo.concatenate %x, %y, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
          loc("[[\0Aerror(\0D.py":1:1)
      %1 = stablehlo.reverse %0, dims = [0] : tensor<?xf32>
      %2 = stablehlo.add %1, %0 : tensor<?xf32>
      return %2 : tensor<?xf32>
    }"""
    function = compile_both(program, X[0], X[1, :7], opt_level=0)
    text = listing(cli, function)
    assert 'size["end"]' in text and r'size["a\x22]\x0a("]' in text
    assert "-- [[?error(?.py:1" in text


def test_it_sees_only_plaits_calls():
    """The runtime asks Lua's library for nothing that opens one of Lua's own."""
    runtime = (BUILD / "lib/libplait_runtime.so").read_bytes()
    assert b"luaL_loadbufferx" in runtime
    assert not re.search(rb"luaL_openlibs|luaopen_|luaL_requiref", runtime)


def test_a_failure_ends_the_script_and_not_the_session():
    program = """func.func @main(%x: tensor<4xf32>, %n: tensor<i32>) -> tensor<?xf32> {
      %m = stablehlo.popcnt %n : tensor<i32>
      %0 = stablehlo.set_dimension_size %x, %m, dim = 0
          : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    function = plait.compile(program, host="lua")
    with pytest.raises(plait.Error, match="5"):
        function(X[0, :4], 31)
    assert function(X[0, :4], 7)[0].tolist() == X[0, :3].tolist()


def test_an_endless_loop_can_be_stopped():
    script = """import signal, sys, plait
signal.signal(signal.SIGALRM, signal.default_int_handler)
function = plait.compile(sys.stdin.buffer.read(), host="lua")
signal.setitimer(signal.ITIMER_REAL, 0.1)
function(1.0)"""
    program = export(lambda x: lax.while_loop(lambda y: y > 0, jnp.sqrt, x), np.float32(1))
    command = [sys.executable, "-c", script]
    outcome = subprocess.run(command, input=program.serialize(), capture_output=True, timeout=120)
    assert b"KeyboardInterrupt" in outcome.stderr


def test_profiles_see_each_launch(cli):
    Path("p").write_bytes(export(lambda x: steps(x, 9), X).serialize())
    report = cli("bench", "p", "--host=lua", "--seconds=0")
    assert re.search(r"\s9\s.*map", report)
    assert "map0" in cli("verify", "p", "--host=lua", "--plant-fault=map0", status=1)


def test_hot_sizes_leave_the_script(cli):
    function = plait.compile(export(lambda x: steps(x, 5), "n, n"), host="lua", specialize=True)
    assert "if not run_specialized(0, " in listing(cli, function)
    first = [function(X)[0] for _ in range(16)][0]
    assert function.await_specializations() == 1
    np.testing.assert_allclose(function(X)[0], first, atol=1e-5)


def test_on_a_gpu(cli):
    def settle(x):
        return lax.while_loop(lambda y: abs(y).sum() > 1, lambda y: jnp.tanh(y @ X) * 0.1 * y, x)

    function = compile_both(export(settle, X), X, **stand_in.options())
    assert "download(" in listing(cli, function)


def test_a_native_file_has_none(cli, sums):
    assert "compile it with --host lua" in cli("inspect", sums, "--lua", status=1)


def test_a_missing_library(cli, exported):
    plait.compile(exported, host="lua").save("a.plait")
    assert cli.json("inspect", "a.plait")["modules"] == ["lua"]
    message = cli("bench", "a.plait", status=1, env=os.environ | {"PLAIT_LUA": "absent.so"})
    assert "needs the module lua, which cannot open Lua 5.4" in message and "PLAIT_LUA" in message


def test_an_unknown_host(exported):
    with pytest.raises(plait.Error, match="the choices are: native, lua"):
        plait.compile(exported, host="python")


def test_nesting_beyond_what_lua_reads():
    body = "stablehlo.return %x : tensor<i32>"
    for level in range(160):
        body = f"""%r{level} = "stablehlo.case"(%x) ({{ {body} }}, {{
          stablehlo.return %x : tensor<i32> }}) : (tensor<i32>) -> tensor<i32>
          stablehlo.return %r{level} : tensor<i32>"""
    body = "func.return".join(body.rsplit("stablehlo.return", 1))
    program = f"func.func @main(%x: tensor<i32>) -> tensor<i32> {{ {body} }}"
    with pytest.raises(plait.CompileError, match="nest over 150 deep"):
        plait.compile(program, host="lua", opt_level=0)
