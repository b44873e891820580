"""Checkpoints: what they hold, how older ones are read, and which runs may resume from them."""

from pathlib import Path
from typing import Any, NamedTuple

from crib_agents.loading import may_run_code
from crib_agents.storage import Contents, migrated, read_arrays, write_arrays
from crib_env.errors import BadFile, CribError
from crib_training.settings import Settings, State, settings_class

CHECKPOINT = "checkpoint.safetensors"
FREE_TO_CHANGE = "checkpoint_seconds", "device", "keep_checkpoints"  # no result depends on them

type Point = dict[str, float]  # of the curve: a position, its score and its metrics, by name


class Position(NamedTuple):
    """How far a run has come. Compiling, measuring and saving are left out of the times."""

    rounds: int = 0
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # of the first process, over all its threads


class Checkpoint(NamedTuple):
    settings: dict[str, Any]
    method_version: int  # see `Settings.migrate`
    position: Position
    curve: list[Point]
    fingerprints: dict[str, str | None]  # of the frozen agents that the run trains with, by name
    state: State


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    header = checkpoint._asdict() | {"position": checkpoint.position._asdict()}
    state = header.pop("state")
    write_arrays(folder / CHECKPOINT, "checkpoint", header, state)


def _from_version_1(contents: Contents) -> Contents:
    columns = "steps", "seconds", "loss", "games", "win_rate", "low", "high"
    curve = [dict(zip(columns, point, strict=True)) for point in contents.header["curve"]]
    added = {"curve": curve, "method_version": 1, "fingerprints": {}}
    return Contents(contents.header | added, contents.arrays)


def read_checkpoint(folder: Path) -> Checkpoint:
    """With the settings and arrays as its method wrote them."""
    path = folder / CHECKPOINT
    if not path.is_file():
        raise BadFile(f"{folder} is no run folder: it holds no checkpoint.")
    contents = read_arrays(path, "checkpoint")
    try:
        header, state = migrated(contents, {1: _from_version_1})
        return Checkpoint(
            {**header["settings"], "method": str(header["settings"]["method"])},
            int(header["method_version"]),
            Position(**header["position"]),
            [dict(point) for point in header["curve"]],
            dict(header["fingerprints"]),
            state,
        )
    except (KeyError, TypeError, ValueError) as error:
        raise BadFile(f"{path} does not describe a run: {error!r}.") from None


def _up_to_date(folder: Path, saved: Checkpoint, kind: type[Settings]) -> Checkpoint:
    if saved.method_version > kind.version:
        raise BadFile(f"the run in {folder} is from a later version. Upgrade crib-env.")
    values, state = saved.settings, saved.state
    for version in range(saved.method_version, kind.version):
        values, state = kind.migrate(version, values, state)
    return saved._replace(settings=values, state=state, method_version=kind.version)


def saved_settings(folder: Path) -> dict[str, Any]:
    saved = read_checkpoint(folder)
    return _up_to_date(folder, saved, settings_class(saved.settings["method"])).settings


def settings_to_resume(folder: Path) -> dict[str, Any]:
    """Those of the checkpoint, less any that names code, which the user must give again."""

    def names_code(name: str, value: Any) -> bool:
        if name in FREE_TO_CHANGE:  # a device such as cuda:1 only looks like code
            return False
        values = value if isinstance(value, list) else [value]
        return name == "network" or any(may_run_code(str(each)) for each in values)

    saved = saved_settings(folder)
    return {name: value for name, value in saved.items() if not names_code(name, value)}


def _plain(value: Any) -> Any:
    """`greedy` may have to become `builtin:greedy`, once a run folder has taken its name."""
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.removeprefix("builtin:") if isinstance(value, str) else value


def checkpoint_to_resume(folder: Path, settings: Settings) -> Checkpoint:
    """The folder's checkpoint, if it is of a run with these settings."""
    saved = read_checkpoint(folder)
    if (method := saved.settings["method"]) != settings.method:
        raise CribError(f"the run in {folder} is for {method!r}, not for {settings.method!r}.")
    saved = _up_to_date(folder, saved, type(settings))
    before = type(settings)(**saved.settings).in_full()
    differences = [
        f"{name} = {before[name]!r}, not {value!r}"
        for name, value in settings.in_full().items()
        if _plain(before[name]) != _plain(value) and name not in FREE_TO_CHANGE
    ]
    if differences:
        raise CribError(f"the checkpoint in {folder} has {'; '.join(differences)}. Give the same.")
    return saved
