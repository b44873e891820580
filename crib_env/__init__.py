"""Cribbage for reinforcement learning: the rules, the engine and the environments."""

import os

import pettingzoo

from crib_env.agent import Agent
from crib_env.cards import action_cards, card_names
from crib_env.counting import Count, Item, score_hand, score_hands, score_play
from crib_env.envs.aec import CribbageEnv
from crib_env.envs.batch import BatchEnv, Step
from crib_env.envs.parallel import ParallelCribbageEnv
from crib_env.envs.transitions import Transitions, read_transitions
from crib_env.errors import AgentFailure, BadCard, BadFile, CribError, IllegalMove
from crib_env.events import Event
from crib_env.game import Game
from crib_env.notation import parse_card, parse_cards
from crib_env.observation import LAYOUT, STATE_LAYOUT, observation_layout, state_layout
from crib_env.records import GameRecord, read_record, read_records, record_line
from crib_env.rules import Rules
from crib_env.search import GameBatch, determinize, determinize_batch, random_playouts, rollout
from crib_env.view import View

__all__ = [
    "LAYOUT",
    "STATE_LAYOUT",
    "Agent",
    "AgentFailure",
    "BadCard",
    "BadFile",
    "BatchEnv",
    "Count",
    "CribError",
    "CribbageEnv",
    "Event",
    "Game",
    "GameBatch",
    "GameRecord",
    "IllegalMove",
    "Item",
    "ParallelCribbageEnv",
    "Rules",
    "Step",
    "Transitions",
    "View",
    "action_cards",
    "card_names",
    "determinize",
    "determinize_batch",
    "env",
    "observation_layout",
    "parallel_env",
    "parse_card",
    "parse_cards",
    "random_playouts",
    "read_record",
    "read_records",
    "read_transitions",
    "record_line",
    "rollout",
    "score_hand",
    "score_hands",
    "score_play",
    "state_layout",
]

env, parallel_env = CribbageEnv, ParallelCribbageEnv
pettingzoo.register("aec", "crib_env/cribbage-v0", entry_point=env)
pettingzoo.register("parallel", "crib_env/cribbage-v0", entry_point=parallel_env)
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or, after a window, SIGTERM is ignored
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would spoil JSON on standard output
