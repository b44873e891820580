"""A user's torch module as an agent. Only someone who has one pays for importing torch."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from crib_agents.neural.observation_agent import ObservationAgent, input_sizes
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_env.rules import RulesLike


def is_module(thing: object) -> bool:
    """One that has `act` or `probabilities` has said how it plays, and is a policy like others."""
    torch = sys.modules.get("torch")
    plays = hasattr(thing, "act") or hasattr(thing, "probabilities")
    return bool(torch and isinstance(thing, torch.nn.Module) and not plays)


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Without dropout, and with batch statistics frozen. Its training goes on as before."""
    learning = [part for part in module.modules() if part.training]
    if learning:
        module.eval()
    try:
        yield
    finally:
        for part in learning:
            part.training = True


class ModuleAgent(ObservationAgent):
    """Plays a module from observations, (N, size), to logits, (N, 67), with its weights of now.

    Of several outputs, the first is the logits. Unless `features` or the module's attribute of
    that name says, it is given the features only if it cannot run without them.
    """

    may_hang = True

    def __init__(
        self, module: Any, rules: RulesLike = "standard", features: bool | None = None
    ) -> None:
        super().__init__(rules)
        self.module = module
        self.name = type(module).__name__
        if features is None and isinstance(getattr(module, "features", None), bool):
            features = module.features
        self.features = self._features_that_fit(features)

    def _features_that_fit(self, wanted: bool | None) -> bool:
        faults = []
        for size, features in input_sizes(self.rules).items():
            if wanted not in (None, features):
                continue
            try:
                shape = self.logits(np.zeros((2, size), np.float32)).shape
            except Exception as error:
                faults.append(f"(2, {size}), it raised {error!r}")
                continue
            if shape == (2, ACTIONS):
                return features
            faults.append(f"(2, {size}), it gave {shape}")
        raise CribError(
            f"{self.name} must turn observations, (N, size), into logits, (N, {ACTIONS}). "
            f"Given {'; given '.join(faults)}."
        )

    def inputs(self, observations: Array) -> Any:
        """A tensor on the module's device, in its precision."""
        import torch

        weights = (each for each in self.module.parameters() if each.is_floating_point())
        like = next(weights, torch.zeros(0))
        return torch.from_numpy(observations).to(like.device, like.dtype)

    def logits(self, observations: Array) -> Array:
        import torch

        with torch.no_grad(), evaluating(self.module):
            outputs = self.module(self.inputs(observations))
        first = outputs[0] if isinstance(outputs, tuple | list) else outputs
        logits: Array = first.float().cpu().numpy()
        return logits
