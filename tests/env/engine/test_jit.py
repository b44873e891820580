import sys

import pytest

from crib_env import Game
from playing import ROOT, run


def test_kernels_run_as_python_with_compiling_turned_off():
    deal = "import crib_env as c; print(c.Game(2**63 - 1).hands)"
    assert run(sys.executable, "-c", deal, NUMBA_DISABLE_JIT="1") == f"{Game(2**63 - 1).hands}\n"


@pytest.mark.heavy
def test_a_whole_game_is_the_same_without_compiling():
    play = """
import crib_agents, crib_env
batch, agent = crib_env.BatchEnv(2, features=True), crib_agents.load("greedy")
step, games = batch.reset(seed=0), 0
while games < 2:
    step = batch.step(agent.act(step.observation))
    games += step.terminated.sum()
    print(step.rewards.tolist(), step.observation.sum().round(2))
"""
    command = sys.executable, "-W", "error::RuntimeWarning", "-c", play
    assert run(*command, NUMBA_DISABLE_JIT="1") == run(*command)


@pytest.mark.heavy
def test_the_engine_and_agents_stay_within_bounds():
    folders = "env", "agents/scripted", "agents/test_players.py", "training/selfplay"
    tests = [ROOT / "tests" / name for name in folders]
    assert " passed" in run(sys.executable, "-m", "pytest", "-q", *tests, NUMBA_BOUNDSCHECK="1")


@pytest.mark.heavy
def test_ten_million_steps_stay_within_bounds():
    assert (
        run(sys.executable, ROOT / "tests/outside/soak.py", NUMBA_BOUNDSCHECK="1").count("sound")
        == 3
    )
