"""Cribbage players, the arena that compares them, and the coach."""

import gymnasium

from crib_agents.arena.match import match
from crib_agents.arena.result import MatchResult
from crib_agents.arena.tournament import Tournament, TournamentFailure, tournament
from crib_agents.built_in import BUILT_IN
from crib_agents.coach.advice import Advice, hint
from crib_agents.coach.reviews import Mistake, review
from crib_agents.combining import combine
from crib_agents.exact.scores import Exploitability, Margin, expected_margin, exploitability
from crib_agents.exact.solving import Solution, solve
from crib_agents.loading import load
from crib_env.agent import Agent

__all__ = [
    "BUILT_IN",
    "Advice",
    "Agent",
    "Exploitability",
    "Margin",
    "MatchResult",
    "Mistake",
    "Solution",
    "Tournament",
    "TournamentFailure",
    "combine",
    "expected_margin",
    "exploitability",
    "hint",
    "load",
    "match",
    "review",
    "solve",
    "tournament",
]

gymnasium.register(
    "Cribbage-v0",
    entry_point="crib_agents.registration:make_env",
    vector_entry_point="crib_agents.registration:make_vector_env",
    # The environment makes these checks itself, and the wrappers would hide `action_masks`.
    order_enforce=False,
    disable_env_checker=True,
)
