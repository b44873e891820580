"""Growing a pegging game's public tree, with every move made by the engine.

A public position is a game record in which each hand is a *stand-in*: as many cards as the seat
holds, all of the lowest rank that it might hold. So the engine gives the turn to a seat just when
that seat might be able to lay. If it turns out that it cannot, its stand-in rises.
"""

import math

import numpy as np

from crib_agents.exact.hands import HANDS_FROM, NO_RANK, RANKS, SUITS
from crib_agents.exact.layout import (
    DEALER,
    DECISION,
    ENDING,
    MARGINS,
    PONE,
    SEATS,
    Part,
    Tree,
    ceiling_of,
    sequences_after,
)
from crib_env.cards import CardSet
from crib_env.engine.arrays import joined, new_games, take
from crib_env.engine.bits import lowest, rank_of, size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import lay, pass_the_turn, playable
from crib_env.engine.scoring import rulebook, set_length
from crib_env.engine.table import NOBODY, other
from crib_env.errors import CribError
from crib_env.rules import MAX_COUNT, PEGGING_GAMES, Rules, RulesLike, as_rules

BATCH = 2048  # positions expanded at once. It sets the order of the sequences in checkpoints
_TARGET = Rules("pegging-4").target


@kernel
def stand_in(rank: int, cards: int) -> CardSet:
    return ((1 << cards) - 1) << SUITS * rank


@kernel
def _margin(game: Record) -> int:
    return int(game.need[DEALER] - game.need[PONE])


@kernel
def _total(game: Record) -> int:
    return int(2 * _TARGET - game.need[DEALER] - game.need[PONE])


@kernel
def _last_layer(game: Record) -> int:
    return int(game.laid_by[game.laid - 1])


@kernel
def _cards_that_count(game: Record) -> int:
    """How many of the pile's top cards could still join a pair or a run, with two cards to come."""
    counting, ranks, low, high = set_length(game.pile) if game.pile else 0, 0, RANKS, 0
    for depth in range(1, game.laid - game.pile_start + 1):
        rank = rank_of(game.played[game.laid - depth])
        if ranks >> rank & 1:
            break
        ranks, low, high = ranks | 1 << rank, min(low, rank), max(high, rank)
        if high - low + 1 <= depth + 2:
            counting = max(counting, depth)
    return counting


@kernel
def _ending_key(game: Record) -> int:
    """Endings with the same key go the same way, so millions of them share thousands of tables."""
    key = 1
    for place in range(game.laid - _cards_that_count(game), game.laid):
        key = key * RANKS + rank_of(game.played[place])
    for seat in PONE, DEALER:
        key = key * 2 + size(game.hand[seat])
    key = (key * 2 + game.turn) * 2 + _last_layer(game)
    return int(key * (MAX_COUNT + 1) + game.count)


@kernel
def _note_chance(game: Record, ending: Record) -> None:
    """Count the ways to draw the cards laid, in order. That leaves nothing of card removal out.

    A deal's chance is then this, times the copies left of the two last cards, over the `ORDERS` of
    both hands and the number of deals.
    """
    for rank in range(RANKS):
        ending.unseen[rank] = SUITS
    ending.unseen[NO_RANK], ending.chance = 1, 1
    for place in range(game.laid):
        ending.chance *= ending.unseen[rank_of(game.played[place])]
        ending.unseen[rank_of(game.played[place])] -= 1


@kernel
def copies_laid(game: Record, rank: int) -> int:
    copies = 0
    for place in range(game.laid):
        copies += rank_of(game.played[place]) == rank
    return copies


@kernel
def _expand(
    games: Array, parents: Array, ends: Array, books: Array, children: Array, their_parents: Array
) -> tuple[Array, int]:
    """Each position's decision, and how many children there are: a rank laid, or a go.

    `parents` are (N, seat). `ends` is where each seat's sequences end so far.
    """
    decisions, born = np.zeros(len(games), DECISION), 0
    for row in range(len(games)):
        game, decision = games[row], decisions[row]
        seat, ceiling = game.turn, ceiling_of(game)
        held, floor = size(game.hand[seat]), rank_of(lowest(game.hand[seat]))
        decision.parent, decision.first = parents[row, seat], ends[seat]
        decision.held, decision.floor, decision.ceiling = held, floor, ceiling
        ends[seat] = sequences_after(decision, ceiling)

        for rank in range(floor, min(ceiling + 1, RANKS)):
            if rank < ceiling and copies_laid(game, rank) == SUITS:
                continue
            children[born] = game
            child = children[born]
            their_parents[born, other(seat)] = parents[row, other(seat)]
            if rank < ceiling:
                spade = 1 << SUITS * rank + SUITS - 1  # no stand-in of three cards has one
                child.hand[seat] = stand_in(floor, held - 1) | spade
                lay(child, SUITS * rank, books[0])
                their_parents[born, seat] = sequences_after(decision, rank)
            else:
                child.hand[seat] = stand_in(ceiling, held)
                pass_the_turn(child, _last_layer(child))
                their_parents[born, seat] = decision.parent
            born += 1
    return decisions, born


@kernel
def _no_tables() -> dict[int, int]:
    """Made in a kernel, since Numba's dictionary compiles for a second when Python makes one."""
    tables = {0: 0}
    tables.clear()
    return tables


