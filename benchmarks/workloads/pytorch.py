"""Pretrained PyTorch models, through torch.export and torchax."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .registry import Weights, Workload, integers, normal, workload


def pretrained(kind: str, name: str, **options: Any) -> Any:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import transformers

    return getattr(transformers, kind).from_pretrained(name, **options).eval()


def allow_symbolic_arange() -> None:
    """torchax 0.0.13 turns the ends of a range into NumPy constants, which a symbol cannot be."""
    import torch
    from torchax.ops import jaten, mappings, ops_registry  # noqa: F401  (jaten fills the registry)

    def arange(*ends: Any, dtype: Any = None, **_: Any) -> Array:
        return jnp.arange(*ends, dtype=dtype and mappings.t2j_dtype(dtype))  # type: ignore[misc]

    for overload in ("default", "start", "start_step"):
        ops_registry.all_aten_ops[getattr(torch.ops.aten.arange, overload)].func = arange


def from_torch(
    model: Any,
    forward: Callable[..., Any],
    inputs: tuple[np.ndarray, ...],
    shapes: tuple[str, ...],
    bounds: dict[str, tuple[int, int]],
    tolerance: float = 1e-3,
) -> Workload:
    """`forward(model, *inputs)` as a workload. `shapes` names every axis; "_" is a fixed one."""
    import torch

    class Program(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *tensors: Any) -> Any:
            return forward(self.model, *tensors)

    tensors = tuple(
        torch.from_numpy(x.astype(np.int64) if x.dtype == np.int32 else x) for x in inputs
    )
    dynamic = tuple(
        {
            axis: torch.export.Dim.DYNAMIC
            for axis, size in enumerate(shape.split(", "))
            if size in bounds
        }
        for shape in shapes
    )
    with torch.no_grad():
        program = torch.export.export(Program(), tensors, dynamic_shapes=(dynamic,))
    states = program.state_dict | program.constants
    weights = {name: state.detach().numpy() for name, state in states.items()}

    @cache
    def translate() -> Any:
        """Only on demand, since `torch.compile` fails in a process that has imported torchax."""
        import torchax.export

        allow_symbolic_arange()
        return torchax.export.exported_program_to_jax(program, export_raw=True)

    def run(weights: Weights, *inputs: Array) -> Any:
        names, _, function = translate()
        return function([weights[name] for name in names], inputs)

    return Workload(run, inputs, weights, tolerance, shapes, bounds, module=(Program(), tensors))


def padding_mask(batch: int, length: int) -> np.ndarray:
    return (np.arange(length) < integers(1, length // 2, length + 1, batch, 1)).astype(np.int32)


@workload("pytorch")
def torch_minilm_embeddings() -> Workload:
    """Unit-length sentence embeddings of a padded batch."""
    import torch

    def embed(model: Any, tokens: Any, mask: Any) -> Any:
        # The model's own are slices of length min(512, t), which JAX cannot equate to t.
        positions, types = torch.arange(tokens.shape[1])[None], torch.zeros_like(tokens)
        states = model(tokens, mask, token_type_ids=types, position_ids=positions).last_hidden_state
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return mean / mean.norm(dim=-1, keepdim=True)

    model = pretrained("AutoModel", "sentence-transformers/all-MiniLM-L6-v2")
    inputs = integers(0, 1000, 20_000, 4, 48), padding_mask(4, 48)
    return from_torch(model, embed, inputs, ("b, t", "b, t"), {"b": (1, 32), "t": (1, 256)})


@workload("pytorch")
def torch_resnet50() -> Workload:
    """ImageNet logits for any batch."""
    model = pretrained("AutoModelForImageClassification", "microsoft/resnet-50")
    inputs = (normal(0, 2, 3, 160, 160),)
    return from_torch(model, lambda m, x: m(x).logits, inputs, ("b, _, _, _",), {"b": (1, 16)})
