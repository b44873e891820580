import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env

from crib_agents import match
from crib_training import PPOSettings, make_sb3_env, train
from playing import first_legal


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("features", [False, True])
def test_sb3s_own_check_passes(features):
    check_env(gymnasium.make("crib_agents:Cribbage-v0", features=features))


def test_the_vec_env_plays_the_same_games_and_restarts_at_once():
    many, one = (
        make_sb3_env(3, opponent=first_legal),
        gymnasium.make("crib_agents:Cribbage-v0", opponent=first_legal),
    )
    many.seed(4)
    seen, (expected, _), endings = many.reset(), one.reset(seed=4), 0
    while endings < 2:
        kept, actions = seen.copy(), np.stack(many.env_method("action_masks")).argmax(axis=1)
        later, rewards, over, infos = many.step(actions)
        np.testing.assert_equal([seen, seen[0]], [kept, expected])
        expected, reward, terminated, _, info = one.step(actions[0])
        assert (rewards[0], over[0]) == (reward, terminated)
        if terminated:
            np.testing.assert_equal(infos[0]["terminal_observation"], expected)
            assert (infos[0]["is_success"], infos[0]["episode"]["r"]) == (
                info["is_success"],
                info["score"],
            )
            expected, endings = one.reset()[0], endings + 1
        seen = later


def test_it_learns_against_a_mix_that_includes_itself():
    settings = PPOSettings(
        steps=200_000,
        threads=1,
        envs=256,
        opponents=["greedy", "random", "self"],
        pool_size=2,
        pool_rounds=5,
    )
    assert match(train(settings, "run"), "greedy", 2000).win_rate > 0.4
