import numpy as np
import safetensors.numpy

from crib_agents import load
from crib_agents.neural.inputs.ppo import summarise
from crib_env import GameBatch, Rules
from playing import DATA, random_game


def test_the_inputs_and_logits_are_those_of_version_1():
    pinned = safetensors.numpy.load_file(DATA / "ppo-inputs-v1.safetensors")
    positions = [position for position, _ in random_game(0).replay()][::3]
    observations = GameBatch.of(positions).observe(features=True)["observation"]
    summary = summarise(observations, Rules())
    np.testing.assert_array_equal(summary.position, pinned["position"])
    np.testing.assert_array_equal(summary.discards, pinned["discards"])
    for agent, name in (DATA / "ppo-v1", "logits"), ("ppo", "shipped_logits"):
        np.testing.assert_allclose(load(agent).logits(observations), pinned[name], atol=1e-3)
