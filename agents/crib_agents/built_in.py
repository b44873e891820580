"""The built-in agents: a table from each name to what makes that agent for some rules."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crib_agents.agent_files import read_agent
from crib_agents.neural.search import SearchingAgent
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.scripted.baselines import Greedy, Random
from crib_agents.scripted.beginner import Beginner
from crib_agents.scripted.expert import Expert
from crib_agents.scripted.ismcts import ISMCTS
from crib_env.agent import Agent, CannotPlay
from crib_env.rules import Rules

WEIGHTS = Path(__file__).parent / "weights"
_read_once = functools.cache(read_agent)


def shipped(file: str) -> Agent:
    """The agent in weights/FILE.safetensors."""
    return copy.copy(_read_once(WEIGHTS / f"{file}.safetensors"))


def first_champion(temperature: float = 0.0) -> ValueAgent:
    """With a temperature, in points, it strays from its best move."""
    agent = shipped("champion-v1")
    assert isinstance(agent, ValueAgent)
    agent.temperature = temperature
    return agent


def champion(rules: Rules) -> Agent:
    """The strongest that was trained for these rules."""
    if rules.players > 2:
        return shipped(f"champion-{rules.players}-players")
    return shipped("champion-beginner" if rules.name == "beginner" else "champion")


def searching_champion(rules: Rules, budget: Any) -> Agent:
    agent = champion(rules)
    if not isinstance(agent, ValueAgent):
        raise CannotPlay(f"the champion searches only in the game for two, and not {rules}.")
    return SearchingAgent(agent, budget)


def equilibrium(rules: Rules) -> Agent:
    if rules.name not in ("pegging-2", "pegging-3"):
        raise CannotPlay(
            f"equilibrium plays only pegging-2 and pegging-3, and not {rules}. "
            "For pegging-4, `crib solve` makes one."
        )
    return shipped(f"equilibrium-{rules.name}")


MAKERS: dict[str, Callable[[Rules], Agent]] = {
    "random": Random,
    "beginner": Beginner,
    "greedy": Greedy,
    "expert": Expert,
    "ismcts": ISMCTS,
    "ppo": lambda rules: shipped("ppo"),
    "novice": lambda rules: first_champion(0.42),
    "club": lambda rules: first_champion(0.28),
    "master": lambda rules: first_champion(0.15),
    "equilibrium": equilibrium,
    "champion-v1": lambda rules: first_champion(),
    "champion": champion,
}
# Names that also take a number, as in `ismcts:2000`. Each maker checks its own.
NUMBERED_MAKERS: dict[str, Callable[[Rules, Any], Agent]] = {
    "ismcts": ISMCTS,
    "champion": searching_champion,
}
BUILT_IN = tuple(name for name in MAKERS if name != "equilibrium")  # those for the full game


def is_built_in(name: str) -> bool:
    kind, colon, _ = name.partition(":")
    return kind in (NUMBERED_MAKERS if colon else MAKERS)


def built_in(name: str, rules: Rules) -> Agent:
    """A built-in agent, seated. Seated again under other rules, it is looked up again."""
    kind, colon, text = name.partition(":")
    number = int(text) if text.isdecimal() and len(text) < 20 else text
    agent = NUMBERED_MAKERS[kind](rules, number) if colon else MAKERS[kind](rules)
    agent.name = agent.fingerprint = name
    agent.may_hang = False
    agent = agent.under(rules)
    agent.remake = functools.partial(built_in, name)
    return agent
