"""The networks, written once. Training runs them on torch tensors, and play on NumPy arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crib_agents.neural.value_inputs import Choices, Shape

Weights: TypeAlias = Mapping[str, Any]
Shapes: TypeAlias = dict[str, tuple[int, ...]]


class Operations(NamedTuple):
    """The few that the two libraries spell differently."""

    relu: Callable[[Any], Any]  # may overwrite its input
    affine: Callable[[Any, Any, Any], Any]  # bias, inputs, weight
    rows: Callable[[Any, Any], Any]  # keys, table
    join: Callable[[Any, int], Any]  # arrays, axis


NUMPY = Operations(
    relu=lambda x: np.maximum(x, 0, out=x),
    affine=lambda bias, x, weight: x @ weight + bias,
    rows=lambda keys, table: table.take(keys, axis=0),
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


def value_shapes(phase: str, shape: Shape, hidden: Sequence[int], traits: int) -> Shapes:
    return {
        **layer_shapes(phase, [shape.position, *hidden, shape.features + 2 * traits]),
        f"{phase}.traits": (shape.features, traits),
        f"{phase}.table": (shape.keys, traits),
    }


def option_values(weights: Weights, phase: str, choices: Choices, ops: Operations) -> Any:
    """Each option's value in points, up to a constant for each decision.

    The position sets a price on everything that an option can yield, so what is learned of one
    card or split holds for the others. A small layer for each option adds traits that no list of
    features names, and those are priced too.
    """
    options, keys, table = choices.options, choices.keys, weights[f"{phase}.table"]
    decisions, each, features = options.shape
    width = table.shape[1]
    outputs = perceptron(weights, phase, choices.position, ops)[:, None]
    prices, trait_prices = outputs[..., :features], outputs[..., features : features + width]
    traits = options.reshape(-1, features) @ weights[f"{phase}.traits"]
    traits = traits.reshape(decisions, each, width) + outputs[..., features + width :]
    traits = ops.relu(traits + ops.rows(keys[..., 0], table) + ops.rows(keys[..., 1], table))
    return choices.points + (options * prices).sum(-1) + (traits * trait_prices).sum(-1)
