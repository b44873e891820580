"""The two simplest players. `greedy` is frozen, so that results against it always compare."""

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import ACTIONS, DECK
from crib_env.engine.bits import derive, lowest, rank_of, size, without_lowest
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import hand_total
from crib_env.engine.play import cards_moved, legal_moves, random_action
from crib_env.engine.scoring import lay_points
from crib_env.engine.table import is_discarding


@kernel
def _choose_at_random(views: Array, key: int) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        actions[row] = random_action(views[row], derive(key, row))
    return actions


@kernel
def _even_chances(views: Array) -> Array:
    chances = np.zeros((len(views), ACTIONS))
    for row in range(len(views)):
        first, moves = legal_moves(views[row])
        each = 1 / size(moves)
        while moves:
            chances[row, first + lowest(moves)] = each
            moves = without_lowest(moves)
    return chances


@kernel
def greedy_action(game: Record, book: Record) -> int:
    """For the seat to move. Ties go to the lowest discard, and to the highest card laid."""
    (first, moves), hand = legal_moves(game), game.hand[game.turn]
    best = most = -1
    while moves:
        action, moves = first + lowest(moves), without_lowest(moves)
        if is_discarding(game):
            points = hand_total(hand ^ cards_moved(game, action), DECK ^ hand, book)
            better = points > most
        else:
            points = lay_points(game.pile, game.count, rank_of(action), book)
            better = points >= most
        if better:
            best, most = action, points
    return best


@kernel
def _choose_greedily(views: Array, books: Array) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        actions[row] = greedy_action(views[row], books[0])
    return actions


class Random(Agent):
    """Uniform over the legal moves."""

    name, may_hang = "random", False

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        return _choose_at_random(views, rng.bit_generator.random_raw() >> 1)

    def view_probabilities(self, views: Array) -> Array:
        return _even_chances(views)


class Greedy(Agent):
    """Keeps the best mean hand, ignoring the crib, and lays the card that scores most now."""

    name, may_hang, states_probabilities = "greedy", False, True

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        return _choose_greedily(views, self.books)
