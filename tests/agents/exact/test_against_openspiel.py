"""OpenSpiel's own algorithms, on our OpenSpiel game, share no code with the tree or the solver."""

import numpy as np
import pyspiel
import pytest

import crib_env.openspiel
from crib_agents import expected_margin, exploitability, load

pytestmark = pytest.mark.heavy
GAME = f"{crib_env.openspiel.NAME}(rules=pegging-2)"


@pytest.fixture(scope="module")
def game():
    """Copying a state in Python is slow, so OpenSpiel keeps the tree once it has walked it."""
    return pyspiel.load_game(f"cached_tree(game={GAME})")


@pytest.fixture(scope="module")
def decisions():
    """From OpenSpiel's name for each information state to its observation and legal actions."""
    found, waiting = {}, [pyspiel.load_game(GAME).new_initial_state()]
    while waiting:
        state = waiting.pop()
        if not state.is_chance_node() and state.information_state_string() not in found:
            observation = np.array(state.observation_tensor(), np.int8)
            found[state.information_state_string()] = observation, state.legal_actions()
        children = map(state.child, state.legal_actions())
        waiting += [child for child in children if not child.is_terminal()]
    return found


@pytest.mark.parametrize("name", ["random", "greedy", "equilibrium"])
def test_openspiel_finds_the_same_exploitability(game, decisions, name):
    agent = load(name, "pegging-2")
    table = {
        key: list(zip(legal, agent.probabilities(observation)[legal], strict=True))
        for key, (observation, legal) in decisions.items()
    }
    expected = pyspiel.exploitability(game, table)
    assert exploitability(agent).exploitability == pytest.approx(expected, abs=1e-6)


def test_openspiels_cfr_finds_the_same_value(game, decisions):
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(100):
        solver.evaluate_and_update_policy()
    policy = solver.tabular_average_policy()
    rows = {}
    for key, chances in policy.policy_table().items():
        rows[decisions[key][0].tobytes()] = np.bincount(*zip(*chances, strict=True), minlength=67)

    class Theirs:
        def probabilities(self, seen):
            return rows[seen["observation"].tobytes()]

    found = exploitability(Theirs, "pegging-2").exploitability
    assert found == pytest.approx(pyspiel.exploitability(game, policy), abs=1e-6)
    assert found < 1e-4
    theirs = pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)[0]
    ours = expected_margin("equilibrium", "equilibrium", "pegging-2").as_pone
    assert theirs == pytest.approx(ours, abs=1e-4)
