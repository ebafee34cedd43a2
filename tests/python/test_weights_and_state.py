"""Weights by name, state in a session, and several functions in one file."""

import io
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from exporting import export, spec
from safetensors.numpy import save, save_file

import plait


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def layer(params, x):
    return jnp.tanh(x @ params["dense"]["kernel"] + params["dense"]["bias"])


def weights(seed=0):
    return {"dense.kernel": normal(64, 48, seed=seed), "dense.bias": normal(48, seed=seed)}


def nested(flat):
    return {"dense": {name.split(".")[1]: array for name, array in flat.items()}}


@pytest.fixture(scope="module")
def model():
    return export(layer, nested(weights()), "n, 64")


@pytest.fixture(params=["compile", "load"])
def bind(request, model, cli):
    """Binds weights at one time or the other."""
    if request.param == "compile":
        return lambda paths: plait.compile(model, weights=paths)
    plait.compile(model).save("bare.plait")
    return lambda paths: plait.load("bare.plait", weights=paths)


def assert_runs(function, flat):
    assert function.signature.startswith("main(x: f32[n, 64]) ->")
    x = normal(5, 64)
    np.testing.assert_allclose(function(x)[0], layer(nested(flat), x), atol=1e-5)


@pytest.mark.parametrize("prefix", ["", "params.", "params/"])
def test_weights_are_bound_by_name(bind, prefix):
    path = "Bob's {weights}, v2.safetensors"
    save_file({prefix + name: x for name, x in weights().items()} | {"spare": normal(1)}, path)
    assert_runs(bind(path), weights())


@pytest.mark.parametrize("form", ["list", "index", "folder", "folder without an index"])
def test_sharded_weights(bind, form):
    Path("model").mkdir()
    shards = {name: f"part-{number}.safetensors" for number, name in enumerate(weights())}
    for name, shard in shards.items():
        save_file({name: weights()[name]}, f"model/{shard}")
    Path("model/._part-0.safetensors").write_bytes(b"\0\5\x16\7")
    index = Path("model/model.safetensors.index.json")
    if "without" not in form:
        index.write_text(json.dumps({"weight_map": shards}, indent=1), "utf-8-sig", newline="\r\n")
    paths = {"list": [f"model/{x}" for x in shards.values()], "index": index}.get(form, "model")
    assert_runs(bind(paths), weights())


def test_weights_are_swapped_without_compiling(cli, model):
    plait.compile(model).save("bare.plait")
    np.save("x.npy", x := normal(3, 64))
    for seed in (1, 2):
        save_file(weights(seed), "w.safetensors")
        cli("run", "bare.plait", "--weights", "w.safetensors", "x.npy", "-o", "y.npz")
        expected = layer(nested(weights(seed)), x)
        np.testing.assert_allclose(np.load("y.npz")["result0"], expected, atol=1e-5)


@pytest.mark.parametrize(
    "change, cause",
    [
        (
            {"dense.bias": None},
            r"\['bias'\] is missing: the files have 1 of the 2 arrays in params",
        ),
        ({"dense.bias": normal(47)}, r"\['bias'\] is f32\[47\]; main expects f32\[48\]"),
        ({"dense.bias": normal(48).astype("f2")}, r"is f16\[48\]; main expects f32\[48\]"),
        ({"dense.bias": None, "dense.kernel": None}, "has the name of an argument"),
    ],
)
def test_a_missing_or_mistyped_weight(bind, change, cause):
    save_file({k: x for k, x in (weights() | change).items() if x is not None}, "w.safetensors")
    with pytest.raises(plait.Error, match=cause):
        bind("w.safetensors")


def test_bad_files_of_weights(bind):
    save_file(weights(), "w.safetensors")
    Path("cut").write_bytes(Path("w.safetensors").read_bytes()[:-1])
    Path("index.json").write_text('{"weight_map": {"a": "gone"}}')
    Path("other.json").write_text("{}")
    Path("empty").mkdir()
    for paths, cause in [
        ("absent", "cannot open absent"),
        ("cut", "in cut is truncated: it needs 1 more bytes"),
        ("index.json", "cannot open gone"),
        ("other.json", "other.json is damaged: .*weight_map"),
        ("empty", "the folder empty has no .safetensors file"),
        (__file__, "is not a safetensors file"),
        (["w.safetensors"] * 2, "gives the weight dense.* a second time"),
    ]:
        with pytest.raises(plait.Error, match=cause):
            bind(paths)


