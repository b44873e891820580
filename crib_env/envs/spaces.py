"""Gymnasium's descriptions of an observation and of a state."""

import gymnasium
import numpy as np

from crib_env.observation import FEATURE_UNIT, Observer
from crib_env.observation.layout import feature_fields, size_of
from crib_env.observation.state import STATE_SIZES
from crib_env.rules import Rules

_MOST_POINTS = 32


def observation_space(observer: Observer) -> gymnasium.spaces.Box:
    low, high = np.zeros(observer.size, observer.dtype), np.ones(observer.size, observer.dtype)
    if observer.features:
        first, most = observer.base_size, _MOST_POINTS // FEATURE_UNIT
        features = slice(first, first + size_of(feature_fields(observer.rules.players)))
        low[features], high[features] = -most, most
    return gymnasium.spaces.Box(low, high, dtype=observer.dtype)


def state_space(rules: Rules) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(0, 1, (STATE_SIZES[rules.players],), np.int8)
