"""`expert`: expectimax and tables, with no neural network. It plays for the chance of winning."""

import functools

import numpy as np

from crib_agents.scripted.expert_pegging import MAX_NODES, NODE, Tree, best_card
from crib_agents.scripted.expert_tables import (
    BOARD,
    MOST_PEGGED,
    PAIRS,
    chance_after_pegging,
    shipped_tables,
)
from crib_agents.scripted.inference import mean_points_by_part
from crib_env.agent import Agent
from crib_env.cards import DECK, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import cards_of_rank, cards_of_suit
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import STARTERS, crib_suit_mean, crib_table, of_rank
from crib_env.engine.play import thrown_by
from crib_env.engine.scoring import rank_choices, ranks_index, suit_points
from crib_env.engine.table import GAME, is_discarding, other
from crib_env.rules import Rules, RulesLike

_HAND_SCORES = 30  # from 0 to 29
_WEIGHT_UNITS = 1000  # for one way to throw: fine enough to round to, and the sums fit in 32 bits
_FAR_FROM_HOME = 40  # a need that one deal almost never meets


@functools.cache
def cribs_by_starter(rule_set: str) -> Array:
    """[our throw, the starter's rank, their throw]: the crib's points by rank."""
    triples = {tuple(ranks): row for row, ranks in enumerate(rank_choices(3).tolist())}
    rows = [[triples[tuple(sorted([*pair, cut]))] for pair in PAIRS.tolist()] for cut in range(13)]
    return np.ascontiguousarray(crib_table(rule_set)[:, rows], np.int32)


@kernel
def _their_throws(pack: int, role: int, tables: Record) -> Array:
    """Whole-number weights, since the processor can add those in any order, and so in parallel."""
    weights = np.empty(len(PAIRS), np.int32)
    for pair in range(len(PAIRS)):
        low, high = of_rank(pack, PAIRS[pair, 0]), of_rank(pack, PAIRS[pair, 1])
        ways = low * (low - 1) / 2 if PAIRS[pair, 0] == PAIRS[pair, 1] else low * high
        weights[pair] = _WEIGHT_UNITS * ways * tables.throws[role, pair]
    return weights


@kernel
def _chance_with(view: Record, keep: int, starters: Array, cribs: Array, tables: Record) -> float:
    """Of winning, given how many starters bring each score, and the sum of those ones' cribs."""
    role, mine, theirs = view.dealer, view.need[ME], view.need[OPPONENT]
    pegs = tables.pegs[role, keep]
    against = they_peg_out = 0.0
    for points in range(MOST_PEGGED + 1):
        they_peg_out += pegs[OPPONENT, points] * (points >= theirs)
        against += pegs[OPPONENT, points] * points * (points < theirs)
    left = theirs - against / max(1 - they_peg_out, 1e-6)  # their mean need, if they don't peg out
    chance = pegs[ME, mine:].sum() * (1 - they_peg_out / 2)  # if both could peg out, it is even
    for hand in range(_HAND_SCORES):
        if starters[hand]:
            weight = starters[hand] / STARTERS * (1 - they_peg_out)
            crib = cribs[hand] / starters[hand]
            for pegged in range(min(mine, MOST_PEGGED + 1)):
                after = chance_after_pegging(tables, role, mine - pegged - hand, left, crib)
                chance += weight * pegs[ME, pegged] * after
    return float(chance)


@kernel
def _best_split(view: Record, book: Record, tables: Record, crib_points: Array) -> int:
    six, pack = view.hand[ME], DECK ^ view.hand[ME]
    throws = _their_throws(pack, other(view.dealer), tables)
    starters, cribs = np.empty(_HAND_SCORES), np.empty(_HAND_SCORES)
    crib = np.empty(13)  # how far above usual, by the starter's rank
    best, highest, all_throws = 0, -1.0, throws.sum()
    for split in range(len(SPLITS)):
        throw = thrown_by(six, split)
        keep, ours = ranks_index(six ^ throw), ranks_index(throw)
        by_suit = crib_suit_mean(throw, pack, book)
        for rank in range(13):
            total = np.int32(0)
            for theirs in range(len(throws)):
                total = np.int32(total + np.int32(throws[theirs] * crib_points[ours, rank, theirs]))
            crib[rank] = total / all_throws + by_suit - tables.usual_crib
        starters[:] = cribs[:] = 0
        for suit in range(4):
            bonus = suit_points(six ^ throw, suit, False, book)
            for rank in range(13):
                if pack & cards_of_rank(rank) & cards_of_suit(suit):
                    starters[book.show[keep, rank] + bonus] += 1
                    cribs[book.show[keep, rank] + bonus] += crib[rank]
        chance = _chance_with(view, keep, starters, cribs, tables)
        if chance > highest:
            best, highest = split, chance
    return best


@kernel
def _fit_to_board(view: Record) -> None:
    """See a longer game as one that has just begun, with the same lead, but as no ending."""
    excess = max(0, max(view.need[ME], view.need[OPPONENT]) - BOARD)
    for seat in ME, OPPONENT:
        view.need[seat] = max(view.need[seat] - excess, min(view.need[seat], _FAR_FROM_HOME))


@kernel
def _choose(
    views: Array, books: Array, tables: Array, crib_points: Array, means: Array, tree: Tree
) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        tree.games[0] = views[row]
        view = tree.games[0]
        _fit_to_board(view)
        if is_discarding(view):
            actions[row] = FIRST_DISCARD + _best_split(view, books[0], tables[0], crib_points)
        else:
            actions[row] = best_card(tree.games, tree.nodes, books[0], tables[0], means)
    return actions


class Expert(Agent):
    """`tables` take the place of the shipped ones, while new ones are being fitted."""

    name, may_hang, states_probabilities = "expert", False, True

    def __init__(self, rules: RulesLike = "standard", tables: Array | None = None) -> None:
        super().__init__(rules)
        self.tables = tables

    def why_not(self, rules: Rules) -> str | None:
        if rules.pegging_only or rules.players > 2:
            return "its tables are for the full game between two. Try greedy or ismcts"
        return None

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        rule_set = self.under(self.rules).rules.name  # which refuses the games that it cannot play
        tables = shipped_tables(rule_set) if self.tables is None else self.tables
        tree = Tree(np.empty(MAX_NODES, GAME), np.empty(MAX_NODES, NODE))
        cribs, means = cribs_by_starter(rule_set), mean_points_by_part(rule_set)
        return _choose(views, self.books, tables, cribs, means, tree)
