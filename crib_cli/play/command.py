"""The command that seats a person against agents."""

import contextlib
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from crib_cli.common import Players, Target, say

if TYPE_CHECKING:
    from crib_cli.play.session import Sitting
    from crib_env import Game, Rules

STRONGEST = {2: "builtin:champion:30", 3: "builtin:champion", 4: "builtin:champion"}  # by players
PARTNER = 2  # the seat, at a table of four


def play(
    agent: Annotated[
        str | None, Argument(help="Any agent, from beginner up to champion, the default.")
    ] = None,
    window: Annotated[bool, Option("--window", help="Play in a window, with the mouse.")] = False,
    count: Annotated[
        bool, Option("--count", help="Count your own hands, and be corrected.")
    ] = False,
    players: Players = None,
    partner: Annotated[
        str | None, Option(help="With four players; by default the same as your opponents.")
    ] = None,
    record: Annotated[
        Path | None, Option(help="The game's file; by default in crib-games/.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with --record, or the latest game.")
    ] = False,
    seed: Annotated[int | None, Option(help="Decides the cards.")] = None,
    rules: Annotated[str | None, Option(help="standard (the default) or beginner.")] = None,
    target: Target = None,
) -> None:
    """Play a game against an agent."""
    from crib_agents import load
    from crib_cli.play import saved
    from crib_cli.play.session import Sitting
    from crib_env import Game, Rules

    if window:
        from crib_cli.play.window import prepare_window

        run = prepare_window()
    else:
        from crib_cli.play.terminal import play_in_terminal as run
    with contextlib.ExitStack() as held:
        if resume:
            record = record or saved.latest_file()
            held.enter_context(saved.locked(record))
            game, recorded, _ = saved.unfinished_game(record)
            _check_unchanged(game, seed=seed, rules=rules, target=target, players=players)
        else:
            game = Game(seed, rules=Rules("standard" if rules is None else rules, target, players))
            recorded = ()
        game.rules.require_full_game("crib play")
        named = _agents_by_seat(game.rules, agent, partner, recorded)
        agents = [held.enter_context(load(name, game.rules)) for name in named]
        if not resume or record is None:
            record = saved.new_file(record)
            held.enter_context(saved.locked(record))
        sitting = Sitting(game, agents, record, count)
        sitting.save()
        try:
            with contextlib.suppress(KeyboardInterrupt, EOFError):
                run(sitting)
        finally:
            sitting.save()
            _say_goodbye(sitting)


def _check_unchanged(game: Game, **options: object) -> None:
    """A game goes on as it began, so an option may only repeat what its record says."""
    from crib_env import CribError

    rules, seed = game.rules, int(game.records["seed"][0])
    began = {"seed": seed, "rules": rules.name, "target": rules.target, "players": rules.players}
    for name, value in options.items():
        if value not in (None, began[name]):
            was = "another seed" if name == "seed" else f"--{name} {began[name]}"
            raise CribError(f"that game began with {was}. Leave out --{name}, or --resume.")


def _agents_by_seat(
    rules: Rules, opponent: str | None, partner: str | None, recorded: tuple[str, ...]
) -> list[str]:
    """For the seats after the person's: those named, or else a resumed game's own."""
    from crib_agents.loading import may_run_code
    from crib_env import CribError

    if partner is not None and rules.sides == rules.players:
        raise CribError("there are partners only with --players 4.")
    names = []
    for seat in range(1, rules.players):
        is_partner = rules.side_of(seat) == rules.side_of(0)
        name = partner if is_partner else opponent
        if name is None and recorded and may_run_code(name := recorded[seat]):
            again = "with --partner" if is_partner else "to resume it"
            raise CribError(f"that game was played with {name!r}. Name the agent again {again}.")
        names.append(
            next(each for each in (name, opponent, STRONGEST[rules.players]) if each is not None)
        )
    return names


def _say_goodbye(sitting: Sitting) -> None:
    from crib_agents.loading import may_run_code
    from crib_env.errors import printable

    rules, path, names = sitting.game.rules, str(sitting.path), sitting.players
    if sitting.game.turn is not None:
        again = [names[1]] if may_run_code(names[1]) else []
        if rules.sides < rules.players and may_run_code(names[PARTNER]):
            again += ["--partner", names[PARTNER]]
        lead = "Saved. To go on"
        command = ["play", *again, "--resume", "--record", path, *["--count"] * sitting.counting]
    elif rules.players == 2:
        lead, command = "To see what you might have done better", ["review", path]
    else:
        lead, command = "To see it again, with every card showing", ["replay", path]
    say()
    if sitting.counts:
        say(f"You counted {sum(sitting.counts)} of {len(sitting.counts)} right.")
    say(f"{lead}: crib {printable(shlex.join(command))}", soft_wrap=True)
