"""What is rewritten before size inference still computes the right values."""

import string

import numpy as np
import pytest

import plait

ALONE = "replica_groups = dense<0> : tensor<1x1xi64>"


def tensor(shape, element="f32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def whole(*shape, dtype=np.float32):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(dtype)


def one_op(op, operands, result):
    """A program of one op, in which $ stands for the operands."""
    names = [f"%{letter}" for letter in string.ascii_lowercase[: len(operands)]]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, operands))
    return f"""func.func @main({arguments}) -> {result} {{
      %0 = {op.replace("$", ", ".join(names))} : ({", ".join(operands)}) -> {result}
      return %0 : {result}
    }}"""


def check(text, arguments, expected):
    for level in (0, 2):
        results = plait.compile(text, opt_level=level)(*arguments)
        assert len(results) == len(expected)
        for got, want in zip(results, expected):
            np.testing.assert_array_equal(got, want, strict=True)


def check_op(op, arguments, expected):
    """With static shapes, and with every size unknown."""
    names = {"float32": "f32", "float64": "f64", "int32": "i32"}
    for size in (str, lambda _: "?"):
        types = [tensor(map(size, x.shape), names[x.dtype.name]) for x in (*arguments, expected)]
        check(one_op(op, types[:-1], types[-1]), arguments, [expected])


# Tuples and tokens


def test_tuples_are_flattened_depth_first():
    text = """!v = tensor<?xf32>
    !inner = tuple<!v, tuple<>, !stablehlo.token, tensor<i32>>
    func.func @main(%t: tuple<!inner, !v>, %last: !v) -> (tuple<!v, !inner>, !v) {
      %inner = stablehlo.get_tuple_element %t[0] : (tuple<!inner, !v>) -> !inner
      %second = stablehlo.get_tuple_element %t[1] : (tuple<!inner, !v>) -> !v
      %first = stablehlo.composite "my.first" %inner {decomposition = @first} : (!inner) -> !v
      %difference = stablehlo.subtract %first, %second : !v
      %result = stablehlo.tuple %last, %inner : tuple<!v, !inner>
      return %result, %difference : tuple<!v, !inner>, !v
    }
    func.func private @first(%t: !inner) -> !v {
      %0 = stablehlo.get_tuple_element %t[0] : (!inner) -> !v
      stablehlo.return %0 : !v
    }"""
    a, i, b, c = whole(3), np.int32(7), np.arange(3, dtype=np.float32), whole(5)
    check(text, [a, i, b, c], [c, a, np.asarray(i), a - b])


def test_tokens_pass_through_loops_and_branches():
    text = """!token = !stablehlo.token
    func.func @main(%given: !token, %x: tensor<i32>) -> (!token, tensor<i32>) {
      %limit = stablehlo.constant dense<100> : tensor<i32>
      %0:2 = stablehlo.while(%t = %given, %y = %x) : !token, tensor<i32>
      cond {
        %go = stablehlo.compare LT, %y, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %next:2 = "stablehlo.case"(%y) ({
          stablehlo.return %limit, %t : tensor<i32>, !token
        }, {
          %fresh = stablehlo.create_token : !token
          %both = stablehlo.after_all %t, %fresh : !token
          %twice = stablehlo.add %y, %y : tensor<i32>
          stablehlo.return %twice, %both : tensor<i32>, !token
        }) : (tensor<i32>) -> (tensor<i32>, !token)
        stablehlo.return %next#1, %next#0 : !token, tensor<i32>
      }
      return %0#0, %0#1 : !token, tensor<i32>
    }"""
    check(text, [3], [np.asarray(192, np.int32)])


# Collectives


def summing(element):
    return f"""({{ ^bb0(%x: tensor<{element}>, %y: tensor<{element}>):
      %sum = stablehlo.add %x, %y : tensor<{element}>
      stablehlo.return %sum : tensor<{element}> }})"""


COLLECTIVES = {
    "all_gather": f"{{all_gather_dim = 1, {ALONE}}}",
    "all_reduce": f"{summing('f32')} {{{ALONE}}}",
    "all_to_all": f"{{split_dimension = 0, concat_dimension = 1, split_count = 1, {ALONE}}}",
    "collective_broadcast": f"{{{ALONE}}}",
    "collective_permute": "{source_target_pairs = dense<0> : tensor<1x2xi64>}",
    "collective_reduce": f"{summing('f32')} {{{ALONE}}}",
    "cross-replica-sum": f"{{{ALONE}}}",
    "reduce_scatter": f"{summing('f32')} {{scatter_dimension = 0, {ALONE}}}",
}


@pytest.mark.parametrize("name", COLLECTIVES)
def test_a_collective_of_one_gives_its_operand(name):
    check_op(f'"stablehlo.{name}"($) {COLLECTIVES[name]}', [whole(2, 3)], whole(2, 3))


def test_a_reduction_of_one_widens():
    op = f'"stablehlo.all_reduce"($) {summing("f64")} {{{ALONE}}}'
    check_op(op, [whole(4)], whole(4, dtype=np.float64))


