import contextlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from crib_agents import load, match
from crib_agents.storage import read_arrays, write_arrays
from crib_env import BadFile, CribError, GameBatch, Rules
from playing import DATA, after, observe, random_game

AGENT = DATA / "selfplay-v1" / "agent.safetensors"
COPY = Path("copy.safetensors")


@pytest.mark.parametrize("method", ["selfplay", "ppo"])
def test_version_1_agents_still_play_the_same_moves(method):
    pinned = json.loads((DATA / "moves-v1.json").read_text())
    positions = [position for position, _ in random_game(0).replay()]
    actions = load(DATA / f"{method}-v1").act(GameBatch.of(positions).observe())
    assert np.mean(actions == pinned[method]) > 0.96  # another processor may break a tie otherwise


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("exprt", "Did you mean 'expert'"),
        ("", "no agent"),
        ("ismcts:0", "budget"),
        ("ismcts:lots", "budget"),
        ("exec:", "needs a command"),
        ("exec:'a", "quotation"),
        ("no.safetensors", "no file"),
        ("no.zip", "no file"),
        ("runs/none", "not a run folder"),
        ("no_module:f", "no_module"),
        ("no.py:f", "no.py"),
        ("math:pi", "not an agent"),
        (3, "not an agent"),
    ],
)
def test_a_bad_name_says_why(name, cause):
    with pytest.raises(CribError, match=cause):
        load(name)


@pytest.mark.parametrize("name", ["mine.py:last", "mine:last", "mine.py:Last"])
def test_users_functions_and_classes(name):
    source = "def last(seen): return seen['action_mask'].nonzero()[0][-1]\n"
    Path("mine.py").write_text(source + "class Last:\n    act = staticmethod(last)")
    assert load(name).act(observe(after())) == 66


def test_an_agent_says_when_it_is_seated_under_other_rules():
    with pytest.warns(
        UserWarning, match="trained for standard rules to 121, but is playing beginner"
    ):
        assert match(load(AGENT), "random", 2, rules="beginner").rules == Rules("beginner")


@given(st.data())
def test_any_damage_is_noticed(data):
    content = bytearray(AGENT.read_bytes())
    place = data.draw(st.integers(0, 3000) | st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    COPY.write_bytes(content)
    with contextlib.suppress(BadFile):  # a change to the header's padding is harmless
        np.testing.assert_equal(load(COPY).weights, load(AGENT).weights)


@pytest.mark.parametrize(
    ("header", "weights", "cause"),
    [
        ({"version": 2}, {}, "Upgrade"),
        ({"kind": "x"}, {}, "does not describe"),
        ({}, {"pegging.table": np.zeros((3, 4), "f")}, "do not fit"),
        ({}, {"board.2.bias": np.array([np.nan], "f")}, "finite"),
    ],
)
def test_a_whole_but_wrong_file_is_refused(header, weights, cause):
    old_header, old_weights = read_arrays(AGENT, "agent")
    write_arrays(COPY, "agent", old_header | header, old_weights | weights)
    with pytest.raises(BadFile, match=cause):
        load(COPY)


def test_foreign_and_huge_files_are_refused():
    safetensors.numpy.save_file({"x": np.zeros(3)}, COPY)
    with pytest.raises(BadFile, match="not from crib-env"):
        load(COPY)
    with pytest.raises(BadFile, match="it is a crib-env checkpoint"):
        load(AGENT.with_name("checkpoint.safetensors"))
    with COPY.open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(BadFile, match="limit"):
        load(COPY)


def test_a_zip_cannot_run_code():
    import torch

    class Trap:
        def __reduce__(self):
            return Path("sprung").touch, ()

    torch.save({"action_net.bias": Trap()}, pickled := io.BytesIO())
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("data", "{}")
        archive.writestr("policy.pth", pickled.getvalue())
    with pytest.raises(BadFile, match="no Stable-Baselines3 model"):
        load("model.zip")
    assert not Path("sprung").exists()


@pytest.mark.parametrize("activation", ["ReLU", "ELU", "SiLU", "LeakyReLU"])
def test_a_zip_gives_the_models_own_logits(activation):
    import torch
    from sb3_contrib import MaskablePPO

    from crib_training import make_sb3_env

    network = {
        "activation_fn": getattr(torch.nn, activation),
        "net_arch": {"pi": [8, 9, 10], "vf": [4]},
    }
    model, seen = (
        MaskablePPO("MlpPolicy", make_sb3_env(2), policy_kwargs=network),
        observe(after())["observation"][None],
    )
    model.save("model.zip")
    expected = model.policy.action_net(
        model.policy.mlp_extractor.policy_net(torch.tensor(seen).float())
    )
    np.testing.assert_allclose(load("model.zip").logits(seen), expected.detach(), atol=1e-6)
