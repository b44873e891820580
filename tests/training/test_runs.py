import errno
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from crib_agents import load, match
from crib_agents.storage import read_arrays, write_arrays
from crib_env import CribError
from crib_training import PPOSettings, SelfPlaySettings, train
from crib_training.checkpoints import read_checkpoint, saved_settings, settings_to_resume
from crib_training.settings import make_settings, read_toml
from playing import DATA, TORCHRUN, first_legal, run, set_options, stop_halfway

EACH_ROUND = {"threads": 1, "checkpoint_seconds": 0, "curve_steps": 0}
SMALL_PPO = {"envs": 16, "rollout": 8, "batch_size": 128, "steps": 512, **EACH_ROUND}
TINY = {
    "deals": 128,
    "threads": 2,
    "pegging_layers": [8],
    "discard_layers": [8],
    "traits": 4,
    "checkpoint_seconds": 0,
    "curve_steps": 0,
}
CHECKPOINT = Path("run/checkpoint.safetensors")


def settings(**changes):
    return SelfPlaySettings(**{"steps": 2048} | TINY | changes)


def command(*arguments):
    return ["-m", "crib_cli", "train", "selfplay", "--games=0", *set_options(TINY), *arguments]


def test_a_run_folder_describes_itself():
    chosen = settings(seed=9, curve_steps=1024, curve_games=20)
    train(chosen, "run")
    assert make_settings("selfplay", read_toml(Path("run/settings.toml"))) == chosen
    assert "torch" in json.loads(Path("run/run.json").read_text())["versions"]
    assert Path("run/curve.png").read_bytes().startswith(b"\x89PNG")
    assert list(Path("run/tensorboard").glob("events.*"))
    with pytest.raises(CribError, match="not empty"):
        train(settings(), "run")


