"""Jobs of several processes: from the command, from Python and from C, and how they fail."""

import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import jax
import numpy as np
import pytest
import ranks
import safetensors.numpy
from checkout import BUILD, PLAIT, ROOT
from jax import lax
from jax.sharding import AbstractMesh, AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import plait

WHOLE = np.arange(24, dtype=np.float32).reshape(4, 6)


def export(function, axes, specs, out, *shapes):
    mesh = AbstractMesh(tuple(axes.values()), tuple(axes))
    mapped = jax.shard_map(function, mesh=mesh, in_specs=specs, out_specs=out)
    types = [
        jax.ShapeDtypeStruct(jax.export.symbolic_shape(x), "f4", sharding=NamedSharding(mesh, spec))
        for x, spec in zip(shapes, specs)
    ]
    return jax.export.export(jax.jit(mapped), platforms=["cpu"])(*types)


def centre(grid):
    total = lax.psum(grid.sum(), ("x", "y"))
    return grid - total, total


def centring(rows, columns):
    shape = f"{rows} * a, {columns} * b"
    return export(centre, {"x": rows, "y": columns}, (P("x", "y"),), (P("x", "y"), P()), shape)


#: Each rank loops for `trips` trips of its own and checks `ok`, and then they sum.
STEPPER = """module attributes {mhlo.num_replicas = 3 : i32} {
  func.func @main(%x: tensor<?xf32>, %ok: tensor<i1>, %trips: tensor<i64>) -> tensor<?xf32> {
    %one = stablehlo.constant dense<1> : tensor<i64>
    %r:2 = stablehlo.while(%v = %x, %left = %trips) : tensor<?xf32>, tensor<i64> cond {
      %more = stablehlo.compare GE, %left, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %next = stablehlo.sine %v : tensor<?xf32>
      %less = stablehlo.subtract %left, %one : tensor<i64>
      stablehlo.return %next, %less : tensor<?xf32>, tensor<i64>
    }
    stablehlo.custom_call @shape_assertion(%ok)
      {error_message = "it is not ok", has_side_effect = true} : (tensor<i1>) -> ()
    %y = "stablehlo.cross-replica-sum"(%r#0) {replica_groups = dense<[[0, 1, 2]]> : tensor<1x3xi64>}
      : (tensor<?xf32>) -> tensor<?xf32>
    return %y : tensor<?xf32>
  }
}"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    for name, program in {
        "one": centring(1, 1),
        "two": centring(2, 1),
        "other": centring(1, 2),
        "four": centring(2, 2),
        "stepper": STEPPER,
    }.items():
        plait.compile(program).save(folder / f"{name}.plait")
    return folder


@pytest.fixture(autouse=True)
def folder(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    np.save("whole.npy", WHOLE)


def succeed(*words):
    job = ranks.mpirun(*words)
    assert job.returncode == 0, job.stderr
    return job.stdout


def errors_of(*words):
    """Of a job that must fail, and leave no file."""
    before = set(os.listdir())
    job = ranks.mpirun(*words, timeout=60)
    assert job.returncode != 0 and job.stdout == "" and set(os.listdir()) == before
    return re.findall(r"(?m)^error: (.*)", job.stderr)


def run(count, *words):
    return "-n", count, PLAIT, "run", *words, "-o", "out.npz"


# The command.

WRITERS = {
    "npy": lambda path: np.save(path, WHOLE),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(WHOLE)),
    "swapped.npy": lambda path: np.save(path, WHOLE.astype(">f4")),
    "npz": lambda path: np.savez(path, grid=WHOLE),
    "compressed.npz": lambda path: np.savez_compressed(path, WHOLE),
    "safetensors": lambda path: safetensors.numpy.save_file({"grid": WHOLE}, path),
}


@pytest.mark.parametrize("kind", [*WRITERS, "literal"])
def test_each_rank_takes_its_shard_of_any_input(kind):
    given = f"grid.{kind}" if kind in WRITERS else json.dumps(WHOLE.tolist())
    WRITERS.get(kind, str)(given)
    assert succeed(*run(4, "four.plait", given)) == ""
    with np.load("out.npz") as saved:
        np.testing.assert_array_equal(saved["result0"], WHOLE - 276, strict=True)
        assert saved["result1"] == 276


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_a_rank_reads_nothing_but_its_shard(save):
    """Each rank gets a copy of the file in which the other's shard is overwritten."""
    whole = np.arange(1 << 16, dtype=np.float32).reshape(2, -1) % 251 + [[0], [1]]
    whole = whole.astype(np.float32)
    with open("input", "wb") as file:
        save(file, whole)
    for rank in 0, 1:
        others = whole[1 - rank].tobytes()
        Path(f"input{rank}").write_bytes(
            Path("input").read_bytes().replace(others, bytes(len(others)))
        )
    succeed(*run(1, "two.plait", "input0"), ":", *run(1, "two.plait", "input1"))
    np.testing.assert_array_equal(np.load("out.npz")["result0"], whole - whole.sum())


