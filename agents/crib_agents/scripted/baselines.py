"""The two simplest players. `greedy` is frozen, so that results against it always compare."""

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import DECK, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import derive, lowest, without_lowest
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import hand_total
from crib_env.engine.play import is_discarding, playable, random_action, thrown_by
from crib_env.engine.scoring import lay_points


@kernel
def _choose_at_random(views: Array, key: int) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        actions[row] = random_action(views[row], derive(key, row))
    return actions


@kernel
def greedy_action(game: Record, seat: int, book: Record) -> int:
    action = most = -1
    if is_discarding(game):
        six = game.hand[seat]
        for split in range(len(SPLITS)):
            total = hand_total(six ^ thrown_by(six, split), DECK ^ six, book)
            if total > most:
                action, most = FIRST_DISCARD + split, total
        return action
    cards = playable(game, seat)
    while cards:
        points = lay_points(game.pile, game.count, lowest(cards) >> 2, book)
        if points >= most:
            action, most = lowest(cards), points
        cards = without_lowest(cards)
    return action


@kernel
def _choose_greedily(views: Array, books: Array) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        actions[row] = greedy_action(views[row], ME, books[0])
    return actions


class Random(Agent):
    """Uniform over the legal moves."""

    name = "random"

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        return _choose_at_random(views, rng.bit_generator.random_raw() >> 1)


class Greedy(Agent):
    """Keeps the best mean hand, ignoring the crib, and lays the card that scores most now."""

    name = "greedy"

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        return _choose_greedily(views, self.books)
