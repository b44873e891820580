import sys
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from pettingzoo.test import render_test
from PIL import Image

import crib_env
from crib_env.render import renderer as rendering
from crib_env.render import table
from crib_env.render.replay import replay_gif, replay_text
from crib_env.render.scene import FACE_DOWN, scene_now, scenes
from playing import DEAL, after, random_game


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


def test_no_card_shows_before_its_time():
    for scene in (each.seen_by(0) for seed in range(10) for each in scenes(random_game(seed))):
        assert scene.showing or set(scene.hands[1]) <= {FACE_DOWN}
        assert (scene.event.kind == "crib") == bool(set(scene.crib) - {FACE_DOWN})


def test_the_scene_follows_the_game():
    for game, _ in random_game(2).replay():
        scene = scene_now(game)
        assert (scene.hands, scene.pile, tuple(scene.scores)) == (
            game.hands,
            game.pile,
            game.scores,
        )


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


def test_replays():
    game = after("2C 2D", "AH KS", *"KC QD 9D 7C 3S 6S 8H 4H".split())
    told = "\n".join(replay_text(game, seat=0))
    assert "player_1 says go.\nplayer_0 takes one for the go. (+1)" in told
    assert told.index("A♥") > told.index("player_1's crib")
    replay_gif(game, "game.gif")
    with Image.open("game.gif") as gif:
        assert gif.n_frames >= 15


def test_a_gif_that_fails_leaves_no_file_and_spoils_none(monkeypatch):
    game, frames = random_game(0, moves=6), iter([np.zeros((2, 2, 3), np.uint8)] * 3)
    Path("old.gif").write_text("mine")
    with pytest.raises(FileExistsError):
        replay_gif(game, "old.gif")
    monkeypatch.setattr(table, "pixels", lambda _: next(frames))
    with pytest.raises(RuntimeError):
        replay_gif(game, "new.gif")
    assert [path.read_text() for path in Path().glob("*.gif")] == ["mine"]


def test_plain_pygame_is_named_as_the_cause(monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    monkeypatch.delitem(sys.modules, "crib_env.render.cards")
    with pytest.raises(crib_env.CribError, match="installed over pygame-ce"):
        import crib_env.render.cards as _  # noqa: F401
