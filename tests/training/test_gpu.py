"""Skipped without an NVIDIA GPU. Those that play deals on it also need the `cuda` extra."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from crib_agents import exploitability, load, match
from crib_env import BatchEnv
from crib_training import MMDSettings, SelfPlaySettings, export, make_sb3_env, train
from crib_training.checkpoints import read_checkpoint
from crib_training.selfplay import forecasts, model, targets
from crib_training.selfplay.deals import Deals, deal_everywhere
from crib_training.selfplay.luck import Luck
from crib_training.settings import make_settings
from crib_training.workers import Workers
from playing import TORCHRUN, run, set_options, stop_halfway

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

QUICK = {"threads": 1, "checkpoint_seconds": 0, "curve_steps": 0, "device": "cuda"}
SELFPLAY = {"method": "selfplay", "deals": 128, "steps": 1024}
MMD = {"method": "mmd", "envs": 16, "rollout": 16, "steps": 2048}
PPO = {"method": "ppo", "envs": 16, "rollout": 8, "batch_size": 128, "steps": 1024}
OWN = {"network": torch.nn.Linear(371, 67)}
RECIPES = {
    "selfplay": SELFPLAY,
    "selfplay on two threads": SELFPLAY | {"threads": 2},
    "selfplay against an opponent": SELFPLAY | {"opponent": "greedy", "start": "champion"},
    "selfplay with a user's network": SELFPLAY | OWN,
    "mmd": MMD,
    "mmd for four on two threads": MMD | {"players": 4, "threads": 2, "opponent": "greedy"},
    "mmd with a user's network": MMD | OWN,
    "ppo": PPO | {"opponents": ["greedy", "self"]},
    "ppo with a user's network": PPO | OWN | {"opponents": "self"},
}


@pytest.mark.parametrize(("first", "then"), [("cuda", "cpu"), ("cpu", "cuda")])
@pytest.mark.parametrize("recipe", RECIPES.values(), ids=list(RECIPES))
def test_a_run_resumes_on_the_other_device(recipe, first, then):
    def on(device):
        return make_settings(recipe["method"], QUICK | recipe, {"device": device})

    with pytest.raises(KeyboardInterrupt):
        train(on(first), "run", progress=stop_halfway)
    halfway = read_checkpoint(Path("run"))
    agent = train(on(then), "run", resume=True)
    end = read_checkpoint(Path("run"))
    assert end.position.steps == 2 * halfway.position.steps == recipe["steps"]
    assert any((end.state[name] != array).any() for name, array in halfway.state.items())
    assert match(agent, "random", 60, rules=on(then).game_rules).games == 60


class SameLuck(Luck):
    """Draws on the processor, since each device has its own random numbers."""

    def __init__(self, device):
        super().__init__([0], torch.device("cpu"))
        self.device = device

    def uniform(self, *shape):
        return torch.rand(shape, generator=self._generator).to(self.device)

    def normal(self, *shape):
        return torch.randn(shape, generator=self._generator).to(self.device)


def test_deals_played_on_the_gpu_teach_what_the_processors_do():
    pytest.importorskip("numba_cuda")

    def lessons(device):
        settings = SelfPlaySettings(start="champion", bfloat16=False)
        with Workers(1, device) as workers, torch.no_grad():
            networks, luck = model.Model(settings, workers, None), SameLuck(workers.device)
            assert networks.home.type == device
            networks.refresh()
            deals = Deals(deal_everywhere(256, 121, luck), networks, None, 0.15, luck)
            habits = forecasts.no_habits(workers.device)
            forecasts.count_habits(deals, [0, 1], habits)
            lines, *replies = forecasts.reply_targets(deals, [0, 1])
            return [
                deals.games.words,
                *targets.pegging_targets(deals),
                *targets.discard_targets(deals, hands=64, splits=4),
                *forecasts.board_targets(deals, [0, 1]),
                networks.reply_logits(lines),
                *replies,
                *habits.values(),
            ]

    torch.testing.assert_close(
        lessons("cuda"), lessons("cpu"), check_device=False, atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("deals_on", ["cuda", "cpu"])
def test_selfplay_learns(deals_on, monkeypatch):
    if deals_on == "cuda":
        pytest.importorskip("numba_cuda")
    monkeypatch.setattr(model, "playing_device", lambda _: torch.device(deals_on))
    agent = train(SelfPlaySettings(steps=30_000, deals=512, **QUICK), "run")
    assert match(agent, "greedy", 4000).ci95[0] > 0.58


def test_mmd_nears_an_equilibrium():
    sizes = {"steps": 300_000, "envs": 256, "rollout": 24, "updates": 4}
    agent = train(MMDSettings(rules="pegging-2", **sizes, **QUICK), "run")
    assert exploitability(agent, rules="pegging-2").exploitability < 0.04  # greedy has 0.17


@pytest.mark.parametrize("recipe", [SELFPLAY, MMD], ids=["selfplay", "mmd"])
def test_two_processes_can_share_one_gpu(recipe):
    chosen = QUICK | recipe | {"device": "cuda:0"}
    command = "-m", "crib_cli", "train", recipe["method"], "--games=0", "--out=run"
    run(sys.executable, *TORCHRUN, *command, *set_options(chosen))
    assert read_checkpoint(Path("run")).position.rounds == 4


@pytest.mark.parametrize("kind", ["module", "sb3"])
def test_a_network_on_the_gpu_plays_as_its_export_does(kind):
    if kind == "module":
        network = torch.nn.Linear(371, 67).cuda()
    else:
        network = MaskablePPO("MlpPolicy", make_sb3_env(4), n_steps=16, device="cuda").learn(64)
    seen = BatchEnv(64).reset(seed=0).observation
    live, exported = load(network), load(export(network, "agent.onnx"))
    np.testing.assert_allclose(live.logits(seen), exported.logits(seen), atol=1e-4)
