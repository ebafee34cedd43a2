"""Collectives that JAX does not write, on four ranks, against NumPy.

A program for replicas takes and gives arrays with a row for each rank.
"""

import functools

import ml_dtypes
import numpy as np
import pytest
import ranks
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects import stablehlo

import plait

#: By name: the program, its arguments, and its results or a part of its error.
CASES = {}
ALL = "replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>"
TOKEN = "!stablehlo.token"
RANDOM = np.random.default_rng(0)


def module(arguments, results, body, grid="mhlo.num_replicas = 4 : i32"):
    return f"""module attributes {{{grid}}} {{
      func.func @main({arguments}) -> ({results}) {{ {body} }} }}"""


def table(name, rows):
    return f"{name} = dense<{rows}> : tensor<{len(rows)}x{len(rows[0])}xi64>"


def region(element, body):
    scalar = f"tensor<{element}>"
    if " " not in body:
        body = f"%c = stablehlo.{body} %a, %b : T"
    text = f"({{ ^bb0(%a: T, %b: T): {body} \n stablehlo.return %c : T }})"
    return (
        text.replace(": T", f": {scalar}").replace("(T", f"({scalar}").replace(", T", f", {scalar}")
    )


def one_op(name, op, given, result, x, expected, **grid):
    body = f"%y = {op} : (tensor<{given}>) -> tensor<{result}> \n return %y : tensor<{result}>"
    text = module(f"%x: tensor<{given}>", f"tensor<{result}>", body, **grid)
    CASES[name] = text, [x], expected if isinstance(expected, str) else [expected]


def small(*shape, dtype=np.int32):
    return RANDOM.integers(0, 4, shape).astype(dtype)


# Combiners.

#: The first that is not zero: associative, but not commutative.
FIRST = """%zero = stablehlo.constant dense<0> : T
  %empty = stablehlo.compare EQ, %a, %zero : (T, T) -> tensor<i1>
  %c = stablehlo.select %empty, %b, %a : tensor<i1>, T"""
GCD = """%zero = stablehlo.constant dense<0> : T
  %c, %rest = stablehlo.while(%p = %a, %q = %b) : T, T cond {
    %more = stablehlo.compare NE, %q, %zero : (T, T) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %r = stablehlo.remainder %p, %q : T
    stablehlo.return %q, %r : T, T
  }"""
WITH_NAN = np.where(small(4, 40) == 0, np.nan, small(4, 40)).astype(np.float32)


def first(a, b):
    return np.where(a == 0, b, a)


for name, (element, body, combine, x) in {
    "product": ("f64", "multiply", np.multiply, small(4, 40, dtype=np.float64)),
    "complex product": ("complex<f32>", "multiply", np.multiply, small(4, 8, dtype="F") + 1j),
    "xor": ("ui16", "xor", np.bitwise_xor, small(4, 40, dtype=np.uint16)),
    "and": ("i1", "and", np.logical_and, small(4, 40, dtype=bool)),
    "sum of booleans": ("i1", "add", np.logical_or, small(4, 40) == 0),
    "NaN": ("f32", "maximum", np.maximum, WITH_NAN),
    "four bits": ("i4", "add", np.add, small(4, 40, dtype=ml_dtypes.int4)),
    "eight bits": ("f8E4M3FN", "add", np.add, small(4, 40, dtype=ml_dtypes.float8_e4m3fn)),
    "in order": ("i32", FIRST, first, small(4, 40)),
    "in order and long": ("i32", FIRST, first, small(4, 100_004)),
    "a loop": ("i32", GCD, np.gcd, 6 * small(4, 40)),
}.items():
    kind, total = f"{x.shape[1]}x{element}", functools.reduce(combine, x)
    op = f'"stablehlo.all_reduce"(%x) {region(element, body)} {{{ALL}}}'
    one_op(f"all_reduce: {name}", op, kind, kind, x, np.stack([total] * 4))
    op = f'"stablehlo.reduce_scatter"(%x) {region(element, body)} {{{ALL}, scatter_dimension = 0}}'
    one_op(
        f"reduce_scatter: {name}", op, kind, f"{x.shape[1] // 4}x{element}", x, total.reshape(4, -1)
    )

