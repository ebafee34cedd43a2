"""What goes to a GPU, what crosses to it, and what happens without one."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import files
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
import stand_in
from checkout import ROOT
from exporting import export, spec
from jax import lax
from safetensors.numpy import save_file

import plait

WEIGHTS = np.random.default_rng(0).standard_normal((512, 512), np.float32) / 23
X = np.random.default_rng(1).standard_normal((64, 512), np.float32)
counts_calls = pytest.mark.skipif(stand_in.IS_REAL, reason="only the stand-in counts and fails")


def layer(x, w=WEIGHTS):
    return jnp.tanh(x @ w)


def compile(function, *arguments, prefer=False, **options):
    return plait.compile(export(function, *arguments), **stand_in.options(prefer), **options)


def counting(call, *names):
    before = [stand_in.count(name) for name in names]
    call()
    return [stand_in.count(name) - earlier for name, earlier in zip(names, before)]


@pytest.fixture
def explain(cli):
    def run(function, *arguments):
        Path("program").write_bytes(export(function, *arguments).serialize())
        return cli.json("explain", "program", "--target=cuda,cpu")

    return run


def backends(report):
    return [partition["backend"] for partition in report["partitions"]]


def reasons(report):
    return {(x["op"], x["reason"]) for part in report["partitions"] for x in part["refusals"]}


def test_a_small_program_stays_on_the_host(explain):
    report = explain(lambda x: jnp.sin(x).sum(), X[0])
    assert backends(report) == ["cpu"]
    assert {reason for _, reason in reasons(report)} == {
        "it and the ops around it have too little work for their launches and copies"
    }
    assert compile(lambda x: jnp.sin(x).sum(), X[0]).device == "cpu"


def test_a_scalar_loop_stays_on_the_host(explain):
    def program(x):
        steps = lax.fori_loop(0, 1000, lambda _, y: jnp.sin(y) + 1, layer(x)[0, :3])
        return layer(x * steps.sum())

    report = explain(program, X)
    assert {x["backend"] for x in report["partitions"] if x["loop_depth"]} == {"host", "cpu"}
    assert backends(report).count("cuda") == 2
    assert any(op == "sine" and "a trip of its loop" in why for op, why in reasons(report))
    np.testing.assert_allclose(compile(program, X)(X)[0], program(X), atol=1e-4)


def factorize(x):
    y = layer(x)
    return layer(jnp.linalg.cholesky(y @ y.T + jnp.eye(64)) @ x)


def test_explain_says_why_and_how_many_bytes(cli, explain):
    report = explain(factorize, X)
    assert backends(report) == ["cuda", "cpu", "cuda"]
    assert [part["sources"] for part in report["partitions"]] == [[], [0], [1, 0]]
    assert reasons(report) == {("plait.library_call", "LAPACK runs on the CPU")}
    text = cli("explain", "program", "--target=cuda,cpu")
    assert "  not on cuda, plait.library_call: LAPACK runs on the CPU\n" in text
    assert re.search(r"moves f32\[(1, )?64, 64\] \(16384 bytes\) to the host\n", text)
    assert "argument 0, unless the caller has it on the device: moves f32[64, 512]" in text


def test_verify_compares_with_the_cpu(cli):
    Path("program").write_bytes(export(factorize, X).serialize())
    words = "verify", "program", "--target=cuda", "--keep-device-ir"
    assert "differ by rounding" in cli(*words, env=os.environ | stand_in.VARIABLES)


@counts_calls
@pytest.mark.parametrize("skipped, kernel", [("KERNELS", "gpu_map"), ("PRODUCTS", "gpu_library")])
def test_verify_names_the_kernel_that_is_wrong(cli, skipped, kernel):
    Path("program").write_bytes(export(layer, X).serialize())
    environment = os.environ | stand_in.VARIABLES | {f"PLAIT_STAND_IN_SKIPS_{skipped}": "1"}
    words = "verify", "program", "--target=cuda", "--keep-device-ir"
    assert re.search(f"kernel {kernel}.* is the first that", cli(*words, status=1, env=environment))


@pytest.mark.parametrize("precision", ["float32", "tensorfloat32"])
def test_verify_knows_the_libraries(cli, precision):
    def program(x, w):
        y = lax.conv_general_dilated(
            x, w, (2, 1), [(1, 1), (2, 2)], None, (1, 2), None, 2, precision=precision
        )
        return jnp.einsum("bchw,bdhw->bcd", y, jnp.cos(y), precision=precision)

    x, w = np.ones((2, 16, 9, 12), np.float32), np.ones((32, 8, 3, 3), np.float32)
    Path("program").write_bytes(export(program, x, w).serialize())
    words = "verify", "program", "--target=cuda", "--prefer-target", "--keep-device-ir"
    assert "differ by rounding" in cli(*words, env=os.environ | stand_in.VARIABLES)


@counts_calls
def test_downloads_go_to_pinned_memory():

    def program(x):
        return layer(jnp.linalg.cholesky(layer(x) @ layer(x).T + jnp.eye(x.shape[0])) @ x)

    function = compile(program, "n, 512", prefer=True)
    for n in (9, 64, 20):
        assert counting(lambda: function(X[:n]), "pinned downloads") == [1]  # noqa: B023
        np.testing.assert_allclose(function(X[:n])[0], program(X[:n]), atol=1e-3)
        function.release_scratch()


@counts_calls
def test_only_arguments_and_results_cross_and_calls_are_replayed():
    function = compile(lambda x: layer(layer(x)), X)
    for replays in (0, 1, 1):
        seen = counting(
            lambda: function(X), "bytes uploaded", "bytes downloaded", "waits", "replays"
        )
        assert seen[:2] + seen[3:] == [X.nbytes, X.nbytes, replays]
    assert counting(lambda: function(X), "waits", "launches", "allocations") == [1, 0, 0]
    np.testing.assert_allclose(function(-X)[0], layer(layer(-X)), atol=1e-5)


@counts_calls
def test_a_call_that_cannot_be_recorded_still_runs(monkeypatch):
    monkeypatch.setenv("PLAIT_STAND_IN_SPOILS_GRAPHS", "1")
    function, before = compile(layer, X), stand_in.count("replays")
    for scale in (1, 2, 3):
        np.testing.assert_allclose(function(X * scale)[0], layer(X * scale), atol=1e-5)
    assert stand_in.count("replays") == before


def test_a_replay_is_of_its_own_sizes():
    function = compile(layer, "n, 512")
    for n in [*range(1, 20), *[3, 64, 3] * 3]:
        np.testing.assert_allclose(function(X[:n] * n)[0], layer(X[:n] * n), atol=1e-3)


@counts_calls
@pytest.mark.parametrize("counter", [None, np.int16, np.int32])
def test_a_counted_loop_never_waits(counter):
    def steps(x):
        if counter:
            return lax.fori_loop(counter(0), counter(20), lambda i, y: layer(y + i), x)
        return lax.scan(lambda y, i: (layer(y + i), y.argmax()), x, jnp.arange(20))[1]

    function = compile(steps, X)
    np.testing.assert_allclose(function(X)[0], steps(X), atol=1e-3)
    assert counting(lambda: function(X), "waits", "bytes uploaded") == [1, X.nbytes]


@counts_calls
def test_weights_are_uploaded_once(cli):
    save_file({"w": WEIGHTS}, "w")
    compile(layer, X, WEIGHTS).save("a.plait")
    for function in (compile(layer, X), plait.load("a.plait", weights="w")):
        other = function.with_new_state()
        assert counting(lambda: other(X), "bytes uploaded") == [X.nbytes]  # noqa: B023
        np.testing.assert_allclose(function(X)[0], layer(X), atol=1e-5)


@counts_calls
def test_a_weight_that_both_sides_read_is_uploaded_once(cli):
    def program(x, w):
        return layer(x, w), lax.linalg.cholesky(w, symmetrize_input=False)

    positive = WEIGHTS @ WEIGHTS.T + np.eye(512, dtype=np.float32)
    save_file({"w": positive}, "w")
    compile(program, X, positive).save("a.plait")
    function = plait.load("a.plait", weights="w")
    assert counting(lambda: function(X), "bytes uploaded") == [X.nbytes]
    np.testing.assert_allclose(function(X)[0], layer(X, positive), atol=1e-4)


def accumulate(total, x):
    return total + layer(x)


@counts_calls
def test_state_stays_on_the_gpu():
    function = compile(accumulate, X, X, state="total")
    function(X)
    assert counting(lambda: function(X), "bytes uploaded", "downloads") == [X.nbytes, 0]
    function.on_gpu(1)(X)
    np.testing.assert_allclose(function.state["total"], 3 * layer(X), atol=1e-5)
    function(X)
    assert counting(lambda: function(X), "downloads", "copies") == [0, 0]


@counts_calls
def test_a_light_function_leaves_large_state_on_the_gpu():
    cache = np.zeros((2048, 512), np.float32)
    programs = {
        "write": export(lambda cache, x: lax.dynamic_update_slice(cache, x, (7, 0)), cache, X),
        "read": export(lambda cache, x: x @ cache.T, cache, X),
        "other": export(jnp.negative, X[0]),
    }
    file = plait.compile(programs, state="cache", **stand_in.options(False))
    file["write"](X)
    assert counting(lambda: (file["read"](X), file["write"](X)), "bytes uploaded") == [2 * X.nbytes]
    np.testing.assert_allclose(file["read"](X)[0][:, 7:71], X @ X.T, atol=1e-3)
    np.testing.assert_array_equal(file["other"].on_gpu()(X[0])[0], -X[0])


@counts_calls
def test_state_can_be_restored_after_a_failure(monkeypatch):
    function = compile(lambda s, x: s + x.sum(0), X[0], "n, 512", prefer=True, state="s")
    view = function.state["s"]
    function(X[:1])
    with monkeypatch.context() as patch, pytest.raises(plait.Error, match="no room"):
        patch.setenv("PLAIT_STAND_IN_MEMORY", "1000")
        function(X)
    view[:] = 100
    function(np.ones_like(X))
    assert (view == 164).all()


def test_a_view_of_state_is_never_stale():
    function = compile(accumulate, X, X, state="total")
    function(X)
    function.reset_state()
    function(X)
    total = function.state["total"]
    for count in (2, 4):
        function(X)
        np.testing.assert_allclose(total, count * layer(X), atol=1e-5)
        total += np.asarray(layer(X))


def test_state_follows_the_function_that_needs_it():
    programs = {
        "add": export(accumulate, X, X),
        "halve": export(lambda total: total / 2, X),
        "corner": export(lambda total: (total, total[0, 0]), X),
    }
    file = plait.compile(programs, state="total", **stand_in.options(False))
    for name in ("add", "halve", "add", "add"):
        file[name](*[X][: name == "add"])
    np.testing.assert_allclose(file["corner"]()[0], 2.5 * layer(X)[0, 0], atol=1e-5)


def test_a_large_argument_goes_in_pieces():
    x = np.arange(5_000_000, dtype=np.int32)
    assert (compile(lambda x: x[::-1], x, prefer=True)(x)[0] == x[::-1]).all()


def test_threads_have_streams_of_their_own():
    function = compile(layer, X)
    with ThreadPoolExecutor(4) as pool:
        for scale, (result,) in enumerate(pool.map(lambda k: function(X * k / 9), range(12))):
            np.testing.assert_allclose(result, layer(X * scale / 9), atol=1e-5)


class Foreign:
    """Another library's array on a GPU."""

    def __init__(self, array):
        self.array, self.streams = array, []
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__()


