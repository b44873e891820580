"""Tables that follow from what an agent knows: its opponent's habits, the board and a blueprint."""

import functools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crib_agents.neural.blueprint import BLUEPRINT, write_blueprint
from crib_agents.neural.layers import Weights
from crib_agents.scripted.expert import cribs_by_starter
from crib_agents.scripted.inference import FIRST_PART, mean_points_by_part, part_of
from crib_env.cards import SPLITS
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, kernel
from crib_env.engine.odds import SIXES, split_crib_table
from crib_env.engine.scoring import BOOK, rank_choices, rulebook
from crib_env.rules import MAX_TARGET

MOST_IN_A_HAND = 29
SCORES = 32  # places in a table by points: a few to spare, for the processor's vectors
PAST_HOME = MOST_IN_A_HAND + SCORES  # columns of `after_deal` for a dealer who has counted out
MOST_PEGGED = 15  # by one seat in what is left of a deal, but for one in a thousand
CRIB_KINDS = 6
POOR_CRIB, RICH_CRIB = 3, 7  # the means of the two kinds in `before_pegging`
KEEP_RANKS, THROW_RANKS = rank_choices(4), rank_choices(2)
_PARTS, _NEEDS = int(FIRST_PART[-1]), MAX_TARGET + 1
_USUAL_PEGGING = 3.4, 2.1  # the dealer's and the pone's, in a deal

# "Dealer" is an index that is ME or OPPONENT. Every chance of winning is the observer's.
ODDS = np.dtype(
    [
        # What follows from the rules alone: `rulebook`, `mean_points_by_part`, `split_crib_table`.
        ("book", BOOK),
        ("means", np.float32, (_PARTS, 13)),
        ("split_cribs", np.int32, (SIXES, len(SPLITS))),
        ("blueprint", BLUEPRINT),
        # The chance of each score of their hand, by dealer, starter, and the ranks they have shown.
        ("hands", np.float32, (2, 13, _PARTS, SCORES)),
        # How likely they are to hold any one unseen card, by dealer, ranks shown, and its rank.
        ("holds", np.float32, (2, _PARTS, 13)),
        # How often they throw any one pair of cards, by dealer and its ranks.
        ("throws", np.float32, (2, len(THROW_RANKS))),
        # Points by rank, for our throw, the starter and their throw.
        ("cribs", np.int8, (len(THROW_RANKS), 13, len(THROW_RANKS))),
        # The chance once all is counted, by dealer, the pone's need, and PAST_HOME + the dealer's.
        ("after_deal", np.float32, (2, _NEEDS, PAST_HOME + _NEEDS)),
        # Once the hands are: by dealer, kind of crib, their need, and MOST_PEGGED + ours.
        ("by_our_need", np.float32, (2, CRIB_KINDS, _NEEDS, MOST_PEGGED + _NEEDS)),
        # The same with the two needs exchanged, so that either can be read along a row.
        ("by_their_need", np.float32, (2, CRIB_KINDS, _NEEDS, MOST_PEGGED + _NEEDS)),
        # At the discard: by dealer, poor or rich crib, their need, and ours less our hand.
        ("before_pegging", np.float32, (2, 2, _NEEDS, _NEEDS)),
    ],
    align=True,
)


@functools.cache
def _ways_to_deal(cards: int) -> Array:
    """For each choice of so many ranks, how many sets of cards have them."""
    rows = rank_choices(cards).tolist()
    return np.array([math.prod(math.comb(4, row.count(r)) for r in set(row)) for row in rows])


def by_chance() -> dict[str, Array]:
    """The habits of a player who throws at random: each choice of ranks' share, by dealer."""
    ways = {"habits.keeps": _ways_to_deal(4), "habits.throws": _ways_to_deal(2)}
    return {name: np.tile(own / own.sum(), (2, 1)).astype(np.float32) for name, own in ways.items()}