for length in 5, 100_001:
    X, KIND = small(4, length), f"{length}xi32"
    RAGGED = table("replica_groups", [[3, 0, 2], [1, -1, -1]])
    for body, combine in ("add", np.add), (FIRST, first):
        total = functools.reduce(combine, X[[3, 0, 2]])
        op = f'"stablehlo.all_reduce"(%x) {region("i32", body)} {{{RAGGED}}}'
        one_op(
            f"ragged: {combine.__name__} {length}",
            op,
            KIND,
            KIND,
            X,
            np.stack([total, X[1], total, total]),
        )
    op = f'"stablehlo.all_reduce"(%x) {region("i32", FIRST)} {{{ALL}}}'
    one_op(f"uneven: {length}", op, KIND, KIND, X, np.stack([functools.reduce(first, X)] * 4))
    op = f'"stablehlo.collective_broadcast"(%x) {{{table("replica_groups", [[2, 0, 3]])}}}'
    one_op(f"broadcast: {length}", op, KIND, KIND, X, X[[2]] * np.int32([[1], [0], [1], [1]]))

X = small(4, 5)
op = f'"stablehlo.all_reduce"(%x) {region("i64", "add")} {{{ALL}}}'
one_op("wider", op, "5xi32", "5xi64", X + 2**30, np.stack([X.sum(0) + 2**32] * 4))
op = f'"stablehlo.cross-replica-sum"(%x) {{{ALL}}}'
one_op("legacy, and no stated count", op, "5xi32", "5xi32", X, 0 * X + X.sum(0, dtype="i"), grid="")
PAIRS = table("replica_groups", [[1, 0], [2, 3]])
op = f'"stablehlo.collective_reduce"(%x) {region("i32", "add")} {{{PAIRS}}}'
one_op("reduce", op, "5xi32", "5xi32", X, np.stack([0 * X[0], X[0] + X[1], X[2] + X[3], 0 * X[0]]))
QUANTIZED = "!quant.uniform<i8:f32, 0.5>"
op = f'"stablehlo.all_reduce"(%x) {region(QUANTIZED, "add")} {{{ALL}}}'
one_op(
    "quantized",
    op,
    f"5x{QUANTIZED}",
    f"5x{QUANTIZED}",
    X.astype("b"),
    (0 * X + X.sum(0)).astype("b"),
)

# What ids stand for, among two replicas of two partitions.

GRID = "mhlo.num_replicas = 2 : i32, mhlo.num_partitions = 2 : i32"
CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"
IDS, BOTH = np.arange(4, dtype=np.int32)[:, None], table("replica_groups", [[1, 0]])
for name, (attributes, expected) in {
    "replicas": (BOTH, [[2, 0], [3, 1]] * 2),
    "replicas of all partitions": (f"{BOTH}, {CHANNEL}", [[2, 0, 3, 1]] * 4),
    "ranks": (
        f"{table('replica_groups', [[3, 0], [1, 2]])}, {CHANNEL}, use_global_device_ids",
        [[3, 0], [1, 2], [1, 2], [3, 0]],
    ),
}.items():
    op = f'"stablehlo.all_gather"(%x) {{all_gather_dim = 0, {attributes}}}'
    one_op(name, op, "1xi32", f"{len(expected[0])}xi32", IDS, np.int32(expected), grid=GRID)
op = f'"stablehlo.collective_permute"(%x) {{{table("source_target_pairs", [[1, 0]])}, {CHANNEL}}}'
one_op("partitions", op, "1xi32", "1xi32", IDS, np.int32([[1], [0], [3], [0]]), grid=GRID)
CASES["ids"] = (
    module(
        "",
        "tensor<ui32>, tensor<ui32>",
        """%r = stablehlo.replica_id : tensor<ui32>
           %p = stablehlo.partition_id : tensor<ui32>
           return %r, %p : tensor<ui32>, tensor<ui32>""",
        GRID,
    ),
    [],
    [np.uint32([0, 0, 1, 1]), np.uint32([0, 1, 0, 1])],
)

# Roots, futures and branches.

