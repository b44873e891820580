"""Cribbage players, the arena that compares them, and the coach."""

import gymnasium

from crib_agents.arena import match
from crib_agents.loading import BUILT_IN, combine, load
from crib_agents.result import MatchResult
from crib_env.player import Agent

gymnasium.register(
    "Cribbage-v0",
    entry_point="crib_agents.environments:make_env",
    vector_entry_point="crib_agents.environments:make_vector_env",
    # The environment checks its own order, and these wrappers would hide `action_masks`.
    order_enforce=False,
    disable_env_checker=True,
)
