"""Intervals and the sequential test. The unit is a pair of games on the same cards."""

import math
from typing import Literal, TypeAlias

import numpy as np
import scipy  # which loads its slow `special` only on first use

from crib_env.engine.jit import Array

Interval: TypeAlias = tuple[float, float]
Verdict: TypeAlias = Literal["stronger", "weaker", "even"]

ERROR_RATE = 0.05
TOLERANCE = 0.005  # of win rate
_STAKES = 0.5 ** np.arange(0.5, 9)


def win_interval(pairs: Array) -> Interval:
    """95%, from how many pairs of games were lost twice, split, and won twice.

    A pair is +1, 0 or -1, as in a difference of matched proportions, and this is Tango's score
    interval for that, corrected for continuity. It holds with few games, and at 0% and 100%.
    """
    lost, won, total = float(pairs[0]), float(pairs[2]), float(pairs.sum())
    if not total:
        return 0.0, 1.0

    def plausible(lead: float) -> bool:
        linear = -won - lost + (2 * total - won + lost) * lead
        root = math.sqrt(max(linear**2 + 8 * total * lost * lead * (1 - lead), 0))
        variance = total * ((root - linear) / (2 * total) + lead * (1 - lead))
        gap = max(abs(won - lost - total * lead) - 0.5, 0)
        return bool(gap**2 <= scipy.special.ndtri(0.975) ** 2 * variance)

    def edge(outside: float) -> float:
        inside = (won - lost) / total
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if plausible(middle) else (inside, middle)
        return (1 + inside) / 2

    return edge(-1), edge(1)


def mean_interval(count: int, total: float, squares: float, limit: float) -> Interval:
    """95% for the mean of values within `limit` of zero, by Student's t.

    One imagined value, a quarter of the limit away, stops a few equal values claiming certainty.
    """
    if count < 2:
        return -limit, limit
    mean = total / count
    variance = (max(squares - total * mean, 0) + (limit / 4) ** 2) / (count - 1)
    reach = float(scipy.special.stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    return max(mean - reach, -limit), min(mean + reach, limit)


def _rejects(pairs: Array, rate: float, direction: int, error_rate: float) -> bool:
    """Whether the win rate is shown to lie beyond `rate` in that direction.

    Gamblers bet on that at several stakes. Were they wrong, the chance that their mean wealth
    ever reaches 1 / error_rate is at most error_rate (Ville), however often we look.
    """
    gains = direction * (np.array([0, 0.5, 1]) - rate)
    wealth = np.log1p(np.outer(_STAKES / -gains.min(), gains)) @ pairs
    return bool(scipy.special.logsumexp(wealth) - math.log(len(_STAKES)) >= -math.log(error_rate))


def verdict(pairs: Array, tolerance: float = TOLERANCE) -> Verdict | None:
    """What the games so far prove, if anything. It is wrong in at most 5% of matches.

    "even" means that the win rate is within `tolerance` of 50%.
    """
    if _rejects(pairs, 0.5, 1, ERROR_RATE / 2):
        return "stronger"
    if _rejects(pairs, 0.5, -1, ERROR_RATE / 2):
        return "weaker"
    if all(_rejects(pairs, 0.5 - side * tolerance, side, ERROR_RATE / 2) for side in (1, -1)):
        return "even"
    return None
