"""Agent files: the weights of a trained agent, with the rules and the recipe behind them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.neural.policy_agent import PolicyAgent
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.storage import read_arrays, write_arrays
from crib_env.agent import Agent
from crib_env.errors import BadFile, CribError
from crib_env.rules import Rules

KINDS: dict[str, type[ValueAgent | PolicyAgent]] = {"values": ValueAgent, "policy": PolicyAgent}


def save_agent(path: Path, agent: Agent, training: Mapping[str, Any]) -> None:
    assert isinstance(agent, ValueAgent | PolicyAgent)
    kind = next(name for name, kind in KINDS.items() if isinstance(agent, kind))
    rules = {"name": agent.rules.name, "target": agent.rules.target}
    write_arrays(path, "agent", {"kind": kind, "rules": rules, "training": training}, agent.weights)


def read_agent(path: Path) -> ValueAgent | PolicyAgent:
    header, weights = read_arrays(path, "agent")
    try:
        kind, trained_for = KINDS[header["kind"]], Rules(**header["rules"])
        shapes = kind.shapes_like(weights)
    except (KeyError, TypeError, IndexError, CribError) as error:
        raise BadFile(f"{path} does not describe an agent: {error!r}.") from None
    if shapes != {key: array.shape for key, array in weights.items()}:
        raise BadFile(f"{path} holds weights that do not fit its kind of network.")
    if not all(each.dtype == np.float32 and np.isfinite(each).all() for each in weights.values()):
        raise BadFile(f"{path} holds weights that are not finite 32-bit numbers.")
    agent = kind(weights, trained_for)
    agent.trained_for = trained_for
    return agent
