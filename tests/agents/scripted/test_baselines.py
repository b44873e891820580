import itertools

import numpy as np
import pytest

import referee
from crib_agents import load, match
from crib_env import GameBatch, Rules
from playing import random_game

EVERY_GAME = [Rules(), Rules("beginner", players=3), Rules(players=4), Rules("pegging-4")]


def positions(rules, moves):
    games = (random_game(seed, rules=rules).replay() for seed in itertools.count())
    return [game for game, _ in itertools.islice(itertools.chain.from_iterable(games), moves)]


def greedy_move(game):
    hand, legal, rules = game.hands[game.turn], game.legal_actions(), game.rules
    if not game.discarding:
        points = {card: referee.play_points([*game.pile, card], rules.scoring) for card in legal}
        return max(legal, key=lambda card: (points[card], card))
    cuts = set(range(52)) - set(hand)
    totals = [
        sum(referee.show_points(set(hand) - set(throw), cut, False, rules.scoring) for cut in cuts)
        for throw in itertools.combinations(hand, rules.thrown)
    ]
    return legal[totals.index(max(totals))]


@pytest.mark.parametrize("rules", EVERY_GAME, ids=str)
def test_greedy_follows_its_definition(rules):
    games, greedy = positions(rules, 120), load("greedy", rules)
    seen, expected = GameBatch.of(games).observe(), [greedy_move(game) for game in games]
    assert greedy.act(seen).tolist() == expected
    np.testing.assert_equal(greedy.probabilities(seen), np.eye(67)[expected])


@pytest.mark.parametrize("rules", EVERY_GAME, ids=str)
def test_random_is_uniform_and_says_so(rules):
    agent, seen = load("random", rules), GameBatch.of(positions(rules, 30)).observe()
    agent.rng, masks = np.random.default_rng(0), seen["action_mask"]
    chances = masks / masks.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(agent.probabilities(seen), chances)
    moves = agent.act(np.tile(seen["observation"], (3000, 1))).reshape(3000, -1)
    np.testing.assert_allclose(np.eye(67)[moves].mean(axis=0), chances, atol=0.035)


def test_greedy_beats_random_as_often_as_it_should():
    assert match("greedy", "random", 40_000).win_rate == pytest.approx(0.988, abs=0.002)
