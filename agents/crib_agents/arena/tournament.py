"""Round robins, and Bradley-Terry ratings from their results."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crib_agents.arena.match import match
from crib_agents.arena.result import MatchResult
from crib_agents.arena.stats import Interval
from crib_agents.loading import AgentLike, load
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_env.opening import agent_rng, as_seed
from crib_env.rules import RulesLike

ANCHOR = "greedy"  # rated 0
MAX_ENTRANTS = 64
_ELO = 400 / math.log(10)
_PRIOR = 0.25  # imagined pairs of each outcome, which keep a clean sweep's rating finite
_DRAWS = 1000


@dataclasses.dataclass(frozen=True)
class Rating:
    name: str
    elo: float
    ci95: Interval


@dataclasses.dataclass(frozen=True)
class Tournament:
    ratings: list[Rating]  # best first
    matches: list[MatchResult]
    interrupted: bool = False

    def win_rate(self, name: str, against: str) -> tuple[float, float, float] | None:
        """With its interval, if the two have met."""
        for each in self.matches:
            if (each.a.name, each.b.name) == (name, against):
                return each.win_rate, *each.ci95
            if (each.b.name, each.a.name) == (name, against):
                return 1 - each.win_rate, 1 - each.ci95[1], 1 - each.ci95[0]
        return None

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def _strengths(design: Array, outcomes: Array) -> Array:
    """Maximum likelihood, by Newton's method. A row of the design is +1 for A and -1 for B."""
    pairs, wins = outcomes.sum(axis=1), outcomes @ [0, 0.5, 1]
    strengths = np.zeros(design.shape[1])
    for _ in range(100):
        expected = 1 / (1 + np.exp(-design @ strengths))
        curvature = design.T * (pairs * expected * (1 - expected)) @ design
        step = np.linalg.solve(curvature, design.T @ (wins - pairs * expected))
        strengths += step.clip(-1, 1)
        if np.abs(step).max() < 1e-6:
            break
    return strengths


def rate(matches: Sequence[MatchResult]) -> list[Rating]:
    """The intervals come from refitting to each match's pairs, reweighted at random."""
    names = list(dict.fromkeys(side.name for each in matches for side in (each.a, each.b)))
    names.remove(ANCHOR)
    design = np.array(
        [[(name == m.a.name) - (name == m.b.name) for name in names] for m in matches]
    )
    outcomes = np.array([each.pairs for each in matches]) + _PRIOR
    draws = np.random.default_rng(0).gamma(outcomes, size=(_DRAWS, *outcomes.shape)) + 1e-6
    low, high = _ELO * np.quantile(
        [_strengths(design, draw) for draw in draws], [0.025, 0.975], axis=0
    )
    columns = (_ELO * _strengths(design, outcomes)).tolist(), low.tolist(), high.tolist()
    ratings = [Rating(name, elo, (a, b)) for name, elo, a, b in zip(names, *columns, strict=True)]
    return sorted([*ratings, Rating(ANCHOR, 0.0, (0.0, 0.0))], key=lambda rating: -rating.elo)


def tournament(
    agents: Sequence[AgentLike],
    games: int = 10_000,
    seed: int | None = 0,
    *,
    rules: RulesLike = "standard",
    progress: Callable[[float], None] | None = None,
    **terms: Any,
) -> Tournament:
    """Each agent plays each other for `games`, on `match`'s terms. `greedy` always joins."""
    if len(agents) > MAX_ENTRANTS:
        raise CribError(f"a tournament takes at most {MAX_ENTRANTS} agents.")
    entrants: dict[str, AgentLike] = {}
    for agent in agents:
        name = load(agent, rules).name
        if name in entrants:
            raise CribError(f"two agents are called {name!r}. Enter each once, under its own name.")
        entrants[name] = agent
    # The anchor's matches come first, so that an interrupted tournament can still be rated.
    pairings = list(itertools.combinations(({ANCHOR: ANCHOR} | entrants).values(), 2))
    if not pairings:
        raise CribError(f"a tournament needs an agent besides {ANCHOR}.")
    seeds = agent_rng(as_seed(seed)).integers(2**40, size=len(pairings)).tolist()
    matches: list[MatchResult] = []

    def report(so_far: MatchResult) -> None:
        if progress:
            progress((len(matches) + so_far.games / games) / len(pairings))

    try:
        for (b, a), own_seed in zip(pairings, seeds, strict=True):
            matches.append(match(a, b, games, own_seed, rules=rules, progress=report, **terms))
            if matches[-1].interrupted:
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        if not matches:
            raise
        return Tournament(rate(matches), matches, interrupted=True)
    return Tournament(rate(matches), matches)