@counts_calls
@pytest.mark.parametrize("gpu", [0, 1])
def test_arrays_stay_on_the_callers_gpu(gpu):
    function = compile(layer, X)
    (first,) = function.on_gpu(gpu)(X)
    assert (first.shape, first.dtype, first.__dlpack_device__()) == (X.shape, X.dtype, (2, gpu))
    foreign, results = Foreign(first), []
    calls = function, function.on_gpu(gpu, stream=2)
    copies = "uploads", "downloads", "copies"
    assert counting(lambda: [results.extend(call(foreign)) for call in calls], *copies) == [0, 0, 0]
    assert foreign.streams == [1, 2]
    for result in results:
        np.testing.assert_allclose(result, layer(layer(X)), atol=1e-5)
    with pytest.raises(plait.ArgumentError, match=f"is on GPU {gpu}, but the call runs on GPU"):
        function.on_gpu(1 - gpu)(first)
    with pytest.raises(plait.Error, match="there is no GPU number 7"):
        function.on_gpu(7)(X)


@counts_calls
def test_a_warm_call_on_the_gpu_allocates_nothing():
    function = compile(layer, X).on_gpu()
    (y,) = function(X)
    for _ in range(2):
        function(y)
    assert counting(lambda: function(y), "allocations", "launches", "replays") == [0, 0, 1]


