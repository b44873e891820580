"""A person's game against an agent, saved after every move, for the terminal and the window."""

import itertools
import shlex
from collections.abc import Iterator
from pathlib import Path

from crib_agents.loading import load, may_run_code
from crib_agents.storage import write_atomically
from crib_env.agent import Agent, checked_actions
from crib_env.cards import Card
from crib_env.engine.play import cut_for_deal
from crib_env.errors import BadFile, CribError, printable
from crib_env.game import Game
from crib_env.opening import agent_rng
from crib_env.records import read_records, record_line
from crib_env.render.scene import Scene, scene_now, scenes
from crib_env.render.text import YOU, cards_label, short_name
from crib_env.rules import Rules

PERSON = 0  # the seat
FOLDER = Path("crib-games")


class Sitting:
    def __init__(self, game: Game, opponent: Agent, path: Path) -> None:
        self.game, self.opponent, self.path = game, opponent, path
        self.names = YOU, opponent.name
        self._told = len(game.events) if game.history else 0

    @classmethod
    def begin(
        cls, opponent: str | None, rules: Rules, seed: int | None, path: Path | None
    ) -> "Sitting":
        game, agent = Game(seed, rules=rules), load(opponent or "champion", rules)
        if path is None:
            FOLDER.mkdir(exist_ok=True)
            paths = (FOLDER / f"game-{number}.jsonl" for number in itertools.count(1))
            path = next(each for each in paths if not each.exists())
        path.touch(exist_ok=False)
        sitting = cls(game, agent, path)
        sitting.save()
        return sitting

    @classmethod
    def resume(cls, opponent: str | None, path: Path | None) -> "Sitting":
        """By default, the game that was saved last."""
        saved = (
            [path]
            if path
            else sorted(FOLDER.glob("*.jsonl"), key=lambda each: each.stat().st_mtime)
        )
        if not saved:
            raise CribError(f"there is no saved game in {FOLDER}/.")
        path = saved[-1]
        records = list(itertools.islice(read_records(path), 2))
        if len(records) != 1 or len(path.read_bytes().strip().splitlines()) != 1:
            raise BadFile(f"{path} must hold exactly one game to be resumed.")
        game, (_, played), _ = records[0]
        if game.winner is not None:
            raise CribError(f"the game in {path} is over. See `crib review {path}`.")
        if opponent is None and may_run_code(played):
            raise CribError(f"that game was against {played!r}. Name the agent again to resume it.")
        return cls(game, load(opponent or played, game.rules), path)

    @property
    def cut(self) -> tuple[Card, Card]:
        """The cards that decided the first deal."""
        return cut_for_deal(self.game.records["seed"][0])

    @property
    def cut_in_words(self) -> str:
        own, theirs = (cards_label([card]) for card in self.cut)
        name = short_name(self.opponent.name)
        return f"You cut {own} and {name} cuts {theirs}. The lower card deals."

    @property
    def resume_command(self) -> str:
        named = [self.opponent.name] if may_run_code(self.opponent.name) else []
        return printable(
            shlex.join(["crib", "play", *named, "--resume", "--record", str(self.path)])
        )

    @property
    def scene(self) -> Scene:
        return scene_now(self.game).seen_by(PERSON)

    def unfold(self) -> Iterator[Scene]:
        """Each event that the person has yet to see, up to their next move or the end."""
        while True:
            self.save()
            for scene in list(scenes(self.game))[self._told :]:
                self._told += 1
                yield scene.seen_by(PERSON)
            if self.game.turn in (PERSON, None):
                return
            rng = agent_rng(int(self.game.records["seed"][0]), len(self.game.history))
            self.game.step(
                checked_actions(self.opponent, self.game.view(1 - PERSON).records, rng)[0]
            )

    def save(self) -> None:
        write_atomically(self.path, record_line(self.game, self.names).encode())