def test_results_are_printed_once():
    assert succeed("-n", 2, PLAIT, "run", "two.plait", "[[1],[2]]").count("result1: f32[] = 3") == 1


def test_a_program_for_replicas_takes_a_row_for_each():
    succeed(*run(3, "stepper.plait", "[[1],[2],[4]]", "[true,true,true]", "[0,0,0]"))
    assert np.load("out.npz")["result0"].tolist() == [[7], [7], [7]]
    assert errors_of(*run(3, "stepper.plait", "[1]", "[true,true,true]", "[0,0,0]"))[0] == (
        "argument 0 has the shape [1], but must have 2 dimensions, with a row for each of 3 ranks "
        "in the first"
    )


def test_inspect_shows_the_mesh(cli):
    text = cli("inspect", "four.plait")
    assert "4 ranks: x = 2, y = 2" in text and "argument 0 (grid) is cut by [x, y]" in text
    described = cli.json("inspect", "four.plait")
    assert described["modules"] == ["mpi"]
    (function,) = described["functions"]
    assert function["mesh"] == {
        "ranks": 4,
        "axis_names": ["x", "y"],
        "axis_sizes": [2, 2],
        "replicated": False,
    }
    assert [result["sharding"] for result in function["results"]] == [
        {"parts": [2, 2], "axes": ["x", "y"], "shards": [0, 1, 2, 3], "stacked": False},
        None,
    ]


