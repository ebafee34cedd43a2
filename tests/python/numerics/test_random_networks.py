"""Random graphs of layers, large enough for the blocked kernels and all that fuses into them."""

import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import Case, bf16, check, weights
from jax import lax

EXTENTS = 1, 2, 4, 7, 16, 24, 50, 70
MAX_ELEMENTS = 100_000


def dense(r, x, others):
    w = weights(x.shape[2], r.choice([x.shape[2], *EXTENTS])) / np.sqrt(x.shape[2], dtype="f")
    if (stored := r.choice([None, None, bf16, np.int8])) is np.int8:
        w = jnp.asarray((60 * w).astype(np.int8)).astype(np.float32) * (weights(w.shape[1]) / 60)
    elif stored:
        w = jnp.asarray(w.astype(stored)).astype(np.float32)
    return x @ w


def product(r, x, others):
    fitting = [z for y in others for z in (y, y.mT, y[0], y[0].T) if z.shape[-2] == x.shape[2]]
    fitting = [y for y in fitting if y.ndim == 2 or len(y) == len(x)]
    return x @ r.choice(fitting) / x.shape[2]


def attention(r, x, others):
    keys = r.choice([y for y in others if y.shape[::2] == x.shape[::2]])
    scores = x @ keys.mT / x.shape[2]
    for layer in r.choices([rearrange, activate, activate, combine], k=r.randint(0, 2)):
        scores = layer(r, scores, [*others, scores])
    return r.choice([dense, product, convolve])(r, scores, [*others, scores])


def convolve(r, x, others):
    taps, channels = r.choice([1, 1, 3]), x.shape[2]
    kernel = weights(taps, channels, r.choice([channels, *EXTENTS])) / channels
    layout = "NWC", "WIO", "NWC"
    return lax.conv_general_dilated(x, kernel, [r.choice([1, 2])], "SAME", None, None, layout)


def rearrange(r, x, others):
    axis = r.randrange(3)
    ways = [
        lambda: x.transpose(r.sample(range(3), 3)),
        lambda: x.reshape(r.sample(x.shape, 3)),
        lambda: x.reshape(1, -1, x.shape[2]),
        lambda: jnp.flip(x, axis),
        lambda: jnp.roll(x, 1, axis),
        lambda: lax.slice_in_dim(x, x.shape[axis] // 3, None, r.choice([1, 2]), axis),
        lambda: jnp.broadcast_to(lax.slice_in_dim(x, 0, 1, axis=axis), x.shape),
        lambda: jnp.pad(x, [(d == axis, 0) for d in range(3)] * np.array(r.randint(1, 3))),
        lambda: jnp.concatenate([x, lax.slice_in_dim(x, 0, 1, axis=axis)], axis),
        lambda: jnp.take(x, np.array(r.choices(range(x.shape[axis]), k=x.shape[axis])), axis),
    ]
    return r.choice(ways)()


def activate(r, x, others):
    axis = r.choice([0, 1, 2, 2, 2])
    ways = [
        lambda: jnp.tanh(x),
        lambda: jax.nn.relu(x + weights(x.shape[2])),
        lambda: jax.nn.softmax(x, axis),
        lambda: x * lax.rsqrt(jnp.square(x).mean(axis, keepdims=True) + 1),
        lambda: x - x.max(axis, keepdims=True) / 2,
        lambda: jnp.where(jnp.tri(*x.shape[1:], dtype=bool), x, 0.5),
        lambda: jnp.cumsum(x, axis) / x.shape[axis],
    ]
    return r.choice(ways)()


def combine(r, x, others):
    fitting = [
        z
        for y in others
        for z in (y, y.mT)
        if all(n in (1, m) for n, m in zip(z.shape, x.shape)) and z is not x
    ]
    y = r.choice(fitting or [x])
    return r.choice([x + y, x * jnp.tanh(y), jnp.maximum(x, y)])


def network(seed):
    def run(*inputs):
        r, values = random.Random(seed), list(inputs)
        layers = [dense, product, attention, convolve, rearrange, activate, combine]
        for layer in r.choices(layers, [3, 2, 3, 1, 3, 2, 4], k=r.randint(3, 9)):
            x = layer(r, values[-1] if r.random() < 0.8 else r.choice(values), values)
            if x.size <= MAX_ELEMENTS:
                values.append(x)
        return [values[-1], *(x for x in values if r.random() < 0.1)]

    r = random.Random(seed)
    batch, rows, keys, width = r.choice([1, 4, 5]), *r.choices(EXTENTS[2:], k=3)
    return Case(run, f"{batch}, {keys}, {width}", f"{batch}, {rows}, {width}", tolerance=1e-4)


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_random_networks(first):
    check({f"seed {seed}": network(seed) for seed in range(first, first + 10)})
