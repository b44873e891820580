"""The tables that lay out an observation and a state, for each number of players.

Seats count from the observer, round to its left. Who laid a card, who deals and whose move it is
each take a flag for every seat but the last, so with two players the one flag means "yours".
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import SPLITS
from crib_env.errors import true_or_false
from crib_env.rules import MAX_COUNT, SHOWN, TABLES, Rules, RulesLike, as_rules

CARD_SIZE = 13 + 4  # a rank and a suit
TALLY = 16  # a need is a tally of sixteens and a tally of ones
FEATURE_UNIT = 4  # points; keeps the features near the size of the flags


class Field(NamedTuple):
    name: str
    size: int
    meaning: str


type Fields = tuple[Field, ...]


def _played_size(players: int) -> int:
    return SHOWN * players * (CARD_SIZE + players)


def base_fields(players: int) -> Fields:
    table = TABLES[players]
    return (
        Field("hand", 52, "the cards you still hold, by id"),
        Field("discards", 52, "the two you put in the crib, by id"),
        Field("starter", CARD_SIZE, "its rank (13) and suit (4), once it is turned up"),
        Field(
            "played",
            _played_size(players),
            f"{SHOWN * players} cards laid in this deal, newest first: "
            "rank (13), suit (4), yours, on the current pile",
        ),
        Field("count", MAX_COUNT + 1, "the count, from 0 to 31"),
        Field("dealer", players - 1, "the crib is yours"),
        Field("turn", players - 1, "the move is yours"),
        Field(
            "need", 2 * TALLY, "points you still need: a tally of sixteens (16), then of ones (16)"
        ),
        Field("opponent_need", 2 * TALLY * (table.sides - 1), "the same for the opponent"),
    )


def feature_fields(players: int) -> Fields:
    discards = len(SPLITS) if players == 2 else 52  # one card thrown goes by its id
    return (
        Field("mean_hand", discards, "each discard's mean hand over the 46 starters"),
        Field(
            "mean_crib",
            discards,
            "each discard's mean crib if the opponent throws at random; negative if it is theirs",
        ),
        Field("card_points", 52, "what each legal card scores now, the go aside, by id"),
    )


def last_deal_fields(players: int) -> Fields:
    return (
        Field("last_played", _played_size(players), "every card laid in it, as in `played`"),
        Field("last_starter", CARD_SIZE, "its starter"),
        Field("last_hands", 52 * players, "each hand shown, yours first, by id"),
        Field("last_crib", 52, "its crib, by id"),
        Field("last_discards", 52, "what you put in that crib, by id"),
    )


def state_fields(players: int) -> Fields:
    rules = Rules(players=players)
    return (
        Field("hands", 52 * players, "the cards that each seat still holds, by id"),
        Field(
            "discards",
            52 * (players + rules.dealt_to_crib),
            "what each seat put in the crib, by id; with three, then the card dealt to it",
        ),
        Field("starter", CARD_SIZE, "its rank (13) and suit (4), even before it is turned up"),
        Field("turned_up", 1, "the starter has been turned up"),
        Field("played", _played_size(players), "as in the first seat's observation"),
        Field("count", MAX_COUNT + 1, "the count, from 0 to 31"),
        Field("dealer", players, "a flag for each seat"),
        Field("turn", players, "a flag for each seat"),
        Field("needs", 2 * TALLY * rules.sides, "each side's, as in an observation"),
    )


@functools.cache
def size_of(fields: Fields) -> int:
    return sum(field.size for field in fields)


def slices_of(fields: Fields) -> dict[str, slice]:
    ends = itertools.accumulate(field.size for field in fields)
    return {each.name: slice(end - each.size, end) for each, end in zip(fields, ends, strict=True)}


def starts_of(fields: Callable[[int], Fields]) -> Any:
    """Where each field starts, as `starts[players].name`, which kernels compile to a constant."""
    starts = np.zeros(max(TABLES) + 1, [(field.name, np.int64) for field in fields(2)])
    for players in TABLES:
        starts[players] = tuple(where.start for where in slices_of(fields(players)).values())
    return starts.view(np.recarray)


@functools.cache
def observation_fields(players: int, features: bool = True, last_deal: bool = False) -> Fields:
    extras = feature_fields(players) * features + last_deal_fields(players) * last_deal
    return base_fields(players) + extras


def observation_layout(
    rules: RulesLike = "standard", *, features: bool = False, last_deal: bool = False
) -> dict[str, slice]:
    """Each field's slice of an observation, under some rules and with an environment's options."""
    options = true_or_false("features", features), true_or_false("last_deal", last_deal)
    return slices_of(observation_fields(as_rules(rules).players, *options))


def state_layout(rules: RulesLike = "standard") -> dict[str, slice]:
    """Each field's slice of an environment's `state()`, under some rules."""
    return slices_of(state_fields(as_rules(rules).players))


# With two players.
FIELDS = observation_fields(2)
LAYOUT, STATE_LAYOUT = slices_of(FIELDS), state_layout()
BASE_SIZE, FEATURES_SIZE = size_of(base_fields(2)), size_of(FIELDS)
