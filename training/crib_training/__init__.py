"""Trainers, their settings and their runs. These need the `train` extra."""

from typing import TYPE_CHECKING, Any

from crib_env.errors import needs_extra

if TYPE_CHECKING:
    from crib_training.sb3_env import CribbageVecEnv

with needs_extra("train", "training"):
    from crib_training.exploiting import exploit
    from crib_training.run import train
    from crib_training.settings import PPOSettings, SelfPlaySettings


def make_sb3_env(num_envs: int, **options: Any) -> "CribbageVecEnv":
    """A native VecEnv. It takes the options of `gymnasium.make("crib_agents:Cribbage-v0")`."""
    from crib_training.sb3_env import CribbageVecEnv  # Stable-Baselines3 is slow to import

    return CribbageVecEnv(num_envs, **options)


__all__ = ["PPOSettings", "SelfPlaySettings", "exploit", "make_sb3_env", "train"]
