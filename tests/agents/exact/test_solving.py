import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from crib_agents import exploitability, load, solve
from crib_agents.exact import solving
from crib_agents.exact.tree import grow_tree
from crib_agents.storage import read_arrays, write_arrays
from crib_env import AgentFailure, BadFile, CribError, Rules

PONES_MARGIN = {"pegging-2": -1.17605, "pegging-3": -1.37079}
OUT = Path("solved.safetensors")


@pytest.mark.parametrize("rules", PONES_MARGIN)
def test_the_file_is_as_near_an_equilibrium_as_the_solver_says(rules):
    solution = solve(rules, OUT)
    assert solution.value == pytest.approx(PONES_MARGIN[rules], abs=1e-4)
    assert solution.curve[-1].iterations < 100
    assert 0 < solution.exploitability < 1e-4
    assert exploitability(OUT).exploitability == pytest.approx(solution.exploitability, abs=1e-6)


@pytest.mark.heavy
def test_four_cards_are_solved():
    solution = solve("pegging-4", OUT)
    assert solution.exploitability < 0.001
    assert solution.value == pytest.approx(-1.3629, abs=0.0004)
    assert exploitability(OUT).exploitability == pytest.approx(solution.exploitability, abs=1e-6)
    for path in Path().iterdir():
        path.unlink()


@pytest.mark.parametrize("rules", PONES_MARGIN)
def test_the_shipped_equilibria_are_ones(rules):
    found = exploitability("equilibrium", rules)
    assert found.exploitability < 1e-5
    assert found.as_pone == pytest.approx(PONES_MARGIN[rules], abs=2e-5)


@pytest.mark.parametrize("rules", ["standard", "pegging-4"])
def test_no_other_equilibrium_is_shipped(rules):
    with pytest.raises(CribError, match=r"pegging-2 and pegging-3.*crib solve"):
        load("equilibrium", rules)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemError])
def test_a_stopped_run_resumes_to_the_same_solution_on_other_threads(monkeypatch, stop):
    def stop_at_five(done, iterations, curve):
        if iterations == 5:
            raise stop

    if stop is SystemError:  # as good as killed, so only the regular checkpoints are left
        monkeypatch.setattr(solving, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(stop):
        solve("pegging-3", OUT, iterations=9, threads=2, progress=stop_at_five)
    seen = []
    resumed = solve(
        "pegging-3", OUT, iterations=9, resume=True, progress=lambda *at: seen.append(at[1])
    )
    unbroken = solve("pegging-3", iterations=9, threads=1)
    assert seen == [6, 7, 8, 9]
    assert resumed.curve[0].iterations == 4
    np.testing.assert_equal(load(OUT).policies, unbroken.agent.policies)


def test_checkpoints_keep_their_layout():
    """If this fails, the tree's order has changed, and earlier checkpoints need a migration."""
    assert solving.layout_digest(grow_tree(Rules("pegging-3"))) == 2992833398


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["standard"], "can be enumerated"),
        (["pegging-5"], "no rule set"),
        (["pegging-2", "--out", OUT], "exists"),
        (["pegging-2", "--out", "solved"], "must end in"),
        (["pegging-2", "--out", "none/solved.safetensors"], "no folder"),
        (["pegging-2", "--target", "0"], "target must be"),
        (["pegging-2", "--target", "nan"], "target must be"),
        (["pegging-2", "--threads", "0"], "threads"),
        (["pegging-2", "--resume"], "no file"),
        (["pegging-3", "--resume", "--out", OUT], "not from solving pegging-3"),
        (["pegging-2", "--resume", "--out", OUT, "--iterations", "2"], "3 iterations already"),
    ],
)
def test_the_command_refuses_and_loses_nothing(crib, arguments, cause):
    solve("pegging-2", OUT, iterations=3)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in crib("solve", *arguments, status=1).stderr
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_the_command_writes_an_agent_and_a_plot_and_goes_on_to_a_lower_target(crib):
    assert "exploitability" in crib("solve", "pegging-2", "--target", "0.01").stdout
    found = json.loads(crib("solve", "pegging-2", "--target", "1e-5", "--resume", "--json").stdout)
    assert found["exploitability"] < 1e-5 < found["curve"][0]["exploitability"]
    assert exploitability(found["agent"]).exploitability < 1e-5
    assert Image.open(found["plot"]).width > 500


def test_a_solution_plays_only_its_own_game():
    with pytest.raises(CribError, match="knows only pegging-2"):
        load(solve("pegging-2", iterations=1).agent, "pegging-3")


@pytest.mark.parametrize(
    ("name", "spoil", "error"),
    [
        ("dealer.first", lambda first: first[1:], BadFile),
        ("dealer.policy", lambda policy: policy.astype(float), BadFile),
        ("dealer.first", lambda first: first + 2**31, AgentFailure),
        ("dealer.keys", lambda keys: keys + 1, AgentFailure),
        ("dealer.floor", lambda floor: floor + 200, AgentFailure),
    ],
)
def test_a_wrong_table_is_refused_and_never_read_out_of_bounds(name, spoil, error):
    solve("pegging-2", OUT, iterations=1)
    header, arrays = read_arrays(OUT, "agent")
    write_arrays(OUT, "agent", header, arrays | {name: spoil(arrays[name])})
    with pytest.raises(error):
        exploitability(OUT)
