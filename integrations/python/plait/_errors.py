"""The exceptions of the package."""


class Error(Exception):
    """The base of every refusal."""


class ArgumentError(Error, ValueError):
    """An array does not fit the signature, or an option is wrong."""


class CompileError(Error):
    """The program is malformed or not supported, or the bounds do not fit it."""


class FileError(Error):
    """A file is missing, damaged or no executable, or cannot be written."""


class UnsupportedError(Error):
    """The executable needs another processor, a module or a newer Plait."""


class OutOfMemoryError(Error, MemoryError):
    """There is not enough memory for the scratch or the results."""


class ExecutionError(Error):
    """The program itself reported a failure."""


class VerificationError(Error):
    """`plait.verify` found a result that differs by more than rounding."""


class InternalError(Error):
    """A bug in Plait."""


# By the values of plait_status in runtime.h, and of plait_compile_status in compiler.h.
_RUNTIME_ERRORS = {
    1: ArgumentError,
    2: FileError,
    3: FileError,
    4: UnsupportedError,
    5: OutOfMemoryError,
    6: ExecutionError,
}
_COMPILER_ERRORS = {1: CompileError, 2: ArgumentError}


def decode(message: bytes) -> str:
    return message.decode(errors="backslashreplace").rstrip()


def from_runtime(status: int, message: bytes) -> Error:
    return _RUNTIME_ERRORS.get(status, InternalError)(decode(message))


def from_verifier(verdict: int, report: bytes) -> Error:
    kind = {1: VerificationError, 2: CompileError}.get(verdict, InternalError)
    return kind(decode(report).removeprefix("error: "))


def from_compiler(status: int, diagnostics: bytes) -> Error:
    return _COMPILER_ERRORS.get(status, InternalError)(decode(diagnostics).removeprefix("error: "))
