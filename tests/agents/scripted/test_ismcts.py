import numpy as np
import pytest

from crib_agents import load, match
from crib_env import BatchEnv, Rules


def test_it_gains_from_its_budget():
    assert match("ismcts:200", "ismcts:20", 100).ci95[0] > 0.7


@pytest.mark.parametrize(
    ("rules", "lead"), [(Rules(players=3), 1.5), (Rules(players=4), 3), (Rules("pegging-4"), 0.5)]
)
def test_it_outscores_random_play_in_every_game(rules, lead):
    """The margin of a deal for seat 0's side, less that from random play of the same cards."""
    margins = []
    for agent in load("ismcts:100", rules), load("random", rules):
        agent.rng = np.random.default_rng(0)
        batch = BatchEnv(200, rules=rules, episode="deal", reward="margin")
        step, margin = batch.reset(seed=0), 0
        for _ in range(rules.players * (rules.kept + bool(rules.thrown))):
            actions, ours = batch.sample_actions(), rules.side_of(step.seat) == 0
            if ours.any():
                actions[ours] = agent.act(step.observation[ours])
            step = batch.step(actions)
            margin += step.rewards[:, 0].mean()
        margins.append(margin)
    assert margins[0] - margins[1] > lead


def test_in_a_pegging_game_it_moves_as_its_probabilities_say():
    agent = load("ismcts:20", "pegging-3")
    agent.rng, seen = np.random.default_rng(0), BatchEnv(8, rules="pegging-3").reset(0).observation
    chances, moves = agent.probabilities(seen), agent.act(np.tile(seen, (1000, 1)))
    assert chances.max(axis=1).min() < 0.7
    np.testing.assert_allclose(np.eye(67)[moves.reshape(1000, 8)].mean(axis=0), chances, atol=0.05)
