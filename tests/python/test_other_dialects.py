"""The ops of other dialects that torch-mlir mixes into StableHLO."""

import itertools

import numpy as np
import pytest

import plait


def run_each(lines, element, *arguments):
    """Each line is an op on %a and %b, with its result's element type."""
    types = [f"tensor<?x{result}>" for _, result in lines]
    body = "\n".join(
        f"%{i} = {op} : !t" + (f" to {type}" if "," not in op and result != element else "")
        for i, ((op, result), type) in enumerate(zip(lines, types))
    )
    text = f"""!t = tensor<?x{element}>
    func.func @main(%a: !t, %b: !t) -> ({", ".join(types)}) {{
      {body}
      return {", ".join(f"%{i}" for i in range(len(lines)))} : {", ".join(types)}
    }}"""
    return plait.compile(text)(*arguments)


def check(cases, element, a, b):
    results = run_each([(op, result) for op, (result, _) in cases.items()], element, a, b)
    for (op, (_, want)), got in zip(cases.items(), results):
        np.testing.assert_allclose(got, want.astype(got.dtype), rtol=1e-6, err_msg=op)


def pairs(values, dtype):
    return np.array(list(itertools.product(values, values)), dtype).T


def test_integers():
    a, b = pairs([-100, -7, -1, 1, 2, 7, 100], np.int8)
    u, v = a.view(np.uint8), b.view(np.uint8)
    binary = dict(addi=a + b, subi=a - b, muli=a * b, andi=a & b, ori=a | b, xori=a ^ b)
    binary |= dict(divsi=np.trunc(a / b), divui=u // v, floordivsi=a // b)
    binary |= dict(remsi=np.fmod(a, b), remui=u % v)
    binary |= dict(maxsi=np.maximum(a, b), maxui=np.maximum(u, v))
    binary |= dict(minsi=np.minimum(a, b), minui=np.minimum(u, v))
    tests = dict(eq=a == b, ne=a != b, slt=a < b, sle=a <= b, sgt=a > b, sge=a >= b)
    tests |= dict(ult=u < v, ule=u <= v, ugt=u > v, uge=u >= v)
    cases = {f"arith.{name} %a, %b": ("i8", want) for name, want in binary.items()}
    cases |= {f"arith.cmpi {name}, %a, %b": ("i1", want) for name, want in tests.items()}
    cases |= {"arith.extsi %a": ("i32", a), "arith.extui %a": ("i32", u)}
    cases |= {"arith.sitofp %a": ("f32", a), "arith.uitofp %a": ("f32", u)}
    cases |= {"arith.index_cast %a": ("index", a), "arith.index_castui %a": ("index", u)}
    cases |= {"math.absi %a": ("i8", abs(a)), "math.ctpop %a": ("i8", np.bitwise_count(u))}
    check(cases, "i8", a, b)

    by = b % 8
    shifts = dict(shli=a << by, shrsi=a >> by, shrui=u >> by.view(np.uint8))
    check({f"arith.{name} %a, %b": ("i8", want) for name, want in shifts.items()}, "i8", a, by)


def test_comparisons_of_floats():
    a, b = pairs([-1, 2, np.inf, np.nan], np.float32)
    unordered = np.isnan(a) | np.isnan(b)
    relations = dict(eq=a == b, gt=a > b, ge=a >= b, lt=a < b, le=a <= b, ne=a != b)
    tests = {"o" + name: want & ~unordered for name, want in relations.items()}
    tests |= {"u" + name: want | unordered for name, want in relations.items()}
    tests |= dict(ord=~unordered, uno=unordered, true=np.ones(16), false=np.zeros(16))
    check({f"arith.cmpf {name}, %a, %b": ("i1", x) for name, x in tests.items()}, "f32", a, b)


def test_floats():
    a, b = pairs([0.25, 1.5, 2.5, 7], np.float32)
    binary = {"arith.addf": a + b, "arith.subf": a - b, "arith.mulf": a * b, "arith.divf": a / b}
    binary |= {"arith.remf": a % b, "math.powf": a**b, "math.atan2": np.arctan2(a, b)}
    binary |= {"arith.maximumf": np.maximum(a, b), "arith.minimumf": np.minimum(a, b)}
    same = "ceil floor sqrt cbrt exp expm1 exp2 log log1p log2 sin cos tan tanh".split()
    unary = {name: getattr(np, name)(a) for name in same}
    unary |= dict(absf=a, rsqrt=a**-0.5, round=np.floor(a + 0.5), roundeven=np.rint(a))
    cases = {f"{name} %a, %b": ("f32", want) for name, want in binary.items()}
    cases |= {f"math.{name} %a": ("f32", want) for name, want in unary.items()}
    cases |= {"arith.negf %a": ("f32", -a), "math.fma %a, %b, %a": ("f32", a * b + a)}
    cases |= {"arith.extf %a": ("f64", a), "arith.truncf %a": ("f16", a)}
    cases |= {"arith.fptosi %a": ("i32", a), "arith.fptoui %a": ("i8", a)}
    check(cases, "f32", a, b)


BROADCAST = """!x = tensor<?x?xf32>
func.func @main(%x: !x, %y: tensor<?xf32>, %scale: f32) -> (tensor<?xf32>, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %length = tensor.dim %y, %zero : tensor<?xf32>
  %as_column = tensor.from_elements %length, %one : tensor<2xindex>
  %column = stablehlo.dynamic_reshape %y, %as_column : (tensor<?xf32>, tensor<2xindex>) -> !x
  %0 = shape.shape_of %x : !x -> tensor<2xindex>
  %1 = shape.shape_of %column : !x -> tensor<2xindex>
  %witness = shape.cstr_broadcastable %0, %1 : tensor<2xindex>, tensor<2xindex>
  %sum = shape.assuming %witness -> (!x) {
    %loose = shape.broadcast %1, %0 : tensor<2xindex>, tensor<2xindex> -> tensor<?xindex>
    %shape = tensor.cast %loose : tensor<?xindex> to tensor<2xindex>
    %a = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [0, 1] : (!x, tensor<2xindex>) -> !x
    %b = stablehlo.dynamic_broadcast_in_dim %column, %shape, dims = [0, 1]
      : (!x, tensor<2xindex>) -> !x
    %both = stablehlo.add %a, %b : !x
    shape.assuming_yield %both : !x
  }
  %count = shape.num_elements %0 : tensor<2xindex> -> index
  %as_list = tensor.from_elements %count : tensor<1xindex>
  %flat = stablehlo.dynamic_reshape %sum, %as_list : (!x, tensor<1xindex>) -> tensor<?xf32>
  %factor = tensor.from_elements %scale : tensor<f32>
  %factors = stablehlo.dynamic_broadcast_in_dim %factor, %as_list, dims = []
    : (tensor<f32>, tensor<1xindex>) -> tensor<?xf32>
  %scaled = stablehlo.multiply %flat, %factors : tensor<?xf32>
  %columns = tensor.extract %0[%one] : tensor<2xindex>
  return %scaled, %columns : tensor<?xf32>, index
}"""


@pytest.mark.parametrize("level", [0, 2])
def test_shapes(level):
    function = plait.compile(BROADCAST, opt_level=level)
    assert len(function.bounds) == 2
    for rows, columns in (3, 4), (1, 1), (0, 2):
        x = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
        y = np.arange(rows, dtype=np.float32)
        scaled, count = function(x, y, 2.0)
        np.testing.assert_array_equal(scaled, 2 * (x + y[:, None]).ravel(), strict=True)
        assert count == columns


def test_elements_at_indices_from_data():
    text = """func.func @main(%x: tensor<?x3xi32>, %i: i64) -> (i32, index, tensor<?x3xi32>) {
      %index = arith.index_cast %i : i64 to index
      %rank = tensor.rank %x : tensor<?x3xi32>
      %element = tensor.extract %x[%index, %rank] : tensor<?x3xi32>
      %size = tensor.dim %x, %index : tensor<?x3xi32>
      %blank = tensor.empty(%rank) : tensor<?x3xi32>
      return %element, %size, %blank : i32, index, tensor<?x3xi32>
    }"""
    element, size, blank = plait.compile(text)(np.arange(12, dtype=np.int32).reshape(4, 3), 1)
    assert (element, size, blank.shape) == (5, 3, (2, 3))


def test_constraints_are_checked_on_entry():
    text = """func.func @main(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
      %0 = shape.shape_of %x : tensor<?x?xf32> -> tensor<2xindex>
      %1 = shape.shape_of %y : tensor<?x?xf32> -> tensor<2xindex>
      %equal = shape.cstr_eq %0, %1 : tensor<2xindex>, tensor<2xindex>
      %count = shape.num_elements %0 : tensor<2xindex> -> index
      %limit = arith.constant 10 : index
      %is_small = arith.cmpi ult, %count, %limit : index
      %small = shape.cstr_require %is_small, "too many elements"
      %both = shape.assuming_all %equal, %small
      return %x : tensor<?x?xf32>
    }"""
    function = plait.compile(text)
    x = np.ones((3, 4), np.float32)
    assert function(x[:2], x[:2])[0].shape == (2, 4)
    with pytest.raises(plait.ArgumentError, match="argument 1 has size 1 in dimension 0"):
        function(x[:2], x[:1])
    with pytest.raises(plait.ArgumentError, match="too many elements"):
        function(x, x)
