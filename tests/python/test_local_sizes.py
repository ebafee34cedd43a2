"""Sizes that depend on data, differ between branches, or grow in a loop."""

from pathlib import Path

import numpy as np
import pytest

import plait

pytestmark = pytest.mark.parametrize("level", [0, 2])

SUM = "stablehlo.reduce({} init: {}) applies stablehlo.add across dimensions = [0]"

POSITIVES = f"""
!rows = tensor<?xf32>
func.func @main(%x: tensor<LENGTHxf32>) -> (!rows, tensor<f32>) {{
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %none = stablehlo.constant dense<0> : tensor<i32>
  %is = chlo.broadcast_compare %x, %zero {{comparison_direction = #chlo<comparison_direction GT>}}
      : (tensor<LENGTHxf32>, tensor<f32>) -> tensor<LENGTHxi1>
  %ones = stablehlo.convert %is : (tensor<LENGTHxi1>) -> tensor<LENGTHxi32>
  %count = {SUM.format("%ones", "%none")} : (tensor<LENGTHxi32>, tensor<i32>) -> tensor<i32>
  %sorted = "stablehlo.sort"(%x) ({{
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %before = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }}) {{dimension = 0 : i64}} : (tensor<LENGTHxf32>) -> tensor<LENGTHxf32>
  %kept = stablehlo.set_dimension_size %sorted, %count, dim = 0
      : (tensor<LENGTHxf32>, tensor<i32>) -> !rows
  %squares = stablehlo.multiply %kept, %kept : !rows
  %total = {SUM.format("%squares", "%zero")} : (!rows, tensor<f32>) -> tensor<f32>
  return %squares, %total : !rows, tensor<f32>
}}"""


@pytest.mark.parametrize("length", ["40", "?"])
def test_a_count_decides_a_results_size(level, length):
    function = plait.compile(POSITIVES.replace("LENGTH", length), opt_level=level)
    for positives in (40, 0, 17, 1):
        x = np.random.default_rng(0).permutation(np.arange(40, dtype="f") - 39 + positives)
        squares, total = function(x)
        assert squares.tolist() == [k * k for k in range(positives, 0, -1)]
        assert total == squares.sum()


def test_the_commands_know_the_actual_size(level, cli):
    Path("p.mlir").write_text(POSITIVES.replace("LENGTH", "?"))
    assert "f32[2] = [9, 4]" in cli("run", "p.mlir", "[2,-1,3,0]", f"-O{level}")
    assert "identical" in cli("verify", "p.mlir", "[2,-1,3,0]", f"-O{level}")
    assert "cannot be traced" in cli("verify", "p.mlir", "--find-nan", status=1)


ROUNDED = """func.func @main(%x: tensor<2xf32>) -> tensor<?x?xi32 BOUNDS> {
  %shape = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xi64>
  %0 = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi64>) -> tensor<?x?xi32 BOUNDS>
  return %0 : tensor<?x?xi32 BOUNDS>
}"""


def test_a_computed_size_is_checked_against_its_bound(level):
    text = ROUNDED.replace("BOUNDS", ", #stablehlo.bounds<3, 5>")
    function = plait.compile(text, opt_level=level)
    for size in (6, -1, 2**32 + 1):
        with pytest.raises(plait.ExecutionError, match=r"the size size.1 = .* allows 0\.\.5"):
            function([2, size])
    assert function([2, 3])[0].tolist() == [[0, 1, 2]] * 2


def test_a_computed_size_needs_a_bound(level):
    text = ROUNDED.replace("BOUNDS", "")
    with pytest.raises(plait.CompileError, match="3:8: .*depends on data.* size.0=MIN..MAX"):
        plait.compile(text, opt_level=level)
    function = plait.compile(text, bounds={"size.0": (0, 4), "size.1": (1, 4)}, opt_level=level)
    assert function([1, 4])[0].tolist() == [[0, 1, 2, 3]]


