"""`expert`: expectimax and tables, with no neural network. It plays for the chance of winning."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crib_agents.scripted.expert_pegging import (
    FEW,
    MAX_NODES,
    NODE,
    best_card,
    chance_after_pegging,
)
from crib_agents.scripted.inference import mean_points_by_part
from crib_agents.storage import read_arrays
from crib_env.agent import Agent
from crib_env.cards import DECK, FIRST_DISCARD, SPLITS
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import STARTERS, crib_suit_mean, crib_table, of_rank
from crib_env.engine.play import GAME, is_discarding, thrown_by
from crib_env.engine.scoring import KEEPS, rank_choices, ranks_index, suit_points
from crib_env.rules import RulesLike

BOARD = 121  # the needs that the tables cover
MOST_PEGGED = 12  # in a deal; more is counted as this
PARTS = 560  # choices of up to three ranks
PAIRS = rank_choices(2)

# Each table's first index is a role: 0 for the dealer and 1 for the pone.
TABLES = np.dtype(
    [
        ("throws", np.float32, (2, len(PAIRS))),  # how much more often than by chance
        ("usual_crib", np.float32),
        ("pegs", np.float32, (2, KEEPS, 2, MOST_PEGGED + 1)),  # chances, for a keep and against it
        ("holds", np.float32, (2, PARTS, 13)),  # odds on each unseen card, by the ranks shown
        # Pegging still to come for a player who has just laid, and against: a sum of three terms.
        ("by_hand", np.float32, (PARTS, 32, 5, 2)),  # its cards left, the count, how many they hold
        ("by_pile", np.float32, (32, 14, 14, 5, 2)),  # the count, the top two ranks, the same
        ("by_trap", np.float32, (FEW + 1, 32, 14, 2)),  # two cards left or fewer, count, top rank
        ("shown", np.float32, (2, BOARD + 1, BOARD + 1)),  # by need after own hand, and theirs
        ("board", np.float32, (BOARD + 1, BOARD + 1)),  # the dealer's chance before a deal
    ]
)
FOLDER = Path(__file__).parent.parent / "weights"


class Scratch(NamedTuple):
    games: Array
    nodes: Array


@functools.cache
def shipped_tables(rule_set: str) -> Array:
    tables = np.zeros(1, TABLES)
    for name, array in read_arrays(FOLDER / f"expert-{rule_set}.safetensors", "table")[1].items():
        tables[name] = array
    return tables


@functools.cache
def cribs_by_starter(rule_set: str) -> Array:
    """Points by rank, for our throw, the starter and their throw."""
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
        weights[pair] = 1000 * ways * tables.throws[role, pair]
    return weights


@kernel
def _best_split(view: Record, book: Record, tables: Record, cribs: Array) -> int:
    six, role = view.hand[ME], view.dealer
    pack, mine, theirs = DECK ^ six, view.need[ME], view.need[OPPONENT]
    throws, crib = _their_throws(pack, 1 - role, tables), np.empty(13)
    hands, extra = np.empty(30), np.empty(30)  # by the hand's points: starters, and their cribs
    best, highest, all_throws = 0, -1.0, throws.sum()
    for split in range(len(SPLITS)):
        throw = thrown_by(six, split)
        keep, pair = ranks_index(six ^ throw), ranks_index(throw)
        by_suit = crib_suit_mean(throw, pack, book)
        for rank in range(13):
            total = np.int32(0)
            for other in range(len(throws)):
                total = np.int32(total + np.int32(throws[other] * cribs[pair, rank, other]))
            crib[rank] = total / all_throws + by_suit - tables.usual_crib
        hands[:] = extra[:] = 0
        for suit in range(4):
            bonus = suit_points(six ^ throw, suit, False, book)
            for rank in range(13):
                if pack >> 4 * rank + suit & 1:
                    hands[book.show[keep, rank] + bonus] += 1
                    extra[book.show[keep, rank] + bonus] += crib[rank]

        pegs = tables.pegs[role, keep]
        against = they_peg_out = 0.0
        for points in range(MOST_PEGGED + 1):
            they_peg_out += pegs[OPPONENT, points] * (points >= theirs)
            against += pegs[OPPONENT, points] * points * (points < theirs)
        left = theirs - against / max(1 - they_peg_out, 1e-6)
        chance = pegs[ME, mine:].sum() * (1 - they_peg_out / 2)  # if both could peg out, it is even
        for hand in range(30):
            if hands[hand]:
                weight, above = (
                    hands[hand] / STARTERS * (1 - they_peg_out),
                    extra[hand] / hands[hand],
                )
                for pegged in range(min(mine, MOST_PEGGED + 1)):
                    after = chance_after_pegging(tables, role, mine - pegged - hand, left, above)
                    chance += weight * pegs[ME, pegged] * after
        if chance > highest:
            best, highest = split, chance
    return best


@kernel
def _choose(
    views: Array, books: Array, tables: Array, cribs: Array, outlook: Array, scratch: Scratch
) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        scratch.games[0] = views[row]
        view = scratch.games[0]
        excess = max(0, max(view.need[ME], view.need[OPPONENT]) - BOARD)
        # A longer game is seen as one that has just begun, with the same lead.
        for seat in range(2):
            view.need[seat] = max(view.need[seat] - excess, min(view.need[seat], 40))
        if is_discarding(view):
            actions[row] = FIRST_DISCARD + _best_split(view, books[0], tables[0], cribs)
        else:
            actions[row] = best_card(scratch.games, scratch.nodes, books[0], tables[0], outlook)
    return actions


class Expert(Agent):
    name = "expert"

    def __init__(self, rules: RulesLike = "standard", tables: Array | None = None) -> None:
        super().__init__(rules)
        self.tables = tables  # in place of the shipped ones, while new ones are being fitted

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        rule_set = self.rules.name
        tables = shipped_tables(rule_set) if self.tables is None else self.tables
        scratch = Scratch(np.empty(MAX_NODES, GAME), np.empty(MAX_NODES, NODE))
        return _choose(
            views,
            self.books,
            tables,
            cribs_by_starter(rule_set),
            mean_points_by_part(rule_set),
            scratch,
        )
