"""The training figures of `crib bench`."""

import itertools
import time
from typing import Any

from crib_cli.bench.timing import Figure, Job, rates
from crib_training.learner import Learner
from crib_training.mmd.settings import MMDSettings
from crib_training.ppo.settings import PPOSettings
from crib_training.ppo.trainer import PPO
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.selfplay.trainer import SelfPlay
from crib_training.workers import Workers


def _rounds(learner: Learner) -> Job:
    numbers = itertools.count()
    return lambda: learner.learn(next(numbers), 0.5)[0]


def training(seconds: float) -> list[Figure]:
    with Workers(1, "cpu") as one, Workers(2, "cpu") as two:
        ppo = PPO(PPOSettings(), one)
        jobs = {"ppo": _rounds(ppo), "mmd": _rounds(MMDSettings().learner(one))}
        jobs |= {
            name: _rounds(SelfPlay(SelfPlaySettings(), workers))
            for name, workers in [("one", one), ("two", two)]
        }
        rate = rates(jobs, 2 * seconds)

        step_wait, in_env = ppo.env.step_wait, []

        def timed_step() -> Any:
            began, outcome = time.perf_counter(), step_wait()
            in_env.append(time.perf_counter() - began)
            return outcome

        ppo.env.step_wait = timed_step  # type: ignore[method-assign]
        began = time.perf_counter()
        for _ in range(3):
            jobs["ppo"]()
        share = sum(in_env) / (time.perf_counter() - began)
    return [
        Figure("PPO against greedy", rate["ppo"], "steps/s"),
        Figure("the environment's share of that", 100 * share, "%"),
        Figure("MMD self-play", rate["mmd"], "steps/s", rate["mmd"] / rate["ppo"], "PPO"),
        Figure("self-play", rate["one"], "deals/s"),
        Figure(
            "self-play, two threads",
            rate["two"],
            "deals/s",
            rate["two"] / rate["one"],
            "one thread",
        ),
    ]
