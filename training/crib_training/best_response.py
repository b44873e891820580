"""How beatable an agent is in the whole game: the best of three attacks, each on fresh deals."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crib_agents.arena.match import MAX_MATCH, match
from crib_agents.arena.result import MatchResult
from crib_agents.loading import AgentLike, load
from crib_agents.neural.modelling import ModellingAgent
from crib_agents.neural.value_agent import ValueAgent
from crib_env.errors import CribError, whole_number
from crib_training.run import train
from crib_training.settings import Settings, make_settings

CHAMPION = "builtin:champion"
SEARCH_SAMPLES = 400
GAMES_A_SEARCH_GAME = 100  # the search is about that much slower than the other two
# The response begins as the champion, and need learn only how this opponent differs from that.
_FINE_TUNING = {
    "start": CHAMPION,
    "learning_rate": 1.5e-3,
    "weight_decay": 0.02,
    "temperature": 0.0,
}
_FROM_NOTHING = "network", "pegging_layers", "discard_layers", "reply_layers", "traits"


@dataclasses.dataclass(frozen=True)
class Exploit(MatchResult):
    """The match of the attack that proves most, which is the one whose interval begins highest.

    It is a lower bound on how beatable the agent is: a better attack may exist.

    Attributes:
        attack: Which that was: "champion", "response" or "search".
        attacks: The match of each.
    """

    attack: str = ""
    attacks: dict[str, MatchResult] = dataclasses.field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        attacks = {name: result.as_json() for name, result in self.attacks.items()}
        return attacks[self.attack] | {
            "attack": self.attack,
            "attacks": attacks,
            "lower_bound": True,
        }


def exploit_settings(agent: AgentLike, *layers: dict[str, Any]) -> Settings:
    """For training a response. It begins from the champion, unless it is given other layers."""
    if any(layer.get("opponent") is not None for layer in layers[1:]):
        raise CribError("the agent to exploit is the opponent: leave that setting out.")
    settings = make_settings("selfplay", *layers)
    fields = type(settings).model_fields
    own_shape = any(getattr(settings, name) != fields[name].default for name in _FROM_NOTHING)
    return make_settings(
        "selfplay", {} if own_shape else _FINE_TUNING, *layers, {"opponent": agent}
    )


def attack(
    agent: AgentLike,
    response: Path,
    settings: Settings,
    games: int,
    progress: Callable[[str, float], None] = lambda name, done: None,
) -> Exploit:
    """Play the champion, a trained response, and a search on top of that, against the agent."""
    rules, trained = settings.game_rules, load(response, settings.game_rules)
    player = trained if isinstance(trained, ValueAgent) else load(CHAMPION, rules)
    assert isinstance(player, ValueAgent)
    attacks: dict[str, MatchResult] = {}
    with load(agent, rules).separate() as model:
        search = ModellingAgent(player, model, SEARCH_SAMPLES)
        search.name = "search"
        for name, attacker, length in (
            ("champion", CHAMPION, games),
            ("response", trained, games),
            ("search", search, -(-games // GAMES_A_SEARCH_GAME)),
        ):

            def report(so_far: MatchResult, name: str = name, length: int = length) -> None:
                progress(name, so_far.games / length)

            attacks[name] = match(
                attacker, agent, length, settings.seed, rules=rules, progress=report
            )
            if attacks[name].interrupted:
                break
    best = max(attacks, key=lambda name: attacks[name].score_ci95[0])
    stopped = any(result.interrupted for result in attacks.values())
    shown = dataclasses.replace(attacks[best], interrupted=stopped)
    return Exploit(**vars(shown), attack=best, attacks=attacks)


def exploit(
    agent: AgentLike, out: str | os.PathLike[str], games: int = 100_000, **settings: Any
) -> Exploit:
    """Train a best response to an agent in the folder `out`, and play it and two other attacks.

    Args:
        agent: Anything that `load` takes.
        out: A new run folder.
        games: For the champion and for the response. The search plays a hundredth as many.
        settings: Those of `SelfPlaySettings`, such as `minutes`.
    """
    games = whole_number("games", games, 1, MAX_MATCH)
    chosen = exploit_settings(agent, {}, settings)
    return attack(agent, train(chosen, out), chosen, games)
