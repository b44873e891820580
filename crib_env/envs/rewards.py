"""What a step pays."""

from crib_env.engine.dealing import deal_if_due, stack_deck
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import forfeit, is_legal, move
from crib_env.engine.table import NOBODY, seats, side_of, sides, winner_of
from crib_env.rules import SKUNK, SKUNK_POINTS, WIN_POINTS

REWARDS = "points", "margin", "win", "game_points"
POINTS, MARGIN, WIN, GAME_POINTS = range(len(REWARDS))


@kernel
def _pay_margins(game: Record, paid: Array) -> None:
    """Turn each seat's points into those less the mean of the other sides'."""
    total = 0.0
    for side in range(sides(game)):
        total += paid[side]
    for seat in range(seats(game)):
        paid[seat] -= (total - paid[seat]) / (sides(game) - 1)


@kernel
def pay_winner(game: Record, reward: int, paid: Array) -> None:
    """Each losing side pays the winner its share of the stake, so that the sides add up to zero."""
    for seat in range(seats(game)):
        paid[seat] = 0
    winner = winner_of(game)
    if winner == NOBODY:
        return
    for loser in range(sides(game)):
        if loser != winner:
            game_points = SKUNK_POINTS if game.need[loser] >= SKUNK else WIN_POINTS
            share = (1 if reward == WIN else game_points) / (sides(game) - 1)
            paid[winner] += share
            paid[loser] -= share
    for partner in range(sides(game), seats(game)):
        paid[partner] = paid[side_of(game, partner)]


@kernel
def step_and_pay(
    game: Record,
    action: int,
    reward: int,
    whole_game: bool,
    book: Record,
    deals: Array,
    paid: Array,
) -> bool:
    """Make any action, and write each seat's reward in `paid`. True if it was a forfeit."""
    for seat in range(seats(game)):
        paid[seat] = game.need[side_of(game, seat)]
    legal = is_legal(game, action)
    if legal:
        move(game, action, book)
    else:
        forfeit(game)
    if whole_game and game.turn == NOBODY:
        deal_if_due(game)
        stack_deck(game, deals)
    for seat in range(seats(game)):
        paid[seat] -= game.need[side_of(game, seat)]
    if reward == MARGIN:
        _pay_margins(game, paid)
    elif reward != POINTS:
        pay_winner(game, reward, paid)
    return not legal
