"""sb3-contrib's MaskablePPO, on the network of `crib_agents.neural.policy_agent`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper

from crib_agents.loading import load
from crib_agents.neural.layers import layer_shapes, perceptron
from crib_agents.neural.policy_agent import (
    POSITION_SIZE,
    PolicyAgent,
    Summary,
    policy_logits,
    policy_shapes,
    summarise,
)
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_training.learner import TORCH, Learner, first_weights, to_arrays
from crib_training.ppo.settings import PPOSettings
from crib_training.sb3_env import CribbageVecEnv
from crib_training.settings import State
from crib_training.workers import Workers


class Policy(MaskableActorCriticPolicy):
    def __init__(
        self, *args: Any, weights: Mapping[str, Array], rule_set: str, **kwargs: Any
    ) -> None:
        self._first, self.rule_set = weights, rule_set
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.tensors = torch.nn.ParameterList(map(torch.tensor, self._first.values()))
        self.weights = dict(zip(self._first, self.tensors, strict=True))
        self.optimizer = torch.optim.Adam(self.tensors, eps=1e-5, fused=True)

    def _judge(self, observations: Any, masks: Any) -> tuple[Any, torch.Tensor]:
        arrays = summarise(observations.cpu().numpy(), self.rule_set)
        summary = Summary(*(torch.as_tensor(array, device=self.device) for array in arrays))
        logits = policy_logits(self.weights, summary, TORCH)
        if masks is not None:
            logits = logits.masked_fill(torch.as_tensor(masks, device=self.device) == 0, -1e8)
        values = perceptron(self.weights, "critic", summary.position, TORCH)
        return MaskableCategorical(logits=logits, validate_args=False), values

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        choices, values = self._judge(obs, action_masks)
        if not choices.logits.isfinite().all():
            raise FloatingPointError
        actions = (choices.probs.cumsum(1) <= 0.9999 * torch.rand_like(values)).sum(1)
        return actions, values, choices.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        choices, values = self._judge(obs, action_masks)
        return values, choices.log_prob(actions), choices.entropy()

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self._judge(obs, None)[1]


class ScaledRewards(VecEnvWrapper):
    scale = 1.0

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, over, infos = self.venv.step_wait()
        return observations, self.scale * rewards, over, infos


class PPO(Learner):
    def __init__(self, settings: PPOSettings, workers: Workers) -> None:
        if workers.processes > 1:
            raise CribError("PPO runs in one process. Under torchrun, use `crib train selfplay`.")
        torch.set_num_threads(settings.threads or 1)  # more stall badly whenever a core is busy
        self.settings, self.rules = settings, settings.game_rules
        shapes = policy_shapes(settings.layers)
        shapes |= layer_shapes("critic", [POSITION_SIZE, *settings.layers, 1])
        weights = first_weights(shapes, np.random.default_rng(settings.seed))

        selves = settings.pool_size if "self" in settings.opponents else 0
        self.pool = [PolicyAgent(_policy_part(weights), self.rules) for _ in range(selves)]
        opponents: list[Agent] = []
        for name in settings.opponents:  # the whole pool is drawn as often as any one other
            opponents += self.pool if name == "self" else [load(name, self.rules)] * max(selves, 1)
        self.env = ScaledRewards(
            CribbageVecEnv(
                settings.envs,
                opponent=opponents,
                rules=self.rules,
                reward=settings.reward,
                episode=settings.episode,
                features=True,
            )
        )
        self.env.scale, self.rate = settings.reward_scale, settings.learning_rate
        self.model = MaskablePPO(
            Policy,
            self.env,
            learning_rate=lambda _: self.rate,
            n_steps=settings.rollout,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.entropy,
            policy_kwargs={"weights": weights, "rule_set": settings.rules},
            device=workers.device,
        )
        self.model.set_logger(Logger(None, []))
        assert isinstance(self.model.policy, Policy)
        self.weights, self.optimizers = self.model.policy.weights, [self.model.policy.optimizer]

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        settings = self.settings
        if self.model.num_timesteps == 0:  # a resumed run must not meet its old deals again
            self.model.set_random_seed(
                int(np.random.default_rng([settings.seed, number]).integers(2**31))
            )
        if self.pool and number % settings.pool_rounds == 0:
            oldest = self.pool[number // settings.pool_rounds % len(self.pool)]
            oldest.weights = _policy_part(to_arrays(self.weights))
        self.rate, steps = settings.learning_rate * (1 - done), settings.envs * settings.rollout
        try:
            # It would clear the loss if it logged this, its only iteration.
            self.model.learn(steps, reset_num_timesteps=False, log_interval=2)
        except FloatingPointError:
            return steps, {"loss": float("nan")}
        return steps, {"loss": float(self.model.logger.name_to_value["train/loss"])}

    def agent(self) -> Agent:
        return PolicyAgent(_policy_part(to_arrays(self.weights)), self.rules)

    def state(self) -> dict[str, Array]:
        return super().state() | {
            f"pool/{place}/{name}": array
            for place, agent in enumerate(self.pool)
            for name, array in agent.weights.items()
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        for place, agent in enumerate(self.pool):
            agent.weights = {name: state[f"pool/{place}/{name}"] for name in agent.weights}

    def close(self) -> None:
        self.env.close()


def _policy_part(weights: Mapping[str, Array]) -> dict[str, Array]:
    return {name: array for name, array in weights.items() if name.startswith("policy")}
