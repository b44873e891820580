"""A decision as the value network sees it: the position, and what each option would yield."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import ACES, DECK, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import lowest, size, without_lowest
from crib_env.engine.hidden import ME, OPPONENT, ruled_out, unseen
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import STARTERS, crib_table, of_rank, of_suit, split_means
from crib_env.engine.play import fitting, is_discarding, playable, thrown_by
from crib_env.engine.scoring import (
    KEEPS,
    hand_points,
    lay_points,
    onto,
    pips,
    rank_choices,
    ranks_index,
    rulebook,
    suit_points,
)


class Choices(NamedTuple):
    """N decisions of K options each, as NumPy arrays or torch tensors."""

    position: Any  # (N, P)
    options: Any  # (N, K, F)
    keys: Any  # (N, K, 2): rows of a learned table, for what is better remembered than computed
    points: Any  # (N, K): a first guess at each value, which the network corrects
    actions: Any  # (N, K): NO_OPTION where there are fewer than K


class Shape(NamedTuple):
    position: int
    options: int
    features: int
    keys: int


NO_OPTION = -1
HORIZON = 121  # longer games are seen as if they had just begun, with the same lead

# Points needed, as ramps between knots that lie closest where each point matters most.
_KNOTS = np.array([*range(10), *range(10, 22, 2), *range(22, 46, 4), *range(46, 124, 7)])
_RAMPS = np.clip((np.arange(HORIZON + 1)[:, None] - _KNOTS[:-1]) / np.diff(_KNOTS), 0, 1)
NEED_CODES = (1 - _RAMPS).astype(np.float32)
_NEED = NEED_CODES.shape[1]
_NEAR = 10  # needs that pegging alone might meet
_LEADS = 5
_RACE: int = 2 * _NEED + _LEADS + 1
_USUAL_HAND = 8

# Where the choices of no, one, two, three and four ranks begin in a table of them all.
_FIRST_ROW = np.cumsum([0, 1, 13, 91, 455])
_SHOWN_ROWS = int(_FIRST_ROW[4]) + KEEPS

DISCARD = Shape(position=_RACE, options=15, features=61, keys=KEEPS + 91)
PEGGING = Shape(
    position=_RACE + 2 * _NEAR + 1 + 13 * 9 + 31 + 9 + 6,
    options=4,
    features=13 * 4 + 4,
    keys=int(_FIRST_ROW[4]) + 32 * 13,
)


@functools.cache
def outlook_table(rule_set: str) -> Array:
    """Mean points by rank of four cards, given some of them (row) and the starter (column)."""
    keeps, show = rank_choices(4), rulebook(rule_set)["show"][0]
    repeats = (keeps[:, :, None] == keeps[:, None, :]) & np.tri(4, k=-1, dtype=bool)
    cards = 1 << (4 * keeps + repeats.sum(axis=2))
    ways = ((4 - repeats.sum(axis=2)) / (1 + repeats.sum(axis=2))).prod(axis=1)
    totals, weights = np.zeros((_SHOWN_ROWS, 13)), np.zeros((_SHOWN_ROWS, 1))
    for shown in itertools.product([0, 1], repeat=4):
        rows = _rows(cards @ np.array(shown))
        np.add.at(totals, rows, ways[:, None] * show)
        np.add.at(weights, rows, ways[:, None])
    return (totals / weights).astype(np.float32)


@kernel
def ranks_row(cards: int) -> int:
    return int(_FIRST_ROW[size(cards)]) + ranks_index(cards)


@kernel
def _rows(sets: Array) -> Array:
    rows = np.empty(len(sets), np.int64)
    for i in range(len(sets)):
        rows[i] = ranks_row(sets[i])
    return rows


@kernel
def _write_race(view: Record, mine: int, theirs: int, out: Array) -> int:
    """Where the two pegs stand, and whose crib it is. Returns the next free place."""
    excess = max(0, max(mine, theirs) - HORIZON)
    mine, theirs = max(mine - excess, 0), max(theirs - excess, 0)
    for knot in range(_NEED):
        out[knot], out[_NEED + knot] = NEED_CODES[mine, knot], NEED_CODES[theirs, knot]
    for band in range(_LEADS):
        out[2 * _NEED + band] = min(max((theirs - mine) / 10 - band + _LEADS / 2, 0), 1)
    out[2 * _NEED + _LEADS] = 2 * (view.dealer == ME) - 1
    return _RACE


@kernel
def _tally_ranks(cards: int, out: Array, at: int) -> None:
    while cards:
        out[at + (lowest(cards) >> 2)] += 1
        cards = without_lowest(cards)


@kernel
def _describe_starters(view: Record, throw: int, book: Record, outlook: Array, out: Array) -> None:
    """How the hand is spread over the starters, and how it and the crib rise together."""
    pack, keep, need = DECK ^ view.hand[ME], view.hand[ME] ^ throw, view.need[ME]
    index, crib_row = ranks_index(keep), ranks_row(throw)
    at_least = np.zeros(31, np.float32)
    for suit in range(4):
        bonus = suit_points(keep, suit, False, book)
        for rank in range(13):
            at_least[book.show[index, rank] + bonus] += pack >> 4 * rank + suit & 1
    for points in range(29, -1, -1):
        at_least[points] += at_least[points + 1]
    for points in range(20):
        out[points] = at_least[points + 1] / STARTERS
    for pegged in range(8):
        out[20 + pegged] = at_least[min(max(need - pegged, 0), 30)] / STARTERS
    flush = suit_points(keep, lowest(keep) + 1 & 3, False, book)
    hands = cribs = both = 0.0
    for rank in range(13):
        chance = of_rank(pack, rank) / STARTERS
        hand, crib = book.show[index, rank] + flush, outlook[crib_row, rank]
        hands, cribs, both = (
            hands + chance * hand,
            cribs + chance * crib,
            both + chance * hand * crib,
        )
        for band in range(3):
            out[28 + band] += chance * min(max((hand + crib + 4 * band - need) / 8 + 0.5, 0), 1)
    out[31] = (both - hands * cribs) / 4


@kernel
def _describe_discards(
    views: Array, rows: Array, books: Array, cribs: Array, outlook: Array, into: tuple[Array, ...]
) -> None:
    position, options, keys, points, actions = into
    hands, crib = np.empty(15), np.empty(15)
    for i in range(len(rows)):
        view, book = views[rows[i]], books[0]
        six, sign = view.hand[ME], 2 * (view.dealer == ME) - 1
        _write_race(view, view.need[ME], view.need[OPPONENT], position[i])
        split_means(six, book, cribs, hands, crib)
        best = hands.max()
        for split in range(len(SPLITS)):
            throw, out = thrown_by(six, split), options[i, split]
            _describe_starters(view, throw, book, outlook, out)
            out[32], out[33] = (hands[split] - best) / 2, (crib[split] - 5) / 2
            out[34] = of_suit(throw, lowest(throw) & 3) == 2
            _tally_ranks(six ^ throw, out, 35)
            _tally_ranks(throw, out, 48)
            keys[i, split, 0], keys[i, split, 1] = (
                ranks_index(six ^ throw),
                KEEPS + ranks_index(throw),
            )
            points[i, split] = hands[split] + sign * crib[split]
            actions[i, split] = FIRST_DISCARD + split


@kernel
def write_passed_up(view: Record, book: Record, out: Array, at: int) -> None:
    """The ranks that would have scored more than the opponent's cards did, so are not held."""
    pile = count = 0
    for place in range(view.laid):
        laid = view.played[place] >> 2
        if count + pips(laid) > 31:
            pile = count = 0
        if pile and view.laid_by[place] == OPPONENT:
            took = lay_points(pile, count, laid, book)
            for rank in range(size(fitting(count)) // 4):
                missed = lay_points(pile, count, rank, book) - took
                out[at + rank] = max(out[at + rank], min(missed, 3) / 2)
        pile, count = onto(pile, laid), count + pips(laid)


@kernel
def needs_after_hands(view: Record, book: Record, outlook: Array) -> tuple[int, int]:
    """What each player will still need after counting its hand, as far as the observer can tell."""
    mine = theirs = _USUAL_HAND
    if not is_discarding(view):
        mine = hand_points(view.kept[ME], view.starter, False, book)
        theirs = int(outlook[ranks_row(view.kept[OPPONENT]), view.starter >> 2] + 0.5)
    return view.need[ME] - mine, view.need[OPPONENT] - theirs


@kernel
def _describe_table(view: Record, book: Record, outlook: Array, out: Array) -> None:
    starter, shown = view.starter >> 2, view.kept[OPPONENT]
    mine, theirs = needs_after_hands(view, book, outlook)
    at = _write_race(view, mine, theirs, out)
    for need in range(_NEAR):
        out[at + need] = view.need[ME] <= need + 1
        out[at + _NEAR + need] = view.need[OPPONENT] <= need + 1
    at += 2 * _NEAR
    out[at] = (outlook[ranks_row(view.thrown[ME]), starter] - 5) / 4
    at += 1
    _tally_ranks(view.hand[ME], out, at)
    _tally_ranks(view.kept[ME] ^ view.hand[ME], out, at + 13)
    _tally_ranks(shown, out, at + 26)
    _tally_ranks(view.thrown[ME] | 1 << view.starter, out, at + 39)
    out[at + 52 + starter] = 1
    write_passed_up(view, book, out, at + 65)
    for age in range(min(view.laid - view.pile_start, 2)):
        out[at + 78 + 13 * age + (view.played[view.laid - 1 - age] >> 2)] = 1
    for place in range(view.laid):
        if view.laid_by[place] == OPPONENT:
            out[at + 104 + (view.played[place] >> 2)] = 1  # their first card says most of the rest
            break
    at += 13 * 9
    out[at + view.count] = 1
    out[at + 31 + size(shown)] = out[at + 35 + size(view.hand[ME])] = 1
    too_low = size(ruled_out(view)) // 4
    for band in range(6):
        out[at + 40 + band] = min(max(too_low - 1.5 * band, 0), 1.5) / 1.5


@kernel
def _describe_card(view: Record, card: int, book: Record, out: Array) -> int:
    """For each rank of reply: whether it fits, what it scores, and what can be scored back."""
    rank, rest = card >> 2, view.hand[ME] ^ 1 << card
    points = lay_points(view.pile, view.count, rank, book)
    pile, count = onto(view.pile, rank), view.count + pips(rank)
    pack = unseen(view) & ~ruled_out(view) & fitting(count) if size(view.kept[OPPONENT]) < 4 else 0
    out[rank] = 1
    for reply in range(size(fitting(count)) // 4):
        chance = of_rank(pack, reply) / 4
        if chance == 0:
            continue
        answers, back = rest & fitting(count + pips(reply)), 0
        while answers:
            answer = lowest(answers) >> 2
            back = max(back, 1 + lay_points(onto(pile, reply), count + pips(reply), answer, book))
            answers = without_lowest(answers)
        out[13 + reply] = chance / 2
        out[26 + reply] = chance * lay_points(pile, count, reply, book) / 2
        out[39 + reply] = chance * back / 4
    out[52], out[53] = points / 2, points >= view.need[ME]
    out[54], out[55] = pack == 0, rest & fitting(count) != 0
    return points


@kernel
def _describe_pegging(
    views: Array, rows: Array, books: Array, outlook: Array, into: tuple[Array, ...]
) -> None:
    position, options, keys, points, actions = into
    for i in range(len(rows)):
        view, book = views[rows[i]], books[0]
        _describe_table(view, book, outlook, position[i])
        cards, option = playable(view, ME), 0
        while cards:
            card = lowest(cards)
            points[i, option] = _describe_card(view, card, book, options[i, option])
            keys[i, option, 0] = ranks_row(view.hand[ME] ^ 1 << card)
            keys[i, option, 1] = _FIRST_ROW[4] + 13 * (view.count + pips(card >> 2)) + (card >> 2)
            actions[i, option] = card
            cards &= ~(ACES << (card & ~3))  # suits count for nothing in pegging
            option += 1


def describe(shape: Shape, views: Array, rows: Array, rule_set: str) -> Choices:
    """The choices in some rows of the views, which are all discards or all pegging."""
    each = len(rows), shape.options
    choices = Choices(
        position=np.zeros((len(rows), shape.position), np.float32),
        options=np.zeros((*each, shape.features), np.float32),
        keys=np.zeros((*each, 2), np.int64),
        points=np.full(each, -np.inf, np.float32),
        actions=np.full(each, NO_OPTION, np.int64),
    )
    books, outlook = rulebook(rule_set), outlook_table(rule_set)
    if shape is DISCARD:
        _describe_discards(views, rows, books, crib_table(rule_set), outlook, tuple(choices))
    else:
        _describe_pegging(views, rows, books, outlook, tuple(choices))
    return choices
