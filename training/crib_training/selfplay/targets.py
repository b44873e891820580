"""The board table: the dealer's chance of winning, at the start of a deal, for every score."""

import numpy as np

from crib_agents.neural.value_agent import board_inputs
from crib_env.cards import DECK
from crib_env.engine.bits import lowest, size, without_lowest
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import count_hands, is_over, other

_THROWS = 6  # sampled for each pegging decision


def every_score(target: int, sides: Array) -> Array:
    """The inputs of a whole table for each seat's deal, or of one if the two seats play alike."""
    needs = np.arange(target + 1)
    side, dealer, pone = np.meshgrid(sides if sides.any() else [0], needs, needs, indexing="ij")
    return board_inputs(dealer.ravel(), pone.ravel(), side.ravel())


@kernel
def _chance_after_show(game: Record, board: Array, book: Record) -> float:
    """Seat 0's."""
    if not is_over(game):
        count_hands(game, book)
    if is_over(game):
        return 1.0 if game.need[0] == 0 else 0.0
    dealer = other(game.dealer)
    chance = float(board[dealer, game.need[dealer], game.need[game.dealer]])
    return chance if dealer == 0 else 1 - chance


@kernel
def _dealt(game: Record, seat: int) -> int:
    return int(game.kept[seat] | game.thrown[seat])


@kernel
def mean_chances(
    lines: Array, rows: Array, deals: Array, seats: Array, cut: bool, context: tuple[Array, ...]
) -> Array:
    """For each decision, its seat's chance of winning in each of its lines, pegged but not shown.

    Luck that the seat cannot see is averaged out: the opponent's throw, by borrowing those of
    neighbouring deals, which have the same dealer and a similar score; and, if the starter is not
    yet `cut`, all 40 starters.
    """
    firsts, board, books, scratch = context
    found = np.zeros(rows.shape, np.float32)
    for i in range(len(rows)):
        first, opponent = firsts[deals[i]], other(seats[i])
        mine = _dealt(first, seats[i])
        starters = DECK ^ mine ^ _dealt(first, opponent)
        samples = _THROWS if cut else size(starters)
        neighbour = deals[i] - 2 * samples
        for _ in range(samples):
            starter, theirs = first.starter if cut else lowest(starters), DECK
            while theirs & (mine | 1 << starter):  # ends, at the latest, at this very deal
                neighbour = (neighbour + 2) % len(firsts)
                theirs = _dealt(firsts[neighbour], opponent)
            for option in range(rows.shape[1]):
                scratch[0] = lines[rows[i, option]]
                game = scratch[0]
                game.starter, game.thrown[opponent] = starter, firsts[neighbour].thrown[opponent]
                found[i, option] += (
                    abs(seats[i] - _chance_after_show(game, board, books[0])) / samples
                )
            starters = without_lowest(starters)
    return found
