"""What the specification leaves open, or defines at the edge, whether it is folded or computed."""

import itertools

import jax
import numpy as np
import pytest
from guard_pages import call_guarded
from harness import report, type_name
from numpy.testing import assert_array_equal
from single_ops import Op, check_ops, element

import plait

pytestmark = pytest.mark.parametrize("opt_level", [0, 2], ids="O{}".format)


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64, np.uint64], ids=type_name)
def test_the_folder_agrees_with_the_kernels(dtype, opt_level):
    """The kernels' own answers are checked in test_elementwise.py."""
    info, name = np.iinfo(dtype), element(dtype)
    values = sorted({info.min, info.max, 0, 1, info.bits, -1 if info.min else 2})
    pairs = list(itertools.product(values, repeat=2))
    ops = "add subtract multiply divide remainder shift_left shift_right_arithmetic and".split()
    one, many = f"tensor<{name}>", f"tensor<{len(pairs)}x{name}>"

    lines = [f"%c{i} = stablehlo.constant dense<{v}> : {one}" for i, v in enumerate(values)]
    results = []
    for op in ops:
        for n, (a, b) in enumerate(pairs):
            lines += [
                f"%{op}{n} = stablehlo.{op} %c{values.index(a)}, %c{values.index(b)} : {one}",
                f"%{op}_{n} = stablehlo.reshape %{op}{n} : ({one}) -> tensor<1x{name}>",
            ]
        parts = ", ".join(f"%{op}_{n}" for n in range(len(pairs)))
        types = ", ".join([f"tensor<1x{name}>"] * len(pairs))
        lines += [
            f"%folded_{op} = stablehlo.concatenate {parts}, dim = 0 : ({types}) -> {many}",
            f"%computed_{op} = stablehlo.{op} %x, %y : {many}",
        ]
        results += [f"%folded_{op}", f"%computed_{op}"]
    types = ", ".join([many] * len(results))
    lines += [f"return {', '.join(results)} : {types}", "}"]
    text = "\n".join([f"func.func @main(%x: {many}, %y: {many}) -> ({types}) {{", *lines])

    got = plait.compile(text, opt_level=opt_level)(*np.array(pairs, dtype).T)
    report(
        [
            f"{op}{pair}: folded {a}, computed {b}"
            for op, folded, computed in zip(ops, got[::2], got[1::2], strict=True)
            for pair, a, b in zip(pairs, folded, computed, strict=True)
            if a != b
        ]
    )


def with_start(body, index_type, start, opt_level):
    """Compiles `body` with `%i` as a constant and as an argument, and yields both functions."""
    vector = f"tensor<1x{element(index_type)}>"
    arguments = "%x: tensor<?x3xf32>, %u: tensor<2x3xf32>"
    types = f"!i = {vector}\n!s = tensor<{element(index_type)}>\n"
    constant = f"%i = stablehlo.constant dense<{start}> : !i"
    known = f"{types}func.func @main({arguments}) {body.replace('{', '{' + constant, 1)}"
    yield plait.compile(known, opt_level=opt_level)
    given = plait.compile(
        f"{types}func.func @main({arguments}, %i: !i) {body}", opt_level=opt_level
    )
    yield lambda x, u: given(x, u, np.array([start], index_type))


WINDOWS = """-> (tensor<2x3xf32>, tensor<2x3xf32>, tensor<?x3xf32>, tensor<?x3xf32>) {
  %s = stablehlo.reshape %i : (!i) -> !s
  %zero = stablehlo.constant dense<0> : !s
  %0 = stablehlo.dynamic_slice %x, %s, %zero, sizes = [2, 3]
      : (tensor<?x3xf32>, !s, !s) -> tensor<2x3xf32>
  %1 = "stablehlo.gather"(%x, %i) {slice_sizes = array<i64: 2, 3>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0, 1], start_index_map = [0], index_vector_dim = 0>}
      : (tensor<?x3xf32>, !i) -> tensor<2x3xf32>
  %2 = stablehlo.dynamic_update_slice %x, %u, %s, %zero
      : (tensor<?x3xf32>, tensor<2x3xf32>, !s, !s) -> tensor<?x3xf32>
  %3 = "stablehlo.scatter"(%x, %i, %u) ({
    ^bb0(%old: tensor<f32>, %new: tensor<f32>):
      %sum = stablehlo.subtract %old, %new : tensor<f32>
      stablehlo.return %sum : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}
      : (tensor<?x3xf32>, !i, tensor<2x3xf32>) -> tensor<?x3xf32>
  return %0, %1, %2, %3 : tensor<2x3xf32>, tensor<2x3xf32>, tensor<?x3xf32>, tensor<?x3xf32>
}"""


@pytest.mark.parametrize(
    "index_type, start",
    [(np.int32, start) for start in (-2, -1, 0, 1, 4, 5)]
    + [(np.int64, -(2**63)), (np.int64, 2**63 - 1), (np.uint64, 2**64 - 1), (np.uint8, 255)],
)
def test_windows_out_of_range(index_type, start, opt_level):
    """A slice moves inside; a scatter skips the elements that fall outside."""
    update = np.float32([[10, 20, 30], [40, 50, 60]])
    for function in with_start(WINDOWS, index_type, start, opt_level):
        for rows in (2, 5):
            x = np.arange(rows * 3, dtype=np.float32).reshape(rows, 3)
            inside = slice(first := min(max(start, 0), rows - 2), first + 2)
            updated, scattered = x.copy(), x.copy()
            updated[inside] = update
            for offset, row in enumerate(update):
                if 0 <= start + offset < rows:
                    scattered[start + offset] -= row
            want = (x[inside], x[inside], updated, scattered)
            for got, expected in zip(function(x, update), want, strict=True):
                assert_array_equal(got, expected)


