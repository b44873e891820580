"""The agent interface, and a user's function or object as an agent."""

import copy
import functools
import operator
import warnings
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any, Self

import numpy as np

from crib_env.answers import draw_actions, one_hot, one_row, sound
from crib_env.asking import ask_actions, ask_probabilities
from crib_env.engine.jit import Array
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import game_dtype
from crib_env.errors import AgentFailure, CribError
from crib_env.observation import Observer, read_observations
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.user_code import (
    State,
    as_array,
    call_policy,
    separate_copy,
)
from crib_env.view import View


class CannotPlay(CribError):
    """An agent was seated at a game that is not its own."""


class Agent:
    """A player, which is never given a hidden card.

    A subclass writes `choose` or `view_probabilities`, which take an array of views, or else
    `act` or `probabilities`, which take an observation. The others follow from it.
    """

    rules = Rules()
    trained_for: Rules | None = None
    last_deal = False  # whether it reads what the last deal showed
    last: Array | None = None  # if so, those flags for the views that it is being asked about
    may_hang = True  # it runs a user's code, so arenas time it, seed it and copy it
    fingerprint: str | None = None  # from `load`: it changes if the file behind a name does
    remake: Callable[[Rules], Agent] | None = None  # for a name with other weights by the rules

    def __init__(self, rules: RulesLike = "standard") -> None:
        self.rules = as_rules(rules)

    @functools.cached_property
    def name(self) -> str:
        return type(self).__name__

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """For `act`. Arenas and environments bring their own."""
        return np.random.default_rng()

    @functools.cached_property
    def states_probabilities(self) -> bool:
        """If not, its probabilities are only the move that it made when asked, which may vary."""
        return self.writes("view_probabilities") or self.writes("probabilities")

    @property
    def books(self) -> Array:
        return rulebook(self.rules.name)

    def writes(self, method: str) -> bool:
        """Whether its class has its own version of one of these methods."""
        return getattr(type(self), method) is not getattr(Agent, method)

    def why_not(self, rules: Rules) -> str | None:
        """The reason that it cannot play by these rules, if there is one."""
        own = self.trained_for
        if own and (own.players, own.pegging_only) != (rules.players, rules.pegging_only):
            return f"it was trained for {own}"
        return None

    def under(self, rules: Rules) -> Agent:
        """This agent, seated under some rules. It refuses those that it cannot play."""
        if self.remake and not _alike(rules, self.rules):
            remade = self.remake(rules)
            remade.name, remade.rng = self.name, self.rng
            return remade
        if reason := self.why_not(rules):
            raise CannotPlay(f"{self.name} cannot play {rules}: {reason}.")
        if rules == self.rules:
            return self
        learned = self.trained_for
        if learned and not (_alike(rules, learned) and rules.target <= learned.target):
            message = f"{self.name} was trained for {learned}, but is playing {rules}."
            warnings.warn(message, stacklevel=3)
        twin = copy.copy(self)
        twin.rules = rules
        return twin

    def separate(self) -> Agent:
        """The same player, sharing nothing with this one in which it could remember cards."""
        return separate_copy(self) if self.may_hang else self

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        """A legal action for each of an array of views. All chance must come from `rng`."""
        if self.writes("view_probabilities") and not self.writes("act"):
            return sample(sound(views, self.view_probabilities(views)), rng)
        return FunctionAgent(self, self.rules).choose(views, rng)

    def view_probabilities(self, views: Array) -> Array:
        """(N, 67): the chance of each action in each view. By default, 1 for the one chosen."""
        if self.writes("probabilities"):
            return FunctionAgent(self, self.rules).view_probabilities(views)
        return one_hot(views, self.choose(views, self.rng))

    def initial_state(self, games: int) -> State:
        """What an agent with memory knows as so many games begin. The first axis is the games."""
        return None

    def choose_with(self, views: Array, state: State, rng: np.random.Generator) -> Any:
        """As `choose`, for an agent with memory: the actions, and the games' new state."""
        return FunctionAgent(self, self.rules).choose_with(views, state, rng)

    def probabilities_with(self, views: Array, state: State) -> Any:
        """As `view_probabilities`, for an agent with memory, and with the games' new state."""
        if self.writes("probabilities"):
            return FunctionAgent(self, self.rules).probabilities_with(views, state)
        actions, state = self.choose_with(views, state, self.rng)
        return one_hot(views, actions), state

    def act(self, observation: Any, state: State = None) -> Any:
        """An action for one observation or `View`, or an array of them for a batch.

        Takes the dict or the flat vector, with or without features. An agent with memory also
        takes a state, as from `initial_state`, and returns the new one after the action.
        """
        agent = self._seated_for(observation)
        views, single = agent.read(observation)
        if state is None:
            actions = agent.choose(views, self.rng)
        else:
            actions, state = agent.choose_with(views, state, self.rng)
        answer = int(actions[0]) if single else actions
        return answer if state is None else (answer, state)

    def probabilities(self, observation: Any, state: State = None) -> Any:
        """The chance of each action: (67,), or (N, 67) for a batch. Otherwise as `act`."""
        agent = self._seated_for(observation)
        views, single = agent.read(observation)
        chances, state = ask_probabilities(agent, views, state)
        answer = chances[0] if single else chances
        return answer if state is None else (answer, state)

    def _seated_for(self, observation: Any) -> Agent:
        """A view knows its rules, and an observation may hold the last deal."""
        if views := _as_views(observation):
            return self.under(views[0].rules).shown(None)
        if not self.last_deal:
            return self
        flat = np.atleast_2d(_vectors(observation))
        sizes = [Observer(self.rules, features, last_deal=True).size for features in (False, True)]
        if flat.shape[-1] not in sizes:
            return self.shown(None)
        return self.shown(flat[:, Observer(self.rules, False).size - sizes[0] :].astype(np.int8))

    def shown(self, last: Array | None) -> Agent:
        """This agent, for one call, with the last deal's flags if it reads them."""
        if not self.last_deal:
            return self
        if last is None:
            raise CribError(f"{self.name} reads the last deal, which it is not shown here.")
        twin = copy.copy(self)
        twin.last = last
        return twin

    def read(self, observation: Any) -> tuple[Array, bool]:
        """The views behind an observation, a `View` or a batch, and whether it was a single one."""
        if views := _as_views(observation):
            for view in views:
                if not _alike(view.rules, self.rules):
                    raise CribError(f"{self.name} plays {self.rules}, and not {view.rules}.")
                if not view.to_move:
                    raise CribError("cannot act on that view: it is not that seat's turn.")
            raw = bytearray().join(view.key for view in views)
            return np.frombuffer(raw, game_dtype(self.rules)), isinstance(observation, View)
        flat = _vectors(observation)
        return read_observations(flat[None] if flat.ndim == 1 else flat, self.rules), flat.ndim == 1

    def close(self) -> None:
        """Release whatever the agent holds, such as a child process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agent {self.name}, {self.rules}>"


def _alike(rules: Rules, other: Rules) -> bool:
    """Whether they differ in nothing but the target."""
    return (rules.name, rules.players) == (other.name, other.players)


def _vectors(observation: Any) -> Array:
    return as_array(
        observation.get("observation") if isinstance(observation, Mapping) else observation
    )


def _as_views(observation: Any) -> list[View]:
    views = observation if isinstance(observation, list | tuple) else [observation]
    return list(views) if all(isinstance(each, View) for each in views) else []


class FunctionAgent(Agent):
    """A user's function from observation to action, or an object with `act` or `probabilities`.

    Its attributes `features` and `last_deal` ask for those parts of the observation, and `batched`
    for whole batches. With `initial_state`, it has memory.
    """

    def __init__(
        self,
        policy: Any,
        rules: RulesLike = "standard",
        features: bool = False,
        last_deal: bool = False,
    ) -> None:
        super().__init__(rules)
        self.policy = policy
        named = getattr(policy, "name", getattr(policy, "__name__", type(policy).__name__))
        self.name = str(named)
        self.batched = getattr(policy, "batched", False) is True
        self.features = getattr(policy, "features", features) is True
        self.last_deal = getattr(policy, "last_deal", last_deal) is True
        self.last = policy.last if isinstance(policy, Agent) else None
        self.states_probabilities = self._has("probabilities")
        if not (self._has("act") or self.states_probabilities or callable(policy)):
            wanted = "`choose`, `act`" if isinstance(policy, Agent) else "`act`"
            raise CribError(f"{policy!r} is not an agent: it has no {wanted} or `probabilities`.")

    def _has(self, method: str) -> bool:
        if isinstance(self.policy, Agent):
            return self.policy.writes(method)
        return callable(getattr(self.policy, method, None))

    def separate(self) -> Agent:
        twin = copy.copy(self)
        twin.policy = separate_copy(self.policy)
        return twin

    def initial_state(self, games: int) -> State:
        return self.policy.initial_state(games) if self._has("initial_state") else None

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions: Array = self.choose_with(views, None, rng)[0]
        return actions

    def view_probabilities(self, views: Array) -> Array:
        chances: Array = self.probabilities_with(views, None)[0]
        return chances

    def choose_with(self, views: Array, state: State, rng: np.random.Generator) -> Any:
        if self.states_probabilities and not self._has("act"):
            chances, state = self.probabilities_with(views, state)
            return sample(sound(views, chances), rng), state
        return self._call(getattr(self.policy, "act", self.policy), views, state, operator.index)

    def probabilities_with(self, views: Array, state: State) -> Any:
        if self.states_probabilities:
            return self._call(self.policy.probabilities, views, state, one_row)
        actions, state = self.choose_with(views, state, self.rng)
        return one_hot(views, actions), state

    def _call(self, method: Any, views: Array, state: State, convert: Any) -> tuple[Array, State]:
        if state is None and self._has("initial_state") and self.initial_state(1) is not None:
            raise AgentFailure("has memory, but was asked without a state from `initial_state`")
        observer = Observer(self.rules, self.features, self.last_deal)
        observations, masks = observer.observe(views, last=self.last)
        return call_policy(method, self.batched, observations, masks, state, convert)


def sample(probabilities: Array, rng: np.random.Generator) -> Array:
    """An action for each row of probabilities; never one whose chance is 0."""
    return draw_actions(probabilities, rng.random(len(probabilities)))


def checked_actions(agent: Agent, views: Array, rng: np.random.Generator) -> Array:
    """`ask_actions`, where no game is followed. An agent that needs that is refused."""
    return ask_actions(agent.shown(None), views, None, rng)[0]


def checked_probabilities(agent: Agent, views: Array) -> Array:
    """`ask_probabilities`, where no game is followed. An agent that needs that is refused."""
    return ask_probabilities(agent.shown(None), views, None)[0]
