"""`plait.verify`."""

import dataclasses
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from plait import _errors
from plait._arguments import to_plain
from plait._compile import compile, encode_options, read_program
from plait._errors import ArgumentError, ExecutionError, VerificationError
from plait._keywords import Bounds, check_keeps_arguments
from plait._reference import Reference, Subject
from plait._trials import Sizes, Trials

#: Raises, or says what it compared on these arguments.
_Check = Callable[[Sequence[np.ndarray]], str]


def verify(
    program: Any,
    /,
    *examples: Any,
    sizes: Mapping[str, int] | None = None,
    trials: int = 12,
    tolerance: float | None = None,
    **options: Any,
) -> str:
    """Check compiled code over its whole range of sizes, and return a line for each check.

    A program's kernels are compared with plain loops, as by `plait verify`. The results of a
    `jax.export.Exported`, and of what `plait.jit` or `plait.from_torch` returned, are compared with
    JAX's or PyTorch's own. A difference raises `plait.VerificationError`.

    Args:
        program: One program as for `plait.compile`, or one of those two functions.
        examples: Arguments, which are repeated or cut to each size. `plait.jit` needs them, and
            `plait.from_torch` has its own. Without any, floats lie in (0, 1] and integers in 0..7.
        sizes: The only value for some of the symbols.
        trials: How many sizes the framework gets, beside the smallest, typical and largest.
        tolerance: As for `plait.from_torch`.
        options: For a program, `bounds` and the other options of `plait.compile`.
    """
    check_kernels = None
    if hasattr(program, "_subject"):
        for name in options:
            raise ArgumentError(f"the function has its options already, so verify takes no {name}")
        subject = program._subject(*examples)
    else:
        subject, check_kernels = _compile(program, examples, **options)
    if subject.executable._ranks:
        raise ArgumentError("verify runs one process; export the program for a mesh of one device")
    if subject.reference and tolerance is not None:
        subject.reference = dataclasses.replace(subject.reference, tolerance=tolerance)

    chosen = Trials(subject.executable, sizes or {})
    landmarks = chosen.landmarks()
    others = chosen.others(trials) if subject.reference or not landmarks else []
    if not landmarks + others:
        raise ArgumentError(f"found no sizes that {subject.executable.signature} allows")
    lines, answers = [], 0
    for point in landmarks + others:
        arguments = chosen.arguments(point, subject.examples)
        try:
            if check_kernels and point in (landmarks or others[:1]):
                lines.append(f"{_label(point)}: {check_kernels(arguments)}")
            if subject.reference:
                has_answer, outcome = _compare(subject, subject.reference, arguments)
                answers += has_answer
                lines.append(f"{_label(point)}: {outcome}")
        except VerificationError as error:
            raise VerificationError(f"at {_label(point)}: {error}") from None
    if subject.reference and not answers:
        raise VerificationError(f"no result could be compared; at {lines[-1]}")
    return "\n".join(lines)


def _label(sizes: Sizes) -> str:
    return ", ".join(f"{name}={size}" for name, size in sizes.items()) or "fixed sizes"


def _compile(
    program: Any,
    examples: Sequence[Any],
    bounds: Bounds = None,
    threads: int | None = None,
    **options: Any,
) -> tuple[Subject, _Check]:
    check_keeps_arguments(options, "plait.verify")
    source, name = read_program(program)
    executable = compile(program, bounds=bounds, threads=threads, **options)
    reference, flat = None, list(examples)
    if (jax := sys.modules.get("jax")) and isinstance(program, jax.export.Exported):
        from plait import _xla

        reference = _xla.reference_for(program)
        flat = list(map(to_plain, jax.tree.leaves(examples)))
    flat = list(map(np.asarray, flat))
    if flat:
        # It explains examples that do not fit.
        executable(*flat)

    from plait import _compiler

    verifier = _compiler.Verifier(source, name, encode_options(bounds, options))
    types = executable._file.dlpack_types(0)

    def check_kernels(arguments: Sequence[np.ndarray]) -> str:
        verdict, report = verifier.compare(
            [(x.tobytes(), x.shape, *kind) for x, kind in zip(arguments, types)]
        )
        if verdict != 0:
            raise _errors.from_verifier(verdict, report)
        return _errors.decode(report)

    return Subject(executable, flat, reference), check_kernels


def _compare(
    subject: Subject, reference: Reference, arguments: Sequence[np.ndarray]
) -> tuple[bool, str]:
    """Whether the framework has an answer, and what came of it."""
    try:
        expected = reference.run(*(x.copy() for x in arguments))
    except Exception as error:
        return False, f"skipped, since {reference.framework} fails: {error}".partition("\n")[0]
    try:
        results = subject.executable(*arguments)
    except ExecutionError as error:
        raise VerificationError(f"{error}, but {reference.framework} gives a result") from None
    if difference := reference.find_difference(results, expected):
        raise VerificationError(difference)
    return True, f"agrees with {reference.framework}"