END = 4 * (64 + 1) * 48


def with_entry(name, entry, more=b""):
    """The usual weights, with one entry of their header replaced. The bias comes first."""
    whole = save(weights())
    end = 8 + int.from_bytes(whole[:8], "little")
    header = json.dumps(json.loads(whole[8:end]) | {name: entry}).encode()
    Path("w").write_bytes(len(header).to_bytes(8, "little") + header + whole[end:] + more)
    return "w"


def test_a_foreign_element_type_matters_only_if_it_is_needed(bind):
    packed = {"dtype": "F4", "shape": [384], "data_offsets": [0, 192]}
    spare = packed | {"data_offsets": [END, END + 192]}
    assert_runs(bind(with_entry("spare", spare, bytes(192))), weights())
    with pytest.raises(plait.Error, match="dense.bias in w has the element type F4, which Plait"):
        bind(with_entry("dense.bias", packed))


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"shape": [48.5], "data_offsets": [0, 192]}, "its shape has 48.5; it must list whole"),
        ({"shape": [48], "data_offsets": [-192, 0]}, "its data_offsets has -192"),
        ({"shape": [48]}, "it has no data_offsets"),
        ({"shape": [48], "data_offsets": [0, 192, 193]}, "it has 3 offsets, not 2"),
    ],
)
def test_a_damaged_entry(bind, entry, cause):
    with pytest.raises(plait.Error, match=f"dense.bias in w is damaged: {cause}"):
        bind(with_entry("dense.bias", {"dtype": "F32"} | entry))


@pytest.mark.parametrize("begin, more", [(0, 0), (END + 1, 2), (END, 2)])
def test_tensors_that_overlap_or_leave_a_gap(bind, begin, more):
    spare = {"dtype": "U8", "shape": [1], "data_offsets": [begin, begin + 1]}
    with pytest.raises(plait.Error, match=f"must cover its {END + more} bytes of data once"):
        bind(with_entry("spare", spare, bytes(more)))


def test_headers_that_no_writer_makes(bind):
    nested = b'{"a":{"dtype":"F32","data_offsets":[0,0],"shape":%b}}' % (
        b"[" * 10**6 + b"]" * 10**6
    )
    for header, cause in (nested, "has a list in it"), (rb'{"a\u0000b":{}}', "null character"):
        Path("w").write_bytes(len(header).to_bytes(8, "little") + header)
        with pytest.raises(plait.Error, match=cause):
            bind("w")


def test_an_index_says_which_shard_has_each_weight(bind):
    save_file(weights(), "first")
    save_file(weights(1) | {"a/b": normal(1), "a.b": normal(1)}, "second")
    mapped = {"dense.kernel": "first"} | dict.fromkeys(["dense.bias", "a/b", "a.b"], "second")
    Path("index.json").write_text(json.dumps({"weight_map": mapped}))
    assert_runs(bind("index.json"), weights() | {"dense.bias": weights(1)["dense.bias"]})


@pytest.mark.parametrize("element", ["E4M3FNUZ", "E5M2FNUZ"])
def test_floats_without_a_negative_zero(cli, identity, element):
    header = json.dumps({"arg0": {"dtype": f"F8_{element}", "shape": [], "data_offsets": [0, 1]}})
    Path("w").write_bytes(len(header).to_bytes(8, "little") + header.encode() + b"\x40")
    assert plait.compile(identity(f"f8{element}"), weights="w")()[0] == 1


@pytest.mark.parametrize("at_load", [False, True])
@pytest.mark.parametrize("element, least, most", [("i4", -8, 7), ("ui4", 0, 15), ("i2", -2, 1)])
def test_narrow_integers_come_as_bytes(cli, at_load, element, least, most):
    kind, wide = f"tensor<64x32x{element}>", "tensor<64x32xf32>"
    text = f"""func.func @main(%w: {kind}, %x: tensor<64xf32>) -> tensor<32xf32> {{
      %0 = stablehlo.convert %w : ({kind}) -> {wide}
      %1 = stablehlo.dot %x, %0 : (tensor<64xf32>, {wide}) -> tensor<32xf32>
      return %1 : tensor<32xf32>
    }}"""
    plait.compile(text).save("a.plait")

    def bind(table):
        save_file({"arg0": table.astype(np.int8 if least else np.uint8)}, "w")
        return plait.load("a.plait", weights="w") if at_load else plait.compile(text, weights="w")

    table = np.random.default_rng(0).integers(least, most + 1, (64, 32))
    assert bind(table)(np.arange(64, dtype="f"))[0].tolist() == (np.arange(64) @ table).tolist()
    with pytest.raises(plait.Error, match=f"arg0 holds {most + 1}; .* allow {least}..{most}"):
        bind(table + 1)


