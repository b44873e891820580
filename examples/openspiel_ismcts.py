"""OpenSpiel's own IS-MCTS bot plays a short game against random moves."""

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

import crib_env.openspiel

rng = np.random.RandomState(0)
game = pyspiel.load_game(crib_env.openspiel.NAME, {"target": 31})
searcher = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2.0, 20, random_state=rng)
state = game.new_initial_state()
while not state.is_terminal():  # chance is uniform here, like the random player
    searching = state.current_player() == 0
    state.apply_action(searcher.step(state) if searching else rng.choice(state.legal_actions()))
print("returns:", state.returns())
