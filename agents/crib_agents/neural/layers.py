"""The networks, written once. Training runs them on torch tensors, and play on NumPy arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crib_env.engine.jit import Array, kernel

Weights: TypeAlias = Mapping[str, Any]
Shapes: TypeAlias = dict[str, tuple[int, ...]]


class Operations(NamedTuple):
    """The few that the two libraries spell differently."""

    relu: Callable[[Any], Any]  # may overwrite its input
    affine: Callable[[Any, Any, Any], Any]  # bias, inputs, weight
    add_rows: Callable[[Any, Any, Any], Any]  # to (N, K, F) sums: for (N, K, 2) keys, of a table
    join: Callable[[Any, int], Any]  # arrays, axis
    # (N, K, F) amounts at (N, F) prices, giving (N, K)
    priced: Callable[[Any, Any], Any] = lambda amounts, prices: (amounts * prices[:, None]).sum(-1)


def _affine(bias: Any, inputs: Any, weight: Any) -> Any:
    outputs = inputs @ weight
    outputs += bias
    return outputs


@kernel
def _add_rows(sums: Array, keys: Array, table: Array) -> Array:
    for row, option, which in np.ndindex(keys.shape):
        key = np.uint64(keys[row, option, which])
        for column in range(table.shape[1]):
            sums[row, option, column] += table[key, column]
    return sums


NUMPY = Operations(
    relu=lambda x: np.maximum(x, 0, out=x),
    affine=_affine,
    add_rows=_add_rows,
    join=np.concatenate,
)


def layer_shapes(name: str, sizes: Sequence[int]) -> Shapes:
    shapes: Shapes = {}
    for layer in range(len(sizes) - 1):
        shapes[f"{name}.{layer}.weight"] = sizes[layer], sizes[layer + 1]
        shapes[f"{name}.{layer}.bias"] = (sizes[layer + 1],)
    return shapes


def hidden_sizes(weights: Weights, name: str) -> list[int]:
    sizes: list[int] = []
    while f"{name}.{len(sizes) + 1}.bias" in weights:
        sizes.append(weights[f"{name}.{len(sizes)}.bias"].size)
    return sizes


def perceptron(weights: Weights, name: str, x: Any, ops: Operations) -> Any:
    """Dense layers with a ReLU between each two."""
    layer = 0
    while f"{name}.{layer}.weight" in weights:
        bias, weight = weights[f"{name}.{layer}.bias"], weights[f"{name}.{layer}.weight"]
        x = ops.affine(bias, ops.relu(x) if layer else x, weight)
        layer += 1
    return x
