"""Times a trivial program: from C, from Python, and through JAX on the plugin and on XLA."""

import os
import re
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from typing import Any

from checkout import PLAIT
from timing import seconds_of

os.environ |= {"JAX_PLATFORMS": "plait,cpu", "PLAIT_CACHE_SIZE": "0"}

import jax
import jax.numpy as jnp
import numpy as np

import plait

X = np.ones(4, np.float32)
EAGER = [jnp.sin, jnp.exp, jnp.abs, jnp.sum, jnp.argmax, jnp.cumsum, jnp.flip, lambda x: x * x]


def best(call: Callable[[], Any]) -> float:
    return min(timeit.repeat(call, number=2000, repeat=15)) / 2000 * 1e6


def from_c(executable: plait.Executable) -> str:
    """It includes reading the clock."""
    with tempfile.NamedTemporaryFile() as file:
        executable.save(file.name)
        command = [str(PLAIT), "bench", file.name]
        return re.findall(r"median (.*?),", subprocess.check_output(command, text=True))[0]


def warm_call(function: Callable[..., Any], x: jax.Array) -> float:
    return best(lambda: function(x).block_until_ready())


def first_run(function: Callable[..., Any], x: jax.Array) -> float:
    return seconds_of(lambda: function(x).block_until_ready()) * 1e3


def main() -> None:
    function = jax.jit(lambda x: x + 1)
    executable = plait.compile(function.lower(X))
    print(f"from C: {from_c(executable)}")
    print(f"from Python: {best(lambda: executable(X)):.2f} us")

    devices = {"plait": jax.devices("plait")[0], "xla": jax.devices("cpu")[0]}
    for name, device in devices.items():
        print(f"warm call on {name}: {warm_call(function, jax.device_put(X, device)):.2f} us")
    times: dict[str, list[float]] = {name: [] for name in devices}
    for size in range(5, 15):
        for name, device in devices.items():
            # Each gets sizes of its own, so that neither finds the other's tracing cached.
            x = jax.device_put(np.ones(2 * size + (name == "xla"), np.float32), device)
            times[name] += [first_run(op, x) for op in EAGER]
    for name, own in times.items():
        print(f"first run of an eager op on {name}: {statistics.median(own):.1f} ms")


if __name__ == "__main__":
    main()
