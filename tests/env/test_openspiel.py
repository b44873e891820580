import itertools
import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python.observation import make_observation

import crib_env
import crib_env.openspiel
from crib_env import CribError, Rules
from crib_env.engine.scoring import rank_choices
from playing import GAMES, observe, random_game

PRIVATE = pyspiel.PrivateInfoType
SHORT = [rules if rules.pegging_only else Rules(rules.name, 40, rules.players) for rules in GAMES]


def load(rules):
    parameters = rules.as_json()
    return pyspiel.load_game(
        crib_env.openspiel.NAME, {"rules": parameters.pop("name")} | parameters
    )


def chance_outcomes(game):
    rules, dealt = game.rules, [e.cards for e in game.events if e.kind in ("deal", "starter")]
    if rules.pegging_only:
        hands = game.rewound().hands
        return [rank_choices(rules.kept).tolist().index([c // 4 for c in h]) for h in hands]
    return [game.rewound().dealer, *itertools.chain(*dealt)]


def followed(game):
    """Each position of one of our games, with the OpenSpiel state that has the same history."""
    state, chance = load(game.rules).new_initial_state(), chance_outcomes(game)
    for position, action in game.replay():
        while state.is_chance_node():
            state.apply_action(chance.pop(0))
        yield position, state
        state.apply_action(action)
    while state.is_chance_node() and chance:
        state.apply_action(chance.pop(0))
    yield game, state


def played(seed, rules):
    return random_game(seed, rules=rules, dealer=1 if rules.pegging_only else None)


@pytest.mark.parametrize("rules", SHORT, ids=str)
def test_it_passes_the_random_simulation_test(rules):
    pyspiel.random_sim_test(load(rules), num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("rules", SHORT, ids=str)
def test_it_plays_and_pays_as_the_engine_does(rules):
    for seed in range(4):
        game = played(seed, rules)
        for position, state in followed(game):
            if (seat := position.turn) is not None:
                assert state.current_player() == seat
                assert state.legal_actions() == position.legal_actions()
                np.testing.assert_equal(
                    state.observation_tensor(seat), observe(position)["observation"]
                )
        batch = crib_env.BatchEnv(1, rules=rules, reward="margin" if rules.pegging_only else "win")
        batch.reset(seed, {"dealer": game.rewound().dealer})
        assert state.returns() == sum(batch.step([a]).rewards[0] for a in game.history).tolist()


@pytest.mark.parametrize("rules", SHORT, ids=str)
def test_a_resampled_state_looks_the_same_to_its_player_and_to_the_public(rules):
    sampler, differed = random.Random(0).random, 0
    kind = pyspiel.IIGObservationType(perfect_recall=True, private_info=PRIVATE.NONE)
    public = make_observation(load(rules), kind)

    def publicly(state, seat):
        public.set_from(state, seat)
        return public.string_from(state, seat), public.tensor.tolist()

    for position, state in itertools.islice(followed(played(1, rules)), 24):
        for seat in range(rules.players) if position.turn is not None else ():
            sample = state.resample_from_infostate(seat, sampler)
            assert sample.information_state_string(seat) == state.information_state_string(seat)
            assert sample.observation_tensor(seat) == state.observation_tensor(seat)
            assert publicly(sample, 0) == publicly(state, seat)
            differed += sample.history() != state.history()
    assert differed


def after(*actions):
    state = load(Rules()).new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def test_a_player_recalls_which_two_cards_it_threw():
    """The same keeps, crib and play, with the crib's cards from the other hands."""
    keeps, states = ([0, 1, 4, 5], [8, 9, 12, 13]), []
    for first, second in ([48, 49], [50, 51]), ([50, 51], [48, 49]):
        play = itertools.chain(*zip(*keeps, strict=True))
        states.append(after(1, *keeps[0], *first, *keeps[1], *second, 66, 66, 20, *play))
        for card in range(12):
            states[-1].apply_action(card)
    assert states[0].observation_string(0) == states[1].observation_string(0)
    assert states[0].information_state_string(0) != states[1].information_state_string(0)


def test_observers_show_what_they_are_asked_for():
    state = after(1, *range(12), 52, 52, 50)  # seat 0 holds AH, seat 1 holds 3S, and KH is cut
    for public, private, shown in [
        (True, PRIVATE.NONE, {"KH"}),
        (False, PRIVATE.SINGLE_PLAYER, {"AH"}),
        (True, PRIVATE.SINGLE_PLAYER, {"KH", "AH"}),
        (False, PRIVATE.ALL_PLAYERS, {"AH", "3S"}),
    ]:
        kind = pyspiel.IIGObservationType(public, perfect_recall=False, private_info=private)
        observer = make_observation(state.get_game(), kind)
        observer.set_from(state, 0)
        assert {
            card for card in ("AH", "3S", "KH") if card in observer.string_from(state, 0)
        } == shown
        cards = observer.tensor.sum() - observer.dict["observation"][104:].sum()
        assert cards == 6 * len(shown - {"KH"})
        assert observer.dict["observation"][104:].any() == public
    with pytest.raises(CribError, match="no parameters"):
        make_observation(state.get_game(), params={"size": 1})


def test_hands_of_ranks_come_as_often_as_from_a_deck():
    state, ranks = load(Rules("pegging-2")).new_initial_state(), rank_choices(2).tolist()
    state.apply_action(ranks.index([0, 0]))
    hands = [ranks.index([a // 4, b // 4]) for a, b in itertools.combinations(range(2, 52), 2)]
    assert dict(state.chance_outcomes()) == pytest.approx(
        {hand: hands.count(hand) / len(hands) for hand in set(hands)}
    )


def test_a_pegging_game_takes_no_target():
    with pytest.raises(CribError, match="no target"):
        pyspiel.load_game(crib_env.openspiel.NAME, {"rules": "pegging-2", "target": 61})
