"""These libraries pin older dependencies, so `make test-all` gives them their own environment."""

import re

import numpy as np
import pytest

import crib_agents
import crib_env
from playing import legal_sample, run_example

pytestmark = pytest.mark.outside


def test_the_rllib_example_beats_random():
    low = re.search(r"interval ([\d.]+)%", run_example("rllib_selfplay.py"))[1]
    assert float(low) > 90


def test_a_match_on_ray_gives_the_same_result():
    import joblib
    import ray
    from ray.util.joblib import register_ray

    ray.init(address="local", num_cpus=2, include_dashboard=False)
    try:
        register_ray()
        with joblib.parallel_config(backend="ray"):
            shared = crib_agents.match("greedy", "random", 5000, seed=3, jobs=2)
    finally:
        ray.shutdown()
    assert shared == crib_agents.match("greedy", "random", 5000, seed=3)


def test_torchrl_plays_whole_games_with_the_right_rewards():
    from torchrl.envs import PettingZooWrapper

    inner = crib_env.env()
    env = PettingZooWrapper(inner, use_mask=True, categorical_actions=True, seed=0)
    for _ in range(3):
        steps = env.rollout(1000)
        earned = [steps["next", player, "reward"].sum().item() for player in inner.possible_agents]
        assert tuple(earned) == inner.game.scores
        assert max(earned) == 121
        assert inner.game.events[-1].kind != "forfeit"


def test_tianshou_plays_whole_games_with_the_right_rewards():
    from tianshou.env import PettingZooEnv

    inner, rng = crib_env.env(on_illegal="raise"), np.random.default_rng(0)
    env = PettingZooEnv(inner)
    for seed in range(3):
        (seen, _), earned, over = env.reset(seed=seed), np.zeros(2), False
        while not over:
            seen, rewards, over, _, _ = env.step(legal_sample(seen["mask"], rng))
            earned += rewards
        assert tuple(earned) == inner.game.scores
        assert max(earned) == 121
