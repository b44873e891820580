"""The state: every card, for a critic in training. No agent is ever given it."""

import numpy as np

from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.table import NO_CARD, left_of, seats
from crib_env.observation.layout import size_of, starts_of, state_fields
from crib_env.observation.writing import (
    observer_of,
    write_card,
    write_hand,
    write_needs,
    write_played,
    write_set,
)
from crib_env.rules import TABLES

_STARTS = starts_of(state_fields)
STATE_SIZES = {players: size_of(state_fields(players)) for players in TABLES}


@kernel
def _write_state(game: Record, first: int, out: Array) -> None:
    at = _STARTS[seats(game)]
    for place in range(seats(game)):
        seat = left_of(game, first, place)
        write_hand(game, seat, out, at.hands + 52 * place)
        write_set(game.thrown[seat], out, at.discards + 52 * place)
        out[at.dealer + place], out[at.turn + place] = game.dealer == seat, game.turn == seat
    if len(game.thrown) > seats(game):
        write_set(game.thrown[seats(game)], out, at.discards + 52 * seats(game))
    write_card(game.top, out, at.starter)
    out[at.turned_up] = game.starter != NO_CARD
    write_played(game, first, out, at.played)
    out[at.count + game.count] = 1
    write_needs(game, first, out, at.needs)


@kernel
def _write_states(games: Array, seat: int, states: Array) -> None:
    for row in range(len(games)):
        _write_state(games[row], observer_of(games[row], seat), states[row])


def states_of(games: Array, seat: int = 0) -> Array:
    """The games' states, (N, size), with seats counted from `seat`; for NOBODY, from the mover."""
    states = np.zeros((len(games), STATE_SIZES[games["hand"].shape[1]]), np.int8)
    _write_states(games, seat, states)
    return states