V = "tensor<5xi32>"
ROOTED = module(
    f"%x: {V}, %y: {V}, %roots: tensor<2xi32>",
    f"{V}, {V}",
    f"""%r:2 = "stablehlo.collective_broadcast"(%x, %y, %roots) {{{ALL}, has_dynamic_root}}
          : ({V}, {V}, tensor<2xi32>) -> ({V}, {V})
        return %r#0, %r#1 : {V}, {V}""",
)
CASES["roots"] = ROOTED, [X, -X, np.int32([[3, 1]] * 4)], [X[[3] * 4], -X[[1] * 4]]
CASES["no such root"] = (
    ROOTED,
    [X, X, np.int32([[0, 4]] * 4)],
    "the root of a broadcast is 4, but its group has the positions 0..3",
)
SUM = f'"stablehlo.all_reduce"(%v) {region("i32", "add")} {{{ALL}}} : ({V}) -> {V}'
CASES["future"] = (
    module(
        f"%x: {V}",
        V,
        f"""%f = "stablehlo.async_start"(%x) ({{ ^bb0(%v: {V}):
              %s = {SUM}
              stablehlo.return %s : {V}
            }}) : ({V}) -> !stablehlo.future<{V}>
            %y = "stablehlo.async_done"(%f) : (!stablehlo.future<{V}>) -> {V}
            return %y : {V}""",
    ),
    [X],
    [0 * X + X.sum(0, dtype="i")],
)
# One branch's sums could travel together, but not the other's.
CASES["different branches"] = (
    module(
        f"%v: {V}, %which: tensor<i32>",
        V,
        f"""%y = "stablehlo.case"(%which) ({{
              %s = {SUM}
              %n = stablehlo.negate %v : {V}
              %t = {SUM.replace("%v", "%n")}
              %u = stablehlo.subtract %s, %t : {V}
              stablehlo.return %u : {V}
            }}, {{
              %s = {SUM}
              %t = {SUM.replace("%v", "%s")}
              stablehlo.return %t : {V}
            }}) : (tensor<i32>) -> {V}
            return %y : {V}""",
    ),
    [X, np.int32([0, 1, 0, 0])],
    # The second sum has -X of three ranks, and the first sum from the other.
    [np.stack([X.sum(0, dtype="i") - X[1], X[1]])[[0, 1, 0, 0]]],
)

# Sends.


def send(kind, pairs, value="%x"):
    return f""""stablehlo.send"({value}, %token)
      {{{table("source_target_pairs", pairs)}, {CHANNEL}}} : (tensor<{kind}>, {TOKEN}) -> {TOKEN}"""


def recv(kind, pairs):
    return f""""stablehlo.recv"(%token) {{{table("source_target_pairs", pairs)}, {CHANNEL}}}
      : ({TOKEN}) -> (tensor<{kind}>, {TOKEN})"""


def with_token(given, result, body):
    body = f"%token = stablehlo.after_all : {TOKEN} \n {body} \n return %y#0 : tensor<{result}>"
    return module(
        f"%x: tensor<{given}>", f"tensor<{result}>", body, "mhlo.num_partitions = 4 : i32"
    )


def thrice(kind, body):
    return f"""%zero = stablehlo.constant dense<0> : tensor<i32>
      %y:2 = stablehlo.while(%v = %x, %i = %zero) : tensor<{kind}>, tensor<i32> cond {{
        %three = stablehlo.constant dense<3> : tensor<i32>
        %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        {body}
        %one = stablehlo.constant dense<1> : tensor<i32>
        %j = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %next#0, %j : tensor<{kind}>, tensor<i32>
      }}"""


RING, CHAIN = [[0, 1], [1, 2], [2, 3], [3, 0]], [[0, 1], [1, 2]]
for length in 5, 300_000:
    rows, kind = small(4, length), f"{length}xi32"
    body = thrice(kind, f"%sent = {send(kind, RING, '%v')} \n %next:2 = {recv(kind, RING)}")
    CASES[f"ring: {length}"] = with_token(kind, kind, body), [rows], [np.roll(rows, 3, axis=0)]
    body = f"""%n = stablehlo.negate %x : tensor<{kind}>
      %s = {send(kind, CHAIN)} \n %t = {send(kind, CHAIN, "%n")}
      %first:2 = {recv(kind, CHAIN)} \n %y:2 = {recv(kind, CHAIN)}"""
    expected = np.roll(-rows, 1, axis=0) * np.int32([[0], [1], [1], [0]])
    CASES[f"two sends in order: {length}"] = with_token(kind, kind, body), [rows], [expected]
    body = f"%s = {send(kind, CHAIN)} \n %y = stablehlo.negate %x : tensor<{kind}>"
    message = "the program sent 2 messages that no rank received"
    CASES[f"never received: {length}"] = with_token(kind, kind, body), [rows], message
for length, message in (6, "has sent less than the 24 bytes"), (4, "truncated"):
    body = f"%s = {send('5xi32', RING)} \n %y:2 = {recv(f'{length}xi32', RING)}"
    CASES[f"received as {length}"] = with_token("5xi32", f"{length}xi32", body), [X], message

# Sizes that depend on data.

