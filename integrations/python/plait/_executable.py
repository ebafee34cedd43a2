"""Loading and calling executables. Nothing here needs the compiler or JAX."""

import contextlib
import copy
import functools
import importlib
import operator
import os
import warnings
from collections.abc import Mapping
from numbers import Integral
from types import MappingProxyType
from typing import Any

import numpy as np

from plait import _arguments, _devices, _ranks, _runtime
from plait._errors import ArgumentError, decode
from plait._keywords import Paths, encode_limits, encode_path, encode_paths
from plait._trees import Tree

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
        "_ranks",
        "__weakref__",
    )

    def __init__(
        self, file: _runtime.File, threads: int, sessions: int, converts: bool, comm: Any = None
    ) -> None:
        self._file, self._converts = file, converts
        self._select(_runtime.Runner(file, threads, sessions), 0)
        if comm is not None:
            self._runner.set_communicator(_ranks.fortran_handle(comm))
        #: The program finds these only for as long as they live.
        self._callbacks: list[Any] = []
        #: A GPU, or None for the arguments' own, and a stream. None for what runs on the CPU.
        self._stream: tuple[int | None, int] | None = None
        if file.device() != "cpu":
            self._stream = None, _devices.LEGACY_STREAM
        if reason := file.fallback():
            warnings.warn(decode(reason), stacklevel=3)

    def _select(self, runner: _runtime.Runner, function: int) -> None:
        self._runner, self._function = runner, function
        axes, is_collective = self._file.mesh(function) or ({}, False)
        self._ranks = _ranks.Ranks(self._file, runner, function, axes) if is_collective else None

    def __call__(self, /, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Run the program on its flat arguments, and return a tuple of new NumPy arrays.

        An argument is anything with DLPack or the buffer protocol, a number or a nested list, and
        may be given by name. Calls release the GIL, and may come from many threads at once.
        If any argument is on a GPU, each result is a `DeviceArray` there.

        With a `mesh`, all ranks make the same calls in the same order, so from one thread. Each
        passes whole arrays, of which it reads only its shards, and gets whole results.
        """
        if ranks := self._ranks:
            return ranks.put_together(self.on_shards(*self._cut(ranks, arguments, named)), None)
        if named:
            arguments = self._placed(arguments, named)
        if self._stream and (gpu := self._gpu_for(arguments, self._stream[0])) is not None:
            return self._call_on(gpu, self._stream[1], arguments)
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

    def _placed(self, arguments: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Any, ...]:
        if not named:
            return arguments
        return _arguments.place(arguments, named, self.argument_names, self.signature)

    def _cut(
        self, ranks: _ranks.Ranks, arguments: tuple[Any, ...], named: Mapping[str, Any]
    ) -> tuple[Any, ...]:
        rank = ranks.rank
        with ranks.declining():
            return ranks.cut(self._placed(arguments, named), rank)

    def _declining(self) -> contextlib.AbstractContextManager[None]:
        return self._ranks.declining() if self._ranks else contextlib.nullcontext()

    def on_shards(self, /, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Run it on this rank's shards, as `signature` has them, and return its shards."""
        if not (ranks := self._ranks):
            return self(*arguments, **named)
        if named or not ranks.takes_as_they_are(arguments):
            with ranks.declining():
                arguments = self._placed(arguments, named)
                ranks.check_count(arguments, ranks.arguments, "arguments")
                arguments = _arguments.adapt(arguments, ranks.arguments, self._converts)
        if self._stream and (gpu := self._gpu_for(arguments, self._stream[0])) is not None:
            return self._call_on(gpu, self._stream[1], arguments)
        return self._runner.call(self._function, arguments)

    def shard(self, /, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """This rank's shards of whole arguments, for `on_shards`."""
        if not (ranks := self._ranks):
            return self._placed(arguments, named)
        shards = self._cut(ranks, arguments, named)
        ranks.meet()
        return shards

    def gather(self, /, *results: Any, root: int | None = None) -> tuple[Any, ...] | None:
        """Put the results of `on_shards` together: on every rank, or on `root` alone."""
        return self._ranks.gather(results, root) if self._ranks else results

    @staticmethod
    def _gpu_for(arguments: tuple[Any, ...], chosen: int | None) -> int | None:
        return next((x for x in (chosen, *map(_devices.gpu_of, arguments)) if x is not None), None)

    def _call_on(self, gpu: int, stream: int, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        expected = self._file.arguments(self._function)
        with self._declining():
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
        with self._declining():
            arguments = tree.flatten(args, kwargs)
        return tree.unflatten(self(*arguments))

    def __getitem__(self, name: str) -> "Executable":
        """Another of the file's `functions`, which shares this one's state and scratch memory."""
        if name not in (names := self._file.functions()):
            raise ArgumentError(
                f"there is no function {name}; there is {', '.join(self.functions)}"
            )
        other = copy.copy(self)
        other._select(self._runner, names.index(name))
        return other

    def with_new_state(self) -> "Executable":
        """The same code and weights, with state of its own at its first value."""
        other = copy.copy(self)
        other._select(self._runner.renew(), self._function)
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
    def mesh(self) -> dict[str, int] | None:
        """The size of each axis of the mesh that the program was written for, if there is one."""
        mesh = self._file.mesh(self._function)
        return mesh[0] if mesh else None

    @property
    def rank(self) -> int:
        """This process's number among those that run it. It is 0 unless calls are collective."""
        return self._ranks.rank if self._ranks else 0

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
    comm: Any = None,
) -> Executable:
    """Load an executable from a path, or from the bytes of a file.

    A call uses at most `threads` threads; by default `PLAIT_THREADS`, or else the cores that the
    process may use. With `convert`, an array gets its argument's element type, such as f32 for
    f64, rather than being refused. At most `max_sessions` calls run at once, each with its own
    scratch memory, and others wait. The tensors in the safetensors files `weights` take the place
    of the arguments of their names. A program for a mesh runs on the ranks of mpi4py's `comm`, by
    default all. The file holds machine code, so load only what you trust.
    """
    limits = encode_limits(threads, max_sessions)
    if isinstance(file, bytes | bytearray | memoryview):
        loaded = _runtime.File.from_copy(bytes(file))
    else:
        loaded = _runtime.File.from_path(encode_path(file))
    if weights is not None:
        rank = Executable(loaded, *limits, convert, comm).rank if loaded.mesh(0) else 0
        loaded = loaded.with_weights(encode_paths(weights), rank)
    if loaded.specializes():
        # Its library offers itself to the runtime. Without it the general code serves.
        with contextlib.suppress(ImportError):
            importlib.import_module("plait._compiler")
    return Executable(loaded, *limits, convert, comm)