def test_narrow_elements_never_cross_dlpack_on_the_gpu():
    x = np.arange(6).astype(jnp.int4)
    function = compile(jnp.negative, x, prefer=True).on_gpu()
    (y,) = function(x)
    assert np.asarray(function(y)[0]).tolist() == x.tolist()
    with pytest.raises(BufferError, match="DLPack packs int4"):
        y.__dlpack__()
    with pytest.raises(plait.ArgumentError, match="argument 0 has packed elements of int4"):
        function(Foreign(y))


@pytest.mark.parametrize("most, uses_cudnn", [(100, True), (100_000, False)])
def test_cudnn_gets_no_convolution_whose_bounds_pass_its_limit(cli, most, uses_cudnn):
    images = spec("n, 32, 64, 64")
    filters = np.ones((32, 32, 3, 3), np.float32)
    program = export(lambda x, w: lax.conv(x, w, (1, 1), "SAME"), images, filters)
    Path("program").write_bytes(program.serialize())
    cli("compile", "program", "--target=cuda", f"--bound=n=1..8..{most}", "-o", "a")
    assert ("cudnn" in cli.json("inspect", "a")["modules"]) == uses_cudnn


def test_arrays_on_the_gpu_keep_light_work_there(cli):
    large = np.ones(1 << 20, np.float32)
    Path("program").write_bytes(export(jnp.negative, large).serialize())
    for flags, backend in ([], "cpu"), (["--device-arrays"], "cuda"):
        report = cli.json("explain", "program", "--target=cuda", *flags)
        assert backends(report) == [backend]


