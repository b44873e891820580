"""The agent interface, which the single-seat environments need for their opponents."""

import copy
import functools
import json
import operator
import time
import warnings
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any, Self

import numpy as np

from crib_env.cards import ACTIONS
from crib_env.engine.arrays import take
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal
from crib_env.engine.scoring import rulebook
from crib_env.errors import AgentFailure, CribError
from crib_env.observation import Observer, read_observations
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.view import View, why_illegal


class Agent:
    """A player. Subclasses write `choose`, or else `act`. Neither is given a hidden card."""

    rules = Rules()
    trained_for: Rules | None = None
    busy_with: tuple[float, int | None] = 0.0, None  # since when, and which view, if it says

    def __init__(self, rules: RulesLike = "standard") -> None:
        self.rules = as_rules(rules)

    @functools.cached_property
    def name(self) -> str:
        return type(self).__name__

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """For `act`. Arenas and environments bring their own."""
        return np.random.default_rng()

    @property
    def books(self) -> Array:
        return rulebook(self.rules.name)

    @property
    def may_hang(self) -> bool:
        """Whether it runs a user's code, which an arena should time."""
        return not type(self).choose.__module__.startswith("crib_agents.")

    def under(self, rules: Rules) -> "Agent":
        """This agent, seated under some rules."""
        if rules == self.rules:
            return self
        if self.trained_for not in (None, rules):
            message = f"{self.name} was trained for {self.trained_for}, but is playing {rules}."
            warnings.warn(message, stacklevel=3)
        twin = copy.copy(self)
        twin.rules = rules
        return twin

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        """A legal action for each of an array of views. All chance must come from `rng`."""
        if type(self).act is Agent.act:
            raise NotImplementedError("write `choose` or `act`")
        return FunctionAgent(self, self.rules).choose(views, rng)

    def act(self, observation: Any) -> Any:
        """An action for one observation, or an array of them for a batch.

        Takes the dict or the flat vector, with or without features.
        """
        views, single = self.read(observation)
        actions = self.choose(views, self.rng)
        return int(actions[0]) if single else actions

    def read(self, observation: Any) -> tuple[Array, bool]:
        """The views behind an observation or a batch, and whether it was a single one."""
        if isinstance(observation, Mapping):
            observation = observation.get("observation")
        flat = np.asarray(observation)
        return read_observations(flat[None] if flat.ndim == 1 else flat), flat.ndim == 1

    def close(self) -> None:
        """Release whatever the agent holds, such as a child process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agent {self.name}, {self.rules}>"


class FunctionAgent(Agent):
    """A user's function from observation to action, or an object with such an `act`.

    Its attribute `features = True` asks for features, and `batched = True` for whole batches.
    """

    def __init__(self, policy: Any, rules: RulesLike = "standard", features: bool = False) -> None:
        super().__init__(rules)
        self.function: Callable[[dict[str, Array]], Any] = getattr(policy, "act", policy)
        if not callable(self.function):
            raise CribError(f"{policy!r} is not an agent: it is no function and has no `act`.")
        named = getattr(policy, "name", getattr(policy, "__name__", type(policy).__name__))
        self.name = str(named)
        self.batched = getattr(policy, "batched", False) is True
        self.features = getattr(policy, "features", features) is True

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        observations, masks = Observer(self.rules.name, self.features).observe(views)
        if self.batched:
            return np.asarray(self.function({"observation": observations, "action_mask": masks}))
        actions = np.empty(len(views), np.int64)
        for row, (observation, mask) in enumerate(zip(observations, masks, strict=True)):
            self.busy_with = time.monotonic(), row
            try:
                action = self.function({"observation": observation, "action_mask": mask})
                actions[row] = operator.index(action)
            except (Exception, SystemExit) as error:
                raise AgentFailure(f"raised {error!r}", row) from error
        return actions


@kernel
def first_illegal(games: Array, actions: Array) -> int:
    for row in range(len(games)):
        if not (0 <= actions[row] < ACTIONS and is_legal(games[row], actions[row])):
            return row
    return -1


def checked_actions(agent: Agent, views: Array, rng: np.random.Generator) -> Array:
    """An agent's actions, proved legal, so that they may reach the engine."""
    if not len(views):
        return np.empty(0, np.int64)
    try:
        actions = np.asarray(agent.choose(take(views, np.arange(len(views))), rng))
        if actions.shape != views.shape or actions.dtype.kind not in "iu":
            wanted, given = f"{len(views)} whole numbers", f"{actions.dtype} {actions.shape}"
            raise AgentFailure(f"had to answer with {wanted}, but gave {given}")
        actions = actions.astype(np.int64)
        if (row := first_illegal(views, actions)) >= 0:
            cause = why_illegal(views[row], int(actions[row]))
            raise AgentFailure(f"moved illegally: {cause.removesuffix('.')}", row)
    except AgentFailure as error:
        if error.explained:
            raise
        at = error.row or 0
        where = (
            "Position"
            if error.row is not None or len(views) == 1
            else "First position of the batch"
        )
        position = json.dumps(View(views[at], agent.rules).as_json())
        raise AgentFailure(f"{agent.name} {error}. {where}: {position}", error.row, True) from error
    except (Exception, SystemExit) as error:
        position = json.dumps(View(views[0], agent.rules).as_json())
        message = f"{agent.name} raised {error!r}. First position of the batch: {position}"
        raise AgentFailure(message, explained=True) from error
    return actions
