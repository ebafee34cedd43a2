"""A provider for tests. NVIDIA's builder, which needs no GPU, builds each network with its profile.

Its engines cannot run without one, so what Plait gets as the engine is the ONNX again, and ONNX
Runtime runs that. The structures are those of runtime/modules/tensorrt/Provider.h.
"""

import contextlib
import ctypes as c
import functools
import itertools
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any
from unittest import mock

import stand_in
from checkout import BUILD

LIBRARY = str(BUILD / "lib/libplait_test_provider.so")
ERROR, ENGINE, TIMINGS = range(3)
Integers = c.POINTER(c.c_int64)


def structure(**fields: Any) -> Any:
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


Bytes = structure(data=c.c_void_p, size=c.c_size_t)
Listener = c.POINTER(structure(hear=c.CFUNCTYPE(None, c.c_void_p, c.c_int32, Bytes)))
Profile = structure(
    name=c.c_char_p,
    is_of_values=c.c_int32,
    count=c.c_int32,
    min=Integers,
    typical=Integers,
    max=Integers,
)
Settings = structure(
    profiles=c.POINTER(Profile),
    count=c.c_size_t,
    allows_tf32=c.c_int32,
    workspace=c.c_int64,
    timings=Bytes,
)
Tensor = structure(name=c.c_char_p, type=c.c_int32, rank=c.c_int32, shape=Integers, bytes=Bytes)
Handle = c.c_void_p
FUNCTIONS = {
    "identify": c.CFUNCTYPE(c.c_void_p),
    "has_type": c.CFUNCTYPE(c.c_int32, c.c_int32),
    "parse": c.CFUNCTYPE(Handle, Bytes, Listener),
    "is_shape_tensor": c.CFUNCTYPE(c.c_int32, Handle, c.c_char_p),
    "build": c.CFUNCTYPE(c.c_int32, Handle, c.POINTER(Settings), Listener),
    "load": c.CFUNCTYPE(Handle, Bytes, Listener),
    "wants_on_host": c.CFUNCTYPE(c.c_int32, Handle, c.c_char_p),
    "create_context": c.CFUNCTYPE(Handle, Handle, Listener),
    "run": c.CFUNCTYPE(
        c.c_int32, Handle, c.POINTER(Tensor), c.c_size_t, c.c_size_t, Handle, Listener
    ),
    "destroy": c.CFUNCTYPE(None, Handle),
}
Table = structure(version=c.c_int32, uses_gpu=c.c_int32, **FUNCTIONS)


def read(data: Any) -> bytes:
    return c.string_at(data.data, data.size) if data.size else b""


def tell(listener: Any, kind: int, data: bytes) -> None:
    listener[0].hear(listener, kind, Bytes(c.cast(c.c_char_p(data), c.c_void_p), len(data)))


@functools.cache
def nvidia() -> tuple[Any, Any, Any]:
    """The bindings, the process's one logger, and a builder."""
    import_module("tensorrt_rtx_libs")
    trt: Any = import_module("tensorrt_rtx_bindings")

    class Logger(trt.ILogger):
        errors: list[str] = []

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(trt.ILogger.ERROR):
                self.errors.append(message)

    logger = Logger()
    return trt, logger, trt.Builder(logger)


@dataclass
class Build:
    """What one build was given."""

    onnx: bytes
    layers: list[str]
    #: For each input, whether its values are bounded, and the least, typical and most.
    profiles: dict[str, tuple[bool, list[int], list[int], list[int]]]
    allows_tf32: bool
    workspace: int
    timings: bytes


