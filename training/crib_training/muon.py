"""Muon (Jordan and others, 2024): momentum, with each matrix's step made nearly orthogonal.

torch's own always works in bfloat16, which is very slow on processors that lack it.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM = 0.95
_POLYNOMIAL = 3.4445, -4.7750, 2.0315  # drives every singular value towards one
_ADAM_SIZE = 0.2  # of a typical Adam step, so that one learning rate serves both


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor], decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self.decay, self.dtype = decay, dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            velocity.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = self._orthogonal(matrix.grad.lerp(velocity, _MOMENTUM))
            matrix.mul_(1 - rate * self.decay)
            matrix.sub_(direction, alpha=rate * _ADAM_SIZE * max(matrix.shape) ** 0.5)

    def _orthogonal(self, step: torch.Tensor) -> torch.Tensor:
        if len(step) > step.shape[1]:
            return self._orthogonal(step.T).T
        a, b, c = _POLYNOMIAL
        step = (step / (step.norm() + 1e-7)).to(self.dtype)
        for _ in range(5):
            gram = step @ step.T
            step = torch.addmm(step, torch.addmm(gram, gram, gram, beta=b, alpha=c), step, beta=a)
        return step
