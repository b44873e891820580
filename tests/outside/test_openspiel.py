import random

import numpy as np
import pyspiel

import crib_env
import crib_env.openspiel
from crib_env.cards import NAMES
from playing import observe, random_game, run_example


def replayed_in_openspiel(game):
    """Its scores after each deal that our game played through. Its seat 0 deals first."""
    state = pyspiel.load_game("cribbage").new_initial_state()

    def act(verb, cards):
        while state.action_to_string(state.legal_actions()[0]) == "Pass":
            state.apply_action(state.legal_actions()[0])
        wanted = {verb, *(NAMES[card] for card in cards)}
        state.apply_action(
            next(
                a for a in state.legal_actions() if set(state.action_to_string(a).split()) == wanted
            )
        )

    throws = {}
    for kind, seat, cards, *_ in game.events:
        if kind == "deal":
            for card in cards:
                act("Deal", [card])
        elif kind == "discard":
            throws[seat] = cards
        elif kind == "starter":
            act("Choose", throws[0])
            act("Choose", throws[1])
            act("Deal", cards)
        elif kind == "play":
            act("Choose", cards)
        elif kind == "crib":
            while not state.is_terminal() and not state.is_chance_node():
                state.apply_action(state.legal_actions()[0])
            yield [int(score) for score in str(state).split("Scores:")[1].split()[:2]]


def test_openspiel_differs_only_by_its_known_faults():
    """It scores a four-card flush in the crib, and counts on after a player has gone out."""
    flushes = 0
    for seed in range(150):
        game, expected, scores = random_game(seed, dealer=0), [], [0, 0]
        for kind, seat, cards, points, _ in game.events[:-1]:
            scores[seat] += points
            if kind == "starter":
                starter = cards[0]
            if kind == "crib":
                if len({card % 4 for card in cards}) == 1 and cards[0] % 4 != starter % 4:
                    scores[seat], flushes = scores[seat] + 4, flushes + 1
                if max(scores) < 121:
                    expected.append(list(scores))
        theirs = replayed_in_openspiel(game)
        assert [next(theirs) for _ in expected] == expected
    assert flushes


def test_our_game_passes_the_random_simulation_test():
    for parameters in {}, {"rules": "beginner", "target": 31}:
        game = pyspiel.load_game(crib_env.openspiel.NAME, parameters)
        pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


def test_our_game_plays_as_the_engine_does_and_resamples():
    sampler, differed = random.Random(0).random, False
    for seed in range(3):
        game, state = (
            random_game(seed),
            pyspiel.load_game(crib_env.openspiel.NAME).new_initial_state(),
        )
        chance = [
            card
            for event in game.events
            if event.kind in ("deal", "starter")
            for card in event.cards
        ]
        chance.insert(0, game.rewound().dealer)
        for position, action in game.replay():
            while state.is_chance_node():
                state.apply_action(chance.pop(0))
            seat = position.turn
            assert (state.current_player(), state.legal_actions()) == (
                seat,
                position.legal_actions(),
            )
            np.testing.assert_equal(
                state.observation_tensor(seat), observe(position)["observation"]
            )
            if len(position.history) < 25:
                sample = state.resample_from_infostate(seat, sampler)
                assert sample.information_state_string(seat) == state.information_state_string(seat)
                differed |= sample.history() != state.history()
            state.apply_action(action)
        assert state.returns()[game.winner] == 1
    assert differed


def test_its_ismcts_bot_plays_a_whole_game():
    assert run_example("openspiel_ismcts.py") in (
        "returns: [1.0, -1.0]\n",
        "returns: [-1.0, 1.0]\n",
    )
