"""The window on pygame's own clock and queue of events, with no screen. See test_real_window."""

import contextlib
import threading
import time
from pathlib import Path

import pygame
import pytest

from crib_agents import load
from crib_cli.play import controls, window
from crib_cli.play.session import Sitting
from crib_env import card_names
from crib_env.render.table import hand_places, open_window
from playing import after

SIX = hand_places(6)  # 2C 2D 3S 8H 9D KC


def click(place):
    return pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=place.center)


def press(letter):
    return pygame.Event(pygame.KEYDOWN, key=ord(letter), unicode=letter)


def seated(game, *events, counting=False):
    screen = open_window()
    pygame.event.clear()
    for event in events:
        pygame.event.post(event)
    return window.Window(screen, Sitting(game, [load("greedy")], Path("game.jsonl"), counting))


def take_turn(game, *events):
    with contextlib.suppress(EOFError):
        seated(game, *events, pygame.Event(pygame.QUIT)).take_turn()
    return game


def test_a_pause_ends_without_a_click():
    shown = seated(after("2C 2D", "AH KS", "KC", "QD"))
    rescue = threading.Timer(30, pygame.event.post, [pygame.Event(pygame.QUIT)])
    rescue.start()
    began = time.monotonic()
    shown.tell(shown.sitting.scene)
    rescue.cancel()
    assert time.monotonic() - began >= window.PAUSE


@pytest.mark.parametrize(
    ("events", "thrown"),
    [
        ([click(SIX[0]), click(SIX[1])], ""),
        ([click(SIX[0]), click(controls.THROW["Throw"])], ""),
        ([click(SIX[0]), click(SIX[1]), click(controls.THROW["Throw"])], "2C 2D"),
        ([click(SIX[0]), click(SIX[1]), click(SIX[1]), click(SIX[5]), press("\r")], "2C KC"),
        ([click(SIX[0]), click(SIX[1]), click(SIX[5]), press("\r")], "2D KC"),
        ([click(SIX[0]), click(SIX[1]), press("u"), press("\r")], ""),
        (
            [click(SIX[0]), press("h"), press("r"), press("\x1b"), click(SIX[2]), press(" ")],
            "2C 3S",
        ),
    ],
)
def test_nothing_is_thrown_until_it_is_confirmed(events, thrown):
    assert card_names(take_turn(after(), *events).crib) == thrown


def test_an_illegal_card_is_explained_without_codes():
    game = after("2C 2D", "AH KS", "9D", "7C", "8H", "4H")
    assert len(take_turn(game, click(hand_places(2)[1])).history) == 6
    assert "K♣ would take the count from 28 to 38" in pygame.display.get_caption()[0]


def test_a_count_is_asked_for_before_the_peg_gives_it_away():
    game = after("2C 2D", "AH KS", *"KC QD 9D 7C 3S 6S 8H".split())
    shown = seated(game, press("1"), press("2"), press("\r"), counting=True)
    before = shown.scene = next(
        scene for scene in shown.sitting.unfold() if scene.event.kind == "last card"
    )
    hand = next(shown.sitting.unfold())
    assert shown.hear_count(hand) == "12 is 7 too many."
    assert shown.scene.scores == before.scores != hand.scores
