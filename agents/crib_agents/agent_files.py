"""Agent files: a trained or solved agent, with the rules and the recipe behind it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crib_agents.exact.tabular_agent import TabularAgent
from crib_agents.neural.mixed_agent import MixedAgent
from crib_agents.neural.policy_agent import PolicyAgent
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.storage import Contents, migrated, read_arrays, write_arrays
from crib_agents.stored_agent import StoredAgent
from crib_env.agent import Agent
from crib_env.errors import BadFile, CribError
from crib_env.rules import Rules

KINDS: dict[str, type[StoredAgent]] = {
    "values": ValueAgent,
    "policy": PolicyAgent,
    "tabular": TabularAgent,
    "mixed": MixedAgent,
}


def save_agent(path: Path, agent: Agent, training: Mapping[str, Any]) -> None:
    """Write a file that `read_agent` will accept, or else leave `path` as it was."""
    kinds = {kind: name for name, kind in KINDS.items()}
    if not isinstance(agent, StoredAgent) or type(agent) not in kinds:
        raise CribError(f"{agent.name} is not a kind of agent that has a file.")
    header, arrays = agent.to_file()
    header = header | {
        "kind": kinds[type(agent)],
        "rules": agent.rules.as_json(),
        "training": training,
    }
    try:
        _agent_in(Contents(header, arrays))
    except CribError as error:
        raise CribError(f"{agent.name} cannot be saved: {error}") from None
    write_arrays(path, "agent", header, arrays)


def read_agent(path: Path) -> Agent:
    """The agent in a file of this format version or an earlier one."""
    contents = read_arrays(path, "agent")
    try:
        kind = KINDS[contents.header["kind"]]
        return _agent_in(migrated(contents, kind.migrations))
    except CribError as error:
        raise BadFile(f"{path} is no usable agent: {error}") from None
    except (LookupError, TypeError, ValueError) as error:
        raise BadFile(f"{path} does not describe an agent: {error!r}.") from None


def _agent_in(contents: Contents) -> Agent:
    kind, rules = KINDS[contents.header["kind"]], Rules.from_json(contents.header["rules"])
    agent = kind.from_file(contents, rules)
    agent.trained_for = rules
    return agent
