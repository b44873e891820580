"""A discard as the value network sees it: the scores, and what each split would yield."""

import numpy as np

from crib_agents.neural.inputs.champion.choices import (
    Choices,
    Phase,
    ramp,
    record_of,
)
from crib_agents.neural.inputs.champion.scores import RACE, write_race
from crib_agents.neural.inputs.fields import note_ranks
from crib_agents.neural.odds_tables import MOST_IN_A_HAND, POOR_CRIB, RICH_CRIB
from crib_agents.neural.stakes import worth_at_the_discard
from crib_agents.scripted.inference import part_of
from crib_env.cards import DECK, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import cards_of_suit, lowest, suit_of
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, each_row, kernel, scratch
from crib_env.engine.odds import STARTERS, of_rank, of_suit, split_means
from crib_env.engine.play import thrown_by
from crib_env.engine.scoring import KEEPS, flush_points, rank_choices, ranks_index, suit_points
from crib_env.observation import Field

POSITION = RACE
SPLIT = record_of(
    Field("hand_at_least", 20, "the chance that the hand makes at least 1, 2, ... points"),
    Field("hand_counts_out", 8, "the chance that it goes out, after pegging 0, 1, ... points"),
    Field("both_count_out", 3, "roughly the same for hand and crib, after pegging 0, 4 or 8"),
    Field("covariance", 1, "of the hand and the crib, over the starters"),
    Field("mean_hand", 1, "less that of the best split"),
    Field("mean_crib", 1, "if the opponent throws at random, less a usual crib"),
    Field("suited", 1, "whether the two thrown are of one suit"),
    Field("kept", 13, "how many of each rank"),
    Field("thrown", 13, "how many of each rank"),
    Field("by_the_board", 1, "what the scores add to the first guess, if the pegging is as usual"),
    Field("flush", 1, "whether the four kept are of one suit"),
    Field("pegging", 1, "the margin that the blueprint pegs with this keep"),
    Field("pegged", 1, "what both seats peg together by it, less the usual"),
)

_SHARES = (np.arange(STARTERS + 1) / STARTERS).astype(np.float32)  # quicker than dividing
_SPLITS = len(SPLITS)
_HAND_SCORES = MOST_IN_A_HAND + 2  # from none to more than any hand makes
_USUAL_CRIB, _USUAL_PEGGED = 5, 5.5
_CRIB_SPREAD = 8  # points over which an unknown crib goes from failing to enough


@kernel
def _write_hand_odds(view: Record, keep: int, book: Record, at_least: Array, out: Record) -> None:
    """`at_least` is scratch space, for how many starters bring so many points or more."""
    pack, by_rank = DECK ^ view.hand[ME], book.show[ranks_index(keep)]
    for points in range(len(at_least)):
        at_least[points] = 0
    usual = suit_points(keep, suit_of(lowest(keep) + 1), False, book)
    for suit in range(4):  # most keeps score the same with every suit, which saves three passes
        by_suit = suit_points(keep, suit, False, book)
        if by_suit != usual:
            for rank in range(13):
                at_least[by_rank[rank] + by_suit] += pack >> 4 * rank + suit & 1
            pack &= ~cards_of_suit(suit)
    for rank in range(13):
        at_least[by_rank[rank] + usual] += of_rank(pack, rank)
    starters = 0
    for points in range(MOST_IN_A_HAND, -1, -1):
        starters += at_least[points]
        at_least[points] = starters
    for place in range(len(out.hand_at_least)):
        out.hand_at_least[place] = _SHARES[at_least[place + 1]]
    for pegged in range(len(out.hand_counts_out)):
        short = min(max(view.need[ME] - pegged, 0), MOST_IN_A_HAND + 1)
        out.hand_counts_out[pegged] = _SHARES[at_least[short]]


