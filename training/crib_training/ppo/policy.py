"""Our networks in the shape that sb3-contrib's MaskablePPO expects."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from crib_agents.neural.inputs.ppo import Summary, summarise
from crib_agents.neural.layers import perceptron
from crib_agents.neural.policy_agent import policy_logits
from crib_env.rules import Rules
from crib_training.learner import TORCH
from crib_training.networks import ILLEGAL, UsersPolicy


class Policy(MaskableActorCriticPolicy):
    """The built-in critic, with the built-in policy or else the user's."""

    def __init__(
        self,
        *args: Any,
        weights: Mapping[str, torch.Tensor],
        rules: Rules,
        users: UsersPolicy | None,
        **kwargs: Any,
    ) -> None:
        self.weights, self.rules, self.users = weights, rules, users
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        trained = dict.fromkeys(each for each in self.weights.values() if each.requires_grad)
        self.tensors = torch.nn.ParameterList(list(trained))
        self.optimizer = torch.optim.Adam(self.tensors, eps=1e-5, fused=True)

    def _judge(self, observations: Any, masks: Any) -> tuple[Any, torch.Tensor]:
        seen = observations.cpu().numpy()
        arrays = summarise(seen, self.rules)
        summary = Summary(*(torch.as_tensor(array, device=self.device) for array in arrays))
        if self.users:  # the features come last, so a network without them reads the rest
            logits = self.users.outputs(seen[:, : self.users.observer.size])
        else:
            logits = policy_logits(self.weights, summary, TORCH)
        if masks is not None:
            logits = logits.masked_fill(torch.as_tensor(masks, device=self.device) == 0, ILLEGAL)
        values = perceptron(self.weights, "critic", summary.position, TORCH)
        return MaskableCategorical(logits=logits, validate_args=False), values

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        choices, values = self._judge(obs, action_masks)
        if not choices.logits.isfinite().all():
            raise FloatingPointError
        # Faster than `sample`. The draw stops short of 1, which the sum may round to just under.
        actions = (choices.probs.cumsum(1) <= 0.9999 * torch.rand_like(values)).sum(1)
        return actions, values, choices.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        choices, values = self._judge(obs, action_masks)
        return values, choices.log_prob(actions), choices.entropy()

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self._judge(obs, None)[1]


class Moves(MaskableRolloutBuffer):
    """Leaves out a last batch of one move: PPO would divide by its advantages' spread."""

    def get(self, batch_size: int | None = None) -> Iterator[Any]:  # type: ignore[override]
        return (batch for batch in super().get(batch_size) if len(batch.actions) > 1)
