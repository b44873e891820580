"""The measurements behind `crib bench`. Peers are timed in the same run, in alternating turns."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pettingzoo
import threadpoolctl

import crib_env
from crib_agents.arena.match import match
from crib_agents.loading import load
from crib_env.engine.jit import Array

Job = Callable[[], float]  # does some work, and says how much
_FIRST_STEP = """
import crib_env
env = crib_env.env()
env.reset(seed=0)
env.step(int(env.last()[0]["action_mask"].argmax()))
"""


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    ratio: float | None = None
    beside: str = ""  # what the ratio is to


def rates(jobs: Mapping[str, Job], seconds: float, turns: int = 5) -> dict[str, float]:
    """Each job's median work a second, after a call to warm it up."""
    found: dict[str, list[float]] = {name: [] for name in jobs}
    with threadpoolctl.threadpool_limits(1, "blas"):
        for job in jobs.values():
            job()
        for _ in range(turns):
            for name, job in jobs.items():
                began, work = time.perf_counter(), job()
                while time.perf_counter() - began < seconds / turns:
                    work += job()
                found[name].append(work / (time.perf_counter() - began))
    return {name: statistics.median(each) for name, each in found.items()}


def _openspiel() -> dict[str, Job]:
    try:
        import pyspiel
    except ModuleNotFoundError:
        warnings.warn("to compare with OpenSpiel: pip install 'crib-env[openspiel]'", stacklevel=1)
        return {}
    game, rng = pyspiel.load_game("cribbage"), np.random.default_rng(0)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in (0, 1)]

    def job() -> float:
        for seed in rng.integers(2**31, size=100).tolist():
            pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        return 100

    return {"OpenSpiel": job}


def _batch(games: int, threads: int) -> Job:
    """Counts steps."""
    batch = crib_env.BatchEnv(games, threads)
    batch.reset(seed=0)
    for _ in range(300):  # until the games have drifted out of step
        batch.step(batch.sample_actions())
    return lambda: len(batch.step(batch.sample_actions()).seat)


def _steps_a_game() -> float:
    batch = crib_env.BatchEnv(1000)
    batch.reset(seed=0)
    lengths = np.array([batch.step(batch.sample_actions()).terminated for _ in range(250)]).argmax(
        axis=0
    )
    return float(lengths.mean() + 1)


def _bytes_a_game(games: int) -> float:
    """At the peak, with one step's arrays held while the next's are made."""
    tracemalloc.start()
    batch = crib_env.BatchEnv(games)
    held = [batch.reset(seed=0), batch.step(batch.sample_actions())]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / len(held[0].seat)


def _turns(env: Any) -> Job:
    rng = np.random.default_rng(0)
    env.reset(seed=0)

    def job() -> float:
        turns, draws = 0, rng.integers(2**30, size=1024).tolist()
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = observation["action_mask"].nonzero()[0]
                env.step(int(legal[draws[turns] % len(legal)]))
                turns += 1
        return turns

    return job


def engine(seconds: float) -> list[Figure]:
    batches = {
        "BatchEnv, 1,000 games": (1000, 1),
        "BatchEnv, 65,536 games": (65_536, 1),
        "the same, two threads": (65_536, 2),
    }
    jobs = {
        **_openspiel(),
        "random_playouts": lambda: len(crib_env.random_playouts(5000)),
        **{name: _batch(*size) for name, size in batches.items()},
        "tic-tac-toe": _turns(pettingzoo.make("aec", "classic/tictactoe-v3")),
        "AEC": _turns(pettingzoo.make("aec", "crib_env/cribbage-v0")),
    }
    rate, steps = rates(jobs, seconds), _steps_a_game()
    peer, (small, large, shared) = rate.get("OpenSpiel"), batches

    def games(name: str, speed: float) -> Figure:
        return Figure(name, speed, "games/s", peer and speed / peer, "OpenSpiel")

    return [
        *([Figure("OpenSpiel's C++ loop", peer, "games/s")] if peer else []),
        games("random_playouts", rate["random_playouts"]),
        games(small, rate[small] / steps),
        games(large, rate[large] / steps),
        Figure(shared, rate[shared] / steps, "games/s", rate[shared] / rate[large], "one thread"),
        Figure("BatchEnv steps, one thread", rate[large], "steps/s"),
        Figure("BatchEnv memory", _bytes_a_game(65_536), "bytes a game"),
        Figure("PettingZoo's tic-tac-toe", rate["tic-tac-toe"], "turns/s"),
        Figure(
            "AEC loop with last()",
            rate["AEC"],
            "turns/s",
            rate["AEC"] / rate["tic-tac-toe"],
            "tic-tac-toe",
        ),
    ]


def first_legal(observation: dict[str, Array]) -> int:
    return int(observation["action_mask"].argmax())


def agents(seconds: float) -> list[Figure]:
    def games(a: Any, b: str, a_second: int, jobs: int = 1) -> Job:
        return lambda: match(a, b, max(int(a_second * seconds / 2), 2), jobs=jobs).games

    env, champion, positions = crib_env.env(), load("champion"), []
    env.reset(seed=0)
    while env.game.winner is None:
        positions.append(env.last()[0])
        env.step(champion.act(positions[-1]))
    jobs = {
        "greedy against random": games("greedy", "random", 40_000),
        "expert against itself": games("expert", "expert", 1000),
        "a Python function against greedy": games(first_legal, "greedy", 4000),
        "champion against greedy": games("champion", "greedy", 6000),
    }
    shared = {
        "one": games("expert", "expert", 3000),
        "two": games("expert", "expert", 3000, jobs=2),
    }
    rate = rates(
        {**jobs, **shared, "move": lambda: len([champion.act(each) for each in positions])}, seconds
    )
    return [
        *(Figure(name, rate[name], "games/s") for name in jobs),
        Figure(
            "expert against itself, two jobs",
            rate["two"],
            "games/s",
            rate["two"] / rate["one"],
            "one job",
        ),
        Figure("champion.act", 1e6 / rate["move"], "µs a move"),
    ]


def start(seconds: float) -> list[Figure]:
    """From launching Python to the end of an environment's first step."""

    def launch(cache: str) -> float:
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", _FIRST_STEP],
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
            check=True,
        )
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as cache:
        first, later = launch(cache), statistics.median(launch(cache) for _ in range(3))
    return [
        Figure("first step, compiling", first, "s"),
        Figure("first step, warm cache", later, "s"),
    ]
