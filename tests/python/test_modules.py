"""How the LAPACK module finds its library, and how its calls fail."""

import os
import resource
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy
from commands import build_library
from exporting import export, spec

import plait

#: Its size is open, since a small matrix of a known size needs no library.
SOLVE = """func.func @main(%square: tensor<?x?xf32>, %b: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %a = stablehlo.cholesky %square, lower = true : tensor<?x?xf32>
  %x = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false,
      transpose_a = #stablehlo<transpose NO_TRANSPOSE>}
      : (tensor<?x?xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
  return %x : tensor<?x1xf32>
}"""
SYSTEM = "[[4,2],[2,2]]", "[[2],[4]]"

#: Its routines refuse their arguments, and its handler ends the process, as the reference's does.
GRUMPY_LAPACK = """
#include <stdlib.h>
void xerbla_(const char *name, const int *argument, size_t length) { exit(9); }
void dgetrf_(void) { xerbla_("DGETRF", &(int){3}, 6); }
void sgetrf_(void) { xerbla_("SGETRF", &(int){3}, 6); }
void ssyevd_(void) { xerbla_("SLASCL", &(int){4}, 6); }
"""


def using(library):
    return {"env": os.environ | {"PLAIT_LAPACK": str(library)}}


def save(function, shape, dtype=np.float32):
    plait.compile(export(function, spec(shape, dtype))).save("program.plait")


def test_only_running_needs_the_library(cli):
    missing = using("/nowhere/liblapack.so")
    cli("compile", "-", "-o", "solve.plait", stdin=SOLVE.encode(), **missing)
    assert cli.json("inspect", "solve.plait", **missing)["modules"] == ["lapack"]
    message = cli("run", "solve.plait", *SYSTEM, status=1, **missing)
    assert "solve.plait cannot run here: it needs the module lapack" in message
    assert "/nowhere/liblapack.so" in message
    assert "install the package libopenblas0" in message

    cli("run", "solve.plait", *SYSTEM, "-o", "x.npz")
    assert np.load("x.npz")["result0"].tolist() == [[1], [3]]


def test_other_programs_do_not_need_it(cli, identity):
    cli("run", "-", "1", stdin=identity("f32").encode(), **using("/nowhere/liblapack.so"))


def test_a_library_that_is_no_lapack(cli):
    message = cli("run", "-", *SYSTEM, stdin=SOLVE.encode(), status=1, **using("libm.so.6"))
    assert "libm.so.6 has no routine dgetrf with 32-bit integers" in message


def test_scipys_library(cli):
    (library,) = Path(scipy.__file__).parent.with_name("scipy.libs").glob("libscipy_openblas*")
    cli("run", "-", *SYSTEM, "-o", "x.npz", stdin=SOLVE.encode(), **using(library))
    assert np.load("x.npz")["result0"].tolist() == [[1], [3]]


@pytest.mark.parametrize("binding", ["-Wl,-z,now,-z,relro", "-Wl,-z,lazy", "-fno-plt"])
def test_the_error_handler_does_not_end_the_process(cli, binding):
    build_library(GRUMPY_LAPACK, "grumpy.so", binding)
    grumpy = using("./grumpy.so")

    save(jnp.linalg.eigvalsh, "1, 1")
    cli("run", "program.plait", "[[1]]", "-o", "x.npz", **grumpy)
    assert np.isnan(np.load("x.npz")["result0"]).all()

    save(lambda a: jax.lax.linalg.lu(a)[0], "n, n")
    message = cli("run", "program.plait", "[[1]]", status=1, **grumpy)
    assert "a LAPACK routine refused its argument 3" in message

    message = cli("run", "-", *SYSTEM, stdin=SOLVE.encode(), status=1, **grumpy)
    assert "./grumpy.so lacks the LAPACK routine spotrf" in message


def test_a_size_beyond_32_bits():
    program = plait.compile("""func.func @main(%a: tensor<?x?xf32>) -> tensor<?xf32> {
      %qr:2 = stablehlo.custom_call @Qr(%a) : (tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>)
      return %qr#1 : tensor<?xf32>
    }""")
    with pytest.raises(plait.Error, match="need 2147483648 rows; .* at most 2147483647"):
        program(np.zeros((2**31, 0), np.float32))
    assert program(np.ones((1, 1), np.float32))[0].tolist() == [0]


def test_workspace_that_cannot_be_allocated(cli):
    """The arena holds the 4 GiB of singular vectors, untouched, but their copy does not fit."""
    save(lambda a: jnp.linalg.svd(a)[1], "m, 1")
    np.save("a.npy", np.ones((2**15, 1), np.float32))
    message = cli(
        *("run", "program.plait", "a.npy", "--threads", 1),
        status=1,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (7 << 30, 7 << 30)),
    )
    assert f"cannot allocate {4 << 30} bytes for the workspace of a LAPACK routine" in message
