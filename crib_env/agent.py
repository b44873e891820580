"""The agent interface, and the checks on what an agent answers."""

import copy
import functools
import json
import operator
import time
import warnings
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any, Self, TypeVar

import numpy as np

from crib_env.cards import ACTIONS
from crib_env.engine.arrays import copied, first_illegal
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import game_dtype
from crib_env.errors import AgentFailure, CribError
from crib_env.legality import why_illegal
from crib_env.observation import Observer, read_observations
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.user_code import CURRENT_CALL, Overdue, State, as_array, call_policy, separate_copy
from crib_env.view import View

Answer = TypeVar("Answer")
SUM_TOLERANCE = 1e-3  # how far from 1 an agent's probabilities may add up to


class Agent:
    """A player, which is never given a hidden card.

    A subclass writes `choose` or `view_probabilities`, which take an array of views, or else
    `act` or `probabilities`, which take an observation. The others follow from it.
    """

    rules = Rules()
    trained_for: Rules | None = None
    may_hang = True  # it runs a user's code, so arenas time it, seed it and copy it
    fingerprint: str | None = None  # from `load`: it changes if the file behind a name does
    remake: "Callable[[Rules], Agent] | None" = None  # for a name with other weights by the rules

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
        return self._writes("view_probabilities") or self._writes("probabilities")

    @property
    def books(self) -> Array:
        return rulebook(self.rules.name)

    def _writes(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Agent, method)

    def why_not(self, rules: Rules) -> str | None:
        """The reason that it cannot play by these rules, if there is one."""
        return None

    def under(self, rules: Rules) -> "Agent":
        """This agent, seated under some rules. It refuses those that it cannot play."""
        if self.remake and not _alike(rules, self.rules):
            remade = self.remake(rules)
            remade.name = self.name
            return remade
        if reason := self.why_not(rules):
            raise CribError(f"{self.name} cannot play {rules}: {reason}.")
        if rules == self.rules:
            return self
        learned = self.trained_for
        if learned and not (_alike(rules, learned) and rules.target <= learned.target):
            message = f"{self.name} was trained for {learned}, but is playing {rules}."
            warnings.warn(message, stacklevel=3)
        twin = copy.copy(self)
        twin.rules = rules
        return twin

    def separate(self) -> "Agent":
        """The same player, sharing nothing with this one in which it could remember cards."""
        return separate_copy(self) if self.may_hang else self

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        """A legal action for each of an array of views. All chance must come from `rng`."""
        if self._writes("view_probabilities") and not self._writes("act"):
            return sample(_sound(views, self.view_probabilities(views)), rng)
        return FunctionAgent(self, self.rules).choose(views, rng)

    def view_probabilities(self, views: Array) -> Array:
        """(N, 67): the chance of each action in each view. By default, 1 for the one chosen."""
        if self._writes("probabilities"):
            return FunctionAgent(self, self.rules).view_probabilities(views)
        return _one_hot(views, self.choose(views, self.rng))

    def initial_state(self, games: int) -> State:
        """What an agent with memory knows as so many games begin. The first axis is the games."""
        return None

    def choose_with(self, views: Array, state: State, rng: np.random.Generator) -> Any:
        """As `choose`, for an agent with memory: the actions, and the games' new state."""
        return FunctionAgent(self, self.rules).choose_with(views, state, rng)

    def probabilities_with(self, views: Array, state: State) -> Any:
        """As `view_probabilities`, for an agent with memory, and with the games' new state."""
        return FunctionAgent(self, self.rules).probabilities_with(views, state)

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

    def _seated_for(self, observation: Any) -> "Agent":
        """A view knows its rules, which an observation does not."""
        views = _as_views(observation)
        return self.under(views[0].rules) if views else self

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
        if isinstance(observation, Mapping):
            observation = observation.get("observation")
        flat = as_array(observation)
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


def _as_views(observation: Any) -> list[View]:
    views = observation if isinstance(observation, list | tuple) else [observation]
    return list(views) if all(isinstance(each, View) for each in views) else []


class FunctionAgent(Agent):
    """A user's function from observation to action, or an object with `act` or `probabilities`.

    Its attribute `features = True` asks for features, and `batched = True` for whole batches.
    With `initial_state`, it has memory.
    """

    def __init__(self, policy: Any, rules: RulesLike = "standard", features: bool = False) -> None:
        super().__init__(rules)
        self.policy = policy
        named = getattr(policy, "name", getattr(policy, "__name__", type(policy).__name__))
        self.name = str(named)
        self.batched = getattr(policy, "batched", False) is True
        self.features = getattr(policy, "features", features) is True
        self.states_probabilities = self._has("probabilities")
        if not (self._has("act") or self.states_probabilities or callable(policy)):
            wanted = "`choose`, `act`" if isinstance(policy, Agent) else "`act`"
            raise CribError(f"{policy!r} is not an agent: it has no {wanted} or `probabilities`.")

    def _has(self, method: str) -> bool:
        if isinstance(self.policy, Agent):
            return self.policy._writes(method)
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
            return sample(_sound(views, chances), rng), state
        return self._call(getattr(self.policy, "act", self.policy), views, state, operator.index)

    def probabilities_with(self, views: Array, state: State) -> Any:
        if self.states_probabilities:
            return self._call(self.policy.probabilities, views, state, _one_row)
        actions, state = self.choose_with(views, state, self.rng)
        return _one_hot(views, actions), state

    def _call(self, method: Any, views: Array, state: State, convert: Any) -> tuple[Array, State]:
        if state is None and self._has("initial_state") and self.initial_state(1) is not None:
            raise AgentFailure("has memory, but was asked without a state from `initial_state`")
        observations, masks = Observer(self.rules, self.features).observe(views)
        return call_policy(method, self.batched, observations, masks, state, convert)


