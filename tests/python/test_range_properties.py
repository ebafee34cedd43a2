"""Over random programs and sizes: each range holds the true value, and each promise is kept."""

import random
import re
import subprocess

import numpy as np
import pytest
from checkout import PLAIT_OPT, ROOT

import plait

FUZZ = ROOT / "tests/fuzz"
BINARY = """add subtract multiply divide remainder maximum minimum
    and or shift_left shift_right_logical""".split()
WIDTHS = {"i8": 8, "ui8": 8, "i32": 32, "ui32": 32, "i64": 64, "ui64": 64}


def integer_program(seed):
    """It returns every value that it computes. Each has the argument's length."""
    draw = random.Random(seed)
    lines = [
        "%size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xi8>) -> tensor<i32>",
        "%shape = stablehlo.reshape %size : (tensor<i32>) -> tensor<1xi32>",
    ]
    values = {"%x": "i8"}

    def emit(element, text):
        values[name := f"%v{len(values)}"] = element
        lines.append(f"{name} = {re.sub('(?<![GL])T', f'tensor<?x{element}>', text)}")
        return name

    def repeat(element, scalar):
        types = f"(tensor<{element}>, tensor<1xi32>) -> T"
        return emit(
            element, f"stablehlo.dynamic_broadcast_in_dim {scalar}, %shape, dims = [] : {types}"
        )

    def operand(element):
        if draw.random() < 0.35:
            number = draw.choice([0, 1, 2, 3, 7, 100, 2 ** (WIDTHS[element] - 1) - 1])
            number *= draw.choice([1, 1, -1]) if element[0] == "i" else 1
            lines.append(f"%c{len(lines)} = stablehlo.constant dense<{number}> : tensor<{element}>")
            return repeat(element, f"%c{len(lines) - 1}")
        name = draw.choice(list(values))
        if values[name] == element:
            return name
        return emit(element, f"stablehlo.convert {name} : (tensor<?x{values[name]}>) -> T")

    emit("i32", "stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> T")
    repeat("i32", "%size")
    for _ in range(25):
        element = draw.choice(list(WIDTHS))
        a, b, kind = operand(element), operand(element), f"tensor<?x{element}>"
        match draw.choice(["binary"] * 5 + ["clamp", "select", "sum"]):
            case "binary":
                emit(element, f"stablehlo.{draw.choice(BINARY)} {a}, {b} : T")
            case "clamp":
                emit(element, f"stablehlo.clamp {a}, {operand(element)}, {b} : T")
            case "select":
                direction = draw.choice(["EQ", "NE", "GE", "GT", "LE", "LT"])
                test = emit(
                    "i1", f"stablehlo.compare {direction}, {a}, {b} : ({kind}, {kind}) -> T"
                )
                emit(element, f"stablehlo.select {test}, {operand(element)}, {b} : tensor<?xi1>, T")
            case "sum":
                name, scalar = f"%s{len(lines)}", f"tensor<{element}>"
                lines.append(f"{name}_0 = stablehlo.constant dense<0> : {scalar}")
                lines.append(
                    f"{name} = stablehlo.reduce({a} init: {name}_0) applies stablehlo.add "
                    f"across dimensions = [0] : ({kind}, {scalar}) -> {scalar}"
                )
                repeat(element, name)
    del values["%x"]
    types = ", ".join(f"tensor<?x{element}>" for element in values.values())
    body = "\n".join([*lines, f"return {', '.join(values)} : {types}"])
    return f"func.func @main(%x: tensor<?xi8>) -> ({types}) {{\n{body}\n}}"


def ranges_of_results(text, bound):
    passes = f"--stablehlo-infer-sizes=bounds={bound}", "--stablehlo-apply-ranges=annotate"
    shown = subprocess.check_output(
        [PLAIT_OPT, *passes, "--mlir-print-op-generic"], input=text, text=True
    )
    ranges = {
        name: (int(low), int(high))
        for name, low, high in re.findall(r"(%\d+) = .*range = array<i64: (-?\d+), (-?\d+)>", shown)
    }
    return [ranges[name] for name in re.search(r'"func.return"\((.*?)\)', shown)[1].split(", ")]


@pytest.mark.parametrize("seed", range(12))
def test_every_range_holds_the_true_value(seed):
    text, largest = integer_program(seed), [9, 300][seed % 2]
    ranges = ranges_of_results(text, f"arg0.0=1..{largest}")
    assert sum(high - low < 127 for low, high in ranges) > len(ranges) / 4
    plain, optimized = (
        plait.compile(text, bounds={"arg0.0": (1, largest)}, opt_level=level) for level in (0, 2)
    )
    for length in (1, 5, largest):
        x = np.random.default_rng(length).choice(np.int8([-128, -1, 0, 1, 5, 127]), length)
        for (low, high), true, fast in zip(ranges, plain(x), optimized(x), strict=True):
            # The ends of an i64 stand for infinities.
            clipped = [max(min(value, 2**63 - 2), 1 - 2**63) for value in true.tolist()]
            assert low <= min(clipped) and max(clipped) <= high
            np.testing.assert_array_equal(fast, true)


@pytest.mark.parametrize("seed", range(10_000, 10_030))
def test_promises_hold_and_special_code_agrees(seed, monkeypatch):
    monkeypatch.syspath_prepend(FUZZ)
    from compare import first_difference, text_for_plait
    from generate import generate

    program = generate(seed)
    text, options = text_for_plait(program), program.options
    general = plait.compile(text, **options)
    hot = program.points[0]
    forms = [general]
    if general.bounds:
        sizes = {name: hot[int(name[3])] for name in general.bounds}
        forms.append(plait.compile(text, specialize_for=sizes, **options))
        forms.append(on_demand := plait.compile(text, specialize=True, **options))
        [on_demand(*program.draw(hot)) for _ in range(16)]
        assert on_demand.await_specializations() == 1
    if general.scratch_bytes:
        try:
            forms.append(plait.compile(text, memory_limit=general.scratch_bytes - 1, **options))
            assert forms[-1].scratch_bytes < general.scratch_bytes
        except plait.CompileError as error:
            assert "the limit is" in str(error)

    for point in program.points:
        arguments = program.draw(point)
        expected = general(*arguments)
        for form in forms:
            form.release_scratch()
            assert not first_difference(program, point, form(*arguments), expected)
            assert form.scratch_bytes is None or form.idle_scratch_bytes <= form.scratch_bytes
