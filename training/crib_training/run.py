"""The loop that drives any method: rounds of learning, with checkpoints and a curve between."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crib_agents.loading import load
from crib_env.agent import Agent
from crib_env.errors import CribError, plain_interrupts
from crib_training.checkpoints import Checkpoint, Point, Position, checkpoint_to_resume
from crib_training.curves import Curves, is_point, score
from crib_training.folder import agent_path, claimed, describe, keep, save
from crib_training.learner import Learner
from crib_training.settings import Settings, State
from crib_training.workers import Workers, on_leader

type Callback = Callable[[Point, Agent], Mapping[str, float] | None]
# A long run saves only so many times, but never leaves more than so many seconds unsaved.
_MOST_CHECKPOINTS, _LONGEST_WAIT = 200, 300


class Progress(NamedTuple):
    done: float  # from 0 to 1
    steps: int
    seconds: float
    latest: Point | None  # of the curve


def train(
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    callback: Callback | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Path:
    """Train in the folder `out`, and give the path of the agent file.

    `callback(metrics, agent)` is called at each point of the curve, with that point's numbers by
    name and a copy of the agent. Any numbers that it returns in a dict join the point.
    `progress` is called after every round. Under torchrun, only the first process calls them,
    and only it reads and writes the folder.
    """
    if callback and settings.curve_steps == 0:
        raise CribError("a callback runs at the points of the curve, and curve_steps = 0 has none.")
    folder = Path(out)
    with plain_interrupts(), contextlib.ExitStack() as stack:
        workers = stack.enter_context(Workers(settings.threads, settings.device))
        if resume:  # nobody else may move the checkpoint on once it has been read
            on_leader(lambda: stack.enter_context(claimed(folder, resume)))
        saved = on_leader(lambda: checkpoint_to_resume(folder, settings)) if resume else None
        learner = settings.learner(workers, saved.state if saved else None)
        stack.callback(learner.close)
        if saved:
            _check_agents(learner.depends_on, saved)
            learner.restore(saved.state)
        at = saved.position if saved else Position()

        log = _Log(settings, learner, folder, saved, callback)
        on_leader(lambda: log.begin(stack, workers))
        while (done := settings.share_done(at.steps, at.seconds)) < 1:
            before, (at, metrics) = at, _round(learner, at, done)
            if not math.isfinite(metrics["loss"]):
                raise _diverged(folder, before)
            if workers.rank == 0:
                log.after_round(before, at, metrics)
                if progress:
                    done = min(settings.share_done(at.steps, at.seconds), 1)
                    progress(Progress(done, at.steps, at.seconds, log.latest))
        return agent_path(folder, learner.agent())


def _round(learner: Learner, at: Position, done: float) -> tuple[Position, dict[str, float]]:
    began = time.perf_counter(), time.process_time()
    steps, metrics = learner.learn(at.rounds, done)
    # All processes go by one clock, so that they stop together.
    wall, cpu = on_leader(lambda: (time.perf_counter() - began[0], time.process_time() - began[1]))
    if at.rounds == 0:
        wall = cpu = 0.0  # it compiles, which is not training
    after = Position(at.rounds + 1, at.steps + steps, at.seconds + wall, at.cpu_seconds + cpu)
    return after, metrics


def _check_agents(agents: Iterable[Agent], saved: Checkpoint) -> None:
    for agent in agents:
        if saved.fingerprints.get(agent.name, agent.fingerprint) != agent.fingerprint:
            raise CribError(
                f"{agent.name} is no longer the agent that this run has trained with. "
                "Put that one back, or begin a new run."
            )


def _diverged(folder: Path, at: Position) -> CribError:
    return CribError(
        f"the loss stopped being finite after {at.steps:,} steps; try a lower learning_rate. "
        f"The last good checkpoint is in {folder}."
    )


class _Log:
    """The first process's work between rounds: the curve and the checkpoints."""

    def __init__(
        self,
        settings: Settings,
        learner: Learner,
        folder: Path,
        saved: Checkpoint | None,
        callback: Callback | None,
    ) -> None:
        self.settings, self.learner, self.folder = settings, learner, folder
        self.resumed, self.callback = saved, callback
        self.saved_at = saved.position if saved else Position()
        self.points = saved.curve if saved else []

    @property
    def latest(self) -> Point | None:
        return self.points[-1] if self.points else None

    def begin(self, stack: contextlib.ExitStack, workers: Workers) -> None:
        settings = self.settings
        plays = settings.curve_steps != 0 and not settings.game_rules.pegging_only
        opponent = settings.curve_opponent if plays else "builtin:greedy"  # which is never asked
        self.opponent = stack.enter_context(load(opponent, settings.game_rules))
        if self.resumed:
            _check_agents([self.opponent], self.resumed)
        else:
            stack.enter_context(claimed(self.folder, resume=False))
        self.save(self.saved_at)
        describe(self.folder, settings, workers)
        self.curves = Curves(self.folder, settings, self.points)
        stack.callback(self.curves.close)
        if not self.points and settings.curve_steps != 0:
            self.add_point(self.saved_at, {})

    def after_round(self, before: Position, at: Position, metrics: dict[str, float]) -> None:
        settings, saved_at = self.settings, self.saved_at
        done = settings.share_done(at.steps, at.seconds)
        gained = done - settings.share_done(saved_at.steps, saved_at.seconds)
        waited = at.seconds - saved_at.seconds
        overdue = gained >= 1 / _MOST_CHECKPOINTS or waited > _LONGEST_WAIT
        if is_point(settings, before, at) or (done >= 1 and settings.curve_steps != 0):
            self.add_point(at, metrics)
        elif done >= 1 or (waited >= settings.checkpoint_seconds and overdue):
            self.save(at)

    def add_point(self, at: Position, metrics: dict[str, float]) -> None:
        self.finite_state(at)  # or else the agent would be blamed for its moves
        agent = self.learner.agent()
        point = {**at._asdict(), **score(self.settings, agent, self.opponent), **metrics}
        if self.callback and isinstance(more := self.callback(dict(point), agent), Mapping):
            point |= {name: float(value) for name, value in more.items() if name not in point}
        self.curves.add(point)
        self.save(at)
        if self.settings.keep_checkpoints:
            keep(self.folder, at.steps, agent)

    def finite_state(self, at: Position) -> State:
        state = self.learner.state()
        if not all(np.isfinite(array).all() for array in state.values()):
            raise _diverged(self.folder, at)
        return state

    def save(self, at: Position) -> None:
        settings, agents = self.settings, [*self.learner.depends_on, self.opponent]
        fingerprints = {agent.name: agent.fingerprint for agent in agents}
        checkpoint = Checkpoint(
            settings.in_full(),
            settings.version,
            at,
            self.points,
            fingerprints,
            self.finite_state(at),
        )
        save(self.folder, checkpoint, self.learner.agent())
        self.saved_at = at
