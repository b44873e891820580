"""Every code block in the docs runs here, at a smaller size where it names one."""

import re
import shlex
import sys
from pathlib import Path

import pygame
import pytest

import crib_agents
import crib_env
import crib_training
from crib_env import LAYOUT, STATE_LAYOUT, observation_layout
from crib_env.observation.layout import FIELDS, last_deal_fields, state_fields
from playing import ROOT, run

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SMALL = {"--minutes": "0.002", "--games": "4", "--deals": "1", "--jobs": "1"}
SLOW = "make", "pip", "python3.14", "torchrun", ".", "python"


def blocks(page):
    return re.findall(
        r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', page.read_text("utf-8"), re.M | re.S
    )


def commands(code):
    for line in code.splitlines():
        words = shlex.split(line, comments=True)
        small = [SMALL.get(before, word) for before, word in zip(["", *words], words, strict=False)]
        if "--config" in words:
            small += ["--steps", "1"] + ["--set", "blueprint=false"] * ("selfplay" in words)
        measures = "train" in words or ("exploit" in words and "pegging" not in line)
        yield small + ["--games", "4"] * measures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_run(page, crib, monkeypatch):
    monkeypatch.setattr(pygame.event, "wait", lambda _: pygame.Event(pygame.QUIT))
    Path("configs").symlink_to(ROOT / "configs")
    names, printed = {}, None
    for language, title, code in blocks(page):
        if title:
            Path(title).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "json":
            printed = crib("serve", "greedy", typed=code).stdout
        elif language == "text":
            assert code == printed
        else:
            assert language == "sh"
            for program, *arguments in commands(code):
                if program == "crib" and arguments[0] != "bench":
                    crib(*arguments)
                else:
                    assert program in SLOW or arguments[0] == "bench"  # run by the heavy tests


@pytest.mark.heavy
def test_the_commands_that_install_or_launch():
    run("git", "clone", "-q", ROOT, "clone")
    lines = [
        line
        for page in PAGES
        for language, _, code in blocks(page)
        if language == "sh"
        for line in commands(code)
    ]
    script = [
        shlex.join(words) for words in lines if words[0] in SLOW and words != ["make", "test"]
    ]
    script = "\n".join(
        ["cd clone", "sed -i.old 's/minutes 2/minutes 0.02/' Makefile", *script, "make -n test"]
    )
    assert "wins (95% interval)" in run("bash", "-ec", script, PYTHON=sys.executable)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, section in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        words = target.read_text("utf-8").lower().replace(" ", "-") if section else ""
        assert not section or f"#-{section}\n" in words


@pytest.mark.parametrize(
    ("fields", "places"),
    [
        (FIELDS, LAYOUT),
        (last_deal_fields(2), observation_layout(last_deal=True)),
        (state_fields(2), STATE_LAYOUT),
    ],
    ids=["observation", "last deal", "state"],
)
def test_the_tables_of_fields_are_the_codes(fields, places):
    rows = [
        f"| `{name}` | {places[name].start}:{places[name].stop} | {meaning} |"
        for name, _, meaning in fields
    ]
    assert "\n".join(rows) in (ROOT / "docs/environments.md").read_text("utf-8")


@pytest.mark.heavy
def test_the_api_reference_has_every_public_name():
    run(sys.executable, ROOT / "docs/reference.py", "site")
    for package in crib_env, crib_agents, crib_training:
        page = Path(f"site/{package.__name__}.html").read_text("utf-8")
        assert [name for name in package.__all__ if f'<section id="{name}">' not in page] == []
    assert "last_deal" in Path("site/crib_env.html").read_text("utf-8")
