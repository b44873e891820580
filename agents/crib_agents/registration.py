"""The single-seat environments, with agents given by name."""

from typing import Any

from crib_agents.loading import load
from crib_env.single import SingleSeatEnv, SingleSeatVectorEnv


def with_agents_loaded(
    opponent: Any = "greedy", partner: Any = None, **options: Any
) -> dict[str, Any]:
    """The same arguments, with each name or path turned into an agent."""

    def seat(agent: Any) -> Any:
        # The environment seats a plain function itself, with the learner's kind of observation.
        return (
            agent
            if agent is None or callable(agent)
            else load(agent, options.get("rules", "standard"))
        )

    several = isinstance(opponent, list | tuple)
    opponents = [seat(each) for each in (opponent if several else [opponent])]
    return {"opponent": opponents, "partner": seat(partner), **options}


def make_env(**options: Any) -> SingleSeatEnv:
    return SingleSeatEnv(**with_agents_loaded(**options))


def make_vector_env(num_envs: int, **options: Any) -> SingleSeatVectorEnv:
    return SingleSeatVectorEnv(num_envs, **with_agents_loaded(**options))


make_env.metadata = SingleSeatEnv.metadata  # type: ignore[attr-defined]  # read by gymnasium.make
