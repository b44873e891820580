"""The settings of `crib train selfplay`."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from crib_training.settings import AgentSetting, Layers, Settings, Share, State, Width

if TYPE_CHECKING:
    from crib_training.learner import Learner
    from crib_training.workers import Workers


class SelfPlaySettings(Settings):
    """Self-play by paired rollouts, which trained the champion."""

    method: Literal["selfplay"] = "selfplay"
    deals: int = Field(default=1024, ge=128, le=65_536, multiple_of=2)
    """Played by each thread in a round."""
    updates: int = Field(default=2, ge=1, le=64)
    """Gradient steps in a round, each on its own part of the deals."""
    learning_rate: float = Field(default=6e-3, gt=0)
    """At the start; it falls in a line to zero."""
    weight_decay: Share = 0.2
    """Shrinks each weight by this share of the learning rate."""
    pegging_layers: Layers = Field(default=[256, 128])
    """Hidden layers of the pegging network."""
    discard_layers: Layers = Field(default=[128, 128])
    """Hidden layers of the discard network."""
    traits: Width = 32
    """Learned features of each card or split."""
    splits: int = Field(default=3, ge=2, le=15)
    """How many of a hand's 15 discards are played out."""
    temperature: float = Field(default=0.05, ge=0, le=100)
    """In points: how loosely the agent plays while it learns."""
    exploration: Share = 0.04
    """How often a deal goes on from a random move."""
    bfloat16: bool | Literal["auto"] = "auto"
    """auto uses it where the hardware has instructions for it."""
    start: AgentSetting | None = None
    """A self-play agent to begin from, in place of random weights and the layers above."""
    opponent: AgentSetting | None = None
    """A frozen agent to learn a best response to, in place of self-play."""

    def learner(self, workers: "Workers", saved: State | None = None) -> "Learner":
        from crib_training.selfplay.trainer import SelfPlay

        return SelfPlay(self, workers, saved)