def test_bench_counts_messages_and_ranks_share_the_cores():
    cores = sorted(os.sched_getaffinity(0))
    bench = PLAIT, "bench", "two.plait", "--seconds", 0.01
    output = succeed("-n", 2, "--bind-to", "none", *bench)
    assert output.count("rank 0 of 2 sends 1 message with 4 bytes in each call") == 1
    assert int(re.search(r"on (\d+) thread", output)[1]) <= max(1, len(cores) // 2)
    assert "on 3 threads" in succeed("-n", 2, *bench, "--threads", 3)


def test_small_reductions_travel_together():
    def sums(x):
        return [lax.psum(x * n, "x") for n in (2, 3, 4)] + [lax.pmax(x, "x"), lax.pmin(x, "x")]

    plait.compile(export(sums, {"x": 2}, (P("x"),), P(), "8")).save("sums.plait")
    output = succeed("-n", 2, PLAIT, "bench", "sums.plait", "--seconds", 0)
    assert "sends 2 messages with 80 bytes" in output


def test_a_replicated_program_runs_on_any_number(cli):
    mesh = AbstractMesh((4,), ("x",))
    given = jax.ShapeDtypeStruct((4, 6), "f4", sharding=NamedSharding(mesh, P("x")))
    with pytest.warns(UserWarning, match="over 4 devices, so each rank computes all.*shard_map"):
        summed = plait.compile(jax.export.export(jax.jit(jax.numpy.sum), platforms=["cpu"])(given))
    assert summed(WHOLE) == (276,)
    summed.save("sum.plait")
    alone = cli("run", "sum.plait", "whole.npy", env=os.environ | {"PLAIT_MPI": "absent"})
    assert succeed("-n", 3, PLAIT, "run", "sum.plait", "whole.npy") == alone


def test_weights_and_state_are_sharded(cli):
    def accumulate(total, scale, x):
        return total + scale * x, lax.psum(total + scale * x, "x")

    program = export(accumulate, {"x": 2}, (P("x"),) * 3, (P("x"), P()), "4", "4", "4")
    safetensors.numpy.save_file({"scale": WHOLE[0, :4]}, "weights.safetensors")
    plait.compile(program, weights="weights.safetensors", state="total").save("sums.plait")
    for state, sums in ranks.on_ranks(2, call_twice):
        assert sums.tolist() == [4, 8] and state.tolist() in ([0, 2], [4, 6])


@pytest.mark.parametrize("spec", [P("x"), P(None, "x")], ids=["rows", "columns"])
def test_weights_are_cut_when_loading(spec):
    program = export(lambda w, x: w * x, {"x": 2}, (spec, P()), spec, "4, 6", "")
    plait.compile(program).save("scale.plait")
    safetensors.numpy.save_file({"w": WHOLE}, "weights.safetensors")
    succeed(*run(2, "scale.plait", "--weights", "weights.safetensors", 2))
    for scaled in np.load("out.npz")["result0"], *ranks.on_ranks(2, call_with_weights):
        np.testing.assert_array_equal(scaled, 2 * WHOLE)


def call_with_weights():
    return plait.load("scale.plait", weights="weights.safetensors")(2)[0]


def call_twice():
    sums = plait.load("sums.plait")
    sums(np.ones(4, "f"))
    return sums.state["total"].copy() * 2, sums(np.ones(4, "f"))[0]


# Refusals.


@pytest.mark.parametrize(
    ("file", "needed", "count"), [("four", 4, 2), ("two", 2, 3), ("one", 1, 2)]
)
def test_a_wrong_number_of_ranks(file, needed, count):
    noun = "rank" if needed == 1 else "ranks"
    assert errors_of(*run(count, f"{file}.plait", "whole.npy")) == count * [
        f"{file}.plait is compiled for {needed} {noun}, but is run on {count}; start it with "
        f"mpirun -n {needed}"
    ]


def test_namesakes_must_be_spread_alike():
    programs = [export(lambda x: -x, {"x": n}, (P("x"),), P("x"), "8") for n in (2, 4)]
    with pytest.raises(plait.CompileError, match="differ in their meshes or shardings"):
        plait.compile(programs)


def test_without_mpirun(cli):
    environment = os.environ | ranks.ENVIRONMENT
    message = cli("run", "two.plait", "whole.npy", status=1, env=environment)
    assert "is compiled for 2 ranks, but is run on 1; start it with mpirun -n 2" in message


def test_different_files():
    first, second = errors_of(
        *run(1, "two.plait", "whole.npy"), ":", *run(1, "other.plait", "whole.npy")
    )
    assert first == second
    assert re.fullmatch(
        r"the ranks disagree: rank 0 has main of two.plait \(checksum \w+\), but rank 1 has main "
        r"of other.plait \(checksum \w+\)",
        first,
    )


def test_different_sizes():
    errors = errors_of(*run(1, "two.plait", "whole.npy"), ":", *run(1, "two.plait", "[[1],[2]]"))
    assert len(errors) == 2
    for error in errors:
        assert re.search(
            "rank 0 calls main with a = 2, b = 6 .* rank 1 calls main with a = 1, b = 1", error
        )


def test_a_size_that_the_mesh_does_not_divide():
    assert errors_of(*run(2, "two.plait", "[[1],[2],[3]]")) == 2 * [
        "argument 0 (grid) has size 3 in dimension 0, which the mesh axis x cannot divide into 2 "
        "equal parts"
    ]


def test_an_input_that_one_rank_lacks():
    errors = errors_of(*run(1, "two.plait", "whole.npy"), ":", *run(1, "two.plait", "absent.npy"))
    cause = "cannot open absent.npy: No such file or directory"
    assert sorted(errors) == [cause, f"rank 1: {cause}"]


def test_a_missing_mpi(cli):
    without = os.environ | {"PLAIT_MPI": "libabsent.so"}
    message = cli("run", "two.plait", "whole.npy", status=1, env=without)
    assert "two.plait cannot run here: it needs the module mpi, which cannot open MPI" in message
    assert "set PLAIT_MPI to its path" in message
    assert "= 276" in cli("run", "one.plait", "whole.npy", env=without)
    Path("two.jaxexport").write_bytes(centring(2, 1).serialize())
    cli("compile", "two.jaxexport", "-o", "new.plait", env=without)


def test_verify_says_what_to_do(cli):
    Path("two.jaxexport").write_bytes(centring(2, 1).serialize())
    assert "export it for a mesh of one device" in cli("verify", "two.jaxexport", status=1)
    Path("one.jaxexport").write_bytes(centring(1, 1).serialize())
    cli("verify", "one.jaxexport", "whole.npy")


# Failures during a call.

FOR_EVER = 2**62


@pytest.mark.parametrize(("length", "trips"), [(2, 0), (100_000, 0), (2, FOR_EVER)])
def test_a_failed_check_ends_the_job(length, trips):
    """The others are in a small collective, in a large one, or in a loop without any."""
    np.savez("in.npz", np.ones((3, length), "f"), [True, False, True], [trips, 0, 0])
    assert errors_of(*run(3, "stepper.plait", "in.npz")) == 3 * ["rank 1: it is not ok"]


def test_a_killed_rank_ends_the_job():
    np.savez("in.npz", np.ones((3, 2), "f"), [True] * 3, [0, 0, FOR_EVER])
    words = run(1, "stepper.plait", "in.npz")[2:]
    before = set(os.listdir())
    # A limit on its processor time kills the rank that is still in its loop.
    job = ranks.mpirun("-n", 2, *words, ":", "-n", 1, "prlimit", "--cpu=1", *words, timeout=60)
    assert job.returncode != 0 and set(os.listdir()) == before
    assert re.search(f"rank 2 .* exited on signal {signal.SIGKILL.value}", job.stderr)


def outcome_of(call, *arguments, **named):
    try:
        return call(*arguments, **named)
    except plait.Error as error:
        return f"{type(error).__name__}: {error}"


def fail_in_each_way():
    step, rank = plait.load("stepper.plait"), ranks.own_rank()
    x = np.ones(100_000, "f")
    outcomes = [
        outcome_of(step.on_shards, x, rank != 2, 0),
        outcome_of(step.on_shards, x[: rank + 1], True, 0),
        outcome_of(step.on_shards, x.astype("d" if rank == 1 else "f"), True, 0),
        outcome_of(step.on_shards, x if rank else x[None], True, 0),
        outcome_of(step.on_shards, *[x, True, 0][: 3 if rank else 2]),
        outcome_of(step.gather, x, root=0 if rank else 3),
        outcome_of(step.gather, x[: rank + 1]),
    ]
    return outcomes, step.on_shards(x, True, 0)[0].sum()


def test_in_python_every_rank_raises_and_can_go_on():
    expected = [
        "ExecutionError: rank 2: it is not ok",
        "ArgumentError: the ranks disagree: rank 0 calls main with arg0.0 = 1 of stepper.plait",
        "argument 0 has element type f64",
        "argument 0 has rank 2",
        "got 2 of 3 arguments",
        "root is 3; it must be in 0..2, or None",
        "rank 0 gathers f32[1] for every rank, but rank 1 gathers f32[2] for every rank",
    ]
    for outcomes, total in ranks.on_ranks(3, fail_in_each_way):
        assert total == 300_000
        for outcome, part in zip(outcomes, expected, strict=True):
            assert part in outcome


@pytest.mark.parametrize("start", ["", "from mpi4py import MPI"])
@pytest.mark.parametrize("ending", ["sys.exit(0)", "raise ValueError"])
def test_a_rank_that_ends_early_is_missed(start, ending):
    script = f"""import sys, plait; {start}
centre = plait.load("two.plait")
if centre.rank == 1: {ending}
centre.on_shards([[1.0]])"""
    job = ranks.mpirun("-n", 2, sys.executable, "-c", script, timeout=60)
    assert job.returncode != 0
    assert "1 of the 2 ranks ended without making this call" in job.stderr


# Python and C.


def use_shards():
    centre = plait.load("four.plait")
    (own,) = centre.shard(grid=np.load("whole.npy", mmap_mode="r"))
    results = centre.on_shards(own)
    return centre.mesh, centre.rank, own, centre.gather(*results, root=1), centre(WHOLE.tolist())


def test_shards_and_wholes():
    for rank, (mesh, number, own, gathered, called) in enumerate(ranks.on_ranks(4, use_shards)):
        assert (mesh, number) == ({"x": 2, "y": 2}, rank)
        np.testing.assert_array_equal(own, WHOLE[rank // 2 * 2 :, rank % 2 * 3 :][:2, :3])
        np.testing.assert_array_equal(called[0], WHOLE - 276)
        assert np.array_equal(gathered[0], WHOLE - 276) if rank == 1 else gathered is None


def test_without_ranks_a_shard_is_the_whole(compiled):
    arguments = WHOLE, np.ones((4, 6), np.int32)
    (sums,) = compiled.gather(*compiled.on_shards(*compiled.shard(*arguments)))
    np.testing.assert_array_equal(sums, WHOLE.sum(1))
    assert (compiled.mesh, compiled.rank) == (None, 0)
    with pytest.raises(plait.ArgumentError, match="comm is an object of type int; it must be a"):
        plait.load("one.plait", comm=0)


def use_halves():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    half = world.Split(world.rank % 2)
    # Plait's messages must not match this.
    waiting = half.irecv(tag=MPI.ANY_TAG)
    centre = plait.load("two.plait", comm=half).with_new_state()
    _, total = centre.on_shards([[float(world.rank)]])
    half.send("mine", 1 - half.rank)
    refusal = outcome_of(plait.load, "two.plait", comm=MPI.COMM_NULL)
    return world.allgather(float(total)), waiting.wait(), refusal


def test_beside_mpi4py():
    for totals, message, refusal in ranks.on_ranks(4, use_halves):
        assert (totals, message) == ([2, 4, 2, 4], "mine")
        assert "is not the Fortran handle of an intracommunicator" in refusal


def use_jit():
    mesh = AbstractMesh((2,), ("x",), axis_types=(AxisType.Auto,))

    @plait.jit(shapes="2 * n, 6")
    def centre(grid):
        def own(rows):
            return rows - lax.psum(rows.sum(), "x")

        return {"grid": jax.shard_map(own, mesh=mesh, in_specs=P("x"), out_specs=P("x"))(grid)}

    return centre(WHOLE)["grid"]


def test_jit_takes_and_gives_wholes():
    for result in ranks.on_ranks(2, use_jit):
        np.testing.assert_array_equal(result, WHOLE - 276)


def stumble():
    """In each pair of calls, rank 1 fails the first before it has reached the runtime."""
    mesh = AbstractMesh((2,), ("x",), axis_types=(AxisType.Auto,))
    is_wrong = ranks.own_rank() == 1

    @plait.jit
    def total(x):
        jax.debug.callback(lambda _: None, x)
        return jax.shard_map(lambda x: lax.psum(x, "x"), mesh=mesh, in_specs=P("x"), out_specs=P())(
            x
        )

    ones = np.ones(2, "f")
    sums, compiled = [total(ones)], total.compile(ones)
    for call in total, compiled.apply, compiled.shard, compiled.gather:
        own = ones[:1] if call == compiled.gather else ones
        assert "Error" in outcome_of(call, *[own] * (1 + is_wrong))
        sums.append(total((1 + len(sums)) * ones))
    return np.concatenate(sums).tolist()


def test_ranks_stay_in_step_after_an_error_in_python():
    assert ranks.on_ranks(2, stumble) == 2 * [[2, 4, 6, 8, 10]]


def use_arrays_of_jax():
    mesh = jax.make_mesh((2,), ("x",))
    w, x = (jax.device_put(WHOLE, NamedSharding(mesh, spec)) for spec in (P(), P("x")))
    own = jax.shard_map(lambda w, x: x @ w.T, mesh=mesh, in_specs=(P(), P("x")), out_specs=P("x"))
    function = plait.jit(own)
    return function(w, x), outcome_of(plait.verify, function, w, x)


def test_arrays_on_several_of_jaxs_devices():
    for result, refusal in ranks.on_ranks(
        2, use_arrays_of_jax, options=["-x", "JAX_NUM_CPU_DEVICES=2"]
    ):
        np.testing.assert_array_equal(result, WHOLE @ WHOLE.T)
        assert "verify runs one process" in refusal


def test_the_training_example_learns():
    losses = re.findall(
        r"loss (.*)", succeed("-n", 2, sys.executable, ROOT / "examples/ranks/train.py")
    )
    assert len(losses) == 5 and float(losses[-1]) < float(losses[0]) / 4


@pytest.mark.parametrize("mpi", ["openmpi", pytest.param("mpich", marks=pytest.mark.full)])
def test_c_passes_its_communicator(mpi):
    flags = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lplait_runtime"]
    clang = os.environ | dict.fromkeys(["OMPI_CC", "MPICH_CC"], "clang-22")
    source = ROOT / "examples/ranks/halves.c"
    subprocess.run([f"mpicc.{mpi}", source, *flags], env=clang, check=True)
    heat = runpy.run_path(ROOT / "examples/ranks/heat.py")
    plait.compile(heat["export"](2)).save("heat.plait")
    job = ranks.mpirun("-n", 4, "./a.out", "heat.plait", launcher=f"mpirun.{mpi}")
    assert job.returncode == 0, job.stderr
    # A cold row and a warm one meet in the middle.
    assert sorted(job.stdout.splitlines()) == ["half 0: 50.0 degrees", "half 1: 100.0 degrees"]


# A network.


@pytest.fixture
def hosts():
    """Two network namespaces, joined by a cable. Each has the name of its end of that."""
    names = [f"plait{uuid.uuid4().hex[:8]}" for _ in range(2)]
    try:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
        cable = f"{names[0]} netns {names[0]} type veth peer name {names[1]} netns {names[1]}"
        subprocess.run(["ip", "link", "add", *cable.split()], check=True)
        for number, name in enumerate(names, 1):
            for words in (
                f"address add 10.0.0.{number}/24 dev {name}",
                f"link set {name} up",
                "link set lo up",
            ):
                subprocess.run(["ip", "-n", name, *words.split()], check=True)
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@pytest.mark.full
def test_the_stencil_across_two_hosts(hosts):
    heat = runpy.run_path(ROOT / "examples/ranks/heat.py")
    plait.compile(heat["export"](2)).save("heat.plait")
    np.savez("plate.npz", *heat["inputs"]())
    succeed(*run(2, "heat.plait", "plate.npz"))
    os.rename("out.npz", "shared.npz")

    # In place of ssh. The second host needs a name of its own, or MPI takes it for the first.
    agent = Path("agent").absolute()
    agent.write_text(
        f"""#!/bin/sh
        shift
        exec ip netns exec {hosts[1]} unshare --uts sh -c "hostname second; $*"
        """
    )
    agent.chmod(0o755)
    options = (
        "--host",
        "10.0.0.1,10.0.0.2",
        "--mca",
        "plm_rsh_agent",
        agent,
        "--mca",
        "btl",
        "self,tcp",
    )
    words = "netns", "exec", hosts[0], "mpirun", *options, "--bind-to", "none"
    job = ranks.mpirun(*words, *run(2, "heat.plait", "plate.npz"), launcher="ip")
    assert job.returncode == 0, job.stderr
    with np.load("out.npz") as across, np.load("shared.npz") as shared:
        assert all(across[name].tobytes() == shared[name].tobytes() for name in shared)
    link = subprocess.check_output(["ip", "-n", hosts[0], "-j", "-s", "link", "show", hosts[0]])
    assert json.loads(link)[0]["stats64"]["tx"]["bytes"] > 2 * 100 * 256 * 4
