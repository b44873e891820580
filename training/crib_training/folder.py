"""A run's folder: which one, who may write in it, and the files that describe the run."""

import contextlib
import importlib.metadata
import itertools
import json
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock
import tomli_w

from crib_agents.agent_files import save_agent
from crib_agents.neural.module_agent import ModuleAgent
from crib_agents.storage import AGENT_FILE, DRAFT_SUFFIX, ONNX_FILE, drafted, write_atomically
from crib_env.agent import Agent
from crib_env.errors import CribError
from crib_training.checkpoints import CHECKPOINT, Checkpoint, write_checkpoint
from crib_training.exporting import export
from crib_training.settings import Settings
from crib_training.workers import Workers, on_leader

_LIBRARIES = "crib-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib"


def default_folder(method: str, resume: bool) -> Path:
    """The first free of runs/METHOD-1, -2 and so on; or to resume, the last written of them."""

    def choose() -> Path:
        if not resume:
            folders = (Path("runs", f"{method}-{number}") for number in itertools.count(1))
            return next(folder for folder in folders if not folder.exists())
        if found := list(Path("runs").glob(f"{method}-*/{CHECKPOINT}")):
            return max(found, key=lambda path: path.stat().st_mtime).parent
        raise CribError(f"there is no {method} run in runs/ to resume. Name its folder with --out.")

    return on_leader(choose)


@contextlib.contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Hold the folder against other runs. A new run gets it only if nothing in it can be lost."""

    def check_empty() -> None:
        # The lock and a draft are all that a run killed at its very start leaves.
        ours = {folder / "lock", *folder.glob(f"{CHECKPOINT}*{DRAFT_SUFFIX}")}
        if not resume and set(folder.iterdir()) - ours:
            raise CribError(
                f"{folder} is not empty. Choose another folder, or go on with --resume."
            )

    if resume and not (folder / CHECKPOINT).is_file():
        raise CribError(f"{folder} holds no checkpoint to resume from.")
    folder.mkdir(parents=True, exist_ok=True)
    check_empty()
    try:
        lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise CribError(f"another run is using {folder}.") from None
    with lock:
        check_empty()  # again, since another run may have come and gone
        for name in CHECKPOINT, AGENT_FILE, ONNX_FILE:
            for draft in folder.glob(f"{name}*{DRAFT_SUFFIX}"):
                draft.unlink()
        yield


def agent_path(folder: Path, agent: Agent) -> Path:
    """A user's own network is saved as ONNX, which plays without its code."""
    return folder / (ONNX_FILE if isinstance(agent, ModuleAgent) else AGENT_FILE)


def save(folder: Path, checkpoint: Checkpoint, agent: Agent) -> None:
    write_checkpoint(folder, checkpoint)
    path = agent_path(folder, agent)
    if isinstance(agent, ModuleAgent):
        export(agent.module, path, rules=agent.rules, features=agent.features)
    else:
        recipe = {"settings": checkpoint.settings, "position": checkpoint.position._asdict()}
        save_agent(path, agent, recipe)


def keep(folder: Path, steps: int, agent: Agent) -> None:
    """Copy what was last saved into a folder that plays and resumes as the run's own does."""
    kept = folder / "kept" / str(steps)
    kept.mkdir(parents=True, exist_ok=True)
    for path in folder / CHECKPOINT, agent_path(folder, agent):
        with drafted(kept / path.name) as draft:
            shutil.copyfile(path, draft)


def describe(folder: Path, settings: Settings, workers: Workers) -> None:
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
