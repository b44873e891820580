"""Game records: JSON Lines, a game to a line, with enough to replay it without the seed."""

import functools
import json
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import (
    FIRST_DISCARD,
    NAMES,
    card_names,
    card_set,
    cards_in,
    parse_cards,
)
from crib_env.engine.arrays import copied
from crib_env.engine.bits import lowest, size
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import (
    NOBODY,
    forfeit,
    is_discarding,
    is_legal,
    split_that_throws,
    step_stacked,
    thrown_by,
)
from crib_env.engine.scoring import rulebook
from crib_env.errors import BadCard, BadFile, CribError, whole_number
from crib_env.game import FORFEIT, NO_DEALS, PLAYERS, Game
from crib_env.opening import Opening, as_seed
from crib_env.rules import Rules

FORMAT, VERSION = "crib-env game", 1
MAX_LINE = 1 << 20  # bytes


class GameRecord(NamedTuple):
    game: Game  # with all its moves made
    players: tuple[str, str]
    line: int


@kernel
def _transcribe(games: Array, actions: Array, books: Array, deals: Array) -> tuple[Array, Array]:
    """Play a game through. Gives its deals, and the set of cards that each action moved."""
    game, dealt = games[0], np.zeros((len(actions) + 1, 3), np.int64)
    moved, first = np.zeros(len(actions), np.int64), game.deal
    for i in range(len(actions) + 1):
        row = game.deal - first
        if dealt[row, 0] == 0:
            dealt[row, 0], dealt[row, 1], dealt[row, 2] = game.hand[0], game.hand[1], game.top
        if i < len(actions) and actions[i] != FORFEIT:
            split = actions[i] - FIRST_DISCARD
            moved[i] = thrown_by(game.hand[game.turn], split) if split >= 0 else 1 << actions[i]
            step_stacked(game, actions[i], books[0], deals)
    return dealt[: game.deal - first + 1], moved


@functools.lru_cache(2048)
def _move_text(cards: int) -> str:
    return card_names(cards_in(cards)) or "forfeit"


def record_line(game: Game, players: Sequence[str] = PLAYERS) -> str:
    """A game, finished or not, as one line of a record."""
    return _line(
        game.rewound().records,
        np.array(game.history, np.int64),
        game.rules,
        players,
        game.fixed_deals,
    )


def _line(first: Array, actions: Array, rules: Rules, players: Sequence[str], deals: Array) -> str:
    if first["thrown"].any():
        raise CribError("this game began in the middle of a deal, so it cannot be recorded.")
    dealt, moved = _transcribe(copied(first), actions, rulebook(rules.name), deals)
    dealt = np.concatenate([dealt, deals[len(dealt) :]])
    record = {
        "format": FORMAT,
        "version": VERSION,
        "rules": {"name": rules.name, "target": rules.target},
        "players": list(players),
        "dealer": int(first["dealer"][0]),
        "scores": (rules.target - first["need"][0]).tolist(),
        "seed": str(first["seed"][0]),  # as text, since many JSON readers would round it
        "deals": [
            [card_names(cards_in(a)), card_names(cards_in(b)), NAMES[top]]
            for a, b, top in dealt.tolist()
        ],
        "moves": [_move_text(cards) for cards in moved.tolist()],
    }
    return json.dumps(record, separators=(",", ":")) + "\n"


def record_lines(
    firsts: Array, moves: list[tuple[Array, Array]], rules: Rules, players: Sequence[str]
) -> list[str]:
    """Games that were played in step, from their first states and each step's rows and actions."""
    rows, actions = map(np.concatenate, zip(*moves, strict=True))
    ends = np.bincount(rows, minlength=len(firsts)).cumsum()
    by_game = np.split(actions[rows.argsort(kind="stable")], ends[:-1])
    return [
        _line(firsts[row : row + 1], own, rules, players, NO_DEALS)
        for row, own in enumerate(by_game)
    ]


