"""Users' handlers of custom calls, from a shared library and from Python."""

from pathlib import Path

import jax
import numpy as np
import pytest
from commands import build_library
from exporting import export, spec

import plait

REVERSE = """#include <plait/runtime.h>
static const char *reverse(const plait_custom_call *call) {
  const int *x = call->operands[0].data;
  int *y = call->results[0].data;
  int64_t n = call->operands[0].shape[0];
  for (int64_t i = 0; i < n; ++i) y[i] = x[n - 1 - i];
  return n == 1 ? call->user_data : NULL;
}
const plait_handler_entry plait_handlers[] = {{"reverse", reverse, "too short"}, {0}};"""


def calling(name, **attributes):
    """f(x: i32[n]) = name(x + 1) * 2"""

    def function(x):
        return jax.ffi.ffi_call(name, x)(x + 1, **attributes) * 2

    allowed = [jax.export.DisabledSafetyCheck.custom_call(name)]
    return export(function, spec("n", np.int32), disabled_checks=allowed)


def test_a_library_on_the_command_line(cli):
    Path("program").write_bytes(calling("reverse").serialize())
    library = "--handlers", build_library(REVERSE, "handlers.so")
    assert "'reverse' is unknown" in cli("run", "program", "[1]", status=1)
    assert cli("run", "program", "[1,2,3]", *library) == "result0: i32[3] = [8, 6, 4]\n"
    assert "differ" not in cli("verify", "program", "[1,2,3]", *library)

    cli("compile", "program", "--custom-call", "reverse", "-o", "f.plait")
    assert cli.json("inspect", "f.plait")["handlers"] == ["reverse"]
    assert "no handler is registered" in cli("run", "f.plait", "[1]", status=1)
    assert cli("run", "f.plait", "[0,1]", *library) == "result0: i32[2] = [4, 2]\n"
    assert cli("run", "f.plait", "[1]", *library, status=1) == "error: too short\n"


def test_a_library_in_python(cli):
    plait.load_handlers(build_library(REVERSE, "handlers.so"))
    assert plait.compile(calling("reverse"))([1, 2])[0].tolist() == [6, 4]


@pytest.mark.parametrize(
    "source, cause",
    [
        (None, "handlers.so: cannot open"),
        ("int other;", "handlers.so does not export the table plait_handlers"),
        (
            REVERSE.replace('"reverse", reverse', '"hollow", 0'),
            "handler of 'hollow' in handlers.so",
        ),
    ],
)
def test_a_useless_library(cli, sums, source, cause):
    if source:
        build_library(source, "handlers.so")
    assert cause in cli("run", sums, "--handlers", "handlers.so", status=1)
    with pytest.raises(plait.Error, match=cause):
        plait.load_handlers("handlers.so")


def test_a_python_function():
    seen = []
    plait.register_handler(
        "running", lambda config, x: [seen.append(config) or x.cumsum(dtype="i4")]
    )
    assert plait.compile(calling("running", step=np.int32(7)))([0, 1, 2])[0].tolist() == [2, 6, 12]
    assert seen == [b"{step = 7 : i32}"]


@pytest.mark.parametrize(
    "handler, cause",
    [
        (lambda config, x: 1 / 0, "ZeroDivisionError"),
        (lambda config, x: [], "it returned 0 arrays; expected 1"),
        (lambda config, x: [x[1:]], r"result 0 is int32\[1\]; expected int32\[2\]"),
    ],
)
def test_a_python_function_that_fails(handler, cause):
    plait.register_handler("faulty", handler)
    with pytest.raises(plait.ExecutionError, match=cause):
        plait.compile(calling("faulty"))([1, 2])
