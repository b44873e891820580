"""One number for each agent, from the matches between them."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from crib_agents.arena.measures import describe
from crib_agents.arena.result import MatchResult
from crib_agents.arena.stats import Interval, Z
from crib_env.engine.jit import Array

ANCHOR = "greedy"  # rated 0
UNITS = {"win": "Elo", "margin": "margin", "game_points": "game points"}  # by measure
_ELO = 400 / math.log(10)
_PRIOR = 0.25  # imagined sets of each outcome, which keep a clean sweep's rating finite
_DRAWS = 1000


@dataclasses.dataclass(frozen=True)
class Rating:
    """How far above `greedy` an agent is. Of the three figures, only the measure's own is set."""

    name: str
    ci95: Interval
    elo: float | None = None
    margin: float | None = None
    game_points: float | None = None

    @property
    def value(self) -> float:
        return self.elo or self.margin or self.game_points or 0.0

    def __str__(self) -> str:
        if self.elo is None:
            return describe("margin", self.value, self.ci95)
        return f"{self.elo:+.0f} ({self.ci95[0]:+.0f} to {self.ci95[1]:+.0f})"


def rate(matches: Sequence[MatchResult]) -> list[Rating]:
    """Best first. Matches must join every agent to the anchor."""
    if not matches:
        return []
    names = list(dict.fromkeys(side.name for each in matches for side in (each.a, each.b)))
    names.remove(ANCHOR)
    # (matches, agents): +1 for A and -1 for B.
    design = np.array(
        [[(name == m.a.name) - (name == m.b.name) for name in names] for m in matches]
    )
    by_wins = matches[0].measure == "win"
    columns = (_elo if by_wins else _least_squares)(design, matches)
    rows = [
        *zip(names, *(column.tolist() for column in columns), strict=True),
        (ANCHOR, 0.0, 0.0, 0.0),
    ]
    field = "elo" if by_wins else matches[0].measure
    ratings = [Rating(name, (low, high), **{field: value}) for name, value, low, high in rows]
    return sorted(ratings, key=lambda rating: -rating.value)


def _least_squares(design: Array, matches: Sequence[MatchResult]) -> tuple[Array, Array, Array]:
    """The ratings whose differences fit the scores best, and the ends of their intervals."""
    errors = np.array([(each.score_ci95[1] - each.score_ci95[0]) / 2 / Z for each in matches])
    weighted = design.T / errors**2
    covariance = np.linalg.inv(weighted @ design)
    ratings = covariance @ weighted @ [each.score for each in matches]
    reach = Z * np.sqrt(covariance.diagonal())
    return ratings, ratings - reach, ratings + reach


def _elo(design: Array, matches: Sequence[MatchResult]) -> tuple[Array, Array, Array]:
    """The intervals come from refitting to each match's sets, reweighted at random."""
    outcomes = np.array([each.pairs for each in matches]) + _PRIOR
    draws = np.random.default_rng(0).gamma(outcomes, size=(_DRAWS, *outcomes.shape)) + 1e-6
    refits = [_strengths(design, draw) for draw in draws]
    low, high = _ELO * np.quantile(refits, [0.025, 0.975], axis=0)
    return _ELO * _strengths(design, outcomes), low, high


def _strengths(design: Array, outcomes: Array) -> Array:
    """Bradley-Terry's maximum likelihood, by Newton's method.

    A side's chance is its share of the table's strength, so two opponents halve A's odds.
    """
    sides = outcomes.shape[1] - 1
    sets, wins = outcomes.sum(axis=1), outcomes @ np.linspace(0, 1, sides + 1)
    strengths = np.zeros(design.shape[1])
    for _ in range(100):
        expected = 1 / (1 + (sides - 1) * np.exp(-design @ strengths))
        curvature = design.T * (sets * expected * (1 - expected)) @ design
        step = np.linalg.solve(curvature, design.T @ (wins - sets * expected))
        strengths += step.clip(-1, 1)
        if np.abs(step).max() < 1e-6:
            break
    return strengths
