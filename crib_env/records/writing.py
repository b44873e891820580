"""Writing games as the lines of a record."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from crib_env.cards import NAMES, card_names, card_set, cards_in
from crib_env.engine.arrays import copied
from crib_env.engine.dealing import is_fresh, write_deal
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import cards_moved, step_stacked
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NO_CARD
from crib_env.errors import CribError, whole_number
from crib_env.game import FORFEIT, Game, player_names
from crib_env.opening import NO_DEALS
from crib_env.rules import Rules

FORMAT = "crib-env game"
VERSION = 2  # adds pegging games and more players. A game that version 1 can hold is written in it


@kernel
def _transcribe(games: Array, actions: Array, books: Array, deals: Array) -> tuple[Array, Array]:
    """Play a game through. Gives its deals, and the set of cards that each action moved."""
    game, first = games[0], games[0].deal
    dealt = np.zeros((len(actions) + 1, len(game.thrown) + 1), np.int64)
    moved = np.zeros(len(actions), np.int64)
    for i in range(len(actions) + 1):
        if is_fresh(game):
            write_deal(game, dealt[game.deal - first])
        if i < len(actions) and actions[i] != FORFEIT:
            moved[i] = cards_moved(game, actions[i])
            step_stacked(game, actions[i], books[0], deals)
    return dealt[: game.deal - first + 1], moved


@functools.lru_cache(2048)
def _move_text(cards: int) -> str:
    return card_names(cards_in(cards)) or "forfeit"


def _deal_text(deal: list[int]) -> list[str]:
    *hands, starter = deal
    texts = [card_names(cards_in(hand)) for hand in hands]
    return texts if starter == NO_CARD else [*texts, NAMES[starter]]


def seat_names(players: Any, rules: Rules) -> tuple[str, ...]:
    """A name for each seat; by default, the environments'."""
    if players is None:
        return player_names(rules.players)
    if isinstance(players, str) or not isinstance(players, Sequence):
        raise CribError(f"players must be a list of names, not {players!r}.")
    if len(players) != rules.players:
        raise CribError(f"there are {rules.players} seats, but {len(players)} players are named.")
    return tuple(map(str, players))


def _record(
    first: Array, actions: Array, rules: Rules, players: Sequence[str], deals: Array
) -> dict[str, Any]:
    dealt, moved = _transcribe(copied(first), actions, rulebook(rules.name), deals)
    return {
        "format": FORMAT,
        "version": VERSION if rules.pegging_only or rules.players > 2 else 1,
        "rules": rules.as_json(),
        "players": players,
        "dealer": int(first["dealer"][0]),
        "scores": (rules.target - first["need"][0]).tolist(),
        "seed": str(first["seed"][0]),  # as text, since many JSON readers would round it
        "deals": list(
            map(_deal_text, dealt.tolist() + deals[first["deal"][0] + len(dealt) :].tolist())
        ),
        "moves": [_move_text(cards) for cards in moved.tolist()],
    }


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def record_line(game: Game, players: Sequence[str] | None = None, person: int | None = None) -> str:
    """A game, finished or not, as one line of a record.

    Args:
        game: It must have begun at the start of a deal.
        players: The name in each seat.
        person: The seat in which a person played, if one did.
    """
    first, rules, actions = game.rewound().records, game.rules, np.array(game.history, np.int64)
    if not is_fresh(first[0]):
        raise CribError("this game began in the middle of a deal, so it cannot be recorded.")
    record = _record(first, actions, rules, seat_names(players, rules), game.fixed_deals)
    if game.awaits_deal or first["deal"][0]:  # read back, the seed would give a deal not due
        del record["seed"]
    if game.awaits_deal:
        del record["deals"][int(game.records["deal"][0] - first["deal"][0]) + 1 :]
    if person is not None:
        record["person"] = whole_number("person", person, 0, rules.players - 1)
    if game.undone:
        record["undone"] = [
            {"move": move, "cards": _move_text(card_set(cards))} for move, cards in game.undone
        ]
    return _line(record)


def record_lines(
    firsts: Array, moves: list[tuple[Array, Array]], rules: Rules, players: Sequence[str]
) -> list[str]:
    """Games that were played in step, from their first states and each step's rows and actions."""
    rows, actions = map(np.concatenate, zip(*moves, strict=True))
    ends = np.bincount(rows, minlength=len(firsts)).cumsum()
    by_game, names = (
        np.split(actions[rows.argsort(kind="stable")], ends[:-1]),
        seat_names(players, rules),
    )
    return [
        _line(_record(firsts[row : row + 1], own, rules, names, NO_DEALS))
        for row, own in enumerate(by_game)
    ]
