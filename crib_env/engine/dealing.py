"""The cut and the deal. The cards depend on the seed and the deal's number, and on nothing else."""

from crib_env.cards import DECK, Card
from crib_env.engine.bits import cards_of_rank, derive, draw, lowest, rank_of, size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.table import (
    NO_CARD,
    NOBODY,
    cards_kept,
    cards_thrown,
    is_over,
    is_pegging_game,
    left_of,
    seats,
)

CUT_STREAM, NEXT_GAME_STREAM, SLOT_STREAMS = -2, -3, -4  # of a seed; deals count up from 0


@kernel
def _cut(seed: int, players: int) -> tuple[int, int]:
    """Who cuts lowest, and the cards, a byte a seat. If the lowest ranks tie, all cut again."""
    key = derive(seed, CUT_STREAM)
    while True:
        cut = by_seat = dealer = 0
        for seat in range(players):
            card = lowest(draw(derive(key, seat), DECK ^ cut, 1))
            dealer = seat if card < lowest(cut) else dealer
            cut, by_seat = cut | 1 << card, by_seat | card << 8 * seat
        if size(cut & cards_of_rank(rank_of(lowest(cut)))) == 1:
            return dealer, by_seat
        key = derive(key, players)


def cut_for_deal(seed: int, players: int = 2) -> tuple[Card, ...]:
    """The card that each seat cuts. The lowest deals first."""
    return tuple(int(_cut(seed, players)[1]).to_bytes(players, "little"))


@kernel
def deal(game: Record) -> None:
    key, pack, players = derive(game.seed, game.deal), DECK, seats(game)
    for seat in range(players):
        game.hand[seat] = draw(derive(key, seat), pack, cards_kept(game) + cards_thrown(game))
        game.kept[seat] = game.hand[seat] if is_pegging_game(game) else 0
        game.thrown[seat] = 0
        pack ^= game.hand[seat]
    game.top = NO_CARD if is_pegging_game(game) else lowest(draw(derive(key, players), pack, 1))
    if len(game.thrown) > players:
        game.thrown[players] = draw(derive(key, players + 1), pack ^ 1 << game.top, 1)
    game.laid = game.pile_start = game.pile = game.count = 0
    game.starter = NO_CARD
    game.turn = left_of(game, game.dealer)


@kernel
def first_deal(game: Record, seed: int, dealer: int) -> None:
    """Begin a game whose needs are set. If the dealer is NOBODY, the lowest cut deals."""
    game.seed, game.dealer = seed, _cut(seed, seats(game))[0] if dealer == NOBODY else dealer
    game.deal = game.stacked = 0
    deal(game)


@kernel
def start(game: Record, seed: int, dealer: int, *needs: int) -> None:
    """Begin a game in which each side needs so many points."""
    for side in range(len(needs)):
        game.need[side] = needs[side]
    first_deal(game, seed, dealer)


@kernel
def deal_if_due(game: Record) -> None:
    if game.turn == NOBODY and not is_over(game):
        game.deal += 1
        game.dealer = left_of(game, game.dealer)
        deal(game)


@kernel
def is_fresh(game: Record) -> bool:
    """Whether no move has been made in this deal."""
    return bool(game.laid == 0 and game.thrown[left_of(game, game.dealer)] == 0)


# A fixed deal is a row: each seat's set of cards, any set dealt to the crib, and the starter.


@kernel
def stack_deck(game: Record, deals: Array) -> None:
    """Swap a fresh deal for the user's own."""
    if game.deal < game.stacked and is_fresh(game):
        for seat in range(seats(game)):
            game.hand[seat] = deals[game.deal, seat]
            game.kept[seat] = game.hand[seat] if is_pegging_game(game) else 0
        if len(game.thrown) > seats(game):
            game.thrown[seats(game)] = deals[game.deal, seats(game)]
        game.top = deals[game.deal, len(game.thrown)]


@kernel
def write_deal(game: Record, fixed: Array) -> None:
    """Write down a fresh deal, as `stack_deck` reads it."""
    for giver in range(len(game.thrown)):
        fixed[giver] = game.hand[giver] if giver < seats(game) else game.thrown[giver]
    fixed[len(game.thrown)] = game.top
