import itertools
import re
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from pettingzoo.test import render_test
from PIL import Image, ImageSequence

import crib_env
from crib_env import Rules
from crib_env.render import renderer as rendering
from crib_env.render import table
from crib_env.render.replay import replay_gif, replay_text
from crib_env.render.scene import FACE_DOWN, Ending, Scene, scene_now, scenes
from crib_env.render.words import cards_label, outcome, scoring_table, table_names
from playing import DEAL, after, random_game

MODES = "ansi", "rgb_array"
every_game = pytest.mark.parametrize(
    "rules", [Rules(), Rules(players=3), Rules(players=4), Rules("pegging-4")], ids=str
)


def test_pettingzoos_render_test(monkeypatch):
    monkeypatch.setitem(rendering.RENDER_METADATA, "render_fps", 1000)
    render_test(crib_env.env)


def test_frames_show_the_other_hand_only_when_asked():
    def frame(seat, theirs):
        env = crib_env.env(render_mode="rgb_array", render_seat=seat)
        env.reset(seed=0, options={"deals": [(DEAL[0], theirs, DEAL[2])]})
        return env.render()

    others = "5C 5D 5H 5S JC JD"
    assert frame(0, others).shape == (672, 960, 3)
    assert np.array_equal(frame(0, others), frame(0, DEAL[1]))
    assert not np.array_equal(frame("all", others), frame("all", DEAL[1]))


@every_game
def test_no_card_shows_before_its_time(rules):
    for seed, seat in itertools.product(range(3), range(rules.players)):
        for scene in (each.seen_by(seat) for each in scenes(random_game(seed, rules=rules))):
            others = {card for own, hand in enumerate(scene.hands) if own != seat for card in hand}
            assert scene.showing or others <= {FACE_DOWN}
            assert FACE_DOWN not in scene.hands[seat]
            assert (scene.event.kind == "crib") == bool(set(scene.crib) - {FACE_DOWN})
            own = scene.event.seat == seat and scene.event.kind == "discard"
            assert own or scene.event.kind not in ("deal", "discard") or not scene.event.cards


@every_game
def test_the_scene_follows_the_game(rules):
    whole = random_game(2, rules=rules)
    for game, _ in whole.replay():
        scene = scene_now(game)
        assert (scene.hands, scene.crib, scene.pile_count) == (game.hands, game.crib, game.count)
        assert (scene.pile, tuple(scene.scores)) == (game.pile, game.scores)
        assert (scene.moves, scene.ending) == (len(game.history), None)
    assert scene_now(whole).ending == (whole.winner, whole.skunk)


@every_game
def test_every_seat_of_every_game_is_drawn_and_told(rules):
    for seat in [*range(rules.players), "all"]:
        text, picture = (rendering.Renderer(mode, seat, rules.players) for mode in MODES)
        games = [random_game(1, moves, rules=rules) for moves in (0, 1, 3, 500)]
        assert len({picture.render(game).tobytes() for game in games}) == len(games)
        for game in games:
            told = text.render(game)
            assert max(map(len, told.splitlines()[:-2]), default=0) < 80
            assert cards_label(game.hands[0 if seat == "all" else seat]) in told
            assert ("·" in told) != rules.pegging_only
    with pytest.raises(crib_env.CribError, match="render_seat"):
        rendering.Renderer("ansi", rules.players, rules.players)


@pytest.mark.parametrize(
    ("rules", "scores", "ending", "said"),
    [
        (Rules(), (90, 121), (1, True), "Left wins, 121 to 90. That is a skunk!"),
        (Rules(players=3), (121, 95, 99), (0, False), "You win, 121 to 99 to 95."),
        (Rules(players=4), (121, 99), (0, False), "You and Partner win, 121 to 99."),
        (Rules(players=4), (99, 121), (1, False), "Left and Right win, 121 to 99."),
        (Rules("pegging-3"), (2, 2), (None, False), "A tie, 2 to 2."),
    ],
)
def test_outcomes(rules, scores, ending, said):
    scene = Scene(rules, tuple((0, score) for score in scores), ending=Ending(*ending))
    assert outcome(scene, ["you", "Left", "Partner", "Right"][: rules.players]) == said


def test_no_two_seats_have_one_name():
    assert table_names(["a", "b", "a", "b"]) == ["a 0", "b 1", "a 2", "b 3"]
    assert table_names(["a", "me", "a"], person=1) == ["Right", "you", "Left"]
    assert table_names(["you", "you"], person=0) == ["you", "'you'"]