def test_a_clamp_is_a_bound(level):
    text = """func.func @main(%x: tensor<1xf32>) -> tensor<?xi32> {
      %low = stablehlo.constant dense<1> : tensor<i32>
      %high = stablehlo.constant dense<4> : tensor<i32>
      %n = stablehlo.convert %x : (tensor<1xf32>) -> tensor<1xi32>
      %shape = stablehlo.clamp %low, %n, %high
          : (tensor<i32>, tensor<1xi32>, tensor<i32>) -> tensor<1xi32>
      %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      %1 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      %2 = stablehlo.add %0, %1 : tensor<?xi32>
      return %2 : tensor<?xi32>
    }"""
    function = plait.compile(text, opt_level=level)
    assert [function([x])[0].tolist() for x in (-9, 2, 99)] == [[0], [0, 2], [0, 2, 4, 6]]


@pytest.mark.parametrize("element", ["f32", "complex<f32>", "i1"])
def test_branches_give_different_sizes(level, element):
    text = f"""!t = tensor<?x2x{element}>
    func.func @main(%which: tensor<i32>, %x: !t, %y: !t) -> !t {{
      %0 = "stablehlo.case"(%which) ({{
        stablehlo.return %x : !t
      }}, {{
        %both = stablehlo.concatenate %x, %y, dim = 0 : (!t, !t) -> !t
        stablehlo.return %both : !t
      }}, {{
        stablehlo.return %y : !t
      }}) : (tensor<i32>) -> !t
      %1 = stablehlo.reverse %0, dims = [0] : !t
      return %1 : !t
    }}"""
    function = plait.compile(text, opt_level=level)
    dtype = {"f32": np.float32, "i1": bool}.get(element, np.complex64)
    for rows, more in ((3, 20), (0, 1), (9, 0)):
        x, y = ((np.arange(2 * n).reshape(n, 2) % 3).astype(dtype) for n in (rows, more))
        for which, expected in enumerate([x, np.concatenate([x, y]), y]):
            np.testing.assert_array_equal(function(which, x, y)[0], expected[::-1], strict=True)


LOOP = """!t = tensor<?xi32 BOUNDS>
func.func @main(%x: !t, %trips: tensor<i32>) -> !t {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %0:2 = stablehlo.while(%i = %zero, %list = %x) : tensor<i32>, !t
  cond {
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    STEP
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %next : tensor<i32>, !t
  }
  return %0#1 : !t
}"""
APPEND_SUM = f"""%sum = {SUM.format("%list", "%zero")} : (!t, tensor<i32>) -> tensor<i32>
    %last = stablehlo.reshape %sum : (tensor<i32>) -> tensor<1xi32>
    %next = stablehlo.concatenate %list, %last, dim = 0 : (!t, tensor<1xi32>) -> !t"""
DROP_FIRST = """%next = stablehlo.pad %list, %zero, low = [-1], high = [0], interior = [0]
      : (!t, tensor<i32>) -> !t"""


def test_a_size_grows_in_a_loop(level):
    text = LOOP.replace("STEP", APPEND_SUM)
    function = plait.compile(text.replace("BOUNDS", ", #stablehlo.bounds<6>"), opt_level=level)
    assert function([1, 2], 0)[0].tolist() == [1, 2]
    with pytest.raises(plait.ExecutionError, match=r"= 6; .* allows 0\.\.5"):
        function([1, 2], 5)
    assert function([1, 2], 4)[0].tolist() == [1, 2, 3, 6, 12, 24]

    with pytest.raises(plait.CompileError, match="grows in this loop.* size.0=MIN..MAX"):
        plait.compile(text.replace("BOUNDS", ""))
    function = plait.compile(text.replace("BOUNDS", ""), bounds={"size.0": (0, 300)})
    assert function([0] * 100, 200)[0].shape == (300,)