@kernel
def _fill_from_keeps(keeps: Array, tables: Array) -> None:
    """The `hands` and `holds`, as if a keep's cards were laid in any order."""
    odds, parts = tables[0], np.empty((len(KEEP_RANKS), 16), np.int64)
    for keep, shown in np.ndindex(parts.shape):  # `shown` has a bit for each of the four cards
        cards = 0
        for place in range(4):  # a suit for each place keeps the cards distinct
            cards |= (shown >> place & 1) << 4 * KEEP_RANKS[keep, place] + place
        parts[keep, shown] = part_of(cards)
    for dealer in range(2):
        totals = np.zeros(_PARTS)
        for keep, shown in np.ndindex(parts.shape):
            totals[parts[keep, shown]] += keeps[dealer, keep]
        for keep, shown in np.ndindex(parts.shape):
            part = parts[keep, shown]
            share = keeps[dealer, keep] / totals[part]
            for starter in range(13):
                odds.hands[dealer, starter, part, odds.book.show[keep, starter]] += share
            for place in range(4):
                rank, copies = KEEP_RANKS[keep, place], 4
                for other in range(4):
                    copies -= shown >> other & 1 and KEEP_RANKS[keep, other] == rank
                if not shown >> place & 1:
                    odds.holds[dealer, part, rank] += share / copies


@kernel
def crib_kind(mean: float) -> int:
    """Cribs are sorted by their mean: under 4, under 6, and so on."""
    return min(max(int(mean) // 2 - 1, 0), CRIB_KINDS - 1)


@functools.cache
def _cribs_by_kind(rule_set: str) -> Array:
    """(CRIB_KINDS, SCORES): the chance of each score, in cribs whose mean lies in each band."""
    points, ways = cribs_by_starter(rule_set), _ways_to_deal(2)
    kinds = np.vectorize(crib_kind)(np.average(points, axis=2, weights=ways))
    counts = np.zeros((CRIB_KINDS, SCORES), np.float32)
    counts[:, 0] = 1  # under the beginner's rules no crib is of the richest kind
    np.add.at(counts, (kinds[..., None], points), ways[:, None, None] * ways)
    chances: Array = counts / counts.sum(axis=1, keepdims=True)
    return chances


def _after_scoring(by_need: Array, chances: Array) -> Array:
    """A table whose last axis is a need, before points are scored with these chances."""
    needs = np.arange(by_need.shape[-1])
    spending = np.zeros((len(needs), len(needs)), np.float32)
    np.add.at(
        spending, ((needs - np.arange(len(chances))[:, None]).clip(0), needs), chances[:, None]
    )
    return by_need @ spending


def _poisson(mean: float) -> Array:
    return np.array([math.exp(-mean) * mean**n / math.factorial(n) for n in range(MOST_PEGGED)])


def odds_tables(weights: Weights, board: Array, rule_set: str) -> Array:
    """An array of one `ODDS`, from an agent's habits, blueprint and `board_table`."""
    tables, needs = np.zeros(1, ODDS), board.shape[1]
    keeps, throws = (weights.get(name, shares) for name, shares in by_chance().items())
    write_blueprint(weights, tables["blueprint"])
    tables["book"], tables["means"] = rulebook(rule_set), mean_points_by_part(rule_set)
    tables["split_cribs"] = split_crib_table(rule_set)
    _fill_from_keeps(keeps, tables)
    tables["throws"], tables["cribs"] = throws / _ways_to_deal(2), cribs_by_starter(rule_set)
    for dealer, pone in (ME, OPPONENT), (OPPONENT, ME):
        after_deal = tables["after_deal"][0, dealer, :needs, : PAST_HOME + needs]
        after_deal[:, PAST_HOME:] = board[pone]  # the deal passes
        after_deal[:, : PAST_HOME + 1] = dealer == ME
        after_deal[0] = pone == ME  # the pone counts first

        windows = sliding_window_view(after_deal, SCORES, axis=1)[:, -needs:, ::-1]
        by_dealers = np.moveaxis(
            windows @ _cribs_by_kind(rule_set).T, 2, 0
        )  # kind, pone's, dealer's
        by_ours = by_dealers if dealer == ME else by_dealers.swapaxes(1, 2)
        for name, table in ("by_our_need", by_ours), ("by_their_need", by_ours.swapaxes(1, 2)):
            padded = np.pad(table, [(0, 0), (0, 0), (MOST_PEGGED, 0)], "edge")
            tables[name][0, dealer, :, :needs, : MOST_PEGGED + needs] = padded

        ours, theirs = (_poisson(_USUAL_PEGGING[seat != dealer]) for seat in (ME, OPPONENT))
        theirs = np.convolve(theirs, tables["hands"][0, dealer, :, 0].mean(axis=0))
        chances = _after_scoring(
            by_ours[[crib_kind(POOR_CRIB), crib_kind(RICH_CRIB)]], ours
        ).swapaxes(1, 2)
        chances = _after_scoring(chances, theirs).swapaxes(1, 2)
        tables["before_pegging"][0, dealer, :, :needs, :needs] = chances
    return tables
