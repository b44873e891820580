"""One seat's chance of winning if pegging stopped now: the show, and then the board."""

import numpy as np

from crib_agents.neural.odds_tables import MOST_IN_A_HAND, PAST_HOME, SCORES, THROW_RANKS
from crib_agents.scripted.inference import part_of
from crib_env.cards import JACK, CardSet
from crib_env.engine.bits import cards_of_suit, rank_of, ranks_as_clubs, size, suit_of
from crib_env.engine.hidden import ME, OPPONENT, unseen
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import of_rank, of_suit
from crib_env.engine.scoring import (
    flush_points,
    hand_points,
    nobs_points,
    ranks_index,
)
from crib_env.engine.table import has_won, is_over

# In a game that is won or lost no point matters, and play would look aimless. So each also counts
# for this much of a win: a fiftieth of what it is worth in a close game.
PRIDE = 0.0005
# The chance that a keep is a flush when all of the 0 to 4 cards shown are of one suit. Players
# keep about three times as many flushes as chance would deal them.
_FLUSH = np.array([0.03, 0.03, 0.13, 0.46, 1.0])

# What the observer can tell of the show when it looks ahead, apart from the opponent's ranks.
PROSPECTS = np.dtype(
    [
        ("crib", np.float32, SCORES),  # the chance of each score, the highest first
        ("mean_crib", np.float32),
        ("hand", np.int32),  # the observer's
        ("flush_points", np.int32),  # that the opponent's hand may add
        ("flush", np.float32),  # the chance that it does
        ("shown_nobs", np.float32),
        ("nobs_a_jack", np.float32),  # the chance that a further jack is the right one
        ("nobs_a_card", np.float32),  # and that a card still hidden is
        ("jacks", np.int32),  # that the opponent has shown so far
    ],
    align=True,
)


@kernel
def note_own_show(view: Record, odds: Record, by_rank: Array, out: Record) -> None:
    """The hand and the crib of `PROSPECTS`. The opponent's nobs and a flush count as independent.

    `by_rank` is scratch space.
    """
    pack, thrown, suit, book = unseen(view), view.thrown[ME], suit_of(view.starter), odds.book
    ours, starter, total_ways = ranks_index(thrown), rank_of(view.starter), 0.0
    out.hand, out.mean_crib = hand_points(view.kept[ME], view.starter, False, book), 0
    for score in range(SCORES):
        by_rank[score] = out.crib[score] = 0
    for pair in range(len(THROW_RANKS)):
        low, high = of_rank(pack, THROW_RANKS[pair, 0]), of_rank(pack, THROW_RANKS[pair, 1])
        ways = low * (low - 1) // 2 if THROW_RANKS[pair, 0] == THROW_RANKS[pair, 1] else low * high
        by_rank[odds.cribs[ours, starter, pair]] += ways * odds.throws[view.dealer, pair]
        total_ways += ways * odds.throws[view.dealer, pair]
    nobs = nobs_points(pack, suit) * 2 / size(pack)
    suited = of_suit(pack, suit) * (of_suit(thrown, suit) == 2)
    flush = suited * (suited - 1) / (size(pack) * (size(pack) - 1))
    flush_is, scale = flush_points(cards_of_suit(suit), suit, True, book), 1 / total_ways
    for score in range(MOST_IN_A_HAND + 1):
        if by_rank[score]:
            for extra, chance in (0, 1 - nobs - flush), (1, nobs), (flush_is, flush):
                total = min(score + nobs_points(thrown, suit) + extra, MOST_IN_A_HAND)
                out.crib[SCORES - 1 - total] += scale * by_rank[score] * chance
                out.mean_crib += scale * by_rank[score] * chance * total


