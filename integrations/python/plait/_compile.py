"""`plait.compile`. The compiler's library is loaded only when it is first called."""

import os
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plait import _errors, _handlers, _runtime
from plait._errors import ArgumentError, FileError, UnsupportedError
from plait._executable import Executable
from plait._frameworks import needing
from plait._keywords import Bounds, Paths, encode_limits, encode_path, encode_paths, format_bounds


def compile(
    program: Any,
    *,
    bounds: Bounds = None,
    threads: int | None = None,
    convert: bool = False,
    max_sessions: int | None = None,
    weights: Paths | None = None,
    comm: Any = None,
    save_program: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Executable:
    """Compile a program for every size in its bounds.

    Args:
        program: A `jax.export.Exported`, the result of `jax.jit(f).lower(...)`, StableHLO text as
            `str`, the `bytes` of any form that `plait compile` reads, or a `pathlib.Path`,
            which may also be a folder that torch_xla has saved. A list of programs is one
            function for several sizes, and a dictionary names several functions.
        bounds: `(min, max)` or `(min, typical, max)` for each symbolic size or product of sizes.
        threads, convert, max_sessions, comm: As for `plait.load`.
        weights: The same, but they become part of the executable.
        save_program: A file for the program itself, as `plait explain` takes it.
        options: Those of `plait compile`, such as `cpu="x86-64-v3"` or `opt_level=0`.
    """
    try:
        from plait import _compiler
    except ImportError as error:
        raise UnsupportedError(f"compiling needs plait, not plait-runtime: {error}") from error

    limits = encode_limits(threads, max_sessions)
    encoded = encode_options(bounds, options)
    encoded += [(b"weights", path) for path in encode_paths([] if weights is None else weights)]
    sources = _read_sources(program)
    if save_program is not None:
        _save_program(sources, encode_path(save_program))
    status, diagnostics, file = _compiler.compile(sources, encoded)
    if file is None:
        raise _errors.from_compiler(status, diagnostics)
    if diagnostics:
        warnings.warn(_errors.decode(diagnostics), stacklevel=2)
    return Executable(_runtime.File.from_compiler(file), *limits, convert, comm)


def encode_options(bounds: Bounds, options: Mapping[str, Any]) -> list[tuple[bytes, bytes]]:
    settings = [("bound", bound) for bound in format_bounds(bounds)]
    settings += [("custom-call", name) for name in sorted(_handlers.names)]
    settings += [
        (name.replace("_", "-"), _format_option(value))
        for name, value in options.items()
        if value is not None
    ]
    return [(os.fsencode(name), os.fsencode(value)) for name, value in settings]


def _format_option(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_format_option(item)}" for name, item in value.items())
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def _read_sources(program: Any) -> list[tuple[bytes, bytes, bytes]]:
    """For each program, what `read_program` gives and the name of its function."""
    functions = program if isinstance(program, Mapping) else {"": program}
    sources = []
    for name, given in functions.items():
        forms = given if isinstance(given, list | tuple) else [given]
        if not forms:
            raise ArgumentError(f"the list of programs{name and f' for {name}'} is empty")
        sources += [(*read_program(form), os.fsencode(str(name))) for form in forms]
    return sources


def _save_program(sources: list[tuple[bytes, bytes, bytes]], path: bytes) -> None:
    if len(sources) != 1:
        raise ArgumentError(f"save_program takes one program, but there are {len(sources)}")
    try:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(path) or b".") as folder:
            with open(whole := os.path.join(folder, b"program"), "wb") as stream:
                stream.write(sources[0][0])
            os.replace(whole, path)
    except OSError as error:
        raise FileError(f"cannot write {os.fsdecode(path)}: {error.strerror}") from None


def read_program(program: Any) -> tuple[bytes, bytes]:
    """The program's bytes, and what messages call it."""
    if isinstance(program, str):
        return program.encode(errors="surrogatepass"), b"<text>"
    if isinstance(program, bytes | bytearray | memoryview):
        return bytes(program), b"<bytes>"
    if isinstance(program, os.PathLike):
        return _read_path(encode_path(program))
    # An object can be JAX's only if JAX has been imported.
    if sys.modules.get("jax"):
        from plait import _jax_modules

        if serialized := _jax_modules.serialize(program):
            return serialized, b"<jax>"
    raise ArgumentError(
        f"cannot compile an object of type {type(program).__name__}; expected a "
        "jax.export.Exported, jax.jit(f).lower(...), StableHLO as str or bytes, or a pathlib.Path"
    )


def _read_path(path: bytes) -> tuple[bytes, bytes]:
    if os.path.exists(os.path.join(path, b"functions/forward.meta")):
        with needing("torch"):
            from plait import _torch_xla
        return _torch_xla.read(Path(os.fsdecode(path))), path
    # A SavedModel is a folder. The compiler explains what to do with its graph.
    if os.path.exists(graph := os.path.join(path, b"saved_model.pb")):
        path = graph
    try:
        with open(path, "rb") as stream:
            return stream.read(), path
    except OSError as error:
        raise FileError(f"cannot open {os.fsdecode(path)}: {error.strerror}") from None
