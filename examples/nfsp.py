"""Neural fictitious self-play (Heinrich and Silver, 2016), as a method of your own.

    python nfsp.py runs/nfsp rules=pegging-3 steps=5_000_000

Two classes get it the run folder, the curve, resuming and `crib compare`. It uses the networks
of `crib train mmd`. With a thousand games at once, its Q-learning needs no replay memory.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from crib_env import BatchEnv
from crib_env.agent import sample
from crib_env.engine.hidden import views_of
from crib_env.engine.table import blank_games
from crib_training import train
from crib_training.learner import Learner
from crib_training.mmd.model import MixedPolicy
from crib_training.networks import ILLEGAL
from crib_training.rollouts import roll_out
from crib_training.settings import Settings, parse_overrides, read_toml

GAMES, MOVES, UPDATES, BATCH = 1024, 48, 8, 2048
LAYERS = {"discard": [64, 64], "pegging": [128, 64]}


class NFSPSettings(Settings):
    method: str = "nfsp"
    anticipation: float = 0.2  # the share of games in which a seat plays its best response
    exploration: float = 0.06
    gamma: float = 0.95
    learning_rate: float = 3e-3
    reservoir: int = 500_000  # moves of the best responses, kept evenly from the whole run

    def learner(self, workers, saved=None):
        self.refuse_unused("this example uses one core", "threads", "device")
        return NFSP(self, workers)


class NFSP(Learner):
    def __init__(self, settings, workers):
        self.settings, self.env, rules = settings, None, settings.game_rules
        self.q, self.average = (
            MixedPolicy(LAYERS, rules, settings.seed, torch.device("cpu"), workers.dtype("auto"))
            for _ in range(2)
        )
        self.weights = self.average.weights | {f"q.{n}": w for n, w in self.q.weights.items()}
        self.optimizers = [torch.optim.Adam(self.weights.values(), fused=True)]
        self.views = blank_games(settings.reservoir, rules)
        self.actions, self.offered = np.zeros(settings.reservoir, np.int64), np.zeros(1, np.int64)
        for name in "views", "actions", "offered":  # the same memory, so checkpoints hold it
            self.weights[name] = torch.from_numpy(getattr(self, name).view(np.uint8))

    def learn(self, number, done):
        settings, rng = self.settings, np.random.default_rng([self.settings.seed, number])
        if not self.env:
            self.env = BatchEnv(GAMES, rules=settings.game_rules, reward="margin")
            self.env.reset(int(rng.integers(2**62)))

        @torch.no_grad()
        def choose(games):
            views = views_of(games, np.arange(len(games)))
            q = self.q.logits(views).numpy()
            exploring = rng.random(len(games)) < settings.exploration
            response = np.where(exploring, sample(q > ILLEGAL, rng), q.argmax(1))
            habit = sample(self.average.logits(views).softmax(1).numpy(), rng)
            # A byte of the game's seed decides for each seat, so the choice holds all game.
            responds = (games["seed"] >> 8 * games["turn"]) % 256 < 256 * settings.anticipation
            return np.where(responds, response, habit), views, q.max(1), responds

        played = roll_out(self.env, MOVES, choose)
        views, best, responds = played.notes
        _, targets, known = played.advantages(best, settings.gamma, 0)  # one-step Q-learning
        self.remember(views[responds], played.actions[responds], rng)

        (optimizer,) = self.optimizers
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
        for rows in np.array_split(rng.permutation(known.nonzero()[0]), UPDATES):
            q = self.q.logits(views[rows])[np.arange(len(rows)), played.actions[rows]]
            q_error = (q - torch.from_numpy(targets[rows])).square().mean()
            kept = rng.integers(min(self.offered[0], settings.reservoir), size=BATCH)
            logits, actions = self.average.logits(self.views[kept]), self.actions[kept]
            loss = q_error + torch.nn.functional.cross_entropy(logits, torch.from_numpy(actions))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return GAMES * MOVES, {"loss": loss.item(), "q_error": q_error.item()}

    def remember(self, views, actions, rng):
        """Reservoir sampling: the nth move offered takes any of n places, most of them unreal."""
        numbers = self.offered[0] + np.arange(len(views))
        places = np.where(numbers < len(self.views), numbers, rng.integers(numbers + 1))
        real = places < len(self.views)
        self.views[places[real]], self.actions[places[real]] = views[real], actions[real]
        self.offered += len(views)

    def agent(self):
        return self.average.agent()


if __name__ == "__main__":
    folder, values = Path(sys.argv[1]), {}
    for given in sys.argv[2:]:  # recipes, and settings as name=value
        values |= read_toml(Path(given)) if given.endswith(".toml") else parse_overrides([given])
    resume = (folder / "checkpoint.safetensors").exists()
    train(NFSPSettings(**values), folder, resume=resume, callback=lambda point, _: print(point))
