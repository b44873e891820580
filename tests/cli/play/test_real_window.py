"""Whole games in a real window, on a screen of the test's own, with real clicks and keys."""

import subprocess
import sys
import time
from pathlib import Path

import pygame
import pytest

import crib_env
from crib_cli.play import controls
from crib_env.render.table import hand_places

pytestmark = pytest.mark.heavy  # needs the programs Xvfb and xdotool
SAVED = Path("crib-games/game-1.jsonl")
FELT = pygame.Rect(880, 280, 4, 4)
PATIENCE = 60  # seconds that the window may go without asking for anything


@pytest.fixture
def screen(monkeypatch):
    command = "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300).stdout.strip()


def wait_for(look):
    until = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < until, "the window has stalled"
        time.sleep(0.1)
    return found


class Person:
    """Does nothing until the window's title asks for something."""

    def __init__(self):
        self.window = xdotool("search", "--sync", "--onlyvisible", "--class", ".")

    def title(self):
        return xdotool("getwindowname", self.window)

    def asked(self):
        return wait_for(lambda: "lick" in (title := self.title()) and title)

    def click(self, place):
        xdotool("mousemove", "--window", self.window, *place.center, "click", 1)
        time.sleep(0.3)

    def move(self, game):
        hand = game.hands[0]
        places = dict(zip(hand, hand_places(len(hand)), strict=True))
        cards = crib_env.action_cards(hand, game.legal_actions()[0])
        if game.discarding:  # a change of mind
            self.click(places[hand[-1]])
            self.click(places[hand[-1]])
        for card in cards:
            self.click(places[card])
        if game.discarding:
            assert saved().history == game.history
            self.click(controls.THROW["Throw"])
        wait_for(lambda: saved().history != game.history)


def saved():
    return crib_env.read_record(SAVED).game


@pytest.mark.usefixtures("screen")
@pytest.mark.parametrize(("players", "target"), [(2, 121), (3, 61), (4, 61)])
def test_a_whole_game_with_real_clicks(players, target):
    options = f"--window --count --seed 4 --players {players} --target {target}".split()
    command = sys.executable, "-m", "crib_cli", "play", "greedy", *options
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        try:
            person, undone, counts = Person(), False, 0
            for _ in range(500):
                title, game = person.asked(), saved()
                if "Count your" in title:
                    counts += 1
                    person.click(controls.POINTS["4"])
                    wait_for(lambda: "Count your" not in person.title())
                elif "Click to" in title:
                    person.click(FELT)
                    if "close" in title:
                        break
                elif len(game.history) > 6 and not undone:
                    person.click(controls.AT_A_TURN["Undo"])
                    undone = wait_for(lambda: saved().undone)
                else:
                    person.move(game)
            output, _ = program.communicate(timeout=PATIENCE)
        finally:
            program.kill()
    assert (max(saved().scores), len(saved().undone)) == (target, 1)
    assert f"of {counts} right" in output
    for game, action in saved().replay():
        assert game.turn != 0 or action == game.legal_actions()[0]
