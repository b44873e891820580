import sys

import numpy as np
import pytest
import torch

from crib_agents import load, match
from crib_env import Rules
from crib_env.engine.hidden import views_of
from crib_training import SelfPlaySettings, exploit, train
from crib_training.selfplay.trainer import SelfPlay
from crib_training.workers import Workers
from playing import ROOT

SMALL = {"deals": 256, "threads": 1, "pegging_layers": [64], "discard_layers": [16], "traits": 8}


def test_it_really_learns():
    with Workers(1, "cpu") as workers:
        untrained = SelfPlay(SelfPlaySettings(**SMALL), workers).agent()
    trained = train(SelfPlaySettings(steps=20_000, **SMALL), "run")
    assert match(trained, untrained, 4000).ci95[0] > 0.53
    assert match(trained, "greedy", 4000).ci95[0] > 0.57


@pytest.mark.parametrize(
    "rules", [Rules("beginner", 61), Rules(target=1), Rules(target=255)], ids=str
)
def test_it_trains_under_any_rules(rules):
    settings = SelfPlaySettings(
        steps=1000, rules=rules.name, target=rules.target, bfloat16=False, **SMALL
    )
    agent = load(train(settings, "run"))
    assert agent.rules == rules
    assert match(agent, "random", 1000, rules=rules).win_rate > 0.52


def test_a_response_finds_a_weakness():
    assert exploit("greedy", "run", games=4000, steps=20_000, **SMALL).ci95[0] > 0.58


def test_each_thread_has_its_own_program_to_answer():
    bot = f"exec:{sys.executable} {ROOT / 'examples/bot.py'}"
    assert exploit(bot, "run", games=200, steps=1000, **SMALL | {"threads": 2}).win_rate > 0.7


def test_training_and_play_share_one_network():

    with Workers(1, "cpu") as workers:
        learner = SelfPlay(SelfPlaySettings(start="champion", bfloat16=False, **SMALL), workers)
        games = learner.deal(np.random.default_rng(0))
        views = views_of(games, np.arange(len(games)))
        with torch.no_grad():
            in_torch = learner.student.view_values(views)
    np.testing.assert_allclose(in_torch, load("champion").view_values(views), atol=1e-3)
