"""`./dev conform`, on a few tests written in upstream's manner."""

import os
import subprocess
import sys
import tarfile

import pytest
from checkout import ROOT

RUNNER = ROOT / "conformance/conform.py"
LISTED = "conv_general_dilated_float32_2_3_9_float32_12_1_3"


def sum_test(terms, expected):
    return f"""func.func @main() {{
      %x = stablehlo.constant dense<{terms}> : tensor<3xf32>
      %0 = stablehlo.slice %x [0:1] : (tensor<3xf32>) -> tensor<1xf32>
      %1 = stablehlo.slice %x [1:2] : (tensor<3xf32>) -> tensor<1xf32>
      %2 = stablehlo.slice %x [2:3] : (tensor<3xf32>) -> tensor<1xf32>
      %3 = stablehlo.add %0, %1 : tensor<1xf32>
      %4 = stablehlo.add %3, %2 : tensor<1xf32>
      %y = stablehlo.constant dense<{expected}> : tensor<1xf32>
      stablehlo.custom_call @check.expect_close(%4, %y) : (tensor<1xf32>, tensor<1xf32>) -> ()
      return
    }}"""


@pytest.fixture
def conform(tmp_path):
    def run(*words):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        command = [sys.executable, RUNNER, "--jobs", "1", *words]
        outcome = subprocess.run(command, capture_output=True, text=True, env=environment)
        return outcome.returncode, outcome.stdout + outcome.stderr

    return run


def test_a_checkout_with_a_right_a_wrong_and_an_excused_sum(conform, tmp_path):
    tests = tmp_path / "checkout/stablehlo"
    for folder in ["testdata", "tests/interpret", "tests/math", "tests/vhlo"]:
        (tests / folder).mkdir(parents=True)
    (tests / "testdata/right.mlir").write_text(sum_test([1.0, 2.0, 3.0], 6.0))
    for name in ("unlisted", LISTED):
        (tests / f"testdata/{name}.mlir").write_text(sum_test([1e9, -1e9, 1.0], 0.0))
    (tests / "tests/verify_sum.mlir").write_text("// expected-error @+1 {{}}\nnonsense")

    status, output = conform(tests.parent, "static", "syntax")
    assert status == 1
    assert "syntax: 1 of 1 pass" in output
    assert "static/unlisted: wrong: result 0[0] is 1.0, expected 0.0" in output
    assert f"the order of a sum: static/{LISTED}" in output
    assert "1 passed, 1 excused, 1 failed, 0 skipped" in output


def test_an_archive_whose_listed_sum_is_closer_than_ours(conform, tmp_path):
    tests = tmp_path / "stablehlo-tests"
    for folder in ["testdata", "interpret", "math", "vhlo", "syntax"]:
        (tests / folder).mkdir(parents=True)
    (tests / f"testdata/{LISTED}.mlir").write_text(sum_test([1e9, 1.0, -1e9], 1.0))
    with tarfile.open(tmp_path / "tests.tar.xz", "w:xz") as archive:
        archive.add(tests, tests.name)

    status, output = conform(tmp_path / "tests.tar.xz", "static", "--form", "text")
    assert status == 1 and "0 passed, 0 excused, 1 failed" in output


DOUBLED_ON_TWO_RANKS = """module {
  func.func @double(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.add %x, %x : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @main() {
    %a = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
    %b = stablehlo.constant dense<[3.0, 4.0]> : tensor<2xf32>
    %y:2 = "interpreter.run_parallel"(%a, %b) {programs=[[@double], [@double]]}
        : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    check.expect_eq_const %y#0, dense<[2.0, 4.0]> : tensor<2xf32>
    check.expect_eq_const %y#1, dense<[6.0, 8.0]> : tensor<2xf32>
    return
  }
}"""


@pytest.mark.parametrize("engine", ["cuda", "tensorrt"])
def test_the_ranks_of_a_case_get_what_stands_in_for_a_gpu(conform, tmp_path, engine):
    tests = tmp_path / "tests"
    for folder in ["testdata", "interpret", "math", "vhlo", "syntax"]:
        (tests / folder).mkdir(parents=True)
    (tests / "interpret/doubled.mlir").write_text(DOUBLED_ON_TWO_RANKS)

    status, output = conform(tests, "interpret", "-e", engine)
    assert status == 0 and "1 passed, 0 excused, 0 failed" in output, output


def test_refuses_a_path_without_the_tests(conform, tmp_path):
    assert "does not hold StableHLO's tests" in conform(tmp_path)[1]
    assert "is neither a tar archive nor a folder" in conform(RUNNER)[1]
