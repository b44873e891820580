"""The speed of random games, through the engine and the environments."""

import tracemalloc
from typing import Any

import numpy as np
import pettingzoo

import crib_env
from crib_cli.bench.timing import Figure, Job, openspiel, rates

LARGE = 65_536  # games in a batch
_PAST_THE_END = 400  # more steps than any random game takes


def _openspiel(players: int = 2) -> dict[str, Job]:
    if not (pyspiel := openspiel()):
        return {}
    game, rng = pyspiel.load_game("cribbage", {"players": players}), np.random.default_rng(0)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(players)]

    def job() -> float:
        for seed in rng.integers(2**31, size=100).tolist():
            pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        return 100

    return {"OpenSpiel": job}


def _batch(games: int, threads: int = 1, players: int = 2) -> Job:
    """Counts steps."""
    batch = crib_env.BatchEnv(games, threads, players=players)
    batch.reset(seed=0)
    for _ in range(300):  # until the games have drifted out of step
        batch.step(batch.sample_actions())
    return lambda: len(batch.step(batch.sample_actions()).seat)


def _steps_a_game(players: int = 2) -> float:
    batch = crib_env.BatchEnv(1000, players=players)
    batch.reset(seed=0)
    ended = np.array([batch.step(batch.sample_actions()).terminated for _ in range(_PAST_THE_END)])
    return float(ended.argmax(axis=0).mean() + 1)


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
        "BatchEnv, 65,536 games": (LARGE, 1),
        "the same, two threads": (LARGE, 2),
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
        Figure("BatchEnv memory", _bytes_a_game(LARGE), "bytes a game"),
        Figure("PettingZoo's tic-tac-toe", rate["tic-tac-toe"], "turns/s"),
        Figure(
            "AEC loop with last()",
            rate["AEC"],
            "turns/s",
            rate["AEC"] / rate["tic-tac-toe"],
            "tic-tac-toe",
        ),
    ]


def more_players(seconds: float) -> list[Figure]:
    return [*_table_of(3, seconds), *_table_of(4, seconds)]


def _table_of(players: int, seconds: float) -> list[Figure]:
    rules = crib_env.Rules(players=players)
    jobs = {
        **_openspiel(players),
        "random_playouts": lambda: len(crib_env.random_playouts(5000, rules=rules)),
        "BatchEnv": _batch(LARGE, players=players),
    }
    rate = rates(jobs, seconds)
    rate["BatchEnv"] /= _steps_a_game(players)
    peer, table = rate.pop("OpenSpiel", None), f"{players} players"
    return [
        *([Figure(f"OpenSpiel's C++ loop, {table}", peer, "games/s")] if peer else []),
        *(
            Figure(f"{name}, {table}", speed, "games/s", peer and speed / peer, "OpenSpiel")
            for name, speed in rate.items()
        ),
    ]
