"""Programs over a mesh, as JAX's users write them, against XLA on as many devices."""

import os
import pickle
import subprocess
import sys
import warnings

import mesh_programs
import numpy as np
import pytest
import ranks
import stand_in

import plait

#: Each program is compiled in all these ways: from one of its forms, and with options.
WAYS = [(0, {}), (1, {"opt_level": 0})]


def run_all(programs, ways, folder):
    """By name: for each way the warnings, and for each call and rank the outcome."""
    jobs, found = {}, {}
    for number, (name, program) in enumerate(programs.items()):
        for way, (form, options) in enumerate(ways):
            path = folder / f"{number}.{way}.plait"
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                plait.compile(program["forms"][form], **options).save(path)
            found[name, way] = [str(warning.message) for warning in caught], []
            for arguments, _ in program["calls"]:
                jobs.setdefault(int(name[-1]), []).append(((name, way), (path, arguments)))
    for count, listed in jobs.items():
        outcomes = ranks.on_ranks(count, ranks.call_files, [call for _, call in listed])
        for (key, _), each in zip(listed, zip(*outcomes)):
            found[key][1].append(each)
    return found


def check(program, outcomes):
    for (_, expected), each in zip(program["calls"], outcomes, strict=True):
        for results in each:
            assert isinstance(results, tuple), results
            for result, wanted, first in zip(results, expected, each[0], strict=True):
                assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape)
                if wanted.dtype in (np.float32, np.complex64):
                    np.testing.assert_allclose(result, wanted, rtol=2e-5, atol=2e-5)
                else:
                    np.testing.assert_array_equal(result, wanted)
                assert result.tobytes() == first.tobytes()


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    path = tmp_path_factory.mktemp("meshes") / "programs"
    four = os.environ | {"JAX_NUM_CPU_DEVICES": "4"}
    subprocess.run([sys.executable, mesh_programs.__file__, path], env=four, check=True)
    return pickle.loads(path.read_bytes())


@pytest.fixture(scope="module")
def found(programs, tmp_path_factory):
    return run_all(programs, WAYS, tmp_path_factory.mktemp("meshes"))


@pytest.mark.parametrize("name", mesh_programs.PROGRAMS)
def test_it_matches_xla(name, programs, found):
    for way in range(len(WAYS)):
        warned, outcomes = found[name, way]
        assert bool(warned) == ("warns" in name), warned
        assert all("automatic partitioning" in x and "jax.shard_map" in x for x in warned)
        check(programs[name], outcomes)


@pytest.mark.parametrize("way", ["lua", "cuda", "specialized", "little memory"])
def test_other_ways_to_run(way, programs, tmp_path):
    chosen = {name: programs[name] for name in ("heat/2", "train/2", "overlap/4", "loops/4")}
    if way == "little memory":
        chosen = {"overlap/4": programs["overlap/4"]}
    options = {
        "lua": lambda: {"host": "lua"},
        "cuda": stand_in.options,
        "specialized": lambda: {"specialize": True},
        "little memory": lambda: {"memory_limit": "1MiB"},
    }[way]()
    for (name, _), (_, outcomes) in run_all(chosen, [(0, options)], tmp_path).items():
        check(chosen[name], outcomes)
