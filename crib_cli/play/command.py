"""The command that seats a person against an agent."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crib_cli.common import say

if TYPE_CHECKING:
    from crib_env import Game, GameRecord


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
    rules: Annotated[str | None, Option(help="standard (the default) or beginner.")] = None,
    target: Annotated[int | None, Option(help="The score that wins; 121 by default.")] = None,
) -> None:
    """Play a game against an agent."""
    import shlex

    from crib_agents import load
    from crib_cli.play import saved
    from crib_cli.play.session import Sitting
    from crib_env import Game, Rules
    from crib_env.errors import printable

    if window:
        from crib_cli.play.window import prepare_window

        run = prepare_window()
    else:
        from crib_cli.play.terminal import play_in_terminal as run
    with contextlib.ExitStack() as held:
        if resume:
            path = record or saved.latest_file()
            held.enter_context(saved.locked(path))
            found = saved.unfinished_game(path)
            game = found.game
            _check_unchanged(game, seed=seed, rules=rules, target=target)
            opponent = held.enter_context(load(agent or _recorded_agent(found), game.rules))
        else:
            given: dict[str, Any] = {"name": rules, "target": target}
            game = Game(seed, rules=Rules(**{k: v for k, v in given.items() if v is not None}))
            opponent = held.enter_context(load(agent or "champion", game.rules))
            path = saved.new_file(record)
            held.enter_context(saved.locked(path))
        sitting = Sitting(game, opponent, path)
        with contextlib.suppress(KeyboardInterrupt, EOFError):
            sitting.save()
            run(sitting)
        sitting.save()
    if game.winner is None:
        say(f"\nSaved. To go on: {sitting.resume_command}", soft_wrap=True)
    else:
        quoted = printable(shlex.quote(str(path)))
        say(f"\nTo see what you might have done better: crib review {quoted}", soft_wrap=True)


def _check_unchanged(game: "Game", **options: object) -> None:
    """A game goes on as it began, so an option may only repeat what its record says."""
    from crib_env import CribError

    seed = int(game.records["seed"][0])
    began = {"seed": seed, "rules": game.rules.name, "target": game.rules.target}
    for name, value in options.items():
        if value not in (None, began[name]):
            was = "another seed" if name == "seed" else f"--{name} {began[name]}"
            raise CribError(f"that game began with {was}. Leave out --{name}, or --resume.")


def _recorded_agent(record: "GameRecord") -> str:
    from crib_agents.loading import may_run_code
    from crib_env import CribError

    if may_run_code(name := record.players[1]):
        raise CribError(f"that game was against {name!r}. Name the agent again to resume it.")
    return name
