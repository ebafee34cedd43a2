"""Makes Plait use the stand-in for NVIDIA's libraries in tests/cuda, unless PLAIT_TEST_GPU=1."""

import ctypes
import os
from typing import Any

from checkout import BUILD

LIBRARY = str(BUILD / "lib/libplait_cuda_stand_in.so")
IS_REAL = os.environ.get("PLAIT_TEST_GPU") == "1"
VARIABLES = {} if IS_REAL else dict.fromkeys(("PLAIT_CUDA", "PLAIT_CUBLAS", "PLAIT_CUDNN"), LIBRARY)


def options(prefer: bool = True) -> dict[str, Any]:
    """For `plait.compile`. Without `cpu` among the targets, nothing falls back unseen."""
    os.environ.update(VARIABLES)
    return {"target": "cuda", "prefer_target": prefer, "keep_device_ir": True}


def count(what: str) -> int:
    """How often the stand-in has done something, such as "waits" or "launches"."""
    if IS_REAL:
        return 0
    function = ctypes.CDLL(LIBRARY).standInCount
    function.restype = ctypes.c_int64
    return function(what.encode())
