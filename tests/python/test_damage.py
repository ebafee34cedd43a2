"""A damaged file is refused, or else works. It never ends or stalls the process that reads it."""

import os
import random
from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exporting import export
from jax import lax
from workers import Workers

import plait

X = np.random.default_rng(0).standard_normal((5, 16), np.float32)
COUNTS = [100, pytest.param(1000, marks=pytest.mark.full)]


@pytest.fixture(scope="module")
def program():
    def model(x):
        weights = np.linspace(-1, 1, 512, dtype=np.float32).reshape(16, 32)
        last, sums = lax.scan(lambda a, row: (jnp.tanh(a + row), a.sum()), x[0], x)
        best = jnp.argmax(jax.nn.softmax(x @ weights), axis=1)
        return lax.cond(sums[-1] > 0, jnp.sort, jnp.flip, last)[best % 16]

    return export(model, "n, 16")


def damaged(whole, count):
    """`count` truncations, and as many changes of a byte. Half of those hit one that is not 0."""
    rng, places = random.Random(0), np.flatnonzero(np.frombuffer(whole, np.uint8))
    for number in range(count):
        yield whole[: rng.randrange(len(whole))]
        at = rng.choice(places) if number % 2 else rng.randrange(len(whole))
        yield whole[:at] + bytes([whole[at] ^ rng.randrange(1, 256)]) + whole[at + 1 :]


def outcomes(work, files):
    with Workers(work, len(os.sched_getaffinity(0)), limit=120) as workers:
        return Counter(
            x.news if x.fate == "finished" else (x.fate, x.cause) for x in workers.run(files)
        )


def compile_it(file):
    try:
        plait.compile(file)
        yield "compiled"
    except plait.CompileError:
        yield "refused"


def run_it(file):
    try:
        yield plait.load(file)(X)[0].tobytes()
    except (plait.FileError, plait.UnsupportedError):
        yield "refused"


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("form", ["bytecode", "container"])
def test_a_damaged_program(program, form, count):
    """It has no checksum, so it may have become another program."""
    whole = program.mlir_module_serialized if form == "bytecode" else bytes(program.serialize())
    found = outcomes(compile_it, damaged(whole, count))
    assert found.keys() == {"compiled", "refused"} and found["refused"] > count


@pytest.mark.parametrize("count", COUNTS)
def test_a_damaged_executable(program, tmp_path, count):
    plait.compile(program).save(path := tmp_path / "a.plait")
    (right,) = run_it(whole := path.read_bytes())
    assert right != "refused"
    assert outcomes(run_it, damaged(whole, count)).keys() <= {"refused", right}


# Bytecode put together by hand, with one fault each.


def numbers(*values):
    return b"".join(
        bytes([2 * x + 1]) if x < 128 else b"\0" + x.to_bytes(8, "little") for x in values
    )


def section(kind, contents):
    return bytes([kind]) + numbers(len(contents)) + contents


STRINGS = [b"builtin\0", b"module\0", b"affine\0"]
UNKNOWN_LOCATION, INDEX = numbers(15), numbers(1)
HAS_RESULTS, HAS_OPERANDS, HAS_SUCCESSORS, HAS_REGIONS, HAS_ORDERS = 2, 4, 8, 16, 32


def op(has, *rest):
    return numbers(0) + bytes([has]) + numbers(0, *rest)


def module(*ops, values=0, blocks=1):
    body = numbers(blocks, values, 2 * len(ops)) + b"".join(ops)
    return numbers(2) + op(HAS_REGIONS, 3) + section(4, body)


