"""Self-play with a user's network for the values. The reply and board networks stay ours."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from crib_agents.neural.inputs.champion.choices import NO_OPTION, Choices, Phase
from crib_agents.neural.module_agent import ModuleAgent
from crib_agents.neural.value_network import PHASES
from crib_env.agent import Agent
from crib_training.networks import UsersPolicy
from crib_training.selfplay.model import Model
from crib_training.selfplay.records import Records
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.settings import State
from crib_training.workers import Workers

_SHARPEST = 0.01  # points: the temperature of the saved agent's softmax, when none is wanted


class Sharpened(torch.nn.Module):
    """Values in points as logits, since a saved network is played through a softmax."""

    def __init__(self, module: torch.nn.Module, temperature: float) -> None:
        super().__init__()
        self.module, self.temperature = module, temperature

    def forward(self, observations: torch.Tensor) -> Any:
        outputs = self.module(observations)
        return (outputs[0] if isinstance(outputs, tuple | list) else outputs) / self.temperature


class OwnModel(Model):
    def __init__(self, settings: SelfPlaySettings, workers: Workers, saved: State | None) -> None:
        super().__init__(settings, workers, saved)
        bfloat16 = self.dtype == torch.bfloat16
        self.policy = UsersPolicy(
            settings.network, self.rules, settings.seed, self.device, bfloat16
        )
        replaced = "network", *(phase.name for phase in PHASES)
        ours = {name: each for name, each in self.weights.items() if not name.startswith(replaced)}
        self.weights = ours | self.policy.weights

    def values(self, phase: Phase, views: Records, stage: int, written: Choices) -> Tensor:
        """The network is given the environments' observation."""
        actions: Tensor = written.actions[: len(views)].to(self.device)
        if not len(views):  # many a module fails on an empty batch
            return actions.float()
        observations, _ = self.policy.observer.observe(views.numpy())
        values = self.policy.outputs(observations).gather(1, actions.clamp(min=0))
        return values.masked_fill(actions == NO_OPTION, -np.inf)

    def agent(self) -> Agent:
        player = self.policy.agent()
        # A softmax at half the temperature mixes two close cards as `mixed_policy` does.
        sharp = Sharpened(player.module, max(self.mixing / 2, _SHARPEST))
        return ModuleAgent(sharp, self.rules, player.features)
