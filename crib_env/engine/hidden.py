"""What one seat knows: a game record with the hidden cards and the seed left out.

In a view the observer is always seat 0 and side 0, and the other seats follow to its left, so the
engine's kernels work on views as they stand.
"""

import numpy as np

from crib_env.cards import DECK, CardSet
from crib_env.engine.bits import (
    cards_of_rank,
    derive,
    draw,
    in_lowest_suits,
    lowest,
    rank_of,
    size,
)
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import add_to_pile, fitting, playable
from crib_env.engine.scoring import pips
from crib_env.engine.table import (
    NO_CARD,
    NOBODY,
    cards_kept,
    cards_thrown,
    is_discarding,
    is_pegging_game,
    left_of,
    seats,
    seen_from,
    side_of,
    sides,
)
from crib_env.rules import MAX_COUNT

ME, OPPONENT = 0, 1


@kernel
def _forget_suits(view: Record) -> None:
    """The hand takes the lowest suits and the cards laid the highest, so only ranks are left."""
    view.hand[ME], laid = in_lowest_suits(view.hand[ME]), 0
    for place in range(view.laid):
        of_its_rank = cards_of_rank(rank_of(view.played[place]))
        view.played[place] = lowest(of_its_rank) + max(size(of_its_rank & ~laid) - 1, 0)
        laid |= 1 << view.played[place]


@kernel
def fill_in(view: Record) -> None:
    """Work out the parts of a blank view that follow from its hand and the cards played."""
    if is_pegging_game(view):
        _forget_suits(view)
    view.top = NO_CARD
    view.kept[ME] = view.hand[ME] if view.thrown[ME] or is_pegging_game(view) else 0
    for place in range(view.laid):
        view.kept[view.laid_by[place]] |= 1 << view.played[place]
        if place >= view.pile_start:
            add_to_pile(view, view.played[place])


@kernel
def look(game: Record, seat: int, view: Record) -> None:
    """Copy into a blank view only what `seat` may know."""
    view.hand[ME], view.thrown[ME] = game.hand[seat], game.thrown[seat]
    for side in range(sides(game)):
        view.need[side] = game.need[side_of(game, left_of(game, seat, side))]
    view.starter, view.laid, view.pile_start = game.starter, game.laid, game.pile_start
    view.pegging_cards = game.pegging_cards
    view.dealer, view.turn = seen_from(game, seat, game.dealer), seen_from(game, seat, game.turn)
    for place in range(game.laid):
        view.played[place] = game.played[place]
        view.laid_by[place] = seen_from(game, seat, game.laid_by[place])
    fill_in(view)


@kernel
def _look_all(games: Array, rows: Array, seat: int, views: Array) -> None:
    for i, row in enumerate(rows):
        look(games[row], games[row].turn if seat == NOBODY else seat, views[i])


def views_of(games: Array, rows: Array, seat: int = NOBODY) -> Array:
    """One seat's views of some of the games; by default, those of whoever is to move."""
    views = np.zeros(len(rows), games.dtype)
    _look_all(games, rows, seat, views)
    return views


@kernel
def unseen(view: Record) -> CardSet:
    seen = view.hand[ME] | view.thrown[ME]
    for seat in range(seats(view)):
        seen |= view.kept[seat]
    return DECK & ~int(seen if view.starter == NO_CARD else seen | 1 << view.starter)


@kernel
def passed_over(game: Record, layer: int, mover: int, seat: int) -> bool:
    """Whether the turn, in going from the last to lay to the next, went past a seat."""
    onward = left_of(game, layer)
    return seen_from(game, onward, seat) < seen_from(game, onward, mover)


@kernel
def ruled_out(view: Record, seat: int = OPPONENT) -> CardSet:
    """The cards that a seat cannot hold, since they would have fitted when it said go."""
    cards = count = 0
    for place in range(view.laid):
        count += pips(rank_of(view.played[place]))
        if place + 1 == view.laid:
            ends, mover = place + 1 == view.pile_start, view.turn
        else:
            ends = count + pips(rank_of(view.played[place + 1])) > MAX_COUNT
            mover = view.laid_by[place + 1]
        if ends or passed_over(view, view.laid_by[place], mover, seat):
            cards |= fitting(count)
        if ends:
            count = 0
    return cards


@kernel
def _has_thrown(view: Record, seat: int) -> bool:
    return not is_discarding(view) or passed_over(view, view.dealer, view.turn, seat)


@kernel
def cards_held(view: Record, seat: int) -> int:
    """How many cards another seat has in its hand."""
    unthrown = 0 if _has_thrown(view, seat) else cards_thrown(view)
    return cards_kept(view) + unthrown - size(view.kept[seat])


@kernel
def _draw_hands(game: Record, key: int, counter: int) -> CardSet:
    """Draw the other seats' hands, and give the cards that are left.

    A go rules out every card up to some rank, so the seats' choices are nested. Dealing first to
    the seat with the fewest leaves each later seat as many whatever was drawn, which is uniform.
    """
    pack, dealt = unseen(game), 1 << ME
    for _ in range(1, seats(game)):
        strictest = most = -1
        for seat in range(1, seats(game)):
            barred = -1 if dealt >> seat & 1 else ruled_out(game, seat)
            if barred > most:
                strictest, most = seat, barred
        held = cards_held(game, strictest)
        game.hand[strictest] = draw(derive(key, counter + strictest), pack & ~most, held)
        pack, dealt = pack ^ game.hand[strictest], dealt | 1 << strictest
    return pack


@kernel
def sample_hidden(game: Record, key: int) -> None:
    """Turn a copy of a view into a game, uniformly among those that fit. The observer is seat 0."""
    top_stream, seed_stream, counter = 1, 2, 2  # the hands take streams above these, throws below
    pack = _draw_hands(game, key, counter)
    while game.turn > ME and not playable(game, game.turn):  # or it would not be their turn
        counter += seats(game) - 1
        pack = _draw_hands(game, key, counter)
    for giver in range(1, len(game.thrown)):
        is_seat = giver < seats(game)
        if not is_seat or _has_thrown(game, giver):
            game.thrown[giver] = draw(derive(key, top_stream - giver), pack, cards_thrown(game))
            pack ^= game.thrown[giver]
            if is_seat:
                game.kept[giver] |= game.hand[giver]
    game.top = game.starter
    if is_discarding(game):
        game.top = lowest(draw(derive(key, top_stream), pack, 1))
    game.seed = derive(key, seed_stream)
