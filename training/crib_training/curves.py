"""A run's learning curve: where its points fall, how they are measured, and its files."""

import csv
import io
import math
from pathlib import Path

from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from crib_agents import exploitability, match
from crib_agents.storage import drafted, write_atomically
from crib_env.agent import Agent
from crib_training.checkpoints import Point, Position
from crib_training.comparing import label_axes, score_name
from crib_training.settings import Settings

_CURVE_SEEDS = 1 << 40  # far from the seeds that people give a match
_FIRST_TIMED_ROUND = 16  # before it, measuring would take longer than training


def is_point(settings: Settings, before: Position, at: Position) -> bool:
    """Whether the round from `before` to `at` ends on a point of the curve.

    Points depend on steps and never on the clock, so runs with other seeds have the same ones.
    """
    if settings.curve_steps is not None:
        spacing = settings.curve_steps
        return spacing > 0 and at.steps // spacing > before.steps // spacing
    if settings.rules == "pegging-4":  # a point takes minutes
        return False
    if settings.steps:
        return 10 * at.steps // settings.steps > 10 * before.steps // settings.steps
    # The length of a timed run is not known, so it gets two points to each doubling.
    return at.rounds >= _FIRST_TIMED_ROUND and (
        int(2 * math.log2(at.rounds)) > int(2 * math.log2(before.rounds))
    )


def score(settings: Settings, agent: Agent, opponent: Agent) -> Point:
    """Exact exploitability in a pegging game, and otherwise a match that trains nothing."""
    rules = settings.game_rules
    if rules.pegging_only:
        found = exploitability(agent, rules, threads=settings.threads or None)
        seats = {"as_pone": found.as_pone, "as_dealer": found.as_dealer}
        return {"exploitability": found.exploitability, **seats}
    result = match(agent, opponent, settings.curve_games, _CURVE_SEEDS + settings.seed, rules=rules)
    if result.interrupted:
        raise KeyboardInterrupt
    low, high = result.score_ci95
    return {"win_rate": result.score, "low": low, "high": high, "games": result.games}


class Curves:
    """Writes the points to TensorBoard and `curve.csv` as they come, and draws them at the end."""

    def __init__(self, folder: Path, settings: Settings, points: list[Point]) -> None:
        self.folder, self.settings, self.points = folder, settings, points
        # Hides what a killed run wrote after its last checkpoint.
        resumed_at = int(points[-1]["steps"]) + 1 if points else 0
        self.writer = SummaryWriter(str(folder / "tensorboard"), purge_step=resumed_at)

    def add(self, point: Point) -> None:
        self.points.append(point)
        for name in point.keys() - {"steps"}:
            self.writer.add_scalar(name, point[name], point["steps"])
        self.writer.flush()
        columns = dict.fromkeys(name for each in self.points for name in each)
        table = csv.DictWriter(text := io.StringIO(), list(columns))
        table.writeheader()
        table.writerows(self.points)
        write_atomically(self.folder / "curve.csv", text.getvalue().encode())

    def close(self) -> None:
        self.writer.close()
        if not self.points:
            return

        def column(name: str) -> list[float]:
            return [point[name] for point in self.points]

        rules, figure = self.settings.game_rules, Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        axes.plot(column("steps"), column(score_name(rules)), marker=".")
        if not rules.pegging_only:
            axes.fill_between(column("steps"), column("low"), column("high"), alpha=0.2, lw=0)
        label_axes(axes, rules, self.settings.in_full()["curve_opponent"])
        with drafted(self.folder / "curve.png") as draft:
            figure.savefig(draft, format="png", dpi=120)
