"""The agent that PPO trains: a policy over observations with features.

It sees ranks rather than cards, and judges all 15 splits with the same weights, so that what it
learns of one holds for the rest.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.layers import (
    NUMPY,
    Operations,
    Shapes,
    Weights,
    hidden_sizes,
    layer_shapes,
    perceptron,
)
from crib_env.agent import Agent
from crib_env.cards import SPLITS
from crib_env.engine.bits import size
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import NO_CARD
from crib_env.engine.scoring import hand_points, rulebook
from crib_env.observation import CARD_SIZE, LAYOUT, PLAY_SIZE, Observer, read_card, read_set
from crib_env.rules import RulesLike

_HAND, _DISCARDS, _STARTER, _PLAYED, _COUNT, _DEALER, _NEED, _MEAN_HAND, _MEAN_CRIB, _POINTS = (
    LAYOUT[name].start
    for name in [
        "hand",
        "discards",
        "starter",
        "played",
        "count",
        "dealer",
        "need",
        "mean_hand",
        "mean_crib",
        "card_points",
    ]
)
_SPLITS = np.array(SPLITS)
_RANK_OF_CARD = np.arange(52) // 4
POSITION_SIZE = 13 * 8 + 32 + 8 + 5
SPLIT_SIZE = 2 + 2 * 13
SHARPNESS = 8  # lets the prices of points grow large within a short run


class Summary(NamedTuple):
    position: Any  # (N, POSITION_SIZE)
    points: Any  # (N, 13): what each rank would score
    discarding: Any  # (D,): the rows that are discards
    splits: Any  # (D, 15, SPLIT_SIZE): mean hand, mean crib, ranks kept, ranks thrown


@kernel
def _summarise(observations: Array, books: Array, position: Array, points: Array) -> None:
    for row in range(len(observations)):
        flags, out = observations[row], position[row]
        kept = read_set(flags, _HAND, 52)
        for card in range(52):
            out[card >> 2] += flags[_HAND + card]
            out[13 + (card >> 2)] += flags[_DISCARDS + card]
            points[row, card >> 2] = max(points[row, card >> 2], flags[_POINTS + card])
        for rank in range(13):
            out[13 + rank] += flags[_STARTER + rank]
            out[26 + rank] = points[row, rank]
        for age in range(8):
            at = _PLAYED + age * PLAY_SIZE
            mine, on_pile = flags[at + CARD_SIZE], flags[at + CARD_SIZE + 1]
            card = read_card(flags, at)
            if card != NO_CARD:
                kept |= (mine != 0) << card
                out[(39 if mine else 52) + (card >> 2)] += 1
                out[136 + age] = 1
                if on_pile and age < 3:
                    out[65 + 13 * age + (card >> 2)] = 1
        for count in range(32):
            out[104 + count] = flags[_COUNT + count]
        out[144] = 2 * flags[_DEALER] - 1
        for place in range(64):
            out[145 + place // 32] += flags[_NEED + place] / (8 if place % 32 < 16 else 128)
        # What the show will bring, without which a critic would learn little but the luck of it.
        if size(kept) == 4:
            out[147] = hand_points(kept, read_card(flags, _STARTER), False, books[0]) / 4 - 2
        else:
            out[147] = -2
            for split in range(len(_SPLITS)):
                out[147] = max(out[147], flags[_MEAN_HAND + split] - 2)
            out[148] = 1


@kernel
def _summarise_splits(observations: Array, rows: Array, splits: Array) -> None:
    ranks = np.zeros(7, np.int64)
    for i, row in enumerate(rows):
        flags, held = observations[row], 0
        for card in range(52):
            ranks[held] = card >> 2
            held += flags[_HAND + card] != 0 and held < 6
        for split in range(len(_SPLITS)):
            out = splits[i, split]
            out[0], out[1] = flags[_MEAN_HAND + split], flags[_MEAN_CRIB + split]
            for place in range(6):
                thrown = place == _SPLITS[split, 0] or place == _SPLITS[split, 1]
                out[(15 if thrown else 2) + ranks[place]] += 1 / SHARPNESS


def summarise(observations: Array, rule_set: str) -> Summary:
    rows, discarding = len(observations), observations[:, _MEAN_HAND].nonzero()[0]
    position, points = np.zeros((rows, POSITION_SIZE), np.float32), np.zeros((rows, 13), np.float32)
    splits = np.zeros((len(discarding), len(SPLITS), SPLIT_SIZE), np.float32)
    _summarise(observations, rulebook(rule_set), position, points)
    _summarise_splits(observations, discarding, splits)
    return Summary(position, points, discarding, splits)


def policy_shapes(hidden: Sequence[int]) -> Shapes:
    return layer_shapes("policy", [POSITION_SIZE, *hidden, 13 + 1 + SPLIT_SIZE])


def policy_logits(weights: Weights, summary: Summary, ops: Operations) -> Any:
    """(N, 67), not yet masked."""
    outputs = perceptron(weights, "policy", summary.position, ops)
    by_rank = outputs[:, :13] + SHARPNESS * outputs[:, 13:14] * summary.points
    prices = SHARPNESS * outputs[summary.discarding, None, 14:]
    by_split = 0 * outputs[:, : len(SPLITS)]
    by_split[summary.discarding] = (summary.splits * prices).sum(-1)
    return ops.join([by_rank[:, _RANK_OF_CARD], by_split], 1)


class ObservationAgent(Agent):
    """Takes the legal action with the highest logit."""

    features = True

    def logits(self, observations: Array) -> Array:
        raise NotImplementedError

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions, observer = np.empty(len(views), np.int64), Observer(self.rules.name, self.features)
        for first in range(0, len(views), 1024):  # keeps the arrays in the processor's cache
            observations, masks = observer.observe(views[first : first + 1024])
            logits = np.where(masks, self.logits(observations), -np.inf)
            actions[first : first + 1024] = logits.argmax(axis=1)
        return actions


class PolicyAgent(ObservationAgent):
    def __init__(self, weights: Weights, rules: RulesLike) -> None:
        super().__init__(rules)
        self.weights = weights

    @staticmethod
    def shapes_like(weights: Weights) -> Shapes:
        return policy_shapes(hidden_sizes(weights, "policy"))

    def logits(self, observations: Array) -> Array:
        logits: Array = policy_logits(self.weights, summarise(observations, self.rules.name), NUMPY)
        return logits
