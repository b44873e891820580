import numpy as np
import pytest

from crib_agents.arena.stats import mean_interval, verdict, win_interval


@pytest.mark.parametrize("pairs", [5, 50, 5000])
@pytest.mark.parametrize(
    "true", [[0.15, 0.7, 0.15], [0.05, 0.6, 0.35], [0.001, 0.022, 0.977], [0.4, 0.2, 0.4]], ids=str
)
def test_win_intervals_cover_the_truth(true, pairs):
    samples, counts = np.unique(
        np.random.default_rng(0).multinomial(pairs, true, 1500), axis=0, return_counts=True
    )
    low, high = np.transpose([win_interval(sample) for sample in samples])
    rate = true[1] / 2 + true[2]
    coverage = np.average((low <= rate) & (rate <= high), weights=counts)
    assert 0.935 <= coverage <= (0.97 if pairs == 5000 else 1)


def test_a_clean_sweep_still_has_an_interval():
    assert win_interval(np.array([0, 0, 10])) == pytest.approx((0.69, 1), abs=0.01)
    assert win_interval(np.array([10, 0, 0])) == pytest.approx((0, 0.31), abs=0.01)


@pytest.mark.parametrize("pairs", [3, 30, 3000])
def test_margin_intervals_cover_the_truth(pairs):
    samples = np.random.default_rng(0).normal(4, 12, (1500, pairs))
    low, high = np.transpose(
        [mean_interval(pairs, each.sum(), each @ each, 121) for each in samples]
    )
    assert 0.935 <= np.mean((low <= 4) & (high >= 4)) <= (0.97 if pairs == 3000 else 1)


@pytest.mark.parametrize(
    ("rate", "wrong"),
    [(0.5, {"stronger", "weaker"}), (0.52, {"even", "weaker"}), (0.48, {"even", "stronger"})],
)
def test_the_sequential_test_keeps_its_error_rate(rate, wrong):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(200):
        pairs = np.zeros(3)
        while (found := verdict(pairs, tolerance=0.02)) is None:
            pairs += rng.multinomial(256, [0.7 - rate, 0.6, rate - 0.3])
        verdicts.append(found)
    assert np.mean([each in wrong for each in verdicts]) <= 0.05