@pytest.mark.parametrize("shape", [(104,), (40, 21)])
def test_a_large_constant_of_booleans_as_text(shape, opt_level):
    mask = np.random.default_rng(0).random(shape) < 0.5
    x = np.ones(shape, np.float32)
    text = jax.jit(lambda x: jax.numpy.where(mask, x, 0)).lower(x).as_text()
    assert np.array_equal(plait.compile(text, opt_level=opt_level)(x)[0], mask)


def test_a_product_is_summed_before_it_is_narrowed(opt_level):
    def dot(x, y, want, accumulation=None):
        attributes = "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], "
        attributes += "rhs_contracting_dimensions = [0]>"
        if accumulation:
            types = "lhs_precision_type", "rhs_precision_type", "accumulation_type"
            counts = "lhs_component_count", "rhs_component_count", "num_primitive_operations"
            fields = [f"{x} = {accumulation}" for x in types] + [f"{x} = 1" for x in counts]
            attributes += f", algorithm = #stablehlo.dot_algorithm<{', '.join(fields)}, "
            attributes += "allow_imprecise_accumulation = false>"
        operands = np.tile(x, (32, 1)), np.tile(y[:, None], (1, 32))
        return Op("dot_general", operands, np.full((32, 32), want), attributes=attributes)

    f16, f32, f64 = np.float16, np.float32, np.float64
    halves, large, small = f32([1.5, 1.5]), f32([2**17, 0]), f32([2**-10, 0])
    ops = {
        "f64 to f32": dot(np.full(32, f64(2**200)), np.full(32, f64(2**-200)), f32(32)),
        "f32 to i32": dot(halves, halves, np.int32(4)),
        "i32 and f32 to i32": dot(np.int32([2**24 + 1]), f32([1]), np.int32(2**24 + 1)),
        "f32 and f16 to f16": dot(large, f16(small), f16(128)),
        "f32 sums to f16": dot(large, small, f16(128), "f32"),
        "f64 sums to f32": dot(f32([2**30, 1, -(2**30)]), f32([1, 1, 1]), f32(1), "f64"),
    }
    check_ops(ops, opt_level)


@pytest.mark.parametrize("is_symbolic", [False, True])
def test_padding_that_takes_away_more_than_there_is_leaves_no_window(is_symbolic, opt_level):
    def compile_for(length, windows):
        row, sums = f"tensor<1x1x{length}xf32>", f"tensor<1x1x{windows}xf32>"
        window = """window_dimensions = array<i64: 1, 1, 2>,
            padding = dense<[[0, 0], [0, 0], [-2, -3]]> : tensor<3x2xi64>"""
        body = """{{ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %c = stablehlo.{} %a, %b : {}
            stablehlo.return %c : tensor<{}> }}""".format
        add = body("add", "tensor<f32>", "f32")
        choose = body("compare GE,", "(tensor<f32>, tensor<f32>) -> tensor<i1>", "i1")
        text = f"""func.func @main(%x: {row}) -> ({sums}, {sums}, {row}) {{
          %zero = stablehlo.constant dense<0.0> : tensor<f32>
          %ones = stablehlo.constant dense<1.0> : tensor<1x1x2xf32>
          %0 = "stablehlo.reduce_window"(%x, %zero) ({add}) {{{window}}}
              : ({row}, tensor<f32>) -> {sums}
          %1 = stablehlo.convolution(%x, %ones) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
              window = {{pad = [[-2, -3]]}} {{batch_group_count = 1, feature_group_count = 1}}
              : ({row}, tensor<1x1x2xf32>) -> {sums}
          %2 = "stablehlo.select_and_scatter"(%x, %0, %zero) ({choose}, {add}) {{{window}}}
              : ({row}, {sums}, tensor<f32>) -> {row}
          return %0, %1, %2 : {sums}, {sums}, {row}
        }}"""
        return plait.compile(text, opt_level=opt_level)

    general = is_symbolic and compile_for("?", "?")
    for length in 1, 3, 5, 6, 9:
        x = np.arange(length, dtype=np.float32)
        sums = x[2:-4] + x[3:-3]
        scattered = np.zeros_like(x)
        scattered[3:-3] = sums
        results = call_guarded(general or compile_for(length, len(sums)), x[None, None])
        for got, want in zip(results, [sums, sums, scattered], strict=True):
            assert_array_equal(got, want[None, None], strict=True)


def test_nothing_is_read_for_a_loop_without_trips(opt_level):
    """With at most one row, an index is known to be 0."""
    text = """func.func @main(%x: tensor<?x1xi32>) -> tensor<?x1xi32> {
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x1xi32>) -> tensor<i32>
      %rows = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %one = stablehlo.constant dense<1> : tensor<1xi32>
      %shape = stablehlo.concatenate %rows, %one, dim = 0
          : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
      %y = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [0, 1]
          : (tensor<?x1xi32>, tensor<2xi32>) -> tensor<?x1xi32>
      return %y : tensor<?x1xi32>
    }"""
    function = plait.compile(text, bounds={"arg0.0": (0, 1)}, opt_level=opt_level)
    for rows in 0, 1:
        (result,) = call_guarded(function, np.full((rows, 1), 7, np.int32))
        assert result.tolist() == [[7]] * rows