def bytecode(attributes=(), types=(INDEX,), dialect=0, version=6, **changes):
    lists = [UNKNOWN_LOCATION, *attributes], types
    sizes = [numbers(dialect, len(x), *(2 * len(entry) + 1 for entry in x)) for x in lists]
    sections = {
        "strings": (0, numbers(3, *map(len, reversed(STRINGS))) + b"".join(STRINGS)),
        "dialects": (1, numbers(2, 0, 4, 1, 0, 1, 3)),
        "entries": (2, b"".join([*lists[0], *types])),
        "sizes": (3, numbers(*map(len, lists)) + b"".join(sizes)),
        "ops": (4, module()),
        "resources": (6, numbers(0)),
        "blobs": (5, b""),
        "properties": (8, numbers(0)),
    }
    parts = [section(kind, changes.get(name, usual)) for name, (kind, usual) in sections.items()]
    return b"ML\xefR" + numbers(version) + b"StableHLO_v1.0.0\0" + b"".join(parts)


VALUE, USE, HUGE = op(HAS_RESULTS, 1, 0), op(HAS_OPERANDS, 1, 0), 2**40
FAULTS = {
    "has no function": bytecode(),
    "version 7 of MLIR's bytecode; Plait reads up to 6": bytecode(version=7),
    "it refers to section 9 of 9": bytecode() + section(9, b""),
    "it needs 4 bytes where 2 remain": bytecode() + section(7, b"four")[:-2],
    f"it lists {HUGE} items in 0 bytes": bytecode(strings=numbers(HUGE)),
    "it lists 99 items": bytecode(properties=numbers(99)),
    "it lists 98 items": bytecode(attributes=[numbers(0, 98)]),
    "it lists 97 items": bytecode(ops=module(op(HAS_OPERANDS, 97))),
    "a string has 0 bytes": bytecode(strings=numbers(1, 0)),
    "it refers to string 3 of 3": bytecode(dialects=numbers(1, 6)),
    "a dialect has no version": bytecode(dialects=numbers(1, 1, 0)),
    "it has resources": bytecode(resources=numbers(1, 0)),
    "more attributes or types than it says": bytecode(sizes=numbers(1, 0, 0, 2, 3, 3)),
    "it refers to dialect 2 of 2": bytecode(dialect=2),
    "code 15 of the dialect 'affine'": bytecode(dialect=1),
    "a type with code 10 of the dialect 'builtin'": bytecode(types=[numbers(10)]),
    "it refers to attribute 5 of 2": bytecode(attributes=[numbers(0, 1, 5)]),
    "contains itself": bytecode(attributes=[numbers(10, 0, 2), numbers(10, 1, 0)]),
    "limit of 5000": bytecode(
        attributes=[*(numbers(0, 1, n + 2) for n in range(5001)), numbers(7)]
    ),
    "a region has 2 blocks": bytecode(ops=module(blocks=2)),
    "more values than it says": bytecode(ops=module(VALUE)),
    "fewer values than it says": bytecode(ops=module(VALUE, values=2)),
    "used before its definition": bytecode(ops=module(USE, VALUE, values=1)),
    "it refers to value 0 of 0": bytecode(ops=module(USE)),
    "branches to another block": bytecode(ops=module(op(HAS_SUCCESSORS, 1, 0))),
    "the file itself has arguments": bytecode(ops=numbers(1, 0)),
    "a region has no section": bytecode(ops=numbers(2) + op(HAS_REGIONS, 3) + section(3, b"")),
    "the order of a value's uses is wrong": bytecode(
        ops=module(op(HAS_RESULTS | HAS_ORDERS, 1, 0, 5, 90, 0), USE, USE, values=1)
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_in_the_structure(cause):
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(FAULTS[cause])


@pytest.mark.parametrize(
    "attribute, element, cause",
    [
        (numbers(8, 0, HUGE), numbers(0, 4 * 999), "an integer cannot have the type"),
        (numbers(9, 0, 0), INDEX, "must be|expected"),
        (numbers(17, 0, 9, 1) + b"x", numbers(0, 4 * 8), "an array of 9 times"),
        (numbers(6, 0), numbers(13, 1, 3, 1), "invalid tensor dimension size"),
    ],
)
def test_builtin_attributes_and_types_are_verified(attribute, element, cause):
    located_there = numbers(2, 0) + b"\0" + numbers(1)
    with pytest.raises(plait.CompileError, match=cause):
        plait.compile(bytecode([attribute], [element, INDEX], ops=located_there))
