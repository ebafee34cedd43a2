"""Sizes from all over an executable's range, and arguments of those sizes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._errors import ArgumentError
from plait._executable import Executable
from plait._reference import is_inexact, resize

Sizes = dict[str, int]
#: From here on a bound is only that of a type.
_UNBOUNDED = 2**31 - 1


class _Symbol(NamedTuple):
    name: str
    least: int
    typical: int
    most: int
    #: Where it is read from, if it is one of an argument's values; else `element` is -1.
    argument: int
    element: int


class Trials:
    def __init__(self, executable: Executable, fixed: Mapping[str, int]) -> None:
        self._executable, self._random = executable, np.random.default_rng(0)
        symbols = [_Symbol(*x) for x in executable._file.symbols(executable._function)]
        names = [symbol.name for symbol in symbols]
        for name in fixed.keys() - names:
            raise ArgumentError(f"sizes names {name!r}, but the symbols are {names}")
        self._symbols = [_narrow(symbol, fixed.get(symbol.name)) for symbol in symbols]

    def landmarks(self) -> list[Sizes]:
        """The smallest, typical and largest that the program's constraints allow."""
        points = [[getattr(x, end) for x in self._symbols] for end in ("least", "typical", "most")]
        return self._allowed(iter(points), len(points), [])

    def others(self, count: int) -> list[Sizes]:
        return self._allowed(self._candidates(count), count, self.landmarks())

    def arguments(self, sizes: Sizes, examples: Sequence[Any]) -> list[np.ndarray]:
        described = self._executable._file.arguments(self._executable._function)
        arrays = []
        for number, (shape, (_, dtype)) in enumerate(zip(self._shapes(sizes), described)):
            has_example = examples and np.size(examples[number]) > 0
            made = resize(examples[number], shape) if has_example else self._invent(shape, dtype)
            arrays.append(np.array(made, dtype, order="C"))
        for symbol in self._symbols:
            if symbol.element >= 0:
                arrays[symbol.argument].flat[symbol.element] = sizes[symbol.name]
        return arrays

    def _invent(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        if is_inexact(dtype):
            return self._random.integers(1, 257, shape) / 256
        return self._random.integers(0, 2 if dtype.name in ("bool", "int2", "uint2") else 8, shape)

    def _shapes(self, sizes: Sizes) -> list[list[int]]:
        executable = self._executable
        return executable._runner.argument_shapes(executable._function, list(sizes.values()))

    def _candidates(self, count: int) -> Iterator[list[int]]:
        """Each symbol alone at its largest; then draws that give each magnitude the same chance."""
        for large in self._symbols[: count // 2]:
            yield [x.most if x is large else x.least for x in self._symbols]
        for _ in range(100 * count):
            spans = [math.log(x.most - x.least + 2) for x in self._symbols]
            yield [
                x.least + int(math.exp(self._random.uniform(0, span))) - 1
                for x, span in zip(self._symbols, spans)
            ]

    def _allowed(self, points: Iterator[list[int]], count: int, seen: list[Sizes]) -> list[Sizes]:
        found: list[Sizes] = []
        for point in points:
            sizes = {symbol.name: size for symbol, size in zip(self._symbols, point)}
            if len(found) < count and sizes not in seen + found and self._allows(sizes):
                found.append(sizes)
        return found

    def _allows(self, sizes: Sizes) -> bool:
        try:
            self._shapes(sizes)
        except ArgumentError:
            return False
        return True


def _narrow(symbol: _Symbol, fixed: int | None) -> _Symbol:
    if fixed is not None:
        return symbol._replace(least=fixed, typical=fixed, most=fixed)
    # Odd, so that it leaves a remainder in each loop over vectors.
    most = 2 * symbol.typical + 1 if symbol.most >= _UNBOUNDED else symbol.most
    return symbol._replace(least=-most if symbol.least < -_UNBOUNDED else symbol.least, most=most)
