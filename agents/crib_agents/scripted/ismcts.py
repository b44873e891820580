"""Information-set Monte Carlo tree search, on the public kernels: the example to copy.

Each iteration samples the hidden cards, walks down one tree shared by all samples, and finishes
the deal at random. The result is the margin gained in the deal, with a bonus for ending the game.
"""

import math
from typing import Any

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import ACES, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import derive, lowest
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import GAME, NOBODY, is_discarding, move, playable, random_action
from crib_env.errors import whole_number
from crib_env.rules import RulesLike
from crib_env.search import play_randomly, sample_hidden

DEFAULT_BUDGET, MAX_BUDGET = 1000, 1_000_000
EXPLORATION = 6.0  # in points
WIN_BONUS = 20

# A branch is a split or a rank, since suits count for nothing in pegging.
NODE = np.dtype(
    [("child", np.int32, 15), ("offered", np.int32), ("visits", np.int32), ("total", np.float32)]
)


@kernel
def _branches(game: Record) -> int:
    """A bit for each branch that the seat to move may take."""
    if is_discarding(game):
        return (1 << len(SPLITS)) - 1
    cards, ranks = playable(game, game.turn), 0
    for rank in range(13):
        ranks |= (cards & ACES << 4 * rank != 0) << rank
    return ranks


@kernel
def _action(game: Record, branch: int) -> int:
    if is_discarding(game):
        return FIRST_DISCARD + branch
    return lowest(game.hand[game.turn] & ACES << 4 * branch)


@kernel
def _select(tree: Array, node: int, branches: int) -> int:
    """An untried branch, or else the best by UCB, counting only the times that each was legal."""
    best, highest = 0, -math.inf
    while branches:
        branch = lowest(branches)
        branches ^= 1 << branch
        if tree[node].child[branch] == 0:
            return branch
        child = tree[tree[node].child[branch]]
        child.offered += 1
        bound = child.total / child.visits
        bound += EXPLORATION * math.sqrt(math.log(child.offered) / child.visits)
        if bound > highest:
            best, highest = branch, bound
    return best


@kernel
def _search(views: Array, key: int, books: Array, tree: Array, scratch: Array) -> int:
    view, book, nodes = views[0], books[0], 1
    path, signs = np.zeros(10, np.int64), np.zeros(10, np.int64)
    if _branches(view) == 1 << lowest(_branches(view)):
        return _action(view, lowest(_branches(view)))
    for iteration in range(len(tree) - 1):
        scratch[0] = view
        game, chance = scratch[0], derive(key, iteration)
        sample_hidden(game, derive(chance, 0))
        node = depth = 0
        # The tree stops at a discard: one node cannot stand for all the starters that may follow.
        while game.turn != NOBODY and (depth == 0 or not is_discarding(view)):
            branch = _select(tree, node, _branches(game))
            fresh = tree[node].child[branch] == 0
            if fresh:
                tree[node].child[branch], nodes = nodes, nodes + 1
            node = tree[node].child[branch]
            path[depth], signs[depth] = node, 1 if game.turn == ME else -1
            depth += 1
            move(game, _action(game, branch), book)
            if fresh:
                break
        play_randomly(game, derive(chance, 1), book)
        result = (view.need[ME] - game.need[ME]) - (view.need[OPPONENT] - game.need[OPPONENT])
        result += WIN_BONUS * (int(game.need[ME] == 0) - int(game.need[OPPONENT] == 0))
        for level in range(depth):
            tree[path[level]].visits += 1
            tree[path[level]].total += signs[level] * result

    best, most = random_action(view, key), 0
    for branch in range(15):
        child = tree[0].child[branch]
        if child and tree[child].visits > most:
            best, most = _action(view, branch), tree[child].visits
    return best


class ISMCTS(Agent):
    """`budget` is the number of iterations for each move."""

    name = "ismcts"

    def __init__(self, rules: RulesLike = "standard", budget: Any = DEFAULT_BUDGET) -> None:
        super().__init__(rules)
        self.budget = whole_number("the ismcts budget", budget, 1, MAX_BUDGET)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions, scratch = np.empty(len(views), np.int64), np.zeros(1, GAME)
        for row, key in enumerate(rng.integers(2**63, size=len(views)).tolist()):
            tree = np.zeros(self.budget + 1, NODE)
            actions[row] = _search(views[row : row + 1], key, self.books, tree, scratch)
        return actions
