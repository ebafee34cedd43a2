"""Checks and encodes the keywords that several functions take: paths, limits and bounds."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from plait._errors import ArgumentError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Bounds = Mapping[str, Sequence[int]] | None
Shapes = Sequence[Any] | Mapping[str, Any] | None

_MAX_THREADS = 1024
_MAX_SESSIONS = 65536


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


def encode_limits(threads: int | None, max_sessions: int | None) -> tuple[int, int]:
    """As the runtime takes them, where 0 is the default."""
    return (
        _encode_count("threads", threads, _MAX_THREADS),
        _encode_count("max_sessions", max_sessions, _MAX_SESSIONS),
    )


def _encode_count(keyword: str, count: int | None, most: int) -> int:
    if count is None:
        return 0
    if not isinstance(count, Integral) or not 1 <= count <= most:
        raise ArgumentError(f"{keyword} is {count!r}; it must be in 1..{most}, or None")
    return int(count)


def check_keeps_arguments(options: Mapping[str, Any], caller: str) -> None:
    for name in ("weights", "state"):
        if options.get(name) is not None:
            raise ArgumentError(
                f"{caller} keeps the function's arguments, so it takes no {name}; use plait.compile"
            )


def format_bounds(bounds: Bounds) -> list[str]:
    if bounds is None:
        return []
    if not isinstance(bounds, Mapping):
        raise ArgumentError(f"bounds is {bounds!r}; it must be like {{'batch': (1, 32)}}")
    for name, limits in bounds.items():
        if not isinstance(limits, tuple | list) or len(limits) not in (2, 3):
            raise ArgumentError(
                f"the bound of {name} is {limits!r}; it must be (min, max) or (min, typical, max)"
            )
    return [f"{name}={'..'.join(map(str, limits))}" for name, limits in bounds.items()]
