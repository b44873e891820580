"""OpenSpiel's own cribbage as a second opinion on the rules, and its bots on our game."""

import pyspiel
import pytest

from crib_env import Rules
from crib_env.cards import NAMES
from playing import random_game, run_example


def replayed_in_openspiel(game):
    """Its scores, by seat, after each deal that our game played through. Its seat 0 deals first."""
    players = game.rules.players
    state = pyspiel.load_game("cribbage", {"players": players}).new_initial_state()

    def act(verb, cards, seat=pyspiel.PlayerId.CHANCE):
        while state.action_to_string(state.legal_actions()[0]) == "Pass":
            state.apply_action(state.legal_actions()[0])
        assert state.current_player() == seat
        wanted = {verb, *(NAMES[card] for card in cards)}
        words = {
            action: set(state.action_to_string(action).split()) for action in state.legal_actions()
        }
        state.apply_action(next(action for action in words if words[action] == wanted))

    throws = {}
    for kind, seat, cards, *_ in game.events:
        if kind == "deal":
            for card in cards:
                act("Deal", [card])
        elif kind == "discard":
            throws[seat] = cards
        elif kind == "starter":
            for thrower in range(players):  # it always begins with seat 0
                act("Choose", throws[thrower], thrower)
            act("Deal", cards)
        elif kind == "play":
            act("Choose", cards, seat)
        elif kind == "crib":
            while not state.is_terminal() and not state.is_chance_node():
                state.apply_action(state.legal_actions()[0])
            yield [int(score) for score in str(state).split("Scores:")[1].split()[:players]]


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("games", [60, pytest.param(2000, marks=pytest.mark.heavy)])
def test_openspiel_differs_only_by_its_known_faults(players, games):
    """It scores a four-card flush in the crib, and counts on after a side has gone out."""
    flushes, rules = 0, Rules(players=players)
    for seed in range(games):
        game, expected, scores = random_game(seed, dealer=0, rules=rules), [], [0] * rules.sides
        for kind, seat, cards, points, _ in game.events[:-1]:
            side = rules.side_of(seat)
            scores[side] += points
            if kind == "starter":
                starter = cards[0]
            if kind == "crib":
                if len({card % 4 for card in cards}) == 1 and cards[0] % 4 != starter % 4:
                    scores[side], flushes = scores[side] + 4, flushes + 1
                if max(scores) < 121:
                    expected.append([scores[rules.side_of(each)] for each in range(players)])
        theirs = replayed_in_openspiel(game)
        assert [next(theirs) for _ in expected] == expected
    assert flushes


def test_its_ismcts_bot_plays_a_whole_game():
    assert run_example("openspiel_ismcts.py") in (
        "returns: [1.0, -1.0]\n",
        "returns: [-1.0, 1.0]\n",
    )
