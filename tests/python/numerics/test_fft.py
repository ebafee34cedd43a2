"""Fourier transforms against SciPy's, which are computed in extended precision."""

import jax
import numpy as np
import pytest
import scipy.fft
from harness import compile_together, report, selected, type_name

import plait

#: The most error in the whole result, and in one element, in units of the root mean square's ULP.
MEAN_ULPS, WORST_ULPS = 3, 16
TRANSFORMS = {
    "FFT": scipy.fft.fftn,
    "IFFT": scipy.fft.ifftn,
    "RFFT": scipy.fft.rfftn,
    "IRFFT": scipy.fft.irfftn,
}


def draw(kind, lengths, batch, real):
    rng = np.random.default_rng([batch, *lengths])
    shape = (batch, *lengths[:-1], lengths[-1] // 2 + 1 if kind == "IRFFT" else lengths[-1])
    x = rng.standard_normal(shape).astype(real)
    return x if kind == "RFFT" else x + 1j * rng.standard_normal(shape).astype(real)


def difference(kind, lengths, x, got):
    precise = x.astype(np.longdouble if kind == "RFFT" else np.clongdouble)
    want = TRANSFORMS[kind](precise, lengths, axes=range(1, x.ndim))
    dtype = x.real.dtype if kind == "IRFFT" else np.result_type(x, np.complex64)
    if (got.shape, got.dtype) != (want.shape, dtype):
        return f"got {got.dtype}{got.shape}, want {dtype}{want.shape}"
    if not got.size:
        return None
    ulps = np.abs(got - want) / (np.finfo(dtype).eps * np.sqrt(np.mean(np.abs(want) ** 2)))
    mean, worst = np.sqrt(np.mean(ulps**2)), ulps.max()
    return None if mean <= MEAN_ULPS and worst <= WORST_ULPS else f"{mean:.3}, {worst:.3} ULP"


def check(transforms, real, batches, **options):
    """One file for all transforms and batches. It is static if there is one batch."""
    __tracebackhide__ = True
    cases = selected({f"{kind} {lengths}": (kind, lengths) for kind, lengths in transforms})
    # JAX takes every symbol to be positive.
    (batch,) = jax.export.symbolic_shape("b - 1") if len(batches) > 1 else batches

    def compile_cases(cases):
        def program(*xs):
            pairs = zip(xs, cases.values())
            return [jax.lax.fft(x, jax.lax.FftType[kind], lengths) for x, (kind, lengths) in pairs]

        empty = [draw(*case, 0, real) for case in cases.values()]
        specs = [jax.ShapeDtypeStruct((batch, *x.shape[1:]), x.dtype) for x in empty]
        with jax.enable_x64(True):
            return plait.compile(jax.export.export(jax.jit(program))(*specs), **options)

    executable, problems = compile_together(cases, compile_cases), []
    for size in batches:
        arguments = [draw(*case, size, real) for case in cases.values()]
        for (name, case), x, got in zip(cases.items(), arguments, executable(*arguments)):
            if problem := difference(*case, x, got):
                problems.append(f"{name} batch={size}: {problem}")
    report(problems)


#: Of each kind: one point, even and odd lengths, several stages, a large prime, ranks 2 and 3.
VARIED = [(kind, n) for kind in TRANSFORMS for n in [(1,), (2,), (45,), (67,), (3, 1, 4), (20, 7)]]


@pytest.mark.parametrize("real", [np.float32, np.float64], ids=type_name)
def test_kinds_and_ranks(real):
    check(VARIED, real, [0, 1, 19])


def test_without_optimization():
    check(VARIED[2::3], np.float32, [0, 3], opt_level=0)


@pytest.mark.parametrize("real", [np.float32, np.float64], ids=type_name)
def test_many_short_real_signals(real):
    check([("RFFT", n) for n in [(1,), (2,), (3,), (67,), (512,), (4, 10)]], real, [40])


def test_long_transforms():
    check([("FFT", (2**20,)), ("IRFFT", (16381,))], np.float32, [1])


def test_a_large_prime_in_an_outer_dimension():
    check([("IFFT", (2 * 71, 61))], np.float64, [2])


def test_an_empty_batch_of_static_size():
    check([(kind, (6,)) for kind in TRANSFORMS], np.float32, [0])


@pytest.mark.full
@pytest.mark.parametrize("kind", TRANSFORMS)
@pytest.mark.parametrize("real", [np.float32, np.float64], ids=type_name)
def test_many_lengths(kind, real):
    lengths = [*range(1, 70), 128, 243, 625, 1000, 1021, 3599, 4096, 30030, 65537]
    check([(kind, (n,)) for n in lengths], real, [5])
