import numpy as np
import pytest
import torch

from crib_agents import expected_margin, exploitability, load, match
from crib_env import BatchEnv, Rules
from crib_env.engine.hidden import views_of
from crib_training import MMDSettings, train
from crib_training.mmd.critic import critic_inputs
from crib_training.workers import Workers

QUICK = {"threads": 1, "curve_steps": 0, "envs": 256, "rollout": 24, "updates": 4}
LARGER_TABLES = [pytest.param(Rules(players=n), marks=pytest.mark.heavy) for n in (3, 4)]


def test_it_nears_an_equilibrium():
    agent = train(MMDSettings(rules="pegging-2", steps=300_000, **QUICK), "run")
    assert exploitability(agent, rules="pegging-2").exploitability < 0.04  # greedy has 0.17


def test_it_learns_to_exploit_a_frozen_opponent():
    settings = MMDSettings(rules="pegging-2", steps=300_000, opponent="greedy", **QUICK)
    margin = expected_margin(train(settings, "run"), "greedy", "pegging-2")
    assert margin > 0.15  # the most is 0.174
    assert margin > expected_margin("equilibrium", "greedy", "pegging-2") + 0.02


def test_a_strong_magnet_holds_it_near_uniform_play_and_none_is_plain_ppo():
    def last_round(**regulariser):
        with Workers(1, "cpu") as workers:
            learner = MMDSettings(rules="pegging-2", **regulariser, **QUICK).learner(workers)
            return [learner.learn(number, 0)[1] for number in range(15)][-1]

    assert (
        last_round(magnet=20.0)["entropy"]
        > 0.95 * np.log(2)
        > 2 * last_round(magnet=0.0)["entropy"]
    )


def test_a_sample_of_the_sure_moves_gives_the_losses_of_them_all():
    def losses(sure_share):
        learner.settings = settings.model_copy(update={"sure_share": sure_share})
        env = BatchEnv(4096, rules="pegging-3", reward="margin")
        env.reset(seed=0)
        batch = learner.play(env, None, np.random.default_rng(0))
        terms = learner.losses(0.1, batch, batch.studied)
        return len(batch.studied), {name: term.item() for name, term in terms.items()}

    settings = MMDSettings(rules="pegging-3", magnet=0.02, bfloat16=False, **QUICK)
    with Workers(1, "cpu") as workers:
        learner = settings.learner(workers)
        for number in range(10):
            learner.learn(number, 0)
    (few, sampled), (many, whole) = losses(0.15), losses(1.0)
    assert few < 0.6 * many
    assert sampled == pytest.approx(whole, rel=0.04, abs=1e-6)


@pytest.mark.parametrize("rules", [Rules(), *LARGER_TABLES], ids=str)
def test_it_learns_the_whole_game(rules):
    steps = 400_000 if rules.players == 2 else 1_500_000
    agent = load(train(MMDSettings(steps=steps, players=rules.players, **QUICK), "run"))
    assert agent.rules == rules
    assert match(agent, "greedy", 3000, rules=rules).win_rate > 1 / rules.sides + 0.01


@pytest.mark.parametrize("rules", [Rules(), Rules("pegging-4"), *LARGER_TABLES], ids=str)
def test_training_and_play_share_one_policy(rules):
    settings = MMDSettings(rules=rules.name, players=rules.players, bfloat16=False, **QUICK)
    with Workers(1, "cpu") as workers:
        learner = settings.learner(workers)
        learner.learn(0, 0)
    env = BatchEnv(64, rules=rules)
    step = env.reset(seed=0)
    for _ in range(25):
        with torch.no_grad():
            in_torch = learner.policy.logits(views_of(env.records, np.arange(64))).softmax(1)
        chances = learner.agent().probabilities(step.observation)
        np.testing.assert_allclose(chances, in_torch, atol=1e-5)
        assert not chances[step.action_mask == 0].any()
        step = env.step(env.sample_actions())


def test_sharpness_raises_the_saved_agents_chances_to_a_power():
    seen = BatchEnv(64).reset(seed=0).observation
    soft, sharp = (
        load(train(MMDSettings(steps=1, sharpness=power, **QUICK), f"run{power}")).probabilities(
            seen
        )
        for power in (1, 3)
    )
    np.testing.assert_allclose(sharp, soft**3 / (soft**3).sum(axis=1, keepdims=True), atol=1e-5)


def test_the_critic_sees_cards_before_the_starter_only_to_foresee_and_moves_no_peg():
    def different(foreseen):
        inputs = critic_inputs(env.records, np.full(16, foreseen), Rules())
        return len(np.unique(inputs, axis=0))

    env = BatchEnv(16)
    env.reset(seed=0)
    before = env.records.tobytes()
    assert (different(foreseen=False), different(foreseen=True)) == (1, 16)
    assert env.records.tobytes() == before
    for _ in range(2):
        env.step(env.sample_actions())
    before = env.records.tobytes()
    assert different(foreseen=False) == 16
    assert env.records.tobytes() == before


def test_a_round_with_fewer_decisions_than_updates_trains():
    train(MMDSettings(steps=64, **QUICK | {"envs": 1, "rollout": 8, "updates": 16}), "run")
    assert all(np.isfinite(weight).all() for weight in load("run").weights.values())
