"""What `mmd`'s pegging network is also shown with three or four players.

A card then meets two or three others before its player lays again. So each seat's likely cards are
given, and what the next two would score if each took the most points that it could.
"""

import math

import numpy as np

from crib_agents.neural.inputs.fields import note_ranks
from crib_agents.neural.inputs.pools import GUESSES, guess_pools
from crib_env.cards import ACTIONS, CardSet
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size, without_lowest
from crib_env.engine.hidden import ME, cards_held
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import fitting
from crib_env.engine.scoring import lay_points, onto, pips
from crib_env.engine.table import seats, sides

_F, _OTHERS, _WITHIN = np.float32, 3, 7
_RARE = 0.03  # the chance of a reply under which its answer is not worked out
SEATS = np.dtype(
    [
        ("laid", _F, (_OTHERS - 1, 13)),  # how many of each rank, by the seats after the next
        (
            "may_hold",
            _F,
            (_OTHERS, 13),
        ),  # by the trusted guesses, as a share of four cards
        ("within", _F, (3, _WITHIN)),  # by side, whether 1, 2, ... points would take it out
    ]
)
_TRUSTED = GUESSES - 1  # those of `guess_pools` that read something into a seat's choices
ROUND = np.dtype(
    [
        ("pegs_out", _F),
        # By each trusted guess:
        ("reply", _F, _TRUSTED),  # what the next seat's best card would score
        ("answer", _F, _TRUSTED),  # and the best card of the seat after it
        ("last_to_lay", _F, (2, _TRUSTED)),  # the chance that the go is ours, or the next seat's
    ]
)
_OTHER_HANDS = np.dtype(
    [("pool", np.int64, (_TRUSTED, _OTHERS + 1)), ("held", np.int64, _OTHERS + 1)]  # by seat
)
_BEST_CARD = np.dtype([("chances", _F, (_TRUSTED, 13)), ("mean", _F, _TRUSTED)])
# By cards held and pool: the ways to draw such a hand.
_HANDS = np.array([[math.comb(pool, held) for pool in range(53)] for held in range(5)], _F)


@kernel
def _holds_none(hands: Record, guess: int, seat: int, cards: CardSet) -> float:
    pool, held = hands.pool[guess, seat], hands.held[seat]
    return float(_HANDS[held, size(pool & ~cards)] / _HANDS[held, size(pool)])


@kernel
def _rest_say_go(hands: Record, guess: int, after: int, count: int) -> float:
    """The chance that none of the seats after one can lay, up to the observer."""
    chance = 1.0
    for seat in range(after + 1, _OTHERS + 1):
        chance *= _holds_none(hands, guess, seat, fitting(count))
    return chance


@kernel
def _note_best_card(
    hands: Record, seat: int, pile: int, count: int, book: Record, out: Record
) -> CardSet:
    """Note the chance that each rank that scores is a seat's best, and give those cards."""
    by_rank = levels = scoring = 0  # four bits of points for each rank, and a bit for each score
    for rank in range(size(fitting(count)) // 4):
        points = lay_points(pile, count, rank, book)
        by_rank, levels = by_rank | points << 4 * rank, levels | 1 << points
        scoring |= cards_of_rank(rank) * (points > 0)
    for guess in range(_TRUSTED):
        out.mean[guess], levels_left, better = 0, levels & ~1, scoring
        none_better = _holds_none(hands, guess, seat, better)
        while levels_left:  # from the worst card up, and of equals the lowest first
            points, levels_left, cards = lowest(levels_left), without_lowest(levels_left), better
            while cards:
                rank = rank_of(lowest(cards))
                cards &= ~cards_of_rank(rank)
                if by_rank >> 4 * rank & 15 == points:
                    better &= ~cards_of_rank(rank)
                    none_as_good, none_better = none_better, _holds_none(hands, guess, seat, better)
                    out.chances[guess, rank] = none_better - none_as_good
                    out.mean[guess] += points * out.chances[guess, rank]
    return scoring


@kernel
def _describe_round(
    view: Record, rank: int, hands: Record, book: Record, reply: Record, answer: Record, out: Record
) -> None:
    """`reply` and `answer` are scratch space."""
    pile, count = onto(view.pile, rank), view.count + pips(rank)
    out.pegs_out = lay_points(view.pile, view.count, rank, book) >= view.need[ME]
    better = scoring = _note_best_card(hands, 1, pile, count, book, reply)
    for guess in range(_TRUSTED):
        out.reply[guess] = reply.mean[guess]
        out.last_to_lay[0, guess] = _rest_say_go(hands, guess, ME, count)
    for laid in range(size(fitting(count)) // 4 - 1, -1, -1):
        likeliest, as_good = 0.0, better | cards_of_rank(laid)
        for guess in range(_TRUSTED):
            if not scoring & cards_of_rank(laid):  # with nothing to score, it lays its highest
                none_better = _holds_none(hands, guess, 1, better)
                reply.chances[guess, laid] = none_better - _holds_none(hands, guess, 1, as_good)
            likeliest = max(likeliest, reply.chances[guess, laid])
        better = as_good
        if likeliest >= _RARE:
            _note_best_card(hands, 2, onto(pile, laid), count + pips(laid), book, answer)
            for guess in range(_TRUSTED):
                chance = reply.chances[guess, laid]
                stuck = _rest_say_go(hands, guess, 1, count + pips(laid))
                out.answer[guess] += chance * answer.mean[guess]
                out.last_to_lay[1, guess] += chance * stuck
    _note_best_card(hands, 2, pile, count, book, answer)  # after a go
    for guess in range(_TRUSTED):
        out.answer[guess] += _holds_none(hands, guess, 1, fitting(count)) * answer.mean[guess]


@kernel
def describe_larger_table(
    views: Array, actions: Array, books: Array, positions: Array, options: Array
) -> None:
    """For the cards in `actions`, (N, K)."""
    others, best = np.zeros(1, _OTHER_HANDS), np.empty(2, _BEST_CARD)
    for row in range(len(views)):
        view, out, hands = views[row], positions[row], others[0]
        for seat in range(1, seats(view)):
            hands.held[seat], guesses = cards_held(view, seat), guess_pools(view, seat, books[0])
            for guess in range(_TRUSTED):
                fits = size(guesses[guess + 1]) >= hands.held[seat]
                pool = hands.pool[guess, seat] = guesses[guess + 1] if fits else guesses[0]
                for rank in range(13):
                    out.may_hold[seat - 1, rank] += of_rank(pool, rank) / (4 * _TRUSTED)
            if seat > 1:
                note_ranks(view.kept[seat], out.laid[seat - 2])
        for side in range(sides(view)):
            for points in range(view.need[side], _WITHIN + 1):
                out.within[side, points - 1] = 1
        for option in range(actions.shape[1]):
            if actions[row, option] < ACTIONS:
                rank, into = rank_of(actions[row, option]), options[row, option]
                _describe_round(view, rank, hands, books[0], best[0], best[1], into)