@kernel
def _split_off_endings(
    games: Array, parents: Array, tables: dict[int, int]
) -> tuple[Array, Array, Array]:
    """The endings among some positions, the rows that need a new table, and the rows that go on."""
    endings, ended = np.empty(len(games), ENDING), 0
    is_new, goes_on = np.zeros(len(games), np.bool_), np.zeros(len(games), np.bool_)
    for row in range(len(games)):
        game, ending = games[row], endings[ended]
        if size(game.hand[PONE]) > 1 or size(game.hand[DEALER]) > 1:
            goes_on[row] = True
            continue
        known = len(tables)
        ending.table = tables.setdefault(_ending_key(game), known)
        is_new[row] = ending.table == known
        ending.margin, ending.total = _margin(game), _total(game)
        _note_chance(game, ending)
        for seat in PONE, DEALER:
            hand = game.hand[seat]
            ending.parent[seat] = parents[row, seat]
            ending.hands[seat] = HANDS_FROM[1, rank_of(lowest(hand))] if hand else 1
            ending.highest[seat] = RANKS - 1 if hand else NO_RANK
        ended += 1
    return endings[:ended], is_new.nonzero()[0], goes_on.nonzero()[0]


@kernel
def _last_ranks(hand: CardSet) -> range:
    return range(RANKS) if hand else range(NO_RANK, NO_RANK + 1)


@kernel
def _play_out(games: Array, books: Array, scratch: Array) -> tuple[Array, Array]:
    """The tree's `margins` and `totals`, from one position of each kind of ending."""
    margins, totals = np.zeros(len(games), MARGINS), np.zeros(len(games), MARGINS)
    for table in range(len(games)):
        before = games[table]
        for pones in _last_ranks(before.hand[PONE]):
            for dealers in _last_ranks(before.hand[DEALER]):
                scratch[0] = before
                game = scratch[0]
                game.hand[PONE] = stand_in(pones, size(before.hand[PONE]))
                game.hand[DEALER] = stand_in(dealers, size(before.hand[DEALER]))
                if not playable(game, game.turn):
                    pass_the_turn(game, _last_layer(game))
                while game.turn != NOBODY:
                    lay(game, lowest(playable(game, game.turn)), books[0])
                gain = _margin(game) - _margin(before)
                margins[table].gain[PONE, dealers, pones] = gain
                margins[table].gain[DEALER, pones, dealers] = -gain
                together = _total(game) - _total(before)
                totals[table].gain[PONE, dealers, pones] = together
                totals[table].gain[DEALER, pones, dealers] = together
    return margins, totals


class _Grower:
    """Expands positions, and numbers the sequences and the tables of margins as they come."""

    def __init__(self, rules: Rules, scoring: str) -> None:
        self.books = rulebook(scoring)
        self.deals = math.comb(52, rules.kept) * math.comb(52 - rules.kept, rules.kept)
        self.ends = np.full(len(SEATS), HANDS_FROM[rules.kept, 0], np.int64)
        self.starts = [0] * len(SEATS)
        self.tables, self.examples = _no_tables(), list[Array]()
        self.grown = list[tuple[Array, Array, Array]]()

    def expand(self, games: Array, parents: Array) -> tuple[Array, Array]:
        """The positions one move on that are no endings, and their parents, (N, seat)."""
        children = np.empty(RANKS * len(games), games.dtype)
        their_parents = np.empty((len(children), len(SEATS)), np.int64)
        decisions, born = _expand(games, parents, self.ends, self.books, children, their_parents)
        endings, new, going_on = _split_off_endings(children[:born], their_parents, self.tables)
        endings["chance"] /= self.deals
        self.grown.append((decisions, games, endings))
        self.examples.append(take(children, new))
        return take(children, going_on), their_parents[going_on]

    def part(self) -> Part:
        """All that has grown since the last part."""
        decisions, games, endings = map(joined, zip(*self.grown, strict=True))
        by_seat = [(games["turn"] == seat).nonzero()[0] for seat in SEATS]
        sequences = list(map(slice, self.starts, self.ends.tolist(), strict=True))
        self.starts, self.grown = self.ends.tolist(), []
        return Part(
            [take(decisions, rows) for rows in by_seat],
            [take(games, rows) for rows in by_seat],
            sequences,
            endings,
        )


def pegging_rules(rules: RulesLike, what: str) -> Rules:
    rules = as_rules(rules)
    if not rules.pegging_only:
        games = ", ".join(PEGGING_GAMES)
        raise CribError(f"{what} needs a game that can be enumerated ({games}), not {rules}.")
    return rules


def grow_tree(rules: Rules, scoring: str | None = None) -> Tree:
    """`scoring` names another rule set to count by."""
    root = new_games(np.zeros(1, np.int64), np.array([DEALER]), rules.target, rules)
    root["hand"] = stand_in(0, rules.kept)
    grower = _Grower(rules, scoring or rules.scoring)
    led = grower.expand(root, np.zeros((1, len(SEATS)), np.int64))
    replied, their_parents = grower.expand(*led)
    trunk, branches = grower.part(), []

    leads = rank_of(replied["played"][:, 0])
    for lead in np.unique(leads):
        rows = (leads == lead).nonzero()[0]
        waiting = [(take(replied, rows), their_parents[rows])]
        while waiting:
            games, parents = grower.expand(*waiting.pop())
            batches = (slice(first, first + BATCH) for first in range(0, len(games), BATCH))
            waiting += [(games[batch], parents[batch]) for batch in batches]
        branches.append(grower.part())
    return Tree(rules, trunk, branches, *_play_out(joined(grower.examples), grower.books, root))
