import numpy as np
import pytest

from crib_agents import load, match
from crib_env import Game, Rules, score_play
from playing import random_game


def test_it_is_the_rung_between_random_and_greedy():
    assert 0.27 < match("beginner", "greedy", games=4000, seed=1).win_rate < 0.33
    assert match("beginner", "random", games=1000, seed=1).win_rate > 0.8


def test_it_overlooks_runs_more_often_than_fifteens():
    beginner, taken = load("beginner"), {"run": [], "fifteen": []}
    for game, _ in (each for seed in range(60) for each in random_game(seed).replay()):
        if not game.discarding and len(game.legal_actions()) > 2:
            made = {card: score_play([*game.pile, card]).items for card in game.legal_actions()}
            offered = [item.kind for items in made.values() for item in items]
            if offered in (["run"], ["fifteen"]):
                taken[offered[0]].append(bool(made[beginner.act(game.view(game.turn))]))
    assert 0.4 < np.mean(taken["run"]) < np.mean(taken["fifteen"]) - 0.1 < 0.87


@pytest.mark.parametrize("rules", [Rules("pegging-3"), Rules("beginner")], ids=str)
def test_its_probabilities_are_its_moves(rules):
    beginner, game = load("beginner", rules), Game(0, rules=rules)
    while game.turn is not None:
        view = game.view(game.turn)
        assert beginner.probabilities(view)[beginner.act(view)] == 1
        game.step(beginner.act(view))
