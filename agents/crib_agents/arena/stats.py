"""Intervals and the sequential test. The unit is a set of games on the same cards."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
import scipy  # which loads its slow `special` only on first use

from crib_env.engine.jit import Array

type Interval = tuple[float, float]
type Verdict = Literal["stronger", "weaker", "even"]

ERROR_RATE = 0.05
Z = NormalDist().inv_cdf(1 - ERROR_RATE / 2)
_STAKES = 0.5 ** np.arange(0.5, 9)  # the shares of their wealth that gamblers risk on a set


class Sample(NamedTuple):
    """How many sets of games had each mean result, and the bounds that no result can pass."""

    values: Array
    counts: Array
    low: float
    high: float

    @property
    def size(self) -> float:
        return float(self.counts.sum())

    @property
    def mean(self) -> float:
        return float(self.values @ self.counts) / self.size

    @property
    def squared_deviations(self) -> float:
        return float((self.values - self.mean) ** 2 @ self.counts)

    def around(self, reach: float) -> Interval:
        return max(self.mean - reach, self.low), min(self.mean + reach, self.high)


def _edge(inside: float, outside: float, plausible: Callable[[float], bool], steps: int) -> float:
    """The last plausible value on the way out, by bisection."""
    for _ in range(steps):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if plausible(middle) else (inside, middle)
    return inside


def paired_interval(lost: float, split: float, won: float) -> Interval:
    """95% for a win rate, from how many pairs of games were lost twice, split, and won twice.

    A pair is +1, 0 or -1, as in a difference of matched proportions, and this is Tango's score
    interval for that, corrected for continuity. It holds with few games, and at 0% and 100%.
    """
    total = lost + split + won

    def plausible(lead: float) -> bool:
        linear = -won - lost + (2 * total - won + lost) * lead
        root = math.sqrt(max(linear**2 + 8 * total * lost * lead * (1 - lead), 0))
        variance = total * ((root - linear) / (2 * total) + lead * (1 - lead))
        gap = max(abs(won - lost - total * lead) - 0.5, 0)
        return gap**2 <= Z**2 * variance

    low, high = (_edge((won - lost) / total, end, plausible, 50) for end in (-1, 1))
    return (1 + low) / 2, (1 + high) / 2


def bounded_interval(sample: Sample) -> Interval:
    """95% for results that are often at their bounds, by Agresti and Coull's method.

    Two imagined sets at each bound, and a correction for continuity, make it hold with few games
    and after a clean sweep.
    """
    padded = sample._replace(
        values=np.append(sample.values, [sample.low, sample.high]),
        counts=np.append(sample.counts, [2, 2]),
    )
    continuity = (sample.high - sample.low) / 2
    low, high = padded.around((Z * math.sqrt(padded.squared_deviations) + continuity) / padded.size)
    return min(low, sample.mean), max(high, sample.mean)


def student_interval(sample: Sample) -> Interval:
    """95% for results that are far from their bounds, by Student's t.

    One imagined value, a quarter of the bound away, stops a few equal values claiming certainty.
    """
    if sample.size < 2:
        return sample.low, sample.high
    variance = (sample.squared_deviations + (sample.high / 4) ** 2) / (sample.size - 1)
    quantile = float(scipy.special.stdtrit(sample.size - 1, 1 - ERROR_RATE / 2))
    return sample.around(quantile * math.sqrt(variance / sample.size))


def _shown_beyond(sample: Sample, mean: float, direction: int) -> bool:
    """Whether the true mean is shown to lie above this one (+1) or below it (-1).

    Gamblers bet on that at several stakes. Were they wrong, the chance that their mean wealth
    ever reaches 1 / p is at most p (Ville), however often we look. Each direction has half of
    the error rate.
    """
    worst_loss = mean - sample.low if direction > 0 else sample.high - mean
    gains = direction * (sample.values - mean) / worst_loss
    log_wealth = np.log1p(np.outer(_STAKES, gains)) @ sample.counts
    return bool(np.logaddexp.reduce(log_wealth) >= math.log(len(_STAKES) / (ERROR_RATE / 2)))


def sequential_interval(sample: Sample) -> Interval:
    """The means that the gamblers have not ruled out: 95% whenever, and why ever, play stopped."""
    mean = sample.mean

    def edge(bound: float, direction: int) -> float:
        if mean == bound:
            return bound
        return _edge(mean, bound, lambda other: not _shown_beyond(sample, other, direction), 26)

    return edge(sample.low, 1), edge(sample.high, -1)


def verdict(sample: Sample, par: float, even: float) -> Verdict | None:
    """What the games so far prove, if anything. It is wrong in at most 5% of matches.

    "even" means that the true mean is within `even` of `par`.
    """
    if _shown_beyond(sample, par, 1):
        return "stronger"
    if _shown_beyond(sample, par, -1):
        return "weaker"
    if _shown_beyond(sample, par - even, 1) and _shown_beyond(sample, par + even, -1):
        return "even"
    return None
