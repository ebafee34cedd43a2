"""Lists every public name. names.txt holds those that programs may already use."""

import inspect
import os
import re
import subprocess
from pathlib import Path

import plait

ROOT, BUILD = Path(__file__).parents[2], Path(os.environ["PLAIT_BUILD"])
HEADERS = [ROOT / "include/plait/runtime.h", ROOT / "include/plait/compiler.h"]


def output(*command):
    return subprocess.check_output(command, text=True)


def c_names():
    for library in "runtime", "compiler":
        symbols = output("nm", "-Dj", "--defined-only", BUILD / f"lib/libplait_{library}.so")
        yield from (f"lib{library} {x}" for x in re.findall(r"^plait_\w+", symbols, re.M))
    for header in HEADERS:
        code = re.sub(r"/\*.*?\*/|//.*?\n", "", header.read_text(), flags=re.S)
        yield from (f"C {x}" for x in re.findall(r"\bPLAIT_\w+(?: = \w+)?", code) if x[-2:] != "_H")
    # A field's offset is part of its name to a program that is already compiled.
    dump = ["-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete", f"-I{ROOT}/include"]
    for record in output("clang-22", *dump, *HEADERS).split("*** Dumping"):
        if name := re.search(r"^ +0 \| struct (plait_\w+)$", record, re.M):
            fields = re.findall(r"^ +(\d+) \|   \S.*?(\w+)$", record, re.M)
            yield from (f"C {name[1]}.{field} at {offset}" for offset, field in fields)


def python_names(name, value):
    yield f"Python {name}"
    if inspect.isclass(value):
        yield from (f"Python {name} is a {base.__name__}" for base in value.__mro__[1:-1])
        for member, item in vars(value).items():
            if not member.startswith("_"):
                yield from python_names(f"{name}.{member}", item)
    elif inspect.isfunction(value):
        parameters = inspect.signature(value).parameters.values()
        named = (x for x in parameters if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY))
        yield from (f"Python {name}({x.name}=)" for x in named if x.name != "self")


def flags():
    plait_command = BUILD / "bin/plait"
    for command in re.findall(r"^  (\w+)  ", output(plait_command, "--help"), re.M):
        for spellings in re.findall(r"^  (-[-\w,]+)", output(plait_command, command, "-h"), re.M):
            yield from (f"plait {command} {flag}" for flag in spellings.split(","))


def public_names():
    from plait._jit import Function

    values = {f"plait.{name}": getattr(plait, name) for name in plait.__all__}
    values["plait.jit()"] = Function
    python = (line for item in values.items() for line in python_names(*item))
    return {*c_names(), *python, *flags()}


if __name__ == "__main__":
    print(*sorted(public_names()), sep="\n")
