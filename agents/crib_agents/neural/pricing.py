"""The value network, written once: for torch in training, and for NumPy and Numba in play."""

from collections.abc import Callable
from typing import Any, NamedTuple

from crib_agents.neural import sparse
from crib_agents.neural.inputs.champion.choices import Choices
from crib_agents.neural.layers import NUMPY, Weights, hidden_sizes
from crib_env.engine.jit import kernel


class Pricing(NamedTuple):
    """One phase's weights."""

    layers: tuple[tuple[Any, Any], ...]  # biases and weights, with a first axis if it has stages
    traits: Any  # (F, T)
    table: Any  # (keys, T)

    @classmethod
    def among(cls, weights: Weights, phase: str) -> Pricing:
        names = [f"{phase}.{layer}" for layer in range(len(hidden_sizes(weights, phase)) + 1)]
        layers = tuple((weights[f"{name}.bias"], weights[f"{name}.weight"]) for name in names)
        return cls(layers, weights[f"{phase}.traits"], weights[f"{phase}.table"])


type ValueNetwork = Callable[[Pricing, Choices, Any], Any]


def value_network(
    relu: Callable[[Any], Any],  # may overwrite its input
    affine: Callable[[Any, Any, Any, Any], Any],  # stage, bias, inputs, weight
    add_rows: Callable[[Any, Any, Any, Any], Any],  # to (N, K, T): (N, T), and a table's by keys
    columns: Callable[[Any, int, int], Any] = lambda numbers, start, stop: numbers[:, start:stop],
    priced: Callable[[Any, Any], Any] = lambda amounts, prices: (amounts * prices[:, None]).sum(-1),
) -> ValueNetwork:
    """From the operations, as one library spells them."""

    def option_values(weights: Pricing, choices: Choices, stage: Any) -> Any:
        """(N, K), in points: for a card, all the pegging to come; for a split, up to a constant.

        The position sets a price on everything that an option can yield, so what is learned of one
        card or split holds for the others. A small layer for each option adds traits that no list
        of features names, and those are priced too.
        """
        options, outputs = choices.options, choices.position
        (decisions, each, features), kinds = options.shape, weights.table.shape[1]
        for depth, (bias, weight) in enumerate(weights.layers):
            outputs = affine(stage, bias, relu(outputs) if depth else outputs, weight)
        prices = columns(outputs, 0, features)
        trait_prices = columns(outputs, features, features + kinds)
        thresholds = columns(outputs, features + kinds, features + 2 * kinds)
        traits = options.reshape(decisions * each, features) @ weights.traits
        traits = traits.reshape(decisions, each, kinds)
        traits = relu(add_rows(traits, thresholds, choices.keys, weights.table))
        return choices.points + priced(options, prices) + priced(traits, trait_prices)

    return option_values


# This one takes each row's stage.
compiled_values = kernel(
    value_network(sparse.relu, sparse.sparse_affine, sparse.add_rows, sparse.columns, sparse.priced)
)
dense_values = value_network(NUMPY.relu, lambda _, *layer: NUMPY.affine(*layer), sparse.add_rows)
