"""Exact answers in the pegging games: `crib solve`, and `crib exploit` under their rules."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from crib_cli.common import AsJson, progress_bar, say, say_json

if TYPE_CHECKING:
    from crib_agents.exact.solving import Point
    from crib_env.agent import Agent


def solve(
    game: Annotated[str, Argument(help="pegging-2, pegging-3 or pegging-4.")],
    out: Annotated[
        Path | None, Option(help="The agent file to write. By default, GAME.safetensors.")
    ] = None,
    target: Annotated[
        float | None,
        Option(help="Stop below this exploitability. By default 0.0001, or 0.001 for pegging-4."),
    ] = None,
    iterations: Annotated[
        int | None, Option(help="Stop after so many in all. Alone, it replaces the target.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint.")] = False,
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None,
    as_json: AsJson = False,
) -> None:
    """Solve a pegging game, and write an agent, a checkpoint and a convergence plot."""
    from crib_agents.exact import solving
    from crib_env.errors import CribError, printable

    out = out or Path(f"{game}.safetensors")
    plot, checkpoint = out.parent / f"{out.stem}.convergence.png", solving.checkpoint_of(out)
    if plot.exists() and not (resume or out.exists()):
        raise CribError(f"{plot} exists, and would be replaced. Choose another file.")
    try:
        with progress_bar("solving") as advance:

            def show(done: float, so_far: int, curve: list[Point]) -> None:
                latest = f", exploitability {curve[-1].exploitability:.2g}" if curve else ""
                advance(done, f"iteration {so_far:,}{latest}")

            solution = solving.solve(
                game,
                out,
                target=target,
                iterations=iterations,
                resume=resume,
                threads=threads,
                progress=show,
            )
    except KeyboardInterrupt:
        if checkpoint.exists():
            print("Stopped. Add --resume to the same command to go on.", file=sys.stderr)
        raise
    _draw(solution.curve, game, plot)

    last = solution.curve[-1]
    if as_json:
        found = {"exploitability": solution.exploitability, "value": solution.value}
        files = {"agent": str(out), "checkpoint": str(checkpoint), "plot": str(plot)}
        curve = [
            each._asdict() | {"exploitability": each.exploitability} for each in solution.curve
        ]
        say_json({"rules": game, **last._asdict(), **found, **files, "curve": curve})
        return
    say(
        f"{game}: exploitability {solution.exploitability:.3g} after {last.iterations:,} "
        f"iterations and {last.seconds:.1f} s.\n"
        f"At equilibrium the pone's margin is between {-last.as_dealer:+.6f} and "
        f"{last.as_pone:+.6f}.\n"
    )
    say(printable(f"Agent:       {out}"))
    say(printable(f"Convergence: {plot}"))
    say(printable(f"Checkpoint:  {checkpoint} (only --resume needs it)"))


def _draw(curve: Sequence[Point], game: str, path: Path) -> None:
    from matplotlib.figure import Figure

    from crib_agents.storage import drafted

    figure = Figure(figsize=(7, 4))
    figure.subplots_adjust(left=0.13, right=0.97, bottom=0.13, top=0.91)
    axes = figure.subplots()
    iterations = [point.iterations for point in curve]
    axes.plot(iterations, [point.exploitability for point in curve], marker="o")
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.set(xlabel="Iterations", ylabel="Exploitability, in points a deal")
    axes.set_title(f"Discounted CFR on {game}")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    axes.grid(alpha=0.3)
    with drafted(path) as draft:
        figure.savefig(draft, format="png", dpi=120)


def say_exploitability(agent: Agent, as_json: bool) -> None:
    """What `crib exploit` prints for an agent that is seated at a pegging game."""
    from crib_agents import exploitability
    from crib_env.errors import printable

    with progress_bar("asking the agent") as advance:
        found = exploitability(agent, progress=advance)
    if as_json:
        say_json({"agent": agent.name, "rules": agent.rules.name, **found.as_json()})
        return
    name = printable(agent.name)
    say(f"{name} at {agent.rules}: exploitability {found.exploitability:.6f} points a deal.")
    say(
        f"A best response makes {found.as_pone:+.6f} as the pone and {found.as_dealer:+.6f} as "
        "the dealer.\nThese are exact, and their mean is zero at an equilibrium."
    )
