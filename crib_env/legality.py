"""The legal actions as a list, and why another is illegal, in words."""

from typing import Any

from crib_env.cards import ACTIONS, FIRST_DISCARD, NAMES, RANKS, card_names, cards_in
from crib_env.engine.bits import cards_of_rank, rank_of, suit_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import legal_moves, throws_two
from crib_env.engine.scoring import pips
from crib_env.engine.table import NOBODY, is_discarding, is_pegging_game
from crib_env.errors import whole_number


def as_action(action: Any) -> int:
    if type(action) is int and 0 <= action < ACTIONS:  # at a tenth of the cost
        return action
    return whole_number("an action", action, 0, ACTIONS - 1)


@kernel
def _legal_moves(games: Array) -> tuple[int, int]:
    return legal_moves(games[0])


def legal_actions(game: Array | Record) -> list[int]:
    """For the seat to move in a game or its own view: a record, or faster, an array of one."""
    first, moves = _legal_moves(game) if game.ndim else legal_moves(game)
    return list(cards_in(moves << first))


def why_illegal(game: Record, action: int) -> str:
    if not 0 <= action < ACTIONS:
        return f"actions run from 0 to {ACTIONS - 1}, and {action} is not one."
    if game["turn"] == NOBODY:
        return "the game is over."
    if throws_two(game):
        return f"{NAMES[action]} cannot be laid yet: discard first (actions 52 to 66)."
    return f"{_fault(game, action)} Legal cards: {card_names(legal_actions(game))}."


def _fault(game: Record, action: int) -> str:
    if action >= FIRST_DISCARD:
        if is_pegging_game(game):
            return "a pegging game has no discards."
        one_card = "the one discard is the action with that card's id."
        return one_card if is_discarding(game) else "the discards are over."
    hand, count, rank = int(game["hand"][game["turn"]]), int(game["count"]), rank_of(action)
    if is_pegging_game(game):
        if suit_of(action):
            return f"{NAMES[action]} is no action here: a rank is laid by its club, 4 * rank."
        if not hand & cards_of_rank(rank):
            return f"there is no {RANKS[rank]} in the hand."
    elif action not in cards_in(hand):
        return f"{NAMES[action]} is not in the hand."
    return f"{NAMES[action]} would take the count from {count} to {count + pips(rank)}."
