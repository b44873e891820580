"""The speed of exact answers in the pegging games. All but CFR beside OpenSpiel use every core."""

import statistics
from collections.abc import Callable

import numpy as np

from crib_agents import exploitability, solve
from crib_agents.exact.cfr import Solver
from crib_agents.exact.solving import TARGETS
from crib_agents.exact.sweeps import sharing
from crib_agents.exact.tree import grow_tree
from crib_cli.bench.timing import Figure, Job, openspiel, rates, seconds_for
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.observation import BASE_SIZE
from crib_env.rules import Rules

HIDDEN = 128


class Network:
    """A policy as a user would write one, which mixes everywhere and so is asked everything."""

    batched = True

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self.first = rng.standard_normal((BASE_SIZE, HIDDEN), np.float32) / 10
        self.second = rng.standard_normal((HIDDEN, ACTIONS), np.float32) / 10

    def probabilities(self, seen: dict[str, Array]) -> Array:
        hidden = np.maximum(seen["observation"].astype(np.float32) @ self.first, 0)
        odds = np.exp(hidden @ self.second) * seen["action_mask"]
        chances: Array = odds / odds.sum(axis=1, keepdims=True)
        return chances


def _long_jobs(rules: str) -> dict[str, Callable[[], object]]:
    network = f"a {BASE_SIZE}-{HIDDEN}-{ACTIONS} network"
    return {
        f"exploitability of greedy, {rules}": lambda: exploitability("builtin:greedy", rules),
        f"exploitability of {network}, {rules}": lambda: exploitability(Network, rules),
        f"solving {rules} to {TARGETS[rules]:g}": lambda: solve(rules),
    }


def _ten_times(iterate: Callable[[], object]) -> Job:
    return lambda: len([iterate() for _ in range(10)])


def exact(seconds: float) -> list[Figure]:
    with sharing(threads=1) as for_each:
        jobs = {"ours": _ten_times(Solver(grow_tree(Rules("pegging-2")), for_each).iterate)}
        if pyspiel := openspiel():
            leduc = pyspiel.load_game("leduc_poker")
            jobs["peer"] = _ten_times(pyspiel.CFRSolver(leduc).evaluate_and_update_policy)
        rate = rates(jobs, seconds)
    ours, peer = rate["ours"], rate.get("peer")
    return [
        *([Figure("OpenSpiel's C++ CFR, Leduc poker", peer, "iterations/s")] if peer else []),
        Figure("CFR, pegging-2", ours, "iterations/s", peer and ours / peer, "OpenSpiel"),
        *(
            Figure(name, statistics.median(seconds_for(job) for _ in range(3)), "s")
            for name, job in _long_jobs("pegging-3").items()
        ),
    ]


def four_cards(seconds: float) -> list[Figure]:
    for job in _long_jobs("pegging-3").values():  # so that no compiling is timed
        job()
    return [Figure(name, seconds_for(job), "s") for name, job in _long_jobs("pegging-4").items()]
