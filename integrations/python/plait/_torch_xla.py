"""Reads the folder that torch_xla's `save_as_stablehlo` writes."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from plait import _jax_modules
from plait._errors import CompileError, FileError


def read(folder: Path) -> bytes:
    """The program, with its weights as constants and its inputs in the module's order."""
    try:
        meta = json.loads((folder / "functions/forward.meta").read_bytes())
        sources = [_source(folder, location) for location in meta["input_locations"]]
        unused = {
            location["position"]: (signature["shape"], signature["dtype"])
            for location, signature in meta.get("unused_inputs", ())
        }
        return _jax_modules.bind_sources(
            (folder / "functions/forward.bytecode").read_bytes(), sources, unused
        )
    except OSError as error:
        raise FileError(f"cannot open {error.filename}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, EOFError) as error:
        raise CompileError(f"the torch_xla folder {folder} cannot be used: {error!r}") from error


def _source(folder: Path, location: dict[str, Any]) -> int | np.ndarray:
    if location["type_"] == "input_arg":
        return int(location["position"])
    if location["type_"] == "parameter":
        return np.load(folder / "data" / Path(location["name"]).name, allow_pickle=False)
    return np.load(folder / "constants" / str(int(location["position"])), allow_pickle=False)
