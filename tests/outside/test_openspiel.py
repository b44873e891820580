"""OpenSpiel's own cribbage as a second opinion on the rules, and its bots on our game."""

from collections import Counter

import numpy as np
import pyspiel
import pytest

from crib_env import Rules
from crib_env.cards import NAMES
from playing import random_game, run_example


class Replay:
    """One of our games, followed in OpenSpiel's, where seat 0 deals first and a go is a move."""

    def __init__(self, players):
        self.state = pyspiel.load_game("cribbage", {"players": players}).new_initial_state()
        self.players, self.throws = players, {}

    def follow(self, kind, seat, cards):
        if kind == "deal":
            for card in cards:
                self.act("Deal", [card])
        elif kind == "discard":
            self.throws[seat] = cards
        elif kind == "starter":
            for thrower in range(self.players):  # it always begins with seat 0
                self.act("Choose", self.throws[thrower], thrower)
            self.act("Deal", cards)
        elif kind == "play":
            self.act("Choose", cards, seat)

    def moves(self):
        state = self.state
        return {frozenset(state.action_to_string(a).split()): a for a in state.legal_actions()}

    def say_go(self):
        while (go := self.moves().get(frozenset(["Pass"]))) is not None:
            self.state.apply_action(go)

    def act(self, verb, cards, seat=pyspiel.PlayerId.CHANCE):
        self.say_go()
        assert self.state.current_player() == seat
        self.state.apply_action(self.moves()[frozenset([verb, *(NAMES[card] for card in cards)])])

    def scores(self):
        self.say_go()
        return [int(each) for each in str(self.state).split("Scores:")[1].split()[: self.players]]


def outcome(game):
    """How the replay ended, once every whole deal's scores have agreed."""
    rules, replay, events = game.rules, Replay(game.rules.players), game.events
    scores, flushes = [0] * rules.sides, 0
    for event in events:
        if flushes and max(scores) >= rules.target - 29:
            return "a crib flush"  # whose points may end its game before ours
        replay.follow(*event[:3])
        scores[rules.side_of(event.seat)] += event.points
        if event.kind == "starter":
            starter = event.cards[0]
        if event.kind == "crib" and event is not events[-1]:
            suits = {card % 4 for card in event.cards}
            if len(suits) == 1 and starter % 4 not in suits:
                scores[rules.side_of(event.seat)] += 4
                flushes += 1
            assert replay.scores() == [scores[rules.side_of(seat)] for seat in range(rules.players)]
    home = [seat for seat, score in enumerate(replay.scores()) if score >= rules.target]
    assert replay.state.is_terminal(), events[-1].kind
    winner = np.argmax(replay.state.returns())
    assert winner == home[0]
    assert game.winner in home
    return "agreed" if winner == game.winner else "the wrong winner"


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("games", [50, pytest.param(2000, marks=pytest.mark.heavy)])
def test_openspiel_differs_only_by_its_known_faults(players, games):
    """It scores a crib's four-card flush, and after the whole show the lowest seat home wins."""
    rules = Rules(players=players)
    found = Counter(outcome(random_game(seed, dealer=0, rules=rules)) for seed in range(games))
    assert found["agreed"] > 0.7 * games
    assert found["a crib flush"]
    assert found["the wrong winner"]


def test_its_ismcts_bot_plays_a_whole_game():
    assert run_example("openspiel_ismcts.py") in (
        "returns: [1.0, -1.0]\n",
        "returns: [-1.0, 1.0]\n",
    )
