"""The one-seat environments, with agents in any form that `load` takes."""

from typing import Any

from crib_agents.loading import load
from crib_env.rules import as_rules
from crib_env.single import SingleSeatEnv, SingleSeatVectorEnv

_DEFAULT = "builtin:greedy"


def with_default_agents(**options: Any) -> dict[str, Any]:
    """The same arguments, with `greedy` in the seats that they leave empty, and with `load`."""
    rules = as_rules(options.get("rules", "standard"), options.get("players"))
    if options.get("partner") is None and rules.players > rules.sides:
        options["partner"] = _DEFAULT
    return {"opponent": _DEFAULT, "load": load} | options


def make_env(**options: Any) -> SingleSeatEnv:
    return SingleSeatEnv(**with_default_agents(**options))


def make_vector_env(num_envs: int, **options: Any) -> SingleSeatVectorEnv:
    return SingleSeatVectorEnv(num_envs, **with_default_agents(**options))


make_env.metadata = SingleSeatEnv.metadata  # type: ignore[attr-defined]  # read by gymnasium.make
