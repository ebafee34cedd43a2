"""Calls that several processes make together."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from plait import _arguments, _runtime
from plait._errors import ArgumentError

_EVERY_RANK = -1


def fortran_handle(communicator: Any) -> int:
    if not hasattr(communicator, "py2f"):
        raise ArgumentError(
            f"comm is an object of type {type(communicator).__name__}; it must be a communicator "
            "of mpi4py"
        )
    return int(communicator.py2f())


class Ranks:
    """One function's shards. The first use of `rank` is collective."""

    def __init__(
        self, file: _runtime.File, runner: _runtime.Runner, function: int, axes: dict[str, int]
    ) -> None:
        self._count = math.prod(axes.values())
        self._file, self._runner, self._function = file, runner, function
        self._rank: int | None = None
        #: The name and element type of each.
        self.arguments = file.arguments(function)

    @property
    def rank(self) -> int:
        if self._rank is None:
            self._rank = self.meet()
        return self._rank

    def meet(self) -> int:
        """Fails if another rank declines. Without it, that would fail this rank's next call."""
        return self._runner.join(self._function)

    @contextlib.contextmanager
    def declining(self) -> Iterator[None]:
        """The other ranks would wait for a call that an error keeps this one from making."""
        try:
            yield
        except Exception as error:
            self._runner.decline(error)
            raise

    def takes_as_they_are(self, shards: Sequence[Any]) -> bool:
        """A quick test for the usual call, since one that is refused cannot be tried again."""
        return len(shards) == len(self.arguments) and all(
            type(shard) is np.ndarray and shard.dtype == dtype
            for shard, (_, dtype) in zip(shards, self.arguments)
        )

    def check_count(self, values: Sequence[Any], expected: Sequence[Any], noun: str) -> None:
        if len(values) != len(expected):
            raise ArgumentError(
                f"got {len(values)} of {len(expected)} {noun}: "
                + self._file.signature(self._function)
            )

    def cut(self, wholes: Sequence[Any], rank: int) -> tuple[Any, ...]:
        self.check_count(wholes, self.arguments, "arguments")
        shards = list(wholes)
        for number, ((name, dtype), is_sharded) in enumerate(
            zip(self.arguments, self._file.are_sharded(self._function))
        ):
            if is_sharded:
                what = _arguments.describe(number, name)
                whole = _arguments.as_sliceable(shards[number], dtype, what)
                index = self._file.locate_shard(
                    self._function, number, rank, what.encode(), whole.shape
                )
                shards[number] = np.asarray(whole[index], order="C")
        return tuple(shards)

    def gather(self, shards: Sequence[Any], root: int | None) -> tuple[Any, ...] | None:
        rank, expected = self.rank, self._file.results(self._function)
        with self.declining():
            self.check_count(shards, expected, "results")
            ranks = self._count
            if root is not None and not (isinstance(root, Integral) and 0 <= root < ranks):
                raise ArgumentError(f"root is {root!r}; it must be in 0..{ranks - 1}, or None")
            arrays = [np.asarray(shard, order="C") for shard in shards]
            for number, (array, (_, dtype)) in enumerate(zip(arrays, expected)):
                if array.dtype != dtype:
                    raise ArgumentError(f"result {number} is of {array.dtype}, not of {dtype}")
        self.meet()
        wholes = self.put_together(arrays, root)
        return wholes if root in (None, rank) else None

    def put_together(self, shards: Sequence[Any], root: int | None) -> tuple[Any, ...]:
        receives = root in (None, self.rank)
        arrays = [np.asarray(shard, order="C") for shard in shards]
        are_sharded = self._file.are_sharded(self._function)[-len(arrays) :]
        return tuple(
            self._runner.gather(
                self._function,
                number,
                array.reshape(-1).view(np.uint8),
                array.shape,
                _EVERY_RANK if root is None else int(root),
                receives,
            )
            if is_sharded
            else array
            for number, (array, is_sharded) in enumerate(zip(arrays, are_sharded))
        )
