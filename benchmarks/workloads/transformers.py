"""Transformers for images, speech and text, over the checkpoints' own tensor names."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import DTypeLike

from .checkpoints import checkpoint
from .models import layer_norm
from .registry import Pair, Weights, Workload, normal, workload

VIT = "google/vit-base-patch16-224"
WHISPER = "openai/whisper-tiny"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"

#: The names of a layer's first norm, query, key, value, output, second norm and two products.
VIT_PARTS = (
    "layernorm_before",
    *(f"attention.attention.{part}" for part in ("query", "key", "value")),
    "attention.output.dense",
    "layernorm_after",
    "intermediate.dense",
    "output.dense",
)
WHISPER_PARTS = (
    "self_attn_layer_norm",
    *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")),
    "final_layer_norm",
    "fc1",
    "fc2",
)
HEAD_WIDTH = 64
NEW_TOKENS = 32
#: The weights of a row that share a scale, at 4 bits.
GROUP = 32


def linear(w: Weights, name: str, x: Array) -> Array:
    return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)


def encoder_layer(w: Weights, names: list[str], x: Array, epsilon: float) -> Array:
    first_norm, query, key, value, output, second_norm, up, down = names
    y = layer_norm(w, first_norm, x, epsilon)
    heads = (*x.shape[:2], x.shape[2] // HEAD_WIDTH, HEAD_WIDTH)
    q, k, v = (linear(w, name, y).reshape(heads) for name in (query, key, value))
    x += linear(w, output, jax.nn.dot_product_attention(q, k, v).reshape(x.shape))
    hidden = linear(w, up, layer_norm(w, second_norm, x, epsilon))
    return x + linear(w, down, jax.nn.gelu(hidden, approximate=False))


def classify_patches(w: Weights, images: Array) -> Array:
    projection = "vit.embeddings.patch_embeddings.projection"
    patches = lax.conv(images, w[f"{projection}.weight"], (16, 16), "VALID")
    x = patches.reshape(-1, 768, 196).swapaxes(1, 2) + w[f"{projection}.bias"]
    first = jnp.broadcast_to(w["vit.embeddings.cls_token"], (x.shape[0], 1, 768))
    x = jnp.concatenate([first, x], 1) + w["vit.embeddings.position_embeddings"]
    for i in range(12):
        x = encoder_layer(w, [f"vit.encoder.layer.{i}.{part}" for part in VIT_PARTS], x, 1e-12)
    return linear(w, "classifier", layer_norm(w, "vit.layernorm", x, 1e-12)[:, 0])


@workload("transformers")
def vit() -> Workload:
    """One 224 x 224 image."""
    return Workload(
        classify_patches,
        (normal(0, 1, 3, 224, 224),),
        checkpoint(VIT),
        symbolic_shapes=("batch, 3, 224, 224",),
        bounds={"batch": (1, 16)},
    )


def encode_speech(w: Weights, x: Array) -> Array:
    for name, stride in (("model.encoder.conv1", 1), ("model.encoder.conv2", 2)):
        x = lax.conv_general_dilated(x, w[f"{name}.weight"], (stride,), [(1, 1)])
        x = jax.nn.gelu(x + w[f"{name}.bias"][:, None], approximate=False)
    x = x.swapaxes(1, 2) + w["model.encoder.embed_positions.weight"]
    for i in range(4):
        names = [f"model.encoder.layers.{i}.{part}" for part in WHISPER_PARTS]
        x = encoder_layer(w, names, x, 1e-5)
    return layer_norm(w, "model.encoder.layer_norm", x, 1e-5)


@workload("transformers")
def whisper_encoder() -> Workload:
    """The spectrogram of 30 seconds of speech."""
    return Workload(
        encode_speech,
        (normal(0, 1, 80, 3000, scale=0.5),),
        checkpoint(WHISPER, without=("decoder",)),
        tolerance=1e-3,
        symbolic_shapes=("batch, 80, 3000",),
        bounds={"batch": (1, 8)},
    )


def widened(w: Weights, name: str, rows: Array | slice = slice(None)) -> Array:
    """Rows of a matrix, which is either bf16 or integers with a scale for each group of a row."""
    values = w[f"{name}.weight"][rows]
    if f"{name}.scale" not in w:
        return values
    scales = w[f"{name}.scale"][rows]
    groups = values.astype(scales.dtype).reshape(*scales.shape, -1)
    return (groups * scales[..., None]).reshape(values.shape)


def llama_step(
    w: Weights, tokens: Array, start: Array | int, cache: list[Pair]
) -> tuple[Array, list[Pair]]:
    """Runs `tokens` from position `start`; returns the last logits and the updated cache."""

    def project(name: str, x: Array) -> Array:
        return x @ widened(w, name).T

    def rms_norm(name: str, x: Array) -> Array:
        wide = x.astype(jnp.float32)
        wide *= lax.rsqrt(jnp.square(wide).mean(-1, keepdims=True) + 1e-5)
        return wide.astype(x.dtype) * w[f"{name}.weight"]

    def rotate(x: Array) -> Array:
        low, high = jnp.split(x, 2, -1)
        return x * cosines + jnp.concatenate([-high, low], -1) * sines

    batch, length = tokens.shape
    x = widened(w, "model.embed_tokens", tokens)
    positions = start + jnp.arange(length)
    rates = np.tile(1e5 ** -(np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH), 2).astype(np.float32)
    angles = positions[:, None, None] * rates
    cosines, sines = jnp.cos(angles).astype(x.dtype), jnp.sin(angles).astype(x.dtype)
    updated = []
    for i, (keys, values) in enumerate(cache):
        layer = f"model.layers.{i}"
        y = rms_norm(f"{layer}.input_layernorm", x)
        q, k, v = (
            project(f"{layer}.self_attn.{part}_proj", y).reshape(batch, length, -1, HEAD_WIDTH)
            for part in "qkv"
        )
        keys = lax.dynamic_update_slice_in_dim(keys, rotate(k), start, 1)
        values = lax.dynamic_update_slice_in_dim(values, v, start, 1)
        updated.append((keys, values))
        visible = jnp.arange(keys.shape[1]) <= positions[:, None]
        mixed = jax.nn.dot_product_attention(rotate(q), keys, values, mask=visible[None, None])
        x += project(f"{layer}.self_attn.o_proj", mixed.reshape(x.shape))
        y = rms_norm(f"{layer}.post_attention_layernorm", x)
        gate, up = (project(f"{layer}.mlp.{part}_proj", y) for part in ("gate", "up"))
        x += project(f"{layer}.mlp.down_proj", jax.nn.silu(gate) * up)
    return project("model.embed_tokens", rms_norm("model.norm", x[:, -1])), updated


def continue_text(w: Weights, prompt: Array) -> Array:
    """Greedy decoding, with the loop and its cache inside the program."""

    def next_token(state: tuple[Array, list[Pair]], position: Array) -> tuple[tuple, Array]:
        logits, cache = llama_step(w, state[0][:, None], position, state[1])
        return (logits.argmax(-1), cache), state[0]

    batch, length = prompt.shape
    empty = jnp.zeros((batch, length + NEW_TOKENS, 3, HEAD_WIDTH), w["model.norm.weight"].dtype)
    logits, cache = llama_step(w, prompt, 0, [(empty, empty)] * 30)
    positions = length + jnp.arange(NEW_TOKENS - 1)
    (last, _), earlier = lax.scan(next_token, (logits.argmax(-1), cache), positions)
    return jnp.concatenate([earlier, last[None]]).T


def _smollm2(store: Callable[[str, np.ndarray], dict[str, np.ndarray]]) -> Workload:
    weights: dict[str, np.ndarray] = {}
    for key, value in checkpoint(SMOLLM2).items():
        weights |= store(key.removesuffix(".weight"), value)
    # "1, 2, 3, " four times: what follows is so certain that no engine's rounding changes it.
    prompt = np.array([[33, 28, 216, 34, 28, 216, 35, 28, 216] * 4], np.int32)
    return Workload(
        continue_text,
        (prompt,),
        weights,
        symbolic_shapes=("1, length",),
        bounds={"length": (1, 512)},
    )


def _quantized(kind: DTypeLike, group: int | None) -> Workload:
    def store(name: str, value: np.ndarray) -> dict[str, np.ndarray]:
        value = value.astype(np.float32)
        if value.ndim == 1:
            return {f"{name}.weight": value}
        groups = value.reshape(len(value), -1, group or value.shape[1])
        # Scales that f16 holds, as in llama.cpp's files.
        scales = (np.abs(groups).max(-1) / jnp.iinfo(kind).max).astype(np.float16)
        integers = np.rint(groups / scales[..., None]).reshape(value.shape).astype(kind)
        return {f"{name}.weight": integers, f"{name}.scale": scales.astype(np.float32)}

    return _smollm2(store)


@workload("transformers")
def smollm2_bf16() -> Workload:
    """32 new tokens, with weights and activations in bf16."""
    return _smollm2(lambda name, value: {f"{name}.weight": value})


@workload("transformers")
def smollm2_int8() -> Workload:
    """The same in f32, with 8-bit weights and a scale for each row."""
    return _quantized(np.int8, None)


@workload("transformers")
def smollm2_int4() -> Workload:
    """The same with 4-bit weights and a scale for each 32."""
    return _quantized(jnp.int4, GROUP)