@pytest.mark.parametrize("function", [lambda x: x, lambda x: jnp.linalg.qr(x[:, :64])[1]])
def test_a_program_without_work_for_the_gpu_takes_its_arrays(function):
    (y,) = compile(layer, X).on_gpu()(X)
    (result,) = compile(function, X, device_arrays=True)(y)
    assert isinstance(result, plait.DeviceArray)
    np.testing.assert_allclose(result, function(np.asarray(y)), atol=1e-3)


def test_what_the_host_needs_is_fetched_from_the_gpu():
    def steps(count, x):
        return lax.fori_loop(0, count, lambda _, y: layer(y), x), count + 1

    function = compile(steps, np.int32(0), X)
    y, count = function(*reversed(function.on_gpu()(1, X)))
    assert np.asarray(count) == 3
    np.testing.assert_allclose(y, layer(layer(layer(X))), atol=1e-5)


def test_the_cpu_takes_no_array_from_a_gpu():
    (y,) = compile(layer, X).on_gpu()(X)
    function = plait.compile(export(layer, X))
    with pytest.raises(plait.ArgumentError, match="move it to the CPU"):
        function(y)
    with pytest.raises(plait.ArgumentError, match="runs on the CPU here, so it takes no GPU"):
        function.on_gpu()


FAULTS = [
    ({"PLAIT_CUDA": "/nowhere/libcuda.so"}, "cannot open the NVIDIA driver .*set PLAIT_CUDA"),
    ({"PLAIT_STAND_IN_VERSION": "11080"}, "a driver for CUDA 11.8, but needs one for 12.1"),
    ({"PLAIT_STAND_IN_DEVICES": "0"}, "no CUDA-capable device"),
    ({"PLAIT_STAND_IN_ARCHITECTURE": "75"}, "architecture sm_75, but Plait needs sm_80"),
    ({"PLAIT_CUBLAS": "/nowhere/cublas.so"}, "cannot open cuBLASLt .*set PLAIT_CUBLAS"),
    ({"PLAIT_STAND_IN_VERSION": "12040"}, "cublas, which found .* 12.4, but needs one for 13.0"),
    ({"PLAIT_STAND_IN_NO_HANDLES": "1"}, "cublasLtCreate failed with status 1"),
    ({"PLAIT_STAND_IN_MEMORY": "1000"}, "no room for 1048576 bytes of weights"),
]