def test_the_output_may_not_replace_the_weights(cli, model):
    Path("model").write_bytes(model.serialize())
    save_file(weights(), "w")
    assert "overwrite the weights" in cli("compile", "model", "--weights=w", "-o", "w", status=2)


def test_a_weight_that_is_a_size_cannot_wait_until_loading(cli):
    text = """func.func @main(%n: tensor<1xi32>) -> tensor<?xi32> {
      %0 = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      return %0 : tensor<?xi32>
    }"""
    save_file({"arg0": np.int32([3])}, "w")
    assert plait.compile(text, weights="w").signature == "main() -> i32[3]"
    plait.compile(text).save("a.plait")
    with pytest.raises(plait.ArgumentError, match="decides the size arg0"):
        plait.load("a.plait", weights="w")


ELEMENTS = {
    "i1": bool,
    "i2": ml_dtypes.int2,
    "ui4": ml_dtypes.uint4,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "i8": np.int8,
    "bf16": ml_dtypes.bfloat16,
    "ui32": np.uint32,
    "f64": np.float64,
    "complex<f64>": np.complex128,
}


@pytest.mark.parametrize("element", ELEMENTS)
def test_every_width_of_state_round_trips(cli, element):
    kind, dtype = f"tensor<1500x{element}>", ELEMENTS[element]
    text = f"""func.func @main(%old: {kind}, %new: {kind}) -> ({kind}, {kind}) {{
      return %new, %old : {kind}, {kind}
    }}"""
    first, second = ((np.arange(1500) % n % 2).astype(dtype) for n in (3, 5))
    options = {}
    if element in ("i1", "i8", "bf16", "ui32", "f64"):
        save_file({"arg0": first}, "w")
        options["weights"] = "w"
    else:
        first = np.zeros_like(first)
    plait.compile(text, state="arg0=0", **options).save("a.plait")
    exchange = plait.load("a.plait")
    np.testing.assert_array_equal(exchange(second)[0], first, strict=True)
    np.testing.assert_array_equal(exchange(first)[0], second, strict=True)
    (segment, _) = cli.json("inspect", "a.plait")["segments"]
    assert segment["access"] == ("mutable" if options else "uninitialized")


def write(table, cache, position, x):
    cache = {"rows": cache["rows"].at[position].set(x @ table), "writes": cache["writes"] + 1}
    return cache["rows"].sum(), cache


def read(table, cache, positions):
    return cache["rows"][positions] @ table


@pytest.fixture
def memory(cli):
    """A file with `write` and `read` over one table of weights and one cache."""
    table = normal(64, 64)
    save_file({"table": table}, "w")
    cache = {"rows": np.zeros((4096, 64), np.float32), "writes": np.int32(0)}
    positions = spec("n", np.int32)
    programs = {
        "write": export(write, table, cache, np.int32(0), normal(64)),
        "read": export(read, table, cache, positions),
    }
    for name, program in programs.items():
        Path(name).write_bytes(program.serialize())
    options = "--weights=w", "--state=cache", "--bound=n=1..8"
    assert "state 1.0 MiB" in cli("compile", "write=write", "read=read", *options, "-o", "m.plait")
    return plait.load("m.plait"), table


def test_functions_share_weights_and_state(memory, cli):
    file, table = memory
    assert file.functions == ["write", "read"]
    for position in (7, 4000):
        file["write"](position, normal(64, seed=position))
    expected = np.stack([normal(64, seed=4000), np.zeros(64), normal(64, seed=7)]) @ table @ table
    np.testing.assert_allclose(file["read"]([4000, 8, 7])[0], expected, atol=1e-3)
    assert file.state["cache.writes"] == 2

    report = cli.json("inspect", "m.plait")
    assert report["weight_bytes"] == table.nbytes
    # The cache is neither stored in the file nor copied by a call.
    assert max(report["file_bytes"], report["scratch_bytes"]) < report["state_bytes"] / 8
    assert "f32[1, 64]" in cli("run", "m.plait", "--entry=read", "[3]")
    assert "has no function erase" in cli("run", "m.plait", "--entry=erase", status=1)
    with pytest.raises(plait.ArgumentError, match="no function erase; there is write, read"):
        file["erase"]