@kernel
def _write_joint_odds(
    view: Record, keep: int, book: Record, starters: Array, cribs: Array, out: Record
) -> None:
    """`starters` is the chance of each rank of starter, and `cribs` the mean crib with it."""
    by_rank = book.show[ranks_index(keep)]
    flush = suit_points(keep, suit_of(lowest(keep) + 1), False, book)  # with another suit turned up
    hands = crib_mean = products = most = 0.0
    for rank in range(13):
        hand, crib = by_rank[rank] + flush, cribs[rank]
        most = max(most, hand + crib)
        hands += starters[rank] * hand
        crib_mean += starters[rank] * crib
        products += starters[rank] * hand * crib
    out.covariance = (products - hands * crib_mean) / 4
    if view.need[ME] > most + 2 * _CRIB_SPREAD:  # out of reach, however the pegging goes
        return
    for band in range(len(out.both_count_out)):
        for rank in range(13):
            spare = by_rank[rank] + flush + cribs[rank] + 4 * band - view.need[ME]
            out.both_count_out[band] += starters[rank] * ramp(spare / _CRIB_SPREAD + 0.5)


@kernel
def _rough_chance(view: Record, at_least: Array, mean_crib: float, odds: Record) -> float:
    """Of winning, with a hand that makes at least each number of points on so many starters."""
    richness = (mean_crib - POOR_CRIB) / (RICH_CRIB - POOR_CRIB)
    poor = rich = 0.0
    for points in range(MOST_IN_A_HAND + 1):
        if at_least[points] == 0:
            break
        starters, need = at_least[points] - at_least[points + 1], max(view.need[ME] - points, 0)
        poor += starters * odds.before_pegging[view.dealer, 0, view.need[OPPONENT], need]
        rich += starters * odds.before_pegging[view.dealer, 1, view.need[OPPONENT], need]
    return (poor + richness * (rich - poor)) / STARTERS


@kernel
def _write(views: Array, tables: Array, into: Choices) -> None:
    mean_hands, mean_cribs = scratch(_SPLITS, np.float64), scratch(_SPLITS, np.float64)
    starters, at_least = scratch(13, np.float64), scratch(_HAND_SCORES, np.uint32)
    for row in each_row(len(views)):
        view, odds = views[row], tables[0]
        six, crib_sign = view.hand[ME], 1 if view.dealer == ME else -1
        write_race(view, view.need[ME], view.need[OPPONENT], into.position[row])
        split_means(six, odds.book, odds.split_cribs, mean_hands, mean_cribs)
        best_hand, worth, mean_shift = 0.0, worth_at_the_discard(view), 0.0
        for split in range(_SPLITS):
            best_hand = max(best_hand, mean_hands[split])
        for rank in range(13):
            starters[rank] = of_rank(DECK ^ six, rank) / STARTERS
        for split in range(_SPLITS):
            throw, out = thrown_by(six, split), into.options[row, split]
            keep = six ^ throw
            _write_hand_odds(view, keep, odds.book, at_least, out)
            _write_joint_odds(view, keep, odds.book, starters, odds.means[part_of(throw)], out)
            out.mean_hand = (mean_hands[split] - best_hand) / 2
            out.mean_crib = (mean_cribs[split] - _USUAL_CRIB) / 2
            out.suited = of_suit(throw, suit_of(lowest(throw))) == 2
            note_ranks(keep, out.kept)
            note_ranks(throw, out.thrown)
            into.keys[row, split, 0] = ranks_index(keep)
            into.keys[row, split, 1] = KEEPS + ranks_index(throw)
            into.points[row, split] = mean_hands[split] + crib_sign * mean_cribs[split]
            into.actions[row, split] = FIRST_DISCARD + split
            chance = _rough_chance(view, at_least, mean_cribs[split], odds)
            out.by_the_board = chance / worth - into.points[row, split]
            out.flush = flush_points(keep, suit_of(lowest(keep) + 1), False, odds.book) > 0
            out.pegging = odds.blueprint.keep_margins[view.dealer, ranks_index(keep)]
            into.points[row, split] += out.pegging
            out.pegged = odds.blueprint.keep_totals[view.dealer, ranks_index(keep)]
            out.pegged -= _USUAL_PEGGED * odds.blueprint.solved
            mean_shift += out.by_the_board / _SPLITS
        for split in range(_SPLITS):
            into.options[row, split].by_the_board -= mean_shift
        into.worth[row] = worth


# The learned table has a row for each choice of ranks kept, and then for each thrown.
DISCARD = Phase("discard", POSITION, SPLIT, _SPLITS, KEEPS + len(rank_choices(2)), "dealer", _write)
