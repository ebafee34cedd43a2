"""Many threads and many calls; writes that are cut off; and the runtime under sanitizers."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from checkout import BUILD, ROOT
from exporting import export

import plait

WEIGHTS = np.random.default_rng(0).standard_normal((64, 64), np.float32) / 8
#: The last two are large enough for several threads, and are called rarely.
ROWS, SHARES = [*range(1, 20), 700, 3001], [*[200] * 19, 10, 1]
CALLERS = 8


def model(x):
    y = jax.lax.fori_loop(0, 2, lambda _, y: jax.nn.softmax(y @ WEIGHTS) + x, x)
    return y, jnp.sort(y.sum(axis=0)), (y * y).sum()


def rows(count):
    return np.random.default_rng(count).standard_normal((count, 64), np.float32)


def serve(path, threads, calls):
    """Returns the distinct results for each size, and by how many KiB memory grew once warm."""
    function, inputs = plait.load(path, threads=threads), [rows(count) for count in ROWS]
    seen = [set() for _ in ROWS]

    def call(seed):
        rng = np.random.default_rng(seed)
        for _ in range(calls // CALLERS // 250):
            for size in rng.choice(len(ROWS), 125, p=np.divide(SHARES, sum(SHARES))):
                seen[size].add(b"".join(x.tobytes() for x in function(inputs[size])))

    def call_each(_):
        for results, x in zip(seen, inputs):
            results.add(b"".join(y.tobytes() for y in function(x)))

    peaks = []
    with ThreadPoolExecutor(CALLERS) as pool:
        for half in range(2):
            list(pool.map(call_each, range(8 * CALLERS)))
            list(pool.map(call, range(half * CALLERS, (half + 1) * CALLERS)))
            function.release_scratch()
            peaks.append(resident_kibibytes())
    return seen, peaks[1] - peaks[0]


def resident_kibibytes():
    import ctypes

    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() // 1024


@pytest.mark.parametrize("calls", [10_000, pytest.param(1_000_000, marks=pytest.mark.full)])
def test_eight_threads_share_an_executable(tmp_path, calls):
    exported, path = export(model, "n, 64"), tmp_path / "a.plait"
    plait.compile(exported, bounds={"n": (1, max(ROWS))}).save(path)
    alone = plait.load(path, threads=1)
    for count in ROWS[0], ROWS[-1]:
        for got, want in zip(alone(rows(count)), model(rows(count))):
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-3)
    right = [{b"".join(x.tobytes() for x in alone(rows(count)))} for count in ROWS]

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for threads, count in (2, 2000), (3, 2000), (16, 2000), (8, calls):
            seen, growth = process.submit(serve, path, threads, count).result()
            assert seen == right
    # The smallest allocation, lost in each of half a million calls, would be 15 MiB.
    assert growth < 4096


SAVE_AND_BE_KILLED = """
import resource, signal, sys, plait
function = plait.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
function.save("old.plait")
"""


def test_a_kill_during_a_write_leaves_the_old_file(sums):
    Path("old.plait").write_text("precious")
    status = subprocess.call([sys.executable, "-c", SAVE_AND_BE_KILLED, sums])
    assert status == -signal.SIGXFSZ
    assert Path("old.plait").read_text() == "precious"


def test_a_full_disk(cli, compiled, identity):
    Path("program").write_text(identity("f32"))
    assert "No space left" in cli("compile", "program", "-o", "/dev/full", status=1)
    with pytest.raises(plait.FileError, match="cannot write /dev/full: No space left"):
        compiled.save("/dev/full")


@pytest.mark.full
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_the_runtime_under_sanitizers(sanitizers):
    folder = BUILD / f"sanitize-{sanitizers.partition(',')[0]}"
    options = ["-DPLAIT_COMPILER=OFF", "-DPLAIT_PYTHON=OFF", f"-DPLAIT_SANITIZE={sanitizers}"]
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "--preset=dev", *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    # The tests fork with threads, and ask for more memory than there is.
    allowed = "allocator_may_return_null=1"
    variables = {"ASAN_OPTIONS": allowed, "TSAN_OPTIONS": f"{allowed}:die_after_fork=0"}
    command = ["ctest", "--test-dir", folder, "--output-on-failure", "--no-tests=error"]
    subprocess.run(command, env=os.environ | variables, check=True)
