"""The plugin for JAX. Each test is a process, since JAX chooses its platforms only once."""

import os
import signal
import subprocess
import sys
import time

import pytest
import stand_in
from checkout import ROOT

SUITE = ROOT / "tests/plugin"
SQUARES = "import jax.numpy as jnp; print(jnp.square(jnp.arange(5)).sum())"


@pytest.fixture
def start(tmp_path):
    def run(*words, **variables):
        usual = {"JAX_PLATFORMS": "plait", "PLAIT_CACHE_DIR": str(tmp_path / "cache")}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = os.environ | usual | variables
        return subprocess.Popen([sys.executable, *words], env=environment, **options)

    return run


def output(process, status=0):
    text = process.communicate(timeout=600)[0]
    assert process.returncode == status, text
    return text


def entries(tmp_path):
    return {path: path.stat().st_ino for path in (tmp_path / "cache").glob("*.plait")}


def test_unchanged_jax(start):
    assert " passed" in output(start("-m", "pytest", "-q", "-p", "no:cacheprovider", SUITE))


ON_GPUS = stand_in.VARIABLES | {
    "PLAIT_TARGET": "cuda",
    "JAX_PJRT_CLIENT_CREATE_OPTIONS": "keep-device-ir:true",
}


def test_on_gpus(start):
    words = "-m", "pytest", "-q", "-p", "no:cacheprovider", SUITE.with_name("plugin_on_gpus")
    assert " passed" in output(start(*words, **ON_GPUS))


@pytest.mark.parametrize(
    "variables, cause",
    [
        ({"PLAIT_TARGET": "tpu"}, "PLAIT_TARGET is 'tpu'; it must be cpu or cuda"),
        (ON_GPUS | {"PLAIT_CUDA": "/nowhere"}, "cannot open the NVIDIA driver"),
    ],
)
def test_a_target_that_is_not_there(start, variables, cause):
    assert cause in output(start("-c", SQUARES, **variables), status=1)


@pytest.mark.full
@pytest.mark.parametrize("first", ["pass", "jax.devices()"])
def test_mjx_accepts_the_device(start, first):
    script = f"""import jax; {first}
import mujoco, mujoco.mjx
model = mujoco.mjx.put_model(mujoco.MjModel.from_xml_string("<mujoco/>"))
print(mujoco.mjx.make_data(model).qpos.device.platform)"""
    assert output(start("-c", script)).splitlines()[-1] == "plait"


def test_installing_changes_nothing(start):
    script = "import jax, sys; print(jax.default_backend(), 'plait' in sys.modules)"
    assert output(start("-c", script, JAX_PLATFORMS="")).splitlines()[-1] == "cpu False"


def test_an_unknown_release_loses_only_one_feature(start):
    script = "import jax, jax._src.dlpack as d; jax.__version_info__ = 9, 0; del d._place_array; "
    text = output(start("-c", script + SQUARES))
    assert "is tested with JAX" in text and "lacks DLPack" in text and text.endswith("\n30\n")


def test_the_cache_serves_concurrent_processes_and_mends_damage(start, tmp_path):
    assert list(map(output, [start("-c", SQUARES) for _ in range(3)])) == ["30\n"] * 3
    before = entries(tmp_path)
    assert output(start("-c", SQUARES)) == "30\n"
    assert len(before) >= 3 and entries(tmp_path) == before

    whole = {path: path.read_bytes() for path in before}
    for number, (path, content) in enumerate(whole.items()):
        path.write_bytes([content[:-9], content[:-1] + b"?", b""][number % 3])
    assert output(start("-c", SQUARES)) == "30\n"
    assert {path: path.read_bytes() for path in before} == whole


def test_the_cache_keeps_to_its_size(start, tmp_path):
    (tmp_path / "cache").mkdir()
    (own := tmp_path / "cache/mine.plait").write_bytes(bytes(100_000))
    script = "import jax.numpy as jnp\nfor n in range(30): jnp.arange(n) + 1"
    output(start("-c", script, PLAIT_CACHE_SIZE=" 40 kib"))
    assert 0 < sum(path.stat().st_size for path in entries(tmp_path) if path != own) <= 40 * 1024
    assert own.exists()
    assert "must be like 500MiB" in output(start("-c", SQUARES, PLAIT_CACHE_SIZE="lots"), 1)


@pytest.mark.parametrize("variables", [{"PLAIT_CACHE_SIZE": "0"}, {"PLAIT_CACHE_DIR": "/proc/no"}])
def test_without_a_cache(start, tmp_path, variables):
    assert output(start("-c", SQUARES, **variables)) == "30\n"
    assert not entries(tmp_path)


def test_fork_after_first_use(start):
    script = """import os, jax, jax.numpy as jnp
total = lambda n: float(jnp.exp(jnp.zeros((n, 1000))).sum())
assert total(2000) == 2e6
if not (child := os.fork()):
    n = 3000 if jax.__version_info__ >= (0, 11) else 2000  # older ones hang, on XLA too
    os._exit(0 if total(2000) + total(n) == 2e6 + 1000 * n else 1)
print("status", os.waitpid(child, 0)[1])"""
    assert output(start("-c", script)).endswith("status 0\n")


@pytest.mark.parametrize("jit", ["jax.jit", "plait.jit"])
def test_ctrl_c_stops_an_endless_loop(start, jit):
    script = f"""import jax, plait, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
spin = {jit}(lambda x: jax.lax.while_loop(lambda y: y > 0, lambda y: y * 1.5, x))
spin(0.0)
try:
    print("spinning", flush=True)
    spin(1.0)
except KeyboardInterrupt:
    print("stopped", float(spin(0.0)))"""
    process = start("-c", script)
    assert process.stdout.readline() == "spinning\n"
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert output(process) == "stopped 0.0\n"
