"""What the networks of `crib train mmd` are shown, in any game and for any number of players.

A decision is a position and some options, each a record of named numbers.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crib_agents.neural.inputs.fields import as_numbers, note_ranks, note_top, numbers_in
from crib_agents.neural.inputs.larger_table import ROUND, SEATS, describe_larger_table
from crib_agents.neural.inputs.pools import GUESSES, guess_pools
from crib_env.cards import ACTIONS, DECK, FIRST_DISCARD, SPLITS, CardSet
from crib_env.engine.arrays import discarding, take
from crib_env.engine.bits import cards_of_rank, lowest, nth, rank_of, size, without_lowest
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import (
    of_rank,
    single_crib_table,
    single_means,
    split_crib_table,
    split_means,
)
from crib_env.engine.play import fitting, playable, thrown_by
from crib_env.engine.scoring import hand_points, lay_points, onto, pips, ranks_index, rulebook
from crib_env.engine.table import (
    cards_kept,
    is_discarding,
    is_pegging_game,
    left_of,
    seats,
    side_of,
    sides,
)
from crib_env.rules import MAX_COUNT, Rules

NO_OPTION = ACTIONS  # fills the places of a decision that has fewer options than the most
MOST_SEATS, MOST_SIDES = 4, 3
_NEAR = 4, 8, 16, 32  # points from home: about a deal's pegging, a hand, half a deal, two deals
NEED_SIZE = 1 + len(_NEAR)

_F = np.float32
PEGGING_POSITION = np.dtype(
    [
        ("hand", _F, 13),  # how many of each rank; so too the next three
        ("own_laid", _F, 13),
        ("next_laid", _F, 13),  # by the seat on our left, which answers our card
        ("next_may_hold", _F, 13),  # as a share of the rank's four cards
        ("top", _F, (4, 13)),  # the ranks on the pile, newest first
        ("count", _F, 32),
        ("has_laid", _F, (MOST_SEATS, 4)),  # by seat, a tally of its cards
        ("dealer", _F, MOST_SEATS),
        ("needs", _F, (MOST_SIDES, NEED_SIZE)),  # see `note_need`
        ("need_after_show", _F, NEED_SIZE),  # ours, less what our own hand will count
    ]
)
CARD = np.dtype(
    [
        ("rank", _F, 13),
        ("points", _F),  # what it scores now
        ("copies", _F),  # how many more of its rank we hold
        # By each of the guesses in `guess_pools`:
        ("reply_points", _F, GUESSES),  # what the next seat's cards would score in reply, added up
        ("reply_scores", _F, GUESSES),  # how many of those cards would score
        ("answer_points", _F, GUESSES),  # our best answers to those, added up
        ("go", _F, GUESSES),  # the chance that it cannot reply
        ("again_points", _F),  # what we could then score by laying again, times that chance
        ("stuck", _F),  # none of our other cards fits after it
    ]
)
DISCARD_POSITION = np.dtype(
    [
        ("hand", _F, 13),
        ("dealer", _F, MOST_SEATS),
        ("needs", _F, (MOST_SIDES, NEED_SIZE)),
    ]
)
THROW = np.dtype(
    [
        ("ranks", _F, 13),  # those thrown
        ("mean_hand", _F),  # as in the observation's features, but in points
        ("mean_crib", _F),
        ("least_hand", _F),  # with the worst starter, suits aside
        ("counts_out", _F),  # the share of starters with which the hand is all that we need
        ("gap", _F, 3),  # two thrown cards are so many ranks apart
        ("fifteen", _F),  # or make fifteen
    ]
)
PHASES = {"discard": (DISCARD_POSITION, THROW), "pegging": (PEGGING_POSITION, CARD)}


class Decisions(NamedTuple):
    """N decisions of one phase, each with room for K options."""

    position: Array  # (N, its size)
    options: Array  # (N, K, their size)
    actions: Array  # (N, K), or NO_OPTION


@kernel
def note_need(need: int, out: Array) -> None:
    """The points still needed: as they are, and as ramps that rise to 1 on the way home."""
    out[0] = need / 64 - 1
    for place, near in enumerate(_NEAR):
        out[1 + place] = max(1 - need / near, 0)


@kernel
def _best_points(hand: CardSet, pile: int, count: int, book: Record) -> int:
    cards, best = hand & fitting(count), 0
    while cards:
        best = max(best, lay_points(pile, count, rank_of(lowest(cards)), book))
        cards = without_lowest(cards)
    return best


@kernel
def _describe_card(
    view: Record, rank: int, pools: tuple[CardSet, ...], held: int, book: Record, out: Record
) -> None:
    """The next seat has `held` cards, taken to be any of a pool."""
    rest = view.hand[ME] ^ 1 << lowest(view.hand[ME] & cards_of_rank(rank))
    pile, count = onto(view.pile, rank), view.count + pips(rank)
    out.rank[rank], out.copies = 1, of_rank(rest, rank)
    out.points = lay_points(view.pile, view.count, rank, book)
    for reply in range(13):
        fits = held > 0 and count + pips(reply) <= MAX_COUNT
        points = lay_points(pile, count, reply, book) if fits else 0
        if points:
            answer = _best_points(rest, onto(pile, reply), count + pips(reply), book)
            for guess, pool in enumerate(pools):
                expected = held * of_rank(pool, reply) / max(size(pool), held)  # in its hand
                out.reply_points[guess] += expected * points
                out.reply_scores[guess] += expected
                out.answer_points[guess] += expected * answer
    for guess, pool in enumerate(pools):
        out.go[guess] = (size(pool & ~fitting(count)) / max(size(pool), 1)) ** held
    out.again_points = out.go[0] * _best_points(rest, pile, count, book)
    out.stuck = rest & fitting(count) == 0


@kernel
def _describe_pegging(
    views: Array, books: Array, positions: Array, options: Array, actions: Array
) -> None:
    for row in range(len(views)):
        view, out, book = views[row], positions[row], books[0]
        following = left_of(view, ME)
        pools = guess_pools(view, following, book)
        note_ranks(view.hand[ME], out.hand)
        note_ranks(view.kept[ME] ^ view.hand[ME], out.own_laid)
        note_ranks(view.kept[following], out.next_laid)
        for rank in range(13):
            out.next_may_hold[rank] = of_rank(pools[0], rank) / 4
        note_top(view, out.top)
        out.count[view.count] = out.dealer[view.dealer] = 1
        for seat in range(seats(view)):
            out.has_laid[seat, : size(view.kept[seat] ^ view.hand[seat])] = 1
        if not is_pegging_game(view):
            for side in range(sides(view)):
                note_need(view.need[side], out.needs[side])
            shown = hand_points(view.kept[ME], view.starter, False, book)
            note_need(max(view.need[0] - shown, 0), out.need_after_show)

        held = cards_kept(view) - size(view.kept[following])
        cards, option = playable(view, ME), 0
        while cards:  # one card of each rank, since suits make no difference here
            actions[row, option], rank = lowest(cards), rank_of(lowest(cards))
            _describe_card(view, rank, pools, held, book, options[row, option])
            cards, option = cards & ~cards_of_rank(rank), option + 1


@kernel
def _describe_throw(
    view: Record, thrown: CardSet, hand: float, crib: float, book: Record, out: Record
) -> None:
    out.mean_hand, out.mean_crib = hand, crib if side_of(view, view.dealer) == ME else -crib
    note_ranks(thrown, out.ranks)
    starters, keep = DECK ^ view.hand[ME], ranks_index(view.hand[ME] ^ thrown)
    least, enough = book.show[keep, 0], 0
    for rank in range(13):
        least = min(least, book.show[keep, rank])
        enough += (book.show[keep, rank] >= view.need[0]) * of_rank(starters, rank)
    out.least_hand, out.counts_out = least / 4, enough / size(starters)
    if size(thrown) == 2:
        low, high = rank_of(lowest(thrown)), rank_of(lowest(without_lowest(thrown)))
        out.fifteen = pips(low) + pips(high) == 15
        if high - low < len(out.gap):
            out.gap[high - low] = 1


@kernel
def _describe_splits(
    views: Array, books: Array, cribs: Array, options: Array, actions: Array
) -> None:
    hands, crib = np.zeros(len(SPLITS), _F), np.zeros(len(SPLITS), _F)
    for row in range(len(views)):
        view, book = views[row], books[0]
        split_means(view.hand[ME], book, cribs, hands, crib)
        for split in range(len(SPLITS)):
            actions[row, split], thrown = FIRST_DISCARD + split, thrown_by(view.hand[ME], split)
            _describe_throw(view, thrown, hands[split], crib[split], book, options[row, split])


@kernel
def _describe_singles(
    views: Array, books: Array, cribs: Array, options: Array, actions: Array
) -> None:
    for row in range(len(views)):
        view, book = views[row], books[0]
        for place in range(size(view.hand[ME])):
            actions[row, place] = card = nth(view.hand[ME], place)
            hand, crib = single_means(view.hand[ME], card, book, cribs)
            _describe_throw(view, 1 << card, hand, crib, book, options[row, place])


@kernel
def _describe_discard_positions(views: Array, positions: Array) -> None:
    for row in range(len(views)):
        view, out = views[row], positions[row]
        note_ranks(view.hand[ME], out.hand)
        out.dealer[view.dealer] = 1
        for side in range(sides(view)):
            note_need(view.need[side], out.needs[side])


def describe(views: Array, rules: Rules) -> Iterator[tuple[str, Array, Decisions]]:
    """For each phase that some of the views are in: its name, their rows, and their decisions."""
    books, throwing = rulebook(rules.scoring), discarding(views)
    for phase, (position, option) in PHASES.items():
        if not len(rows := np.flatnonzero(throwing == (phase == "discard"))):
            continue
        own = take(views, rows)
        width = rules.kept if phase == "pegging" else math.comb(rules.dealt, rules.thrown)
        positions, options = np.zeros(len(rows), position), np.zeros((len(rows), width), option)
        actions = np.full((len(rows), width), NO_OPTION)
        if phase == "pegging":
            _describe_pegging(own, books, positions, options, actions)
        else:
            _describe_discard_positions(own, positions)
            if rules.thrown == 2:
                _describe_splits(own, books, split_crib_table(rules.scoring), options, actions)
            else:
                _describe_singles(own, books, single_crib_table(rules.scoring), options, actions)
        made = Decisions(as_numbers(positions), as_numbers(options), actions)
        yield (
            phase,
            rows,
            _with_larger_table(made, own, books) if _is_larger(phase, rules) else made,
        )


def _is_larger(phase: str, rules: Rules) -> bool:
    return phase == "pegging" and rules.players > 2


def _with_larger_table(made: Decisions, views: Array, books: Array) -> Decisions:
    positions, options = np.zeros(len(views), SEATS), np.zeros(made.actions.shape, ROUND)
    describe_larger_table(views, made.actions, books, positions, options)
    return Decisions(
        np.concatenate([made.position, as_numbers(positions)], axis=-1),
        np.concatenate([made.options, as_numbers(options)], axis=-1),
        made.actions,
    )


def input_sizes(phase: str, rules: Rules) -> tuple[int, int]:
    """Of a position, and of an option."""
    parts = [PHASES[phase], *[(SEATS, ROUND)] * _is_larger(phase, rules)]
    return sum(numbers_in(own) for own, _ in parts), sum(numbers_in(own) for _, own in parts)


@kernel
def forced_actions(games: Array) -> Array:
    """The mover's card in each game where it can lay only one rank, and elsewhere NO_OPTION."""
    actions = np.full(len(games), NO_OPTION)
    for row in range(len(games)):
        game = games[row]
        if not is_discarding(game):
            cards = playable(game, game.turn)
            if not cards & ~cards_of_rank(rank_of(lowest(cards))):
                actions[row] = lowest(cards)
    return actions
