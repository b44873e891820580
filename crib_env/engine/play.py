"""The rules of play, as kernels over a small record. Everything that plays cribbage calls these."""

import numpy as np

from crib_env.cards import DECK, FIRST_DISCARD, JACK, SPLITS, Card, CardSet
from crib_env.engine.bits import below, derive, draw, lowest, nth, size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.scoring import GO_POINTS, HEELS_POINTS, hand_points, onto, pile_points, pips

NOBODY = NO_CARD = -1
HEELS, PLAY, GO, PONE_HAND, DEALER_HAND, CRIB = REASONS = range(6)  # why points were pegged
CUT_STREAM, NEXT_GAME_STREAM, SLOT_STREAMS = -2, -3, -4  # of a seed; deals count up from 0

GAME = np.dtype(
    [
        ("seed", np.int64),
        ("hand", np.int64, 2),  # by seat, the set of cards still held
        ("kept", np.int64, 2),  # the four kept for the show
        ("thrown", np.int64, 2),  # the two put in the crib
        ("pile", np.int64),  # the ranks of the current count; see `scoring.onto`
        ("deal", np.int32),  # how many deals came before this one
        ("stacked", np.int32),  # how many of the first deals the user fixed
        ("need", np.int16, 2),  # points still needed, which makes the engine blind to the target
        ("played", np.int8, 8),  # the cards laid in this deal, in order
        ("laid_by", np.int8, 8),  # and the seat that laid each
        ("pegged", np.int8, len(REASONS)),  # what the last move brought, by reason
        ("laid", np.int16),  # how many cards are in `played`
        ("pile_start", np.int16),  # where in `played` the current count began
        ("count", np.int16),
        ("top", np.int16),  # the card that will be the starter
        ("starter", np.int16),  # NO_CARD until it is turned up
        ("dealer", np.int16),
        ("turn", np.int16),  # NOBODY once the deal or the game is over
    ],
    align=True,
)

_SPLITS = np.array(SPLITS)
_FITTING = np.array([DECK if room >= 10 else (1 << 4 * room) - 1 for room in range(31, -1, -1)])


@kernel
def other(seat: int) -> int:
    return 1 - seat


@kernel
def is_over(game: Record) -> bool:
    return bool(game.need[0] == 0 or game.need[1] == 0)


@kernel
def is_discarding(game: Record) -> bool:
    return bool(game.starter == NO_CARD)


@kernel
def fitting(count: int) -> CardSet:
    """The cards that would not take the count past 31."""
    return int(_FITTING[count])


@kernel
def playable(game: Record, seat: int) -> CardSet:
    return int(game.hand[seat]) & fitting(game.count)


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
def is_legal(game: Record, action: int) -> bool:
    """For an action from 0 to 66."""
    if game.turn == NOBODY or is_discarding(game) != (action >= FIRST_DISCARD):
        return False
    return action >= FIRST_DISCARD or playable(game, game.turn) >> action & 1 == 1


@kernel
def random_action(game: Record, random: int) -> int:
    if is_discarding(game):
        return FIRST_DISCARD + below(random, len(SPLITS))
    cards = playable(game, game.turn)
    return nth(cards, below(random, size(cards)))


@kernel
def cut_for_deal(seed: int) -> tuple[Card, Card]:
    """The cards that the two seats cut. Equal ranks cut again."""
    key = derive(seed, CUT_STREAM)
    while True:
        first = draw(derive(key, 0), DECK, 1)
        second = draw(derive(key, 1), DECK ^ first, 1)
        if lowest(first) >> 2 != lowest(second) >> 2:
            return lowest(first), lowest(second)
        key = derive(key, 2)


@kernel
def deal(game: Record) -> None:
    """The cards depend on the seed and the number of the deal, and on nothing else."""
    key = derive(game.seed, game.deal)
    game.hand[0] = draw(derive(key, 0), DECK, 6)
    game.hand[1] = draw(derive(key, 1), DECK ^ game.hand[0], 6)
    game.top = lowest(draw(derive(key, 2), DECK ^ game.hand[0] ^ game.hand[1], 1))
    game.kept[0] = game.kept[1] = game.thrown[0] = game.thrown[1] = 0
    game.laid = game.pile_start = game.pile = game.count = 0
    game.starter = NO_CARD
    game.turn = other(game.dealer)


