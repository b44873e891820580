"""The record that holds one game, and what can be read off it: seats, sides, phase and winner.

Each size of table has its own dtype. Kernels read that size from the lengths of the fields, which
Numba knows when it compiles them, so a loop over two seats costs what two lines would.
"""

from typing import Any

import numpy as np

from crib_env.cards import CardSet
from crib_env.engine.jit import Array, Record, kernel
from crib_env.rules import SHOWN, TABLES, Rules

NOBODY = NO_CARD = -1

# Why points were pegged. The pone is on the dealer's left, and the second and third hands are
# those between the pone's and the dealer's at a larger table.
HEELS, PLAY, GO, PONE_HAND, DEALER_HAND, CRIB, SECOND_HAND, THIRD_HAND = range(8)


def _record(rules: Rules) -> np.dtype[Any]:
    seats = rules.players
    fields: list[Any] = [
        ("seed", np.int64),
        ("hand", np.int64, seats),  # by seat, the set of cards still held
        ("kept", np.int64, seats),  # those kept for the pegging and the show
        ("thrown", np.int64, seats + rules.dealt_to_crib),  # put in the crib; the deck's is last
        ("pile", np.int64),  # the ranks of the current count; see `scoring.onto`
        ("deal", np.int32),  # how many deals came before this one
        ("need", np.int16, rules.sides),  # points still needed, so no kernel knows the target
        ("stacked", np.int16),  # how many of the first deals the user fixed
        ("pegging_cards", np.int16),  # each seat's cards in a pegging game; 0 in the full game
        ("laid", np.int16),  # how many cards are in `played`
        ("pile_start", np.int16),  # where in `played` the current count began
        ("count", np.int16),
        ("top", np.int16),  # the card that will be the starter
        ("starter", np.int16),  # NO_CARD until it is turned up
        ("dealer", np.int16),
        ("turn", np.int16),  # NOBODY once the deal or the game is over
        ("played", np.int8, SHOWN * seats),  # the cards laid in this deal, in order
        ("laid_by", np.int8, SHOWN * seats),  # and the seat that laid each
        ("pegged", np.int8, DEALER_HAND + seats),  # what the last move brought, by reason
    ]
    # A view's bytes are its key, and NumPy does not copy padding that has no name.
    if padding := -np.dtype(fields).itemsize % 8:
        fields.append(("padding", np.int8, (padding,)))
    return np.dtype(fields, align=True)


_RECORDS = {players: _record(Rules(players=players)) for players in TABLES}
GAME = _RECORDS[2]


def game_dtype(rules: Rules) -> np.dtype[Any]:
    return _RECORDS[rules.players]


def blank_games(games: int, rules: Rules) -> Array:
    """Records that say which game they hold, and nothing else yet."""
    blanks = np.zeros(games, game_dtype(rules))
    if rules.pegging_only:
        blanks["pegging_cards"] = rules.kept
    return blanks


@kernel
def seats(game: Record) -> int:
    return len(game.hand)


@kernel
def sides(game: Record) -> int:
    return len(game.need)


@kernel
def side_of(game: Record, seat: int) -> int:
    return seat % len(game.need)


@kernel
def left_of(game: Record, seat: int, places: int = 1) -> int:
    """The seat so many places further round."""
    return (seat + places) % len(game.hand)


@kernel
def seen_from(game: Record, observer: int, seat: int) -> int:
    """How many places to the observer's left a seat is. NOBODY stays NOBODY."""
    return NOBODY if seat == NOBODY else left_of(game, seat, len(game.hand) - observer)


@kernel
def other(seat: int) -> int:
    """The opponent, at a table of two."""
    return 1 - seat


@kernel
def is_pegging_game(game: Record) -> bool:
    return bool(game.pegging_cards != 0)


@kernel
def cards_kept(game: Record) -> int:
    return int(game.pegging_cards) if game.pegging_cards else SHOWN


@kernel
def cards_thrown(game: Record) -> int:
    """By each seat."""
    return 0 if game.pegging_cards else SHOWN // len(game.hand)


@kernel
def crib_of(game: Record) -> CardSet:
    crib = 0
    for giver in range(len(game.thrown)):
        crib |= game.thrown[giver]
    return crib


@kernel
def is_discarding(game: Record) -> bool:
    return bool(game.starter == NO_CARD and not game.pegging_cards)


@kernel
def all_laid(game: Record) -> bool:
    return bool(game.laid == len(game.hand) * cards_kept(game))


@kernel
def has_won(game: Record, side: int) -> bool:
    """Whether a side has reached the target."""
    return bool(game.need[side] == 0)


@kernel
def is_over(game: Record) -> bool:
    over = is_pegging_game(game) and game.turn == NOBODY
    for side in range(len(game.need)):
        over |= has_won(game, side)
    return bool(over)


@kernel
def winner_of(game: Record) -> int:
    """The side that is ahead when the game is over. NOBODY before then, or in a tie at pegging."""
    if not is_over(game):
        return NOBODY
    winner, least = NOBODY, np.iinfo(np.int16).max
    for side in range(len(game.need)):
        if game.need[side] <= least:
            winner, least = NOBODY if game.need[side] == least else side, game.need[side]
    return winner
