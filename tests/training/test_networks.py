from pathlib import Path

import numpy as np
import pytest
import torch

from crib_agents import load
from crib_env import BatchEnv, CribError
from crib_env.observation import Observer
from crib_training import MMDSettings, PPOSettings, train
from crib_training.checkpoints import read_checkpoint
from crib_training.workers import Workers
from playing import set_options

SOURCE = """
from pathlib import Path
from torch import nn

Path("imported").touch()

class Net(nn.Sequential):
    features = True
    def __init__(self, size: OnlyForTypeCheckers):
        super().__init__(nn.Linear(size, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 67))
"""
SMALL = {"envs": 16, "rollout": 16, "curve_steps": 0, "threads": 1}


def test_a_users_network_trains_plays_without_its_code_and_is_named_again_to_resume(crib):
    Path("mine.py").write_text(SOURCE)
    command = ["train", "mmd", "--out=run", "--games=0"]
    own = ["--steps=512", "--set=network=mine.py:Net"]
    crib(*command, *own, *set_options(SMALL))
    Path("imported").unlink()
    assert "mine.py:Net" in crib(*command, "--resume", status=1).stderr
    state, seen = (
        read_checkpoint(Path("run")).state,
        BatchEnv(4, features=True).reset(0).observation,
    )
    hidden = seen @ state["weight/network.0.weight"].T + state["weight/network.0.bias"]
    hidden = hidden * state["weight/network.1.weight"] + state["weight/network.1.bias"]
    logits = hidden @ state["weight/network.3.weight"].T + state["weight/network.3.bias"]
    np.testing.assert_allclose(load("run").logits(seen), logits, atol=1e-4)
    assert state["exp_avg/network.0.weight"].any()
    assert not Path("imported").exists()

    Path("mine.py").write_text(SOURCE.replace("8", "9"))
    assert "do not fit" in crib(*command, *own, "--resume", status=1).stderr


def test_ppo_trains_a_copy_of_a_module_and_plays_its_earlier_selves():
    module = torch.nn.Linear(371, 67)
    first = module.weight.detach().clone()
    settings = PPOSettings(
        network=module, opponents="self", pool_size=1, pool_rounds=1, batch_size=256, **SMALL
    )
    with Workers(1, "cpu") as workers:
        learner = settings.learner(workers)
        learner.learn(0, 0)
        after_one = learner.agent().module.weight
        learner.learn(1, 0)
    assert module.weight.equal(first)
    assert not after_one.equal(first)
    assert learner.pool[0].module.weight.equal(after_one)


def test_a_network_is_never_given_an_empty_batch():
    class Reshapes(torch.nn.Linear):
        def forward(self, observations):
            return super().forward(observations.view(len(observations), -1))

    with Workers(1, "cpu") as workers:
        learner = MMDSettings(network=Reshapes(371, 67), rules="pegging-2", **SMALL).learner(
            workers
        )
        assert learner.learn(0, 0)[1]["entropy"] > 0.6


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (torch.nn.Linear(371, 66), r"gave \(2, 66\)"),
        (torch.nn.Linear(371, 67).requires_grad_(False), "no parameters"),
        (torch.nn.Linear, "cannot make"),
        (torch.nn.Linear(Observer("standard", False, True).size, 67), "reads the last deal"),
        (dict, "cannot make"),
        ("mine.py", "file.py:Name"),
        ("nowhere.py:Net", "cannot load"),
    ],
    ids=str,
)
def test_a_bad_network_names_the_cause_and_leaves_no_folder(network, cause):
    with pytest.raises(CribError, match=cause):
        train(MMDSettings(network=network), "run")
    assert not Path("run").exists()