def test_a_size_that_shrinks_needs_no_bound(level):
    text = LOOP.replace("STEP", DROP_FIRST).replace("BOUNDS", "")
    function = plait.compile(text, opt_level=level)
    assert [function([1, 2, 3], k)[0].tolist() for k in (0, 2, 3)] == [[1, 2, 3], [3], []]
    with pytest.raises(plait.ExecutionError, match="size.1 = 0"):
        function([1, 2, 3], 4)


def test_a_limit_may_be_negative_in_a_branch_that_is_not_taken(level):
    """The size is at most len(x) - 1000. The buffers above its own must not slide down."""
    text = """!q = tensor<?xf32>
    !a = tensor<4000xf32>
    !c = tensor<100xf32>
    !f = tensor<f32>
    func.func @main(%x: !q, %a: !a, %c: !c, %k: !f, %which: tensor<i32>) -> (!a, !c) {
      %zero = stablehlo.constant dense<0.0> : !f
      %zeros = stablehlo.constant dense<0.0> : tensor<1000xf32>
      %start = stablehlo.constant dense<0> : tensor<i32>
      %a2 = stablehlo.sqrt %a : !a
      %c2 = stablehlo.sqrt %c : !c
      %shift = "stablehlo.case"(%which) ({ stablehlo.return %zero : !f }, {
        %n = stablehlo.convert %k : (!f) -> tensor<i32>
        %some = stablehlo.set_dimension_size %a2, %n, dim = 0 : (!a, tensor<i32>) -> !q
        %bent = stablehlo.tanh %some : !q
        %inner = "stablehlo.case"(%n) ({
          %0 = stablehlo.dot %bent, %bent : (!q, !q) -> !f
          stablehlo.return %0 : !f
        }, {
          %0 = stablehlo.concatenate %bent, %zeros, dim = 0 : (!q, tensor<1000xf32>) -> !q
          %1 = stablehlo.dynamic_update_slice %x, %0, %start : (!q, !q, tensor<i32>) -> !q
          %2 = stablehlo.dot %1, %1 : (!q, !q) -> !f
          stablehlo.return %2 : !f
        }) : (tensor<i32>) -> !f
        %square = stablehlo.dot %c2, %c2 : (!c, !c) -> !f
        %sum = stablehlo.add %inner, %square : !f
        stablehlo.return %sum : !f
      }) : (tensor<i32>) -> !f
      %a3 = chlo.broadcast_add %a2, %shift : (!a, !f) -> !a
      %c3 = chlo.broadcast_add %c2, %shift : (!c, !f) -> !c
      return %a3, %c3 : !a, !c
    }"""
    function = plait.compile(text, bounds={"arg0.0": (1, 3000)}, opt_level=level)
    for length in (3000, 500, 300, 1):
        a, c = function([0] * length, [4] * 4000, [9] * 100, 0, 0)
        assert (a == 2).all() and (c == 3).all()


def test_the_promise_holds_where_a_size_is_never_computed(level):
    """The branch would need len(x) <= 16."""
    text = """!q = tensor<?xf32>
    !r = tensor<16xf32>
    func.func @main(%x: !q, %y: tensor<8xf32>, %k: tensor<f32>, %which: tensor<i32>)
        -> (tensor<f32>, !r) {
      %zeros = stablehlo.constant dense<0.0> : !r
      %start = stablehlo.constant dense<0> : tensor<i32>
      %sorted = "stablehlo.sort"(%x) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %before = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %before : tensor<i1>
      }) {dimension = 0 : i64} : (!q) -> !q
      %dot = stablehlo.dot %sorted, %x : (!q, !q) -> tensor<f32>
      %chosen = "stablehlo.case"(%which) ({ stablehlo.return %zeros : !r }, {
        %n = stablehlo.convert %k : (tensor<f32>) -> tensor<i32>
        %0 = stablehlo.set_dimension_size %y, %n, dim = 0 : (tensor<8xf32>, tensor<i32>) -> !q
        %1 = stablehlo.concatenate %0, %x, dim = 0 : (!q, !q) -> !q
        %2 = stablehlo.dynamic_update_slice %zeros, %1, %start : (!r, !q, tensor<i32>) -> !r
        stablehlo.return %2 : !r
      }) : (tensor<i32>) -> !r
      return %dot, %chosen : tensor<f32>, !r
    }"""
    function = plait.compile(text, bounds={"arg0.0": (1, 50_000)}, opt_level=level)
    assert function(np.ones(50_000, np.float32), [0] * 8, 0, 0)[0] == 50_000
    assert 200_000 <= function.idle_scratch_bytes <= function.scratch_bytes


