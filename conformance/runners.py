"""The engines that can run a case. Each imports what it needs, so a worker loads no other."""

import math
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import nvidia_builder
import ranks
import stand_in
from cases import Program, Refused


def xla(program: Program, inputs: Sequence[np.ndarray]) -> Any:
    """jaxlib's CPU client. It takes only static shapes, so the others are refined first."""
    import jax
    from bindings import refined
    from jax.extend.backend import get_backend, get_compile_options

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    client: Any = get_backend("cpu")
    options = get_compile_options(1, 1)  # JAX's: with the client's own, min and max lose NaNs
    try:
        program = refined(program, inputs)
        executable = client.compile_and_load(program, client.devices()[:1], options)
        return tuple(np.array(r) for r in executable.execute(jax.device_put(list(inputs))))
    except jax.errors.JaxRuntimeError as error:
        raise Refused(error) from error


def on_ranks(executable: Any, inputs: Sequence[np.ndarray]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        executable.save(path := Path(folder, "case.plait"))
        count = math.prod(executable.mesh.values())
        (outcome,), *_ = ranks.on_ranks(count, ranks.call_files, [(path, inputs)])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def plait(
    program: Program, inputs: Sequence[np.ndarray], compile: Any = None, **options: Any
) -> Any:
    import plait

    try:
        executable = (compile or plait.compile)(program, **options)
        return on_ranks(executable, inputs) if executable.mesh else executable(*inputs)
    except plait.Error as error:
        raise Refused(error) from error


def cuda(program: Program, inputs: Sequence[np.ndarray]) -> Any:
    return plait(program, inputs, **stand_in.options())


def lua(program: Program, inputs: Sequence[np.ndarray]) -> Any:
    return plait(program, inputs, host="lua")


def tensorrt(program: Program, inputs: Sequence[np.ndarray]) -> Any:
    # The ranks of a case load the file again, in processes of their own.
    with mock.patch.dict(os.environ, PLAIT_TENSORRT="onnxruntime"):
        return plait(program, inputs, nvidia_builder.compile_checked, target="tensorrt")


ENGINES = {"plait": plait, "lua": lua, "cuda": cuda, "tensorrt": tensorrt, "xla": xla}