def test_a_killed_run_resumes_to_the_same_weights():
    process = subprocess.Popen([sys.executable, *command("--steps=8192", "--out=run")])
    while not (
        CHECKPOINT.exists() and read_arrays(CHECKPOINT, "checkpoint")[0]["position"]["rounds"]
    ):
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert read_arrays(CHECKPOINT, "checkpoint")[0]["position"]["steps"] < 8192
    again = [sys.executable, *command("--steps=8192", "--out=run", "--resume")]
    said = subprocess.run(again, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    assert said.endswith("agent.safetensors\n")  # and no library has complained on the way out
    unbroken = train(settings(steps=8192), "unbroken")
    np.testing.assert_equal(load("run").weights, load(unbroken).weights)


@pytest.mark.heavy
@pytest.mark.parametrize("chosen", [TINY | {"method": "selfplay"}, {"method": "mmd", "envs": 16}])
def test_two_processes_train_as_two_threads_do(chosen):
    chosen = chosen | {"steps": 4096, "threads": 1, "curve_steps": 0}
    train_command = "-m", "crib_cli", "train", chosen["method"], "--games=0", "--out=shared"
    run(sys.executable, *TORCHRUN, *train_command, *set_options(chosen))
    threads = train(make_settings(chosen["method"], chosen, {"threads": 2}), "threads")
    np.testing.assert_equal(load("shared").weights, load(threads).weights)


@pytest.mark.heavy
def test_processes_resume_without_a_shared_disk():
    with pytest.raises(KeyboardInterrupt):
        train(settings(threads=1), "0/runs/selfplay-1", progress=stop_halfway)
    Path("1").mkdir()
    Path("apart.py").write_text(
        "import os; os.chdir(os.environ['RANK']); from crib_cli.main import main; main()"
    )
    run(sys.executable, *TORCHRUN, "apart.py", "train", "selfplay", "--resume", "--games=0")
    assert read_checkpoint(Path("0/runs/selfplay-1")).position.steps == 2048
    assert not list(Path("1").iterdir())


@pytest.mark.parametrize("method", ["selfplay", "ppo"])
def test_version_1_checkpoints_still_resume(method):
    shutil.copytree(DATA / f"{method}-v1", "run")
    before, chosen = (
        read_checkpoint(Path("run")),
        make_settings(method, saved_settings(Path("run"))),
    )
    first = read_arrays(CHECKPOINT, "checkpoint").header["curve"][0]
    assert [before.curve[0][name] for name in ("steps", "win_rate")] == [first[0], first[4]]
    train(chosen, "run", resume=True)
    after = read_checkpoint(Path("run"))
    assert 0 < before.position.steps < chosen.steps <= after.position.steps
    assert after.curve[: len(before.curve)] == before.curve
    assert after.curve[-1]["steps"] == after.position.steps


def test_a_version_1_checkpoint_may_have_a_pool_size_and_no_pool():
    shutil.copytree(DATA / "ppo-v1", "run")
    header, state = read_arrays(CHECKPOINT, "checkpoint")
    header["settings"]["opponents"] = ["greedy"]
    write_arrays(CHECKPOINT, "checkpoint", header, state)
    assert make_settings("ppo", saved_settings(Path("run"))).pool_size == 4


def test_a_replaced_opponent_is_refused():
    shutil.copy(DATA / "ppo-v1/agent.safetensors", "rival.safetensors")
    chosen = PPOSettings(opponents=["rival.safetensors"], **SMALL_PPO)
    with pytest.raises(KeyboardInterrupt):
        train(chosen, "run", progress=stop_halfway)
    shutil.copy("run/agent.safetensors", "rival.safetensors")
    with pytest.raises(CribError, match=r"rival\.safetensors is no longer the agent"):
        train(chosen, "run", resume=True)
    shutil.copy(DATA / "ppo-v1/agent.safetensors", "rival.safetensors")
    train(chosen, "run", resume=True)


def test_opponents_may_be_objects_functions_classes_and_paths(crib):
    asked = set()

    def function(observation):
        asked.add("function")
        return first_legal(observation)

    class Class:
        def act(self, observation):
            asked.add("class")
            return first_legal(observation)

    opponents = [function, Class, load("greedy"), DATA / "ppo-v1"]
    train(PPOSettings(opponents=opponents, **SMALL_PPO), "run")
    assert asked == {"function", "class"}
    assert "from Python: function" in crib("train", "ppo", "--out=run", "--resume", status=1).stderr


@pytest.mark.parametrize("name", ["ppo", "greedy"])
def test_a_run_may_have_the_name_of_a_built_in(crib, name):
    small = [f"--set={key}={value}" for key, value in SMALL_PPO.items()]
    said = json.loads(crib("train", "ppo", "--out", name, "--games=200", "--json", *small).stdout)
    mine, theirs = (said["matches"][1][side]["name"] for side in "ab")
    assert (Path(mine), theirs) == (Path(name, "agent.safetensors"), "greedy")
    assert said["matches"][1]["win_rate"] == match(Path(name), "builtin:greedy", 200).win_rate
    crib("train", "ppo", "--out", name, "--resume", "--games=0", "--set=opponents=builtin:greedy")


def test_a_resumed_run_keeps_its_device():
    shutil.copytree(DATA / "ppo-v1", "run")
    header, state = read_arrays(CHECKPOINT, "checkpoint")
    header["settings"]["device"] = "cuda:1"
    write_arrays(CHECKPOINT, "checkpoint", header, state)
    assert settings_to_resume(Path("run"))["device"] == "cuda:1"


def test_a_run_resumes_without_the_agent_that_it_began_from():
    shutil.copytree(DATA / "selfplay-v1", "first")
    chosen = SelfPlaySettings(start="first", steps=512, deals=128, **EACH_ROUND)
    unbroken = train(chosen, "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(chosen, "run", progress=stop_halfway)
    shutil.rmtree("first")
    np.testing.assert_equal(load(train(chosen, "run", resume=True)).weights, load(unbroken).weights)


def test_another_runs_checkpoint_is_refused_by_name():
    with pytest.raises(KeyboardInterrupt):
        train(settings(), "run", progress=stop_halfway)
    with pytest.raises(CribError, match="seed = 0, not 1"):
        train(settings(seed=1), "run", resume=True)
    with pytest.raises(CribError, match="'selfplay', not for 'ppo'"):
        train(make_settings("ppo"), "run", resume=True)


def test_a_checkpoint_cannot_choose_code_to_run(crib):
    shutil.copytree(DATA / "selfplay-v1", "run")
    header, state = read_arrays(CHECKPOINT, "checkpoint")
    header["settings"]["opponent"] = "exec:touch sprung"
    write_arrays(CHECKPOINT, "checkpoint", header, state)
    assert "exec:touch" in crib("train", "selfplay", "--out=run", "--resume", status=1).stderr
    assert not Path("sprung").exists()


def test_resuming_leaves_another_folder_as_it_was():
    Path("photos").mkdir()
    with pytest.raises(CribError, match="no checkpoint"):
        train(settings(), "photos", resume=True)
    assert not list(Path("photos").iterdir())


def test_two_runs_cannot_share_a_folder():
    with pytest.raises(CribError, match="another run"):
        train(settings(), "run", progress=lambda _: train(settings(), "run", resume=True))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "chosen",
    [
        {"method": "selfplay", **TINY},
        {"method": "ppo", **SMALL_PPO},
        {"method": "mmd", "envs": 16, **EACH_ROUND},
    ],
    ids=lambda chosen: chosen["method"],
)
def test_a_run_that_diverges_keeps_its_last_good_checkpoint(chosen):
    with pytest.raises(CribError, match="stopped being finite"):
        train(
            make_settings(chosen["method"], chosen, {"learning_rate": 1e30, "steps": 50_000}), "run"
        )
    assert all(
        np.isfinite(array).all() for array in read_arrays(CHECKPOINT, "checkpoint")[1].values()
    )


def test_a_full_disk_leaves_the_last_checkpoint_whole(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        train(settings(), "run", progress=lambda _: monkeypatch.setattr(os, "fsync", full))
    assert read_arrays(CHECKPOINT, "checkpoint")[0]["position"]["rounds"] == 1
    assert not list(Path("run").glob("*.partial"))
