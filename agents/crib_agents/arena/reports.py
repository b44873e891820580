"""Results as CSV, and as one self-contained HTML page."""

import base64
import csv
import importlib.resources
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from crib_agents.arena.result import MatchResult
from crib_agents.arena.stats import Interval
from crib_agents.arena.tournament import Tournament
from crib_env.errors import printable


def _columns(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        names = ("low", "high") if len(value) == 2 else ("lost", "split", "won")
        value = dict(zip(names, value, strict=True))
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _columns(f"{prefix}_{key}".lstrip("_"), inner)
    elif isinstance(value, str):  # a spreadsheet would run a name that begins like a formula
        yield prefix, "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
    else:
        yield prefix, value


def _as_tournament(results: Tournament | MatchResult) -> Tournament:
    if isinstance(results, Tournament):
        return results
    return Tournament([], [results], results.interrupted)


def as_csv(results: Tournament | MatchResult) -> str:
    """A row for each match, with the JSON's keys flattened."""
    matches = _as_tournament(results).matches
    first = {"a_name": "", "b_name": ""}
    rows = [first | dict(_columns("", each.as_json())) for each in matches]
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _plot(rows: Sequence[tuple[str, float, Interval]], label: str, even: float) -> str:
    """Estimates with their intervals, as a data address."""
    figure = Figure(figsize=(8, 1 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(even, color="#999", linewidth=0.8)
    for place, (_, estimate, interval) in enumerate(rows):
        axes.plot(interval, [place, place], color="#1c6642", linewidth=2)
        axes.plot(estimate, place, "o", color="#1c6642", markersize=4)
    axes.set_yticks(
        range(len(rows)), [printable(name)[-48:] for name, *_ in rows], parse_math=False
    )
    axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    # Text stays text, so the warnings of missing glyphs do not concern the reader's browser.
    with warnings.catch_warnings(action="ignore"), matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def as_html(results: Tournament | MatchResult) -> str:
    whole = _as_tournament(results)
    rates = [
        (f"{m.a.name} against {m.b.name}", 100 * m.win_rate, (100 * m.ci95[0], 100 * m.ci95[1]))
        for m in whole.matches
    ]
    ratings = [(rating.name, rating.elo, rating.ci95) for rating in whole.ratings]
    template = importlib.resources.files(__package__).joinpath("report.html").read_text("utf-8")
    page: jinja2.Template = jinja2.Template(template, autoescape=True, trim_blocks=True)
    return page.render(
        tournament=whole,
        ratings_plot=ratings and _plot(ratings, "Elo, with greedy at 0", 0),
        rates_plot=_plot(rates, "win rate (%)", 50),
    )
