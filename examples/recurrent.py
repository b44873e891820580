"""Self-play for an agent with memory, judged by a central critic that sees every card.

Actor-critic in one file. Each seat has its own memory, which gradients follow through a rollout.
"""

import sys

import numpy as np
import torch
from torch import nn

import crib_agents
import crib_env
import crib_training

GAMES, MOVES, MEMORY, GAMMA, LAMBDA = 256, 12, 64, 0.9, 0.8
rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 2000

torch.manual_seed(0)
env = crib_env.BatchEnv(GAMES, reward="margin", features=True)
step, everyone = env.reset(seed=0), torch.arange(GAMES)


class Recurrent(nn.Module):
    features = batched = True

    def __init__(self, size):
        super().__init__()
        self.cell, self.head = nn.GRUCell(size, MEMORY), nn.Linear(size + MEMORY, 67)

    def forward(self, observation, action_mask, memory):
        observation = torch.as_tensor(observation)
        memory = self.cell(observation, memory)
        logits = self.head(torch.cat([observation, memory], 1))
        logits = logits.masked_fill(torch.as_tensor(action_mask) == 0, -1e9)
        return torch.distributions.Categorical(logits=logits), memory

    # With these two, the arena and the environments keep a memory for each game.
    def initial_state(self, games):
        return torch.zeros(games, MEMORY)

    @torch.no_grad()
    def act(self, seen, state):
        choices, state = self(seen["observation"], seen["action_mask"], state)
        return choices.mode.numpy(), state


actor = Recurrent(step.observation.shape[1])
critic = nn.Sequential(nn.Linear(env.state().shape[1], 128), nn.ReLU(), nn.Linear(128, 2))
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 5e-3)


def values_by_seat():
    return critic(torch.as_tensor(env.state(), dtype=torch.float32))


memories = torch.zeros(GAMES, 2, MEMORY)  # by game and seat
for _ in range(rounds):
    moves, outcomes, memories = [], [], memories.detach()
    for _ in range(MOVES):
        seats = torch.as_tensor(step.seat)
        choices, memory = actor(step.observation, step.action_mask, memories[everyone, seats])
        actions, values = choices.sample(), values_by_seat()[everyone, seats]
        step = env.step(actions.numpy())
        memories = memories.index_put((everyone, seats), memory)
        memories = memories * torch.as_tensor(~step.terminated)[:, None, None]  # new games forget
        moves.append((choices.log_prob(actions), choices.entropy(), values, seats))
        outcomes.append((step.rewards / 5, step.terminated))

    log_chances, entropy, values, seats = map(torch.stack, zip(*moves, strict=True))
    rewards, terminated = map(np.stack, zip(*outcomes, strict=True))
    last = values_by_seat().detach()
    found = crib_training.advantages(
        rewards, values.detach(), seats, terminated, last, gamma=GAMMA, gae_lambda=LAMBDA
    )
    advantages, returns = torch.as_tensor(found.advantages), torch.as_tensor(found.returns)
    optimizer.zero_grad()
    ((values - returns).square() - log_chances * advantages - 0.01 * entropy).mean().backward()
    optimizer.step()

print(crib_agents.match(actor, "random", games=2000))
print(crib_agents.match(actor, "greedy", games=2000))
