"""Checking a view that comes from outside, by laying its cards again on the engine."""

from crib_env.cards import DECK, KING
from crib_env.engine.bits import cards_of_rank, lowest, size
from crib_env.engine.hidden import ME, cards_held, fill_in, ruled_out, unseen
from crib_env.engine.jit import Record, kernel
from crib_env.engine.play import action_moving, is_legal, lay
from crib_env.engine.table import (
    NO_CARD,
    cards_kept,
    cards_thrown,
    is_discarding,
    is_over,
    is_pegging_game,
    left_of,
    seats,
    sides,
)
from crib_env.rules import MAX_TARGET, USUAL_TARGET

# Why no deal leads to a view. A fault of 0 or more is the place of a card that is out of turn.
NO_FAULT, BAD_SCORES, BAD_CARDS, NOT_MY_TURN, NO_CARDS_FIT = range(-1, -6, -1)


@kernel
def _has_the_right_cards(view: Record) -> bool:
    held, thrown = size(view.hand[ME]), size(view.thrown[ME])
    if is_discarding(view):
        return bool(held == cards_kept(view) + cards_thrown(view) and thrown == view.laid == 0)
    for seat in range(1, seats(view)):
        if cards_held(view, seat) < 0:
            return False
    return bool(
        size(view.kept[ME]) == cards_kept(view)
        and thrown == cards_thrown(view)
        and is_pegging_game(view) == (view.starter == NO_CARD)
        and size(DECK ^ unseen(view)) == held + thrown + view.laid + (view.starter != NO_CARD)
    )


@kernel
def _lay_again(view: Record, again: Record, book: Record) -> int:
    """Play the deal so far. A king stands for a hidden hand, as the card least able to fit."""
    for seat in range(seats(view)):
        again.hand[seat] = view.kept[seat]
        if seat != ME and cards_held(view, seat):
            again.hand[seat] |= 1 << lowest(cards_of_rank(KING) & ~view.kept[seat])
    for side in range(sides(view)):
        again.need[side] = USUAL_TARGET
    again.pegging_cards, again.starter = view.pegging_cards, view.starter
    again.laid = again.pile_start = again.pile = again.count = 0
    again.turn = left_of(view, view.dealer)
    for place in range(view.laid):
        action = action_moving(again, 1 << view.played[place])
        if again.turn != view.laid_by[place] or not is_legal(again, action):
            return place
        lay(again, action, book)
    return NO_FAULT if again.turn == ME else NOT_MY_TURN


@kernel
def _hidden_hands_exist(view: Record) -> bool:
    """Whether enough high cards are unseen for all the seats that have said go."""
    for seat in range(1, seats(view)):
        barred, wanted = ruled_out(view, seat), 0
        for rival in range(1, seats(view)):
            if rival == seat or ruled_out(view, rival) >= barred:
                wanted += cards_held(view, rival)
        if size(unseen(view) & ~barred) < wanted:
            return False
    return True


@kernel
def complete_decision(view: Record, scratch: Record, book: Record) -> int:
    """Fill in a view from its cards, dealer and needs, and give the fault that it has, if any.

    The pile is worked out, and so are the needs of a pegging game. With NO_FAULT the view is a
    decision for its observer, and safe for kernels.
    """
    view.turn, view.pile_start = ME, view.laid
    fill_in(view)
    for side in range(sides(view)):
        if view.need[side] > MAX_TARGET or is_over(view):
            return BAD_SCORES
    if not _has_the_right_cards(view):
        return BAD_CARDS
    if is_discarding(view):
        return NO_FAULT
    fault = _lay_again(view, scratch, book)
    if fault != NO_FAULT:
        return fault
    view.pile_start, view.pile, view.count = scratch.pile_start, scratch.pile, scratch.count
    if is_pegging_game(view):
        for side in range(sides(view)):
            view.need[side] = scratch.need[side]
    return NO_FAULT if _hidden_hands_exist(view) else NO_CARDS_FIT
