"""What updates the weights in self-play, and how fast."""

from collections.abc import Mapping

import torch

from crib_training.muon import Muon

WARM_UP_UPDATES = 20


def optimizers_for(
    weights: Mapping[str, torch.Tensor], weight_decay: float, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Muon for the large networks' matrices, and AdamW for biases, tables and the board."""
    matrices: list[torch.Tensor] = []
    rest: list[torch.Tensor] = []
    for name, weight in weights.items():
        if weight.requires_grad:
            dense = weight.ndim > 1 and not any(part in name for part in ("bias", "table", "board"))
            (matrices if dense else rest).append(weight)
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=weight_decay, fused=True)
    return [Muon(matrices, weight_decay, dtype), adam]


def learning_rate(peak: float, update: int, done: float) -> float:
    """After a short warm-up, it falls in a line to zero."""
    return peak * min(1, (update + 1) / WARM_UP_UPDATES) * (1 - done)
