"""`plait verify`: it passes right programs, finds planted faults, and shrinks them."""

import re
import shlex
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exporting import export
from jax import lax

RNG = np.random.default_rng(0)
WEIGHTS = RNG.standard_normal((24, 24)).astype(np.float32)


def save(function, *arguments):
    """An argument is a shape of f32, or an array, which is also saved."""
    Path("program").write_bytes(export(function, *arguments).serialize())
    np.savez("inputs", *(x for x in arguments if not isinstance(x, str)))


def every_kind(x):
    x = x @ WEIGHTS  # matmul
    x = x - x.max(axis=1, keepdims=True)  # row
    x = lax.dynamic_update_slice(x, x[:, :2], (0, x[0].argmin()))  # update
    x = x.at[jnp.arange(3) % 2].add(x[:1])  # scatter
    x = jnp.sort(x)  # sort
    x = lax.cumsum(x, axis=1)  # scan
    x = lax.linalg.triangular_solve(np.eye(24, dtype="f4") + WEIGHTS / 24, x)  # library
    x = lax.fori_loop(0, x.shape[0], lambda _, y: jnp.tanh(y), x)  # map
    return x.sum(axis=0)  # reduce


#: Kinds of kernel that only the lines of `every_kind` that name them give.
ON_ONE_LINE = ["matmul", "row", "update", "scatter", "sort", "scan", "library"]


def line_of(kind):
    lines = Path(__file__).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"  # {kind}"))


def rerun(cli, report, **options):
    return cli(*shlex.split(report.rpartition("to reproduce it: plait ")[2]), **options)


def ops_in(path):
    return re.findall(r"= \"?stablehlo\.(\w+)", Path(path).read_text())


def test_passes_at_the_smallest_typical_and_largest_sizes(cli):
    save(every_kind, "n, 24")
    lines = cli("verify", "program", "--bound", "n=1..5..40").splitlines()
    assert [line.partition(":")[0] for line in lines] == ["n=1", "n=5", "n=40"]
    assert cli("verify", "program", "--size", "n=3").startswith("n=3: the results ")


@pytest.mark.parametrize("kind", [*ON_ONE_LINE, "map", "reduce"])
def test_finds_a_fault_in_each_kind_of_kernel(cli, kind):
    save(every_kind, "n, 24")
    options = ["--bound", "n=4..9", "--plant-fault", kind, "--reproducer", "small"]
    report = cli("verify", "program", *options, status=1)
    first = rf"error: kernel {kind}\d+ \(.*\) is the first that differs: result 0 at \["
    place = rf"test_verify.py:{line_of(kind)}:\d+: " if kind in ON_ONE_LINE else ""
    assert re.search(place + first, report), report
    assert "note: at n=4" in report
    assert re.search(r"test_verify.py:\d+:\d+: note: shrunk to \d of \d\d ops", report)

    assert int(re.findall(r"shrunk to (\d)", report)[0]) <= 5
    assert re.search(first, rerun(cli, report, status=1))
    assert "the results" in cli("verify", "small.mlir", *Path().glob("small.npz"))


def test_finds_a_fault_in_the_scalars_that_steer_a_loop(cli):
    save(lambda x: lax.while_loop(lambda y: y > 1, lambda y: y - 1, x), np.float32(3))
    report = cli("verify", "program", "inputs.npz", "--plant-fault", "cluster", status=1)
    assert "kernel cluster0 (i1[] from" in report and "is 0, but 1 unoptimized" in report


def test_finds_a_fault_outside_the_kernels(cli):
    save(lambda x: jnp.exp(x @ WEIGHTS).sum(), "8, 24")
    report = cli("verify", "program", "--plant-fault", "weights", "--reproducer", "small", status=1)
    assert report.startswith("error: no kernel differs")
    assert ops_in("small.mlir") == ["constant"]


def test_finds_a_fault_that_later_ops_hide(cli):
    save(lambda x: ((x @ WEIGHTS)[::-1].max(axis=1) < -1e9).any(), "8, 24")
    assert "kernel matmul" in cli("verify", "program", "--plant-fault", "matmul", status=1)


def test_keeps_sizes_symbolic_if_the_fault_needs_that(cli):
    """With one row for certain, the product would be too thin for a matmul kernel."""
    save(lambda x, y: jnp.tanh(x + 1) @ y, "n, 24", "24, 24")
    options = ["--bound", "n=1..99", "--plant-fault", "matmul", "--reproducer", "small"]
    report = cli("verify", "program", *options, status=1)
    assert ops_in("small.mlir") == ["dot_general"]
    assert re.search(r"kernel matmul\d+ \(f32\[n, 24\]", rerun(cli, report, status=1))
    assert "result0: f32[1, 24]" in cli("run", "small.mlir", "small.npz")
    assert "takes no bounds" in cli("verify", "small.mlir", "--bound", "n=1..2", status=1)


