"""What can be proved without a guess about the opponent: a card is beaten, or a keep goes out."""

import functools

import numpy as np

from crib_agents.neural.lines import may_be_theirs
from crib_agents.neural.odds_tables import MOST_IN_A_HAND
from crib_agents.scripted.expert import cribs_by_starter
from crib_env.cards import CLUBS, DECK, JACK, SPLITS, CardSet
from crib_env.engine.bits import (
    cards_of_rank,
    cards_of_suit,
    lowest,
    rank_of,
    size,
    suit_of,
    without_lowest,
)
from crib_env.engine.hidden import ME, OPPONENT, unseen
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import lay, playable, thrown_by
from crib_env.engine.scoring import HEELS_POINTS, hand_points, nobs_points, ranks_index, rulebook
from crib_env.engine.table import NO_CARD, NOBODY

type Needs = tuple[int, int]  # the observer's and the opponent's
type Endings = tuple[Needs, Needs]  # as the opponent lays its lower card first, or its higher

# From these needs, a dealer pegs out or a pone goes out in about one deal in two thousand.
_DEALER_TOO_FAR, _PONE_TOO_FAR = 16, 30
_MOST_COMPLETIONS = 52 * 51 // 2


@kernel
def is_ending(view: Record) -> bool:
    """Whether the observer has two cards to choose from, and the opponent at most two left."""
    cards = playable(view, ME)
    two_ranks = cards & ~cards_of_rank(rank_of(lowest(cards))) != 0
    return size(view.hand[ME]) == 2 and two_ranks and size(view.kept[OPPONENT]) >= 2


@kernel
def _telling_suits(known: CardSet, starter: int) -> CardSet:
    """The cards whose suit could score beside the known ones: in a flush, or as his nobs."""
    suit = cards_of_suit(suit_of(lowest(known)))
    return (0 if known & ~suit else suit) | 1 << 4 * JACK + suit_of(starter)


@kernel
def _one_of_each_kind(cards: CardSet, telling: CardSet) -> CardSet:
    """The telling cards, and the lowest of each rank among the rest, which are all alike."""
    rest = cards & ~telling
    above_one = (rest << 1 & ~CLUBS) | (rest << 2 & 12 * CLUBS) | (rest << 3 & 8 * CLUBS)
    return cards & telling | rest & ~above_one


@kernel
def _completions(known: CardSet, pack: CardSet, starter: int, found: Array) -> int:
    """Every different way to make two to four known cards up to four. Gives how many it wrote."""
    missing, telling, ways = 4 - size(known), _telling_suits(known, starter), 0
    if missing == 0:
        found[0] = 0
        return 1
    firsts = _one_of_each_kind(pack, telling)
    while firsts:
        first, firsts = 1 << lowest(firsts), without_lowest(firsts)
        seconds = _one_of_each_kind(pack & -(first << 1), telling) if missing == 2 else first
        while seconds:
            found[ways], ways = first | 1 << lowest(seconds), ways + 1
            seconds = without_lowest(seconds)
    return ways


@kernel
def _possible_cribs(view: Record, book: Record, scratch: Array) -> int:
    """A bit for each score that the crib can have."""
    scores = 0
    for way in range(_completions(view.thrown[ME], unseen(view), view.starter, scratch)):
        scores |= 1 << hand_points(view.thrown[ME] | scratch[way], view.starter, True, book)
    return scores


@kernel
def _pegged_out(
    views: Array, card: int, theirs: CardSet, high_first: bool, book: Record, scratch: Array
) -> Needs:
    scratch[0] = views[0]
    game = scratch[0]
    game.hand[OPPONENT] = theirs
    lay(game, card, book)
    while game.turn != NOBODY:
        cards = playable(game, game.turn)
        lay(game, lowest(without_lowest(cards) or cards if high_first else cards), book)
    return int(game.need[ME]), int(game.need[OPPONENT])


@kernel
def _endings(views: Array, card: int, theirs: CardSet, book: Record, scratch: Array) -> Endings:
    low = _pegged_out(views, card, theirs, False, book, scratch)
    return low, _pegged_out(views, card, theirs, True, book, scratch) if size(theirs) == 2 else low


@kernel
def _winner(needs: Needs, show: Needs, dealer: int) -> int:
    """`show` is the points that each seat will count."""
    pone = 1 - dealer
    if min(needs) == 0:
        return ME if needs[ME] == 0 else OPPONENT
    if show[pone] >= needs[pone]:
        return pone
    return dealer if show[dealer] >= needs[dealer] else NOBODY


@kernel
def _no_worse(these: Needs, those: Needs, show: Needs, dealer: int) -> bool:
    this_winner, that_winner = _winner(these, show, dealer), _winner(those, show, dealer)
    if this_winner == NOBODY and that_winner == NOBODY:
        return these[ME] <= those[ME] and these[OPPONENT] >= those[OPPONENT]
    return this_winner == ME or that_winner == OPPONENT


