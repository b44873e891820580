import contextlib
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
from hypothesis import given
from hypothesis import strategies as st

from crib_agents import load
from crib_agents.storage import read_arrays, write_arrays
from crib_env import CribError
from crib_training import SelfPlaySettings, train
from crib_training.run import saved_settings
from crib_training.settings import METHODS, make_settings, parse_overrides, read_toml
from playing import DATA, ROOT, run

TINY = {
    "deals": 128,
    "threads": 2,
    "pegging_layers": [8],
    "discard_layers": [8],
    "traits": 4,
    "checkpoint_seconds": 0,
}
CHECKPOINT = Path("run/checkpoint.safetensors")


def settings(**changes):
    return SelfPlaySettings(**{"steps": 2048} | TINY | changes)


def command(*arguments):
    overrides = [f"--set={name}={value}" for name, value in TINY.items()]
    return ["-m", "crib_cli", "train", "selfplay", "--games=0", *overrides, *arguments]


def stop_halfway(progress):
    if progress.done >= 0.5:
        raise KeyboardInterrupt


def test_a_run_folder_describes_itself():
    train(settings(seed=9), "run")
    assert make_settings("selfplay", read_toml(Path("run/settings.toml"))) == settings(seed=9)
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
    resumed, unbroken = (
        train(settings(steps=8192), "run", resume=True),
        train(settings(steps=8192), "unbroken"),
    )
    np.testing.assert_equal(load(resumed).weights, load(unbroken).weights)


@pytest.mark.heavy
def test_two_processes_train_as_two_threads_do():
    torchrun = (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    )
    run(*torchrun, *command("--steps=2048", "--out=shared", "--set=threads=1"))
    np.testing.assert_equal(load("shared").weights, load(train(settings(), "threads")).weights)


@pytest.mark.parametrize("method", METHODS)
def test_version_1_checkpoints_still_resume(method):
    shutil.copytree(DATA / f"{method}-v1", "run")
    before, chosen = (
        read_arrays(CHECKPOINT, "checkpoint"),
        make_settings(method, saved_settings(Path("run"))),
    )
    train(chosen, "run", resume=True)
    header, state = read_arrays(CHECKPOINT, "checkpoint")
    assert 0 < before[0]["position"]["steps"] < chosen.steps <= header["position"]["steps"]
    assert header["curve"][: len(before[0]["curve"])] == before[0]["curve"]
    assert state.keys() == before[1].keys()


def test_a_run_resumes_without_the_agent_that_it_began_from():
    shutil.copytree(DATA / "selfplay-v1", "first")
    chosen = SelfPlaySettings(start="first", steps=512, deals=128, threads=1, checkpoint_seconds=0)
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


def test_two_runs_cannot_share_a_folder():
    with pytest.raises(CribError, match="another run"):
        train(settings(), "run", progress=lambda _: train(settings(), "run", resume=True))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "chosen",
    [{"method": "selfplay", **TINY}, {"method": "ppo", "envs": 64}],
    ids=["selfplay", "ppo"],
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


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("lerning_rate=1", "Did you mean 'learning_rate'"),
        ("deals=7", "deals cannot be 7"),
        ("minutes=nan", "finite"),
        ("rules=casual", "no rule set"),
        ("traits", "name=value"),
        ("pegging_layers=[99999]", "4096"),
    ],
)
def test_bad_settings_name_the_cause(override, cause):
    with pytest.raises(CribError, match=cause):
        make_settings("selfplay", parse_overrides([override]))


@pytest.mark.parametrize(
    "recipe", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.name
)
def test_recipes_are_valid_however_they_are_saved(recipe):
    Path("windows.toml").write_bytes(recipe.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    values = read_toml(Path("windows.toml"))
    assert values == read_toml(recipe)
    assert make_settings(values["method"], values, {"minutes": 1}).steps is None


@given(
    st.sampled_from(list(SelfPlaySettings.model_fields)),
    st.text() | st.text('0123456789.e-[],"{}=true'),
    st.binary(),
)
def test_any_settings_are_taken_or_get_our_error(name, value, noise):
    for content in f"{name} = {value}".encode(), noise:
        Path("any.toml").write_bytes(content)
        with contextlib.suppress(CribError):
            assert make_settings("selfplay", read_toml(Path("any.toml"))).share_done(0, 0) == 0