@kernel
def prospects_of(views: Array, tables: Array) -> Array:
    prospects, scratch = np.zeros(len(views), PROSPECTS), np.empty(SCORES)
    for row in range(len(views)):
        view, book, out = views[row], tables[0].book, prospects[row]
        note_own_show(view, tables[0], scratch, out)
        pack, shown, suit = unseen(view), view.kept[OPPONENT], suit_of(view.starter)
        out.flush_points = flush_points(
            shown or cards_of_suit(suit_of(suit + 1)), suit, False, book
        )
        out.flush = _FLUSH[size(shown)] * (out.flush_points > 0)
        out.shown_nobs, out.jacks = nobs_points(shown, suit), of_rank(shown, JACK)
        if nobs_points(pack, suit):
            out.nobs_a_jack, out.nobs_a_card = 1 / of_rank(pack, JACK), 1 / size(pack)
    return prospects


@kernel
def note_their_hand(line: Record, known: Record, odds: Record, by_points: Array) -> None:
    """Write the chance of each score of the opponent's hand, given the ranks that it has shown."""
    shown = line.kept[OPPONENT]
    part, starter = part_of(shown), rank_of(line.starter)
    nobs = known.shown_nobs + known.nobs_a_jack * (of_rank(shown, JACK) - known.jacks)
    nobs = min(nobs + known.nobs_a_card * (4 - size(shown)), 1)
    flush = known.flush * (size(ranks_as_clubs(shown)) == size(shown))
    for points in range(SCORES):
        by_points[points] = 0
    for points in range(MOST_IN_A_HAND):
        by_rank = odds.hands[line.dealer, starter, part, points]
        if by_rank:
            for suited in range(2):
                total = min(points + suited * known.flush_points, MOST_IN_A_HAND - 1)
                chance = by_rank * (flush if suited else 1 - flush)
                by_points[total] += chance * (1 - nobs)
                by_points[total + 1] += chance * nobs


@kernel
def _before_the_crib(line: Record, known: Record, their_points: int) -> tuple[int, np.uint64]:
    """The row of `after_deal` once the hands are counted, and the place for the highest crib."""
    mine, theirs = line.need[ME] - known.hand, line.need[OPPONENT] - their_points
    dealers, pones = (mine, theirs) if line.dealer == ME else (theirs, mine)
    return max(pones, 0), np.uint64(PAST_HOME + dealers - (SCORES - 1))


@kernel
def standing(view: Record, known: Record, theirs: CardSet, odds: Record) -> float:
    """As `chance_at_the_show`, for one who knows or supposes their keep. It includes `PRIDE`."""
    chance = PRIDE * int(view.need[OPPONENT] - view.need[ME])
    if is_over(view):
        return chance + has_won(view, ME)
    row, first = _before_the_crib(view, known, hand_points(theirs, view.starter, False, odds.book))
    for place in range(SCORES):
        chance += known.crib[place] * odds.after_deal[view.dealer, row, first + np.uint64(place)]
    return chance


@kernel
def chance_at_the_show(
    line: Record, known: Record, their_hand: Array, odds: Record, by_crib: Array
) -> float:
    """The observer's, if the show began now. `by_crib` is scratch space."""
    if is_over(line):
        return 1.0 if has_won(line, ME) else 0.0
    for place in range(SCORES):
        by_crib[place] = 0
    for points in range(MOST_IN_A_HAND + 1):
        share = their_hand[points]
        if share:
            row, first = _before_the_crib(line, known, points)
            for place in range(SCORES):  # an unsigned index lets the processor take many at once
                by_crib[place] += (
                    share * odds.after_deal[line.dealer, row, first + np.uint64(place)]
                )
    chance = 0.0
    for place in range(SCORES):
        chance += known.crib[place] * by_crib[place]
    return chance


@kernel
def chances_at_the_show(lines: Array, prospects: Array, tables: Array) -> Array:
    chances, odds = np.empty(len(lines)), tables[0]
    their_hand, scratch = np.empty(SCORES, np.float32), np.empty(SCORES, np.float32)
    for row in range(len(lines)):
        note_their_hand(lines[row], prospects[row], odds, their_hand)
        chances[row] = chance_at_the_show(lines[row], prospects[row], their_hand, odds, scratch)
    return chances
