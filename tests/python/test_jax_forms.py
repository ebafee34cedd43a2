"""Every form in which JAX writes a program runs, whatever its conventions for calling it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exporting import spec
from jax import export, lax
from jax._src import effects
from jax.extend import core
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir
from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec

import plait

X = np.arange(12, dtype=np.float32).reshape(4, 3)


def forms_of(exported):
    text = exported.mlir_module()
    with mlir.make_ir_context():
        generic = ir.Module.parse(text).operation.get_asm(print_generic_op_form=True)
    return [bytes(exported.serialize()), exported.mlir_module_serialized, text, generic]


def sharded(mesh):
    def body(x):
        turned = lax.ppermute(x, "i", [(0, 0)]) + lax.axis_index("i")
        spread = lax.psum_scatter(lax.all_to_all(x, "i", 0, 0, tiled=True), "i", tiled=True)
        return lax.psum(turned, "i") * lax.all_gather(x, "i", axis=1, tiled=True)[:, :3] + lax.pmax(
            spread, "i"
        )

    rows = PartitionSpec("i")
    return jax.jit(jax.shard_map(body, mesh=mesh, in_specs=rows, out_specs=rows))


@pytest.mark.parametrize("rows", ["4", "n"])
def test_shard_map_on_one_device(rows):
    mesh = Mesh(np.array(jax.devices()[:1]), ("i",))
    argument = spec(f"{rows}, 3").update(sharding=NamedSharding(mesh, PartitionSpec("i")))
    for form in forms_of(export.export(sharded(mesh))(argument)):
        np.testing.assert_array_equal(plait.compile(form)(X)[0], X * X + X)


def test_shard_map_on_several_devices_keeps_its_mesh():
    mesh = AbstractMesh((2,), ("i",))
    argument = spec("4, 3").update(sharding=NamedSharding(mesh, PartitionSpec("i")))
    for form in forms_of(export.export(sharded(mesh), platforms=["cpu"])(argument)):
        compiled = plait.compile(form)
        assert compiled.mesh == {"i": 2} and compiled.signature.count("f32[2, 3]") == 2


def test_annotations_on_one_device():
    mesh = jax.make_mesh((1,), ("i",), (jax.sharding.AxisType.Auto,), devices=jax.devices()[:1])
    sharding = NamedSharding(mesh, PartitionSpec("i"))
    function = jax.jit(lambda x: jnp.exp(lax.with_sharding_constraint(x, sharding)))
    for form in forms_of(export.export(function)(jax.device_put(X, sharding))):
        np.testing.assert_allclose(plait.compile(form)(X)[0], np.exp(X), rtol=1e-6)


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("rows", ["4", "n"])
def test_the_branches_of_other_platforms_are_never_compiled(rows, level):
    def foreign(x):
        return jax.ffi.ffi_call("cu_kernel", jax.ShapeDtypeStruct(x.shape, x.dtype))(x)

    def step(x, _):
        return lax.platform_dependent(x, cuda=foreign, tpu=jnp.sin, cpu=lambda x: x + 1), None

    exported = export.export(
        jax.jit(lambda x: lax.scan(step, x, length=3)[0]),
        platforms=["cuda", "cpu", "tpu"],
        disabled_checks=[export.DisabledSafetyCheck.custom_call("cu_kernel")],
    )(spec(f"{rows}, 3"))
    np.testing.assert_array_equal(plait.compile(exported, opt_level=level)(X)[0], X + 3)


@pytest.mark.parametrize("implementation", ["threefry2x32", "rbg"])
def test_keys_as_arguments(implementation):
    key = jax.random.key(7, impl=implementation)
    function = jax.jit(lambda unused, key: jax.random.fold_in(key, 3))
    expected = jax.random.key_data(function(key, key))
    for program in export.export(function)(key, key), function.lower(key, key):
        for given in key, jax.random.key_data(key):
            np.testing.assert_array_equal(plait.compile(program)(given, given)[0], expected)


@pytest.mark.parametrize("rows", ["4", "n"])
def test_float0_as_an_argument_and_a_result(rows):
    floats = spec(f"{rows}, 3")
    integers = jax.ShapeDtypeStruct(floats.shape, np.int32)
    pullback = export.export(jax.jit(lambda x, i: (x * i, i + 1)))(floats, integers).vjp()
    i = X.astype(np.int32)
    dx, di = plait.compile(pullback)(X, i, X + 1, np.zeros(X.shape, jax.dtypes.float0))
    np.testing.assert_array_equal(dx, (X + 1) * i)
    assert di.shape == X.shape and not di.any()


class Ordered(effects.Effect):
    def __eq__(self, other):
        return isinstance(other, Ordered)

    def __hash__(self):
        return 0


@pytest.fixture(scope="module")
def in_order():
    """The identity, with an ordered effect."""
    for kind in "ordered", "lowerable", "control_flow_allowed":
        getattr(effects, f"{kind}_effects").add_type(Ordered)
    primitive = core.Primitive("in_order")
    primitive.def_effectful_abstract_eval(lambda x: (x, {Ordered()}))

    def lower(context, x):
        token = stablehlo.after_all([context.tokens_in.get(Ordered())])
        context.set_tokens_out(mlir.TokenSet({Ordered(): token}))
        return [x]

    mlir.register_lowering(primitive, lower)
    return primitive.bind


@pytest.mark.parametrize("platforms", [["cpu"], ["tpu", "cpu"]])
@pytest.mark.parametrize("rows", ["4", "n"])
def test_the_tokens_of_ordered_effects_are_no_arguments(in_order, rows, platforms):
    function = jax.jit(lambda unused, x: lax.fori_loop(0, 3, lambda _, y: 2 * in_order(y), x))
    exported = export.export(function, platforms=platforms)(spec("2"), spec(f"{rows}, 3"))
    assert "!stablehlo.token" in exported.mlir_module()
    (result,) = plait.compile(exported)(X[0, :2], X)
    np.testing.assert_array_equal(result, 8 * X)


def test_an_assertion_reaches_the_caller_with_its_numbers():
    exported = export.export(jax.jit(jnp.negative))(spec("m, n", constraints=["m >= 2*n"]))
    for form in forms_of(exported):
        with pytest.raises(plait.ArgumentError) as refusal:
            plait.compile(form)(X)
        assert "m >= 2*n" in str(refusal.value) and "{" not in str(refusal.value)
        assert "'m' = 4" in str(refusal.value) and "'n' = 3" in str(refusal.value)
