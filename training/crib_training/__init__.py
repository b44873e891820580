"""Trainers, their settings and their runs. These need the `train` extra."""

import importlib
from typing import TYPE_CHECKING, Any

from crib_env.errors import needs_extra

if TYPE_CHECKING:
    from crib_training.best_response import exploit
    from crib_training.comparing import compare
    from crib_training.exporting import export
    from crib_training.gae import advantages
    from crib_training.mmd.settings import MMDSettings
    from crib_training.ppo.settings import PPOSettings
    from crib_training.run import train
    from crib_training.sb3_env import make_sb3_env
    from crib_training.selfplay.settings import SelfPlaySettings

__all__ = [
    "MMDSettings",
    "PPOSettings",
    "SelfPlaySettings",
    "advantages",
    "compare",
    "exploit",
    "export",
    "make_sb3_env",
    "train",
]

# Imported on first use: torch is slow to load, and fitting the expert's tables does without it.
_MODULES = {
    "MMDSettings": "mmd.settings",
    "advantages": "gae",
    "compare": "comparing",
    "PPOSettings": "ppo.settings",
    "SelfPlaySettings": "selfplay.settings",
    "exploit": "best_response",
    "export": "exporting",
    "make_sb3_env": "sb3_env",
    "train": "run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train", "training"):
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
