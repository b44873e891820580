import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from crib_env import CribError
from crib_training import make_sb3_env
from playing import DEAL, first_legal

ID = "crib_agents:Cribbage-v0"


def last_legal(observation):
    return int(observation["action_mask"].nonzero()[0][-1])


def both(games, **options):
    """The native VecEnv, and SB3's own loop over single environments, with the same seeds."""
    native = make_sb3_env(games, opponent=first_legal, **options)
    loop = DummyVecEnv([lambda: gymnasium.make(ID, opponent=first_legal, **options)] * games)
    loop._seeds = list(native.seed(3))
    return native, loop


def steps(env, number):
    seen = []
    for _ in range(number):
        *outcome, infos = env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))
        keys = "terminal_observation", "is_success", "winner", "score"
        endings = [[infos[row][key] for key in keys] for row in outcome[2].nonzero()[0]]
        seen.append((outcome, endings, np.stack(env.env_method("state"))))
    return seen


@pytest.mark.parametrize("options", [{}, {"players": 3}, {"rules": "pegging-2"}], ids=str)
def test_whole_games_match_sb3s_own_loop(options):
    native, loop = both(3, **options)
    np.testing.assert_equal(native.reset(), loop.reset())
    np.testing.assert_equal(native.reset_infos, loop.reset_infos)
    seen = steps(native, 110)
    np.testing.assert_equal(seen, steps(loop, 110))
    assert any(endings for _, endings, _ in seen)


def test_options_methods_and_opponents_address_single_games():
    results = []
    for env in both(3):
        env.set_options([{"scores": (50, 7)}, {}, {"dealer": 1, "deals": [DEAL, DEAL]}])
        seen = [env.reset(), steps(env, 2)]
        seen.append(env.env_method("reset", seed=9, indices=[1]))
        env.set_attr("opponent", last_legal, indices=0)
        assert env.get_attr("opponent") == [last_legal, first_legal, first_legal]
        results.append([seen, steps(env, 9), list(env.env_method("action_masks", indices=-1))])
    np.testing.assert_equal(*results)


def test_a_swapped_opponent_plays_from_then_on_through_wrappers():
    env, expected = make_sb3_env(4, opponent="random"), make_sb3_env(4, opponent="greedy")
    VecNormalize(env).set_attr("opponent", "greedy")
    for each in env, expected:
        each.seed(0)
        each.reset()
    np.testing.assert_equal(steps(env, 80), steps(expected, 80))


def test_what_one_game_cannot_do_is_refused():
    env = make_sb3_env(2)
    for call, cause in [
        (lambda: env.set_attr("reward", "win"), "only the opponent"),
        (lambda: env.set_attr("partner", "greedy"), "no partner"),
        (lambda: env.env_method("close", indices=0), "action_masks"),
        (lambda: env.get_attr("opponent", indices=2), "an index"),
        (lambda: env.set_options([{}]) or env.reset(), "each of the 2 games"),
    ]:
        with pytest.raises(CribError, match=cause):
            call()


def test_every_game_is_drawn():
    native, loop = both(2, render_mode="rgb_array")
    for env in native, loop:
        env.reset()
    np.testing.assert_equal(native.render(), loop.render())


def test_ppo_under_vecnormalize_learns_from_what_it_saw():
    """With no learning rate, the policy in the update is the one that acted."""
    env = VecNormalize(make_sb3_env(16))
    model = MaskablePPO("MlpPolicy", env, 0.0, n_steps=8, batch_size=128, n_epochs=1, seed=0)
    model.learn(128)
    assert model.logger.name_to_value["train/approx_kl"] < 1e-9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"players": 4}, {"rules": "pegging-4"}], ids=str)
def test_sb3s_checker_passes(options):
    check_env(gymnasium.make(ID, **options))


def test_a_model_saved_on_the_int8_space_trains_on_after_the_upgrade_step():
    old = gymnasium.make(ID)
    old.observation_space = gymnasium.spaces.Box(0, 1, (371,), np.int8)
    MaskablePPO("MlpPolicy", old, n_steps=8, batch_size=8, n_epochs=1).save("old.zip")
    env = make_sb3_env(2)
    upgrade = {"observation_space": env.observation_space}
    model = MaskablePPO.load("old.zip", env, custom_objects=upgrade).learn(16)
    assert model.rollout_buffer.observations.dtype == np.float32
