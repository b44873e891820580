"""The files that a person's games are saved in. Only one `crib play` may have each."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import filelock

from crib_env.errors import BadFile, CribError
from crib_env.records import GameRecord, read_records
from crib_env.render.words import YOU

FOLDER = Path("crib-games")
PERSON = 0  # the seat


def new_file(path: Path | None) -> Path:
    """An empty file that did not exist before; by default the next in the folder of games."""
    if path:
        path.touch(exist_ok=False)
        return path
    FOLDER.mkdir(exist_ok=True)
    number = 1
    while True:
        with contextlib.suppress(FileExistsError):
            return new_file(FOLDER / f"game-{number}.jsonl")
        number += 1


def latest_file() -> Path:
    if not (saved := list(FOLDER.glob("*.jsonl"))):
        raise CribError(f"there is no saved game in {FOLDER}/.")
    return max(saved, key=lambda path: path.stat().st_mtime_ns)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise BadFile(f"there is no file {path}.")
    real = path.resolve()
    beside = real.with_name(f".{real.name}.lock")  # since each save replaces the file itself
    try:
        lock = filelock.FileLock(beside).acquire(blocking=False)
    except filelock.Timeout:
        raise CribError(f"{path} is open in another `crib play`. Quit that one first.") from None
    with lock:
        yield
        with contextlib.suppress(OSError):  # Windows deletes no open file, but filelock does there
            beside.unlink()


def unfinished_game(path: Path) -> GameRecord:
    records = list(itertools.islice(read_records(path), 2))
    if len(records) != 1 or len(path.read_bytes().strip().splitlines()) != 1:
        raise BadFile(f"{path} must hold exactly one game to be resumed.")
    records[0].game.deal_on()
    if records[0].game.turn is None:
        raise CribError(f"the game in {path} is over. See `crib replay {path}`.")
    if person_in(records[0]) not in (None, PERSON):
        raise CribError(
            f"the person in {path} is not in seat {PERSON}, where `crib play` seats you."
        )
    return records[0]


def person_in(record: GameRecord) -> int | None:
    """The seat that a person played. The first release's records show it only by its name."""
    if record.person is None and YOU in record.players:
        return record.players.index(YOU)
    return record.person
