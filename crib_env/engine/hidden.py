"""What one seat knows: a game record with the hidden cards and the seed left out.

In a view the observer is always seat 0, so the engine's kernels work on views as they stand.
"""

import numpy as np

from crib_env.cards import DECK, CardSet
from crib_env.engine.bits import size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import (
    GAME,
    NO_CARD,
    NOBODY,
    add_to_pile,
    fitting,
    is_discarding,
    is_over,
    other,
    playable,
)
from crib_env.engine.scoring import pips
from crib_env.rules import MAX_TARGET

ME, OPPONENT = 0, 1


@kernel
def fill_in(view: Record) -> None:
    """Work out the parts of a blank view that follow from its hand and the cards played."""
    view.top = NO_CARD
    view.kept[ME] = view.hand[ME] if view.thrown[ME] else 0
    for place in range(view.laid):
        view.kept[view.laid_by[place]] |= 1 << view.played[place]
        if place >= view.pile_start:
            add_to_pile(view, view.played[place])


@kernel
def look(game: Record, seat: int, view: Record) -> None:
    """Copy into a blank view only what `seat` may know."""
    view.hand[ME], view.thrown[ME] = game.hand[seat], game.thrown[seat]
    view.need[ME], view.need[OPPONENT] = game.need[seat], game.need[other(seat)]
    view.starter, view.laid, view.pile_start = game.starter, game.laid, game.pile_start
    view.dealer = game.dealer ^ seat
    view.turn = NOBODY if game.turn == NOBODY else game.turn ^ seat
    for place in range(game.laid):
        view.played[place], view.laid_by[place] = game.played[place], game.laid_by[place] ^ seat
    fill_in(view)


@kernel
def _look_all(games: Array, rows: Array, seat: int, views: Array) -> None:
    for i, row in enumerate(rows):
        look(games[row], games[row].turn if seat == NOBODY else seat, views[i])


def views_of(games: Array, rows: Array, seat: int = NOBODY) -> Array:
    """One seat's views of some of the games; by default, those of whoever is to move."""
    views = np.zeros(len(rows), GAME)
    _look_all(games, rows, seat, views)
    return views


@kernel
def unseen(view: Record) -> CardSet:
    seen = view.hand[ME] | view.thrown[ME] | view.kept[ME] | view.kept[OPPONENT]
    return DECK & ~int(seen if is_discarding(view) else seen | 1 << view.starter)


@kernel
def ruled_out(view: Record) -> CardSet:
    """The cards that the opponent cannot hold, since they would have fitted when it said go."""
    cards = count = 0
    for place in range(view.laid):
        count += pips(view.played[place] >> 2)
        last = place + 1 == view.laid
        if last:
            ends, mover = place + 1 == view.pile_start, view.turn
        else:
            ends, mover = count + pips(view.played[place + 1] >> 2) > 31, view.laid_by[place + 1]
        if ends or (mover == ME and view.laid_by[place] == ME):
            cards |= fitting(count)
        if ends:
            count = 0
    return cards


@kernel
def is_possible(view: Record) -> bool:
    """Whether a filled-in view from outside is a decision for its observer, safe for kernels."""
    if view.turn != ME or is_over(view) or min(view.need) < 0 or max(view.need) > MAX_TARGET:
        return False
    if is_discarding(view):
        return size(view.hand[ME]) == 6 and view.thrown[ME] == 0 and bool(view.laid == 0)
    theirs = size(view.kept[OPPONENT])
    return bool(
        size(view.kept[ME]) == 4
        and size(view.thrown[ME]) == 2
        and theirs <= 4
        and size(view.hand[ME]) + view.laid == 4 + theirs
        and size(unseen(view)) == 45 - theirs
        and view.count < 31
        and playable(view, ME) != 0
        and size(unseen(view) & ~ruled_out(view)) >= 4 - theirs
    )


@kernel
def complete_decision(views: Array) -> bool:
    """Fill in a typed view, and find its pile. False if its observer cannot be the one to move."""
    view = views[0]
    count = 0
    for place in range(view.laid):
        count += pips(view.played[place] >> 2)
        if count > 31:
            view.pile_start, count = place, pips(view.played[place] >> 2)
    if not view.hand[ME] & fitting(count):
        view.pile_start = view.laid
    fill_in(view)
    return is_possible(view)
