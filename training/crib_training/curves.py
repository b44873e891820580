"""The learning curve, for TensorBoard as it grows and as a picture at the end."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from torch.utils.tensorboard import SummaryWriter


class Point(NamedTuple):
    """A short match against greedy, at one moment of a run."""

    steps: int
    seconds: float
    loss: float
    games: int
    win_rate: float
    low: float
    high: float


class Curves:
    def __init__(self, folder: Path, points: list[Point]) -> None:
        self.folder, self.points = folder, points
        resumed_at = points[-1].steps + 1 if points else None
        self.writer = SummaryWriter(str(folder / "tensorboard"), purge_step=resumed_at)

    def add(self, point: Point) -> None:
        self.points.append(point)
        self.writer.add_scalar("win_rate_against_greedy", point.win_rate, point.steps)
        self.writer.add_scalar("loss", point.loss, point.steps)
        self.writer.add_scalar("seconds", point.seconds, point.steps)
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()
        if not self.points:
            return
        steps, *_, win_rate, low, high = np.array(self.points).T
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        axes.fill_between(steps, low, high, alpha=0.2, linewidth=0)
        axes.plot(steps, win_rate, marker=".")
        axes.axhline(0.5, color="grey", linewidth=0.8)
        axes.set(xlabel="steps", ylabel="win rate against greedy, with its 95% interval")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.savefig(self.folder / "curve.png", dpi=120)
