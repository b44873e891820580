"""Runs over several seeds, as one table and one figure, with intervals across the seeds."""

import dataclasses
import io
import json
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from crib_agents.storage import write_atomically
from crib_env.errors import CribError
from crib_env.rules import Rules
from crib_training.checkpoints import FREE_TO_CHANGE, Point, read_checkpoint
from crib_training.settings import share_done

REPORTS = ".html", ".png", ".svg", ".pdf"
_FIRST_RELEASE: dict[str, Any] = {"players": 2, "curve_opponent": "greedy"}  # which its runs lack
_MEASURING = "curve_steps", "curve_games"  # runs that differ only in these learn the same


class Estimate(NamedTuple):
    """A mean over seeds, with its 95% interval by Student's t. One seed has no interval."""

    steps: float
    mean: float
    ci95: tuple[float, float] | None
    by_seed: list[float]
    seconds: float
    cpu_seconds: float | None  # which the first release did not record


class Group(NamedTuple):
    """Runs that differ only in their seeds."""

    name: str
    seeds: list[int]
    finished: bool
    last: Estimate  # at the end; or if some are unfinished, at the last point that all have
    curve: list[Estimate]  # at the points that all have


class _Run(NamedTuple):
    folder: Path
    settings: dict[str, Any]
    finished: bool
    points: dict[float, Point]  # by steps


def score_name(rules: Rules) -> str:
    return "exploitability" if rules.pegging_only else "win_rate"


def _score_in_words(rules: Rules, opponent: str) -> str:
    if rules.pegging_only:
        return "exploitability, in points"
    return f"win rate against {opponent}"


