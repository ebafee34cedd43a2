"""Compile a StableHLO program once, and run it at any size in a range."""

from plait import _libraries, _runtime
from plait._compile import compile
from plait._devices import DeviceArray
from plait._errors import (
    ArgumentError,
    CompileError,
    Error,
    ExecutionError,
    FileError,
    InternalError,
    OutOfMemoryError,
    UnsupportedError,
    VerificationError,
)
from plait._executable import Executable, load
from plait._frameworks import from_torch, jit
from plait._handlers import load_handlers, register_handler
from plait._verify import verify

_libraries.choose()

__version__ = _runtime.version

__all__ = [
    "ArgumentError",
    "CompileError",
    "DeviceArray",
    "Error",
    "Executable",
    "ExecutionError",
    "FileError",
    "InternalError",
    "OutOfMemoryError",
    "UnsupportedError",
    "VerificationError",
    "compile",
    "from_torch",
    "jit",
    "load",
    "load_handlers",
    "register_handler",
    "verify",
]

# Tracebacks and pickles name these as users do.
for _name in __all__:
    globals()[_name].__module__ = __name__
