"""Loading and calling executables. Nothing here needs the compiler or JAX."""

import contextlib
import copy
import functools
import importlib
import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from types import MappingProxyType
from typing import Any

import numpy as np

from plait import _arguments, _devices, _runtime
from plait._errors import ArgumentError, decode
from plait._trees import Tree

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MAX_THREADS = 1024
_MAX_SESSIONS = 65536
_parse_tree = functools.lru_cache(Tree.from_json)


class Executable:
    """A compiled program, from `plait.compile` or `plait.load`."""

    __slots__ = (
        "_file",
        "_runner",
        "_function",
        "_converts",
        "_callbacks",
        "_stream",
        "__weakref__",
    )

    def __init__(self, file: _runtime.File, threads: int, sessions: int, converts: bool) -> None:
        self._file, self._runner = file, _runtime.Runner(file, threads, sessions)
        self._function, self._converts = 0, converts
        #: The program finds these only for as long as they live.
        self._callbacks: list[Any] = []
        #: A GPU, or None for the arguments' own, and a stream. None for what runs on the CPU.
        self._stream: tuple[int | None, int] | None = None
        if file.device() != "cpu":
            self._stream = None, _devices.LEGACY_STREAM
        if reason := file.fallback():
            warnings.warn(decode(reason), stacklevel=3)

    def __call__(self, /, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Run the program on its flat arguments, and return a tuple of new NumPy arrays.

        An argument is anything with DLPack or the buffer protocol, a number or a nested list, and
        may be given by name. Calls release the GIL, and may come from many threads at once.
        If any argument is on a GPU, each result is a `DeviceArray` there.
        """
        if named:
            arguments = _arguments.place(arguments, named, self.argument_names, self.signature)
        if self._stream:
            chosen, stream = self._stream
            for gpu in (chosen, *map(_devices.gpu_of, arguments)):
                if gpu is not None:
                    return self._call_on(gpu, stream, arguments)
        try:
            return self._runner.call(self._function, arguments)
        except ArgumentError:
            # Looking for the rarer kinds of argument first would slow every call.
            adapted = _arguments.adapt(
                arguments, self._file.arguments(self._function), self._converts
            )
            if all(map(operator.is_, adapted, arguments)):
                raise
        return self._runner.call(self._function, adapted)

    def _call_on(self, gpu: int, stream: int, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        expected = self._file.arguments(self._function)
        given = _devices.hand_over(arguments, expected, stream)
        given = _arguments.adapt(given, expected, self._converts)
        results = self._runner.call_on(gpu, stream, self._function, given)
        return tuple(_devices.DeviceArray(*result) for result in results)

    def on_gpu(self, device: int = 0, stream: int | None = None) -> "Executable":
        """The same, but its calls run on this GPU and stream, and leave their results there."""
        if not self._stream:
            raise ArgumentError(f"{self.signature} runs on the CPU here, so it takes no GPU")
        for name, value, end in ("device", device, 2**31), ("stream", stream or 0, 2**64):
            if not isinstance(value, Integral) or not 0 <= value < end:
                raise ArgumentError(f"{name} is {value!r}; it must be a number in 0..{end - 1}")
        other = copy.copy(self)
        other._stream = int(device), int(stream or _devices.LEGACY_STREAM)
        return other

    def apply(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call it like the function that `plait.jit` or `plait.from_torch` compiled.

        Arguments and results nest as they did there, though without static arguments, and a result
        of any class but tuple or list is a dictionary. For other programs it is the plain call.
        """
        if not (text := self._file.tree(self._function)):
            return self(*args, **kwargs)
        tree = _parse_tree(text)
        return tree.unflatten(self(*tree.flatten(args, kwargs)))

    def __getitem__(self, name: str) -> "Executable":
        """Another of the file's `functions`, which shares this one's state and scratch memory."""
        if name not in (names := self._file.functions()):
            raise ArgumentError(
                f"there is no function {name}; there is {', '.join(self.functions)}"
            )
        other = copy.copy(self)
        other._function = names.index(name)
        return other

    def with_new_state(self) -> "Executable":
        """The same code and weights, with state of its own at its first value."""
        other = copy.copy(self)
        other._runner = self._runner.renew()
        return other

    def reset_state(self) -> None:
        self._runner.reset_state()

    def release_scratch(self) -> None:
        """Return the scratch memory that no call is using to the system."""
        self._runner.release_scratch()

    def await_specializations(self) -> int:
        """Wait for the background compiles that are due, and count the sizes that have code."""
        return self._file.await_specializations()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the executable to one file, atomically."""
        self._file.save(encode_path(path))

    @property
    def functions(self) -> list[str]:
        return list(dict.fromkeys(self._file.functions()))

    @property
    def state(self) -> Mapping[str, np.ndarray]:
        """The arrays that calls update in place. Between calls they may be read and written."""
        return MappingProxyType(self._runner.state())

    @property
    def scratch_bytes(self) -> int | None:
        """The most scratch memory that one call needs; None if there is no limit."""
        return self._file.scratch_bytes(self._function)

    @property
    def idle_scratch_bytes(self) -> int:
        """What `release_scratch` would return to the system."""
        return self._runner.idle_scratch_bytes()

    @property
    def signature(self) -> str:
        """Such as `main(x: f32[n, 3]) -> f32[n]`."""
        return self._file.signature(self._function)

    @property
    def bounds(self) -> dict[str, tuple[int, int | None]]:
        """The smallest and largest value of each symbolic size; None if there is no largest."""
        return self._file.bounds(self._function)

    @property
    def argument_names(self) -> list[str]:
        """Each is empty where the program gives none."""
        return [name for name, _ in self._file.arguments(self._function)]

    @property
    def result_names(self) -> list[str]:
        return [name for name, _ in self._file.results(self._function)]

    @property
    def runs_here(self) -> bool:
        """False for what was compiled for another processor, and can only be saved."""
        return self._file.runs_here()

    @property
    def device(self) -> str:
        """`cuda` if any of it runs on a GPU here, and else `cpu`."""
        return self._file.device()

    def __repr__(self) -> str:
        return f"<plait.Executable {self.signature}>"


def load(
    file: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    threads: int | None = None,
    convert: bool = False,
    max_sessions: int | None = None,
    weights: Paths | None = None,
) -> Executable:
    """Load an executable from a path, or from the bytes of a file.

    A call uses at most `threads` threads; by default `PLAIT_THREADS`, or else the cores that the
    process may use. With `convert`, an array gets its argument's element type, such as f32 for
    f64, rather than being refused. At most `max_sessions` calls run at once, each with its own
    scratch memory, and others wait. The tensors in the safetensors files `weights` take the place
    of the arguments of their names. The file holds machine code, so load only what you trust.
    """
    limits = thread_count(threads), session_count(max_sessions)
    if isinstance(file, bytes | bytearray | memoryview):
        loaded = _runtime.File.from_copy(bytes(file))
    else:
        loaded = _runtime.File.from_path(encode_path(file))
    if weights is not None:
        loaded = loaded.with_weights(encode_paths(weights))
    if loaded.specializes():
        # Its library offers itself to the runtime. Without it the general code serves.
        with contextlib.suppress(ImportError):
            importlib.import_module("plait._compiler")
    return Executable(loaded, *limits, convert)


def encode_paths(paths: Paths) -> list[bytes]:
    several: Sequence[Any] = paths if isinstance(paths, list | tuple) else [paths]
    return list(map(encode_path, several))


def encode_path(path: str | os.PathLike[str]) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"expected a path, but got an object of type {type(path).__name__}")
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ArgumentError(f"the path {os.fspath(path)!r} has a null character")
    return encoded


def thread_count(threads: int | None) -> int:
    """As the runtime takes it, where 0 is the default."""
    if threads is None:
        return 0
    if not isinstance(threads, Integral) or not 1 <= threads <= _MAX_THREADS:
        raise ArgumentError(f"threads is {threads!r}; it must be in 1..{_MAX_THREADS}, or None")
    return int(threads)


def session_count(sessions: int | None) -> int:
    """Where 0 is no limit."""
    if sessions is None:
        return 0
    if not isinstance(sessions, Integral) or not 1 <= sessions <= _MAX_SESSIONS:
        raise ArgumentError(
            f"max_sessions is {sessions!r}; it must be in 1..{_MAX_SESSIONS}, or None"
        )
    return int(sessions)
