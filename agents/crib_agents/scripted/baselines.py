"""The two simplest players. `greedy` is frozen, so that results against it always compare."""

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import ACTIONS, DECK, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import derive, lowest, nth, rank_of, size, without_lowest
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import hand_total
from crib_env.engine.play import cards_moved, legal_moves, playable, random_action
from crib_env.engine.scoring import lay_points
from crib_env.engine.table import is_discarding, seats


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
def best_keep(game: Record, book: Record) -> int:
    """Ties go to the lowest action."""
    hand, best, most = game.hand[game.turn], -1, -1
    for choice in range(len(SPLITS) if seats(game) == 2 else size(hand)):
        action = FIRST_DISCARD + choice if seats(game) == 2 else nth(hand, choice)
        points = hand_total(hand ^ cards_moved(game, action), DECK ^ hand, book)
        if points > most:
            best, most = action, points
    return best


@kernel
def greedy_action(game: Record, book: Record) -> int:
    """For the seat to move. Ties go to the highest card."""
    if is_discarding(game):
        return best_keep(game, book)
    cards, best, most = playable(game, game.turn), -1, -1
    while cards:
        points = lay_points(game.pile, game.count, rank_of(lowest(cards)), book)
        if points >= most:
            best, most = lowest(cards), points
        cards = without_lowest(cards)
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