@kernel
def start(game: Record, seed: int, dealer: int, need_0: int, need_1: int) -> None:
    """Begin a game. If the dealer is NOBODY, the lower cut deals."""
    if dealer == NOBODY:
        first, second = cut_for_deal(seed)
        dealer = int(second < first)
    game.seed, game.dealer = seed, dealer
    game.need[0], game.need[1] = need_0, need_1
    game.deal = game.stacked = 0
    deal(game)


@kernel
def peg(game: Record, seat: int, points: int, reason: int) -> bool:
    """Move a seat's peg, no further than the target. True if that wins the game."""
    game.pegged[reason] = min(points, game.need[seat])
    game.need[seat] -= game.pegged[reason]
    if game.need[seat] == 0:
        game.turn = NOBODY
    return bool(game.need[seat] == 0)


@kernel
def throw(game: Record, split: int) -> None:
    seat = game.turn
    game.thrown[seat] = thrown_by(game.hand[seat], split)
    game.hand[seat] ^= game.thrown[seat]
    game.kept[seat] = game.hand[seat]
    game.turn = other(seat)


@kernel
def turn_up(game: Record, starter: Card) -> None:
    game.starter = starter
    peg(game, game.dealer, HEELS_POINTS * (starter >> 2 == JACK), HEELS)


@kernel
def discard(game: Record, split: int) -> None:
    throw(game, split)
    if game.thrown[game.dealer]:
        turn_up(game, game.top)


@kernel
def add_to_pile(game: Record, card: Card) -> None:
    game.pile = onto(game.pile, card >> 2)
    game.count += pips(card >> 2)


@kernel
def pass_the_turn(game: Record, seat: int) -> None:
    """After `seat` has laid: to whoever can lay next, or else the go and a new pile."""
    if playable(game, other(seat)):
        game.turn = other(seat)
    elif not playable(game, seat):
        if peg(game, seat, GO_POINTS * (game.count != 31), GO):
            return
        if game.laid == 8:
            game.turn = NOBODY
            return
        game.pile_start, game.pile, game.count = game.laid, 0, 0
        game.turn = other(seat) if game.hand[other(seat)] else seat


@kernel
def lay(game: Record, card: Card, book: Record) -> None:
    seat = game.turn
    game.hand[seat] ^= 1 << card
    game.played[game.laid], game.laid_by[game.laid] = card, seat
    game.laid += 1
    add_to_pile(game, card)
    if not peg(game, seat, pile_points(game.pile, game.count, book), PLAY):
        pass_the_turn(game, seat)


@kernel
def count_hands(game: Record, book: Record) -> None:
    """Count in order and stop at the winner: the pone can go out before the dealer counts."""
    dealer, pone, starter = game.dealer, other(game.dealer), game.starter
    if peg(game, pone, hand_points(game.kept[pone], starter, False, book), PONE_HAND):
        return
    if peg(game, dealer, hand_points(game.kept[dealer], starter, False, book), DEALER_HAND):
        return
    peg(game, dealer, hand_points(game.thrown[0] | game.thrown[1], starter, True, book), CRIB)


@kernel
def act(game: Record, action: int, book: Record) -> None:
    """Make a legal move, and stop short of the show."""
    for reason in range(CRIB + 1):
        game.pegged[reason] = 0
    if action >= FIRST_DISCARD:
        discard(game, action - FIRST_DISCARD)
    else:
        lay(game, action, book)


@kernel
def move(game: Record, action: int, book: Record) -> None:
    """Make a legal move. The eighth card brings on the show, but not the next deal."""
    act(game, action, book)
    if game.laid == 8 and not is_over(game):
        count_hands(game, book)


@kernel
def deal_if_due(game: Record) -> None:
    if game.turn == NOBODY and not is_over(game):
        game.deal += 1
        game.dealer = other(game.dealer)
        deal(game)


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
    """The seat to move gives up, and the other pegs out."""
    game.need[other(game.turn)] = 0
    game.turn = NOBODY


@kernel
def stack_deck(game: Record, deals: Array) -> None:
    """Swap a fresh deal for the user's own: a row of (seat 0's set, seat 1's set, starter)."""
    if game.deal < game.stacked and game.thrown[other(game.dealer)] == 0:
        fixed = deals[game.deal]
        game.hand[0], game.hand[1], game.top = fixed[0], fixed[1], fixed[2]
