import functools
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.vec_env import VecNormalize

from crib_agents import load
from crib_env import BadFile, CribError
from crib_training import export, make_sb3_env


class Rectified(MaskableActorCriticPolicy):
    """Its weights have the stock names, and its zip does not mention the ReLU."""

    def __init__(self, *spaces, **options):
        super().__init__(*spaces, activation_fn=torch.nn.ReLU, **options)


def trained(policy="MlpPolicy", normalise=None, features=False, rules="standard", **network):
    env = make_sb3_env(4, features=features, rules=rules)
    env = env if normalise is None else VecNormalize(env, **normalise)
    options = {"n_steps": 16, "n_epochs": 1, "seed": 0, "policy_kwargs": network}
    return MaskablePPO(policy, env, **options).learn(64)


def own_moves(model, observations, masks):
    if normaliser := model.get_vec_normalize_env():
        observations = normaliser.normalize_obs(observations)
    return model.predict(observations, action_masks=masks, deterministic=True)[0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"features": True, "net_arch": []},
        {"activation_fn": torch.nn.GELU, "net_arch": {"pi": [8] * 6, "vf": [4]}},
        {"normalise": {"norm_obs": False}},
    ],
)
def test_a_zip_makes_the_models_own_moves(seen, options):
    model = trained(**options)
    model.save("model.zip")
    observations, masks = seen(features=options.get("features", False))
    before = torch.get_rng_state()
    moves = load("model.zip").act(observations)
    assert torch.equal(before, torch.get_rng_state())
    np.testing.assert_equal(moves, own_moves(model, observations, masks))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"normalise": {"clip_obs": 2}}, "VecNormalize"),
        ({"policy": Rectified}, "stock MlpPolicy"),
        ({"activation_fn": functools.partial(torch.nn.LeakyReLU, 0.5)}, "activation"),
        ({"activation_fn": type("ReLU", (torch.nn.Tanh,), {})}, "activation"),
    ],
)
def test_what_a_zip_leaves_out_is_refused_and_the_live_model_has_it(seen, options, cause):
    model = trained(**options)
    model.save("model.zip")
    with pytest.raises(BadFile, match=f"{cause}.*live model.*export"):
        load("model.zip")
    observations, masks = seen()
    np.testing.assert_equal(load(model).act(observations), own_moves(model, observations, masks))


def test_a_model_is_not_taken_for_one_of_another_game():
    (model := trained(rules="pegging-3")).save("model.zip")
    for agent in model, "model.zip":
        assert load(agent).rules.name == "pegging-3"
        with pytest.raises(CribError, match="trained for pegging-3"):
            load(agent, "standard")


@pytest.mark.parametrize("with_env", [False, True])
def test_a_model_loaded_without_its_normaliser_is_refused(with_env):
    trained(normalise={}).save("model.zip")
    with pytest.raises(CribError, match=r"VecNormalize\.load"):
        load(MaskablePPO.load("model.zip", make_sb3_env(4) if with_env else None))


def test_a_live_model_goes_to_other_processes_and_to_onnx_with_its_normaliser(seen):
    model = trained(Rectified, normalise={"clip_obs": 2}, features=True)
    observations, masks = seen(features=True)
    for agent in pickle.loads(pickle.dumps(load(model))), load(export(model, "model.onnx")):
        np.testing.assert_equal(agent.act(observations), own_moves(model, observations, masks))
    model.learn(64)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_a_model_that_knows_no_masks_takes_its_best_legal_action(seen, algorithm):
    model = algorithm("MlpPolicy", make_sb3_env(1), seed=0)
    observations, masks = seen()
    moves, own = load(model).act(observations), model.predict(observations, deterministic=True)[0]
    legal = masks[np.arange(len(own)), own] == 1
    assert 0 < legal.sum() < len(legal)
    np.testing.assert_equal(moves[legal], own[legal])
    assert masks[np.arange(len(own)), moves].all()


def test_a_zip_cannot_run_code():
    class Trap:
        def __reduce__(self):
            return Path("sprung").touch, ()

    torch.save({"action_net.bias": Trap()}, pickled := io.BytesIO())
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("data", "{}")
        archive.writestr("policy.pth", pickled.getvalue())
    with pytest.raises(BadFile, match="no Stable-Baselines3 model"):
        load("model.zip")
    assert not Path("sprung").exists()