def test_shrinks_the_sizes_of_given_inputs(cli):
    save(lambda x: jnp.tanh(x), "n")
    options = ["--bound", "n=2..9", "--plant-fault", "map", "--reproducer", "small"]
    cli("verify", "program", "[1,2,3,4,5]", *options, status=1)
    assert [x.tolist() for x in np.load("small.npz").values()] == [[1, 2]]


def normal(*shape, dtype=np.float32):
    return RNG.standard_normal(shape).astype(dtype)


def cancel(x):
    return (x - x.mean(axis=1, keepdims=True)).sum(axis=1)


def chaos(x):
    return lax.fori_loop(0, 60, lambda _, y: 3 * jnp.sin(y * y.sum() / 50 + y), x)


ROUNDING = {
    "a long sum": (jnp.sum, normal(200_000)),
    "sums that cancel": (cancel, normal(20, 500)),
    "sums that cancel in f64": (cancel, normal(20, 500, dtype=np.float64)),
    "ties": (lambda x: x.sum(axis=1) > x[:, ::-1].sum(axis=1), normal(64, 200)),
    "chaos": (chaos, normal(100)),
    "bf16": (lambda x: jnp.bfloat16((x + 100).sum(axis=1) - 50_000), normal(200, 500)),
    "no float arguments": (
        lambda n: jnp.sin(n).sum(1) * 1e6 // 1,
        np.arange(49_995, dtype="i4").reshape(5, -1),
    ),
}


@pytest.mark.parametrize("name", ROUNDING)
def test_tells_rounding_from_a_fault(cli, name):
    function, argument = ROUNDING[name]
    with jax.enable_x64(argument.dtype == np.float64):
        save(function, argument)
    assert "main: the results differ by rounding" in cli("verify", "program", "inputs.npz")


def test_noise_that_no_disturbance_moves_is_rounding(cli):
    """Whole numbers are not disturbed, and even in f64 the spectrum's zeros are noise."""

    def flat_spectrum(x):
        y = jnp.log1p(x) * jnp.log1p(x).sum(-1, keepdims=True)
        return jnp.fft.rfft2(jnp.maximum(y, y.sum(-1, keepdims=True)))

    save(flat_spectrum, np.float32([[[4, 2, 1]], [[4, 1, 1]], [[4, 1, 1]]]))
    assert "main: the results " in cli("verify", "program", "inputs.npz")


def test_products_without_rows(cli):
    def function(x):
        return x @ normal(15, 20), lax.conv(x, normal(20, 17, 3), [1], "SAME")

    save(function, normal(0, 17, 15))
    assert "main: the results are identical" in cli("verify", "program", "inputs.npz")


def test_skips_sizes_that_the_program_rules_out(cli):
    exported = export(jnp.negative, "n, m", constraints=["n >= m"])
    Path("program").write_bytes(exported.serialize())
    lines = cli("verify", "program", "--bound", "n=1..4..9", "--bound", "m=2..3..5").splitlines()
    assert "skipped" in lines[0] and lines[2] == "m=5, n=9: the results are identical"


def with_nan(x, indices):
    x = jnp.take(x, indices) - 2
    return jnp.tanh(jnp.log(x))  # nan


def test_finds_the_first_nan(cli):
    save(with_nan, normal(3), np.zeros(3, np.int32))

    def find(values, indices, **options):
        return cli("verify", "program", values, indices, "--find-nan", **options)

    assert find("[3,4,5]", "[0,1,2]") == "main: there is no NaN\n"
    assert re.search(
        rf"test_verify.py:{line_of('nan')}:\d+: error: the first NaN comes from stablehlo.log, "
        r"in its result 0 at \[1\]\n",
        find("[3,1,5]", "[0,1,2]", status=1),
    )
    assert "from stablehlo.select" in find("[3,4,5]", "[0,1,7]", status=1)
    assert "is in argument 0 at [2]" in find("[3,4,nan]", "[0,1,2]", status=1)


def twice_and_inside(x):
    y = jnp.sqrt(lax.complex(x, x) * 0).real + jnp.sqrt(x + 9)
    return jnp.sqrt(x) + y  # second


def test_blames_neither_an_equal_op_nor_the_inside_of_one(cli):
    save(twice_and_inside, normal(3))
    assert cli("verify", "program", "[1,2,3]", "--find-nan") == "main: there is no NaN\n"
    report = cli("verify", "program", "[1,-2,3]", "--find-nan", status=1)
    assert f"test_verify.py:{line_of('second')}:" in report


def test_refuses_what_it_cannot_verify(cli, sums):
    assert "already compiled" in cli("verify", sums, status=1)
    save(jnp.tanh, "n")
    assert "has rank 2" in cli("verify", "program", "[[1]]", status=1)
    assert "would overwrite" in cli(
        "verify", "program", "inputs.npz", "--reproducer=inputs", status=2
    )
