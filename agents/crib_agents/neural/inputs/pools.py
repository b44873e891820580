"""Guesses at another seat's cards, from those that it has laid."""

from crib_env.cards import CardSet
from crib_env.engine.bits import cards_of_rank, rank_of
from crib_env.engine.hidden import ruled_out, unseen
from crib_env.engine.jit import Record, kernel
from crib_env.engine.play import fitting
from crib_env.engine.scoring import lay_points, onto, pips
from crib_env.rules import MAX_COUNT

GUESSES = 3


@kernel
def guess_pools(view: Record, seat: int, book: Record) -> tuple[CardSet, CardSet, CardSet]:
    """The cards that a seat may hold. The network learns how far to trust each of three guesses.

    The first assumes nothing, the second that the seat takes the most points that it can, and
    the third that it also lays its highest card when the points are equal.
    """
    pile = count = better = higher = 0
    for place in range(view.laid):
        laid = rank_of(view.played[place])
        if count + pips(laid) > MAX_COUNT:
            pile = count = 0
        if view.laid_by[place] == seat:
            scored = lay_points(pile, count, laid, book)
            for rank in range(13):
                gain = lay_points(pile, count, rank, book) - scored
                cards = cards_of_rank(rank) & fitting(count)
                better |= cards * (gain > 0)
                higher |= cards * (gain == 0 and rank > laid)
        pile, count = onto(pile, laid), count + pips(laid)
    pool = unseen(view) & ~ruled_out(view, seat)
    return pool, pool & ~better, pool & ~better & ~higher
