"""Reading a record, by making its moves on the engine."""

import functools
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import card_names, card_set, cards_in
from crib_env.engine.dealing import deal_if_due, stack_deck
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import action_moving, forfeit, is_legal, move
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NOBODY
from crib_env.errors import BadCard, BadFile, CribError, whole_number
from crib_env.game import FORFEIT, Game, Undone
from crib_env.notation import parse_cards
from crib_env.opening import Opening, as_seed
from crib_env.records.writing import FORMAT, VERSION, seat_names
from crib_env.rules import Rules

MAX_LINE = 1 << 20  # bytes


class _Parts(NamedTuple):
    game: Game
    players: tuple[str, ...]
    line: int


class GameRecord(_Parts):
    """One line of a record. It unpacks as `game, players, line`.

    Attributes:
        game: With all its moves made.
        players: The name in each seat.
        line: Its line in the file, from 1.
        person: The seat in which a person played, if the record says.
    """

    person: int | None = None


@kernel
def _replay(
    games: Array, moved: Array, books: Array, deals: Array, seeded: bool, actions: Array
) -> int:
    """Turn sets of cards into actions, and make them. Returns how many were legal."""
    game = games[0]
    for i in range(len(moved)):
        if game.turn == NOBODY or game.deal >= len(deals):
            return i
        if moved[i] == 0:
            actions[i] = FORFEIT
            forfeit(game)
            continue
        actions[i] = action_moving(game, moved[i])
        if not is_legal(game, actions[i]):
            return i
        move(game, actions[i], books[0])
        if seeded or game.deal + 1 < len(deals):
            deal_if_due(game)
            stack_deck(game, deals)
    return len(moved)


@functools.lru_cache(2048)
def _moved(text: str) -> int:
    if text == "forfeit":
        return 0
    if not isinstance(text, str) or not (cards := parse_cards(text)):
        raise BadCard(f"{text!r} is not a move.")
    return card_set(cards)


def _listed(record: dict[str, Any], key: str, kind: type) -> list[Any]:
    found = record[key]
    if not isinstance(found, list) or not all(isinstance(each, kind) for each in found):
        raise BadFile(f"{key} must be a list of {'texts' if kind is str else 'objects'}.")
    return found


def _make_moves(game: Game, moves: list[str], seeded: bool) -> None:
    moved, actions = np.array(list(map(_moved, moves)), np.int64), np.empty(len(moves), np.int64)
    books = rulebook(game.rules.name)
    made = _replay(game.records, moved, books, game.fixed_deals, seeded, actions)
    game.history = actions[:made].tolist()
    if made == len(moves):
        return
    cause = "the record lacks its deal."
    if not game.awaits_deal and game.records["deal"][0] < len(game.fixed_deals):
        try:
            (game.discard if game.discarding else game.play)(card_names(cards_in(moved[made])))
        except CribError as error:
            cause = str(error)
    raise BadFile(f"move {made + 1} ({moves[made]}) is illegal: {cause}")


def _read_game(record: Any, line: int) -> GameRecord:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise BadFile("it is not a crib-env game record.")
    if (found := whole_number("version", record["version"], 1, 10**6)) > VERSION:
        raise BadFile(f"it has format version {found}, and {VERSION} is known. Upgrade crib-env.")
    rules = Rules.from_json(record["rules"])
    dealer = whole_number("dealer", record["dealer"], 0, rules.players - 1)
    opening = Opening.of(rules, dealer, record["scores"], record["deals"])
    seed = record.get("seed")
    if seed is None and not len(opening.deals):
        raise BadFile("it has neither a deal nor a seed.")
    seeds = np.array([as_seed(int(seed) if isinstance(seed, str) else seed or 0)])
    game = Game.from_records(opening.start(seeds), rules, opening.deals)
    _make_moves(game, _listed(record, "moves", str), seed is not None)
    game.undone = tuple(
        Undone(whole_number("a move", each["move"], 1, MAX_LINE), cards_in(_moved(each["cards"])))
        for each in (_listed(record, "undone", dict) if "undone" in record else ())
    )
    read = GameRecord(game, seat_names(record.get("players"), rules), line)
    if record.get("person") is not None:
        read.person = whole_number("person", record["person"], 0, rules.players - 1)
    return read


def _is_cut_off(line: str, error: Exception) -> bool:
    """Whether a line that is no JSON is sound as far as it goes, and is not whole with a typo."""
    text = line.strip()
    looks_whole = text.endswith("}") and '"moves"' in text
    if looks_whole or not isinstance(error, json.JSONDecodeError) or not text.startswith("{"):
        return False
    if error.pos >= len(text):  # a writer that got as far as the newline left out a bracket
        return not (line.endswith("\n") and text.endswith("]"))
    in_an_escape = "escape" in error.msg and error.pos >= len(text) - len("u0000")
    return error.msg.startswith("Unterminated") or in_an_escape


def read_records(path: str | os.PathLike[str]) -> Iterator[GameRecord]:
    """The games in a file, one at a time.

    A last line that is cut off is left out, with a warning. Any other fault, and a file with no
    game, is a `BadFile`.
    """
    if not Path(path).exists() or Path(path).is_dir():
        raise BadFile(f"there is no file {path}.")
    whole_games = 0
    with Path(path).open("rb") as file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
            where = f"{path}, line {number}"
            if len(raw) > MAX_LINE:
                raise BadFile(f"{where}: it is over the limit of {MAX_LINE >> 20} MB.")
            try:
                if not (line := raw.decode("utf-8-sig")).strip():
                    continue
                record = json.loads(line.strip())
            except UnicodeDecodeError:
                raise BadFile(f"{where}: it is not UTF-8 text. Save it again as UTF-8.") from None
            except (ValueError, RecursionError) as error:
                if not _is_cut_off(line, error):
                    raise BadFile(f"{where}: it is not JSON: {error}.") from None
                if not whole_games or file.read(MAX_LINE).strip():
                    raise BadFile(f"{where}: it is cut off.") from None
                message = f"{where} is cut off. The {whole_games:,} games before it were read."
                warnings.warn(message, stacklevel=2)
                return
            try:
                game = _read_game(record, number)
            except KeyError as error:
                raise BadFile(f"{where}: the key {error} is missing.") from None
            except (ValueError, TypeError, OverflowError) as error:
                raise BadFile(f"{where}: {error}") from None
            whole_games += 1
            yield game
    if not whole_games:
        raise BadFile(f"{path} is empty: it holds no game.")


def read_record(path: str | os.PathLike[str], number: int = 1) -> GameRecord:
    """One game of a file, counted from 1."""
    found, number = 0, whole_number("the game's number", number, 1, 10**12)
    for found, record in enumerate(read_records(path), 1):
        if found == number:
            return record
    raise BadFile(f"{path} has no game {number}: it holds {found:,}.")
