"""Compiles SmolLM2-135M into a folder: two functions over one cache, and the tokenizer's tables.

./dev python examples/chat/smollm2.py build/smollm2
build/examples/chat build/smollm2
"""

import shutil
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from jax import Array, lax
from safetensors.numpy import load_file

import plait

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS, KEY_HEADS, HEAD_WIDTH = 30, 3, 64
#: The tokens of a whole conversation, and of one piece of a prompt.
CONTEXT, PIECE = 1024, 128

Cache = list[tuple[Array, Array]]


def prefill(w: dict[str, Array], cache: Cache, tokens: Array, start: Array) -> tuple[Array, Cache]:
    """Reads `tokens` from position `start` on, and gives the likeliest next one."""

    def project(name: str, x: Array) -> Array:
        return x @ w[f"model.{name}.weight"].astype(jnp.float32).T

    def normalize(name: str, x: Array) -> Array:
        scale = lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + 1e-5)
        return x * scale * w[f"model.{name}.weight"]

    def rotate(x: Array) -> Array:
        low, high = jnp.split(x, 2, -1)
        return x * jnp.cos(angles) + jnp.concatenate([-high, low], -1) * jnp.sin(angles)

    positions = start + jnp.arange(tokens.shape[0])
    rates = np.tile(1e5 ** -(np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH), 2).astype(np.float32)
    angles = positions[:, None, None] * rates
    visible = jnp.arange(CONTEXT) <= positions[:, None]
    x = w["model.embed_tokens.weight"][tokens].astype(jnp.float32)
    updated = []
    for number, (keys, values) in enumerate(cache):
        layer = f"layers.{number}"
        y = normalize(f"{layer}.input_layernorm", x)
        q, k, v = (
            project(f"{layer}.self_attn.{part}_proj", y).reshape(x.shape[0], -1, HEAD_WIDTH)
            for part in "qkv"
        )
        keys = lax.dynamic_update_slice_in_dim(keys, rotate(k), start, 0)
        values = lax.dynamic_update_slice_in_dim(values, v, start, 0)
        updated.append((keys, values))
        mixed = jax.nn.dot_product_attention(rotate(q), keys, values, mask=visible[None])
        x += project(f"{layer}.self_attn.o_proj", mixed.reshape(x.shape))
        y = normalize(f"{layer}.post_attention_layernorm", x)
        gate, up = (project(f"{layer}.mlp.{part}_proj", y) for part in ("gate", "up"))
        x += project(f"{layer}.mlp.down_proj", jax.nn.silu(gate) * up)
    return project("embed_tokens", normalize("norm", x[-1])).argmax(), updated


def decode(w: dict[str, Array], cache: Cache, token: Array, position: Array) -> tuple[Array, Cache]:
    return prefill(w, cache, token[None], position)


def main(folder: Path) -> None:
    checkpoint = hf_hub_download(MODEL, "model.safetensors")
    spec = jax.ShapeDtypeStruct
    w = {name: spec(x.shape, x.dtype) for name, x in load_file(checkpoint).items()}
    cache = [(spec((CONTEXT, KEY_HEADS, HEAD_WIDTH), np.float32),) * 2] * LAYERS
    scalar = spec((), np.int32)
    piece = spec(jax.export.symbolic_shape("length", constraints=[f"length <= {PIECE}"]), np.int32)
    functions = {
        "prefill": jax.export.export(jax.jit(prefill))(w, cache, piece, scalar),
        "decode": jax.export.export(jax.jit(decode))(w, cache, scalar, scalar),
    }
    folder.mkdir(parents=True, exist_ok=True)
    plait.compile(functions, weights=checkpoint, state="cache").save(folder / "chat.plait")
    shutil.copyfile(hf_hub_download(MODEL, "tokenizer.json"), folder / "tokenizer.json")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} FOLDER")
    main(Path(sys.argv[1]))
