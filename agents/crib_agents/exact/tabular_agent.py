"""An agent that looks its policy up: a solution, or a best response."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from crib_agents.exact.hands import RANK_LAID, RANKS, SUITS, hand_number
from crib_agents.exact.layout import (
    DECISION,
    SEATS,
    Tree,
    ceiling_of,
    choices_of,
    sequence_of,
)
from crib_agents.exact.sweeps import share, total_weight
from crib_agents.storage import Contents
from crib_agents.stored_agent import StoredAgent
from crib_env.cards import ACTIONS
from crib_env.engine.bits import lowest, rank_of, size
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import playable
from crib_env.errors import AgentFailure, CribError
from crib_env.rules import Rules


class Index(NamedTuple):
    """One seat's decisions, sorted by key. With it a file needs no tree, and outlives its order."""

    keys: Array
    first: Array
    floor: Array


_INDEX_TYPES = [np.dtype(name) for name in ("int64", "uint32", "uint8")]
_SEAT_NAMES = "pone", "dealer"


@kernel
def position_key(game: Record, laid: int, mover: int, count: int) -> int:
    """What the first so many cards show to the seat to move: each one's rank, and who laid it."""
    key = 1
    for place in range(laid):
        key = key * RANKS + rank_of(game.played[place])
        key = key * 2 + (game.laid_by[place] == mover)
    return int(key * 2 + (count == 0))


@kernel
def keys_of(games: Array) -> Array:
    keys = np.empty(len(games), np.int64)
    for row in range(len(games)):
        keys[row] = position_key(games[row], games[row].laid, games[row].turn, games[row].count)
    return keys


def _index_of(tree: Tree, seat: int) -> Index:
    keys = np.concatenate([keys_of(part.positions[seat]) for part in tree.parts])
    first, floor = (
        np.concatenate([part.decisions[seat][field] for part in tree.parts])
        for field in ("first", "floor")
    )
    order = keys.argsort()
    return Index(keys[order], first[order], floor[order])


@kernel
def _look_up(
    views: Array, rows: Array, index: tuple[Array, ...], policy: Array, scratch: Array, out: Array
) -> int:
    """Fill some rows of zeros. Gives the first row that is not in the table, or -1."""
    keys, first, floor = index
    decision, place = scratch[0], 0
    for row in rows:
        view = views[row]
        if size(playable(view, ME)) == 1:
            out[row, lowest(playable(view, ME))] = 1
            continue
        key = position_key(view, view.laid, ME, view.count)
        if key != keys[place]:
            place = min(int(np.searchsorted(keys, key)), len(keys) - 1)
        decision.first, decision.floor = first[place], floor[place]
        decision.held, decision.ceiling = size(view.hand[ME]), ceiling_of(view)
        if key != keys[place] or rank_of(lowest(view.hand[ME])) < decision.floor:
            return int(row)
        hand = hand_number(view.hand[ME])
        choices = choices_of(decision, hand)
        for choice in range(choices):
            if sequence_of(decision, hand, choice) >= len(policy):
                return int(row)
        total = total_weight(decision, hand, choices, policy)
        for choice in range(choices):
            chance = share(policy[sequence_of(decision, hand, choice)], total, choices)
            out[row, SUITS * RANK_LAID[decision.held, hand, choice]] = chance
    return -1


class TabularAgent(StoredAgent):
    """Plays one pegging game, from a weight for each sequence of each seat."""

    may_hang = False

    def __init__(self, rules: Rules, indexes: Sequence[Index], policies: Sequence[Array]) -> None:
        super().__init__(rules)
        self.trained_for = rules
        self.indexes, self.policies = indexes, policies

    @classmethod
    def on_tree(cls, tree: Tree, policies: Sequence[Array], name: str) -> Self:
        agent = cls(tree.rules, [_index_of(tree, seat) for seat in SEATS], policies)
        agent.name = name
        return agent

    def why_not(self, rules: Rules) -> str | None:
        return None if rules == self.rules else f"it knows only {self.rules}"

    def view_probabilities(self, views: Array) -> Array:
        chances, scratch = np.zeros((len(views), ACTIONS)), np.zeros(1, DECISION)
        deals = views["dealer"] == ME
        for index, policy, own in zip(self.indexes, self.policies, (~deals, deals), strict=True):
            row = _look_up(views, own.nonzero()[0], tuple(index), policy, scratch, chances)
            if row >= 0:
                raise AgentFailure("does not have this position in its table", row)
        return chances

    def to_file(self) -> Contents:
        arrays: dict[str, Array] = {}
        for seat, index, policy in zip(_SEAT_NAMES, self.indexes, self.policies, strict=True):
            own = index._asdict() | {"policy": policy}
            arrays |= {f"{seat}.{name}": array for name, array in own.items()}
        return Contents({}, arrays)

    @classmethod
    def from_file(cls, contents: Contents, rules: Rules) -> Self:
        arrays = contents.arrays
        indexes = [Index(*(arrays[f"{s}.{name}"] for name in Index._fields)) for s in _SEAT_NAMES]
        policies = [arrays[f"{seat}.policy"] for seat in _SEAT_NAMES]
        for index, policy in zip(indexes, policies, strict=True):
            shape = (max(index.keys.size, 1),)
            if [(each.dtype, each.shape) for each in index] != [(t, shape) for t in _INDEX_TYPES]:
                raise CribError("its index of decisions is not one.")
            if policy.dtype != np.uint16 or policy.ndim != 1 or not rules.pegging_only:
                raise CribError("it holds no policy for a pegging game.")
        return cls(rules, indexes, policies)
