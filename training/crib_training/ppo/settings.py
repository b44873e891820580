"""The settings of `crib train ppo`."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import pydantic
from pydantic import Field

from crib_env.errors import CribError
from crib_training.settings import AgentSetting, Layers, NetworkSetting, Settings, Share, State

if TYPE_CHECKING:
    from crib_training.learner import Learner
    from crib_training.workers import Workers

MAX_ROUND = 1 << 20  # moves held at once
SELF = "self"  # in place of an opponent or a partner


class PPOSettings(Settings):
    """MaskablePPO for one seat, against fixed opponents or its earlier selves."""

    version: ClassVar[int] = 2

    method: Literal["ppo"] = "ppo"
    network: NetworkSetting | None = None
    """Your own policy network, as `file.py:Net`, in place of the built-in one."""
    opponents: list[AgentSetting] = Field(default=["greedy"], min_length=1, max_length=64)
    """Each game is against one of these. `self` is a pool of the learner's earlier selves."""
    partner: AgentSetting = SELF
    """With four players, the seat opposite. `self` is the learner as each round begins."""
    pool_size: int = Field(default=4, ge=1, le=64)
    """How many earlier selves are kept."""
    pool_rounds: int = Field(default=20, ge=1)
    """Rounds between two additions to the pool."""
    reward: Literal["points", "margin", "win", "game_points"] = "margin"
    """As in the environments."""
    reward_scale: float = Field(default=0.2, gt=0)
    """Multiplies the rewards."""
    episode: Literal["game", "deal"] = "game"
    """As in the environments."""
    envs: int = Field(default=512, ge=1, le=65_536)
    """Games played side by side."""
    rollout: int = Field(default=32, ge=2, le=1024)
    """Moves in each game in a round."""
    batch_size: int = Field(default=1024, ge=2)
    """The most moves in a gradient step."""
    epochs: int = Field(default=2, ge=1, le=100)
    """Passes over each round's moves."""
    learning_rate: float = Field(default=3e-3, gt=0)
    """At the start; it falls in a line to zero."""
    gamma: Share = 0.95
    """The discount."""
    gae_lambda: Share = 0.6
    """Of generalised advantage estimation."""
    entropy: Share = 0.01
    """The weight of the entropy bonus."""
    layers: Layers = Field(default=[128, 64])
    """Hidden layers of the critic, and of the built-in policy."""

    @pydantic.field_validator("opponents", mode="before")
    @classmethod
    def _one_or_many(cls, opponents: Any) -> list[Any]:
        return list(opponents) if isinstance(opponents, list | tuple) else [opponents]

    @pydantic.model_validator(mode="after")
    def _check_round(self) -> Self:
        if self.envs * self.rollout > MAX_ROUND:
            raise CribError(f"envs times rollout may be at most {MAX_ROUND:,}.")
        if not self.meets_itself:
            self.refuse_unused("`self` is not among the opponents", "pool_size", "pool_rounds")
        if not self.has_partner:
            self.refuse_unused("only four players have partners", "partner")
        return self

    @property
    def has_partner(self) -> bool:
        return self.players > self.game_rules.sides

    @property
    def meets_itself(self) -> bool:
        return SELF in self.opponents

    @classmethod
    def migrate(
        cls, version: int, values: dict[str, Any], state: State
    ) -> tuple[dict[str, Any], State]:
        """Version 1 took the pool's settings even where it had no pool."""
        unused = () if SELF in values["opponents"] else ("pool_size", "pool_rounds")
        return {name: value for name, value in values.items() if name not in unused}, state

    def learner(self, workers: Workers, saved: State | None = None) -> Learner:
        from crib_training.ppo.trainer import PPO

        return PPO(self, workers)
