"""Reading observations back into views, so that an agent can act on them."""

import functools

import numpy as np

from crib_env.engine.bits import lowest
from crib_env.engine.checking import NO_FAULT, complete_decision
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NO_CARD, blank_games, seats, sides
from crib_env.errors import CribError
from crib_env.observation.layout import CARD_SIZE, TALLY, observation_fields, size_of
from crib_env.observation.writing import STARTS, write_observation
from crib_env.rules import RulesLike, as_rules


@kernel
def _read_set(flags: Array, at: int, length: int) -> int:
    bits = 0
    for place in range(length):
        bits |= (flags[at + place] != 0) << place
    return bits


@kernel
def _read_card(flags: Array, at: int) -> int:
    """Or NO_CARD. A rank with no suit, as in a pegging game, is read as a club."""
    ranks, suits = _read_set(flags, at, 13), _read_set(flags, at + 13, 4)
    return 4 * lowest(ranks) + lowest(suits or 1) if ranks else NO_CARD


@kernel
def _read_seat(view: Record, flags: Array, at: int) -> int:
    last = seats(view) - 1
    return lowest(_read_set(flags, at, last) | 1 << last)


@kernel
def _read_view(flags: Array, view: Record) -> None:
    at = STARTS[seats(view)]
    view.hand[ME], view.thrown[ME] = (
        _read_set(flags, at.hand, 52),
        _read_set(flags, at.discards, 52),
    )
    view.starter, view.dealer = _read_card(flags, at.starter), _read_seat(view, flags, at.dealer)
    for side in range(sides(view)):
        sixteens = _read_set(flags, at.need + 2 * TALLY * side, TALLY)
        ones = _read_set(flags, at.need + 2 * TALLY * side + TALLY, TALLY)
        view.need[side] = TALLY * lowest(~sixteens) + lowest(~ones)
    for age in range(len(view.played) - 1, -1, -1):
        place = at.played + age * (CARD_SIZE + seats(view))
        card = _read_card(flags, place)
        if card != NO_CARD:
            view.played[view.laid] = card
            view.laid_by[view.laid] = _read_seat(view, flags, place + CARD_SIZE)
            view.laid += 1


@kernel
def _read_all(observations: Array, views: Array, books: Array, scratch: Array, again: Array) -> int:
    """Returns the first row that is no decision, or -1. Each must write out as it was read."""
    for row in range(len(views)):
        flags, view = observations[row], views[row]
        _read_view(flags, view)
        if complete_decision(view, scratch[0], books[0]) != NO_FAULT:
            return row
        again[:], faults = 0, 0
        write_observation(view, ME, again)
        for place in range(len(again)):
            faults += again[place] != flags[place]
        if faults:
            return row
    return -1


@functools.cache
def _sizes(players: int) -> tuple[int, ...]:
    """Plain, with features, and each of those with the last deal."""
    options = (False, False), (True, False), (False, True), (True, True)
    return tuple(size_of(observation_fields(players, *each)) for each in options)


def read_observations(observations: Array, rules: RulesLike = "standard") -> Array:
    """The views behind rows of observations, each of which must be the observer's move."""
    rules = as_rules(rules)
    sizes = _sizes(rules.players)
    if observations.ndim != 2 or observations.shape[1] not in sizes:
        raise CribError(
            f"an observation of {rules} has {sizes[0]} numbers, or {sizes[1]} with features, "
            f"but these have the shape {observations.shape}."
        )
    if observations.dtype.kind not in "biuf":
        raise CribError(f"an observation holds numbers, not {observations.dtype}.")
    kind = np.int8 if observations.dtype == np.int8 else np.float32
    flags, views = np.ascontiguousarray(observations, kind), blank_games(len(observations), rules)
    scratch = blank_games(1, rules), np.zeros(sizes[0], np.int8)
    if (row := _read_all(flags, views, rulebook(rules.name), *scratch)) >= 0:
        to_move = flags[row, STARTS[rules.players].turn]
        cause = f"no game of {rules} gives it" if to_move else "it is not that seat's turn"
        raise CribError(f"cannot act on observation {row}: {cause}.")
    return views
