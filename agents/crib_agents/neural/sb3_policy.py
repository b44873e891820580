"""A live Stable-Baselines3 model, as a torch module from raw observations to logits."""

from typing import Any

import torch


class PolicyLogits(torch.nn.Module):
    """The model's own policy, behind the statistics of its `VecNormalize` if it has one.

    Both are the model's, so further training shows. The environment is left out, to be picklable.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.policy = model.policy
        self.statistics = None
        normaliser = model.get_vec_normalize_env()
        if normaliser is not None and normaliser.norm_obs:
            self.statistics = normaliser.obs_rms
            self.epsilon, self.clip = normaliser.epsilon, normaliser.clip_obs

    def forward(self, observations: torch.Tensor) -> Any:
        if self.statistics is not None:
            mean = observations.new_tensor(self.statistics.mean)
            deviation = observations.new_tensor((self.statistics.var + self.epsilon) ** 0.5)
            observations = ((observations - mean) / deviation).clamp(-self.clip, self.clip)
        if hasattr(self.policy, "q_net"):
            return self.policy.q_net(observations)
        return self.policy.get_distribution(observations).distribution.logits
