"""The settings that all trainers share, read from TOML and `name=value` overrides.

A trainer is a folder beside this file, whose `settings.py` holds one subclass of `Settings`.
"""

import importlib
import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import pydantic
from pydantic import Field

from crib_env.engine.jit import Array
from crib_env.errors import BadFile, CribError, one_of, unknown
from crib_env.rules import Rules

if TYPE_CHECKING:
    from crib_training.learner import Learner
    from crib_training.workers import Workers

METHODS = sorted(path.parent.name for path in Path(__file__).parent.glob("*/settings.py"))
MAX_SETTINGS_BYTES = 1 << 16
DEFAULT_MINUTES = 3.0


def _in_words(given: Any) -> str:
    """For the run's files, which can name an object from Python but never hold it."""
    if isinstance(given, str | os.PathLike):
        return str(given)
    name = getattr(given, "name", getattr(given, "__name__", type(given).__name__))
    return f"<from Python: {name}>"


type State = dict[str, Array]  # the arrays of a checkpoint, by name
AgentSetting = Annotated[Any, pydantic.PlainSerializer(_in_words, when_used="unless-none")]
NetworkSetting = AgentSetting  # "file.py:Net", or from Python a class or a module
Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]
Layers = Annotated[list[Width], Field(min_length=1, max_length=8)]


class Settings(pydantic.BaseModel):
    """What every method shares."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    version: ClassVar[int] = 1  # of this method's checkpoints; see `migrate`

    method: str
    minutes: float | None = Field(default=None, gt=0, le=1e6)
    """How long to train. Three minutes, unless this or `steps` is given."""
    steps: int | None = Field(default=None, gt=0, le=10**15)
    """How much to train, up to a whole round: deals for `selfplay`, and otherwise moves."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides the first weights and every deal."""
    rules: str = "standard"
    """The rule set: standard, beginner, pegging-2, pegging-3 or pegging-4."""
    target: int | None = None
    """The score that wins: 121 unless it is given."""
    players: int = 2
    """Two, three, or four in partnerships."""
    threads: int = Field(default=0, ge=0, le=1024)
    """For each process. 0 means all the cores, or one for `ppo`."""
    device: str = "cpu"
    """Where the networks run, such as cuda."""
    checkpoint_seconds: float = Field(default=10, ge=0)
    """The least time between checkpoints. Long runs wait longer, up to five minutes."""
    keep_checkpoints: bool = False
    """Keep the checkpoint and the agent of each point of the curve."""
    curve_steps: int | None = Field(default=None, ge=0)
    """Steps between two points of the curve. 0 measures nothing."""
    curve_opponent: AgentSetting = "greedy"
    """Whom the curve's matches are against."""
    curve_games: int = Field(default=4000, ge=2, le=10**7)
    """In each of those matches."""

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

    def learner(self, workers: Workers, saved: State | None = None) -> Learner:
        """The method's learner, ready for its first round.

        A run that resumes passes the checkpoint's arrays as `saved`, and then calls `restore`
        with them. The learner must not then need the files that it first began from.
        """
        raise NotImplementedError

    @classmethod
    def migrate(
        cls, version: int, values: dict[str, Any], state: State
    ) -> tuple[dict[str, Any], State]:
        """A checkpoint's settings and arrays, brought from `version` to the next.

        A setting that is new, and whose default does as before, needs no new version.
        """
        raise NotImplementedError

    @pydantic.field_validator("steps", "curve_steps", mode="before")
    @classmethod
    def _whole(cls, steps: Any) -> Any:
        """TOML and Python both take 1e6 for a float."""
        return int(steps) if isinstance(steps, float) and steps.is_integer() else steps

    @property
    def game_rules(self) -> Rules:
        return Rules(self.rules, self.target, self.players)

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.game_rules.pegging_only:
            self.refuse_unused("a pegging game's curve is exact", "curve_opponent", "curve_games")
        if self.curve_steps == 0:
            unused = "curve_opponent", "curve_games", "keep_checkpoints"
            self.refuse_unused("curve_steps = 0 measures nothing", *unused)
        if self.minutes and self.steps:
            raise CribError("give minutes or steps, not both.")
        return self

    def refuse_unused(self, reason: str, *names: str) -> None:
        """For a validator: these settings would do nothing, so they must keep their defaults."""
        for name in names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise CribError(f"{name} would have no effect, since {reason}. Leave it out.")

    def in_full(self) -> dict[str, Any]:
        """As plain values, which are equal for two runs that mean the same."""
        rules = self.game_rules
        return self.model_dump() | {"target": None if rules.pegging_only else rules.target}

    def share_done(self, steps: int, seconds: float) -> float:
        return share_done(self.steps, self.minutes, steps, seconds)


def share_done(all_steps: int | None, minutes: float | None, steps: float, seconds: float) -> float:
    return steps / all_steps if all_steps else seconds / 60 / (minutes or DEFAULT_MINUTES)


def settings_class(method: str) -> type[Settings]:
    """The class in the `settings.py` of the method's folder."""
    one_of("training method", method, METHODS)
    module = importlib.import_module(f"crib_training.{method}.settings")
    return next(kind for kind in Settings.__subclasses__() if kind.__module__ == module.__name__)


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
        except ValueError, RecursionError:
            values[name] = text
    return values


def make_settings(method: str, *layers: dict[str, Any]) -> Settings:
    """Checked settings. Each layer overrides those before it."""
    kind = settings_class(method)
    values: dict[str, Any] = {}
    for layer in layers:
        if layer.get("method", method) != method:
            raise CribError(f"those settings are for {layer['method']!r}, not for {method!r}.")
        if layer.get("minutes") is not None or layer.get("steps") is not None:
            values |= {"minutes": None, "steps": None}
        values |= layer
    return kind(**values)
