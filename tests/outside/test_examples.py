import json
import re
import runpy
import sys

import gymnasium
import numpy as np
import pytest

import crib_agents
from crib_training import compare
from playing import ROOT, run_example


def win_rates(output):
    return [float(rate) for rate in re.findall(r"won ([\d.]+)%", output)]


def test_the_pettingzoo_loop():
    assert "wins, 121 to" in run_example("pettingzoo_loop.py")


def test_a_stock_model_plays_in_the_arena_and_as_an_opponent(crib):
    from sb3_contrib import MaskablePPO

    run_example("maskable_ppo.py", 30_000)
    assert (
        json.loads(crib("eval", "maskable_ppo.zip", "random", "--games", 200, "--json").stdout)[
            "games"
        ]
        == 200
    )
    env = gymnasium.make_vec(
        "crib_agents:Cribbage-v0", 200, opponent="maskable_ppo.zip", features=True
    )
    (seen, info), agent, model = (
        env.reset(seed=0),
        crib_agents.load("maskable_ppo.zip"),
        MaskablePPO.load("maskable_ppo.zip"),
    )
    for _ in range(6):
        actions, _ = model.predict(seen, action_masks=info["action_mask"], deterministic=True)
        assert np.mean(agent.act(seen) == actions) > 0.99
        seen, *_, info = env.step(actions)


def test_the_torch_ppo_learns(run_here):
    assert win_rates(run_here("torch_ppo.py", 12))[0] > 60


@pytest.fixture
def run_here(monkeypatch, capsys):
    """Runs an example in this process, which has already paid for importing torch."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_nfsp_learns_and_is_a_run_like_any_other(run_here):
    settings = "rules=pegging-2", "steps=500_000", "reservoir=20_000", "curve_steps=250_000"
    run_here("nfsp.py", "run", *settings)
    (group,) = compare(["run"]).groups
    assert group.name == "nfsp"
    assert group.last.mean < 0.5 * group.curve[0].mean
    assert not run_here("nfsp.py", "run", *settings)  # it resumes, with nothing left to do


def test_the_recurrent_agent_learns(run_here):
    assert win_rates(run_here("recurrent.py", 60))[0] > 70


def test_the_student_learns_from_the_champion(run_here):
    assert win_rates(run_here("imitation.py", 150))[0] > 70


def test_your_own_agent():
    assert win_rates(run_example("own_agent.py"))[0] > 50


def test_the_search_agent():
    assert win_rates(run_example("flat_search.py"))[0] > 85


def test_the_bot():
    result = crib_agents.match(f"exec:{sys.executable} {ROOT / 'examples/bot.py'}", "random", 200)
    assert result.win_rate > 0.5


@pytest.mark.filterwarnings("ignore")
def test_gymnasium_records_a_video(tmp_path):
    env = gymnasium.make("crib_agents:Cribbage-v0", render_mode="rgb_array", episode="deal")
    env = gymnasium.wrappers.RecordVideo(env, "videos")
    (_, info), over = env.reset(seed=0), False
    while not over:
        _, _, over, _, info = env.step(info["action_mask"].argmax())
    env.close()
    assert [video.stat().st_size > 1000 for video in tmp_path.glob("videos/*.mp4")] == [True]
