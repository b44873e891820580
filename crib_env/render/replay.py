"""A game told again, as text or as a GIF."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from crib_env.game import PLAYERS, Game
from crib_env.render.scene import scenes
from crib_env.render.text import cards_label, narrate, outcome, short_name


def replay_text(
    game: Game, names: Sequence[str] = PLAYERS, seat: int | None = None
) -> Iterator[str]:
    """A line for each event, as one seat saw it or with every card showing."""
    for whole in scenes(game):
        scene = whole.seen_by(seat)
        if scene.event and scene.event.kind == "deal":
            yield ""
            for name, score, hand in zip(names, scene.scores, scene.hands, strict=True):
                yield f"{short_name(name):16} {score:3}  {cards_label(hand)}"
        yield narrate(scene, names)
        if scene.winner is not None:
            yield outcome(scene, names)


def replay_gif(
    game: Game,
    path: str | os.PathLike[str],
    names: Sequence[str] = PLAYERS,
    seat: int | None = None,
) -> None:
    """A frame for each event, in a new file."""
    from PIL import Image

    from crib_env.render.table import draw_table, pixels

    told = [scene.seen_by(seat) for scene in scenes(game)]
    frames = (Image.fromarray(pixels(draw_table(scene, names, seat or 0))) for scene in told)
    small = (frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
    pauses = [3000 if scene.showing or scene.winner is not None else 900 for scene in told]
    Path(path).touch(exist_ok=False)
    try:
        next(small).save(path, "GIF", save_all=True, append_images=small, duration=pauses, loop=0)
    except BaseException:
        Path(path).unlink(missing_ok=True)  # half a GIF would look whole, and block the next try
        raise
