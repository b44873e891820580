"""The rules of play, as kernels over a record. Everything that plays cribbage calls these."""

import numpy as np

from crib_env.cards import DECK, FIRST_DISCARD, JACK, SPLITS, Card, CardSet
from crib_env.engine.bits import below, cards_of_rank, lowest, nth, rank_of, ranks_as_clubs, size
from crib_env.engine.dealing import deal_if_due, stack_deck
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.scoring import GO_POINTS, HEELS_POINTS, hand_points, onto, pile_points, pips
from crib_env.engine.table import (
    CRIB,
    DEALER_HAND,
    GO,
    HEELS,
    NOBODY,
    PLAY,
    PONE_HAND,
    SECOND_HAND,
    all_laid,
    crib_of,
    has_won,
    is_discarding,
    is_over,
    is_pegging_game,
    left_of,
    seats,
    side_of,
)
from crib_env.rules import MAX_COUNT

_SPLITS = np.array(SPLITS)
_FITTING = np.array(
    [DECK if room >= 10 else (1 << 4 * room) - 1 for room in range(MAX_COUNT, -1, -1)]
)


# What is legal, and which cards an action stands for.


@kernel
def fitting(count: int) -> CardSet:
    """The cards that would not take the count past 31."""
    return int(_FITTING[count])


@kernel
def playable(game: Record, seat: int) -> CardSet:
    """The actions that move one of a seat's cards. In a pegging game a club stands for its rank."""
    cards = int(game.hand[seat]) & fitting(game.count)
    return ranks_as_clubs(cards) if is_pegging_game(game) else cards


@kernel
def throws_two(game: Record) -> bool:
    """Whether the move is one of the 15 splits of six cards. Every other move is one card."""
    return seats(game) == 2 and is_discarding(game)


@kernel
def legal_moves(game: Record) -> tuple[int, int]:
    """The legal actions, as a first action and a set of bits that count up from it."""
    if game.turn == NOBODY:
        return 0, 0
    if throws_two(game):
        return FIRST_DISCARD, (1 << len(SPLITS)) - 1
    return 0, playable(game, game.turn)


@kernel
def is_legal(game: Record, action: int) -> bool:
    first, moves = legal_moves(game)
    return 0 <= action - first < FIRST_DISCARD and moves >> (action - first) & 1 == 1


@kernel
def random_action(game: Record, random: int) -> int:
    first, moves = legal_moves(game)
    place = below(random, size(moves))
    return first + place if first else nth(moves, place)


@kernel
def thrown_by(hand: CardSet, split: int) -> CardSet:
    return 1 << nth(hand, _SPLITS[split, 0]) | 1 << nth(hand, _SPLITS[split, 1])


@kernel
def split_that_throws(hand: CardSet, cards: CardSet) -> int:
    """Or -1, if none does."""
    for split in range(len(SPLITS)):
        if thrown_by(hand, split) == cards:
            return split
    return -1


@kernel
def _card_for(game: Record, action: int) -> Card:
    if is_pegging_game(game):
        return lowest(game.hand[game.turn] & cards_of_rank(rank_of(action)))
    return action


@kernel
def cards_moved(game: Record, action: int) -> CardSet:
    """The cards that a legal action takes from the mover's hand."""
    if action >= FIRST_DISCARD:
        return thrown_by(game.hand[game.turn], action - FIRST_DISCARD)
    return 1 << _card_for(game, action)


@kernel
def action_moving(game: Record, cards: CardSet) -> int:
    """The action that stands for some cards, or -1 if none does. It may not be legal."""
    if throws_two(game):
        split = split_that_throws(game.hand[game.turn], cards)
        return FIRST_DISCARD + split if split >= 0 else -1
    if size(cards) != 1:
        return -1
    return lowest(ranks_as_clubs(cards) if is_pegging_game(game) else cards)


# A deal, from the discards to the show.


@kernel
def peg(game: Record, seat: int, points: int, reason: int) -> bool:
    """Move the peg of a seat's side, no further than the target. True if that wins the game."""
    side = side_of(game, seat)
    game.pegged[reason] = min(points, game.need[side])
    game.need[side] -= game.pegged[reason]
    if has_won(game, side):
        game.turn = NOBODY
    return has_won(game, side)


