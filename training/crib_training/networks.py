"""A user's own network in a trainer: `network=file.py:Net`, or a class or module from Python."""

import annotationlib
import copy
import inspect
from typing import Any, NamedTuple

import numpy as np
import torch

from crib_agents.loading import users_object
from crib_agents.neural.module_agent import ModuleAgent
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_env.observation import Observer
from crib_env.rules import Rules

ILLEGAL = -1e9  # a logit whose chance is 0; minus infinity would make an entropy NaN


class Menu(NamedTuple):
    """N decisions of up to K options each. The fewer the columns, the quicker a trainer's sums."""

    actions: Array  # (N, K)
    logits: torch.Tensor  # (N, K): ILLEGAL where there is no such option


def _build(network: Any, rules: Rules) -> torch.nn.Module:
    """A module is copied. A class or function is called, with the input size if it takes one."""
    found = users_object(network) if isinstance(network, str) else network
    if isinstance(found, torch.nn.Module):
        return copy.deepcopy(found)
    try:
        # Its annotations may name what only a type checker imports.
        signature = inspect.signature(found, annotation_format=annotationlib.Format.STRING)
        parameters = signature.parameters.values()
        wants_size = any(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters)
        asks = [getattr(found, option, False) is True for option in ("features", "last_deal")]
        module = found(Observer(rules, *asks).size) if wants_size else found()
    except Exception as error:
        raise CribError(f"cannot make the network {network}: {error!r}") from error
    if not isinstance(module, torch.nn.Module):
        raise CribError(f"the network must be a torch.nn.Module, which {module!r} is not.")
    return module


class UsersPolicy:
    """A module from observations, (N, size), to a number for each action, (N, 67).

    It stays in evaluation mode, since a trainer compares its outputs in play and in learning.
    """

    def __init__(
        self, network: Any, rules: Rules, seed: int, device: torch.device, bfloat16: bool = False
    ) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._player = ModuleAgent(_build(network, rules), rules)  # which tries its shapes
        if self._player.last_deal:
            raise CribError(f"{self._player.name} reads the last deal, which no trainer gives.")
        self.module = self._player.module.to(device).eval()
        self.observer, self.device, self.bfloat16 = self._player.observer, device, bfloat16
        # Parameters and buffers. Optimize only those that require a gradient.
        self.weights = {
            f"network.{name}": weight
            for name, weight in self.module.state_dict(keep_vars=True).items()
        }
        if not any(weight.requires_grad for weight in self.weights.values()):
            raise CribError(f"the network {self._player.name} has no parameters to train.")

    def outputs(self, observations: Array) -> torch.Tensor:
        """(N, 67), not yet masked."""
        with torch.autocast(self.device.type, torch.bfloat16, self.bfloat16):
            outputs = self.module(self._player.inputs(observations))
        first: torch.Tensor = outputs[0] if isinstance(outputs, tuple | list) else outputs
        return first.float()

    def logits(self, views: Array) -> torch.Tensor:
        """(N, 67), with ILLEGAL for the illegal actions."""
        if not len(views):  # all moves were forced, and many a module fails on an empty batch
            return torch.empty((0, ACTIONS), device=self.device)
        observations, masks = self.observer.observe(views)
        illegal = torch.as_tensor(masks == 0, device=self.device)
        return self.outputs(observations).masked_fill(illegal, ILLEGAL)

    def menu(self, views: Array) -> Menu:
        return Menu(np.broadcast_to(np.arange(ACTIONS), (len(views), ACTIONS)), self.logits(views))

    def agent(self) -> ModuleAgent:
        """A copy as it stands, which samples from the softmax. A run saves it as ONNX."""
        player = self._player
        return ModuleAgent(copy.deepcopy(self.module).cpu(), player.rules, player.features)
