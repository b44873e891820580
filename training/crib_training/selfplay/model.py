"""The self-play agent while it trains: its weights as tensors, and what updates them."""

from typing import Any

import numpy as np
import torch

from crib_agents.loading import load
from crib_agents.neural.layers import Weights, option_values
from crib_agents.neural.value_agent import ValueAgent, agent_shapes
from crib_agents.neural.value_inputs import Choices
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_training.learner import TORCH, first_weights, saved_weights
from crib_training.muon import Muon
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.settings import State
from crib_training.workers import Workers


def _starting_weights(settings: SelfPlaySettings, saved: State | None) -> Weights:
    if saved:
        return saved_weights(saved)
    if not settings.start:
        layers = {"discard": settings.discard_layers, "pegging": settings.pegging_layers}
        shapes = agent_shapes(layers, settings.traits)
        return first_weights(shapes, np.random.default_rng(settings.seed))
    agent = load(settings.start)
    if not isinstance(agent, ValueAgent):
        raise CribError(f"start must be a self-play agent, which {agent.name} is not.")
    return agent.weights


class Student(ValueAgent):
    """The shipped agent, with torch doing its arithmetic."""

    def __init__(self, settings: SelfPlaySettings, workers: Workers, saved: State | None) -> None:
        super().__init__({}, settings.game_rules, settings.temperature)
        self.device, self.decay = workers.device, settings.weight_decay
        self.weights: dict[str, torch.Tensor] = {
            name: torch.tensor(array, device=workers.device, requires_grad=True)
            for name, array in sorted(_starting_weights(settings, saved).items())
        }
        self.dtype = workers.dtype(settings.bfloat16)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the two phases' matrices, and AdamW for biases, tables and the board."""
        dense = [name for name in self.weights if name.endswith(("weight", "traits"))]
        matrices = {name: self.weights[name] for name in dense if not name.startswith("board")}
        rest = [weight for name, weight in self.weights.items() if name not in matrices]
        adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=self.decay, fused=True)
        return [Muon(matrices.values(), self.decay, self.dtype), adam]

    def tensors(self, *arrays: Array) -> list[torch.Tensor]:
        return [torch.as_tensor(array, device=self.device) for array in arrays]

    def evaluate(self, phase: str, choices: Choices) -> Array:
        values: Array = self.predict(phase, choices).cpu().numpy()
        return values

    def predict(self, phase: str, choices: Choices) -> Any:
        # torch compiles a product anew for each shape, so keep to a few.
        size = len(choices.position)
        if size % 64:
            padded = np.arange(size + -size % 64)
            choices = Choices(*(field.take(padded, axis=0, mode="clip") for field in choices))
        with torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            return option_values(self.weights, phase, Choices(*self.tensors(*choices)), TORCH)[
                :size
            ]