def test_a_branch_guards_a_size(level):
    text = f"""func.func @main(%x: tensor<3xf32>, %k: tensor<i32>) -> tensor<f32> {{
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %none = stablehlo.constant dense<0> : tensor<i32>
      %is_size = stablehlo.compare GE, %k, %none : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %0 = "stablehlo.if"(%is_size) ({{
        %1 = stablehlo.set_dimension_size %x, %k, dim = 0
            : (tensor<3xf32>, tensor<i32>) -> tensor<?xf32>
        %2 = {SUM.format("%1", "%zero")} : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
        stablehlo.return %2 : tensor<f32>
      }}, {{ stablehlo.return %zero : tensor<f32> }}) : (tensor<i1>) -> tensor<f32>
      return %0 : tensor<f32>
    }}"""
    function = plait.compile(text, opt_level=level)
    assert [function([1, 2, 4], k)[0] for k in (2, -1, 3)] == [3, 0, 7]


LIMITED = {
    "count": f"""%is = stablehlo.compare EQ, %x, %x : (!q, !q) -> tensor<?xi1>
        %ones = stablehlo.convert %is : (tensor<?xi1>) -> tensor<?xi32>
        %n = {SUM.format("%ones", "%zero")} : (tensor<?xi32>, !i) -> !i""",
    "minimum": """%length = stablehlo.get_dimension_size %x, dim = 0 : (!q) -> !i
        %dot = stablehlo.dot %x, %x : (!q, !q) -> tensor<f32>
        %k = stablehlo.convert %dot : (tensor<f32>) -> !i
        %n = stablehlo.minimum %k, %length : !i""",
    "product": """%n = stablehlo.reduce(%shape init: %one) applies stablehlo.multiply
        across dimensions = [0] : (tensor<2xi32>, !i) -> !i""",
    "shift": """%first = stablehlo.slice %shape [0:1] : (tensor<2xi32>) -> tensor<1xi32>
        %k = stablehlo.reshape %first : (tensor<1xi32>) -> !i
        %n = stablehlo.shift_left %one, %k : !i""",
}


@pytest.mark.parametrize("name", LIMITED)
def test_declared_ranges_limit_a_computed_size(level, name):
    text = f"""!q = tensor<?xf32>
    !i = tensor<i32>
    func.func @main(%x: !q, %shape: tensor<2xi32>) -> tensor<?xi32> {{
      %zero = stablehlo.constant dense<0> : !i
      %one = stablehlo.constant dense<1> : !i
      {LIMITED[name]}
      %list = stablehlo.reshape %n : (!i) -> tensor<1xi32>
      %0 = stablehlo.dynamic_iota %list, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }}"""
    bounds = {"arg0.0": (1, 8), "arg1.0": (1, 3), "arg1.1": (1, 4)}
    function = plait.compile(text, bounds=bounds, opt_level=level)
    assert function([2] * 4, [2, 2])[0].tolist() == [0, 1, 2, 3]
    assert len(function([2] * 8, [3, 4])[0]) == (12 if name == "product" else 8)


