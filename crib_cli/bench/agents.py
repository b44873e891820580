"""The speed of agents, in the arena and a move at a time."""

from typing import Any

import crib_env
from crib_agents.arena.match import match
from crib_agents.loading import load
from crib_cli.bench.timing import Figure, Job, rates
from crib_env.engine.jit import Array


def first_legal(observation: dict[str, Array]) -> int:
    return int(observation["action_mask"].argmax())


def agents(seconds: float) -> list[Figure]:
    def games(a: Any, b: str, a_second: int, jobs: int = 1) -> Job:
        return lambda: match(a, b, max(int(a_second * seconds / 2), 2), jobs=jobs).games

    env, champion, positions = crib_env.env(), load("builtin:champion"), []
    env.reset(seed=0)
    while env.game.winner is None:
        positions.append(env.last()[0])
        env.step(champion.act(positions[-1]))
    jobs = {
        "greedy against random": games("builtin:greedy", "builtin:random", 40_000),
        "expert against itself": games("builtin:expert", "builtin:expert", 1000),
        "a Python function against greedy": games(first_legal, "builtin:greedy", 4000),
        "champion against greedy": games("builtin:champion", "builtin:greedy", 6000),
    }
    shared = {
        "one": games("builtin:expert", "builtin:expert", 3000),
        "two": games("builtin:expert", "builtin:expert", 3000, jobs=2),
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
