"""Programs in the dialect tensorrt, and StableHLO with MLIR-TensorRT's attributes."""

from pathlib import Path

import numpy as np
import nvidia_builder
import pytest
from test_tensorrt import backends, explain, normal

import plait

LAYERS = """func.func @main(
    %x: tensor<?x4xf32> {tensorrt.shape_profile =
        #tensorrt.shape_profile<min = [2, 4], opt = [3, 4], max = [8, 4]>},
    %y: tensor<?x4xf32>) -> (tensor<?xf32>, tensor<?x1xf32>) {
  %0 = tensorrt.element_wise <kPROD>(%x, %y : tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %1 = tensorrt.activation {activationType = #tensorrt.activation_type<kRELU>} %0 : tensor<?x4xf32>
  %shape = tensorrt.shape %1 : tensor<?x4xf32> -> tensor<2xi32>
  %rows = tensorrt.slice %shape[0][1][1] : tensor<2xi32> to tensor<1xi32>
  %four = tensorrt.constant dense<4> : tensor<1xi32>
  %all = tensorrt.element_wise <kPROD>(%rows, %four : tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %2 = tensorrt.reshape %1 shape(%all: tensor<1xi32>) : tensor<?x4xf32> to tensor<?xf32>
  %3 = tensorrt.reduce <kAVG> %1 {reduceAxes = array<i64: 1>, keepDimensions = true}
      : tensor<?x4xf32> -> tensor<?x1xf32>
  return %2, %3 : tensor<?xf32>, tensor<?x1xf32>
}"""
BOUNDS = {"arg1.0": (2, 3, 8)}


def compile(program, **options):
    return nvidia_builder.compile_checked(program, target=None, **options)


@pytest.mark.parametrize("kind", ["any", "tensorrt"])
def test_a_program_of_layers(kind):
    function, x = compile(LAYERS, bounds=BOUNDS, input=kind), normal(5, 4)
    flat, means = function(x, x[::-1])
    expected = np.maximum(x * x[::-1], 0)
    assert flat.tolist() == expected.ravel().tolist()
    np.testing.assert_allclose(means, expected.mean(1, keepdims=True), rtol=1e-6)
    with pytest.raises(plait.ArgumentError, match="needs the sizes 5 and 4 to be equal"):
        function(x, x[:4])


def test_other_backends_say_that_they_do_not_take_it(monkeypatch, identity):
    monkeypatch.setenv("PLAIT_TENSORRT", "onnxruntime")
    with pytest.raises(plait.CompileError, match="cpu takes no program in the dialect tensorrt"):
        plait.compile(LAYERS, target="cpu")
    with pytest.warns(match="cuda takes no program in the dialect tensorrt"):
        plait.compile(LAYERS, bounds=BOUNDS, target="tensorrt,cuda")
    with pytest.raises(plait.CompileError, match="dialect stablehlo, but this task takes tensorrt"):
        plait.compile(identity("f32"), input="tensorrt")


def test_a_file_may_hold_programs_in_both_dialects(identity):
    functions = compile({"plain": identity("f32"), "layers": LAYERS}, bounds=BOUNDS)
    assert functions["plain"](np.float32(3))[0] == 3
    ones = np.ones((2, 4), np.float32)
    assert functions["layers"](ones, ones)[1].tolist() == [[1], [1]]


def slicing(start, size):
    return f"""func.func @main(%x: tensor<6xf32>, %at: tensor<1xi32>, %count: tensor<1xi32>)
        -> tensor<?xf32> {{
      %0 = tensorrt.slice %x[{start}][{size}][1] : tensor<6xf32> to tensor<?xf32>
      return %0 : tensor<?xf32>
    }}"""


AT, COUNT, SIX = "%at: tensor<1xi32>", "%count: tensor<1xi32>", np.arange(6, dtype=np.float32)


@pytest.mark.parametrize("bounds", [{}, {"arg1": (-3, 9)}], ids=["data", "size"])
def test_slices_can_be_forced_in_bounds(bounds):
    bounds = bounds | {"arg2": (1, 9)}
    function = compile(slicing(AT, COUNT), bounds=bounds, force_default_slice_in_bounds=True)
    for at, count, expected in (1, 2, [1, 2]), (5, 3, [3, 4, 5]), (-3, 9, SIX.tolist()):
        assert function(SIX, [at], [count])[0].tolist() == expected


