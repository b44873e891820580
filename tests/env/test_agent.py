import random
import threading
import warnings

import numpy as np
import pytest

from crib_agents import combine, load
from crib_env import Agent, AgentFailure, CribError, Rules, View
from crib_env.memory import DealMemory, Memory
from crib_env.user_code import global_generators_seeded
from playing import after, first_legal, observe

RNG = np.random.default_rng(0)
SIX = View.of("AC 2D 5H 5S JD KC", dealer=True)


def views(count):
    return SIX.records.repeat(count)


def giving(chances, batched=False):
    class Mixed:
        def probabilities(self, observation):
            row = np.zeros(67)
            row[list(chances)] = list(chances.values())
            return np.tile(row, (len(observation["action_mask"]), 1)) if batched else row

    Mixed.batched = batched
    return load(Mixed)


@pytest.mark.parametrize("batched", [False, True])
def test_stated_probabilities_are_given_back_and_sampled(batched):
    agent = giving({52: 0.25, 60: 0.75}, batched)
    assert agent.states_probabilities
    assert agent.probabilities(observe(after()))[[52, 60]].tolist() == [0.25, 0.75]
    actions = agent.choose(views(4000), RNG)
    assert set(actions) == {52, 60}
    assert np.mean(actions == 60) == pytest.approx(0.75, abs=0.025)


def test_a_subclass_may_write_only_its_probabilities():
    class ByViews(Agent):
        def view_probabilities(self, views):
            return np.tile(np.arange(67) == 55, (len(views), 1))

    class ByObservation(Agent):
        def probabilities(self, observation):
            return np.arange(67) == 55

    for agent in ByViews(), ByObservation():
        assert (agent.act(SIX), agent.states_probabilities) == (55, True)


def test_an_agent_that_only_moves_gives_one_hot_probabilities():
    agent = load(first_legal)
    assert not agent.states_probabilities
    assert agent.probabilities([SIX, SIX]).tolist() == [(np.arange(67) == 52).tolist()] * 2


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        ({52: 1.5, 53: -0.5}, "-0.5 to action 53, which is negative"),
        ({52: 0.5, 3: 0.5}, "action 3, which is illegal"),
        ({52: 0.5, 53: 0.4}, "add up to 0.9"),
        ({52: np.nan}, "nan to action 52"),
    ],
)
def test_unsound_probabilities_are_refused(chances, cause):
    with pytest.raises(AgentFailure, match=f"Mixed .*{cause}.*Position"):
        giving(chances).probabilities(SIX)
    with pytest.raises(AgentFailure, match=cause):
        giving(chances).act(SIX)


def test_a_view_is_played_by_its_own_rules():
    hand = "KC KD KH 7S 8D AC"  # three kings are worth less to a beginner
    standard, beginner = (View.of(hand, dealer=True, rules=r) for r in ("standard", "beginner"))
    greedy = load("greedy")
    assert greedy.act(beginner) == load("greedy", "beginner").act(beginner) != greedy.act(standard)
    with pytest.raises(CribError, match="not that seat's turn"):
        greedy.act(after().view(1 - after().turn))


def test_only_a_longer_game_than_it_was_trained_for_gives_a_warning():
    with warnings.catch_warnings(action="error"):
        load("novice", Rules(target=61))
    with pytest.warns(UserWarning, match="trained for"):
        load("novice", Rules(target=181))


class Counting:
    """Plays the split that is numbered by how many moves it has made in the game."""

    def __init__(self, batched):
        self.batched = batched

    def initial_state(self, games):
        return {"moves": np.zeros(games, int), "extra": ([[] for _ in range(games)],)}

    def act(self, observation, state):
        return 52 + state["moves"], state | {"moves": state["moves"] + 1}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("wrap", [load, lambda agent: combine(discard=agent, pegging="greedy")])
def test_each_game_has_its_own_state(batched, wrap):
    memory, everyone = DealMemory(wrap(Counting(batched)), 3), np.arange(3)
    memory.actions(views(2), np.array([0, 2]), RNG)
    memory.actions(views(1), np.array([2]), RNG)
    branch = memory.branch(np.array([2, 2, 1]))
    assert memory.actions(views(3), everyone, RNG).tolist() == [53, 52, 54]
    assert branch.probabilities(views(3), everyone).argmax(axis=1).tolist() == [54, 54, 52]
    memory.forget(np.array([2]))
    assert memory.actions(views(3), everyone, RNG).tolist() == [54, 53, 52]


def test_an_agent_with_memory_is_never_played_without_it():
    agent = load(Counting(False))
    with pytest.raises(AgentFailure, match="has memory"):
        agent.act(SIX)
    _, state = agent.act(SIX, agent.initial_state(1))
    assert agent.act(SIX, state)[0] == 53


def test_a_separate_agent_shares_only_what_has_no_copy():
    class Noting:
        def __init__(self):
            self.notes, self.lock = [], threading.Lock()

        def act(self, observation):
            self.notes.append(observation)
            return 52

    original = Noting()
    twin = load(original).separate()
    twin.act(SIX)
    assert (len(original.notes), len(twin.policy.notes)) == (0, 1)


@pytest.mark.parametrize("new", [None, np.zeros(4), np.full((2, 4), 0.5)], ids=str)
def test_a_state_that_does_not_fit_is_refused(new):
    class Careless:
        batched = True

        def initial_state(self, games):
            return np.zeros((games, 4), int)

        def act(self, observation, state):
            return [52, 52], new

    with pytest.raises(AgentFailure, match="Careless raised TypeError"):
        Memory(load(Careless), 2).actions(views(2), np.arange(2), RNG)


def test_the_global_generators_are_seeded_and_put_back():
    import torch

    def draws():
        return random.random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002

    with global_generators_seeded(1):
        expected = draws(), draws()
    with global_generators_seeded(1):
        first = draws()
        with global_generators_seeded(2):
            assert not set(draws()) & {*expected[0], *expected[1]}
        assert (first, draws()) == expected
