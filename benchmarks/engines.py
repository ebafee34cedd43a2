"""Each way of running a workload. An engine returns a call that gives the flat results."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from timing import Stopwatch
from workloads import Workload

if TYPE_CHECKING:
    from onnx_twins import Twin

Call = Callable[[], Sequence[Any]]


class NotApplicable(Exception):
    """This engine has no form of this workload."""


def export(work: Workload, symbolic: bool = False) -> tuple[jax.export.Exported, list[np.ndarray]]:
    """The workload as StableHLO with flat arguments and its weights as constants."""
    if not work.exportable:
        raise NotApplicable
    leaves, tree = jax.tree.flatten(work.inputs)
    inputs = [np.asarray(leaf) for leaf in leaves]

    def flat(*args: jax.Array) -> tuple[jax.Array, ...]:
        weights = jax.tree.map(jax.numpy.asarray, work.weights)
        return tuple(jax.tree.leaves(work.function(weights, *jax.tree.unflatten(tree, args))))

    specs = inputs
    if symbolic:
        if work.symbolic_shapes is None:
            raise NotApplicable
        specs = jax.export.symbolic_args_specs(inputs, list(work.symbolic_shapes))
    return jax.export.export(jax.jit(flat, keep_unused=True), platforms=["cpu"])(*specs), inputs


def jit(work: Workload, watch: Stopwatch) -> Call:
    """`jax.jit` on whichever platform JAX_PLATFORMS names, weights as arguments."""
    args = jax.device_put((work.weights, *work.inputs))
    lowered = jax.jit(work.function).lower(*args)
    with watch.running():
        compiled = lowered.compile()
    return lambda: jax.tree.leaves(jax.block_until_ready(compiled(*args)))


def plait_static(work: Workload, watch: Stopwatch, host: str = "native") -> Call:
    import plait

    exported, inputs = export(work)
    with watch.running():
        executable = plait.compile(exported, host=host)
    return lambda: executable(*inputs)


def plait_dynamic(work: Workload, watch: Stopwatch) -> Call:
    import plait

    exported, inputs = export(work, symbolic=True)
    with watch.running():
        executable = plait.compile(exported, bounds=work.bounds)
    return lambda: executable(*inputs)


def xla_on_gpu(work: Workload, watch: Stopwatch) -> Call:
    """By default XLA would round each f32 factor to TF32, which Plait does only when asked."""
    jax.config.update("jax_default_matmul_precision", "highest")
    return jit(work, watch)


def plait_on_gpu(work: Workload, watch: Stopwatch) -> Call:
    """As for XLA, the inputs and results stay on the GPU."""
    import plait

    # With the IR, the tests' stand-in can run this too.
    options: dict[str, Any] = {"target": "cuda", "device_arrays": True, "keep_device_ir": True}
    exported, inputs = export(work)
    identity = jax.jit(lambda *arrays: arrays).lower(*inputs)
    on_gpu = plait.compile(identity, **options).on_gpu()(*inputs)
    with watch.running():
        executable = plait.compile(exported, **options).on_gpu()
    return lambda: executable(*on_gpu)


def iree(work: Workload, watch: Stopwatch) -> Call:
    import iree.compiler
    import iree.runtime

    exported, inputs = export(work)

    def compile_with(*flags: str) -> bytes:
        watch.seconds = 0.0
        with watch.running():
            return iree.compiler.compile_str(
                exported.mlir_module_serialized,
                input_type="stablehlo",
                target_backends=["llvm-cpu"],
                extra_args=[
                    "--iree-llvmcpu-target-cpu=host",
                    "--iree-input-demote-f64-to-f32=false",
                    *flags,
                ],
            )

    try:
        module = compile_with("--iree-opt-level=O3", "--iree-opt-data-tiling")
    except iree.compiler.CompilerToolError:  # its plainer pipeline takes more programs
        module = compile_with("--iree-llvmcpu-stack-allocation-limit=4194304")
    main = iree.runtime.load_vm_flatbuffer(module, driver="local-task").main

    def call() -> Sequence[Any]:
        results = main(*inputs)
        return [r.to_host() for r in (results if isinstance(results, tuple | list) else [results])]

    return call


def twin_of(work: Workload) -> "Twin":
    from onnx_twins import TWINS

    if work.function.__name__ not in TWINS:
        raise NotApplicable
    return TWINS[work.function.__name__](work)


def onnxruntime_session(model: bytes, watch: Stopwatch) -> Callable[..., Sequence[np.ndarray]]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    with watch.running():
        session = ort.InferenceSession(model, options)
    ports = [port.name for port in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(ports, inputs, strict=True)))


def onnxruntime(work: Workload, watch: Stopwatch) -> Call:
    twin = twin_of(work)
    run = onnxruntime_session(twin.model, watch)
    return lambda: twin.drive(run, *work.inputs)


def openvino(work: Workload, watch: Stopwatch) -> Call:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # keeps it from loading
    import openvino as ov

    twin, core = twin_of(work), ov.Core()
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_HYPER_THREADING": True,
        "INFERENCE_NUM_THREADS": len(os.sched_getaffinity(0)),
    }
    with watch.running():
        model = core.compile_model(core.read_model(twin.model), "CPU", options)
    request = model.create_infer_request()
    return lambda: twin.drive(lambda *inputs: request.infer(inputs).to_tuple(), *work.inputs)


def pytorch(work: Workload, watch: Stopwatch, compiles: bool) -> Call:
    if work.module is None:
        raise NotApplicable
    import torch

    module, tensors = work.module
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_grad_enabled(False)
    if compiles:  # at the first call; freezing lets it fold and pack the weights, as Plait does
        module = torch.compile(module, options={"freezing": True})
    return lambda: [module(*tensors).numpy()]


def llama_cpp(work: Workload, watch: Stopwatch) -> Call:
    if work.function.__name__ != "continue_text":
        raise NotApplicable
    if not shutil.which("llama-server"):
        raise RuntimeError("llama-server is not on PATH")
    from llama_cpp_twin import Server

    server = Server(work, Path(tempfile.mkdtemp()))
    with watch.running():
        server.start()
    return server.generate


ENGINES: dict[str, Callable[[Workload, Stopwatch], Call]] = {
    "xla": jit,
    "xla-cuda": xla_on_gpu,
    "iree": iree,
    "onnxruntime": onnxruntime,
    "openvino": openvino,
    "torch": partial(pytorch, compiles=False),
    "torch-compile": partial(pytorch, compiles=True),
    "llama-cpp": llama_cpp,
    "plait": plait_static,
    "plait-dynamic": plait_dynamic,
    "plait-jax": jit,
    "plait-cuda": plait_on_gpu,
}
#: JAX's platform, for the engines that do not want "cpu".
PLATFORMS = {"plait-jax": "plait", "xla-cuda": "cuda,cpu"}