@kernel
def _compare(these: Endings, those: Endings, show: Needs, dealer: int) -> tuple[bool, bool]:
    """Whether the worst of these is no worse than the worst of those; and the same of the best."""
    low_low, low_high = (
        _no_worse(these[0], those[0], show, dealer),
        _no_worse(these[0], those[1], show, dealer),
    )
    high_low, high_high = (
        _no_worse(these[1], those[0], show, dealer),
        _no_worse(these[1], those[1], show, dealer),
    )
    at_worst = (low_low or low_high) and (high_low or high_high)
    return at_worst, (low_low or high_low) and (low_high or high_high)


@kernel
def _beats(views: Array, card: int, other: int, book: Record, sets: Array, games: Array) -> bool:
    """Whether `card` is never worse than the `other`, whatever is hidden, and sometimes better.

    The opponent is taken to see every card and to answer as well as can be. If that leaves the
    two equal, its mistakes decide. `sets` and `games` are scratch space.
    """
    view, dealer, shown = views[0], views[0].dealer, views[0].kept[OPPONENT]
    my_hand, cribs = hand_points(view.kept[ME], view.starter, False, book), 0
    better = hopes_more = hopes_less = False
    # From the highest cards down, since ten-cards are the likeliest to tell two moves apart.
    for way in range(_completions(shown, may_be_theirs(view), view.starter, sets[0]) - 1, -1, -1):
        theirs = sets[0, way]
        these = _endings(views, card, theirs, book, games)
        those = _endings(views, other, theirs, book, games)
        if these == those:
            continue
        their_hand = hand_points(shown | theirs, view.starter, False, book)
        nearest = min(these[0][dealer], these[1][dealer], those[0][dealer], those[1][dealer])
        untried = 1  # if no crib can end the game, then any one will do
        if nearest - (my_hand if dealer == ME else their_hand) <= MOST_IN_A_HAND:
            cribs = untried = cribs or _possible_cribs(view, book, sets[1])
        while untried:
            crib, untried = lowest(untried), without_lowest(untried)
            show = my_hand + crib * (dealer == ME), their_hand + crib * (dealer == OPPONENT)
            as_safe, as_hopeful = _compare(these, those, show, dealer)
            if not as_safe:
                return False
            other_as_safe, other_as_hopeful = _compare(those, these, show, dealer)
            better |= not other_as_safe
            hopes_more |= not other_as_hopeful
            hopes_less |= not as_hopeful
    return better or (hopes_more and not hopes_less)


@kernel
def _beaten(views: Array, cards: Array, books: Array) -> Array:
    beaten = np.zeros(cards.shape, np.bool_)
    sets, games = np.empty((2, _MOST_COMPLETIONS), np.int64), np.empty(1, views.dtype)
    for row in range(len(views)):
        for option, card in enumerate(cards[row]):
            if card != NO_CARD and is_ending(views[row]):
                rival = lowest(views[row].hand[ME] ^ 1 << card)
                beaten[row, option] = _beats(views[row:], rival, card, books[0], sets, games)
    return beaten


def beaten(views: Array, cards: Array, rule_set: str) -> Array:
    """(N, K): whether each card is in an ending where the other provably beats it.

    Give NO_CARD for one that is not in question.
    """
    return _beaten(views, cards, rulebook(rule_set))


@functools.cache
def _least_cribs(rule_set: str) -> Array:
    least: Array = cribs_by_starter(rule_set).min(axis=2)
    return least


@kernel
def _sureness(view: Record, throw: CardSet, book: Record, least_cribs: Array) -> int:
    """0 if some starter leaves the keep short; otherwise more, the less it relies on.

    A dealer can count on the least that its crib can hold, and always pegs a point.
    """
    starters, keep, sureness = DECK ^ view.hand[ME], view.hand[ME] ^ throw, 3
    while starters and sureness:
        starter, starters = lowest(starters), without_lowest(starters)
        short = view.need[ME] - hand_points(keep, starter, False, book)
        if short > 0:
            short -= least_cribs[ranks_index(throw), rank_of(starter)]
            short -= nobs_points(throw, suit_of(starter)) + HEELS_POINTS * (
                rank_of(starter) == JACK
            )
            sureness = min(sureness, max(2 - max(short, 0), 0)) if view.dealer == ME else 0
    return sureness


@kernel
def _unsure_splits(views: Array, books: Array, least_cribs: Array) -> Array:
    unsure, sureness = np.zeros((len(views), len(SPLITS)), np.bool_), np.empty(len(SPLITS))
    for row in range(len(views)):
        view = views[row]
        too_far = _PONE_TOO_FAR if view.dealer == ME else _DEALER_TOO_FAR
        if view.need[ME] <= MOST_IN_A_HAND and view.need[OPPONENT] >= too_far:
            for split in range(len(SPLITS)):
                throw = thrown_by(view.hand[ME], split)
                sureness[split] = _sureness(view, throw, books[0], least_cribs)
            unsure[row] = sureness < sureness.max()
    return unsure


def unsure_splits(views: Array, rule_set: str) -> Array:
    """(N, 15): the discards that pass up going out for certain, with the opponent far from home."""
    return _unsure_splits(views, rulebook(rule_set), _least_cribs(rule_set))
