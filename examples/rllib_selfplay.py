"""RLlib self-play with masks, on a local Ray instance. For a cluster, change only `ray.init`."""

import os
import sys

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, keeps Ray on loopback

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import nn

import crib_agents
import crib_env
from crib_env import LAYOUT


class Masked(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        inputs = self.observation_space["observation"].shape[0]
        self.actor, self.critic = (
            nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, n)) for n in (67, 1)
        )
        self.prices = nn.Parameter(
            torch.zeros(3)
        )  # shared by all actions, so they are soon learned

    def _forward(self, batch, **kwargs):
        seen, mask = batch[Columns.OBS]["observation"], batch[Columns.OBS]["action_mask"]
        points, hand, crib = (
            50 * price * seen[:, LAYOUT[name]]
            for price, name in zip(
                self.prices, ["card_points", "mean_hand", "mean_crib"], strict=True
            )
        )
        logits = self.actor(seen) + torch.cat([points, hand + crib], dim=1)
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(mask == 0, -1e8)}

    def compute_values(self, batch, embeddings=None):
        return 5 * self.critic(batch[Columns.OBS]["observation"])[:, 0]


ray.init(address="local", num_cpus=3, include_dashboard=False, log_to_driver=False)
register_env(
    "cribbage",
    lambda _: PettingZooEnv(crib_env.env(features=True, reward="margin", episode="deal")),
)
algorithm = (
    PPOConfig()
    .environment("cribbage", disable_env_checking=True)  # its check ignores the mask
    .env_runners(num_env_runners=2)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=Masked))
    .training(
        lr=1e-3,
        train_batch_size_per_learner=4000,
        minibatch_size=250,
        num_epochs=3,
        lambda_=0.8,
        vf_clip_param=1000,
        use_kl_loss=False,
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 6):
    algorithm.train()
module = algorithm.get_module("shared")
algorithm.stop()
ray.shutdown()


def rllib(batch):
    tensors = {key: torch.tensor(rows) for key, rows in batch.items()}
    return (
        module.forward_inference({Columns.OBS: tensors})[Columns.ACTION_DIST_INPUTS]
        .argmax(dim=1)
        .numpy()
    )


rllib.features = rllib.batched = True
print(crib_agents.match(rllib, "random", games=10_000))