@kernel
def _replay(games: Array, moved: Array, books: Array, deals: Array, actions: Array) -> int:
    """Turn sets of cards into actions, and make them. Returns how many were legal."""
    game = games[0]
    for i in range(len(moved)):
        if game.turn == NOBODY or game.deal >= len(deals):
            return i
        actions[i] = FORFEIT
        if moved[i] == 0:
            forfeit(game)
            continue
        if is_discarding(game):
            # No split gives the action before the first discard, which lays a card: illegal now.
            actions[i] = FIRST_DISCARD + split_that_throws(game.hand[game.turn], moved[i])
        elif size(moved[i]) == 1:
            actions[i] = lowest(moved[i])
        if actions[i] == FORFEIT or not is_legal(game, actions[i]):
            return i
        step_stacked(game, actions[i], books[0], deals)
    return len(moved)


@functools.lru_cache(2048)
def _moved(text: str) -> int:
    if text == "forfeit":
        return 0
    if not isinstance(text, str) or not (cards := parse_cards(text)):
        raise BadCard(f"{text!r} is not a move.")
    return card_set(cards)


def _read_game(record: Any, line: int) -> GameRecord:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise BadFile("it is not a crib-env game record.")
    if (found := whole_number("version", record["version"], 1, 10**6)) != VERSION:
        raise BadFile(f"it has format version {found!r}, not {VERSION}. Upgrade crib-env.")
    rules = Rules(record["rules"]["name"], record["rules"]["target"])
    first, second = map(str, record.get("players", PLAYERS))
    dealer = whole_number("dealer", record["dealer"], 0, 1)
    opening = Opening.of(rules, dealer, record["scores"], record["deals"])
    seeds = np.array([as_seed(int(record.get("seed", 0)))])
    game = Game.from_records(opening.start(seeds), rules, opening.deals)
    moved = np.array([_moved(move) for move in record["moves"]], np.int64)
    actions = np.empty(len(moved), np.int64)
    made = _replay(game.records, moved, rulebook(rules.name), opening.deals, actions)
    game.history = actions[:made].tolist()
    if made < len(moved):
        move = record["moves"][made]
        try:
            (game.discard if game.starter is None else game.play)(move)
            cause = "the record lacks its deal."
        except CribError as error:
            cause = str(error)
        raise BadFile(f"move {made + 1} ({move}) is illegal: {cause}")
    return GameRecord(game, (first, second), line)


def read_records(path: str | os.PathLike[str]) -> Iterator[GameRecord]:
    """The games in a file, one at a time. A cut-off last line is left out, with a warning."""
    if not Path(path).exists() or Path(path).is_dir():
        raise BadFile(f"there is no file {path}.")
    whole_games = 0
    with Path(path).open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
            where = f"{path}, line {number}"
            if len(line) > MAX_LINE:
                raise BadFile(f"{where}: it is over the limit of {MAX_LINE >> 20} MB.")
            try:
                if not (text := line.decode("utf-8-sig").strip()):
                    continue
                record = json.loads(text)
            except UnicodeDecodeError:
                raise BadFile(f"{where}: it is not UTF-8 text. Save it again as UTF-8.") from None
            except (ValueError, RecursionError) as error:
                unfinished = text.startswith("{") and "Extra data" not in str(error)
                if unfinished and whole_games and not file.read(MAX_LINE).strip():
                    message = f"{where} is cut off. The {whole_games:,} games before it were read."
                    warnings.warn(message, stacklevel=2)
                    return
                raise BadFile(f"{where}: it is cut off, or is not JSON: {error}.") from None
            try:
                game = _read_game(record, number)
            except KeyError as error:
                raise BadFile(f"{where}: the key {error} is missing.") from None
            except (ValueError, TypeError, OverflowError) as error:
                raise BadFile(f"{where}: {error}") from None
            whole_games += 1
            yield game


def read_record(path: str | os.PathLike[str], number: int = 1) -> GameRecord:
    """One game of a file, counted from 1."""
    found, number = 0, whole_number("the game's number", number, 1, 10**12)
    for found, record in enumerate(read_records(path), 1):
        if found == number:
            return record
    raise BadFile(f"{path} has no game {number}: it holds {found:,}.")
