"""Fixtures for the tests of the command and the package."""

import functools
import json
import subprocess
from pathlib import Path

import pytest
import stand_in
from checkout import PLAIT


def pytest_addoption(parser):
    parser.addoption("--cuda", action="store_true", help="plait.compile targets the GPU")


@pytest.fixture(autouse=True, scope="session")
def target(request):
    if request.config.getoption("--cuda"):
        import plait

        plait.compile = functools.partial(plait.compile, **stand_in.options())


class Command:
    """Runs `plait`, checks its exit status, and returns its output, or its errors if it fails."""

    path = PLAIT

    def __call__(self, *words, status=0, stdin=b"", **options):
        outcome = subprocess.run(
            [self.path, *map(str, words)], input=stdin, capture_output=True, **options
        )
        assert outcome.returncode == status, outcome.stderr.decode()
        if status == 0:
            assert outcome.stderr == b""
            return outcome.stdout.decode()
        assert outcome.stdout == b""
        assert b"error: " in outcome.stderr
        return outcome.stderr.decode()

    def json(self, *words, **options):
        """The report of `inspect` or `explain`."""
        return json.loads(self(*words, "--json", **options))


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """The command, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture(scope="session")
def exported():
    """(values: f32[batch, length], mask: i32[batch, length]) -> f32[batch], the masked sums."""
    import jax

    def masked_sum(values, mask):
        return (values * mask).sum(axis=1)

    shape = jax.export.symbolic_shape("batch, length")
    specs = [jax.ShapeDtypeStruct(shape, dtype) for dtype in ("float32", "int32")]
    return jax.export.export(jax.jit(masked_sum))(*specs)


@pytest.fixture(scope="session")
def compiled(exported):
    import plait

    return plait.compile(exported, bounds={"batch": (1, 4, 32), "length": (1, 16, 512)})


@pytest.fixture
def sums(compiled, cli):
    """`compiled`, as a file in the command's folder."""
    compiled.save("sums.plait")
    return Path("sums.plait")


@pytest.fixture(scope="session")
def identity():
    """Makes the text of a program that returns its argument, of a type such as "2x?xf32"."""

    def text(type):
        return f"""func.func @main(%x: tensor<{type}>) -> tensor<{type}> {{
          return %x : tensor<{type}>
        }}"""

    return text
