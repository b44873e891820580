"""Stock MaskablePPO. Afterwards: crib eval maskable_ppo.zip greedy"""

import sys

from sb3_contrib import MaskablePPO

from crib_training import make_sb3_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
env = make_sb3_env(512, opponent="greedy", features=True, reward="margin")
tuning = {"n_steps": 32, "batch_size": 1024, "n_epochs": 2, "gamma": 0.95, "gae_lambda": 0.6}
model = MaskablePPO("MlpPolicy", env, learning_rate=2e-3, seed=0, **tuning)
model.learn(steps)
model.save("maskable_ppo.zip")
