"""Serves MiniLM requests of random sizes, and races its specialized code against a static file.

./dev python -m uv pip install --group onnxruntime
./dev python benchmarks/serving.py
"""

import dataclasses
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from engines import export, onnxruntime_session
from timing import Stopwatch, timed
from workloads import WORKLOADS, Workload

import plait

REQUESTS = 200
BOUNDS = {"batch": (1, 4), "length": (4, 64)}
HOT_SIZES = (1, 13), (4, 64)

Request = tuple[np.ndarray, np.ndarray]
Server = Callable[..., Sequence[Any]]


def request(batch: int, length: int) -> Request:
    tokens = np.random.default_rng(length).integers(1000, 20000, (batch, length), np.int32)
    return tokens, np.ones_like(tokens)


def on_plait(work: Workload, **options: Any) -> plait.Executable:
    return plait.compile(export(work, symbolic=True)[0], bounds=BOUNDS, **options)


def on_xla(work: Workload) -> Server:
    function, weights = jax.jit(work.function), jax.device_put(work.weights)
    return lambda *inputs: [np.asarray(function(weights, *inputs))]


def on_onnx_runtime(work: Workload) -> Server:
    from onnx_twins import minilm

    return onnxruntime_session(minilm(work, any_size=True).model, Stopwatch())


def race_servers(work: Workload) -> None:
    random = np.random.default_rng(0)
    sizes = zip(*(random.integers(low, high + 1, REQUESTS) for low, high in BOUNDS.values()))
    requests = [request(*size) for size in sizes]

    def serve(server: Server) -> np.ndarray:
        return np.concatenate([server(*inputs)[0] for inputs in requests])

    print(f"{REQUESTS} requests     from cold   once compiled")
    servers, cold, expected = {}, {}, None
    for name, start in {
        "jax.jit": on_xla,
        "onnxruntime": on_onnx_runtime,
        "plait": on_plait,
    }.items():
        starting, servers[name] = timed(partial(start, work))
        serving, results = timed(partial(serve, servers[name]))
        cold[name] = starting + serving
        expected = results if expected is None else expected
        np.testing.assert_allclose(results, expected, atol=1e-4)
    rounds = [{name: timed(partial(serve, x))[0] for name, x in servers.items()} for _ in range(3)]
    for name, seconds in cold.items():
        print(f"{name:16}{seconds:8.2f} s{statistics.median(x[name] for x in rounds):14.2f} s")


def race_specialized(work: Workload) -> None:
    general, on_demand = on_plait(work), on_plait(work, specialize=True)
    print("time relative to static code   general  --specialize-for  --specialize   slowest call")
    for batch, length in HOT_SIZES:
        inputs = request(batch, length)
        static = plait.compile(export(dataclasses.replace(work, inputs=inputs))[0])
        ahead = on_plait(work, specialize_for={"batch": batch, "length": length})
        on_demand(*inputs)
        warming = [timed(partial(on_demand, *inputs))[0] for _ in range(100)]
        on_demand.await_specializations()
        forms = static, general, ahead, on_demand
        for form in forms:
            np.testing.assert_allclose(form(*inputs)[0], static(*inputs)[0], atol=1e-5)
        # The first call brings a file's own weights into the cache.
        rounds = np.array(
            [
                [min(timed(partial(x, *inputs))[0] for _ in range(3)) for x in forms]
                for _ in range(25)
            ]
        )
        _, *ratios = np.median(rounds / rounds[:, :1], axis=0)
        print(
            f"batch {batch}, length {length:<14}"
            + "".join(f"{ratio:{width}.3f}" for ratio, width in zip(ratios, (9, 18, 14)))
            + f"{max(warming) * 1e3:12.1f} ms"
        )


def main() -> None:
    jax.config.update("jax_platforms", "cpu")
    work = WORKLOADS["minilm_query"].build()
    race_specialized(work)
    race_servers(work)


if __name__ == "__main__":
    main()