def test_else_a_slice_outside_is_refused():
    function = compile(slicing(AT, "2"), bounds={"arg1": (0, 4)})
    assert function(SIX, [4], [0])[0].tolist() == [4, 5]
    with pytest.raises(plait.ArgumentError, match="5"):
        function(SIX, [5], [0])


def test_a_size_needs_value_bounds():
    with pytest.raises(plait.CompileError, match="give that argument tensorrt.value_bounds"):
        compile(slicing("0", COUNT))


def annotated(argument="", result="", module=""):
    return f"""module attributes {{{module}}} {{
      func.func @main(%x: tensor<512x512xf32> {{{argument}}})
          -> (tensor<512x512xf32> {{{result}}}) {{
        %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
            : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
        return %0 : tensor<512x512xf32>
      }}
    }}"""


@pytest.mark.parametrize(
    ("argument", "result", "on_device"),
    [
        ("", "", ["argument 0", "result 0"]),
        ("tensorrt.host_tensor", "", ["result 0"]),
        ("", "plan.memory_space = #plan.memory_space<host_pinned>", ["argument 0"]),
    ],
)
def test_memory_spaces(cli, argument, result, on_device):
    Path("p").write_text(annotated(argument, result))
    report = cli.json("explain", "p", "--target=tensorrt")
    assert [x["role"] for x in report["on_device"]] == on_device
    function, x = nvidia_builder.compile_checked(Path("p")), normal(512, 512)
    np.testing.assert_allclose(function(x)[0], x @ x, atol=1e-3)


def test_backends_go_by_their_benefit(cli):
    kinds = "#plan.tensorrt_backend<benefit = 1>, #plan.kernel_backend<benefit = 3>"
    program = annotated(module=f"plan.backends = [{kinds}]")
    for text, first in (program, "cuda"), (program.replace("= 1>", "= 4>"), "tensorrt"):
        assert backends(explain(cli, text, "--prefer-target")) == [first]
    assert backends(explain(cli, program, "--target=cpu")) == ["cpu"]


def test_the_first_program_that_names_backends_decides_for_the_file():
    programs = {"silent": annotated()} | {
        kind: annotated(module=f"plan.backends = [#plan.{kind}_backend<benefit = 1>]")
        for kind in ("tensorrt", "host")
    }
    with pytest.warns(match="plan.backends is ignored, since a file has one list of targets"):
        compile(programs, provider=(provider := nvidia_builder.Provider()))
    assert len(provider.builds) == len(programs)


def test_an_alias_must_name_a_result():
    plait.compile(annotated("plan.aliasing_output = 0 : i32"))
    with pytest.raises(plait.CompileError, match="aliasing_output is 1 : i32, but .* 1 results"):
        plait.compile(annotated("plan.aliasing_output = 1 : i32"))


def test_other_attributes_are_named_in_a_warning():
    with pytest.warns(match=r"(?s)tensorrt.engine is ignored.*plan.cluster_kind is ignored"):
        plait.compile(annotated("tensorrt.engine", module="plan.cluster_kind = #plan.other<1>"))


def test_a_constant_with_a_memory_space():
    program = """!host = tensor<2xf32, #plan.memory_space<host>>
    func.func @main(%x: !host) -> !host {
      %c = stablehlo.constant dense<[1.0, 2.0]> : !host
      %0 = stablehlo.add %x, %c : !host
      return %0 : !host
    }"""
    assert plait.compile(program)([1, 1])[0].tolist() == [2, 3]


def test_layers_divide_the_smallest_integer():
    program = """!t = tensor<4xi32>
    func.func @main(%x: !t, %y: !t) -> (!t, !t) {
      %0 = tensorrt.element_wise <kDIV>(%x, %y : !t, !t) -> !t
      %1 = tensorrt.element_wise <kFLOOR_DIV>(%x, %y : !t, !t) -> !t
      return %0, %1 : !t, !t
    }"""
    least = -(2**31)
    cut, floored = compile(program)([least, least, 7, -6], [3, -1, -2, 3])
    assert cut.tolist() == [-715827882, least, -3, -2]
    assert floored.tolist() == [-715827883, least, -4, -2]
