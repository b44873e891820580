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
            shape = matrix.shape[-2:]  # a network with stages has a stack of them
            direction = self._orthogonal(matrix.grad.lerp(velocity, _MOMENTUM).view(-1, *shape))
            matrix.mul_(1 - rate * self.decay)
            matrix.sub_(direction.reshape_as(matrix), alpha=rate * _ADAM_SIZE * max(shape) ** 0.5)

    def _orthogonal(self, steps: torch.Tensor) -> torch.Tensor:
        """Of a stack of matrices."""
        if steps.shape[1] > steps.shape[2]:
            return self._orthogonal(steps.mT).mT
        a, b, c = _POLYNOMIAL
        steps = (steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(self.dtype)
        for _ in range(5):
            gram = steps @ steps.mT
            steps = steps.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), steps, beta=a)
        return steps
