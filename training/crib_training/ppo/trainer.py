"""sb3-contrib's MaskablePPO for one seat, against fixed opponents or its earlier selves."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper

from crib_agents.loading import load
from crib_agents.neural.inputs.fields import numbers_in
from crib_agents.neural.inputs.ppo import POSITION
from crib_agents.neural.layers import layer_shapes
from crib_agents.neural.module_agent import ModuleAgent
from crib_agents.neural.policy_agent import PolicyAgent, policy_shapes
from crib_env.agent import Agent
from crib_env.errors import CribError
from crib_training.learner import Learner, first_weights, to_arrays
from crib_training.networks import UsersPolicy
from crib_training.ppo.policy import Moves, Policy
from crib_training.ppo.settings import SELF, PPOSettings
from crib_training.sb3_env import CribbageVecEnv
from crib_training.settings import State
from crib_training.workers import Workers

_METRICS = {"loss": "loss", "divergence": "approx_kl", "critic_error": "value_loss"}  # SB3's names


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
            raise CribError("ppo runs in one process. Under torchrun, use mmd or selfplay.")
        torch.set_num_threads(settings.threads or 1)  # more stall badly whenever a core is busy
        self.settings, self.rules, device = settings, settings.game_rules, workers.device
        self.users = None
        if settings.network is not None:
            self.users = UsersPolicy(settings.network, self.rules, settings.seed, device)
        shapes = {} if self.users else policy_shapes(settings.layers)
        shapes |= layer_shapes("critic", [numbers_in(POSITION), *settings.layers, 1])
        self.weights = {
            name: torch.nn.Parameter(torch.tensor(array, device=device))
            for name, array in first_weights(shapes, np.random.default_rng(settings.seed)).items()
        }
        self.weights |= self.users.weights if self.users else {}

        self.env = ScaledRewards(
            CribbageVecEnv(
                settings.envs,
                **self._table(),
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
            rollout_buffer_class=Moves,
            policy_kwargs={"weights": self.weights, "rules": self.rules, "users": self.users},
            device=device,
        )
        self.model.set_logger(Logger(None, []))
        self.optimizers = [self.model.policy.optimizer]

    def _table(self) -> dict[str, Any]:
        """Who sits in the other seats, as options of the environment."""
        settings = self.settings
        selves = settings.pool_size if settings.meets_itself else 0
        self.pool = [self.agent() for _ in range(selves)]
        self.pool_weights = [self._policy_weights()] * selves
        frozen = [load(each, self.rules) for each in settings.opponents if each != SELF]
        # The whole pool is drawn as often as any one other opponent.
        table: dict[str, Any] = {
            "opponent": frozen * max(selves, 1) + self.pool * settings.opponents.count(SELF)
        }
        self.twin = self.agent() if settings.has_partner and settings.partner == SELF else None
        if self.twin:
            table["partner"] = self.twin
        elif settings.has_partner:
            table["partner"] = load(settings.partner, self.rules)
            frozen.append(table["partner"])
        self.depends_on = frozen
        return table

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        settings = self.settings
        if self.model.num_timesteps == 0:  # a resumed run must not meet its old deals again
            seed = np.random.default_rng([settings.seed, number]).integers(2**31)
            self.model.set_random_seed(int(seed))
        if self.pool and number % settings.pool_rounds == 0:
            oldest = number // settings.pool_rounds % len(self.pool)
            self.pool_weights[oldest] = self._policy_weights()
            _give(self.pool[oldest], self.pool_weights[oldest])
        if self.twin:
            _give(self.twin, self._policy_weights())
        self.rate, steps = settings.learning_rate * (1 - done), settings.envs * settings.rollout
        try:
            # It would clear the metrics if it logged this, its only iteration.
            self.model.learn(steps, reset_num_timesteps=False, log_interval=2)
        except FloatingPointError:
            return steps, {"loss": float("nan")}
        logged = self.model.logger.name_to_value
        metrics = {ours: float(logged[f"train/{theirs}"]) for ours, theirs in _METRICS.items()}
        return steps, metrics | {"entropy": -float(logged["train/entropy_loss"])}

    def _policy_weights(self) -> State:
        return to_arrays({n: w for n, w in self.weights.items() if not n.startswith("critic.")})

    def agent(self) -> Agent:
        return self.users.agent() if self.users else PolicyAgent(self._policy_weights(), self.rules)

    def state(self) -> State:
        return super().state() | {
            f"pool/{place}/{name}": array
            for place, weights in enumerate(self.pool_weights)
            for name, array in weights.items()
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        for place, agent in enumerate(self.pool):
            weights = {name: state[f"pool/{place}/{name}"] for name in self.pool_weights[place]}
            self.pool_weights[place] = weights
            _give(agent, weights)

    def close(self) -> None:
        self.env.close()
        super().close()


def _give(agent: Agent, weights: State) -> None:
    """Change the weights of a copy of the learner, which stays in its seat."""
    if isinstance(agent, ModuleAgent):
        named = {name.removeprefix("network."): torch.tensor(w) for name, w in weights.items()}
        agent.module.load_state_dict(named)
    else:
        assert isinstance(agent, PolicyAgent)
        agent.weights = weights
