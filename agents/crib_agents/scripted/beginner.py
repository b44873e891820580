"""A player in its first week, with a beginner's blind spots.

It keeps the points that it can see in four cards, with no thought for the starter, a flush or whose
crib it is. In pegging it takes what it notices, and never asks what its card leaves open. What it
overlooks is decided by the cards, so the same position always gets the same move.
"""

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import FIRST_DISCARD, SPLITS, CardSet
from crib_env.counting import NO_STARTER
from crib_env.engine.bits import below, derive, lowest, nth, rank_of, size, without_lowest
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import playable, thrown_by, throws_two
from crib_env.engine.scoring import combination_points, lay_points, onto, run_length
from crib_env.engine.table import is_discarding

# How many in a hundred it notices, set so that it wins about 30% of games against `greedy`.
SHORT_FIFTEENS, LONG_FIFTEENS, RUNS_IN_HAND = 90, 35, 75  # a short fifteen is of two cards
PLAIN_PEGS, PEGGED_RUNS = 80, 40  # a plain peg is a fifteen, a thirty-one or a pair
_WHIMS = 100  # a whim, below this, chooses between moves that look as good


@kernel
def _points_seen(hand: CardSet, keep: CardSet, book: Record, ranks: Array) -> int:
    for place in range(4):
        ranks[place] = rank_of(nth(keep, place))
    seen = 0
    for chosen in range(1, 16):
        cards = 0
        for place in range(4):
            cards |= (chosen >> place & 1) << nth(keep, place)
        fifteen, of_a_rank, run = combination_points(ranks, chosen, book)
        luck = below(derive(hand, cards), 100)  # the same in every keep that holds these cards
        seen += fifteen * (luck < (SHORT_FIFTEENS if size(cards) == 2 else LONG_FIFTEENS))
        seen += of_a_rank + run * (luck < RUNS_IN_HAND)
    return seen


@kernel
def _pegs_seen(view: Record, rank: int, book: Record) -> int:
    luck = below(derive(view.hand[ME], onto(view.pile, rank)), 100)
    noticed = luck < (PEGGED_RUNS if run_length(onto(view.pile, rank)) else PLAIN_PEGS)
    return lay_points(view.pile, view.count, rank, book) if noticed else 0


@kernel
def _choose(views: Array, books: Array) -> Array:
    actions, ranks = np.empty(len(views), np.int64), np.full(5, NO_STARTER)
    for row in range(len(views)):
        view, book = views[row], books[0]
        hand, most = view.hand[ME], -1
        moves = (1 << len(SPLITS)) - 1 if throws_two(view) else playable(view, ME)
        while moves:
            move, moves = lowest(moves), without_lowest(moves)
            if is_discarding(view):
                thrown = thrown_by(hand, move) if throws_two(view) else 1 << move
                seen = _points_seen(hand, hand ^ thrown, book, ranks)
            else:
                seen = _pegs_seen(view, rank_of(move), book)
            liking = _WHIMS * seen + below(derive(~hand, move), _WHIMS)
            if liking > most:
                actions[row], most = move + FIRST_DISCARD * throws_two(view), liking
    return actions


class Beginner(Agent):
    """Takes the points in sight, overlooks some of them, and never looks ahead."""

    name = "beginner"
    may_hang = False
    states_probabilities = True

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        return _choose(views, self.books)