def test_a_namesake_may_decide_its_shape(level):
    fixed = """func.func @main(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<f32>) {
      %0 = stablehlo.reshape %x : (tensor<1xf32>) -> tensor<f32>
      return %x, %0 : tensor<1xf32>, tensor<f32>
    }"""
    function = plait.compile([fixed, POSITIVES.replace("LENGTH", "3")], opt_level=level)
    assert [function(x)[0].tolist() for x in ([-5], [2, -1, 3])] == [[-5], [9, 4]]


def test_a_results_attribute_is_a_bound(level):
    bounds = "{plan.shape_bounds = #plan.bounds<shape, [1, 1], [3, 5]>}"
    text = ROUNDED.replace("tensor<?x?xi32 BOUNDS> {", f"(tensor<?x?xi32> {bounds}) {{")
    function = plait.compile(text.replace("BOUNDS", ""), opt_level=level)
    assert function([1, 5])[0].tolist() == [[0, 1, 2, 3, 4]]
    with pytest.raises(plait.ExecutionError, match=r"size.0 = 4; .* allows 1\.\.3"):
        function([4, 5])


@pytest.mark.parametrize(
    "first, test, step, counts",
    [
        ("%zero", "LT, %i, %m", "add %i, %two", range(0, 7, 2)),
        ("%zero", "GE, %m, %i", "add %two, %i", range(0, 8, 2)),
        ("%n", "GT, %i, %two", "subtract %i, %two", range(7, 2, -2)),
    ],
)
def test_a_loops_counter_is_a_size(level, first, test, step, counts):
    text = f"""!i = tensor<i32>
    func.func @main(%x: tensor<f32>) -> !i {{
      %zero = stablehlo.constant dense<0> : !i
      %two = stablehlo.constant dense<2> : !i
      %most = stablehlo.constant dense<100> : !i
      %k = stablehlo.convert %x : (tensor<f32>) -> !i
      %n = stablehlo.minimum %k, %most : !i
      %0:3 = stablehlo.while(%i = {first}, %m = %n, %total = %zero) : !i, !i, !i
      cond {{
        %more = stablehlo.compare {test} : (!i, !i) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        %list = stablehlo.reshape %i : (!i) -> tensor<1xi32>
        %all = stablehlo.dynamic_iota %list, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
        %sum = {SUM.format("%all", "%total")} : (tensor<?xi32>, !i) -> !i
        %j = stablehlo.{step} : !i
        stablehlo.return %j, %m, %sum : !i, !i, !i
      }}
      return %0#2 : !i
    }}"""
    assert plait.compile(text, opt_level=level)(7) == (sum(sum(range(i)) for i in counts),)


@pytest.mark.parametrize("op, expected", [("divide", [4, 12, 0]), ("remainder", [0, 0, 12])])
def test_a_quotient_is_no_larger_than_its_dividend(level, op, expected):
    text = f"""!i = tensor<1xi32>
    func.func @main(%x: tensor<1xf32>) -> tensor<?xi32> {{
      %twelve = stablehlo.constant dense<12> : !i
      %k = stablehlo.convert %x : (tensor<1xf32>) -> !i
      %n = stablehlo.{op} %twelve, %k : !i
      %0 = stablehlo.dynamic_iota %n, dim = 0 : (!i) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }}"""
    function = plait.compile(text, opt_level=level)
    assert [len(function([k])[0]) for k in (3, 1, 99)] == expected


def test_an_assertion_on_data_is_checked_while_running(level):
    text = """!f = tensor<f32>
    func.func @main(%x: !f, %limit: !f) -> !f {
      %ok = stablehlo.compare LT, %x, %limit : (!f, !f) -> tensor<i1>
      stablehlo.custom_call @shape_assertion(%ok, %x, %limit)
          {has_side_effect = true, error_message = "{0} is not below {1}"}
          : (tensor<i1>, !f, !f) -> ()
      return %x : !f
    }"""
    function = plait.compile(text, opt_level=level)
    assert function(1, 2) == (1,)
    with pytest.raises(plait.ExecutionError, match="3.0 is not below 2.0"):
        function(3, 2)