def test_state_is_private_and_can_be_set(memory):
    file, table = memory
    other = file.with_new_state()
    file(1, normal(64))
    assert not other["read"]([1])[0].any()
    other.state["cache.rows"][1] = 1
    np.testing.assert_allclose(other["read"]([1])[0][0], table.sum(0), atol=1e-4)
    file.reset_state()
    assert not any(array.any() for array in file.state.values())


def test_a_refused_call_leaves_the_state(memory):
    file, _ = memory
    file(1, normal(64))
    before = {name: array.copy() for name, array in file.state.items()}
    with pytest.raises(plait.ArgumentError):
        file(1, normal(63))
    np.testing.assert_equal(dict(file.state), before)


def test_calls_from_many_threads_take_turns_at_the_state(memory):
    file, _ = memory
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda position: file(position, normal(64)), range(200)))
    assert file.state["cache.writes"] == 200


def momentum(params, velocity, x):
    loss, slope = jax.value_and_grad(lambda p: jnp.square(x @ p).mean())(params)
    velocity = 0.9 * velocity + slope
    return loss, params - 0.1 * velocity, velocity


def test_an_optimizer_keeps_its_parameters(cli):
    params, velocity, x = normal(32, 16), np.zeros((32, 16), np.float32), normal(8, 32)
    save_file({"params": params}, "w")
    lowered = jax.jit(momentum).lower(params, velocity, x)
    step = plait.compile(lowered, weights="w", state=["velocity", "params"])
    for _ in range(5):
        loss, params, velocity = momentum(params, velocity, x)
        np.testing.assert_allclose(step(x), [loss], rtol=1e-4)
    np.testing.assert_allclose(step.state["params"], params, atol=1e-5)


UPDATES = {
    "scaled": (lambda old, x: 0.9 * old + x, True),
    "epilogue": (lambda old, x: 0.9 * old + x.T @ x, True),
    "rolled": (lambda old, x: jnp.roll(old, 1, 1) + x, False),
    "transposed": (lambda old, x: old.T + x, False),
    "centred": (lambda old, x: old - old.mean(1, keepdims=True) + x, False),
    "factor": (lambda old, x: old + old @ x / 100 + x, False),
    "panels": (lambda old, x: old + x @ jnp.tanh(old) + x, False),
}


@pytest.mark.parametrize("name", UPDATES)
def test_state_is_overwritten_only_where_that_is_safe(name):
    update, is_in_place = UPDATES[name]
    state, x = np.zeros((150, 150), np.float32), normal(150, 150) / 9
    step = plait.compile(program := jax.jit(update).lower(state, x), state="old")
    for _ in range(3):
        step(x)
        state = update(state, x)
    np.testing.assert_allclose(step.state["old"], state, atol=1e-3)
    if is_in_place:
        assert step.scratch_bytes == plait.compile(program).scratch_bytes


@pytest.mark.parametrize(
    "state, cause",
    [
        ("velocity", "could start at any of the results 1, 2; say which, as in velocity=1"),
        ("velocity=0", "from number 0 on cannot be the next value of the state velocity"),
        ("speed", "the state 'speed' is no argument; they are params, velocity, x"),
    ],
)
def test_state_that_cannot_be_found(state, cause):
    lowered = jax.jit(momentum).lower(normal(4, 2), normal(4, 2), normal(3, 4))
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(lowered, state=state)


def descend(params, velocity):
    return params["w"].sum() + velocity["w"].sum(), params, velocity


def test_a_weight_serves_one_parameter(cli):
    tree = {"w": np.float32([1, 2])}
    lowered = jax.jit(descend).lower(tree, tree)
    save_file(tree, "short")
    with pytest.raises(plait.CompileError, match="could be both params.w and velocity.w"):
        plait.compile(lowered, weights="short")
    lowered = jax.jit(lambda w, slope: w - slope["w"]).lower(tree["w"], tree)
    assert plait.compile(lowered, weights="short")([1, 1])[0].tolist() == [0, 1]


