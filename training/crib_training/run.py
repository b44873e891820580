"""A training run: its folder, its checkpoints, and the loop that drives any method."""

import contextlib
import importlib.metadata
import itertools
import json
import math
import os
import platform
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import tomli_w

from crib_agents.agent_files import save_agent
from crib_agents.arena.match import match
from crib_agents.loading import may_run_code
from crib_agents.storage import AGENT_FILE, read_arrays, write_arrays, write_atomically
from crib_env.engine.jit import Array
from crib_env.errors import BadFile, CribError, plain_interrupts
from crib_training.curves import Curves, Point
from crib_training.learner import Learner
from crib_training.settings import Settings, State, make_settings, settings_class
from crib_training.workers import Workers

CHECKPOINT = "checkpoint.safetensors"
_LIBRARIES = "crib-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib"
_FREE_TO_CHANGE = "checkpoint_seconds", "device"
_PROBE_SEEDS = 1 << 40  # far from the seeds that people give a match


class Progress(NamedTuple):
    done: float  # from 0 to 1
    steps: int
    seconds: float
    latest: Point | None  # the last short match against greedy


class Position(NamedTuple):
    """How far a run has come."""

    rounds: int = 0
    steps: int = 0
    seconds: float = 0.0


def _migrated(folder: Path) -> tuple[dict[str, Any], State]:
    if not (folder / CHECKPOINT).is_file():
        raise BadFile(f"{folder} holds no checkpoint to resume from.")
    header, state = read_arrays(folder / CHECKPOINT, "checkpoint")
    kind = settings_class(header["settings"]["method"])
    for version in range(header.get("method_version", 1), kind.version):
        header["settings"], state = kind.migrate(version, header["settings"], state)
    return header, state


def saved_settings(folder: Path) -> dict[str, Any]:
    return dict(_migrated(folder)[0]["settings"])


def settings_to_resume(folder: Path) -> dict[str, Any]:
    """Those of the checkpoint, less any agent that is code, which the user must name again."""

    def is_safe(value: Any) -> bool:
        return not any(
            may_run_code(str(each)) for each in (value if isinstance(value, list) else [value])
        )

    return {name: value for name, value in saved_settings(folder).items() if is_safe(value)}


def default_folder(method: str, resume: bool) -> Path:
    """The first free of runs/METHOD-1, -2 and so on; or to resume, the last written of them."""
    if not resume:
        folders = (Path("runs", f"{method}-{number}") for number in itertools.count(1))
        return next(folder for folder in folders if not folder.exists())
    if not (found := list(Path("runs").glob(f"{method}-*/{CHECKPOINT}"))):
        raise CribError(f"there is no {method} run in runs/ to resume. Name its folder with --out.")
    return max(found, key=lambda path: path.stat().st_mtime).parent


@contextlib.contextmanager
def _claimed(folder: Path, resume: bool) -> Iterator[None]:
    ours = {"lock", f"{CHECKPOINT}.partial"}  # all that a run killed at its very start leaves
    if not resume and folder.exists() and {each.name for each in folder.iterdir()} - ours:
        raise CribError(f"{folder} is not empty. Choose another folder, or go on with --resume.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / "lock", blocking=False):
            yield
    except filelock.Timeout:
        raise CribError(f"another run is using {folder}.") from None


def _read_checkpoint(
    folder: Path, settings: Settings
) -> tuple[Position, list[Point], dict[str, Array]]:
    saved = make_settings(settings.method, saved_settings(folder)).model_dump()
    differences = [
        f"{name} = {saved[name]!r}, not {value!r}"
        for name, value in settings.model_dump(exclude=set(_FREE_TO_CHANGE)).items()
        if saved[name] != value
    ]
    if differences:
        raise CribError(f"the checkpoint in {folder} has {'; '.join(differences)}. Give the same.")
    header, state = _migrated(folder)
    return Position(**header["position"]), [Point(*point) for point in header["curve"]], state


def _save(
    folder: Path, settings: Settings, at: Position, curve: list[Point], learner: Learner
) -> None:
    state = learner.state()
    if not all(np.isfinite(array).all() for array in state.values()):
        raise _diverged(folder, at)
    header = {"settings": settings.model_dump(), "position": at._asdict()}
    whole = {**header, "curve": curve, "method_version": settings.version}
    write_arrays(folder / CHECKPOINT, "checkpoint", whole, state)
    save_agent(folder / AGENT_FILE, learner.agent(), header)


def _diverged(folder: Path, at: Position) -> CribError:
    return CribError(
        f"the loss stopped being finite after {at.steps:,} steps; try a lower learning_rate. "
        f"The last good checkpoint is in {folder}."
    )


def _describe(folder: Path, settings: Settings, workers: Workers) -> None:
    text = tomli_w.dumps(settings.model_dump(exclude_none=True))
    write_atomically(folder / "settings.toml", text.encode())
    facts = {
        "seed": settings.seed,
        "processes": workers.processes,
        "threads": workers.threads,
        "versions": {"python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in _LIBRARIES},
    }
    write_atomically(folder / "run.json", json.dumps(facts, indent=2).encode())


def train(
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Path:
    """Train in the folder `out`, and give the path of the agent file.

    Under torchrun, only the first process reads and writes files.
    """
    folder = Path(out)
    with plain_interrupts(), contextlib.ExitStack() as stack:
        workers = stack.enter_context(Workers(settings.threads, settings.device))
        leads = workers.rank == 0
        at, curve, state = Position(), list[Point](), dict[str, Array]()
        if leads and resume:
            at, curve, state = _read_checkpoint(folder, settings)
        at, state = workers.from_leader((at, state))
        learner = stack.enter_context(contextlib.closing(settings.learner(workers, state or None)))
        if leads:
            stack.enter_context(_claimed(folder, resume))
        if state:
            learner.restore(state)
        if leads:
            _save(folder, settings, at, curve, learner)
            _describe(folder, settings, workers)
            curves = stack.enter_context(contextlib.closing(Curves(folder, curve)))

        clock, saved = time.perf_counter() - at.seconds, at
        while (done := settings.share_done(at.steps, at.seconds)) < 1:
            steps, metrics = learner.learn(at.rounds, done)
            if not math.isfinite(loss := metrics["loss"]):
                raise _diverged(folder, at)
            if at.rounds == 0:
                clock = time.perf_counter()  # compiling is not training
            at = Position(
                at.rounds + 1, at.steps + steps, workers.from_leader(time.perf_counter() - clock)
            )
            if not leads:
                continue
            done, waited = settings.share_done(at.steps, at.seconds), at.seconds - saved.seconds
            overdue = (
                done - settings.share_done(saved.steps, saved.seconds) >= 1 / 200 or waited > 300
            )
            if done >= 1 or (waited >= settings.checkpoint_seconds and overdue):
                games = min(max(int(50 * waited), 128), 10_000)  # about 2% of the time
                seed = _PROBE_SEEDS + at.rounds
                result = match(learner.agent(), "greedy", games, seed, rules=settings.game_rules)
                if result.interrupted:
                    raise KeyboardInterrupt
                curves.add(
                    Point(at.steps, at.seconds, loss, result.games, result.win_rate, *result.ci95)
                )
                _save(folder, settings, at, curve, learner)
                saved = at
            if progress:
                progress(Progress(min(done, 1), at.steps, at.seconds, curve[-1] if curve else None))
    return folder / AGENT_FILE
