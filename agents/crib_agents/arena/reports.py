"""Results as CSV, and as one self-contained HTML page."""

import csv
import importlib.resources
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jinja2

from crib_agents.arena import summaries
from crib_agents.arena.measures import describe
from crib_agents.arena.ratings import UNITS
from crib_agents.arena.result import MatchResult
from crib_agents.arena.stats import Interval
from crib_agents.arena.tournament import Tournament
from crib_env.errors import printable

# The names of a tuple's columns, by its length: an interval, pairs of games, and sets of three.
_PARTS = {2: ("low", "high"), 3: ("lost", "split", "won"), 4: ("0", "1", "2", "3")}


def _columns(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        value = dict(zip(_PARTS[len(value)], value, strict=True))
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
    """A row for each match, with the JSON's keys flattened. A review does not fit in a row."""
    rows = []
    for each in _as_tournament(results).matches:
        figures = {key: value for key, value in each.as_json().items() if key != "review"}
        rows.append({"a_name": "", "b_name": ""} | dict(_columns("", figures)))
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


class Mark(NamedTuple):
    """An estimate and its interval, as percentages of the way along an axis."""

    at: float
    low: float
    high: float


def place_marks(
    estimates: Sequence[tuple[float, Interval]], par: float
) -> tuple[list[Mark], float]:
    """Marks, and where par is. Stragglers are left off the scale, so as not to squash the rest."""
    shown = sorted([*estimates, (par, (par, par))], reverse=True)
    for count in range(2, len(shown)):
        (_, (_, top)), (_, (bottom, _)), (_, (_, next_top)) = (
            shown[0],
            *shown[count - 1 : count + 1],
        )
        if next_top < par and 0 < 2 * (top - bottom) < bottom - next_top:
            shown = shown[:count]
            break
    left, right = min(low for _, (low, _) in shown), max(high for _, (_, high) in shown)

    def along(value: float) -> float:
        return 4 + 92 * (value - left) / (right - left)

    return [Mark(along(value), *map(along, span)) for value, span in estimates], along(par)


def as_html(results: Tournament | MatchResult) -> str:
    whole = _as_tournament(results)
    first = whole.matches[0]
    if whole.ratings:
        verdict = summaries.tournament_verdict(whole)
        marks, par = place_marks([(each.value, each.ci95) for each in whole.ratings], 0)
    else:
        verdict = summaries.match_verdict(first)
        marks, par = place_marks([(first.score, first.score_ci95)], first.par)
    template = importlib.resources.files(__package__).joinpath("report.html").read_text("utf-8")
    page: jinja2.Template = jinja2.Template(
        template,
        autoescape=True,
        trim_blocks=True,
        finalize=lambda text: printable(text) if type(text) is str else text,
    )
    return page.render(
        tournament=whole,
        first=first,
        verdict=verdict,
        marks=marks,
        par=par,
        unit=UNITS[first.measure],
        summaries=summaries,
        describe=describe,
    )
