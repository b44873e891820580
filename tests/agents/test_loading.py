import shutil
from pathlib import Path

import pytest

from crib_agents import load, match
from crib_agents.loading import may_run_code
from crib_env import CribError, Rules
from playing import DATA, after, observe

AGENT = DATA / "selfplay-v1" / "agent.safetensors"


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


def test_a_name_that_could_mean_two_agents_is_refused():
    shutil.copytree(DATA / "ppo-v1", "ppo")
    with pytest.raises(CribError, match=r"Say \./ppo for yours, or builtin:ppo"):
        load("ppo")
    assert (
        load("./ppo").fingerprint
        == load(Path("ppo")).fingerprint
        != load("builtin:ppo").fingerprint
    )


def test_a_windows_path_is_not_taken_for_code():
    assert not may_run_code(r"C:\runs\mine")
    assert all(map(may_run_code, [r"C:\runs\mine.py:f", "a.b:c", " exec:x"]))
    with pytest.raises(CribError, match="not a run folder"):
        load(r"C:\runs\mine")


def test_a_timeout_is_honoured_or_refused():
    assert load(load("exec:bot"), timeout=5).timeout == 5
    with pytest.raises(CribError, match="no exec: program"):
        load(len, timeout=5)
