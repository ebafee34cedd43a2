"""The clocks that the benchmarks share."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def seconds_of(call: Callable[[], Any]) -> float:
    """It includes freeing the results."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds, and what the call returned."""
    start = time.perf_counter()
    outcome = call()
    return time.perf_counter() - start, outcome


class Stopwatch:
    """Times an engine's own compilation, leaving out JAX's tracing and the model's export."""

    seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start
