"""Pretrained networks, written in plain JAX over the checkpoints' own tensor names."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .checkpoints import checkpoint
from .registry import Pair, Weights, Workload, integers, normal, workload

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GPT2 = "distilbert/distilgpt2"
RESNET50 = "timm/resnet50.a1_in1k"


def layer_norm(w: Weights, name: str, x: Array, epsilon: float) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    scale = lax.rsqrt(jnp.square(centred).mean(-1, keepdims=True) + epsilon)
    return centred * scale * w[f"{name}.weight"] + w[f"{name}.bias"]


def attention(q: Array, k: Array, v: Array, visible: Array) -> Array:
    """Operands are (batch, position, head, feature); the result has its heads merged."""
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.where(visible, scores, -1e30)), v)
    return mixed.reshape(*q.shape[:2], q.shape[2] * q.shape[3])


def embed_sentences(w: Weights, tokens: Array, mask: Array) -> Array:
    def linear(name: str, x: Array) -> Array:
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    batch, length = tokens.shape
    x = (
        w["embeddings.word_embeddings.weight"][tokens]
        + w["embeddings.position_embeddings.weight"][jnp.arange(length)]
        + w["embeddings.token_type_embeddings.weight"][0]
    )
    x = layer_norm(w, "embeddings.LayerNorm", x, 1e-12)
    for layer in (f"encoder.layer.{i}" for i in range(6)):
        q, k, v = (
            linear(f"{layer}.attention.self.{part}", x).reshape(batch, length, 12, 32)
            for part in ("query", "key", "value")
        )
        x += linear(f"{layer}.attention.output.dense", attention(q, k, v, mask[:, None, None] > 0))
        x = layer_norm(w, f"{layer}.attention.output.LayerNorm", x, 1e-12)
        hidden = jax.nn.gelu(linear(f"{layer}.intermediate.dense", x), approximate=False)
        x += linear(f"{layer}.output.dense", hidden)
        x = layer_norm(w, f"{layer}.output.LayerNorm", x, 1e-12)
    pooled = (x * mask[..., None]).sum(1) / mask.sum(1, keepdims=True)
    return pooled / jnp.linalg.norm(pooled, axis=-1, keepdims=True)


def _minilm(batch: int, length: int) -> Workload:
    lengths = np.linspace(length, length // 2, batch).astype(int)
    mask = (np.arange(length) < lengths[:, None]).astype(np.int32)
    return Workload(
        embed_sentences,
        (integers(0, 1000, 20000, batch, length), mask),
        checkpoint(MINILM, without=("pooler",)),
        symbolic_shapes=("batch, length", "batch, length"),
        bounds={"batch": (1, 32), "length": (1, 512)},
    )


@workload("models")
def minilm_query() -> Workload:
    """One short search query."""
    return _minilm(1, 13)


@workload("models")
def minilm_batch() -> Workload:
    """A padded batch of passages."""
    return _minilm(8, 128)


def gpt2_step(
    w: Weights, tokens: Array, start: Array | int, cache: list[Pair]
) -> tuple[Array, list[Pair]]:
    """Runs `tokens` from position `start`; returns the last logits and the updated cache."""

    def linear(name: str, x: Array) -> Array:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    batch, length = tokens.shape
    positions = start + jnp.arange(length)
    x = w["transformer.wte.weight"][tokens] + w["transformer.wpe.weight"][positions]
    updated = []
    for i, (keys, values) in enumerate(cache):
        layer = f"transformer.h.{i}"
        qkv = linear(f"{layer}.attn.c_attn", layer_norm(w, f"{layer}.ln_1", x, 1e-5))
        q, k, v = (part.reshape(batch, length, 12, 64) for part in jnp.split(qkv, 3, -1))
        keys = lax.dynamic_update_slice_in_dim(keys, k, start, 1)
        values = lax.dynamic_update_slice_in_dim(values, v, start, 1)
        updated.append((keys, values))
        visible = jnp.arange(keys.shape[1]) <= positions[:, None]
        x += linear(f"{layer}.attn.c_proj", attention(q, keys, values, visible))
        hidden = linear(f"{layer}.mlp.c_fc", layer_norm(w, f"{layer}.ln_2", x, 1e-5))
        x += linear(f"{layer}.mlp.c_proj", jax.nn.gelu(hidden))
    last = layer_norm(w, "transformer.ln_f", x[:, -1], 1e-5)
    return last @ w["transformer.wte.weight"].T, updated


def _empty_cache(batch: int, length: int) -> list[Pair]:
    return [(jnp.zeros((batch, length, 12, 64)),) * 2] * 6


@workload("models")
def gpt2_prefill() -> Workload:
    """The next-token logits of a 128-token prompt."""

    def prefill(w: Weights, tokens: Array) -> Array:
        return gpt2_step(w, tokens, 0, _empty_cache(*tokens.shape))[0]

    return Workload(
        prefill,
        (integers(0, 0, 20000, 1, 128),),
        checkpoint(GPT2, without=(".attn.bias",)),
        symbolic_shapes=("1, length",),
        bounds={"length": (1, 1024)},
    )


@workload("models")
def gpt2_generate() -> Workload:
    """Greedy decoding of 32 tokens, the loop and its cache inside the program."""

    def generate(w: Weights, prompt: Array) -> Array:
        def next_token(
            state: tuple[Array, list[Pair]], position: Array
        ) -> tuple[tuple[Array, list[Pair]], Array]:
            logits, cache = state
            token = logits.argmax(-1)
            return gpt2_step(w, token[:, None], position, cache), token

        batch, length = prompt.shape
        state = gpt2_step(w, prompt, 0, _empty_cache(batch, length + 32))
        return lax.scan(next_token, state, length + jnp.arange(32))[1].T

    prompt = np.array([[464, 2106, 286, 262, 3644, 6140, 351, 262]], np.int32)
    return Workload(
        generate,
        (prompt,),
        checkpoint(GPT2, without=(".attn.bias",)),
        symbolic_shapes=("1, length",),
        bounds={"length": (1, 512)},
    )


def classify_images(w: Weights, images: Array) -> Array:
    def conv_norm(conv: str, norm: str, x: Array, stride: int = 1) -> Array:
        kernel = w[f"{conv}.weight"]
        padding = [(kernel.shape[-1] // 2,) * 2] * 2
        layout = ("NHWC", "OIHW", "NHWC")
        x = lax.conv_general_dilated(x, kernel, (stride,) * 2, padding, dimension_numbers=layout)
        scale = w[f"{norm}.weight"] * lax.rsqrt(w[f"{norm}.running_var"] + 1e-5)
        return (x - w[f"{norm}.running_mean"]) * scale + w[f"{norm}.bias"]

    x = jax.nn.relu(conv_norm("conv1", "bn1", images, 2))
    padding = ((0, 0), (1, 1), (1, 1), (0, 0))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
    for stage, blocks in enumerate((3, 4, 6, 3), start=1):
        for index in range(blocks):
            block = f"layer{stage}.{index}"
            stride = 2 if index == 0 and stage > 1 else 1
            y = jax.nn.relu(conv_norm(f"{block}.conv1", f"{block}.bn1", x))
            y = jax.nn.relu(conv_norm(f"{block}.conv2", f"{block}.bn2", y, stride))
            y = conv_norm(f"{block}.conv3", f"{block}.bn3", y)
            if index == 0:
                x = conv_norm(f"{block}.downsample.0", f"{block}.downsample.1", x, stride)
            x = jax.nn.relu(x + y)
    return x.mean((1, 2)) @ w["fc.weight"].T + w["fc.bias"]


@workload("models")
def resnet50() -> Workload:
    """One 224 x 224 image."""
    return Workload(
        classify_images,
        (normal(0, 1, 224, 224, 3),),
        checkpoint(RESNET50),
        symbolic_shapes=("batch, 224, 224, 3",),
        bounds={"batch": (1, 16)},
    )
