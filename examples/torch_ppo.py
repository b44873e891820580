"""PPO in one file, on the Gymnasium vector environment."""

import sys

import gymnasium
import torch
from torch import nn

import crib_agents

ENVS, ROLLOUT, BATCH, GAMMA, LAMBDA = 512, 32, 1024, 0.95, 0.6
rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 150

torch.manual_seed(0)
envs = gymnasium.make_vec(
    "crib_agents:Cribbage-v0", ENVS, opponent="greedy", features=True, reward="margin"
)
inputs = envs.single_observation_space.shape[0]
actor, critic = (
    nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, n)) for n in (67, 1)
)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 2e-3)


def policy(observations, masks):
    return torch.distributions.Categorical(logits=actor(observations).masked_fill(masks == 0, -1e8))


observation, info = envs.reset(seed=0)
ended = torch.zeros(ENVS, dtype=torch.bool)
for _ in range(rounds):
    steps, advantages = [], []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen, mask, real = torch.tensor(observation), torch.tensor(info["action_mask"]), ~ended
            choices = policy(seen, mask)
            action = choices.sample()
            observation, reward, terminated, _, info = envs.step(action.numpy())
            ended, reward = torch.tensor(terminated), torch.tensor(reward) / 5
            steps.append(
                (
                    seen,
                    mask,
                    action,
                    choices.log_prob(action),
                    critic(seen)[:, 0],
                    real,
                    reward,
                    ended,
                )
            )
        later, advantage = critic(torch.tensor(observation))[:, 0], 0
        for *_, value, _, reward, last in reversed(steps):
            advantage = reward - value + GAMMA * ~last * (later + LAMBDA * advantage)
            advantages.insert(0, advantage)
            later = value

    seen, mask, action, old, value, real, *_ = map(torch.cat, zip(*steps, strict=True))
    advantage = torch.cat(advantages)
    rows = real.nonzero()[:, 0]  # the step after a game's end only restarts it
    for part in rows[torch.randperm(len(rows))].split(BATCH):
        choices = policy(seen[part], mask[part])
        ratio = (choices.log_prob(action[part]) - old[part]).exp()
        gain = torch.min(ratio * advantage[part], ratio.clamp(0.8, 1.2) * advantage[part])
        error = critic(seen[part])[:, 0] - (value + advantage)[part]
        optimizer.zero_grad()
        (error.square() / 2 - gain - 0.005 * choices.entropy()).mean().backward()
        optimizer.step()


def learner(batch):
    seen, mask = torch.tensor(batch["observation"]), torch.tensor(batch["action_mask"])
    return policy(seen, mask).mode.numpy()


learner.features = learner.batched = True
print(crib_agents.match(learner, "random", games=2000))
print(crib_agents.match(learner, "greedy", games=2000))
