from pathlib import Path

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env

from crib_agents import expected_margin, match
from crib_training import PPOSettings, make_sb3_env, train
from crib_training.checkpoints import read_checkpoint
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
        envs=256,
        opponents=["greedy", "random", "self"],
        pool_size=2,
        pool_rounds=5,
        curve_steps=0,
    )
    assert match(train(settings, "run"), "greedy", 2000).ci95[0] > 0.5


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch")
def test_a_last_batch_of_one_move_does_no_harm():
    train(PPOSettings(envs=5, rollout=5, batch_size=8, steps=100, curve_steps=0), "run")
    assert read_checkpoint(Path("run")).position.steps == 100


def test_it_learns_a_pegging_game():
    agent = train(PPOSettings(rules="pegging-2", steps=40_000, envs=128, curve_steps=0), "run")
    assert expected_margin(agent, "greedy", rules="pegging-2") > 0.1  # the most is 0.174


@pytest.mark.heavy
@pytest.mark.parametrize("players", [3, 4])
def test_it_learns_at_larger_tables(players):
    settings = PPOSettings(players=players, steps=300_000, envs=256, curve_steps=0)
    rules = settings.game_rules
    assert match(train(settings, "run"), "greedy", 3000, rules=rules).win_rate > 1 / rules.sides
