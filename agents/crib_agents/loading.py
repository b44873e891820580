"""`load`: the one function that turns a name, a file or a function into an agent."""

import copy
import functools
import hashlib
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from crib_agents.agent_files import read_agent
from crib_agents.neural.sb3 import read_sb3
from crib_agents.neural.search import SearchingAgent
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.protocol import DEFAULT_TIMEOUT, ProgramAgent
from crib_agents.scripted.baselines import Greedy, Random
from crib_agents.scripted.expert import Expert
from crib_agents.scripted.ismcts import ISMCTS
from crib_agents.storage import AGENT_FILE
from crib_env.agent import Agent, FunctionAgent, checked_actions
from crib_env.engine.arrays import take
from crib_env.engine.jit import Array
from crib_env.engine.play import NO_CARD
from crib_env.errors import BadFile, CribError, unknown
from crib_env.rules import Rules, RulesLike, as_rules

AgentLike: TypeAlias = Any  # a name, a path, an agent, or a function from observation to action

SHIPPED = Path(__file__).parent / "weights"
SCRIPTED = {"random": Random, "greedy": Greedy, "expert": Expert, "ismcts": ISMCTS}
LEVELS = {"novice": 0.42, "club": 0.28, "master": 0.15}  # the champion, at these temperatures
BUILT_IN = (*SCRIPTED, "ppo", *LEVELS, "champion")


def load(
    agent: AgentLike, rules: RulesLike | None = None, *, timeout: float = DEFAULT_TIMEOUT
) -> Agent:
    """An agent that plays by `rules`: by default those it was trained for, or else the standard.

    `timeout` is how many seconds an `exec:` program may take over one request.
    """
    wanted = None if rules is None else as_rules(rules)
    if isinstance(agent, Agent):
        return agent.under(wanted or agent.rules)
    if not isinstance(agent, str | os.PathLike):
        return FunctionAgent(agent, wanted or Rules())
    loaded = _by_name(
        agent.strip() if isinstance(agent, str) else Path(agent), wanted or Rules(), timeout
    )
    loaded.name = os.fspath(agent)
    return loaded.under(wanted or loaded.rules)


@functools.cache
def _shipped(name: str) -> Agent:
    return read_agent(SHIPPED / f"{name}.safetensors")


def champion(temperature: float = 0.0) -> ValueAgent:
    agent = copy.copy(_shipped("champion"))
    assert isinstance(agent, ValueAgent)
    agent.temperature = temperature
    return agent


def may_run_code(name: str) -> bool:
    """Such a name must come from the user, and never from a file that could be anyone's."""
    return ":" in name and not name.startswith(("ismcts:", "champion:"))


def _by_name(name: str | Path, rules: Rules, timeout: float) -> Agent:
    if isinstance(name, str):
        kind, colon, argument = name.partition(":")
        if name in SCRIPTED:
            return SCRIPTED[name](rules)
        if name == "ppo":
            return copy.copy(_shipped(name))
        if name in BUILT_IN:
            return champion(LEVELS.get(name, 0.0))
        budget = int(argument) if argument.isdecimal() and len(argument) < 20 else argument
        if colon and kind == "ismcts":
            return ISMCTS(rules, budget)
        if colon and kind == "champion":
            return SearchingAgent(champion(), budget)
        if colon and kind == "exec":
            return ProgramAgent(argument, rules, timeout)
        source, colon, attribute = name.rpartition(":")
        if colon and attribute.isidentifier() and not os.path.isdir(name):  # noqa: PTH112
            return copy.copy(load(_users_object(source, attribute)))
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if name and os.path.isdir(path):  # noqa: PTH112
        return read_agent(path / AGENT_FILE)
    if path.suffix.lower() == ".zip":
        return read_sb3(path, rules)
    if path.suffix.lower() == ".safetensors":
        return read_agent(path)
    if path.suffix == ".py":
        raise CribError(f"say which agent or function in the file, as in {name}:my_agent.")
    if len(path.parts) > 1 or path.suffix:
        raise BadFile(f"{name} is not a run folder, a .safetensors file or a .zip file.")
    raise unknown("agent", name, BUILT_IN)


def _users_object(source: str, attribute: str) -> Any:
    """Import the user's own code, which is the one kind of agent that is meant to run code."""
    path = Path(source).resolve()
    beside = str(path.parent if source.endswith(".py") else Path.cwd())
    if beside not in sys.path:
        sys.path.insert(0, beside)  # so that it can import its neighbours, as under `python`
    try:
        if source.endswith(".py"):
            name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
            spec = importlib.util.spec_from_file_location(name, path)
            assert spec
            assert spec.loader
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(source)
        found = getattr(module, attribute)
        found = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise CribError(f"cannot load {source}:{attribute}: {error!r}") from error
    if isinstance(found, str | os.PathLike):
        raise CribError(f"{source}:{attribute} is text, not an agent or a function.")
    return found


class Combined(Agent):
    def __init__(self, discard: Agent, pegging: Agent) -> None:
        super().__init__(pegging.rules)
        self.discard, self.pegging = discard, pegging
        self.name = f"{discard.name}+{pegging.name}"

    @property
    def may_hang(self) -> bool:
        return self.discard.may_hang or self.pegging.may_hang

    def under(self, rules: Rules) -> Agent:
        if rules == self.rules:
            return self
        return Combined(self.discard.under(rules), self.pegging.under(rules))

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions, discarding = np.empty(len(views), np.int64), views["starter"] == NO_CARD
        for agent, own in (self.discard, discarding), (self.pegging, ~discarding):
            actions[own] = checked_actions(agent, take(views, own.nonzero()[0]), rng)
        return actions

    def close(self) -> None:
        self.discard.close()
        self.pegging.close()


def combine(*, discard: AgentLike, pegging: AgentLike, rules: RulesLike | None = None) -> Agent:
    """An agent that discards like one agent and pegs like another."""
    pegger = load(pegging, rules)
    return Combined(load(discard, pegger.rules), pegger)