def _one_row(chances: Any) -> Array:
    return as_array(chances).astype(np.float64).reshape(ACTIONS)


def _one_hot(views: Array, actions: Any) -> Array:
    chances = np.zeros((len(views), ACTIONS))
    chances[np.arange(len(views)), _legal(views, actions)] = 1
    return chances


def sample(probabilities: Array, rng: np.random.Generator) -> Array:
    """An action for each row of probabilities; never one whose chance is 0."""
    running = probabilities.cumsum(axis=1, dtype=np.float64)
    actions: Array = (running > rng.random((len(running), 1)) * running[:, -1:]).argmax(axis=1)
    return actions


@kernel
def _normalise(views: Array, chances: Array) -> tuple[int, int]:
    """Make each row add up to 1 exactly. Gives the first fault's row and action, or -1 for none."""
    for row in range(len(views)):
        total = 0.0
        for action in range(ACTIONS):
            chance = chances[row, action]
            if chance != 0 and not (chance > 0 and is_legal(views[row], action)):
                return row, action
            total += chance
        if abs(total - 1) > SUM_TOLERANCE:
            return row, -1
        if total != 1:
            for action in range(ACTIONS):
                chances[row, action] /= total
    return -1, -1


def _legal(views: Array, answer: Any) -> Array:
    actions = as_array(answer)
    if actions.shape != views.shape or actions.dtype.kind not in "iu":
        wanted, given = f"{len(views)} whole numbers", f"{actions.dtype} {actions.shape}"
        raise AgentFailure(f"had to answer with {wanted}, but gave {given}")
    actions = actions.astype(np.int64)
    if (row := first_illegal(views, actions)) >= 0:
        cause = why_illegal(views[row], int(actions[row]))
        raise AgentFailure(f"moved illegally: {cause.removesuffix('.')}", row)
    return actions


def _sound(views: Array, answer: Any) -> Array:
    chances = as_array(answer)
    if chances.shape != (len(views), ACTIONS) or chances.dtype.kind not in "biuf":
        wanted, given = (len(views), ACTIONS), f"{chances.dtype} {chances.shape}"
        raise AgentFailure(f"had to give probabilities of the shape {wanted}, but gave {given}")
    chances = chances.astype(np.float64, order="C")
    row, action = _normalise(views, chances)
    if row < 0:
        return chances
    if action < 0:
        raise AgentFailure(f"gave probabilities that add up to {chances[row].sum():g}", row)
    fault = f"gave the probability {chances[row, action]:g} to action {action}"
    if chances[row, action] > 0:
        fault += f", which is illegal: {why_illegal(views[row], action).removesuffix('.')}"
    elif chances[row, action] < 0:
        fault += ", which is negative"
    raise AgentFailure(fault, row)


def blaming(agent: Agent, views: Array, ask: Callable[[], Answer]) -> Answer:
    """Ask an agent about some views. Any failure names the agent and the position."""
    outer_call = CURRENT_CALL.began, CURRENT_CALL.row
    CURRENT_CALL.began, CURRENT_CALL.row = time.monotonic() if agent.may_hang else None, None
    try:
        return ask()
    except (Exception, SystemExit, Overdue) as error:
        if isinstance(error, AgentFailure):
            if error.explained:
                raise
            fault, row = str(error), error.row
        elif isinstance(error, Overdue):
            fault, row = str(error), CURRENT_CALL.row
        else:
            fault, row = f"raised {error!r}", None
        where = "First position of the batch" if row is None and len(views) > 1 else "Position"
        position = json.dumps(View(views[row or 0], agent.rules).as_json())
        raise AgentFailure(f"{agent.name} {fault}. {where}: {position}", row, True) from error
    finally:
        CURRENT_CALL.began, CURRENT_CALL.row = outer_call


def ask_actions(
    agent: Agent, views: Array, state: State, rng: np.random.Generator
) -> tuple[Array, State]:
    """An agent's actions, proved legal so that they may reach the engine, and its new state."""

    def ask() -> tuple[Array, State]:
        if state is None:
            return _legal(views, agent.choose(copied(views), rng)), None
        actions, new_state = agent.choose_with(copied(views), state, rng)
        return _legal(views, actions), new_state

    return blaming(agent, views, ask) if len(views) else (np.empty(0, np.int64), state)


def ask_probabilities(agent: Agent, views: Array, state: State) -> tuple[Array, State]:
    """An agent's probabilities, (N, 67) float64 and proved sound, and its new state."""

    def ask() -> tuple[Array, State]:
        if state is None:
            return _sound(views, agent.view_probabilities(copied(views))), None
        chances, new_state = agent.probabilities_with(copied(views), state)
        return _sound(views, chances), new_state

    return blaming(agent, views, ask) if len(views) else (np.empty((0, ACTIONS)), state)


def checked_actions(agent: Agent, views: Array, rng: np.random.Generator) -> Array:
    """`ask_actions`, where no game is followed. An agent with memory is refused."""
    return ask_actions(agent, views, None, rng)[0]


def checked_probabilities(agent: Agent, views: Array) -> Array:
    """`ask_probabilities`, where no game is followed. An agent with memory is refused."""
    return ask_probabilities(agent, views, None)[0]
