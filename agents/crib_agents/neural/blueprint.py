"""The blueprint: solved values of the first five cards of a deal, which a network then corrects.

It knows every rank laid and held, and nothing of the starter, the discards or the score.
"""

import math
from collections.abc import Mapping

import numpy as np

from crib_agents.exact.hands import HANDS_FROM, RANKS, hand_number
from crib_agents.exact.tabular_agent import position_key
from crib_env.cards import CardSet
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import fitting
from crib_env.engine.scoring import KEEPS, lay_points, onto, pips
from crib_env.errors import CribError
from crib_env.rules import MAX_COUNT

MOST_LAID = 4  # before a card that it knows. One more would make it seven times the size
POSITIONS, MARGINS = 66_443, 8_151_913  # so many of each come of that
TOTALS = 2_637_594  # it also knows both seats' points together, for all but the last of those cards
NOT_SOLVED = -1
STEPS_A_POINT = 16
USUAL_TOTAL = 4  # points, from which totals are counted, so that they fit a byte
_SOFTNESS, _SLIP = 0.12, 0.03  # how far an opponent is taken to stray: in points, and at random

# A position's numbers are laid out as in `exact.layout`: by the rank laid, and then the hand left.
POSITION = np.dtype([("key", np.int64), ("first", np.int32), ("floor", np.uint8)], align=True)
_TABLES = [
    ("keep_margins", np.float32, (2, KEEPS)),  # of all the pegging, by the dealer and the keep
    ("keep_totals", np.float32, (2, KEEPS)),
    ("margins", np.int8, (MARGINS,)),  # still to come, after a card and its own points
    ("totals", np.int8, (TOTALS,)),
]
BLUEPRINT = np.dtype(
    [("solved", np.int64), ("positions", POSITION, POSITIONS), *_TABLES], align=True
)
# In an agent's file, beside its weights. The positions are in order of key.
_ARRAYS = {
    **{f"blueprint.{name}": (POSITION[name], (POSITIONS,)) for name in ("key", "first", "floor")},
    **{f"blueprint.{name}": (np.dtype(kind), shape) for name, kind, shape in _TABLES},
}


def blueprint_among(weights: Mapping[str, Array]) -> dict[str, Array]:
    """Its arrays, if the agent has one."""
    arrays = {name: array for name, array in weights.items() if name.startswith("blueprint.")}
    layout = {name: (array.dtype, array.shape) for name, array in arrays.items()}
    by_keep = (array for name, array in arrays.items() if "keep" in name)
    if arrays and not (layout == _ARRAYS and all(np.isfinite(each).all() for each in by_keep)):
        raise CribError("its blueprint is not one.")
    return arrays


def write_blueprint(weights: Mapping[str, Array], into: Array) -> None:
    """Into an array of one blank `BLUEPRINT`."""
    for name, array in blueprint_among(weights).items():
        field = name.removeprefix("blueprint.")
        (into["positions"] if len(array) == POSITIONS else into)[field] = array
        into["solved"] = 1


@kernel
def _find(key: int, blueprint: Record) -> int:
    low, high = 0, POSITIONS - 1
    while low < high:  # a GPU has no `np.searchsorted`
        middle = (low + high) // 2
        low, high = (middle + 1, high) if blueprint.positions[middle].key < key else (low, middle)
    return low if blueprint.positions[low].key == key else NOT_SOLVED


@kernel
def find_position(view: Record, blueprint: Record) -> int:
    """Its place in `positions`, or NOT_SOLVED."""
    if not blueprint.solved or view.laid > MOST_LAID or size(view.hand[ME]) < 2:
        return NOT_SOLVED
    return _find(position_key(view, view.laid, ME, view.count), blueprint)


@kernel
def entry_of(place: int, hand: CardSet, card: int, blueprint: Record) -> int:
    """Where a card's numbers are. Whatever a file holds, this is within the `margins`."""
    position, rest = blueprint.positions[place], hand ^ 1 << card
    floor = min(int(np.int64(position.floor)), RANKS)
    first = position.first + (rank_of(card) - floor) * HANDS_FROM[size(rest), floor]
    return int(min(max(first + hand_number(rest), 0), MARGINS - 1))


@kernel
def _chance_of_laying(
    laid: int, hand: CardSet, place: int, pile: int, count: int, odds: Record
) -> float:
    cards, its_own, total = hand & fitting(count), 0.0, 0.0
    while cards:
        card, rank = lowest(cards), rank_of(lowest(cards))
        margin = odds.blueprint.margins[entry_of(place, hand, card, odds.blueprint)] / STEPS_A_POINT
        liking = math.exp((lay_points(pile, count, rank, odds.book) + margin) / _SOFTNESS)
        its_own, total = liking if rank == laid else its_own, total + liking
        cards &= ~cards_of_rank(rank)
    return its_own / total + _SLIP


@kernel
def weigh_last_card(view: Record, theirs: CardSet, odds: Record, belief: Array) -> None:
    """Multiply the belief in each rank by the chance that the opponent would have played so.

    It has one card left, which is one of `theirs`.
    """
    to_come, pile, count = view.kept[OPPONENT], 0, 0
    for laid in range(min(view.laid, MOST_LAID + 1)):
        card = view.played[laid]
        if count + pips(rank_of(card)) > MAX_COUNT:
            pile = count = 0
        if view.laid_by[laid] == OPPONENT:
            place = _find(position_key(view, laid, OPPONENT, count), odds.blueprint)
            for rank in range(RANKS * (place != NOT_SOLVED)):
                if belief[rank]:
                    hand = to_come | 1 << lowest(theirs & cards_of_rank(rank))
                    belief[rank] *= _chance_of_laying(rank_of(card), hand, place, pile, count, odds)
            to_come ^= 1 << card
        pile, count = onto(pile, rank_of(card)), count + pips(rank_of(card))