class Provider:
    """With `uses_gpu`, tensors lie on the stand-in for a GPU, as they would for TensorRT."""

    uses_gpu = False
    identity = b"TensorRT-RTX"
    #: Never forgotten, since Plait may destroy an object at any later time.
    objects: dict[int, Any] = {}
    handles = itertools.count(1)

    def __init__(self) -> None:
        self.builds: list[Build] = []
        self.addresses: dict[str, int] = {}

    def keep(self, value: Any) -> int:
        self.objects[handle := next(self.handles)] = value
        return handle

    def identify(self) -> int | None:
        return c.cast(c.c_char_p(self.identity), c.c_void_p).value

    def has_type(self, onnx_type: int) -> bool:
        return True

    def parse(self, onnx: Any, listener: Any) -> int | None:
        trt, logger, builder = nvidia()
        logger.errors.clear()
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser, model = trt.OnnxParser(network, logger), read(onnx)
        if parser.parse(model):
            return self.keep((network, parser, model))
        tell(listener, ERROR, "; ".join(logger.errors).encode())
        return None

    def is_shape_tensor(self, handle: int, name: bytes) -> bool:
        network = self.objects[handle][0]
        inputs = map(network.get_input, range(network.num_inputs))
        return any(x.name == name.decode() and x.is_shape_tensor for x in inputs)

    def build(self, handle: int, pointer: Any, listener: Any) -> bool:
        trt, logger, builder = nvidia()
        (network, _, model), settings = self.objects[handle], pointer[0]
        config, whole = builder.create_builder_config(), builder.create_optimization_profile()
        profiles: dict[str, Any] = {}
        for x in settings.profiles[: settings.count]:
            points = x.min[: x.count], x.typical[: x.count], x.max[: x.count]
            (whole.set_shape_input if x.is_of_values else whole.set_shape)(x.name.decode(), *points)
            profiles[x.name.decode()] = (bool(x.is_of_values), *points)
        config.add_optimization_profile(whole)
        config.set_flag(trt.BuilderFlag.STRICT_NANS)
        if builder.build_serialized_network(network, config) is None:
            tell(listener, ERROR, "; ".join(logger.errors).encode())
            return False
        layers = [network.get_layer(i).type.name for i in range(network.num_layers)]
        options = bool(settings.allows_tf32), settings.workspace, read(settings.timings)
        self.builds.append(Build(model, layers, profiles, *options))
        tell(listener, ENGINE, model)
        tell(listener, TIMINGS, read(settings.timings) + b"+")
        return True

    def load(self, engine: Any, listener: Any) -> int | None:
        return self.keep(import_module("onnxruntime").InferenceSession(read(engine)))

    def wants_on_host(self, engine: int, name: bytes) -> bool:
        return not self.uses_gpu

    def create_context(self, engine: int, listener: Any) -> int:
        return self.keep(self.objects[engine])

    def run(
        self, context: int, tensors: Any, inputs: int, outputs: int, stream: int, listener: Any
    ) -> bool:
        session, driver = self.objects[context], c.CDLL(stand_in.LIBRARY)
        binding, copies = session.io_binding(), []
        for number, x in enumerate(tensors[: inputs + outputs]):
            self.addresses[x.name.decode()] = x.bytes.data
            place, size = Handle(x.bytes.data), c.c_size_t(x.bytes.size)
            if not self.wants_on_host(context, x.name):
                copies.append((number, place, copy := c.create_string_buffer(x.bytes.size), size))
                if number < inputs:
                    assert driver.cuMemcpyDtoHAsync_v2(copy, place, size, Handle(stream)) == 0
                place = c.cast(copy, Handle)
            bind = binding.bind_input if number < inputs else binding.bind_output
            bind(x.name.decode(), "cpu", 0, x.type, x.shape[: x.rank], place.value)
        assert not copies or driver.cuStreamSynchronize(Handle(stream)) == 0
        session.run_with_iobinding(binding)
        for number, place, copy, size in copies:
            if number >= inputs:
                assert driver.cuMemcpyHtoDAsync_v2(place, copy, size, Handle(stream)) == 0
        assert not copies or driver.cuStreamSynchronize(Handle(stream)) == 0
        return True

    def destroy(self, handle: int) -> None:
        del self.objects[handle]


current = Provider()


@functools.cache
def table() -> Any:
    def forward(name: str) -> Callable[..., Any]:
        return lambda *arguments: getattr(current, name)(*arguments)

    found = Table.in_dll(c.CDLL(LIBRARY), "plait_tensorrt_provider")
    found.version = 1
    for name, kind in FUNCTIONS.items():
        setattr(found, name, kind(forward(name)))
    return found


@contextlib.contextmanager
def serving(provider: Provider, cache: str) -> Iterator[Provider]:
    """The provider of the executables that are loaded meanwhile."""
    global current
    # Here, since the compiler calls the provider on a thread of its own.
    nvidia()
    current, table().uses_gpu = provider, provider.uses_gpu
    variables = {"PLAIT_TENSORRT": LIBRARY, "PLAIT_CACHE_DIR": cache} | stand_in.VARIABLES
    with mock.patch.dict(os.environ, variables):
        yield provider


def compile_checked(program: Any, provider: Provider | None = None, **options: Any) -> Any:
    """Has NVIDIA's builder accept each network, and Plait's provider for ONNX Runtime run it."""
    import plait

    options.setdefault("target", "tensorrt,cpu")
    options.setdefault("prefer_target", True)
    with tempfile.TemporaryDirectory() as folder:
        with serving(provider or Provider(), folder):
            plait.compile(program, build_engines=True, **options).save(f"{folder}/a.plait")
        with mock.patch.dict(os.environ, PLAIT_TENSORRT="onnxruntime"):
            return plait.load(f"{folder}/a.plait", threads=options.get("threads"))
