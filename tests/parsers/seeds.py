"""Valid inputs for each fuzzer to start from."""

import contextlib
import io
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import safetensors.numpy
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects import stablehlo

TESTS = Path(__file__).parents[1]


def functions_in(pattern):
    for path in sorted((TESTS / "lit").glob(pattern)):
        source = re.sub(r"^ *// (?!expected-).*\n", "", path.read_text(), flags=re.MULTILINE)
        yield from (part.encode() for part in re.split(r"^(?=func\.func)", source, flags=re.M))


def text():
    return functions_in("**/*.mlir")


def bytecode():
    # jaxlib crashes on some of the programs that are wrong on purpose.
    for program in (x for x in functions_in("StableHLO/*/*.mlir") if b"expected-" not in x):
        for version in ("0.9.0", "0.14.0", stablehlo.get_current_version()):
            # Many are Plait's own dialects, or newer than the version.
            with make_ir_context() as context, contextlib.suppress(ValueError, ir.MLIRError):
                context.attach_diagnostic_handler(lambda _: True)
                yield stablehlo.serialize_portable_artifact(ir.Module.parse(program), version)
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 2*m"), np.float32)
    for function in (
        lambda x, unused: jnp.sort(x) @ x.T,
        lambda x, key: jax.random.bits(key, x.shape),
        lambda x, _: jax.lax.scan(lambda a, row: (a + row, row[0]), x[0], x),
    ):
        exported = jax.export.export(jax.jit(function), platforms=["cpu", "cuda"])
        yield bytes(exported(rows, jax.random.key(0)).serialize())


def arrays():
    x = np.arange(6).reshape(2, 3)
    for array in x.astype(">c8"), x.T.astype("f2"), x > 2, x.astype(ml_dtypes.bfloat16), x[:0]:
        for save in np.save, np.savez, np.savez_compressed:
            save(stream := io.BytesIO(), array)
            yield stream.getvalue()
    yield safetensors.numpy.save({"a.b": x, "c": x.astype("f4")}, {"format": "np"})
    yield from (b"\0\x20[[1, -2], [3, 4]]", b"\2\x20[1e9, nan]", b"\5\x40[1+2j]", b"\6\x08true")


def executable():
    return (path.read_bytes() for path in sorted((TESTS / "compatibility").rglob("*.plait")))


def options():
    yield b"bound=m=1..4..9\nbound=n=0..7\nbound=m*n=1..20\nbound=arg1=0..5\nspecialize-for=m=2,3"
    yield b"target=cuda,cpu\ncpu=x86-64-v3,aarch64\nmemory-limit=1.5GiB\nopt-level=1\nentry=main"
    yield b"state=arg0=result0\ncustom-call=a\nhost=lua\ntensorrt-workspace=4096\nspecialize=true"


#: For each corpus, its seeds and its fuzzer.
CORPORA = {
    "bytecode": (bytecode, "program"),
    "text": (text, "program"),
    "arrays": (arrays, "arrays"),
    "executable": (executable, "executable"),
    "options": (options, "options"),
}