@counts_calls
@pytest.mark.parametrize("variables, cause", FAULTS)
def test_without_a_usable_gpu(cli, variables, cause):
    compile(layer, X).save("gpu.plait")
    plait.compile(export(layer, X), target="cuda,cpu", keep_device_ir=True).save("both.plait")
    np.save("x.npy", X)
    environment = os.environ | variables
    assert re.search(cause, cli("run", "gpu.plait", "x.npy", status=1, env=environment))

    command = [cli.path, "run", "both.plait", "x.npy", "-o", "y.npz"]
    outcome = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    assert re.fullmatch(f"warning: both.plait runs on the CPU, .*{cause}.*\n", outcome.stderr)
    np.testing.assert_allclose(np.load("y.npz")["result0"], layer(X), atol=1e-5)


@counts_calls
def test_exhausted_memory_is_an_error_and_the_session_goes_on(monkeypatch):
    function = compile(layer, "n, 512")
    function(X[:1])
    with monkeypatch.context() as patch:
        patch.setenv("PLAIT_STAND_IN_MEMORY", "1000")
        with pytest.raises(plait.Error, match=r"the GPU has no room for \d+ bytes of scratch"):
            function(X)
        with pytest.warns(match="runs on the CPU, not on the GPU: the GPU has no room"):
            both = plait.compile(export(layer, X), target="cuda,cpu")
    assert both.device == "cpu"
    np.testing.assert_allclose(function(X)[0], both(X)[0], atol=1e-5)


def test_inspect_lists_both_variants(cli):
    plait.compile(export(layer, X), **stand_in.options(False) | {"target": "cuda,cpu"}).save("a")
    report = cli.json("inspect", "a")
    assert [variant["device"] for variant in report["variants"]] == ["cuda", ""]
    assert report["functions"][0]["device_scratch_bytes"] >= X.nbytes
    assert "and on the GPU at most 129" in cli("inspect", "a")
    assert sorted(report["modules"]) == ["cublas", "cuda"]
    assert re.search("variant +cuda with .*, runs here", cli("inspect", "a"))


@pytest.mark.full
def test_the_declarations_are_nvidias():
    """PyTorch brings the headers of cuBLAS and cuDNN."""
    wanted = {"cuda.h", "cublasLt.h", "cudnn.h"}
    packages = ("nvidia-cuda-runtime", "nvidia-cublas", "nvidia-cudnn-cu13")
    folders = [x.locate().parent for name in packages for x in files(name) if x.name in wanted]
    ours = "".join(x.read_text() for x in (ROOT / "runtime/modules/cuda").glob("*.h"))
    functions = re.findall(r"PLAIT_IMPORT\(\w+, (cu\w+),", ours)
    constants = re.findall(r"^  (CU\w+) =", ours, re.M)
    assert len(functions) > 50 and len(constants) > 30
    source = (ROOT / "tests/cuda/SameCalls.inc").read_text()
    source += "".join(f"SAME_FUNCTION({name});\n" for name in functions)
    source += "".join(f"SAME_CONSTANT({name});\n" for name in constants)
    flags = [f"-I{folder}" for folder in (ROOT / "runtime", *folders)]
    command = ["clang++-22", "-std=c++20", "-fsyntax-only", "-w", *flags, "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)
