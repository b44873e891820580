"""The settings of `crib train mmd`."""

from typing import TYPE_CHECKING, Literal, Self

import pydantic
from pydantic import Field

from crib_env.errors import CribError
from crib_training.settings import AgentSetting, Layers, NetworkSetting, Settings, Share, State

if TYPE_CHECKING:
    from crib_training.learner import Learner
    from crib_training.workers import Workers

MAX_ROUND = 1 << 21  # moves that each worker holds at once


class MMDSettings(Settings):
    """Self-play for every seat by magnetic mirror descent, which with `magnet=0` is plain PPO."""

    method: Literal["mmd"] = "mmd"
    network: NetworkSetting | None = None
    """Your own policy network, as `file.py:Net`, in place of the built-in one."""
    opponent: AgentSetting | None = None
    """A frozen agent that takes the other sides in some of the games."""
    opponent_share: float = Field(default=1.0, gt=0, le=1)
    """The share of the games that it plays in. The rest are self-play."""
    reward: Literal["points", "margin", "win", "game_points"] | None = None
    """As in the environments. By default `win`, or `margin` in a pegging game."""
    envs: int = Field(default=2048, ge=1, le=65_536)
    """Games that each thread plays side by side."""
    rollout: int = Field(default=48, ge=8, le=4096)
    """Moves in each game in a round."""
    updates: int = Field(default=8, ge=1, le=4096)
    """Gradient steps in a pass, each on its own part of the round."""
    epochs: int = Field(default=1, ge=1, le=100)
    """Passes over each round's moves."""
    sure_share: float = Field(default=0.15, ge=0.01, le=1)
    """The share of the surest moves that it learns from, weighted to match. 1 takes every move."""
    learning_rate: float = Field(default=3e-3, gt=0)
    """At the start; it falls in a line to zero."""
    weight_decay: Share = 0.1
    """Shrinks the built-in networks' hidden layers by this share of their learning rate."""
    magnet: float = Field(default=0.2, ge=0, le=100)
    """In points: the pull towards uniform play, at the start. 0 turns the regulariser off."""
    magnet_end: float = Field(default=0.2, gt=0, le=1)
    """The share of that pull which is left at the end. It falls geometrically."""
    proximity: float = Field(default=4.0, ge=0, le=1000)
    """The pull towards the last round's policy, as a multiple of the magnet's."""
    sharpness: float = Field(default=1.0, ge=1, le=1000)
    """Multiplies the saved agent's logits, so that it mixes less than it did to explore."""
    clip: float = Field(default=0.2, gt=0)
    """PPO's limit on the change in a move's probability."""
    gamma: Share = 1.0
    """The discount."""
    gae_lambda: Share = 0.9
    """Of generalised advantage estimation, within a deal."""
    pegging_layers: Layers = Field(default=[128, 96])
    """Hidden layers of the built-in pegging network."""
    discard_layers: Layers = Field(default=[64, 64])
    """Hidden layers of the built-in discard network."""
    critic_layers: Layers = Field(default=[64, 32])
    """Hidden layers of the critic."""
    bfloat16: bool | Literal["auto"] = "auto"
    """auto uses it for the built-in networks, where the hardware is faster at it."""

    @pydantic.model_validator(mode="after")
    def _check_mmd(self) -> Self:
        if self.envs * self.rollout > MAX_ROUND:
            raise CribError(f"envs times rollout may be at most {MAX_ROUND:,}.")
        if self.network is not None:
            self.refuse_unused(
                "the network is your own", "pegging_layers", "discard_layers", "sharpness"
            )
        if self.game_rules.pegging_only:
            self.refuse_unused("a pegging game has no discards", "discard_layers")
        if self.opponent is None:
            self.refuse_unused("there is no opponent", "opponent_share")
        if self.magnet == 0:
            self.refuse_unused("magnet is 0", "magnet_end", "proximity")
        return self

    def learner(self, workers: Workers, saved: State | None = None) -> Learner:
        from crib_training.mmd.trainer import MMD

        return MMD(self, workers)
