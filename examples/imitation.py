"""Teach a small network the champion's values, which say how bad each other move is too.

The student plays the games, so it is corrected in the positions that it really meets (DAgger).
"""

import sys

import torch
from torch import nn

import crib_agents
import crib_env
import crib_training

GAMES, TEMPERATURE = 1024, 0.25  # in points
rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 3000

torch.manual_seed(0)
teacher, env = crib_agents.load("champion"), crib_env.BatchEnv(GAMES, features=True)
step = env.reset(seed=0)
student = nn.Sequential(nn.Linear(step.observation.shape[1], 256), nn.ReLU(), nn.Linear(256, 67))
optimizer = torch.optim.Adam(student.parameters())

for number in range(rounds):
    illegal = torch.as_tensor(step.action_mask == 0)
    values = torch.as_tensor(teacher.values(step.observation), dtype=torch.float32)
    targets = (values / TEMPERATURE).masked_fill(illegal, -1e9).softmax(1)
    logits = student(torch.as_tensor(step.observation)).masked_fill(illegal, -1e9)
    optimizer.zero_grad()
    nn.functional.cross_entropy(logits, targets).backward()
    optimizer.param_groups[0]["lr"] = 0.01 * (1 - number / rounds)
    optimizer.step()
    step = env.step(torch.distributions.Categorical(logits=logits).sample().numpy())

crib_training.export(student, "student.onnx")
print(crib_agents.match("student.onnx", "random", games=2000))
print(crib_agents.match("student.onnx", "greedy", games=2000))
