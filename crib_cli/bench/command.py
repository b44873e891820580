"""The command that measures speed."""

from typing import Annotated

from typer import Argument, Option

from crib_cli.common import AsJson, progress_bar, say_json, say_table

SECTIONS = "engine, players, agents, exact, pegging-4 (minutes), training or start; all by default."


def bench(
    sections: Annotated[list[str] | None, Argument(help=SECTIONS)] = None,
    seconds: Annotated[float, Option(min=0.001, max=60, help="To spend on each rate.")] = 1.5,
    as_json: AsJson = False,
) -> None:
    """Measure speed, beside OpenSpiel and PettingZoo. Run it on an idle machine."""
    import warnings

    from crib_cli.bench import agents, engine, exact, start, timing
    from crib_env.errors import CribError, needs_extra, one_of

    def training(seconds: float) -> list[timing.Figure]:
        with needs_extra("train", "training"):
            from crib_cli.bench.training import training

        return training(seconds)

    known = {
        "engine": engine.engine,
        "players": engine.more_players,
        "agents": agents.agents,
        "exact": exact.exact,
        "pegging-4": exact.four_cards,
        "training": training,
        "start": start.start,
    }
    for name in sections or []:
        one_of("section", name, known)
    figures = []
    with progress_bar("measuring") as advance:
        for place, name in enumerate(sections or known):
            advance(place / len(sections or known), name)
            try:
                figures += known[name](seconds)
            except CribError as error:
                if sections:
                    raise
                warnings.warn(f"left out: {error}", stacklevel=1)
    if as_json:
        say_json({figure.name: figure._asdict() for figure in figures})
        return
    rows = [
        [
            name,
            f"{value:,.0f}" if value >= 100 else f"{value:.3g}",
            unit,
            f"{ratio:.1f}x {beside}" if ratio else "",
        ]
        for name, value, unit, ratio, beside in figures
    ]
    say_table(["", "", "", "ratio"], rows)
