"""Bounds from every source, on shapes, on products and on values."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from exporting import export

import plait


def negate(attributes, kind="tensor<?x64xf32>"):
    return f"""func.func @main(%x: {kind} {{{attributes}}}) -> {kind} {{
      %0 = stablehlo.negate %x : {kind}
      return %0 : {kind}
    }}"""


def iota(attributes="", kind="1xi32"):
    return f"""func.func @main(%n: tensor<{kind}> {{{attributes}}}) -> tensor<?xi32> {{
      %list = stablehlo.reshape %n : (tensor<{kind}>) -> tensor<1x{kind.split("x")[-1]}>
      %0 = stablehlo.dynamic_iota %list, dim = 0
          : (tensor<1x{kind.split("x")[-1]}>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }}"""


def described(cli, text, *options):
    cli("compile", "-", *options, "-o", "a.plait", stdin=text.encode())
    return cli.json("inspect", "a.plait")["functions"][0]["bounds"]


PROFILE = "#tensorrt.shape_profile<min = [1, 64], opt = [8, 64], max = [32, 64]>"
BOUNDS = "#plan.bounds<shape, [1, 64], [32, 64]>"
VALUES = "#plan.bounds<value, dense<[2]> : tensor<1xi32>, dense<[9]> : tensor<1xi32>>"


@pytest.mark.parametrize(
    "attributes", [f"plan.shape_bounds = {BOUNDS}", f"tensorrt.shape_profile = {PROFILE}"]
)
def test_shape_attributes_are_checked_on_entry(attributes):
    function = plait.compile(negate(attributes))
    assert (function(np.ones((32, 64), np.float32))[0] == -1).all()
    with pytest.raises(plait.ArgumentError, match=r"arg0.0 = 33 in dimension 0.* allows 1\.\.32"):
        function(np.ones((33, 64), np.float32))


def test_the_typical_size_is_kept_and_an_option_narrows(cli):
    text = negate(f'tensorrt.shape_profile = {PROFILE}, tensorrt.dimension_names = {{"0" = "n"}}')
    assert described(cli, text) == {"n": {"min": 1, "typical": 8, "max": 32}}
    assert described(cli, text, "--bound=n=2..4..99") == {"n": {"min": 2, "typical": 4, "max": 32}}


def test_dimensions_of_one_name_are_equal():
    names = 'tensorrt.dimension_names = {"0" = "n", "1" = "n"}'
    function = plait.compile(negate(names, "tensor<?x?xf32>"))
    assert function.signature == "main(f32[n, n]) -> f32[n, n]"


@pytest.mark.parametrize(
    "attributes",
    [
        f"plan.value_bounds = {VALUES}",
        "tensorrt.value_bounds = #tensorrt.shape_profile<min = [2], opt = [4], max = [9]>",
    ],
)
def test_value_attributes_are_checked_on_entry(attributes):
    function = plait.compile(iota(attributes))
    assert function([9])[0].tolist() == list(range(9))
    for value in (1, 10):
        with pytest.raises(plait.ArgumentError, match=rf"holds arg0 = {value}; .* allows 2\.\.9"):
            function([value])


def test_a_bounded_value_is_checked_though_no_size_needs_it():
    function = plait.compile(negate('plait.name = "k"', "tensor<2xi8>"), bounds={"k.1": (3, 3)})
    assert function([-100, 3])[0].tolist() == [100, -3]
    with pytest.raises(plait.ArgumentError, match=r"holds k.1 = -4; .* allows 3\.\.3"):
        function([0, -4])


@pytest.mark.parametrize("shape", [(), (1,), (1, 1, 1, 1, 1)])
@pytest.mark.parametrize("element", ["i4", "i8", "ui8", "i16", "i32", "ui32", "i64", "ui64"])
def test_an_integer_of_any_width_and_rank_is_a_size(element, shape):
    function = plait.compile(iota(kind="x".join([*map(str, shape), element])))
    dtype = jnp.dtype(element.replace("i", "int"))
    for count in (0, 7):
        assert function(np.full(shape, count, dtype))[0].tolist() == list(range(count))
    if not element.startswith("u"):
        with pytest.raises(plait.ArgumentError, match="holds arg0 = -1; .* allows 0"):
            function(np.full(shape, -1, dtype))
    if element == "ui64":
        with pytest.raises(plait.ArgumentError, match=f"holds arg0 = {2**64 - 1};"):
            function(np.full(shape, 2**64 - 1, dtype))


def test_the_commands_invent_sizes_that_are_values(cli):
    Path("iota.mlir").write_text(iota(f"plan.value_bounds = {VALUES}"))
    assert "i32[3] = [0, 1, 2]" in cli("run", "iota.mlir", "[3]")
    assert "median" in cli("bench", "iota.mlir", "--seconds=0")
    assert [line.split(":")[0] for line in cli("verify", "iota.mlir").splitlines()] == [
        "arg0=2",
        "arg0=4",
        "arg0=9",
    ]


def test_jaxs_constraints_are_bounds():
    exported = export(jnp.sin, "n", constraints=["n >= 4", "n <= 16"])
    assert plait.compile(exported).bounds == {"n": (4, 16)}


@pytest.fixture(scope="module")
def layers():
    weights = np.ones((8, 8), np.float32)
    return export(
        lambda x: jnp.tanh(x[..., None] * weights[0] @ weights) @ weights, "batch, length"
    )


def test_a_product_is_checked_and_lowers_the_promise(layers):
    box = {"batch": (1, 32), "length": (1, 512)}
    function = plait.compile(layers, bounds=box | {"batch*length": (1, 1024)})
    assert function.scratch_bytes < plait.compile(layers, bounds=box).scratch_bytes / 15
    for shape in ((2, 512), (32, 32), (3, 341)):
        function(np.ones(shape, np.float32))
        assert 0 < function.idle_scratch_bytes <= function.scratch_bytes
    with pytest.raises(plait.ArgumentError, match=r"batch\*length = 1026 is outside .* 1\.\.1024"):
        function(np.ones((3, 342), np.float32))


def test_a_product_alone_bounds_its_factors(cli, layers):
    Path("layers").write_bytes(layers.serialize())
    cli("compile", "layers", "--bound", "batch * length=1..64..256", "-o", "a.plait")
    bounds = cli.json("inspect", "a.plait")["functions"][0]["bounds"]
    assert [bound["max"] for bound in bounds.values()] == [256, 256]
    assert bounds["batch"]["typical"] * bounds["length"]["typical"] == 64


def test_jit_takes_a_product():
    total = plait.jit(jnp.sum, shapes=["a, b"], bounds={"a*b": (1, 12)})
    assert total(np.ones((3, 4))) == 12
    with pytest.raises(plait.ArgumentError, match=r"a = 3, b = 5: .* a\*b <= 12"):
        total(np.ones((3, 5)))


@pytest.mark.parametrize(
    "bounds, cause",
    [
        ({"batch*lenght": (1, 8)}, "'lenght', but the program has no such size; it has batch, len"),
        ({"batch*": (1, 8)}, "a product with a missing name"),
        ({"batch": (8, 9), "length": (8, 9), "batch*length": (1, 63)}, "accepts no batch in 8..9"),
    ],
)
def test_a_bad_product(layers, bounds, cause):
    with pytest.raises(plait.Error, match=cause):
        plait.compile(layers, bounds=bounds)


@pytest.mark.parametrize(
    "attributes, cause",
    [
        ("plan.shape_bounds = #plan.bounds<shape, [9, 64], [2, 64]>", "minimum 9 is above .* 2"),
        ("plan.shape_bounds = #plan.bounds<shape, [1], [2]>", "lists 1 numbers, but .* needs 2"),
        ("plan.shape_bounds = #plan.bounds<shape, [1, 1], [2, 32]>", r"1\.\.32 where .* has 64"),
        ("plan.shape_bounds = #plan.bounds<size, [1], [2]>", "the kinds are shape, value and none"),
        ("plan.shape_bounds = #plan.limits<1>", "plan.limits<1>.; it must be"),
        ("tensorrt.shape_profile = 3", "must be a #plan.bounds or"),
        (f"tensorrt.shape_profile = {PROFILE.replace('8', '99')}", "typical value 99, outside"),
        ('tensorrt.dimension_names = {"2" = "n"}', "needs a dimension below 2"),
        ('tensorrt.dimension_names = "n"', "must be a dictionary"),
        (
            f"tensorrt.shape_profile = {PROFILE}, "
            "plan.shape_bounds = #plan.bounds<shape, [40, 64], [50, 64]>",
            r"shape_profile of argument 0 allows arg0.0 = 1\.\.32, "
            "which contradicts the plan.shape",
        ),
        (f"plan.shape_bounds = {VALUES}", "of the kind value; it needs the kind shape"),
    ],
)
def test_a_bad_attribute(attributes, cause):
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(negate(attributes))


def test_bounds_on_floats_are_not_checked():
    limits = "#plan.bounds<value, dense<0.0> : tensor<f32>, dense<1.0> : tensor<f32>>"
    with pytest.warns(match="is not checked"):
        assert plait.compile(negate(f"plan.value_bounds = {limits}", "tensor<f32>"))(5.0) == (-5,)


@pytest.mark.parametrize(
    "attributes, cause",
    [
        (f"plan.shape_bound = {BOUNDS}", "plan.shape_bound of argument 0 is unknown; bounds go in"),
        ("plan.shape_bounds = [1, 32]", "it must be a #plan.bounds"),
    ],
)
def test_a_mistyped_attribute_is_not_dropped(attributes, cause):
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(negate(attributes))


def test_a_product_that_no_sizes_give():
    bounds = {"arg0.0": (2, 3), "arg0.1": (2, 3), "arg0.0*arg0.1": (7, 8)}
    with pytest.raises(plait.CompileError, match=r"no sizes .* a value in 7\.\.8"):
        plait.compile(negate("", "tensor<?x?xf32>"), bounds=bounds)


def test_an_option_that_contradicts_an_attribute():
    with pytest.raises(plait.CompileError, match=r"40\.\.50, .* plan.shape_bounds of argument 0"):
        plait.compile(negate(f"plan.shape_bounds = {BOUNDS}"), bounds={"arg0.0": (40, 50)})


def test_a_fixed_dimension_has_its_name():
    text = negate('tensorrt.dimension_names = {"1" = "width"}')
    assert plait.compile(text, bounds={"width": (1, 64)})(np.ones((1, 64), "f"))[0].sum() == -64
    with pytest.raises(plait.CompileError, match=r"width = 64 is outside its bound 1\.\.32"):
        plait.compile(text, bounds={"width": (1, 32)})


def test_a_value_may_be_negative():
    function = plait.compile(negate("", "tensor<i32>"), bounds={"arg0": (-3, 3)})
    assert function(-3) == (3,)
    with pytest.raises(plait.ArgumentError, match=r"holds arg0 = -4; .* allows -3\.\.3"):
        function(-4)


@pytest.mark.parametrize(
    "attributes",
    [
        "",
        f"plan.value_bounds = #plan.bounds<value, dense<[0, {-(2**63)}]> : tensor<2xi64>, "
        f"dense<[9, {2**63 - 1}]> : tensor<2xi64>>",
    ],
)
def test_the_neighbour_of_a_size_keeps_all_its_bits(attributes):
    function = plait.compile(f"""
    func.func @main(%x: tensor<2xi64> {{{attributes}}}) -> (tensor<?xi32>, tensor<1xi64>) {{
      %n = stablehlo.slice %x [0:1] : (tensor<2xi64>) -> tensor<1xi64>
      %seed = stablehlo.slice %x [1:2] : (tensor<2xi64>) -> tensor<1xi64>
      %0 = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi64>) -> tensor<?xi32>
      return %0, %seed : tensor<?xi32>, tensor<1xi64>
    }}""")
    for seed in (2**63 - 1, -(2**63)):
        assert [x.tolist() for x in function([2, seed])] == [[0, 1], [seed]]


def test_a_results_bounds_limit_the_arguments():
    function = plait.compile("""!t = tensor<?xf32>
    func.func @main(%x: !t) -> (!t {plan.shape_bounds = #plan.bounds<shape, [4], [9]>}) {
      %0 = stablehlo.concatenate %x, %x, dim = 0 : (!t, !t) -> !t
      return %0 : !t
    }""")
    assert function.bounds == {"arg0.0": (2, 4)}


def test_set_dimension_size_stays_within_its_operands_bound():
    text = """func.func @main(%x: tensor<?xf32>, %n: tensor<i32>) -> tensor<?xf32> {
      %0 = stablehlo.set_dimension_size %x, %n, dim = 0
          : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    function = plait.compile(text, bounds={"arg0.0": (1, 8)})
    assert function([5, 6, 7], 2)[0].tolist() == [5, 6]
    with pytest.raises(plait.ArgumentError, match=r"holds arg1 = 9; .* allows 0\.\.8"):
        function([5, 6, 7], 9)
