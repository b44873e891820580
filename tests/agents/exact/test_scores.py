import itertools
import pickle

import numpy as np
import pytest

from crib_agents import expected_margin, exploitability, load, match
from crib_agents.exact.asking import open_states
from crib_agents.exact.tree import grow_tree
from crib_env import LAYOUT, AgentFailure, BatchEnv, CribError, Rules

PEGGING_4 = pytest.param("pegging-4", marks=pytest.mark.heavy)
# From two other programs: a best response's margins as pone and as dealer.
BEST_RESPONSES = {
    "pegging-2": {"random": (-0.906917, 1.290519), "greedy": (-1.065336, 1.412729)},
    "pegging-3": {"random": (-0.489537, 1.992121), "greedy": (-1.040353, 1.815477)},
    "pegging-4": {"random": (0.183740, 2.634032), "greedy": (-0.690803, 2.267846)},
}
GREEDY_AS_PONE = {"pegging-2": -1.366039, "pegging-3": -1.572145, "pegging-4": -1.717444}


class Mixed:
    """A fixed random network, so that every part of the observation matters."""

    batched = True
    weights = np.random.default_rng(0).normal(size=(371, 67)).astype(np.float32)

    def probabilities(self, seen):
        odds = np.exp(seen["observation"] @ self.weights / 3) * seen["action_mask"]
        return odds / odds.sum(axis=1, keepdims=True)


class Listening:
    """Plays uniformly, so that it is asked everything, and notes what it was asked."""

    batched = True

    def __init__(self):
        self.asked = []

    def probabilities(self, seen):
        self.asked.append(np.packbits(seen["observation"], axis=1))
        return seen["action_mask"] / seen["action_mask"].sum(axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["random", "greedy"])
@pytest.mark.parametrize("rules", ["pegging-2", "pegging-3", PEGGING_4])
def test_best_responses_have_the_known_values(rules, name):
    found, expected = exploitability(name, rules), BEST_RESPONSES[rules][name]
    assert (found.as_pone, found.as_dealer) == pytest.approx(expected, abs=1e-5)
    assert found.exploitability == pytest.approx(np.mean(expected), abs=1e-5)


@pytest.mark.parametrize("rules", ["pegging-2", "pegging-3", PEGGING_4])
def test_greedy_against_itself_has_the_known_margin(rules):
    margin = pickle.loads(pickle.dumps(expected_margin("greedy", "greedy", rules)))
    expected = 0, GREEDY_AS_PONE[rules], -GREEDY_AS_PONE[rules]
    assert (margin, margin.as_pone, margin.as_dealer) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("rules", "states"), [("pegging-2", 1092), ("pegging-3", 245_456)])
def test_an_agent_is_asked_about_every_information_state_as_a_game_shows_it(rules, states):
    exploitability(listener := Listening(), rules)
    asked = {row.tobytes() for batch in listener.asked for row in batch}
    assert len(asked) == states
    env = BatchEnv(2000, rules=rules)
    env.reset(seed=0)
    for _ in range(6):
        step = env.step(env.sample_actions())
        met = np.packbits(step.observation[step.action_mask.sum(axis=1) > 1], axis=1)
        assert {row.tobytes() for row in met} <= asked


@pytest.mark.heavy
def test_four_cards_have_the_known_number_of_information_states():
    tree, states = grow_tree(Rules("pegging-4")), 0
    for seat in 0, 1:
        everywhere = tree.zeros(seat) + 1
        for part in tree.parts:
            decisions, positions = part.decisions[seat], part.positions[seat]
            for held in set(decisions["held"]):
                level = decisions["held"] == held
                states += len(open_states(decisions[level], positions[level], everywhere)[0])
    assert round(states, -5) == 45_400_000


@pytest.mark.parametrize(
    ("agent", "rules"),
    [(Mixed, "pegging-3"), pytest.param("greedy", "pegging-4", marks=pytest.mark.heavy)],
)
def test_a_best_response_scores_its_value_in_the_arena(agent, rules):
    found = exploitability(agent, rules)
    low, high = match(found.best_response, agent, 100_000, seed=1, rules=rules).score_ci95
    assert low < found.exploitability < high < low + 0.04
    margin = expected_margin(found.best_response, agent)
    assert (margin.as_pone, margin.as_dealer) == pytest.approx((found.as_pone, found.as_dealer))


def test_an_agent_with_memory_is_shown_its_earlier_turns():
    def ends(seen):
        legal = seen["action_mask"]
        return legal.argmax(axis=1), legal.shape[1] - 1 - legal[:, ::-1].argmax(axis=1)

    class Remembering:
        """Lays high if its first hand had a king and a card was on the table, and else low."""

        batched = True

        def initial_state(self, games):
            return np.full(games, -1)

        def act(self, seen, state):
            king, dealer = seen["observation"][:, [48, LAYOUT["dealer"].start]].T
            state = np.where(state < 0, king * dealer, state)
            return np.choose(state, ends(seen)), state

    def reading(seen):
        """The same, since an observation forgets nothing."""
        flags = seen["observation"]
        played = flags[:, LAYOUT["played"]].reshape(-1, 8, 19)
        king = flags[:, 48] | (played[:, :, 12] * played[:, :, 17]).any(axis=1)
        return np.choose(king * flags[:, LAYOUT["dealer"].start], ends(seen))

    reading.batched = True
    assert exploitability(Remembering, "pegging-3") == exploitability(reading, "pegging-3")


def test_a_function_that_wavers_is_refused_even_if_seldom_and_late():
    calls = itertools.count(1)

    def wavering(seen):
        late = seen["observation"][LAYOUT["hand"]].sum() == 2 and next(calls) % 1000 == 0
        return seen["action_mask"].nonzero()[0][-1 if late else 0]

    with pytest.raises(AgentFailure, match=r"same position in two ways.*`probabilities`"):
        exploitability(wavering, "pegging-3")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda legal: legal * 1.0, "add up to 2"),
        (lambda legal: np.full(67, 1 / 67), "illegal"),
        (lambda legal: legal * (3 * legal.cumsum() - 4), "negative"),
        (lambda legal: legal * np.nan, "nan"),
        (lambda legal: np.eye(67)[np.random.default_rng().choice(legal.nonzero()[0])], "two ways"),
    ],
)
def test_unsound_probabilities_are_refused(spoil, cause):
    class Spoilt:
        def probabilities(self, seen):
            return spoil(seen["action_mask"])

    with pytest.raises(AgentFailure, match=cause):
        exploitability(Spoilt, "pegging-2")


@pytest.mark.parametrize("rules", [None, "standard"])
def test_the_full_game_is_refused(rules):
    with pytest.raises(CribError, match="can be enumerated"):
        exploitability("greedy", rules)


def test_threads_change_nothing_and_progress_rises_to_the_end():
    agent, shares = load("greedy", "pegging-3"), []
    assert exploitability(agent, threads=3, progress=shares.append) == exploitability(
        agent, threads=1
    )
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.999 < shares[-1]