def label_axes(axes: Axes, rules: Rules, opponent: str) -> None:
    axes.set_xlabel("steps")
    axes.set_ylabel(_score_in_words(rules, opponent), parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    if rules.pegging_only:
        axes.set_yscale("log", nonpositive="clip")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.axhline(1 / rules.sides, color="grey", linewidth=0.8)  # par
        axes.yaxis.set_major_formatter(PercentFormatter(1))


@dataclasses.dataclass(frozen=True)
class Comparison:
    rules: Rules
    opponent: str
    groups: list[Group]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Headings and rows, as text."""
        shown = "{:.4f}".format if self.rules.pegging_only else "{:.2%}".format
        score = _score_in_words(self.rules, self.opponent).removesuffix(", in points")
        rows = [
            [
                group.name + ("" if group.finished else " (unfinished)"),
                str(len(group.seeds)),
                f"{group.last.steps:,.0f}",
                f"{group.last.seconds / 60:.1f}",
                shown(group.last.mean),
                " to ".join(map(shown, group.last.ci95 or ())) or "needs two seeds",
            ]
            for group in self.groups
        ]
        return ["runs", "seeds", "steps", "minutes", score, "95% across seeds"], rows

    def figure(self) -> Figure:
        """Each group's mean curve, in a band that is its interval."""
        figure = Figure(figsize=(7, 4.5), layout="constrained")
        axes = figure.subplots()
        for group in self.groups:
            steps, means = [each.steps for each in group.curve], [each.mean for each in group.curve]
            axes.plot(steps, means, marker=".", label=group.name.replace("$", r"\$"))
        label_axes(axes, self.rules, self.opponent)
        axes.set_ylim(axes.get_ylim())  # one wide band must not squash the curves
        for group, line in zip(self.groups, axes.lines, strict=False):
            if bands := [(each.steps, *each.ci95) for each in group.curve if each.ci95]:
                axes.fill_between(*np.transpose(bands), color=line.get_color(), alpha=0.2, lw=0)
        axes.set_title(str(self.rules))
        axes.legend()
        return figure

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a new file: a page with the table and the figure, or the figure alone."""
        path, picture = Path(path), io.BytesIO()
        if (suffix := path.suffix.lower()) not in REPORTS:
            raise CribError(f"a report must end in {', '.join(REPORTS)}, which {path} does not.")
        if path.exists():
            raise CribError(f"{path} already exists. Choose another name, or remove it.")
        self.figure().savefig(picture, format="svg" if suffix == ".html" else suffix[1:], dpi=200)
        content = picture.getvalue()
        if suffix == ".html":
            source = Path(__file__).with_name("comparison.html").read_text("utf-8")
            (headings, rows), svg = self.table(), content[content.index(b"<svg") :].decode()
            page = jinja2.Template(source, autoescape=True)
            content = page.render(rules=self.rules, headings=headings, rows=rows, svg=svg).encode()
        write_atomically(path, content)

    def as_json(self) -> dict[str, Any]:
        groups = [
            group._asdict()
            | {"last": group.last._asdict(), "curve": [each._asdict() for each in group.curve]}
            for group in self.groups
        ]
        opponent = {} if self.rules.pegging_only else {"opponent": self.opponent}
        score = score_name(self.rules)
        return {"rules": self.rules.as_json(), "score": score, **opponent, "groups": groups}


def _read(folder: Path) -> _Run:
    saved = read_checkpoint(folder)
    if not saved.curve:
        raise CribError(f"the run in {folder} has no curve.")
    settings, end = {**_FIRST_RELEASE, **saved.settings}, saved.curve[-1]
    done = share_done(settings.get("steps"), settings.get("minutes"), end["steps"], end["seconds"])
    return _Run(folder, settings, done >= 1, {point["steps"]: point for point in saved.curve})


def _terms(run: _Run) -> tuple[Rules, str]:
    rules = Rules(*(run.settings[name] for name in ("rules", "target", "players")))
    return rules, run.settings["curve_opponent"].removeprefix("builtin:")


def _estimate(points: Sequence[Point], score: str) -> Estimate:
    def mean_of(name: str) -> float:
        return float(np.mean([point[name] for point in points]))

    scores, mean, ci95 = [point[score] for point in points], mean_of(score), None
    if (seeds := len(points)) > 1:
        error = np.std(scores, ddof=1) / math.sqrt(seeds)
        reach = float(scipy.special.stdtrit(seeds - 1, 0.975) * error)
        ci95 = max(mean - reach, 0), min(mean + reach, 1 if score == "win_rate" else math.inf)
    cpu = mean_of("cpu_seconds") if all("cpu_seconds" in point for point in points) else None
    return Estimate(mean_of("steps"), mean, ci95, scores, mean_of("seconds"), cpu)


def _group(name: str, runs: list[_Run], score: str) -> Group:
    seeds = [run.settings["seed"] for run in runs]
    folders = ", ".join(str(run.folder) for run in runs)
    if len(set(seeds)) < len(seeds):
        raise CribError(f"two of {folders} have one seed, and would count as two trials.")
    if not (shared := sorted(set.intersection(*(set(run.points) for run in runs)))):
        raise CribError(f"the curves of {folders} have no point in common.")
    curve = [_estimate([run.points[steps] for run in runs], score) for steps in shared]
    ends = [run.points[max(run.points)] for run in runs]
    finished = all(run.finished for run in runs)
    return Group(name, seeds, finished, _estimate(ends, score) if finished else curve[-1], curve)


def _name(recipe: dict[str, Any], recipes: list[dict[str, Any]]) -> str:
    """The method, and the settings in which it differs from others of that method."""
    peers = [other for other in recipes if other["method"] == recipe["method"]]
    differences = [
        f"{name}={value}"
        for name, value in recipe.items()
        if value is not None and any(other.get(name) != value for other in peers)
    ]
    return " ".join([recipe["method"], *differences])


def compare(runs: Iterable[str | os.PathLike[str]]) -> Comparison:
    """Group run folders by all their settings but the seed, and average each group's curves."""
    if isinstance(runs, str | os.PathLike) or not (found := [_read(Path(run)) for run in runs]):
        raise CribError("give a list of run folders to compare.")
    rules, opponent = terms = _terms(found[0])
    for run in found:
        if (other := _terms(run)) != terms:
            raise CribError(
                f"{found[0].folder} was measured under {rules} against {opponent}, but "
                f"{run.folder} under {other[0]} against {other[1]}. Compare like with like."
            )
    by_recipe: dict[str, list[_Run]] = {}
    for run in found:
        left_out = "seed", *FREE_TO_CHANGE, *_MEASURING
        recipe = {name: value for name, value in run.settings.items() if name not in left_out}
        by_recipe.setdefault(json.dumps(recipe, sort_keys=True), []).append(run)
    recipes = list(map(json.loads, by_recipe))
    groups = [
        _group(_name(recipe, recipes), own, score_name(rules))
        for recipe, own in zip(recipes, by_recipe.values(), strict=True)
    ]
    return Comparison(rules, opponent, groups)
