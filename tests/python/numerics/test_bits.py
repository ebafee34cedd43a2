"""The ops that work on the bits of numbers."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from harness import bf16, type_name
from jax import lax
from single_ops import Op, check_ops, element, is_float

import plait

pytestmark = [
    pytest.mark.parametrize("opt_level", [0, 2], ids="O{}".format),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def width(dtype):
    if dtype == np.bool_:
        return 1
    return (ml_dtypes.finfo if is_float(dtype) else ml_dtypes.iinfo)(dtype).bits


def from_bits(bits, dtype):
    """The numbers whose bits, the lowest first, lie along the last dimension."""
    numbers = (bits.astype(np.uint64) << np.arange(bits.shape[-1], dtype=np.uint64)).sum(-1)
    return numbers.astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def test_bitcasts_between_widths(opt_level):
    types = [np.bool_, ml_dtypes.int2, ml_dtypes.float4_e2m1fn, ml_dtypes.uint4]
    types += [ml_dtypes.float6_e3m2fn, np.int8, ml_dtypes.float8_e5m2, bf16, np.float32, np.int64]
    rng, ops = np.random.default_rng(0), {}
    for wide in types:
        for part in types:
            count, rest = divmod(width(wide), width(part))
            if count < 2 or rest:
                continue
            bits = rng.integers(0, 2, (3, 7, width(wide)))
            whole, parts = from_bits(bits, wide), from_bits(bits.reshape(3, 7, count, -1), part)
            ops[f"{element(wide)} to {element(part)}"] = Op("bitcast_convert", (whole,), parts)
            ops[f"{element(part)} to {element(wide)}"] = Op("bitcast_convert", (parts,), whole)
    check_ops(ops, opt_level)


def test_bitcasts_of_complex_numbers(opt_level):
    parts = np.arange(12, dtype=np.float32).view(np.complex64).reshape(3, 2)
    whole = parts.view(np.complex128).reshape(3)
    ops = {"join": Op("bitcast_convert", (parts,), whole)}
    check_ops(ops | {"split": Op("bitcast_convert", (whole,), parts)}, opt_level)


@pytest.mark.parametrize("dtype", [np.float16, bf16, np.float32, np.float64], ids=type_name)
def test_reduce_precision(dtype, opt_level):
    """The answer comes from a type that has that precision, but for its subnormals."""
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x = halves[np.isnan(halves) | (np.abs(halves) >= 2.0**-14)].astype(dtype)
    ops = {}
    for target in (ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3, ml_dtypes.float8_e3m4):
        info = ml_dtypes.finfo(target)
        fraction, exponent = np.frexp(x.astype(np.float64))
        rounded = np.ldexp(np.rint(np.ldexp(fraction, info.nmant + 1)), exponent - info.nmant - 1)
        rounded *= np.abs(rounded) >= float(info.smallest_normal)
        want = np.where(np.isnan(x), x, rounded.astype(target).astype(dtype))
        attributes = f"exponent_bits = {info.nexp} : i32, mantissa_bits = {info.nmant} : i32"
        ops[element(target)] = Op("reduce_precision", (x,), want, attributes=attributes)
    wider = "exponent_bits = 11 : i32, mantissa_bits = 52 : i32"
    check_ops(ops | {"wider": Op("reduce_precision", (x,), x, attributes=wider)}, opt_level)


@pytest.mark.parametrize(
    "dtype", [np.float16, bf16, ml_dtypes.float8_e5m2, ml_dtypes.float8_e3m4], ids=type_name
)
def test_moving_a_narrow_float_keeps_the_bits_of_every_nan(dtype, opt_level):
    whole = np.dtype(f"u{np.dtype(dtype).itemsize}")
    bits = np.arange(np.iinfo(whole).max + 1).astype(whole)

    def move(bits, x):
        y = lax.bitcast_convert_type(bits, dtype)
        moved = y[::-1], jnp.concatenate([y, x]), jnp.where(bits % 2 == 0, x, y), x[bits]
        return y, *(lax.bitcast_convert_type(z, whole) for z in moved)

    arguments = bits, bits.view(dtype)
    got = plait.compile(jax.jit(move).lower(*arguments), opt_level=opt_level)(*arguments)
    for result, want in zip(got, [bits, bits[::-1], np.tile(bits, 2), bits, bits], strict=True):
        np.testing.assert_array_equal(result.view(whole), want)


@pytest.mark.parametrize("dtype, signaling", [(np.float16, 0x7C01), (bf16, 0x7F81)])
def test_a_signaling_nan_comes_before_a_quiet_one(dtype, signaling, opt_level):
    nans = np.uint16([[signaling], [0x7FC1]]).view(dtype)
    order = "comparison_direction = #stablehlo<comparison_direction LT>, "
    order += "compare_type = #stablehlo<comparison_type TOTALORDER>"
    check_ops({"LT": Op("compare", tuple(nans), np.array([True]), attributes=order)}, opt_level)
