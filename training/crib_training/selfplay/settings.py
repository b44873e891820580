"""The settings of `crib train selfplay`."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from crib_env.errors import CribError
from crib_training.settings import (
    AgentSetting,
    Layers,
    NetworkSetting,
    Settings,
    Share,
    State,
    Width,
)

if TYPE_CHECKING:
    from crib_training.learner import Learner
    from crib_training.workers import Workers

MOST_DEALS_AN_UPDATE = 1 << 18


class SelfPlaySettings(Settings):
    """Self-play by paired rollouts, which trained the champion."""

    version: ClassVar[int] = 2

    method: Literal["selfplay"] = "selfplay"
    network: NetworkSetting | None = None
    """Your own network, as `file.py:Net`, to give the values in place of the two built-in ones."""
    deals: int = Field(default=1024, ge=128, le=1 << 24, multiple_of=2)
    """Played by each thread in a round."""
    discards_studied: float = Field(default=0.15, gt=0, le=1)
    """The share of the deals whose discard is learned from. Every pegging decision is."""
    updates: int = Field(default=2, ge=1, le=256)
    """Gradient steps in a round, each on its own part of the deals."""
    learning_rate: float = Field(default=6e-3, gt=0)
    """At the start; it falls in a line to zero."""
    weight_decay: Share = 0.2
    """Shrinks each weight by this share of the learning rate."""
    pegging_layers: Layers = Field(default=[256, 128])
    """Hidden layers of the pegging network."""
    discard_layers: Layers = Field(default=[128, 128])
    """Hidden layers of the discard network."""
    reply_layers: Layers = Field(default=[128, 128])
    """Hidden layers of the network that predicts the opponent's cards."""
    traits: Width = 32
    """Learned features of each card or split."""
    stages: int = Field(default=1, ge=1, le=7)
    """Sets of pegging layers, used by the cards laid so far. More suit only very long runs."""
    blueprint: bool = False
    """First solve the pegging, in half a minute and 3 GB, and learn only how to correct that."""
    splits: int = Field(default=4, ge=2, le=15)
    """How many of a hand's 15 discards are looked at."""
    temperature: float = Field(default=0.1, ge=0, le=100)
    """In points: the agent mixes among cards this close to the best, while it learns and after."""
    exploration: Share = 0.15
    """How often a seat makes one move of a deal that is not its best."""
    bfloat16: bool | Literal["auto"] = "auto"
    """auto uses it where the hardware is faster at it."""
    start: AgentSetting | None = None
    """A self-play agent to begin from, in place of random weights and the layers above."""
    opponent: AgentSetting | None = None
    """A frozen agent to learn a best response to, in place of self-play."""

    @model_validator(mode="after")
    def _check_selfplay(self) -> Self:
        self.game_rules.require_two_players("selfplay")
        if self.game_rules.pegging_only:
            raise CribError("selfplay needs the whole game. For a pegging game, train mmd or ppo.")
        if not 2 <= self.deals // self.updates <= MOST_DEALS_AN_UPDATE:
            raise CribError(f"each update must have from 2 to {MOST_DEALS_AN_UPDATE:,} deals.")
        shape = "pegging_layers", "discard_layers", "traits", "stages", "blueprint"
        if self.network is not None:
            self.refuse_unused("the network is your own", "start", *shape)
        if self.start is not None:
            self.refuse_unused("the agent in `start` has its own layers", *shape)
        return self

    @classmethod
    def migrate(
        cls, version: int, values: dict[str, Any], state: State
    ) -> tuple[dict[str, Any], State]:
        """Version 1 had fewer inputs. Its run goes on with a new reply network."""
        from crib_agents.neural.value_network import upgraded
        from crib_training.learner import saved_weights
        from crib_training.selfplay.model import new_reply_network

        by_kind: dict[str, State] = {}
        for key, array in state.items():
            kind, _, name = key.partition("/")
            by_kind.setdefault(kind, {})[name] = array
        wider = {
            f"{kind}/{name}": array
            for kind, arrays in by_kind.items()
            for name, array in upgraded(arrays, saved_weights(state)).items()
        }
        replies = new_reply_network(cls.model_fields["reply_layers"].default, values["seed"])
        wider |= {f"weight/{name}": array for name, array in replies.items()}
        ignored = ("pegging_layers", "discard_layers", "traits") if values.get("start") else ()
        return {name: value for name, value in values.items() if name not in ignored}, wider

    def learner(self, workers: Workers, saved: State | None = None) -> Learner:
        from crib_training.selfplay.trainer import SelfPlay

        return SelfPlay(self, workers, saved)
