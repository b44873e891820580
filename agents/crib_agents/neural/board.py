"""The board table: the chance of winning before a deal, at every score."""

import functools
from typing import Any

import numpy as np

from crib_agents.neural.inputs.champion.scores import HORIZON, NEED_CODES, NEED_RAMPS
from crib_agents.neural.layers import NUMPY, Operations, Weights, layer_shapes, perceptron
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, each_row, kernel
from crib_env.engine.play import count_hands
from crib_env.engine.table import has_won, is_over, other

BOARD_SHAPES = layer_shapes("board", [2 * NEED_RAMPS + 2, 64, 32, 1])

# A race as a random walk, fitted to games between strong players. The networks correct it.
_LOG_ODDS_A_POINT = 1.17  # over the square root of the points that both still need
_LAST_DEAL_LUCK = 4  # points added to those, since even the last one is uncertain
_DEALERS_EDGE = 3.4  # in points


@kernel
def rough_odds(dealer_need: Any, pone_need: Any) -> tuple[Any, Any]:
    """The dealer's log odds of winning, and what one point adds to them."""
    per_point = _LOG_ODDS_A_POINT / (dealer_need + pone_need + _LAST_DEAL_LUCK) ** 0.5
    return (pone_need - dealer_need + _DEALERS_EDGE) * per_point, per_point


def board_inputs(dealer: Array, dealer_need: Array, pone_need: Array) -> Array:
    """(N, inputs): each need, whether the observer deals, and a first guess at the log odds."""
    codes = [NEED_CODES[need.clip(max=HORIZON)] for need in (dealer_need, pone_need)]
    odds, _ = rough_odds(dealer_need.astype(np.float64), pone_need.astype(np.float64))
    return np.column_stack([*codes, np.where(dealer == ME, 1, -1), odds]).astype(np.float32)


def board_log_odds(weights: Weights, inputs: Any, ops: Operations) -> Any:
    """The dealer's, before a deal. A network, so that near scores share what is learned."""
    return inputs[:, -1] + perceptron(weights, "board", inputs, ops)[:, 0]


@functools.lru_cache(4)
def every_score(target: int) -> Array:
    """The inputs for each place in a `board_table`."""
    return board_inputs(*np.indices((2, target + 1, target + 1)).reshape(3, -1))


def board_table(weights: Weights, target: int) -> Array:
    """The observer's chance of winning, by the dealer (ME or OPPONENT), its need and the pone's."""
    odds = board_log_odds(weights, every_score(target), NUMPY).reshape(2, target + 1, target + 1)
    odds[OPPONENT] *= -1
    table: Array = (1 + np.tanh(odds / 2)) / 2
    return table


@kernel
def note_chances_after_the_show(
    games: Array, seat: int, board: Array, tables: Array, chances: Array
) -> None:
    """The seat's, in games whose pegging is over. It counts their hands as it goes."""
    for row in each_row(len(games)):
        game = games[row]
        if not is_over(game):
            count_hands(game, tables[0].book)
        if is_over(game):
            chances[row] = has_won(game, seat)
        else:
            dealer = other(game.dealer)
            role = ME if dealer == seat else OPPONENT
            chances[row] = board[role, game.need[dealer], game.need[other(dealer)]]