@kernel
def throw(game: Record, choice: int) -> None:
    """The choice is a split with two players, and a card with more."""
    seat = game.turn
    game.thrown[seat] = thrown_by(game.hand[seat], choice) if seats(game) == 2 else 1 << choice
    game.hand[seat] ^= game.thrown[seat]
    game.kept[seat] = game.hand[seat]
    game.turn = left_of(game, seat)


@kernel
def turn_up(game: Record, starter: Card) -> None:
    game.starter = starter
    peg(game, game.dealer, HEELS_POINTS * (rank_of(starter) == JACK), HEELS)


@kernel
def discard(game: Record, choice: int) -> None:
    throw(game, choice)
    if game.thrown[game.dealer]:
        turn_up(game, game.top)


@kernel
def add_to_pile(game: Record, card: Card) -> None:
    game.pile = onto(game.pile, rank_of(card))
    game.count += pips(rank_of(card))


@kernel
def _next_holding(game: Record, seat: int, cards: CardSet) -> int:
    """The next seat round that holds any of some cards, with `seat` itself last; or NOBODY."""
    for places in range(1, seats(game) + 1):
        if game.hand[left_of(game, seat, places)] & cards:
            return left_of(game, seat, places)
    return NOBODY


@kernel
def pass_the_turn(game: Record, seat: int) -> None:
    """After `seat` has laid: to whoever can lay next, or else the go and a new pile."""
    game.turn = _next_holding(game, seat, fitting(game.count))
    if game.turn != NOBODY:
        return
    if peg(game, seat, GO_POINTS * (game.count != MAX_COUNT), GO) or all_laid(game):
        return
    game.pile_start, game.pile, game.count = game.laid, 0, 0
    leader = _next_holding(game, seat, DECK)
    game.turn = seat if leader == NOBODY else leader  # a view holds no cards for the other seats


@kernel
def lay(game: Record, action: int, book: Record) -> None:
    seat, card = game.turn, _card_for(game, action)
    game.hand[seat] ^= 1 << card
    game.played[game.laid], game.laid_by[game.laid] = card, seat
    game.laid += 1
    add_to_pile(game, card)
    if not peg(game, seat, pile_points(game.pile, game.count, book), PLAY):
        pass_the_turn(game, seat)


@kernel
def show_step(game: Record, place: int) -> tuple[int, CardSet, int]:
    """Who counts which cards, for what reason: round from the dealer's left, and then the crib."""
    if place == seats(game):
        return left_of(game, game.dealer, place), crib_of(game), CRIB
    seat, last = left_of(game, game.dealer, place + 1), place == seats(game) - 1
    reason = PONE_HAND if place == 0 else DEALER_HAND if last else SECOND_HAND + place - 1
    return seat, game.kept[seat], reason


@kernel
def count_hands(game: Record, book: Record) -> None:
    """Count in order and stop at the winner: the pone can go out before the dealer counts."""
    for place in range(seats(game) + 1):
        seat, cards, reason = show_step(game, place)
        if peg(game, seat, hand_points(cards, game.starter, reason == CRIB, book), reason):
            return


@kernel
def act(game: Record, action: int, book: Record) -> None:
    """Make a legal move, and stop short of the show."""
    for reason in range(len(game.pegged)):
        game.pegged[reason] = 0
    if is_discarding(game):
        discard(game, action - FIRST_DISCARD if seats(game) == 2 else action)
    else:
        lay(game, action, book)


@kernel
def move(game: Record, action: int, book: Record) -> None:
    """Make a legal move. The last card brings on the show, but not the next deal."""
    act(game, action, book)
    if game.turn == NOBODY and not is_over(game):
        count_hands(game, book)


@kernel
def step(game: Record, action: int, book: Record) -> None:
    """Make a legal move, and carry on to the next decision."""
    move(game, action, book)
    deal_if_due(game)


@kernel
def step_stacked(game: Record, action: int, book: Record, deals: Array) -> None:
    """As `step`, where the user may have fixed the next deal."""
    step(game, action, book)
    stack_deck(game, deals)


@kernel
def forfeit(game: Record) -> None:
    """The seat to move gives up, and the other side pegs out: of two, the one that is ahead."""
    winner = side_of(game, left_of(game, game.turn))
    last = side_of(game, left_of(game, game.turn, seats(game) - 1))
    game.need[last if game.need[last] < game.need[winner] else winner] = 0
    game.turn = NOBODY
