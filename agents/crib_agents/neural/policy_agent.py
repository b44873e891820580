"""The agent that PPO trains: a policy over observations with features.

It sees ranks rather than cards, and judges all the discards with the same weights, so that what
it learns of one holds for the rest.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from crib_agents.neural.inputs.fields import numbers_in
from crib_agents.neural.inputs.ppo import DISCARD, POSITION, SHARPNESS, Summary, summarise
from crib_agents.neural.layers import (
    NUMPY,
    Operations,
    Shapes,
    Weights,
    hidden_sizes,
    layer_shapes,
    perceptron,
)
from crib_agents.neural.observation_agent import ObservationAgent
from crib_agents.storage import Contents
from crib_agents.stored_agent import StoredAgent, check_weights
from crib_env.cards import SPLITS
from crib_env.engine.bits import rank_of
from crib_env.engine.jit import Array
from crib_env.rules import Rules, RulesLike

_RANK_OF_CARD = rank_of(np.arange(52))

# The network's outputs: a logit for each rank, and prices on points and on what a discard brings.
_BY_RANK, _POINT_PRICE, _DISCARD_PRICES = slice(13), slice(13, 14), slice(14, None)


def policy_shapes(hidden: Sequence[int]) -> Shapes:
    outputs = _DISCARD_PRICES.start + numbers_in(DISCARD)
    return layer_shapes("policy", [numbers_in(POSITION), *hidden, outputs])


def policy_logits(weights: Weights, summary: Summary, ops: Operations) -> Any:
    """(N, 67), not yet masked."""
    outputs = perceptron(weights, "policy", summary.position, ops)
    by_rank = outputs[:, _BY_RANK] + SHARPNESS * outputs[:, _POINT_PRICE] * summary.points
    logits = ops.join([by_rank[:, _RANK_OF_CARD], 0 * outputs[:, : len(SPLITS)]], 1)
    prices = SHARPNESS * outputs[summary.discarding, None, _DISCARD_PRICES]
    logits[summary.discarding[:, None], summary.actions] = (summary.discards * prices).sum(-1)
    return logits


class PolicyAgent(ObservationAgent, StoredAgent):
    """Takes the legal action with the highest logit."""

    samples = False

    def __init__(self, weights: Weights, rules: RulesLike) -> None:
        super().__init__(rules, features=True)
        self.weights, self.trained_for = weights, self.rules

    def logits(self, observations: Array) -> Array:
        logits: Array = policy_logits(self.weights, summarise(observations, self.rules), NUMPY)
        return logits

    def to_file(self) -> Contents:
        return Contents({}, dict(self.weights))

    @classmethod
    def from_file(cls, contents: Contents, rules: Rules) -> Self:
        check_weights(contents.arrays, policy_shapes(hidden_sizes(contents.arrays, "policy")))
        return cls(contents.arrays, rules)
