"""What earlier versions wrote still runs, and what they named still exists."""

import runpy
import warnings

import numpy as np
import pytest
import ranks
import stand_in
from checkout import ROOT

import plait

FOLDER = ROOT / "tests/compatibility"
FILES = sorted(FOLDER.glob("format-*/*.plait"))


def assert_gives_its_results(function, path):
    argument, *expected = np.load(path.with_suffix(".npz")).values()
    if function.state:
        function(argument)
    if function.mesh:
        (results,), _ = ranks.on_ranks(2, ranks.call_files, [(path, [argument])])
    else:
        results = function(argument)
    for got, want in zip(results, expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_file_gives_its_results(path):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* runs (on the CPU, not|without TensorRT)")
        assert_gives_its_results(plait.load(path), path)


@pytest.mark.parametrize("path", [path for path in FILES if path.stem == "accelerators"])
@pytest.mark.parametrize("provider", ["onnxruntime", "missing"])
def test_an_old_file_still_runs_on_a_gpu(path, provider, monkeypatch, recwarn):
    for name, value in {"PLAIT_TENSORRT": provider, **stand_in.VARIABLES}.items():
        monkeypatch.setenv(name, value)
    function = plait.load(path)
    assert function.device == "cuda"
    assert any("without TensorRT" in str(x.message) for x in recwarn) == (provider == "missing")
    assert_gives_its_results(function, path)


@pytest.mark.parametrize("path", [path for path in FILES if path.stem == "specializing"])
def test_an_old_file_still_specializes(path):
    function = plait.load(path)
    for _ in range(100):
        assert_gives_its_results(function, path)
    assert function.await_specializations() == 1
    assert_gives_its_results(function, path)


def test_files_of_every_format_are_kept(cli, sums):
    newest = cli.json("inspect", sums)["format_version"]
    assert {path.parent.name for path in FILES} == {f"format-{n + 1}" for n in range(newest)}


def test_no_public_name_goes_and_each_new_one_is_listed():
    listed = set((FOLDER / "names.txt").read_text().splitlines())
    present = runpy.run_path(str(FOLDER / "names.py"))["public_names"]()
    assert listed - present == set(), "programs may use these"
    assert present - listed == set(), "add these to tests/compatibility/names.txt"
