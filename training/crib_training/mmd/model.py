"""The built-in networks while they train: a `MixedAgent`'s policy, and the critic."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from crib_agents.neural.inputs.fields import numbers_in
from crib_agents.neural.inputs.mmd import NO_OPTION, PHASES, describe
from crib_agents.neural.layers import Shapes, hidden_sizes, layer_shapes, perceptron
from crib_agents.neural.mixed_agent import MixedAgent, mixed_shapes, option_logits
from crib_env.agent import Agent
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.rules import Rules
from crib_training.learner import TORCH, first_weights, to_arrays
from crib_training.mmd.critic import CRITIC_INPUTS, critic_inputs
from crib_training.networks import ILLEGAL, Menu

_ROWS = 128  # torch compiles a bfloat16 product anew for each shape, so keep to multiples of this
_COLUMNS = 16  # room for the 15 splits; a softmax over fewer takes several times as long


def hidden_matrices(weights: Mapping[str, torch.Tensor]) -> list[torch.Tensor]:
    """Those of the built-in networks, which leaves out each one's last layer."""
    return [
        weights[f"{network}.{layer}.weight"]
        for network in [*PHASES, "critic"]
        for layer in range(len(hidden_sizes(weights, network)))
    ]


class _Perceptrons:
    def __init__(
        self, shapes: Shapes, rules: Rules, seed: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.rules, self.device, self.dtype = rules, device, dtype
        self.weights = {
            name: torch.tensor(array, device=device, requires_grad=True)
            for name, array in first_weights(shapes, np.random.default_rng(seed)).items()
        }

    def _outputs(self, name: str, inputs: Array) -> torch.Tensor:
        (rows, size), tensor = inputs.shape, torch.from_numpy(inputs)
        if halved := self.dtype == torch.bfloat16:
            padded = torch.empty((rows + -rows % _ROWS, size), dtype=self.dtype, device=self.device)
            padded[:rows], padded[rows:], tensor = tensor, 0, padded
        with torch.autocast(self.device.type, torch.bfloat16, halved):
            outputs: torch.Tensor = perceptron(self.weights, name, tensor.to(self.device), TORCH)
        return outputs[:rows].float()


class MixedPolicy(_Perceptrons):
    def __init__(
        self,
        hidden: Mapping[str, Sequence[int]],
        rules: Rules,
        seed: int,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        super().__init__(mixed_shapes(hidden, rules), rules, seed, device, dtype)

    def menu(self, views: Array) -> Menu:
        actions = np.full((len(views), _COLUMNS), NO_OPTION)
        logits = torch.zeros(actions.shape, device=self.device)
        for phase, rows, made in describe(views, self.rules):
            options = torch.as_tensor(made.options, device=self.device)
            places = rows, slice(made.actions.shape[1])
            actions[places] = made.actions
            logits[places] = option_logits(self._outputs(phase, made.position), options)
        missing = torch.as_tensor(actions == NO_OPTION, device=self.device)
        return Menu(actions, logits.masked_fill(missing, ILLEGAL))

    def logits(self, views: Array) -> torch.Tensor:
        """(N, 67), with ILLEGAL for every action that is no option."""
        menu = self.menu(views)
        logits = torch.full((len(views), ACTIONS + 1), ILLEGAL, device=self.device)
        logits[np.arange(len(views))[:, None], menu.actions] = menu.logits
        return logits[:, :ACTIONS]  # the last column took NO_OPTION

    def agent(self, sharpness: float = 1.0) -> Agent:
        weights = to_arrays(self.weights)
        for name in weights:
            phase, layer, _ = name.split(".")
            if int(layer) == len(hidden_sizes(weights, phase)):  # the last, which gives the prices
                weights[name] *= sharpness
        return MixedAgent(weights, self.rules)


class Critic(_Perceptrons):
    def __init__(
        self,
        hidden: Sequence[int],
        rules: Rules,
        seed: int,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        shapes = layer_shapes("critic", [numbers_in(CRITIC_INPUTS), *hidden, 1])
        super().__init__(shapes, rules, seed, device, dtype)

    def values(self, games: Array, foreseen: Array) -> torch.Tensor:
        """(N,): what the seat to move can expect."""
        return self._outputs("critic", critic_inputs(games, foreseen, self.rules))[:, 0]
