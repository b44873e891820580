"""The command that seats a person against an agent."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crib_cli.common import RuleSet, Target, say


def play(
    agent: Annotated[str | None, Argument(help="Any agent; champion by default.")] = None,
    window: Annotated[bool, Option("--window", help="Play in a window, with the mouse.")] = False,
    record: Annotated[
        Path | None, Option(help="The game's file; by default in crib-games/.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with --record, or the latest game.")
    ] = False,
    seed: Annotated[int | None, Option(help="Decides the cards.")] = None,
    rules: RuleSet = "standard",
    target: Target = 121,
) -> None:
    """Play a game against an agent."""
    import shlex

    from crib_cli.play.session import Sitting
    from crib_env import Rules
    from crib_env.errors import printable

    if window:
        from crib_cli.play.window import prepare_window

        run = prepare_window()
    else:
        from crib_cli.play.terminal import play_in_terminal as run
    sitting = (
        Sitting.resume(agent, record)
        if resume
        else Sitting.begin(agent, Rules(rules, target), seed, record)
    )
    try:
        with sitting.opponent, contextlib.suppress(KeyboardInterrupt, EOFError):
            run(sitting)
    finally:
        sitting.save()
        path = printable(shlex.quote(str(sitting.path)))
        if sitting.game.winner is None:
            say(f"\nSaved. To go on: {sitting.resume_command}", soft_wrap=True)
        else:
            say(f"\nTo see what you might have done better: crib review {path}", soft_wrap=True)
