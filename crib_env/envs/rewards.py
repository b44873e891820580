"""What a step pays."""

from crib_env.engine.dealing import deal_if_due, stack_deck
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import forfeit, is_legal, move
from crib_env.engine.table import NOBODY, seats, side_of, sides, winner_of
from crib_env.rules import SKUNK, SKUNK_POINTS, WIN_POINTS

REWARDS = "points", "margin", "win", "game_points"
POINTS, MARGIN, WIN, GAME_POINTS = range(len(REWARDS))


@kernel
def winnings(game: Record, side: int, reward: int) -> float:
    """A side's WIN or GAME_POINTS. Each loser pays its share of the stake, so they add up to 0."""
    winner, total = winner_of(game), 0.0
    for loser in range(sides(game)):
        if winner != NOBODY and loser != winner and side in (winner, loser):
            game_points = SKUNK_POINTS if game.need[loser] >= SKUNK else WIN_POINTS
            total += (1 if reward == WIN else game_points) * (1 if side == winner else -1)
    return total / (sides(game) - 1)


@kernel
def pay_winner(game: Record, reward: int, paid: Array) -> None:
    for seat in range(seats(game)):
        paid[seat] = winnings(game, side_of(game, seat), reward)


@kernel
def _reward(game: Record, side: int, reward: int, points: float, all_points: float) -> float:
    if reward == POINTS:
        return points
    if reward == MARGIN:
        return points - (all_points - points) / (sides(game) - 1)
    return winnings(game, side, reward) if game.turn == NOBODY else 0.0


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
    """Make any action, and write each seat's reward in `paid`. True if it was a forfeit.

    The arrays are used on every path. Otherwise Numba counts references to them in each game,
    which takes a third of the time.
    """
    for seat in range(seats(game)):
        paid[seat] = game.need[side_of(game, seat)]
    legal = is_legal(game, action)
    if legal:
        move(game, action, book)
    else:
        forfeit(game)
    if whole_game:
        deal_if_due(game)
    stack_deck(game, deals)
    all_points = 0.0
    for side in range(sides(game)):
        all_points += paid[side] - game.need[side]
    for seat in range(seats(game)):
        side = side_of(game, seat)
        paid[seat] = _reward(game, side, reward, paid[seat] - game.need[side], all_points)
    return not legal
