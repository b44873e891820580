"""Your own agent in the arena. Or: crib eval examples/own_agent.py:thrifty greedy"""

import numpy as np

import crib_agents
from crib_env import LAYOUT


def thrifty(observation):
    """Counts the crib as well as the hand, and lays the card that scores most."""
    seen = observation["observation"]
    worth = np.concatenate(
        [seen[LAYOUT["card_points"]], seen[LAYOUT["mean_hand"]] + seen[LAYOUT["mean_crib"]]]
    )
    worth[:52] += np.arange(52) / 1000  # of equal cards, the highest
    return np.where(observation["action_mask"], worth, -np.inf).argmax()


thrifty.features = True

if __name__ == "__main__":
    print(crib_agents.match(thrifty, "greedy", games=4000))
