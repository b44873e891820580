"""Training settings: one typed class for each method, read from TOML and `name=value` overrides."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from crib_env.errors import BadFile, CribError, one_of, unknown
from crib_env.rules import Rules

MAX_SETTINGS_BYTES = 1 << 16
MAX_ROUND = 1 << 20  # moves that PPO holds at once
DEFAULT_MINUTES = 3.0

Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]
Layers = Annotated[list[Width], Field(min_length=1, max_length=8)]


class Settings(pydantic.BaseModel):
    """What every method shares."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    method: str
    minutes: float | None = Field(default=None, gt=0, le=1e6)
    """How long to train. Three minutes, unless this or `steps` is given."""
    steps: int | None = Field(default=None, gt=0, le=10**15)
    """How much to train: deals for self-play, the learner's moves for PPO."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides the first weights and every deal."""
    rules: str = "standard"
    """The rule set: standard or beginner."""
    target: int = 121
    """The score that wins."""
    threads: int = Field(default=0, ge=0, le=1024)
    """For each process. 0 means all the cores for self-play, and one for PPO."""
    device: str = "cpu"
    """Where the networks run, such as cuda."""
    checkpoint_seconds: float = Field(default=10, ge=0)
    """The least time between checkpoints. Long runs wait longer, up to five minutes."""

    def __init__(self, /, **values: Any) -> None:
        for name in values.keys() - type(self).model_fields:
            raise unknown("setting", name, type(self).model_fields)
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            if not fault["loc"]:
                raise CribError(fault["msg"].removeprefix("Value error, ")) from None
            name = str(fault["loc"][0])
            raise CribError(f"{name} cannot be {values.get(name)!r}. {fault['msg']}.") from None

    @property
    def game_rules(self) -> Rules:
        return Rules(self.rules, self.target)

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        Rules(self.rules, self.target)
        if self.minutes and self.steps:
            raise CribError("give minutes or steps, not both.")
        return self

    def share_done(self, steps: int, seconds: float) -> float:
        if self.steps:
            return steps / self.steps
        return seconds / 60 / (self.minutes or DEFAULT_MINUTES)


class SelfPlaySettings(Settings):
    method: Literal["selfplay"] = "selfplay"
    deals: int = Field(default=1024, ge=128, le=65_536, multiple_of=2)
    """Played by each thread in a round."""
    updates: int = Field(default=2, ge=1, le=64)
    """Gradient steps in a round, each on its own part of the deals."""
    learning_rate: float = Field(default=6e-3, gt=0)
    """At the start; it falls in a line to zero."""
    weight_decay: Share = 0.2
    """Shrinks each weight by this share of the learning rate."""
    pegging_layers: Layers = [256, 128]
    """Hidden layers of the pegging network."""
    discard_layers: Layers = [128, 128]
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
    start: str | None = None
    """A self-play agent to begin from, in place of random weights and the layers above."""
    opponent: str | None = None
    """A frozen agent to learn a best response to, in place of self-play."""


class PPOSettings(Settings):
    method: Literal["ppo"] = "ppo"
    opponents: list[str] = Field(default=["greedy"], min_length=1, max_length=64)
    """Each game is against one of these. `self` is a pool of the learner's earlier selves."""
    pool_size: int = Field(default=4, ge=1, le=64)
    """How many earlier selves are kept."""
    pool_rounds: int = Field(default=20, ge=1)
    """Rounds between two additions to the pool."""
    reward: Literal["points", "margin", "win"] = "margin"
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
    """Moves in a gradient step."""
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
    layers: Layers = [128, 64]
    """Hidden layers of the policy, and of the critic."""

    @pydantic.model_validator(mode="after")
    def _check_round(self) -> Self:
        if self.envs * self.rollout > MAX_ROUND:
            raise CribError(f"envs times rollout may be at most {MAX_ROUND:,}.")
        return self


METHODS: dict[str, type[Settings]] = {"selfplay": SelfPlaySettings, "ppo": PPOSettings}


def read_toml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_SETTINGS_BYTES + 1)
    if len(content) > MAX_SETTINGS_BYTES:
        raise BadFile(f"{path} is over the {MAX_SETTINGS_BYTES >> 10} KB limit for settings.")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadFile(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{path} is not valid TOML: {error}.") from None
    if not values:
        raise BadFile(f"{path} holds no settings.")
    return values


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """`name=value` pairs. A value is TOML, or else plain text."""
    values = {}
    for override in overrides:
        name, equals, text = (part.strip() for part in override.partition("="))
        if not equals:
            raise CribError(f"write a setting as name=value, not {override!r}.")
        try:
            values[name] = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            values[name] = text
    return values


def make_settings(method: str, *layers: dict[str, Any]) -> Settings:
    """Checked settings. Each layer overrides those before it."""
    one_of("training method", method, METHODS)
    values: dict[str, Any] = {}
    for layer in layers:
        if layer.get("method", method) != method:
            raise CribError(f"those settings are for {layer['method']!r}, not for {method!r}.")
        if layer.get("minutes") is not None or layer.get("steps") is not None:
            values |= {"minutes": None, "steps": None}
        values |= layer
    if isinstance(values.get("opponents"), str):
        values["opponents"] = [values["opponents"]]
    return METHODS[method](**values)
