import json
import pickle

import numpy as np
import pytest

from crib_agents import load, match
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.sparse import sparse_affine
from crib_agents.neural.value_agent import mixed_policy
from crib_agents.neural.value_network import DESCRIBE
from crib_env import CribError, GameBatch, Rules, View
from crib_env.engine.arrays import discarding
from playing import DATA, random_game

PINNED = json.loads((DATA / "values-v1.json").read_text())  # as the first release gave them


@pytest.fixture(scope="module")
def seen():
    positions = [position for seed in range(6) for position, _ in random_game(seed).replay()]
    return GameBatch.of(positions).observe()


@pytest.mark.parametrize("field", ["position", "options"])
@pytest.mark.parametrize("phase", [DISCARD, PEGGING], ids=lambda phase: phase.name)
def test_the_inputs_of_version_1_are_as_they_were(seen, phase, field):
    """Each input is summed over the positions, with weights that tell those apart."""
    agent = load("champion-v1")
    views, _ = agent.read(seen)
    choices = DESCRIBE[phase.name](
        views[discarding(views) == (phase is DISCARD)], agent.networks.odds
    )
    inputs, pinned = getattr(choices, field), PINNED[f"{phase.name} {field}"]
    inputs = inputs.reshape(-1, inputs.shape[-1])[:, : len(pinned)]
    np.testing.assert_allclose(np.cos(np.arange(len(inputs))) @ inputs, pinned, atol=1e-3)


@pytest.mark.parametrize("name", ["champion-v1", "selfplay-v1"])
def test_agents_of_version_1_give_the_values_that_they_did(seen, name):
    values = load(DATA / name if "self" in name else name).values(seen)[:40]
    np.testing.assert_allclose(values[np.isfinite(values)], PINNED[name], atol=1e-3)


@pytest.mark.parametrize("name", ["champion", "champion-v1", "champion:2"])
def test_the_moves_that_it_makes_have_the_value_0(seen, name):
    agent, seen = load(name), {key: rows[:200] for key, rows in seen.items()}
    values, chances = agent.values(seen), agent.probabilities(seen)
    np.testing.assert_equal(np.isfinite(values), seen["action_mask"] == 1)
    assert (values[chances > 0] == 0).all()
    assert (values[np.arange(len(values)), agent.act(seen)] == 0).all()
    assert values.max() == 0 > np.median(values[np.isfinite(values)])


@pytest.mark.parametrize("name", ["champion", "novice"])
def test_it_plays_by_the_probabilities_that_it_states(seen, name):
    agent = load(name)
    agent.rng, chances = np.random.default_rng(0), agent.probabilities(seen)
    mixed = np.argsort(chances.max(axis=1))[:4]
    assert chances[mixed].max() < 0.7
    again = {key: rows[mixed].repeat(2000, axis=0) for key, rows in seen.items()}
    made = [np.bincount(own, minlength=67) / 2000 for own in agent.act(again).reshape(4, -1)]
    np.testing.assert_allclose(made, chances[mixed], atol=0.04)


def test_only_cards_near_the_best_are_mixed():
    lead = View.of("2C 4D 9H KS", dealer=False, discards="7C 8D", starter="JS").records.repeat(3)
    values = np.array([[1, 0.9, 0, -np.inf], [1, 0.7, 0, 0], [1, 1, 1, 0.8]], np.float32)
    expected = [[0.75, 0.25, 0, 0], [1, 0, 0, 0], [1 / 3, 1 / 3, 1 / 3, 0]]
    np.testing.assert_allclose(mixed_policy(lead, values, 0.2), expected, atol=1e-6)


def test_a_sparse_layer_is_the_dense_one_of_each_rows_stage():
    rng, stages = np.random.default_rng(0), np.arange(37) % 3
    inputs, *weights = rng.standard_normal((3, 37, 37), np.float32)
    inputs[rng.random(inputs.shape) < np.linspace(0, 1, 37)[:, None]] = 0
    first, later = (inputs @ weight + weight[0] for weight in weights)
    found = sparse_affine(stages, np.array(weights)[:, 0].copy(), inputs, np.array(weights))
    np.testing.assert_allclose(found, np.where(stages[:, None] == 0, first, later), atol=1e-5)


@pytest.mark.filterwarnings("error")
def test_the_champion_has_its_own_weights_for_the_beginners_rules():
    assert load("champion", Rules(target=61)).trained_for == Rules()
    assert load("champion:2", Rules("beginner", 61)).trained_for == Rules("beginner")
    with pytest.raises(CribError, match="whole game for two"):
        load("champion", "pegging-3")


def test_it_pickles_without_its_tables(seen):
    champion = load("champion")
    values, pickled = champion.values(seen), pickle.dumps(champion)
    assert len(pickled) < 1.1 * sum(array.nbytes for array in champion.weights.values())
    np.testing.assert_equal(pickle.loads(pickled).values(seen), values)


def test_the_champion_is_no_weaker_than_the_first():
    assert match("champion", "champion-v1", 6000, seed=11).ci95[1] > 0.5
