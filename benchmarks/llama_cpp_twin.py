"""SmolLM2 again as a GGUF file with the same weights, run by llama.cpp's own server."""

import http.client
import json
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from workloads import Workload
from workloads.transformers import GROUP, HEAD_WIDTH, NEW_TOKENS

LAYERS = 30


def interleave_halves(rows: np.ndarray) -> np.ndarray:
    """llama.cpp rotates neighbouring features of a head, and the checkpoint its two halves."""
    return rows.reshape(-1, 2, HEAD_WIDTH // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def encode(values: np.ndarray, scales: np.ndarray | None) -> tuple[np.ndarray, Kind]:
    """A block of either integer format is an f16 scale and 32 values."""
    if scales is None:
        return values.view(np.uint8), Kind.BF16
    blocks = values.astype(np.int8).reshape(len(values), -1, GROUP)
    scales = np.broadcast_to(scales, blocks.shape[:2])[..., None].astype(np.float16, order="C")
    kind = Kind.Q8_0
    if values.dtype != np.int8:
        low, high = np.split(blocks + 8, 2, -1)
        blocks, kind = low | high << 4, Kind.Q4_0
    encoded = np.concatenate([scales.view(np.uint8), blocks.view(np.uint8)], -1)
    return encoded.reshape(len(values), -1), kind


def write_model(weights: dict[str, np.ndarray], path: Path) -> None:
    file = gguf.GGUFWriter(path, "llama")
    words, width = weights["model.embed_tokens.weight"].shape
    file.add_block_count(LAYERS)
    file.add_context_length(8192)
    file.add_embedding_length(width)
    file.add_feed_forward_length(len(weights["model.layers.0.mlp.up_proj.weight"]))
    file.add_head_count(width // HEAD_WIDTH)
    file.add_head_count_kv(3)
    file.add_layer_norm_rms_eps(1e-5)
    file.add_rope_freq_base(1e5)
    # The server spells each token that it makes, so it needs some vocabulary.
    file.add_tokenizer_model("llama")
    file.add_token_list([f"<0x{i:02X}>" if i < 256 else f"<{i}>" for i in range(words)])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    for key, values in weights.items():
        name, _, role = key.rpartition(".")
        if role != "weight":
            continue
        if values.ndim == 1:
            data, kind = values.astype(np.float32), Kind.F32
        else:
            data, kind = encode(values, weights.get(f"{name}.scale"))
        if name.endswith(("q_proj", "k_proj")):
            data = interleave_halves(data)
        file.add_tensor(f"{names.get_name(name)}.weight", data, raw_dtype=kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


class Server:
    """Listens on a socket in `folder`, until the process that started it ends."""

    def __init__(self, work: Workload, folder: Path) -> None:
        self.work, self.folder = work, folder
        write_model(work.weights, folder / "model.gguf")

    def start(self) -> None:
        threads = str(len(os.sched_getaffinity(0)))
        command = ["llama-server", "-m", "model.gguf", "--host", "llama.sock", "--offline"]
        command += ["--threads", threads, "--ctx-size", "256", "--parallel", "1", "--log-disable"]
        process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command], cwd=self.folder)
        while not (self.folder / "llama.sock").exists() or "error" in self.ask("GET", "/health"):
            if process.poll() is not None:
                raise RuntimeError(f"llama-server ended with status {process.returncode}")
            time.sleep(0.02)

    def ask(self, method: str, path: str, **request: Any) -> Any:
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(self.folder / "llama.sock"))
        connection.request(method, path, json.dumps(request) if request else None)
        return json.load(connection.getresponse())

    def generate(self) -> list[np.ndarray]:
        reply = self.ask(
            "POST",
            "/completion",
            prompt=self.work.inputs[0][0].tolist(),
            n_predict=NEW_TOKENS,
            samplers=["top_k"],
            top_k=1,
            cache_prompt=False,
            return_tokens=True,
        )
        return [np.array([reply["tokens"]], np.int32)]