BOUNDED = "tensor<?xi32, #stablehlo.bounds<5>>"
SHORTENED = module(
    f"%x: {V}, %sizes: tensor<?xi32>",
    "tensor<i32>",
    f"""%zero = stablehlo.constant dense<0> : tensor<i32>
        %n = stablehlo.reduce(%sizes init: %zero) applies stablehlo.add across dimensions = [0]
          : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
        %v = stablehlo.set_dimension_size %x, %n, dim = 0 : ({V}, tensor<i32>) -> {BOUNDED}
        %s = {SUM.replace(V, BOUNDED)}
        %y = stablehlo.reduce(%s init: %zero) applies stablehlo.add across dimensions = [0]
          : ({BOUNDED}, tensor<i32>) -> tensor<i32>
        return %y : tensor<i32>""",
)
CASES["equal sizes"] = SHORTENED, [X, np.int32([[3]] * 4)], [np.int32([X[:, :3].sum()] * 4)]
CASES["unequal sizes"] = SHORTENED, [X, IDS + 1], "bring from 4 to 16 bytes, but must bring equally"

# Meshes and shardings that JAX seldom writes.


def manual(mesh, ins, outs, whole, shard, body="%y = stablehlo.negate %v : S", result=None):
    whole, shard, result = (f"tensor<{x}xi32>" for x in (whole, shard, result or whole))
    return f"""sdy.mesh @mesh = {mesh}
      func.func @main(%x: {whole}) -> {result} {{
        %r = sdy.manual_computation(%x) in_shardings=[<@mesh, {ins}>]
            out_shardings=[<@mesh, {outs}>] manual_axes={{"x"}} (%v: {shard}) {{
          {body.replace(": S", f": {shard}")}
          sdy.return %y : {shard}
        }} : ({whole}) -> {result}
        return %r : {result}
      }}"""


ADD_ID = """%id = stablehlo.partition_id : tensor<ui32>
  %signed = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
  %ids = stablehlo.reshape %signed : (tensor<i32>) -> tensor<1xi32>
  %y = stablehlo.add %v, %ids : S"""
TENS, SPLIT = np.int32([10, 20, 30, 40]), '[{"x"}]'
text = manual('<["x"=4], device_ids=[2, 0, 3, 1]>', SPLIT, SPLIT, 4, 1, ADD_ID)
CASES["device ids"] = text, [TENS], [TENS + np.int32([2, 0, 3, 1])]
text = manual('<["x"=4]>', '[{"x":(2)2}]', '[{"x":(2)2, "x":(1)2}]', 2, 1, ADD_ID, 4)
CASES["parts of an axis"] = text, [TENS[:2]], [np.int32([10, 12, 21, 23])]
TERMS = '[{}], unreduced={"x"}'
CASES["unreduced result"] = (
    manual('<["x"=4]>', SPLIT, TERMS, 4, 1, result=1),
    [TENS],
    [np.int32([-100])],
)
CASES["unreduced argument"] = manual('<["x"=4]>', TERMS, TERMS, 4, 4), [TENS], [-TENS]

HALVES = """replica_groups = #stablehlo.replica_group_mesh_axes<
  mesh = #stablehlo.mesh<axes = [#stablehlo.mesh_axis<name = "x", size = 4>],
    device_ids = dense<[3, 2, 1, 0]> : tensor<4xi64>>,
  axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>]>"""
op = f'"stablehlo.all_gather"(%x) {{all_gather_dim = 0, {HALVES}}}'
one_op("groups along part of an axis", op, "1xi32", "2xi32", IDS, np.int32([[2, 0], [3, 1]] * 2))


def as_bytecode(text):
    parsed = ir.Module.parse(text, make_ir_context())
    return stablehlo.serialize_portable_artifact(parsed, stablehlo.get_current_version(), True)


for name in "device ids", "parts of an axis", "unreduced result", "groups along part of an axis":
    text, *rest = CASES[name]
    CASES[f"{name}, as bytecode"] = functools.partial(as_bytecode, text), *rest


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """One job runs them all, so each error is followed by calls that must still work."""
    folder, calls = tmp_path_factory.mktemp("collectives"), []
    for number, (program, arguments, _) in enumerate(CASES.values()):
        plait.compile(program() if callable(program) else program).save(folder / str(number))
        calls.append((folder / str(number), arguments))
    return dict(zip(CASES, zip(*ranks.on_ranks(4, ranks.call_files, calls))))


@pytest.mark.parametrize("name", CASES)
def test_every_rank_gets(name, outcomes):
    *_, expected = CASES[name]
    for outcome in outcomes[name]:
        if isinstance(expected, str):
            assert isinstance(outcome, plait.ExecutionError) and expected in str(outcome), outcome
            continue
        assert isinstance(outcome, tuple), outcome
        for result, wanted in zip(outcome, expected, strict=True):
            np.testing.assert_array_equal(result, wanted, strict=True)
