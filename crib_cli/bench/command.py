"""The command that measures speed."""

from typing import Annotated

from typer import Argument, Option

from crib_cli.common import AsJson, progress_bar, say_json, say_table


def bench(
    sections: Annotated[
        list[str] | None, Argument(help="engine, agents, training or start; all by default.")
    ] = None,
    seconds: Annotated[float, Option(min=0.001, max=60, help="To spend on each figure.")] = 1.5,
    as_json: AsJson = False,
) -> None:
    """Measure speed, beside OpenSpiel and PettingZoo. Run it on an idle machine."""
    import warnings

    from crib_cli.bench import playing as speed
    from crib_env.errors import CribError, needs_extra, one_of

    def training(seconds: float) -> "list[speed.Figure]":
        with needs_extra("train", "training"):
            from crib_cli.bench.training import training

        return training(seconds)

    known = {
        "engine": speed.engine,
        "agents": speed.agents,
        "training": training,
        "start": speed.start,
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
