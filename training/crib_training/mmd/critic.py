"""What the critic is shown. It sees every card, since it only judges moves and never makes one.

That takes the luck of the show out of a pegging move's advantage. Before the starter it is shown
no cards at all: its value there is that of the board alone, on which the deal before can end
without taking in the luck of the next. A discard is instead judged against a *foreseen* value, of
the position that the starter would make if each seat kept its best hand.
"""

import numpy as np

from crib_agents.neural.inputs.fields import as_numbers, note_ranks, note_top
from crib_agents.neural.inputs.mmd import MOST_SEATS, MOST_SIDES, NEED_SIZE, note_need
from crib_agents.scripted.baselines import best_keep
from crib_env.engine.arrays import copied
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import act, count_hands
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import (
    has_won,
    is_discarding,
    is_over,
    is_pegging_game,
    left_of,
    seats,
    side_of,
    sides,
)
from crib_env.rules import Rules

_F = np.float32
CRITIC_INPUTS = np.dtype(  # seats and sides count from the mover's
    [
        ("dealer", _F, MOST_SEATS),
        ("needs", _F, (MOST_SIDES, NEED_SIZE)),
        ("needs_after_show", _F, (MOST_SIDES, NEED_SIZE)),  # were there no more pegging
        ("lead_after_show", _F, MOST_SIDES),  # ours over each side
        ("out_at_show", _F, MOST_SIDES),
        ("foreseen", _F),
        ("pegging", _F),  # the rest are zero without it
        ("hands", _F, (MOST_SEATS, 13)),  # how many of each rank
        ("top", _F, (2, 13)),  # the ranks on the pile, newest first
        ("count", _F, 32),
    ]
)


@kernel
def _describe(games: Array, foreseen: Array, books: Array, inputs: Array) -> None:
    """Counts the hands, so `games` must be a copy."""
    for row in range(len(games)):
        game, out, mover = games[row], inputs[row], games[row].turn
        while foreseen[row] and is_discarding(game):
            out.foreseen = 1
            act(game, best_keep(game, books[0]), books[0])
        out.dealer[(game.dealer - mover) % seats(game)] = 1
        if not is_discarding(game):
            out.pegging = out.count[game.count] = 1
            note_top(game, out.top)
            for place in range(seats(game)):
                note_ranks(game.hand[left_of(game, mover, place)], out.hands[place])
        if is_pegging_game(game):
            continue
        for place in range(sides(game)):
            note_need(game.need[side_of(game, left_of(game, mover, place))], out.needs[place])
        if not is_discarding(game) and not is_over(game):
            count_hands(game, books[0])
        for place in range(sides(game)):
            side = side_of(game, left_of(game, mover, place))
            note_need(game.need[side], out.needs_after_show[place])
            out.lead_after_show[place] = (game.need[side] - game.need[side_of(game, mover)]) / 16
            out.out_at_show[place] = has_won(game, side)


def critic_inputs(games: Array, foreseen: Array, rules: Rules) -> Array:
    """(N, size), for the seat to move in each game. `foreseen` says which discards are."""
    inputs = np.zeros(len(games), CRITIC_INPUTS)
    _describe(copied(games), foreseen, rulebook(rules.scoring), inputs)
    return as_numbers(inputs)
