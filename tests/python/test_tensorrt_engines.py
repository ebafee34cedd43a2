"""How networks become engines: profiles, the cache, errors, and the provider for TensorRT."""

import os
import subprocess
from importlib.metadata import files
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import stand_in
from checkout import PLAIT, ROOT
from nvidia_builder import Provider, serving
from test_tensorrt import X, export, normal

import plait

OPTIONS = {"target": "tensorrt", "prefer_target": True}


def layer(x):
    return jnp.tanh(x @ normal(3, 3))


class OnGPU(Provider):
    uses_gpu = True


def run(provider, cache, **options):
    with serving(provider, str(cache)):
        function = plait.compile(export(layer, X), **OPTIONS | options)
        for _ in range(2):
            np.testing.assert_allclose(function(X)[0], layer(X), atol=1e-6)
    return provider.builds


def test_an_engine_is_built_once_for_each_network_gpu_and_version(tmp_path, monkeypatch):
    class Newer(OnGPU):
        identity = b"a newer TensorRT"

    assert [len(run(OnGPU(), tmp_path)) for _ in range(2)] == [1, 0]
    assert len(run(Newer(), tmp_path)) == 1
    (build,) = run(OnGPU(), tmp_path, tensorrt_workspace="1MiB", tensorrt_precision="tf32")
    assert (build.workspace, build.allows_tf32, build.timings) == (1 << 20, True, b"+")
    monkeypatch.setenv("PLAIT_STAND_IN_ARCHITECTURE", "80")
    (build,) = run(OnGPU(), tmp_path)
    assert (build.workspace, build.allows_tf32, build.timings) == (0, False, b"")


@pytest.mark.parametrize("damage", [lambda x: x[:-1], lambda x: x[:-1] + b"?", lambda x: b""])
def test_a_damaged_engine_is_built_again(tmp_path, damage):
    run(Provider(), tmp_path)
    (file,) = tmp_path.glob("tensorrt/*.engine")
    file.write_bytes(damage(file.read_bytes()))
    assert [len(run(Provider(), tmp_path)) for _ in range(2)] == [1, 0]


def test_an_engine_that_does_not_load_is_built_again(tmp_path):
    class Fussy(Provider):
        def load(self, engine, listener):
            return super().load(engine, listener) if self.builds else None

    run(Provider(), tmp_path)
    assert len(run(Fussy(), tmp_path)) == 1


def test_a_cache_that_cannot_be_written_is_a_warning(tmp_path, capfd):
    (tmp_path / "file").touch()
    run(Provider(), tmp_path / "file")
    assert "set PLAIT_CACHE_DIR" in capfd.readouterr().err


def test_engines_built_ahead_lie_in_the_file(tmp_path):
    with serving(Provider(), str(tmp_path / "here")):
        plait.compile(export(layer, X), build_engines=True, **OPTIONS).save(tmp_path / "a.plait")
    for provider, builds in (Provider(), 0), (OnGPU(), 1):
        with serving(provider, str(tmp_path / "there")):
            np.testing.assert_allclose(plait.load(tmp_path / "a.plait")(X)[0], layer(X), atol=1e-6)
        assert len(provider.builds) == builds


def test_only_tensorrt_builds_ahead(monkeypatch):
    monkeypatch.setenv("PLAIT_TENSORRT", "onnxruntime")
    with pytest.raises(plait.CompileError, match="ONNX Runtime .* builds no engines"):
        plait.compile(export(layer, X), build_engines=True, **OPTIONS)


def test_tensors_on_the_gpu_are_aligned(tmp_path):
    def between_sorts(x):
        return jnp.sort(layer(jnp.sort(x, 0)), 1), jnp.sort(x, 2) * 2

    with serving(OnGPU(), str(tmp_path)) as provider:
        options = stand_in.options() | {"target": "tensorrt,cuda"}
        results = plait.compile(export(between_sorts, X), **options)(X)
    np.testing.assert_allclose(results, between_sorts(X), atol=1e-6)
    assert len(provider.addresses) == 4 and all(x % 256 == 0 for x in provider.addresses.values())


