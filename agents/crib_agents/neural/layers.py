"""The networks, written once. Training runs them on torch tensors, and play on NumPy arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

type Weights = Mapping[str, Any]
type Shapes = dict[str, tuple[int, ...]]


class Operations(NamedTuple):
    """The few that the two libraries spell differently."""

    relu: Callable[[Any], Any]  # may overwrite its input
    affine: Callable[[Any, Any, Any], Any]  # bias, inputs, weight
    join: Callable[[Any, int], Any]  # arrays, axis


def _affine(bias: Any, inputs: Any, weight: Any) -> Any:
    outputs = inputs @ weight
    outputs += bias
    return outputs


NUMPY = Operations(
    relu=lambda x: np.maximum(x, 0, out=x),
    affine=_affine,
    join=np.concatenate,
)


def layer_shapes(name: str, sizes: Sequence[int], stages: int = 1) -> Shapes:
    """A network with several stages has a set of layers for each, along a first axis."""
    shapes: Shapes = {}
    sets = (stages,) * (stages > 1)
    for layer in range(len(sizes) - 1):
        shapes[f"{name}.{layer}.weight"] = *sets, sizes[layer], sizes[layer + 1]
        shapes[f"{name}.{layer}.bias"] = *sets, sizes[layer + 1]
    return shapes


def hidden_sizes(weights: Weights, name: str) -> list[int]:
    sizes: list[int] = []
    while f"{name}.{len(sizes) + 1}.bias" in weights:
        sizes.append(weights[f"{name}.{len(sizes)}.bias"].shape[-1])
    return sizes


def stages_of(weights: Weights, name: str) -> int:
    return math.prod(weights[f"{name}.0.bias"].shape[:-1])


def perceptron(weights: Weights, name: str, x: Any, ops: Operations) -> Any:
    """Dense layers with a ReLU between each two."""
    layer = 0
    while f"{name}.{layer}.weight" in weights:
        bias, weight = weights[f"{name}.{layer}.bias"], weights[f"{name}.{layer}.weight"]
        x = ops.affine(bias, ops.relu(x) if layer else x, weight)
        layer += 1
    return x