def test_state_starts_as_the_weights_given_at_load(cli):
    tree = {"w": np.float32([1, 2])}
    plait.compile(jax.jit(descend).lower(tree, tree), state="params,velocity").save("a.plait")
    save_file({"params.w": tree["w"]}, "w")
    step = plait.load("a.plait", weights="w")
    step.state["params.w"][:] = 5
    assert step() == (10,)
    step.reset_state()
    assert step() == (3,)
    save_file({"params.w": normal(3)}, "w2")
    with pytest.raises(plait.ArgumentError, match=r"is f32\[3\]; the state is f32\[2\]"):
        plait.load("a.plait", weights="w2")


def test_an_argument_may_not_lie_in_the_state(memory):
    file, _ = memory
    with pytest.raises(plait.ArgumentError, match="overlaps the session's state"):
        file(1, file.state["cache.rows"][3])
    with pytest.raises(TypeError):
        file.state["cache.writes"] = 0


def test_state_is_updated_unless_the_user_says_not():
    total = np.float32([0, 0])
    add, double, length = (
        jax.jit(f).lower(total)
        for f in (lambda total: total + 1, lambda total: total * 2, lambda total: total.sum())
    )
    with pytest.raises(plait.CompileError, match="nothing updates the state total.* total=none"):
        plait.compile(length, state="total")
    file = plait.compile({"add": add, "peek": double}, state="total,peek:total=none")
    file["add"]()
    assert [file["peek"]()[0].tolist() for _ in range(2)] == [[2, 2]] * 2
    with pytest.raises(plait.CompileError, match="for the function peak, but no program"):
        plait.compile({"add": add, "peek": double}, state="total,peak:total=none")


def test_two_arrays_of_state_need_two_names():
    tree = {"a/b": np.float32(0), "a": {"b": np.float32(0)}}
    with pytest.raises(plait.CompileError, match="both named tree.a.b"):
        plait.compile(jax.jit(lambda tree: jax.tree.map(jnp.cos, tree)).lower(tree), state="tree")


def test_jit_keeps_its_arguments():
    with pytest.raises(plait.ArgumentError, match="takes no state; use plait.compile"):
        plait.jit(jnp.negative, state="x")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("options", [{"max_sessions": 1}, {"state": "arg0"}])
def test_a_child_does_not_wait_for_its_parents_call(options):
    entered, leave = threading.Event(), threading.Event()

    def handler(_, x):
        if not entered.is_set():
            entered.set()
            leave.wait()
        return [x]

    plait.register_handler("stall", handler)
    text = """func.func @main(%x: tensor<i32>) -> tensor<i32> {
      %0 = stablehlo.custom_call @stall(%x) : (tensor<i32>) -> tensor<i32>
      return %0 : tensor<i32>
    }"""
    function, arguments = plait.compile(text, **options), [] if "state" in options else [7]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(function, *arguments)
        entered.wait()
        if (child := os.fork()) == 0:
            try:
                os._exit(function(*arguments)[0])
            except plait.ArgumentError as error:
                os._exit(8 if "forked while" in str(error) else 1)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        leave.set()
    assert status == (8 if "state" in options else 7)


def test_state_has_one_fixed_shape(model, identity):
    with pytest.raises(plait.CompileError, match="the state x has the type .* fixed sizes"):
        plait.compile(model, state="x")
    with pytest.raises(plait.CompileError, match="state .*arg0.* is .*3xf32.* in b, but .*2xf32"):
        plait.compile({"a": identity("2xf32"), "b": identity("3xf32")}, state="arg0")


def test_several_entries_of_one_module():
    text = "".join(
        f"""func.func @{op}(%x: tensor<?xf32>) -> tensor<?xf32> {{
          %0 = stablehlo.{op} %x : tensor<?xf32>
          return %0 : tensor<?xf32>
        }}"""
        for op in ("negate", "abs", "sqrt")
    )
    file = plait.compile(text, entry=["sqrt", "negate"])
    assert {name: file[name]([4])[0][0] for name in file.functions} == {"sqrt": 2, "negate": -4}


