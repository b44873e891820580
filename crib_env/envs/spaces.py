"""Gymnasium's description of an observation."""

import gymnasium
import numpy as np

from crib_env.observation import BASE_SIZE, FEATURE_UNIT, Observer

_MOST_POINTS = 32


def observation_space(observer: Observer) -> gymnasium.spaces.Box:
    low, high = np.zeros(observer.size, observer.dtype), np.ones(observer.size, observer.dtype)
    low[BASE_SIZE:], high[BASE_SIZE:] = -_MOST_POINTS // FEATURE_UNIT, _MOST_POINTS // FEATURE_UNIT
    return gymnasium.spaces.Box(low, high, dtype=observer.dtype)
