"""What a match can be decided by: wins, the margin, or game points as clubs count them."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from crib_agents.arena.stats import (
    Interval,
    Sample,
    bounded_interval,
    paired_interval,
    sequential_interval,
    student_interval,
)
from crib_env.engine.arrays import winners
from crib_env.engine.jit import Array, kernel
from crib_env.engine.table import seats
from crib_env.envs.rewards import GAME_POINTS, pay_winner
from crib_env.errors import one_of
from crib_env.rules import SKUNK_POINTS, Rules

MEASURES = "win", "margin", "game_points"
ROLES = "dealer", "pone"  # a side is the dealer if the crib is its own
_MOST_A_CARD = 14  # four of a rank that make 31


class Scale(NamedTuple):
    """Of one game's result."""

    low: float
    par: float  # what an agent gets against its equal
    high: float
    even: float  # the usual distance from par that a sequential test calls even


def measure_for(rules: Rules, measure: str | None) -> str:
    """The measure that was asked for, or else the game's own."""
    if measure is None:
        return "margin" if rules.pegging_only else "win"
    one_of("measure", measure, MEASURES)
    if measure != "margin":
        rules.require_full_game(f"the measure {measure!r}")
    return measure


def scale_of(measure: str, rules: Rules) -> Scale:
    if measure == "win":
        return Scale(0, 1 / rules.sides, 1, even=0.005)
    if measure == "game_points":
        return Scale(-SKUNK_POINTS, 0, SKUNK_POINTS, even=0.025)
    if rules.pegging_only:
        return Scale(-_MOST_A_CARD * rules.kept, 0, _MOST_A_CARD * rules.kept, even=0.01)
    return Scale(-rules.target, 0, rules.target, even=0.25)


def sample_of(totals: Counter[float], measure: str, rules: Rules) -> Sample:
    """From how many sets of games had each total."""
    scale = scale_of(measure, rules)
    values, counts = np.array(sorted(totals.items()), float).T
    return Sample(values / rules.sides, counts, scale.low, scale.high)


def interval_of(totals: Counter[float], measure: str, rules: Rules, stopped: bool) -> Interval:
    """95%. If play may have `stopped` because of how it stood, that takes a wider interval."""
    sample = sample_of(totals, measure, rules)
    if stopped:
        return sequential_interval(sample)
    if measure == "win" and rules.sides == 2:
        return paired_interval(totals[0], totals[1], totals[2])
    return student_interval(sample) if measure == "margin" else bounded_interval(sample)


def describe(measure: str, value: float, interval: Interval | None = None) -> str:
    """As in "61.80% (61.10% to 62.50%)" or "+0.205 (+0.190 to +0.220)"."""
    form = ".2%" if measure == "win" else "+.3f"
    span = f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""
    return f"{value:{form}}{span}"


@kernel
def _game_points(games: Array, side: int) -> Array:
    found, paid = np.empty(len(games)), np.empty(seats(games[0]))
    for row in range(len(games)):
        pay_winner(games[row], GAME_POINTS, paid)
        found[row] = paid[side]
    return found


def results_of(games: Array, side: int) -> dict[str, Array]:
    """One side's result in each finished game, by each measure."""
    need = games["need"].astype(np.float64)
    return {
        "win": winners(games) == side,
        "margin": np.delete(need, side, axis=1).mean(axis=1) - need[:, side],
        "game_points": _game_points(games, side),
    }
