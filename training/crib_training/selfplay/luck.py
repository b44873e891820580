"""A worker's random numbers in one round, drawn where its deals are played."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Luck:
    def __init__(self, seed: Sequence[int], device: torch.device) -> None:
        self.rng, self.device = np.random.default_rng(seed), device  # `rng` is a frozen opponent's
        self._generator = torch.Generator(device).manual_seed(int(self.rng.integers(2**62)))

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self.device)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, device=self.device)

    def gumbel(self, *shape: int) -> Tensor:
        return -(-self.uniform(*shape).clamp(min=1e-20).log()).log()

    def seeds(self, deals: int) -> Tensor:
        return int(self.rng.integers(2**62)) + torch.arange(deals, device=self.device)

    def choices(self, chances: Tensor) -> Tensor:
        """(N, 1): a column for each row of chances; never one whose chance is 0."""
        waits = -self.uniform(*chances.shape).clamp(min=1e-20).log()  # in a race, at these rates
        return (chances / waits).argmax(dim=1, keepdim=True)
