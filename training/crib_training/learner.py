"""What a training method gives the run that drives it."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch

from crib_agents.neural.layers import Operations, Shapes
from crib_env.agent import Agent
from crib_env.engine.jit import Array

TORCH = Operations(
    relu=torch.relu_, affine=torch.addmm, rows=torch.nn.functional.embedding, join=torch.cat
)


class Learner:
    weights: dict[str, torch.Tensor]
    optimizers: list[torch.optim.Optimizer]

    def learn(self, number: int, done: float) -> tuple[int, float]:
        """Train for round `number`, with the share `done` of the run gone. Gives steps and loss."""
        raise NotImplementedError

    def agent(self) -> Agent:
        """A copy of the player as it stands."""
        raise NotImplementedError

    def close(self) -> None:
        """Release the opponents."""

    def state(self) -> dict[str, Array]:
        """All that a checkpoint needs."""
        tensors = {f"weight/{name}": weight for name, weight in self.weights.items()}
        for name, _, moments in self._moments():
            tensors |= {f"{key}/{name}": moment for key, moment in moments.items()}
        return to_arrays(tensors)

    def restore(self, state: Mapping[str, Array]) -> None:
        for name, weight, moments in self._moments():
            for key, array in state.items():
                kind, _, owner = key.partition("/")
                if owner == name:
                    moments[kind] = torch.tensor(array, device=weight.device)
            weight.detach().copy_(moments.pop("weight"))

    def _moments(self) -> Iterator[tuple[str, torch.Tensor, dict[str, torch.Tensor]]]:
        """Each weight, with what its optimizer remembers of it."""
        names = {weight: name for name, weight in self.weights.items()}
        for optimizer in self.optimizers:
            for weight in optimizer.param_groups[0]["params"]:
                yield names[weight], weight, optimizer.state[weight]


def to_arrays(tensors: Mapping[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def first_weights(shapes: Shapes, rng: np.random.Generator) -> dict[str, Array]:
    """Random, but with last layers near zero, so that play begins from the first guess."""
    weights = {}
    for name, shape in shapes.items():
        network, layer, *_ = name.split(".")
        scale = 0.0 if len(shape) == 1 else 0.02 if layer == "table" else shape[0] ** -0.5
        if layer.isdigit() and f"{network}.{int(layer) + 1}.weight" not in shapes:
            scale /= 20
        weights[name] = (scale * rng.standard_normal(shape)).astype(np.float32)
    return weights
