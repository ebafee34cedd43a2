"""Static code for some sizes, and code for several processors."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from checkout import BUILD, ROOT
from exporting import export, spec

import plait

WEIGHTS = np.random.default_rng(0).standard_normal((32, 32), np.float32) / 6
BOUNDS = {"batch": (1, 64), "length": (1, 50)}
HOT_CALLS = 16


def model(x):
    x = jax.lax.fori_loop(0, 9, lambda _, y: jnp.tanh(y @ WEIGHTS) + x, x)
    return jax.nn.softmax(jnp.sort(x, 1) @ x.swapaxes(1, 2)) @ x


@pytest.fixture(scope="module")
def program():
    return export(model, "batch, length, 32")


def check(function, batch, length, calls=1):
    x = np.random.default_rng(length).standard_normal((batch, length, 32), np.float32)
    results = [function(x)[0] for _ in range(calls)]
    np.testing.assert_allclose(results[-1], jax.jit(model)(x), atol=2e-3)


def inspect(cli, function):
    function.save("a.plait")
    return cli.json("inspect", "a.plait")


def test_sizes_are_specialized_ahead_of_time(cli, program):
    function = plait.compile(program, bounds=BOUNDS, specialize_for={"batch": (1, 8)})
    for batch in (1, 2, 8):
        check(function, batch, 7)
    report = inspect(cli, function)
    assert report["specializations"] == ["main: batch = 1", "main: batch = 8"]
    assert report["weight_bytes"] == WEIGHTS.nbytes
    for batch, shape in ((8, "f32[8, length"), (2, "f32[batch, length")):
        assert shape in cli("bench", "a.plait", f"--size=batch={batch}", "--seconds=0")


def test_only_allowed_combinations_get_code(cli, program):
    bounds, sizes = BOUNDS | {"batch*length": (1, 100)}, "batch=1,8,length=4,50"
    function = plait.compile(program, bounds=bounds, specialize_for=sizes, opt_level=0)
    assert [x.removeprefix("main: ") for x in inspect(cli, function)["specializations"]] == [
        "batch = 1, length = 4",
        "batch = 1, length = 50",
        "batch = 8, length = 4",
    ]


@pytest.mark.parametrize(
    "sizes, cause",
    [
        ("batch=65", r"batch = 65, which is outside 1\.\.64"),
        ("bacth=1", "no size 'bacth' to specialize for; the program has batch, length"),
        ("8", "it must be like batch=1,8"),
        ("batch=one", "it must be like batch=1,8"),
        ({"batch": list(range(1, 10)), "length": list(range(1, 10))}, "over 64 combinations"),
    ],
)
def test_bad_sizes_to_specialize_for(program, sizes, cause):
    with pytest.raises(plait.Error, match=cause):
        plait.compile(program, bounds=BOUNDS, specialize_for=sizes, opt_level=0)


@pytest.fixture
def on_demand(program, cli):
    plait.compile(program, bounds=BOUNDS, specialize=True).save("hot.plait")
    return plait.load("hot.plait")


def test_only_a_hot_size_is_compiled(on_demand):
    check(on_demand, 3, 5, calls=HOT_CALLS - 1)
    check(on_demand, 1, 1)
    assert on_demand.await_specializations() == 0
    check(on_demand, 3, 5)
    assert on_demand.await_specializations() == 1
    check(on_demand, 3, 5)
    check(on_demand, 3, 6)


def test_the_cache_is_bounded(on_demand):
    check(on_demand, 1, 1, calls=HOT_CALLS)
    assert on_demand.await_specializations() == 1
    for length in range(2, 40):
        on_demand(np.ones((1, length, 32), np.float32))
    assert on_demand.await_specializations() == 0
    check(on_demand, 1, 1)


def test_threads_go_on_while_code_is_compiled(on_demand):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda batch: check(on_demand, batch, 4, calls=2000), [1, 2, 1, 2]))
    assert on_demand.await_specializations() == 2


@pytest.mark.parametrize("ending", ["", "del f", "os.fork() or os._exit(f(x) is None)"])
def test_a_process_may_end_during_a_compile(on_demand, ending):
    script = f"""import numpy, os, plait, time
f, x = plait.load("hot.plait"), numpy.ones((2, 3, 32), "f")
[f(x) for _ in range({HOT_CALLS})]
time.sleep(0.02)
{ending}"""
    command = [sys.executable, "-Wignore::DeprecationWarning", "-c", script]
    outcome = subprocess.run(command, capture_output=True, timeout=120)
    assert (outcome.returncode, outcome.stderr) == (0, b"")


def test_without_the_compiler_the_general_code_serves(on_demand):
    script = """import numpy, sys
sys.modules["plait._compiler"] = None
import plait
f = plait.load("hot.plait")
assert all(f(numpy.zeros((2, 3, 32), "f"))[0].sum() == 0 for _ in range(99))
assert f.await_specializations() == 0"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_specialized_code_shares_the_state():
    exported = export(lambda total, x: total + x.sum(), np.int32(0), spec("n", np.int32))
    add = plait.compile(exported, state="total", specialize=True)
    for _ in range(2):
        [add([1, 2]) for _ in range(HOT_CALLS)]
        assert add.await_specializations() == 1
    assert add.state["total"] == 6 * HOT_CALLS


def test_the_best_processor_is_chosen_at_load(cli, program):
    Path("model").write_bytes(program.serialize())
    cli("compile", "model", "--cpu=x86-64-v2,aarch64,x86-64-v4,x86-64-v3", "-o", "a.plait")
    report = cli.json("inspect", "a.plait")
    levels = ["x86-64-v4", "x86-64-v3", "x86-64-v2"]
    assert [variant["cpu"] for variant in report["variants"]] == [*levels, "aarch64"]
    assert report["weight_bytes"] == WEIGHTS.nbytes
    flags = Path("/proc/cpuinfo").read_text().split()
    best = levels[0 if "avx512vl" in flags else 1 if "avx2" in flags else 2]
    assert f"{best} (x86_64), runs here" in cli("inspect", "a.plait")
    check(plait.load("a.plait"), 2, 9)


def test_an_older_processor_takes_its_own_code(cli):
    pagerank = ROOT / "examples/pagerank/pagerank.mlir"
    cli("compile", pagerank, "--cpu=x86-64-v2,x86-64-v3", "-o", "a.plait")
    rank = BUILD / "examples/rank"
    emulated = subprocess.check_output(["qemu-x86_64", "-cpu", "Nehalem", rank, "a.plait"])
    assert emulated == subprocess.check_output([rank, "a.plait"])


def test_verify_takes_one_unit(cli, identity):
    message = cli("verify", "-", "--specialize", stdin=identity("?xf32").encode(), status=1)
    assert "verify takes one function and one processor" in message
