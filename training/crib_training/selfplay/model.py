"""The champion's networks while they train, as torch tensors."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch

from crib_agents.loading import load
from crib_agents.neural.inputs.champion.choices import Choices, Phase
from crib_agents.neural.inputs.champion.replies import Turns
from crib_agents.neural.layers import Weights
from crib_agents.neural.odds_tables import by_chance
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.neural.value_network import (
    Networks,
    foresees,
    option_values,
    reply_logits,
    reply_shapes,
    value_shapes,
)
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_training.learner import TORCH, first_weights, saved_weights, to_arrays
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.settings import State
from crib_training.workers import Workers

Inputs = TypeVar("Inputs", Choices, Turns)
_ROWS_AT_A_TIME = 64  # torch compiles a product anew for each shape, so batches are padded


def new_reply_network(layers: list[int], seed: int) -> dict[str, Array]:
    return first_weights(reply_shapes(layers), np.random.default_rng([seed, 1])) | by_chance()


def starting_weights(settings: SelfPlaySettings) -> Weights:
    """Random, or else those of the agent in `start`, with a reply network if it has none."""
    replies = new_reply_network(settings.reply_layers, settings.seed)
    if settings.start is None:
        layers = {"discard": settings.discard_layers, "pegging": settings.pegging_layers}
        shapes = value_shapes(layers, settings.traits)
        return first_weights(shapes, np.random.default_rng(settings.seed)) | replies
    agent = load(settings.start)
    if not isinstance(agent, ValueAgent):
        raise CribError(f"start must be a self-play agent, which {agent.name} is not.")
    if not foresees(agent.weights):
        return {**agent.weights, **replies}
    settings.refuse_unused("the agent in `start` has its own layers", "reply_layers")
    return agent.weights


class Model:
    """The networks that agents play by, as tensors that can be trained."""

    def __init__(self, settings: SelfPlaySettings, workers: Workers, saved: State | None) -> None:
        arrays = saved_weights(saved) if saved else starting_weights(settings)
        self.rules, self.mixing = settings.game_rules, settings.temperature
        self.weights = {
            name: torch.tensor(array, device=workers.device, requires_grad="habits" not in name)
            for name, array in sorted(arrays.items())
        }
        self.device, self.dtype = workers.device, workers.dtype(settings.bfloat16)

    def tensors(self, *arrays: Array) -> list[torch.Tensor]:
        return [torch.as_tensor(array, device=self.device) for array in arrays]

    def values(self, phase: Phase, choices: Choices) -> Any:
        """(N, K)."""
        return self._run(lambda own: option_values(self.weights, phase.name, own, TORCH), choices)

    def reply_logits(self, turns: Turns) -> Any:
        """(N, REPLIES)."""
        return self._run(lambda own: reply_logits(self.weights, own, TORCH), turns)

    def networks(self) -> Networks:
        """A copy for playing and looking ahead, which is quicker outside torch."""
        return Networks(to_arrays(self.weights), self.rules)

    def agent(self) -> Agent:
        return ValueAgent(to_arrays(self.weights), self.rules, self.mixing)

    def _run(self, network: Callable[[Inputs], Any], inputs: Inputs) -> Any:
        rows, fields = len(inputs[0]), list(inputs)
        if rows % _ROWS_AT_A_TIME:
            padded = np.arange(rows + -rows % _ROWS_AT_A_TIME)
            fields = [field.take(padded, axis=0, mode="clip") for field in fields]
        with torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            return network(type(inputs)(*self.tensors(*fields)))[:rows]
