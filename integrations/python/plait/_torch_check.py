"""Compares a compiled module with eager PyTorch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plait import _jax
from plait._errors import ArgumentError, CompileError
from plait._executable import Executable
from plait._reference import Reference, resize
from plait._torchax import Assumption

Arrays = Sequence[np.ndarray]


@dataclass
class Check:
    executable: Executable
    reference: Reference

    def on_examples(self, examples: Arrays, expected: Arrays) -> None:
        if problem := self.reference.find_difference(self.executable(*examples), expected):
            raise CompileError(
                f"on the examples, {problem}; if the module is random, as in training mode, call "
                "its eval() first"
            )

    def on_doubtful_sizes(
        self, examples: Arrays, shapes: Sequence[Any], assumptions: Sequence[Assumption]
    ) -> None:
        """Tries the smallest sizes, and for each assumption the first sizes that break it.

        Most assumptions are about memory layout and do not matter, so a broken one is no error.
        """
        numbers = {n + step for x in assumptions for n in x.numbers for step in (-1, 0, 1)}
        candidates = [
            (sizes, [_jax.evaluate_shape(shape, sizes) for shape in shapes])
            for sizes in self._nearby_sizes(examples, shapes, numbers)
        ]
        doubtful = {0} if candidates else set()
        for holds, _ in assumptions:
            doubtful.add(next((n for n, (_, x) in enumerate(candidates) if n and not holds(x)), 0))
        for sizes, concrete in (candidates[number] for number in sorted(doubtful)):
            inputs = list(map(resize, examples, concrete))
            try:
                expected = self.reference.run(*inputs)
            except (RuntimeError, ValueError, IndexError, AssertionError):
                continue  # There is no right answer.
            try:
                problem = self.reference.find_difference(self.executable(*inputs), expected)
            except ArgumentError:
                continue  # There is no wrong one.
            if problem:
                raise CompileError(
                    f"the module was traced only for sizes like the examples': at {sizes}, "
                    f"{problem}; give bounds within which its code takes the same branches"
                )

    def _nearby_sizes(
        self, examples: Arrays, shapes: Sequence[Any], numbers: set[int]
    ) -> Iterator[dict[str, int]]:
        """The smallest; for each symbol `numbers` and a thinning ladder; then all rise together."""
        bounds = self.executable.bounds
        smallest = {name: low for name, (low, _) in bounds.items()}
        seen = {str(s): n for x, shape in zip(examples, shapes) for s, n in zip(shape, x.shape)}
        given = {name: seen.get(name, low) for name, low in smallest.items()}
        if bounds:
            yield smallest
        largest = {name: high or 16 * max(given[name], 64) for name, (_, high) in bounds.items()}
        for name, last in largest.items():
            ladder = [smallest[name]]
            while ladder[-1] < last:
                ladder.append(min(ladder[-1] + 1 + ladder[-1] // 32, last))
            for size in sorted({*ladder, *(n for n in numbers if ladder[0] <= n <= last)}):
                yield given | {name: size}
        if len(bounds) > 1:
            for share in 16, 4, 1:
                yield {name: max(given[name], last // share) for name, last in largest.items()}
