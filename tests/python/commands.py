"""Runs programs that must succeed. The fixture `cli` runs `plait` itself."""

import subprocess

from checkout import ROOT


def output_of(*command, **options):
    outcome = subprocess.run(command, capture_output=True, text=True, **options)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def build_library(source, path, *flags):
    """A shared library, from C that may include Plait's headers."""
    flags = "-shared", "-fPIC", f"-I{ROOT}/include", *flags
    output_of("clang-22", *flags, "-xc", "-", "-o", path, input=source)
    return path
