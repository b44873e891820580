"""What a training method gives the run that drives it."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from crib_agents.neural.layers import Operations, Shapes
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_training.settings import State

TORCH = Operations(
    relu=torch.relu_,
    affine=torch.addmm,
    join=torch.cat,
)


class Learner:
    """One method's networks and optimizers. A subclass writes `learn` and `agent`."""

    weights: dict[str, torch.Tensor]  # all that checkpoints hold, whether optimized or not
    optimizers: Sequence[torch.optim.Optimizer]
    # The frozen agents that it trains with. A run resumes only if their fingerprints are the same.
    depends_on: Sequence[Agent] = ()

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        """Train for round `number`, with the share `done` of the run gone.

        Gives the steps taken by all workers, and metrics by name, of which one is "loss".
        """
        raise NotImplementedError

    def agent(self) -> Agent:
        """A copy of the player as it stands."""
        raise NotImplementedError

    def close(self) -> None:
        for agent in self.depends_on:
            agent.close()

    def state(self) -> State:
        """All that a checkpoint needs: each weight, and what its optimizer remembers of it."""
        tensors = {f"weight/{name}": weight for name, weight in self.weights.items()}
        for name, moments in self._moments().items():
            tensors |= {f"{kind}/{name}": moment for kind, moment in moments.items()}
        return to_arrays(tensors)

    def restore(self, state: State) -> None:
        shapes = {name: array.shape for name, array in saved_weights(state).items()}
        if shapes != {name: weight.shape for name, weight in self.weights.items()}:
            raise CribError("the checkpoint's weights do not fit the network. Has it been changed?")
        moments = self._moments()
        for key, array in state.items():
            kind, _, name = key.partition("/")
            if kind == "weight":
                self.weights[name].detach().copy_(torch.tensor(array))
            elif name in moments:
                moments[name][kind] = torch.tensor(array, device=self.weights[name].device)

    def _moments(self) -> dict[str, dict[str, torch.Tensor]]:
        names = {weight: name for name, weight in self.weights.items()}
        return {
            names[weight]: optimizer.state[weight]
            for optimizer in self.optimizers
            for group in optimizer.param_groups
            for weight in group["params"]
        }


def saved_weights(state: State) -> dict[str, Array]:
    """The weights among a checkpoint's arrays, by their own names."""
    named = (key.partition("/") for key in state)
    return {name: state[f"weight/{name}"] for kind, _, name in named if kind == "weight"}


def to_arrays(tensors: Mapping[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def first_weights(shapes: Shapes, rng: np.random.Generator) -> dict[str, Array]:
    """Random, but with last layers near zero, so that play begins from the first guess."""
    weights = {}
    for name, shape in shapes.items():
        network, layer, *_ = name.split(".")
        scale = 0.0 if name.endswith("bias") else 0.02 if layer == "table" else shape[-2] ** -0.5
        if layer.isdigit() and f"{network}.{int(layer) + 1}.weight" not in shapes:
            scale /= 20
        weights[name] = (scale * rng.standard_normal(shape)).astype(np.float32)
    return weights
