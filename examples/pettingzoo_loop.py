"""A PettingZoo loop: random legal moves in one seat, and a loaded agent in the other."""

import crib_agents
import crib_env

env = crib_env.env(render_mode="ansi")
opponent = crib_agents.load("champion")
env.reset(seed=0)
for player in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        action = None
    elif player == "player_0":
        action = env.action_space(player).sample(observation["action_mask"])
    else:
        action = opponent.act(observation)
    env.step(action)
print(env.render())
