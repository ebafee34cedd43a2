"""Pretrained weights, or seeded ones like them where nothing can be downloaded."""

import json
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np

from .registry import normal

#: Only the GPU bundle has this file, which holds the `outline` of each checkpoint.
OUTLINES = Path(__file__).with_name("outlines.json")


def download(name: str) -> dict[str, np.ndarray]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    tensors = load_file(hf_hub_download(name, "model.safetensors"))
    return {key: x for key, x in tensors.items() if jnp.issubdtype(x.dtype, jnp.floating)}


def outline(name: str) -> dict[str, Any]:
    """Each tensor's shape, mean and deviation."""
    return {key: (x.shape, float(x.mean()), float(x.std())) for key, x in download(name).items()}


def imitate(seed: int, shape: list[int], mean: float, deviation: float) -> np.ndarray:
    # A vector keeps its sign, since it may hold variances.
    if len(shape) == 1:
        return mean * (1 + normal(seed, *shape, scale=0.1))
    # Noise as large as trained weights would grow from layer to layer.
    return normal(seed, *shape, scale=min(deviation, np.prod(shape[1:]) ** -0.5))


def checkpoint(name: str, without: tuple[str, ...] = ()) -> dict[str, np.ndarray]:
    """The float tensors of a Hugging Face checkpoint, less those whose name holds a `without`."""
    if OUTLINES.exists():
        facts = json.loads(OUTLINES.read_text())[name]
        tensors = {key: imitate(seed, *facts[key]) for seed, key in enumerate(facts)}
    else:
        tensors = download(name)
    return {key: x for key, x in tensors.items() if not any(part in key for part in without)}
