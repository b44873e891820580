import csv
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

from crib_agents import exploitability, load, match
from crib_env import CribError
from crib_training import MMDSettings, compare, train
from crib_training.checkpoints import Position, read_checkpoint
from crib_training.curves import is_point
from playing import DATA

TINY = {"envs": 16, "rollout": 8, "updates": 1, "threads": 1, "critic_layers": [8]}  # 128 a round


def pegging(**changes):
    return MMDSettings(**{"rules": "pegging-2", "steps": 512, "curve_steps": 256} | TINY | changes)


def test_a_curve_begins_untrained_and_is_exact_on_a_pegging_game():
    seen = []

    def callback(metrics, agent):
        seen.append((metrics["steps"], exploitability(agent, rules="pegging-2").exploitability))
        return {"mine": len(seen)}

    train(pegging(keep_checkpoints=True), "run", callback=callback)
    with Path("run/curve.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(int(row["steps"]), float(row["exploitability"])) for row in rows] == seen
    assert [(steps, row["mine"]) for (steps, _), row in zip(seen, rows, strict=True)] == [
        (0, "1.0"),
        (256, "2.0"),
        (512, "3.0"),
    ]
    assert [bool(row["entropy"]) for row in rows] == [False, True, True]
    for steps, found in seen:
        assert exploitability(f"run/kept/{steps}", rules="pegging-2").exploitability == found
    assert read_checkpoint(Path("run/kept/256")).position.steps == 256


def test_a_curve_is_against_the_chosen_opponent():
    agent = train(MMDSettings(steps=1, curve_opponent="random", curve_games=200, **TINY), "run")
    point, same = read_checkpoint(Path("run")).curve[-1], match(agent, "random", 200, 1 << 40)
    assert (point["games"], point["win_rate"]) == (200, same.win_rate)
    assert load(agent).rules == same.rules


@pytest.mark.parametrize(
    ("length", "rounds"),
    [
        ({"steps": 5000}, [5, 10, 15, 20, 25, 30, 35, 40, 45, 50]),
        ({"minutes": 1}, [16, 23, 32, 46]),
        ({"minutes": 1, "curve_steps": 1950}, [20, 39]),
    ],
)
def test_points_go_by_steps_and_not_by_the_clock(length, rounds):
    at = [Position(number, 100 * number, number**2) for number in range(51)]
    assert [
        n for n in range(1, 51) if is_point(MMDSettings(**length), *at[n - 1 : n + 1])
    ] == rounds


def test_runs_are_compared_across_seeds(crib):
    for seed in range(3):
        train(pegging(seed=seed), f"slow-{seed}")
    train(pegging(learning_rate=0.03), "fast")
    runs = "slow-0", "fast", "slow-1", "slow-2"
    slow, fast = json.loads(crib("compare", *runs, "--json").stdout)["groups"]
    ends = [read_checkpoint(Path(f"slow-{n}")).curve[-1]["exploitability"] for n in range(3)]
    assert (slow["name"], slow["seeds"]) == ("mmd learning_rate=0.003", [0, 1, 2])
    assert slow["last"]["ci95"] == pytest.approx(
        scipy.stats.t.interval(0.95, 2, np.mean(ends), scipy.stats.sem(ends))
    )
    assert [point["steps"] for point in slow["curve"]] == [0, 256, 512]
    assert fast["last"]["ci95"] is None

    assert f"{np.mean(ends):.4f}" in crib("compare", *runs, "--report=runs.html").stdout
    assert "<td>mmd learning_rate=0.03</td>" in Path("runs.html").read_text()
    assert "already exists" in crib("compare", "fast", "--report=runs.html", status=1).stderr
    for others, cause in [("fast", "one seed"), (DATA / "ppo-v1", "like with"), (".", "no run")]:
        with pytest.raises(CribError, match=cause):
            compare(["fast", others])


def test_an_unfinished_run_of_version_1_is_compared_where_it_stands():
    (group,) = compare([DATA / "ppo-v1"]).groups
    assert (group.finished, group.last.steps, group.last.mean) == (False, 8192, 0.421875)