def test_an_option_must_serve_some_function(model, identity):
    programs = {"a": identity("2xf32"), "b": model}
    assert plait.compile(programs, bounds={"n": (1, 4)})["b"].bounds == {"n": (1, 4)}
    with pytest.raises(plait.CompileError, match="given for 'm', but the program has no such size"):
        plait.compile(programs, bounds={"m": (1, 4)})


def test_fixed_sizes_in_one_file_share_their_weights(cli):
    params = nested(weights())
    programs = [jax.jit(lambda x: layer(params, x)).lower(normal(n, 64)) for n in (1, 8, 30)]
    plait.compile(programs).save("a.plait")
    function = plait.load("a.plait")
    for rows in (8, 30, 1):
        x = normal(rows, 64)
        np.testing.assert_allclose(function(x)[0], layer(params, x), atol=1e-5)
    with pytest.raises(plait.ArgumentError, match=r"no main for \(f32\[2, 64\]\); .*f32\[30, 64\]"):
        function(normal(2, 64))
    assert cli.json("inspect", "a.plait")["weight_bytes"] == 4 * 65 * 48


def test_namesakes_are_chosen_and_described_together():
    def doubled(rows):
        return export(lambda x: jnp.sort(x) @ x, rows)

    function = plait.compile([doubled("2*n"), doubled("2*n + 1")])
    assert [function([1] * length)[0] for length in (4, 5)] == [4, 5]
    function = plait.compile([doubled("2"), doubled("9000")])
    function(normal(9000))
    assert 0 < function.idle_scratch_bytes <= function.scratch_bytes
    with pytest.raises(plait.ArgumentError, match="the list of programs for b is empty"):
        plait.compile({"a": doubled("2"), "b": []})


@pytest.mark.parametrize(
    "other, cause", [("2xf32", "take the same shapes"), ("3xi32", "differ in more than sizes")]
)
def test_namesakes_differ_in_sizes_alone(identity, other, cause):
    with pytest.raises(plait.CompileError, match=f"two functions are named main, and {cause}"):
        plait.compile([identity("2xf32"), identity(other)])


def test_each_function_calls_its_own_handlers():
    plait.register_handler("length_of_config", lambda config: [np.int32(len(config))])
    text = """func.func @main() -> tensor<i32> {
      %0 = stablehlo.custom_call @length_of_config() {backend_config = "TEXT"} : () -> tensor<i32>
      return %0 : tensor<i32>
    }"""
    file = plait.compile({word: text.replace("TEXT", word) for word in ("a", "bcd")})
    assert (file["a"](), file["bcd"]()) == ((1,), (3,))


@pytest.mark.full
def test_segments_over_4_gb(cli):
    """The file of weights is sparse, and so cheap to make."""
    half = 2**31 + 4096
    offsets = {"arg0": [0, half], "arg1": [half, 2 * half], "arg2": [2 * half, 4 * half]}
    header = {
        k: dict(dtype="U8", shape=[b - a], data_offsets=[a, b]) for k, (a, b) in offsets.items()
    }
    text = json.dumps(header).encode()
    with open("w", "wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for _ in range(2):
            file.write(b"\1")
            file.seek(2 * half - 2, io.SEEK_CUR)
            file.write(b"\2")

    def last_of(count, name):
        return f"""stablehlo.dynamic_slice {name}, %at, sizes = [1]
            : (tensor<{count}xui8>, tensor<i64>) -> tensor<1xui8>"""

    parts, one = f"tensor<{half}xui8>", "tensor<1xui8>"
    program = f"""func.func @main(%a: {parts}, %b: {parts}, %all: tensor<{2 * half}xui8>,
                                  %at: tensor<i64>) -> ({one}, {one}, {one}) {{
      %0 = {last_of(half, "%a")}
      %1 = {last_of(half, "%b")}
      %2 = {last_of(2 * half, "%all")}
      return %0, %1, %2 : {one}, {one}, {one}
    }}"""
    cli("compile", "-", "--weights=w", "--state=arg2=none", "-o", "a.plait", stdin=program.encode())
    segments = cli.json("inspect", "a.plait")["segments"]
    assert [segment["bytes"] for segment in segments[:2]] == [2 * half] * 2
    function = plait.load("a.plait")
    Path("a.plait").unlink()
    assert np.concatenate(function(0) + function(2**40)).tolist() == [1, 0, 1, 0, 2, 2]