@pytest.mark.parametrize("near", [0, 1, 2])
def test_the_board_is_numbered_and_in_the_order_of_the_scores(near):
    game = crib_env.Game(0, scores=(10, 50, 30), rules=Rules(players=3))
    numbers, *lines = rendering.Renderer("ansi", near, 3).render(game).splitlines()
    for lane, line in zip(lines[:3], lines[-3:], strict=True):
        name, score = line.split()[:2]
        assert lane.startswith("p" + name[-1])
        assert numbers[: lane.index("●") + 1].endswith(score)


@pytest.mark.parametrize("name", ["standard", "beginner"])
def test_the_scoring_table_is_the_scoring_cores(name):
    def show(hand, starter, kind, crib=False):
        items = crib_env.score_hand(hand, starter, crib, name).items
        return str(sum(item.points for item in items if item.kind == kind))

    rows = {what: points for what, *points in scoring_table(Rules(name))}
    for kind, hand in ("three of a kind", "9C 9D 9H KS"), ("four of a kind", "9C 9D 9H 9S"):
        assert rows[kind] == [show(hand, "2C", kind)] * 2
    flushes = {show("2H 4H 6H 8H", starter, "flush") for starter in ("KH", "KS")}
    assert set(re.findall(r"\d", rows["a flush in the hand"][1])) == flushes
    assert rows["a flush in the crib"][1][0] == show("2H 4H 6H 8H", "KH", "flush", crib=True)


def test_the_rear_peg_jumps_the_front_one():
    game = after("2C 2D", "AH KS", "8H", "7C", "9D", scores=(10, 20))
    assert scene_now(game).pegs == ((10, 13), (20, 22))


@pytest.mark.parametrize("target", [1, 61, 121, 255])
def test_text_fits_80_columns_and_any_board_draws(target):
    for mode in "ansi", "rgb_array":
        env = gymnasium.make(
            "crib_agents:Cribbage-v0", render_mode=mode, rules=crib_env.Rules(target=target)
        )
        (_, info), over = env.reset(seed=0), False
        while not over:
            _, _, over, _, info = env.step(info["action_mask"].argmax())
        if mode == "ansi":
            *table, _, ending = env.render().splitlines()
            assert max(map(len, table)) < 80
            assert f"wins, {target} to" in ending
        else:
            assert env.render().std() > 10


def test_a_replay_numbers_the_moves_and_names_the_cards_that_score():
    game = after("2C 2D", "AH KS", *"KC QD 9D 7C 3S 6S 8H 4H".split())
    told = "\n".join(replay_text(game, seat=0))
    assert "  5. player_0 lays 9♦, making 29.\n     player_1 says go.\n     player_0 takes" in told
    assert told.index("A♥") > told.index("player_1's crib")
    assert re.search("fifteen two +7♦ 8♥\n +a run of three is five +7♦ 8♥ 9♦\n", told)
    with pytest.raises(crib_env.CribError, match="seat"):
        list(replay_text(game, seat=2))


@pytest.mark.parametrize(
    ("rules", "seconds", "lasts"),
    [(Rules(), None, 60), (Rules(players=4, target=9), 20, 20), (Rules("pegging-2"), None, 6.5)],
)
def test_how_long_a_gif_lasts(rules, seconds, lasts, monkeypatch):
    pixels = table.pixels
    monkeypatch.setattr(table, "pixels", lambda drawn: pixels(drawn)[::8, ::8])  # for speed
    replay_gif(random_game(0, rules=rules), "game.gif", seconds=seconds)
    with Image.open("game.gif") as gif:
        pauses = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert sum(pauses) / 1000 == pytest.approx(lasts, abs=1)
    assert pauses[-1] == max(pauses)


def test_a_gif_that_fails_leaves_no_file_and_spoils_none(monkeypatch):
    game, frames = random_game(0, moves=12), [np.zeros((2, 2, 3), np.uint8)] * 3
    Path("old.gif").write_text("mine")
    with pytest.raises(FileExistsError):
        replay_gif(game, "old.gif")
    monkeypatch.setattr(table, "pixels", lambda _: frames.pop())
    with pytest.raises(IndexError):
        replay_gif(game, "new.gif")
    assert [path.read_text() for path in Path().glob("*.gif")] == ["mine"]


def test_plain_pygame_is_named_as_the_cause(monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    monkeypatch.delitem(sys.modules, "crib_env.render.cards")
    with pytest.raises(crib_env.CribError, match="installed over pygame-ce"):
        import crib_env.render.cards as _  # noqa: F401
