"""Lines of play as one seat imagines them.

A *line* is a view in which the opponent's hand is every card that it may hold. The engine then
gives it the turn whenever it might be able to lay, and that it cannot after all is one more reply.
"""

import numpy as np

from crib_env.cards import FIRST_DISCARD
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size
from crib_env.engine.hidden import ME, OPPONENT, ruled_out, unseen
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import fitting, lay, pass_the_turn, playable, throw, turn_up
from crib_env.engine.scoring import lay_points
from crib_env.engine.table import NO_CARD, is_over, other

GO = 13  # the reply that follows the ranks
REPLIES = GO + 1


@kernel
def may_be_theirs(view: Record) -> int:
    """Every card that the opponent may still hold."""
    return unseen(view) & ~ruled_out(view) if size(view.kept[OPPONENT]) < 4 else 0


@kernel
def lay_theirs(line: Record, card: int, book: Record) -> None:
    line.kept[OPPONENT] |= 1 << card
    if size(line.kept[OPPONENT]) == 4:
        line.hand[OPPONENT] = 1 << card
    lay(line, card, book)


@kernel
def say_go(line: Record) -> None:
    line.hand[OPPONENT] &= ~fitting(line.count)
    pass_the_turn(line, line.laid_by[line.laid - 1])


@kernel
def pegging_out(view: Record, book: Record) -> int:
    """The observer's lowest card that wins the game at once, or NO_CARD."""
    cards = playable(view, ME)
    while cards:
        card = lowest(cards)
        if lay_points(view.pile, view.count, rank_of(card), book) >= view.need[ME]:
            return card
        cards &= ~cards_of_rank(rank_of(card))
    return NO_CARD


@kernel
def pegs_out(views: Array, actions: Array, books: Array) -> Array:
    """(N, K): which of the actions lay a card that wins the game at once."""
    wins = np.zeros(actions.shape, np.bool_)
    for row in range(len(views)):
        view = views[row]
        for option, action in enumerate(actions[row]):
            if 0 <= action < FIRST_DISCARD:
                points = lay_points(view.pile, view.count, rank_of(action), books[0])
                wins[row, option] = points >= view.need[ME]
    return wins


@kernel
def _skip_formalities(line: Record, book: Record) -> None:
    """The observer lays a card that pegs out, or its last one, since no network need judge them."""
    while line.turn == ME:
        card = lowest(line.hand[ME]) if size(line.hand[ME]) == 1 else pegging_out(line, book)
        if card == NO_CARD:
            return
        lay(line, card, book)


@kernel
def after_cards(views: Array, cards: Array, books: Array) -> Array:
    """The line that follows the observer's laying a card, in each view."""
    lines = np.empty(len(views), views.dtype)
    for row in range(len(views)):
        lines[row] = views[row]
        line = lines[row]
        line.hand[OPPONENT] = may_be_theirs(line)
        lay(line, cards[row], books[0])
        _skip_formalities(line, books[0])
    return lines


@kernel
def after_cuts(views: Array, splits: Array, starters: Array) -> Array:
    """The line that follows the observer's discard and the cut, in each view."""
    lines = np.empty(len(views), views.dtype)
    for row in range(len(views)):
        lines[row] = views[row]
        line = lines[row]
        throw(line, splits[row])
        turn_up(line, starters[row])
        line.hand[OPPONENT] = may_be_theirs(line)
        if not is_over(line):
            line.turn = other(line.dealer)
    return lines


@kernel
def after_replies(lines: Array, rows: Array, replies: Array, books: Array) -> Array:
    """Some rows of the lines, each after one reply: a rank, or GO."""
    children = np.empty(len(rows), lines.dtype)
    for i in range(len(rows)):
        children[i] = lines[rows[i]]
        child = children[i]
        if replies[i] == GO:
            say_go(child)
        else:
            lay_theirs(child, lowest(child.hand[OPPONENT] & cards_of_rank(replies[i])), books[0])
        _skip_formalities(child, books[0])
    return children
