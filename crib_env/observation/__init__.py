"""Games as vectors: what a seat knows, what the last deal showed, and every card for a critic."""

from crib_env.observation.last_deal import LastDeals
from crib_env.observation.layout import (
    BASE_SIZE,
    FEATURE_UNIT,
    FEATURES_SIZE,
    FIELDS,
    LAYOUT,
    STATE_LAYOUT,
    Field,
    observation_layout,
    state_layout,
)
from crib_env.observation.reading import read_observations
from crib_env.observation.state import states_of
from crib_env.observation.writing import Observer

__all__ = [
    "BASE_SIZE",
    "FEATURES_SIZE",
    "FEATURE_UNIT",
    "FIELDS",
    "LAYOUT",
    "STATE_LAYOUT",
    "Field",
    "LastDeals",
    "Observer",
    "observation_layout",
    "read_observations",
    "state_layout",
    "states_of",
]