def test_a_process_that_is_sent_nothing_gets_zeros():
    op = '"stablehlo.collective_permute"($) {source_target_pairs = dense<> : tensor<0x2xi64>}'
    check_op(op, [whole(2, 3)], np.zeros((2, 3), np.float32))


def test_ids_and_asynchronous_ops():
    text = """!future = !stablehlo.future<tensor<2xf32>>
    func.func @main(%x: tensor<4xf32>) -> (tensor<ui32>, tensor<ui32>, tensor<2xf32>) {
      %started = "stablehlo.async_start"(%x) ({ ^bb0(%y: tensor<4xf32>):
        %part = stablehlo.slice %y [1:3] : (tensor<4xf32>) -> tensor<2xf32>
        stablehlo.return %part : tensor<2xf32>
      }) : (tensor<4xf32>) -> !future
      %replica = stablehlo.replica_id : tensor<ui32>
      %partition = stablehlo.partition_id : tensor<ui32>
      %done = "stablehlo.async_done"(%started) : (!future) -> tensor<2xf32>
      return %replica, %partition, %done : tensor<ui32>, tensor<ui32>, tensor<2xf32>
    }"""
    zero = np.zeros((), np.uint32)
    check(text, [whole(4)], [zero, zero, whole(4)[1:3]])


# Legacy ops


@pytest.mark.parametrize("lhs, rhs", [([3], [3]), ([2, 3], [3]), ([3], [3, 4]), ([2, 3], [3, 4])])
def test_dot(lhs, rhs):
    a, b = whole(*lhs), whole(*rhs)
    check_op("stablehlo.dot $", [a, b], np.asarray(a @ b))


def test_broadcast():
    op = "stablehlo.broadcast $, sizes = [2, 4]"
    check_op(op, [whole(3)], np.broadcast_to(whole(3), (2, 4, 3)))


@pytest.mark.parametrize(
    "config, shapes",
    [
        ("ab,bc->ca", [(2, 3), (3, 4)]),
        ("bij, kbj -> ibk", [(2, 3, 4), (5, 2, 4)]),
        ("ij,k->ki", [(2, 3), (4,)]),
        ("iij,j", [(3, 3, 2), (2,)]),
        ("...ij,...jk", [(5, 4, 2, 3), (4, 3, 2)]),
        ("ab->ba", [(2, 3)]),
        ("i...i->...i", [(3, 2, 3)]),
        ("ii", [(4, 4)]),
    ],
)
def test_einsum(config, shapes):
    arguments = [whole(*shape) for shape in shapes]
    op = f'stablehlo.{"unary_" * (len(shapes) == 1)}einsum $, config = "{config}"'
    check_op(op, arguments, np.asarray(np.einsum(config, *arguments)))


@pytest.mark.parametrize("dim, batch_dims", [(0, 0), (1, 0), (1, 1), (-1, 1), (2, -1)])
def test_torch_index_select(dim, batch_dims):
    x, index = whole(3, 4, 5), whole(3, 2, dtype=np.int32) % 3
    if batch_dims == 0:
        expected = np.take(x, index, dim)
    else:
        expected = np.stack([np.take(*pair, dim % 3 - 1) for pair in zip(x, index)])
    op = f'"stablehlo.torch_index_select"($) {{dim = {dim}, batch_dims = {batch_dims}}}'
    check_op(op, [x, index], expected)


# set_dimension_size

RESIZED = """!out = tensor<?x2xf32, #stablehlo.bounds<4, ?>>
func.func @main(%x: tensor<{rows}x2xf32>, %like: tensor<?xi1>, %given: tensor<i32>) -> !out {{
  %length = stablehlo.get_dimension_size %like, dim = 0 : (tensor<?xi1>) -> tensor<i32>
  %0 = stablehlo.set_dimension_size %x, {size}, dim = 0
    : (tensor<{rows}x2xf32>, tensor<i32>) -> !out
  return %0 : !out
}}"""


@pytest.mark.parametrize("rows", ["4", "?"])
def test_a_dimension_is_set_from_a_symbol(rows):
    text, x = RESIZED.format(rows=rows, size="%length"), whole(4, 2)
    for length in (0, 3, 4):
        check(text, [x, np.ones(length, bool), 0], [x[:length]])
    with pytest.raises(plait.ArgumentError, match=r"\b5\b"):
        plait.compile(text)(x, np.ones(5, bool), 0)


def test_a_dimension_grows_within_its_bound():
    function = plait.compile(RESIZED.format(rows="?", size="%length"))
    (grown,) = function(whole(2, 2), np.ones(4, bool), 0)
    assert grown.shape == (4, 2) and (grown[:2] == whole(2, 2)).all()


def test_a_dimension_is_set_from_an_arguments_value():
    function, x = plait.compile(RESIZED.format(rows=4, size="%given")), whole(4, 2)
    assert function(x, np.ones(1, bool), 3)[0].tolist() == x[:3].tolist()
    with pytest.raises(plait.ArgumentError, match=r"holds arg2 = 5; .* allows 0\.\.4"):
        function(x, np.ones(1, bool), 5)
