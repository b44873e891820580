import re
import subprocess
import sys
from pathlib import Path

import pygame
import pytest

import crib_env
from crib_agents import load
from crib_cli.play import window
from crib_cli.play.session import Sitting
from crib_env import action_cards, card_names
from crib_env.render.scene import FACE_DOWN
from crib_env.render.table import hand_places
from crib_env.render.text import cards_label

SAVED = Path("crib-games/game-1.jsonl")


def planned(seed):
    """A whole game against greedy, and the moves to type for it."""
    sitting, moves = Sitting(crib_env.Game(seed), load("greedy"), Path("plan.jsonl")), []
    while list(sitting.unfold()) and sitting.game.turn is not None:
        action = sitting.game.legal_actions()[0]
        moves.append(card_names(action_cards(sitting.game.hands[0], action)))
        sitting.game.step(action)
    return sitting.game, moves


def test_a_whole_game_shows_no_card_before_its_time(crib):
    game, moves = planned(1)
    output = crib("play", "greedy", "--seed", 1, typed="\n".join(moves)).stdout
    assert f"121 to {min(game.scores)}" in output
    assert crib_env.read_record(SAVED).game.events == game.events
    deals = re.split(r"You deal\.|greedy deals\.", output.split("card deals.")[1])[1:]
    dealt = [event.cards[6:] for event in game.events if event.kind == "deal"]
    for told, theirs in zip(deals, dealt, strict=True):
        for card in theirs:
            first = next((line for line in told.splitlines() if cards_label([card]) in line), None)
            assert first is None or re.search("greedy lays|crib, ", first)


def test_slips_are_explained_and_change_nothing(crib):
    game, moves = planned(2)
    first, second = moves[0].split()
    absent = card_names([next(card for card in range(52) if card not in game.rewound().hands[0])])
    slips = [
        "xyz",
        "1h",
        absent,
        "",
        "hint",
        "go",
        first.lower(),
        first,
        second,
        "\x1b[2J",
        moves[1],
        "quit",
    ]
    output = crib("play", "greedy", "--seed", 2, typed="\n".join(slips)).stdout
    for said in "not a card", "ace or a ten", "not in your hand", "mean crib", "twice", "Saved":
        assert said in output
    assert "\x1b" not in output
    history = crib_env.read_record(SAVED).game.history
    assert history == game.history[: len(history)]
    assert len(history) >= 3


def test_the_end_of_input_saves_and_the_game_resumes(crib):
    game, moves = planned(3)
    assert "Saved" in crib("play", "greedy", "--seed", 3, typed="\n".join(moves[:12])).stdout
    crib("play", "--resume", typed="\n".join(moves[12:]))
    assert crib_env.read_record(SAVED).game.events == game.events
    assert "is over" in crib("play", "--resume", status=1).stderr
    assert "exists" in crib("play", "--record", SAVED, status=1).stderr


@pytest.mark.parametrize("option", ["--target 121", "--rules standard", "--seed 4"])
def test_a_resumed_game_goes_on_as_it_began(crib, option):
    began = "--target", 61, "--rules", "beginner", "--seed", 3
    crib("play", "greedy", *began)
    assert "began with" in crib("play", "--resume", *option.split(), status=1).stderr
    assert "Saved" in crib("play", "--resume", *began).stdout


def test_a_file_is_open_in_one_game_at_a_time(crib):
    _, moves = planned(3)
    command = sys.executable, "-u", "-m", "crib_cli", "play", "greedy", "--seed", "3"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as idle:
        idle.stdout.readline()
        Path("link.jsonl").symlink_to(SAVED)
        for path in SAVED, "link.jsonl":
            refusal = crib("play", "--resume", "--record", path, typed=moves[0], status=1).stderr
            assert "another `crib play`" in refusal
        idle.communicate()
    crib("play", "--resume", "--record", "link.jsonl", typed=moves[0])
    assert len(crib_env.read_record(SAVED).game.history) >= 2


def test_a_saved_game_cannot_choose_code_to_run(crib):
    Path("game.jsonl").write_text(
        crib_env.record_line(crib_env.Game(0), ["you", "exec:touch sprung"])
    )
    assert "Name the agent" in crib("play", "--resume", "--record", "game.jsonl", status=1).stderr


@pytest.mark.parametrize("closes_after", [None, 30])
def test_a_game_in_the_window(crib, monkeypatch, closes_after):
    game, moves = planned(4)
    cards, drawn, draw = (
        [crib_env.parse_card(name) for name in " ".join(moves).split()],
        [],
        window.draw_table,
    )

    def note(scene, *arguments, **extras):
        drawn.append((scene, extras["prompt"]))
        return draw(scene, *arguments, **extras)

    def click(_):
        scene, prompt = drawn[-1]
        if len(drawn) == closes_after:
            return pygame.Event(pygame.QUIT)
        hand = scene.hands[0]
        place = (
            hand_places(len(hand))[hand.index(cards.pop(0))].center if "hint" in prompt else (0, 0)
        )
        return pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=place)

    monkeypatch.setattr(window, "draw_table", note)
    monkeypatch.setattr(pygame.event, "wait", click)
    output = crib("play", "greedy", "--seed", 4, "--window").stdout
    assert ("Saved" in output) == bool(closes_after)
    assert closes_after or crib_env.read_record(SAVED).game.events == game.events
    for scene, prompt in drawn[1:]:
        assert ("Click to" in prompt) == bool(scene.showing or scene.winner is not None)
        assert scene.showing or {*scene.hands[1], *scene.crib} <= {FACE_DOWN}
