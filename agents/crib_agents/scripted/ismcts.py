"""Information-set Monte Carlo tree search, on the public kernels: the example to copy.

Each iteration samples the hidden cards, walks down one tree shared by all samples, and finishes
the deal at random. A move's result is the margin that its side gained in the deal, with a bonus
for ending the game.
"""

import math
from typing import Any

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import ACTIONS, FIRST_DISCARD, RANKS, SPLITS
from crib_env.engine.bits import cards_of_rank, derive, lowest, nth, size, without_lowest
from crib_env.engine.hidden import sample_hidden
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import legal_moves, move, playable, random_action, throws_two
from crib_env.engine.table import NOBODY, has_won, is_discarding, side_of, sides
from crib_env.errors import whole_number
from crib_env.rules import RulesLike
from crib_env.search import play_randomly

DEFAULT_BUDGET, MAX_BUDGET = 1000, 1_000_000
EXPLORATION = 6.0  # in points: about the spread of one deal's margin
WIN_BONUS = 20  # in points: more than a deal's usual margin, so that going out comes first
SEARCHES = 8  # from which its probabilities are counted

# A branch is one of the discards, or a rank, since suits count for nothing in pegging.
_BRANCHES, _RANKS = len(SPLITS), len(RANKS)
_UNTRIED = 0  # as a child; it is the root's own number
NODE = np.dtype(
    [
        ("child", np.int32, _BRANCHES),
        ("offered", np.int32),  # how often the move that leads here was legal
        ("visits", np.int32),
        ("total", np.float32),  # of the results, for the side that made that move
    ]
)


@kernel
def _branches(game: Record) -> int:
    """A bit for each branch that the seat to move may take."""
    moves = legal_moves(game)[1]
    if is_discarding(game):
        return (1 << size(moves)) - 1
    ranks = 0
    for rank in range(_RANKS):
        ranks |= (moves & cards_of_rank(rank) != 0) << rank
    return ranks


@kernel
def _action(game: Record, branch: int) -> int:
    if throws_two(game):
        return FIRST_DISCARD + branch
    cards = playable(game, game.turn)
    return nth(cards, branch) if is_discarding(game) else lowest(cards & cards_of_rank(branch))


@kernel
def _select(tree: Array, node: int, branches: int) -> int:
    """An untried branch, or else the best by UCB, counting only the times that each was legal."""
    best, highest = 0, -math.inf
    while branches:
        branch, branches = lowest(branches), without_lowest(branches)
        if tree[node].child[branch] == _UNTRIED:
            return branch
        child = tree[tree[node].child[branch]]
        child.offered += 1
        bound = child.total / child.visits
        bound += EXPLORATION * math.sqrt(math.log(child.offered) / child.visits)
        if bound > highest:
            best, highest = branch, bound
    return best


@kernel
def _result(before: Record, after: Record, own: int) -> float:
    """What one side has gained, less the mean of the other sides' gains."""
    result = 0.0
    for side in range(sides(after)):
        gain = before.need[side] - after.need[side] + WIN_BONUS * has_won(after, side)
        result += gain if side == own else -gain / (sides(after) - 1)
    return result


@kernel
def _search(views: Array, key: int, books: Array, tree: Array, scratch: Array) -> int:
    view, book, nodes = views[0], books[0], 1
    path, movers = np.zeros(len(view.played), np.int64), np.zeros(len(view.played), np.int64)
    if size(_branches(view)) == 1:
        return _action(view, lowest(_branches(view)))
    for iteration in range(len(tree) - 1):
        scratch[0] = view
        game, chance = scratch[0], derive(key, iteration)
        sample_hidden(game, derive(chance, 0))
        node = depth = 0
        # The tree stops at a discard: one node cannot stand for all the starters that may follow.
        while game.turn != NOBODY and (depth == 0 or not is_discarding(view)):
            branch = _select(tree, node, _branches(game))
            fresh = tree[node].child[branch] == _UNTRIED
            if fresh:
                tree[node].child[branch], nodes = nodes, nodes + 1
            node = tree[node].child[branch]
            path[depth], movers[depth] = node, side_of(game, game.turn)
            depth += 1
            move(game, _action(game, branch), book)
            if fresh:
                break
        play_randomly(game, derive(chance, 1), book)
        for level in range(depth):
            tree[path[level]].visits += 1
            tree[path[level]].total += _result(view, game, movers[level])

    best, most = random_action(view, key), 0
    for branch in range(_BRANCHES):
        child = tree[0].child[branch]
        if child != _UNTRIED and tree[child].visits > most:
            best, most = _action(view, branch), tree[child].visits
    return best


class ISMCTS(Agent):
    """`budget` is the number of iterations for each move.

    Its probabilities are the shares of a few searches with fixed seeds. In a pegging game it plays
    by one of those same searches, so they are exact. In the full game they are an estimate.
    """

    name, may_hang = "ismcts", False

    def __init__(self, rules: RulesLike = "standard", budget: Any = DEFAULT_BUDGET) -> None:
        super().__init__(rules)
        self.budget = whole_number("the ismcts budget", budget, 1, MAX_BUDGET)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        seeds = SEARCHES if self.rules.pegging_only else 2**63
        return self._search_each(views, rng.integers(seeds, size=len(views)).tolist())

    def view_probabilities(self, views: Array) -> Array:
        chances = np.zeros((len(views), ACTIONS))
        for key in range(SEARCHES):
            actions = self._search_each(views, [key] * len(views))
            chances[np.arange(len(views)), actions] += 1 / SEARCHES
        return chances

    def _search_each(self, views: Array, keys: list[int]) -> Array:
        actions, scratch = np.empty(len(views), np.int64), np.zeros(1, views.dtype)
        for row, key in enumerate(keys):
            tree = np.zeros(self.budget + 1, NODE)
            actions[row] = _search(views[row : row + 1], key, self.books, tree, scratch)
        return actions
