"""How beatable an agent is: train a best response to it, and play that on fresh deals."""

from pathlib import Path
from typing import Any

from crib_agents.arena.match import match
from crib_agents.arena.result import MatchResult
from crib_agents.loading import load
from crib_agents.neural.value_agent import ValueAgent
from crib_training.run import train
from crib_training.settings import Settings, make_settings


def exploit_settings(agent: str, *layers: dict[str, Any]) -> Settings:
    """A self-play agent is attacked by a copy of itself, which then need learn only its faults."""
    chosen = {"opponent": agent}
    rules = make_settings("selfplay", *layers).game_rules
    with load(agent, rules) as target:
        copy = {"start": agent, "learning_rate": 5e-4, "weight_decay": 0.0}
        return make_settings(
            "selfplay", copy if isinstance(target, ValueAgent) else {}, *layers, chosen
        )


def exploit(agent: str, out: str | Path, games: int = 100_000, **settings: Any) -> MatchResult:
    """The response's result. It is a lower bound: a better response may exist."""
    chosen = exploit_settings(agent, settings)
    return match(train(chosen, out), agent, games, chosen.seed, rules=chosen.game_rules)
