from collections import Counter

import numpy as np
import pytest

from crib_agents.arena.measures import interval_of, sample_of
from crib_agents.arena.stats import paired_interval, sequential_interval, verdict
from crib_env import Rules

TWO, THREE, FOUR = (Rules(players=players) for players in (2, 3, 4))


def coverage(totals, chances, sets, measure, rules):
    """Of simulated matches in which a set of games has each total with its chance."""
    draws = np.random.default_rng(0).multinomial(sets, chances, 1500)
    draws, counts = np.unique(draws, axis=0, return_counts=True)
    matches = [Counter(dict(zip(totals, each, strict=True))) for each in draws.tolist()]
    low, high = np.transpose([interval_of(each, measure, rules, False) for each in matches])
    truth = np.dot(totals, chances) / rules.sides
    return np.average((low <= truth) & (truth <= high), weights=counts)


@pytest.mark.parametrize("sets", [5, 50, 5000])
@pytest.mark.parametrize(
    ("rules", "chances"),
    [
        (TWO, [0.15, 0.7, 0.15]),
        (TWO, [0.001, 0.022, 0.977]),
        (TWO, [0.4, 0.2, 0.4]),
        (FOUR, [0.05, 0.6, 0.35]),
        (THREE, [0.17, 0.67, 0.15, 0.01]),
        (THREE, [0.96, 0.038, 0.002, 0]),
        (THREE, [0.6, 0, 0, 0.4]),
    ],
    ids=str,
)
def test_win_intervals_cover_the_truth(rules, chances, sets):
    found = coverage(range(len(chances)), chances, sets, "win", rules)
    assert 0.935 <= found <= (0.975 if sets == 5000 else 1)


@pytest.mark.parametrize("sets", [5, 50, 5000])
@pytest.mark.parametrize("chances", [[0.03, 0.12, 0.1, 0.6, 0.15], [0, 0.002, 0, 0.028, 0.97]])
def test_game_point_intervals_cover_the_truth(chances, sets):
    assert coverage([-5, -4, -1, 0, 6], chances, sets, "game_points", TWO) >= 0.935


def test_a_clean_sweep_still_has_an_interval():
    assert paired_interval(0, 0, 10) == pytest.approx((0.69, 1), abs=0.01)
    assert paired_interval(10, 0, 0) == pytest.approx((0, 0.31), abs=0.01)


@pytest.mark.parametrize("sets", [3, 30, 3000])
def test_margin_intervals_cover_the_truth(sets):
    totals = np.arange(-64, 81, 8)
    chances = np.exp(-(((totals - 8) / 24) ** 2) / 2)
    found = coverage(totals, chances / chances.sum(), sets, "margin", TWO)
    assert 0.935 <= found <= (0.97 if sets == 3000 else 1)


def played_until_decided(rules, chances, even, rng):
    totals = Counter()
    while True:
        totals.update(dict(enumerate(rng.multinomial(128, chances).tolist())))
        sample = sample_of(totals, "win", rules)
        if found := verdict(sample, 1 / rules.sides, even):
            return found, sequential_interval(sample)


@pytest.mark.parametrize(
    ("rules", "chances", "wrong"),
    [
        (TWO, [0.2, 0.6, 0.2], ["stronger", "weaker"]),
        (TWO, [0.17, 0.6, 0.23], ["even", "weaker"]),
        (FOUR, [0.23, 0.6, 0.17], ["even", "stronger"]),
        (THREE, [0.17, 0.67, 0.15, 0.01], ["stronger", "weaker"]),
    ],
    ids=str,
)
def test_the_verdict_and_the_interval_hold_after_stopping(rules, chances, wrong):
    rng, truth = np.random.default_rng(0), np.dot(chances, range(len(chances))) / rules.sides
    matches = [played_until_decided(rules, chances, 0.03, rng) for _ in range(200)]
    assert np.mean([found in wrong for found, _ in matches]) <= 0.05
    assert np.mean([low <= truth <= high for _, (low, high) in matches]) >= 0.95
    for found, (low, high) in matches:
        assert (found == "stronger") == (low > 1 / rules.sides)
        assert found != "even" or high - low < 0.06
