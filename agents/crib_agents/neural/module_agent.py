"""A user's torch module as an agent. Only someone who has one pays for importing torch."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from crib_agents.neural.observation_agent import ObservationAgent, observers
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_env.observation import Observer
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

    Of several outputs, the first is the logits. It is given the plainest observation that it runs
    on, unless `features` or `last_deal` says otherwise: here, or as an attribute of the module.
    """

    may_hang = True

    def __init__(
        self,
        module: Any,
        rules: RulesLike = "standard",
        features: bool | None = None,
        last_deal: bool | None = None,
    ) -> None:
        super().__init__(rules)
        self.module = module
        self.name = type(module).__name__
        fitting = observers(self.rules)
        for option, given in ("features", features), ("last_deal", last_deal):
            wanted = getattr(module, option, None) if given is None else given
            if isinstance(wanted, bool):  # `features` is also a common name for a layer
                fitting = [each for each in fitting if getattr(each, option) == wanted]
        observer = self._first_that_runs(fitting)
        self.features, self.last_deal = observer.features, observer.last_deal

    def _first_that_runs(self, fitting: list[Observer]) -> Observer:
        faults = []
        for observer in fitting:
            try:
                shape = self.logits(np.zeros((2, observer.size), np.float32)).shape
            except Exception as error:
                faults.append(f"Given (2, {observer.size}), it raised {error!r}.")
                continue
            if shape == (2, ACTIONS):
                return observer
            faults.append(f"Given (2, {observer.size}), it gave {shape}.")
        if not faults:
            raise CribError(f"{self.name} reads the last deal, and {self.rules} has none.")
        sizes = " or ".join(str(observer.size) for observer in fitting)
        raise CribError(
            f"{self.name} must turn observations, (N, {sizes}), into logits, (N, {ACTIONS}). "
            + min(faults, key=lambda fault: "raised" in fault)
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
