import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crib_env import CribError
from crib_training import SelfPlaySettings
from crib_training.settings import (
    METHODS,
    make_settings,
    parse_overrides,
    read_toml,
    settings_class,
)
from playing import ROOT

RECIPES = sorted(ROOT.glob("configs/**/*.toml"))


@pytest.mark.parametrize("method", METHODS)
def test_every_setting_is_listed_with_its_default(method):
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    for name, field in settings_class(method).model_fields.items():
        default = "" if field.default is None else f"`{json.dumps(field.default)}`"
        assert name == "method" or f"| `{name}` | {default} | {field.description} |" in pages


@pytest.mark.parametrize(
    ("method", "values"),
    [
        ("ppo", {"pool_size": 2}),
        ("ppo", {"pool_rounds": 2}),
        ("ppo", {"players": 3, "partner": "greedy"}),
        ("mmd", {"network": "mine.py:Net", "pegging_layers": [8]}),
        ("mmd", {"rules": "pegging-3", "discard_layers": [8]}),
        ("mmd", {"rules": "pegging-3", "curve_opponent": "random"}),
        ("mmd", {"opponent_share": 0.5}),
        ("mmd", {"magnet": 0, "proximity": 2}),
        ("mmd", {"curve_steps": 0, "keep_checkpoints": True}),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(method, values):
    with pytest.raises(CribError, match=f"{list(values)[-1]} would have no effect"):
        make_settings(method, values)


def test_an_option_and_a_setting_cannot_disagree(crib):
    assert "--seed says 1" in crib("train", "ppo", "--seed=1", "--set=seed=2", status=1).stderr


def test_steps_may_be_written_as_people_write_them():
    assert make_settings("ppo", parse_overrides(["steps=2.5e6"])).steps == 2_500_000
    with pytest.raises(CribError, match="steps cannot be"):
        make_settings("ppo", parse_overrides(["steps=2.5"]))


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
    "recipe",
    [path for path in RECIPES if read_toml(path).get("method") in METHODS],
    ids=lambda path: path.name,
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
