"""How beatable an agent is in the whole game: the best of three attacks, each on fresh deals."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib

from crib_agents.arena.match import MAX_MATCH, match
from crib_agents.arena.result import MatchResult
from crib_agents.loading import AgentLike, load
from crib_agents.neural.modelling import ModellingAgent
from crib_agents.neural.value_agent import ValueAgent
from crib_env.agent import Agent
from crib_env.errors import CribError, whole_number
from crib_training.run import train
from crib_training.settings import Settings, make_settings

CHAMPION = "builtin:champion"
SEARCH_SAMPLES = 600
GAMES_A_SEARCH_GAME = 25  # the search is far slower than the other two
SEARCH_SECONDS = 480  # about the most that it is given, since a slow agent would take hours
_TRIAL_GAMES = 8  # which time it
# The response begins as the champion, and need learn only how this opponent differs from that.
_FINE_TUNING = {
    "start": CHAMPION,
    "learning_rate": 1.5e-3,
    "weight_decay": 0.02,
    "temperature": 0.0,
}
_FROM_NOTHING = (
    "network",
    "pegging_layers",
    "discard_layers",
    "reply_layers",
    "traits",
    "stages",
    "blueprint",
)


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


def _affordable_games(search: Agent, agent: AgentLike, jobs: int) -> int:
    """So many fit in SEARCH_SECONDS, by a trial whose winners count for nothing."""
    match(search, agent, 2, rules=search.rules)  # which may compile
    pace = match(search, agent, _TRIAL_GAMES, rules=search.rules).games_per_second
    return max(int(SEARCH_SECONDS * pace * jobs), _TRIAL_GAMES)


def attack(
    agent: AgentLike,
    response: Path,
    settings: Settings,
    games: int,
    progress: Callable[[str, float], None] = lambda name, done: None,
) -> Exploit:
    """Against the agent: the champion, a trained response, and a search on top of the better."""
    rules, attacks = settings.game_rules, dict[str, MatchResult]()
    players = {"champion": load(CHAMPION, rules), "response": load(response, rules)}

    def play(name: str, attacker: Agent, length: int, seed: int) -> bool:
        """False if it was interrupted."""

        def report(so_far: MatchResult) -> None:
            progress(name, so_far.games / length)

        attacks[name] = match(
            attacker, agent, length, seed, jobs=jobs, rules=rules, progress=report
        )
        return not attacks[name].interrupted

    with load(agent, rules).separate() as model:
        # Users' code may not survive being sent to another process.
        jobs = 1 if model.may_hang else settings.threads or joblib.cpu_count()
        if all(play(name, player, games, settings.seed) for name, player in players.items()):
            able = {name: each for name, each in players.items() if isinstance(each, ValueAgent)}
            better = able[max(able, key=lambda name: attacks[name].score_ci95[0])]
            search = ModellingAgent(better, model, SEARCH_SAMPLES)
            search.name, length = "search", -(-games // GAMES_A_SEARCH_GAME)
            if length > _TRIAL_GAMES:
                length = min(length, _affordable_games(search, agent, jobs))
            play("search", search, length, settings.seed + 1)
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
        games: For the champion and for the response. The search plays one in 25 of those.
        settings: Those of `SelfPlaySettings`, such as `minutes`.
    """
    games = whole_number("games", games, 1, MAX_MATCH)
    chosen = exploit_settings(agent, {}, settings)
    return attack(agent, train(chosen, out), chosen, games)
