"""A person's game against an agent, saved after every move, for the terminal and the window."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from crib_agents.loading import may_run_code
from crib_agents.storage import write_atomically
from crib_env.agent import Agent, checked_actions
from crib_env.cards import Card
from crib_env.engine.play import cut_for_deal
from crib_env.errors import printable
from crib_env.game import Game
from crib_env.opening import agent_rng
from crib_env.records import record_line
from crib_env.render.scene import Scene, scene_now, scenes
from crib_env.render.text import YOU, cards_label, short_name

PERSON = 0  # the seat


class Sitting:
    def __init__(self, game: Game, opponent: Agent, path: Path) -> None:
        self.game, self.opponent, self.path = game, opponent, path
        self.names = YOU, opponent.name
        self._told = len(game.events) if game.history else 0

    @property
    def cut(self) -> tuple[Card, ...]:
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
        write_atomically(self.path.resolve(), record_line(self.game, self.names).encode())
