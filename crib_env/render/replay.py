"""A game told again, as text or as a GIF."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from crib_env.errors import whole_number
from crib_env.game import Game, player_names
from crib_env.render.scene import MOVES, Scene, scenes
from crib_env.render.text import event_lines
from crib_env.render.words import cards_label, narrate, outcome

LONGEST_GIF = 60  # seconds, unless more are asked for
_SHORTEST_FRAME = 20  # milliseconds: browsers slow a briefer one down


def _watched(game: Game, seat: int | None) -> list[Scene]:
    if seat is not None:
        seat = whole_number("seat", seat, 0, game.rules.players - 1)
    return [scene.seen_by(seat) for scene in scenes(game)]


def replay_text(
    game: Game, names: Sequence[str] | None = None, seat: int | None = None
) -> Iterator[str]:
    """Each event, with the moves numbered, as one seat saw it or with every card showing."""
    names = names or player_names(game.rules.players)
    undone = [taken.move for taken in game.undone]
    for scene in _watched(game, seat):
        assert scene.event
        if scene.event.kind == "deal":
            yield ""
            for own, (name, hand) in enumerate(zip(names, scene.hands, strict=True)):
                yield f"{name:16} {scene.score_of(own):3}  {cards_label(hand)}"
        moved = scene.event.kind in MOVES
        if moved and scene.moves in undone:
            yield "     (An earlier choice was taken back here.)"
        first, *items = event_lines(scene, names)
        yield f"{scene.moves:3}. {first}" if moved else f"     {first}"
        yield from (f"     {item}" for item in items)
        if scene.ending:
            yield outcome(scene, names)


def _reading_time(scene: Scene) -> float:
    """In seconds. What only needs a line under the next frame gets none."""
    assert scene.event
    if scene.ending:
        return 4
    if scene.showing:
        return 2
    return 0 if scene.event.kind in ("discard", "pass") else 1 if scene.event.points else 0.5


def replay_gif(
    game: Game,
    path: str | os.PathLike[str],
    names: Sequence[str] | None = None,
    seat: int | None = None,
    seconds: int | None = None,
) -> None:
    """Into a new file. It lasts so many `seconds`: by default a minute, or less if that will do."""
    from PIL import Image

    from crib_env.render.table import draw_count, draw_table, pixels

    names, watched = names or player_names(game.rules.players), _watched(game, seat)
    lines, times = [narrate(each, names) for each in watched], list(map(_reading_time, watched))
    shown = [place for place, time in enumerate(times) if time]
    lasts = min(sum(times), LONGEST_GIF)
    if seconds is not None:
        lasts = whole_number("seconds", seconds, 10, 600)
    scale = 1000 * lasts / sum(times)
    pauses = [max(round(scale * times[at], -1), _SHORTEST_FRAME) for at in shown]

    def frame(at: int) -> Image.Image:
        table = draw_table(watched[at], names, seat or 0, told=lines[: at + 1][-3:])
        if counted := watched[at].counted:
            draw_count(table, counted)
        return Image.fromarray(pixels(table)).quantize(method=Image.Quantize.FASTOCTREE)

    frames = map(frame, shown)
    Path(path).touch(exist_ok=False)
    try:
        next(frames).save(path, "GIF", save_all=True, append_images=frames, duration=pauses, loop=0)
    except BaseException:
        Path(path).unlink(missing_ok=True)  # half a GIF would look whole, and block the next try
        raise
