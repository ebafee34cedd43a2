"""Finds libraries among the installed packages, so that none is needed from the system."""

import os
from importlib.util import find_spec
from pathlib import Path

#: For each variable, packages with a pattern below them. SciPy's LAPACK comes first, since JAX has
#: loaded that one already.
_PLACES = {
    "PLAIT_LAPACK": [
        ("scipy", "../scipy.libs/libscipy_openblas*.so"),
        ("scipy_openblas32", "lib/libscipy_openblas*.so"),
    ],
    "PLAIT_CUBLAS": [("nvidia", "cu13/lib/libcublasLt.so.13")],
    "PLAIT_CUDNN": [("nvidia", "cudnn/lib/libcudnn.so.9")],
    "PLAIT_ONNXRUNTIME": [("onnxruntime", "capi/libonnxruntime.so.1*")],
}


def _find(package: str, pattern: str) -> list[Path]:
    spec = find_spec(package)
    folders = spec.submodule_search_locations if spec else None
    return [path for folder in folders or () for path in Path(folder).glob(pattern)]


def choose() -> None:
    """Sets each variable that the user has not."""
    for variable, places in _PLACES.items():
        if not os.environ.get(variable):
            if found := [path for place in places for path in _find(*place)]:
                os.environ[variable] = str(found[0])
