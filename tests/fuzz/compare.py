"""Runs one program at -O2, at -O0 and on XLA. This is what a worker does."""

import contextlib
import functools
from dataclasses import dataclass

import numpy as np
import nvidia_builder
from guard_pages import call_guarded
from printer import Printer

import plait

#: Round wherever the program says so, and compile quickly.
XLA_OPTIONS = {
    "xla_allow_excess_precision": False,
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_parallel_codegen_split_count": 1,
}


@dataclass(frozen=True)
class Problem:
    #: Such as "-O2 differs from -O0". Shrinking keeps it.
    kind: str
    detail: str

    @property
    def is_xlas(self):
        return self.kind.startswith("XLA")


@functools.cache
def xla_client(disabled_passes):
    import jax
    from jax.extend.backend import get_backend, get_compile_options

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    overrides = XLA_OPTIONS | {"xla_disable_hlo_passes": disabled_passes}
    options = get_compile_options(1, 1, env_options_overrides=overrides)
    return get_backend("cpu"), options, jax.device_put


def run_xla(text, arguments, disabled_passes=""):
    client, options, put = xla_client(disabled_passes)
    executable = client.compile_and_load(text, client.devices()[:1], options)
    return [np.asarray(result) for result in executable.execute(put(arguments))]


def difference(value, got, want):
    """Zeros of either sign are equal, and so are all NaNs."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    wrong, tolerance = np.asarray(got != want), 2 * value.facts.error
    if value.element.is_inexact:
        with np.errstate(invalid="ignore"):
            parts = [
                np.stack([z.real, z.imag]) for z in (got.astype(complex), want.astype(complex))
            ]
            wrong = ~np.isclose(*parts, rtol=0, atol=tolerance, equal_nan=True).all(axis=0)
    if not wrong.any():
        return None
    at = tuple(map(int, np.argwhere(wrong)[0]))
    return (
        f"at {list(at)} is {got[at]!s}, not {want[at]!s} "
        f"({wrong.sum()} of {wrong.size} differ by over {tolerance:.2g})"
    )


def first_difference(program, point, results, expected):
    for number, triple in enumerate(zip(program.body.results, results, expected, strict=True)):
        if text := difference(*triple):
            return f"result {number} {text}" + (f", for the sizes {list(point)}" if point else "")
    return None


def text_for_plait(program):
    return Printer(program, None if program.is_symbolic else program.points[0]).text()


def check(program):
    """Yields the name of each engine before it runs, and last a Problem or None."""
    text, results = text_for_plait(program), {}
    arguments = {point: program.draw(point) for point in program.points}
    for level in ("-O0", "-O2"):
        yield level
        try:
            options = program.options | ({"target": "cpu"} if level == "-O0" else {})
            is_network = options.get("target") == "tensorrt"
            compile = nvidia_builder.compile_checked if is_network else plait.compile
            executable = compile(text, opt_level=level[-1], threads=2, **options)
            for point, arrays in arguments.items():
                results[level, point] = call_guarded(executable, *arrays)
        except plait.Error as error:
            yield Problem(f"{level} raised {type(error).__name__}", str(error))
            return
    for point in program.points:
        if found := first_difference(program, point, results["-O2", point], results["-O0", point]):
            yield Problem("-O2 differs from -O0", found)
            return

    yield "XLA"
    point = program.points[0]

    def differs_from_xla(**options):
        expected = run_xla(Printer(program, point).text(), arguments[point], **options)
        return first_difference(program, point, results["-O2", point], expected)

    try:
        found = differs_from_xla()
        # Its algebra is not always exact: it takes x/x for 1, but gives -1 for 0/0.
        with contextlib.suppress(RuntimeError):
            if found and not differs_from_xla(disabled_passes="algsimp"):
                yield Problem("XLA agrees only without its algebra", found)
                return
        yield found and Problem("Plait differs from XLA", found)
    except RuntimeError as error:
        yield Problem("XLA refused", str(error))


def verify(program):
    """In place of `check`: has `plait.verify` compare each kernel with plain loops."""
    yield "verify"
    try:
        # Without a typical size, a tensor could get 129 elements in each of five dimensions.
        unbounded = {
            f"arg{number}.0": (min(sizes), max(sizes), 2**63 - 1)
            for number, sizes in enumerate(zip(*program.points))
        }
        examples = program.draw(max(program.points, key=sum))
        plait.verify(text_for_plait(program), *examples, **{"bounds": unbounded} | program.options)
        yield None
    except plait.Error as error:
        yield Problem(f"verify raised {type(error).__name__}", str(error))


def problem_of(ending):
    if ending.fate == "finished":
        return ending.news
    return Problem(f"{ending.news or 'the generator'} {ending.fate}", ending.cause)
