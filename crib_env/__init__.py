"""Cribbage for reinforcement learning: the rules, the engine and the environments."""

import pettingzoo

from crib_env.aec import CribbageEnv
from crib_env.batch import BatchEnv, Step
from crib_env.cards import card_names, parse_card, parse_cards
from crib_env.counting import Count, Item, score_hand, score_hands, score_play
from crib_env.errors import AgentFailure, BadCard, BadFile, CribError, IllegalMove
from crib_env.events import Event
from crib_env.game import Game
from crib_env.observation import LAYOUT
from crib_env.player import Agent
from crib_env.records import GameRecord, read_records, record_line
from crib_env.rules import Rules
from crib_env.search import GameBatch, determinize, determinize_batch, random_playouts, rollout
from crib_env.seat import View

env = CribbageEnv
pettingzoo.register("aec", "crib_env/cribbage-v0", entry_point=env)
