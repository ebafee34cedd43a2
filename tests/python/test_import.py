"""Every input form, as JAX writes it, through `plait-opt --import`."""

import random
import re
import struct
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from checkout import PLAIT_OPT
from exporting import export, portable
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxlib.mlir.dialects import stablehlo

# Slots of the container's root table.
CALLING_CONVENTION, KEPT_ARGUMENTS, TYPE_INDICES = 14, 15, 22


def run(program, *flags):
    data = program.encode() if isinstance(program, str) else bytes(program)
    command = [PLAIT_OPT, "--import", *flags]
    return subprocess.run(command, input=data, capture_output=True)


def imported(program, *flags):
    result = run(program, *flags)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def error(program):
    result = run(program)
    assert result.returncode == 1
    return result.stderr.decode(errors="replace")


def signature(program):
    return re.search(r"@main\((.*?)\) ->", imported(program))[1]


def f32(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def without_defaults(module):
    """Bytecode spells out the attributes that text may leave at their defaults."""
    defaults = [
        r"(indices_are_sorted|unique_indices|has_side_effect) = false",
        r"precision = \[DEFAULT, DEFAULT\]",
        r"precision_config = \[(#stablehlo<precision DEFAULT>(, )?)+\]",
        r"(stride|lhs_dilate|rhs_dilate) = \[1(, 1)*\]",
        r"(base_dilations|window_dilations|window_strides|.hs_dilation) = array<i64: 1(, 1)*>",
        r"reverse = \[false(, false)*\]|window_reversal = array<i1: false(, false)*>",
        r"pad = \[(\[0, 0\](, )?)+\]|padding = dense<0> : tensor<\dx2xi64>",
        r'backend_config = ""',
    ]
    return (
        re.sub(r"[, ]+", " ", re.sub("|".join(defaults), "", module))
        .replace(" }", "}")
        .replace("{ ", "{")
    )


def elementwise(x):
    i = x.astype(jnp.int32)
    unary = [lax.abs, lax.neg, lax.sign, lax.ceil, lax.floor, lax.round, lax.is_finite, lax.sqrt]
    unary += [lax.rsqrt, lax.cbrt, lax.exp, lax.expm1, lax.log, lax.log1p, lax.tanh, lax.sin]
    unary += [lax.cos, lax.tan, jnp.round]
    binary = [lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.pow, lax.atan2, lax.max, lax.min]
    bitwise = [lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor, lax.shift_left]
    bitwise += [lax.shift_right_arithmetic, lax.shift_right_logical]
    return (
        [f(x) for f in unary],
        [f(x, -x) for f in binary],
        [f(i, ~i) for f in bitwise],
        (lax.population_count(i), lax.clz(i), lax.clamp(0.0, x, 1.0), jnp.where(x < 1, x, 2.0)),
        lax.bitcast_convert_type(x, jnp.int8),
    )


def movement(x):
    y = lax.pad(jnp.concatenate([x, x[::-1]]).T, 0.5, [(1, 2, 0), (0, 3, 1)])
    i = x[0, 0].astype(jnp.int32)
    piece = lax.dynamic_slice(y, (i, i), (2, 1))
    return lax.dynamic_update_slice(y, piece, (i, 0)).reshape(-1)[1::2], jnp.arange(x.shape[0])


def indexing(x):
    i = x.astype(jnp.int32)
    return x[i[:, 0]], x.at[i[:, 0]].add(x), jax.vmap(lambda r, j: r.at[j].set(r[j + 1]))(x, i)


def products(x):
    image = x[None, :, :, None]
    kernel = jnp.ones((3, 2, 1, 5))
    layouts = ("NHWC", "HWIO", "NCHW")
    return (
        jnp.einsum("bi,bj->bij", x, x, precision="highest"),
        jnp.dot(x, x.T, precision="BF16_BF16_F32"),
        lax.conv_general_dilated(image, kernel, (2, 1), "SAME", None, (1, 2), layouts),
    )


def reductions(x):
    pooled = lax.reduce_window(x, -np.inf, lax.max, (2, 3), (1, 2), "SAME")
    return x.sum(0), x.argmax(1), (x > 0).any(), (x > 0).all(), pooled


def control(x):
    y = lax.while_loop(lambda y: y.sum() < 9, lambda y: y * x, lax.optimization_barrier(x))
    return lax.switch(y[0, 0].astype(jnp.int32), [jnp.sin, jnp.cos, lax.erf], y)


@pytest.mark.parametrize("rows", ["4", "n + 2"])
@pytest.mark.parametrize(
    "function", [elementwise, movement, indexing, products, reductions, control]
)
def test_all_forms_give_the_same_module(function, rows):
    program = export(function, f32(*jax.export.symbolic_shape(f"{rows}, 6")))
    module = imported(program.serialize())
    assert imported(program.mlir_module_serialized) == module
    assert without_defaults(imported(program.mlir_module())) == without_defaults(module)


@pytest.mark.parametrize("debug_info", [False, True])
@pytest.mark.parametrize("function", [elementwise, movement, indexing, products, reductions])
def test_lowered_text_keeps_its_ops(function, debug_info):
    text = jax.jit(function).lower(f32(4, 6)).as_text(debug_info=debug_info)
    ops = re.compile(r'[ "](stablehlo\.\w+)')
    assert ops.findall(imported(text)) == ops.findall(text)


@pytest.mark.parametrize("version", ["0.9.0", "0.15.0", "1.0.0", "1.1.0", "1.9.0", "1.18.0"])
def test_older_versions(version):
    def function(x):
        i = x[:, 0].astype(jnp.int32)
        return jnp.exp(x[i] @ x.T).at[i].add(1.0), reductions(x), movement(x)

    # An older JAX cannot write them all.
    version = stablehlo.get_smaller_version(version, stablehlo.get_current_version())
    text = jax.jit(function).lower(f32(4, 6)).as_text()
    assert without_defaults(imported(portable(text, version))) == without_defaults(imported(text))


def test_text_as_editors_save_it():
    text = jax.jit(reductions).lower(f32(4, 6)).as_text(debug_info=True)
    assert imported("\ufeff" + text.replace("\n", "\r\n")) == imported(text)


@pytest.mark.parametrize(
    "value",
    ["false", "true", "[true, false, false]", str([True, False, False] * 4000).lower()],
    ids=["false", "true", "short", "long"],
)
def test_boolean_constants(value):
    shape = f"{value.count(',') + 1}x" if "," in value else ""
    text = f"""func.func @main() -> tensor<{shape}i1> {{
      %0 = stablehlo.constant dense<{value}> : tensor<{shape}i1>
      return %0 : tensor<{shape}i1>
    }}"""
    assert imported(portable(text)) == imported(text)


def test_large_constants_become_blobs():
    weights = np.random.default_rng(0).normal(size=300).astype(np.float32)
    module = imported(export(lambda x: x * weights, f32(300)).serialize())
    blob = bytes.fromhex(re.search(r'constant0: "0x(\w+)"', module)[1])
    # It starts with its alignment, which is 1 as the bytes stay where the program has them.
    assert blob == struct.pack("<I", 1) + weights.tobytes()


def test_unused_arguments_are_restored():
    def function(flag, tokens, key, pair):
        return tokens + pair[1]

    arguments = (True, f32(3), jax.random.key(0), (np.zeros((2, 5), np.uint8), f32(3)))
    assert signature(export(function, *arguments).serialize()) == (
        '%arg0: tensor<i1>, %arg1: tensor<3xf32> {plait.name = "tokens"}, %arg2: tensor<2xui32>, '
        '%arg3: tensor<2x5xui8>, %arg4: tensor<3xf32> {plait.name = "pair[1]"}'
    )


def test_arguments_with_symbolic_sizes_are_named():
    program = export(lambda x, mask: x * mask, f32(*jax.export.symbolic_shape("n")), f32())
    assert signature(program.serialize()) == (
        '%arg0: tensor<?xf32> {plait.name = "x"}, %arg1: tensor<f32> {plait.name = "mask"}'
    )


@pytest.mark.parametrize("size", ["3", "n"])
@pytest.mark.parametrize(("platforms", "index"), [(["cuda", "cpu"], 1), (["tpu", "cuda"], 0)])
def test_one_platform_is_chosen(platforms, index, size):
    program = export(lambda x: x + x, f32(*jax.export.symbolic_shape(size)), platforms=platforms)
    main = rf'@main\(%arg0: tensor<.xf32> {{plait.name = "x"}}\).*\n.*constant dense<{index}>'
    assert re.search(main, imported(program.serialize()))


def test_shardings_are_dropped():
    sharding = NamedSharding(Mesh(np.array(jax.devices()[:1]), ("x",)), PartitionSpec("x"))
    x = jax.device_put(jnp.ones(4), sharding)
    program = export(lambda x: -lax.with_sharding_constraint(x, sharding), x)
    assert "sdy." in program.mlir_module()
    module = imported(program.serialize())
    assert "stablehlo.negate %arg0" in module and "sdy." not in module


def test_unknown_ops_are_named_and_located():
    program = export(lambda x: jnp.sort(x), f32(4))
    for form in program.serialize(), program.mlir_module_serialized:
        message = error(bytes(form).replace(b"sort_v1", b"frob_v1"))
        assert "stablehlo.frob is not supported yet" in message
        assert Path(__file__).name in message


def slot(container, number):
    """The offset of a field in the root table, and that of its entry in the vtable."""
    (root,) = struct.unpack_from("<I", container)
    entry = root - struct.unpack_from("<i", container, root)[0] + 4 + 2 * number
    return root + struct.unpack_from("<H", container, entry)[0], entry


def first_item(container, number):
    field, _ = slot(container, number)
    return field + struct.unpack_from("<I", container, field)[0] + 4


@pytest.fixture
def container():
    return export(lambda unused, x: jnp.tanh(x @ x), f32(5), f32(2, 2)).serialize()


def test_container_without_shared_types(container):
    expected = signature(container)
    struct.pack_into("<H", container, slot(container, TYPE_INDICES)[1], 0)
    assert signature(container) == expected


def test_inconsistent_containers(container):
    def patched(offset, value):
        return container[:offset] + bytes([value]) + container[offset + 1 :]

    convention, _ = slot(container, CALLING_CONVENTION)
    assert "calling convention 11; Plait reads 9 and 10" in error(patched(convention, 11))
    assert "arguments does not match" in error(patched(first_item(container, KEPT_ARGUMENTS), 2))
    assert "an argument has type 99" in error(patched(first_item(container, TYPE_INDICES), 99))
    assert "no entry function @main" in error(container.replace(b"main\0", b"mane\0"))


def test_truncated_programs(container):
    bytecode = jax.export.deserialize(container).mlir_module_serialized
    rng = random.Random(0)
    for _ in range(10):
        assert "cut short" in error(container[: rng.randrange(4, len(container) // 2)])
        assert "cut short" in error(bytecode[: rng.randrange(32, len(bytecode))])


def test_unknown_bytecode():
    text = jax.jit(lax.neg).lower(f32()).as_text()
    bytecode = portable(text)
    assert "from StableHLO 2.0.0" in error(bytecode.replace(b"_v1.0.0", b"_v2.0.0"))
    assert "from StableHLO 0.8.0" in error(bytecode.replace(b"_v1.0.0", b"_v0.8.0"))
    assert "vhlo.negate_v9, a newer form of stablehlo.negate" in error(
        bytecode.replace(b"negate_v1", b"negate_v9")
    )
    assert "not portable StableHLO" in error(run(text, "--emit-bytecode").stdout)


@pytest.mark.parametrize("element", ["i8:f32, 0.5:-3", "u4<1:14>:bf16:0, {0.5:2, 4.0:7}"])
def test_quantized_types(element):
    text = f"func.func @main(%x: tensor<2x!quant.uniform<{element}>>) {{ return }}"
    assert imported(portable(text)) == imported(text)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x93NUMPY\x01\x00", "it has the byte 0x93 at offset 0"),
        (b"PK\x03\x04\x14\x00", "it has the byte 0x00 at offset 5"),
        ("module {}".encode("utf-16"), "it has the byte 0xFF at offset 0"),
        ("// café".encode("latin-1"), "it has the byte 0xE9 at offset 6"),
    ],
)
def test_other_files(data, message):
    assert message in error(data)


@pytest.mark.parametrize(
    "name",
    "8_e5m2 8_e4m3 8_e4m3fn 8_e5m2fnuz 8_e4m3fnuz 8_e4m3b11fnuz 8_e3m4 4_e2m1fn 8_e8m0fnu".split(),
)
def test_a_sharding_of_a_narrow_float(name):
    """Shardy's ops have builtin types, and not VHLO's."""
    sharding = NamedSharding(Mesh(jax.devices()[:1], ["x"]), PartitionSpec("x"))
    x = jax.ShapeDtypeStruct([4], f"float{name}")
    program = export(lambda x: lax.with_sharding_constraint(x, sharding), x).serialize()
    assert f"4xf{name.replace('_', '').upper()}>" in signature(program)