SIZES = """func.func @main(%n: tensor<1x1xui8> {plan.value_bounds =
      #plan.bounds<value, dense<2> : tensor<1x1xui8>, dense<9> : tensor<1x1xui8>>})
    -> tensor<?xf32> {
  %shape = stablehlo.reshape %n : (tensor<1x1xui8>) -> tensor<1xui8>
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xui8>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}"""


def test_a_size_from_a_value_is_a_shape_tensor(tmp_path, capfd):
    with serving(Provider(), str(tmp_path)) as provider:
        assert plait.compile(SIZES, **OPTIONS)(np.uint8([[3]]))[0].tolist() == [0, 1, 2]
    ((is_of_values, least, _, most),) = provider.builds[0].profiles.values()
    assert (is_of_values, least, most) == (True, [2], [9])
    assert capfd.readouterr().err == ""


def test_a_wrong_guess_is_a_warning(tmp_path, capfd):
    class Contrary(Provider):
        def is_shape_tensor(self, handle, name):
            return False

        def build(self, handle, settings, listener):
            self.is_of_values = settings[0].profiles[0].is_of_values
            return False

    with serving(Contrary(), str(tmp_path)) as provider, pytest.raises(plait.Error):
        plait.compile(SIZES, **OPTIONS)(np.uint8([[3]]))
    assert "takes size0 of a network" in capfd.readouterr().err and not provider.is_of_values


def test_a_builders_error_names_the_source_line(tmp_path):
    def model(x):
        y = jnp.tanh(x)
        return jax.ffi.ffi_call("tensorrt.Absent", y)(y, gain=np.float32(2), plugin_version="3")

    program = jax.export.export(
        jax.jit(model),
        disabled_checks=[jax.export.DisabledSafetyCheck.custom_call("tensorrt.Absent")],
    )(X)
    line = model.__code__.co_firstlineno + 2
    with serving(Provider(), str(tmp_path)):
        function = plait.compile(program, **OPTIONS)
        with pytest.raises(plait.Error, match=rf"(?s)^test_tensorrt_engines.py:{line}: .*Plugin"):
            function(X)


def test_loading_takes_the_best_that_is_there(tmp_path, monkeypatch):
    class Old(OnGPU):
        def has_type(self, onnx_type):
            return False

    path, options = tmp_path / "a.plait", stand_in.options() | {"target": "tensorrt,cuda,cpu"}
    with serving(OnGPU(), str(tmp_path)) as provider:
        plait.compile(export(layer, "n, 4, 3"), bounds={"n": (1, 9)}, **options).save(path)
        plait.load(path)(X)
    assert len(provider.builds) == 1
    with serving(Old(), str(tmp_path)), pytest.warns(match="without TensorRT: .* has no f32"):
        assert plait.load(path).device == "cuda"
    with pytest.warns(match="without TensorRT: .* set PLAIT_TENSORRT"):
        np.testing.assert_allclose(plait.load(path)(X)[0], layer(X), atol=1e-6)
    command = [PLAIT, "bench", path, "--seconds=0"]
    outcome = subprocess.run(
        command, env=os.environ | {"PLAIT_CUDA": "none.so"}, capture_output=True
    )
    assert outcome.returncode == 0 and b"runs on the CPU" in outcome.stderr


#: Folders with the headers of one version of TensorRT each, and with NvOnnxParser.h.
HEADERS = os.environ.get("PLAIT_TENSORRT_HEADERS", "").split(os.pathsep)


@pytest.mark.skipif(HEADERS == [""], reason="no package holds TensorRT's headers")
@pytest.mark.parametrize("folder", HEADERS)
def test_the_provider_compiles(folder):
    (cuda,) = (x for x in files("nvidia-cuda-runtime") if x.name == "cuda_runtime_api.h")
    source = ROOT / "runtime/modules/tensorrt/nvidia/Provider.cpp"
    flags = [f"-I{ROOT}/runtime", f"-isystem{folder}", f"-isystem{Path(cuda.locate()).parent}"]
    subprocess.run(
        ["clang++-22", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", *flags, source],
        check=True,
    )
