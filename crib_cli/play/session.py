"""A person's game against agents, saved after every move, for the terminal and the window."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from crib_agents.storage import write_atomically
from crib_cli.play.saved import PERSON
from crib_env.agent import Agent
from crib_env.cards import Card
from crib_env.counting import listed
from crib_env.engine.dealing import cut_for_deal
from crib_env.errors import CribError
from crib_env.game import Game
from crib_env.memory import Memory
from crib_env.opening import agent_rng
from crib_env.records import record_line
from crib_env.render.scene import Scene, scene_now, scenes
from crib_env.render.words import YOU, cards_label, does, rules_in_words, short_name, table_names

_ONLY_GAME = np.zeros(1, np.int64)
_NINETEEN = 19  # no hand scores it, so it is what players say for nothing


class Sitting:
    """`agents` fill the seats after the person's. With `counting`, people count their own hands."""

    def __init__(
        self, game: Game, agents: Sequence[Agent], path: Path, counting: bool = False
    ) -> None:
        self.game, self.agents, self.path, self.counting = game, agents, path, counting
        self.players = [YOU, *(agent.name for agent in agents)]
        self.names = table_names(self.players, PERSON)
        self.counts: list[bool] = []  # whether each of the person's counts was right
        self._seed = int(game.records["seed"][0])
        self._told = len(game.events) if game.history else 0
        self._remind_agents()

    def _remind_agents(self) -> None:
        """An agent with memory is taken through the game so far, and through nothing else."""
        self._memories = dict(enumerate((Memory(agent, 1) for agent in self.agents), PERSON + 1))
        for position, _ in self.game.replay():
            self._note(position)
            mover = self._memories.get(position.turn or PERSON)
            if mover and mover.state is not None:
                self._ask(position)

    def _note(self, game: Game) -> None:
        for memory in self._memories.values():
            memory.note(game.records)

    def _ask(self, game: Game) -> int:
        assert game.turn is not None
        rng, view = agent_rng(self._seed, len(game.history)), game.view(game.turn)
        return int(self._memories[game.turn].actions(view.records, _ONLY_GAME, rng)[0])

    @property
    def introduction(self) -> str:
        """The rules in force, and who is playing."""
        agents = [short_name(name) for name in self.players[1:]]
        if len(agents) == 1:
            return rules_in_words(self.game.rules)
        partner = f", and Partner is {agents[1]}" if "Partner" in self.names else ""
        return f"{rules_in_words(self.game.rules)} Left and Right are {agents[0]}{partner}."

    @property
    def cut(self) -> tuple[Card, ...]:
        """The cards that decided the first deal."""
        return cut_for_deal(self._seed, self.game.rules.players)

    @property
    def cut_in_words(self) -> str:
        cuts = zip(self.names, self.cut, strict=True)
        said = listed([f"{does(name, 'cut')} {cards_label([card])}" for name, card in cuts])
        return f"{said}. The {'lower' if len(self.cut) == 2 else 'lowest'} card deals."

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
            self._note(self.game)
            if self.game.turn in (PERSON, None):
                return
            self.game.step(self._ask(self.game))

    def undo(self) -> str:
        """Take back the person's last move, and all that followed it. Says what was done."""
        own = [before for before, _ in self.game.replay() if before.turn == PERSON]
        if not own:
            raise CribError("you have made no move to take back.")
        self.game.undo(len(own[-1].history))
        self._told = len(self.game.events)
        self._remind_agents()
        return f"Move {len(self.game.history) + 1} is taken back, and the record will say so."

    def switch_counting(self) -> str:
        self.counting = not self.counting
        return "You will count your own hands." if self.counting else "Hands are counted for you."

    def counts_aloud(self, scene: Scene) -> bool:
        """Whether the person is to count what is being shown."""
        return self.counting and scene.showing is not None and scene.showing.seat == PERSON

    def correct(self, scene: Scene, claimed: int) -> str:
        """The answer to the person's count. The true count is what is pegged."""
        assert scene.counted
        missed = scene.counted.points - (0 if claimed == _NINETEEN else claimed)
        self.counts.append(not missed)
        if not missed:
            return "Right!"
        return (
            f"Not {claimed}: you missed {missed}."
            if missed > 0
            else f"{claimed} is {-missed} too many."
        )

    def save(self) -> None:
        line = record_line(self.game, self.players, person=PERSON)
        write_atomically(self.path.resolve(), line.encode())
