"""Times every public call at several sizes, and prints the times as tables.

A figure is the cost of one item, so a row that grows no faster than its job is flat or falls.
"""

import functools
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import torch

import crib_agents
import crib_env
import crib_training
from crib_cli.bench.timing import rates

SIZES = 1, 64, 4096, 65_536
SLOWEST = 5  # seconds: a size that would take longer for one call is left out
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)


def batch_env(n, **options):
    env = crib_env.BatchEnv(n, **options)
    env.reset(seed=0)
    return lambda: env.step(env.sample_actions())


def state(n):
    env = crib_env.BatchEnv(n)
    env.reset(seed=0)
    return env.state


def ten_steps(env):
    """A deal is about five moves of one seat, so this covers both phases."""
    env.reset()
    return lambda: [len(env.step(env.action_masks().argmax(axis=1))) for _ in range(10)]


def vector_env(n, **options):
    return ten_steps(gymnasium.make_vec("crib_agents:Cribbage-v0", n, **options))


def single_env(n):
    env = gymnasium.make("crib_agents:Cribbage-v0")
    env.reset(seed=0)
    return lambda: [env.step(env.action_masks().argmax())[2] and env.reset() for _ in range(n)]


def positions(n):
    games = [crib_env.Game(seed) for seed in range(10)]
    for moves, game in enumerate(games):
        for _ in range(moves):
            game.step(game.legal_actions()[0])
    return crib_env.GameBatch.of(games[(row + 3) % 10] for row in range(n))


def ask(n, name, method="act"):
    answer, seen = getattr(crib_agents.load(name), method), positions(n).observe()
    return lambda: answer(seen)


def network():
    return torch.nn.Sequential(torch.nn.Linear(371, 128), torch.nn.ReLU(), torch.nn.Linear(128, 67))


@functools.cache
def exported():
    return crib_training.export(network(), folder / "network.onnx")


def act_on_views(n):
    agent, views = crib_agents.load("greedy"), [crib_env.View.of("5H5C6D7SKD2C", dealer=True)] * n
    return lambda: agent.act(views)


def parallel_env(n):
    env = crib_env.parallel_env()
    seen = env.reset(seed=0)[0]

    def step():
        nonlocal seen
        seen = env.step({each: seen[each]["action_mask"].argmax() for each in env.agents})[0]
        seen = seen if env.agents else env.reset()[0]

    return lambda: [step() for _ in range(n)]


def matches(**terms):
    """Of about so many games: a match is made of whole sets."""
    return lambda n: lambda: crib_agents.match("greedy", "random", n, **terms)


def score_hands(n):
    cards = np.random.default_rng(0).random((n, 52)).argsort(axis=1)
    return lambda: crib_env.score_hands(cards[:, :4], cards[:, 4])


def determinize(n):
    view = positions(1)[0].view(0)
    return lambda: crib_env.determinize_batch(view, n)


def record(n):
    (path := folder / f"{n}.jsonl").unlink(missing_ok=True)
    crib_agents.match("greedy", "random", n, record=path)
    return path


def read(n):
    path = record(n)
    return lambda: sum(1 for _ in crib_env.read_transitions(path))


def each(function, *arguments):
    return lambda n: lambda: [function(*arguments) and None for _ in range(n)]


GAME = positions(1)[0]
CALLS = {  # by name: how to make a job of a size, and how many items that is for each of the size
    "`score_hand`": (each(crib_env.score_hand, "5H 5C 5D JS", "5S"), 1),
    "`score_play`": (each(crib_env.score_play, "4H 6S 5D"), 1),
    "`score_hands`": (score_hands, 1),
    "`Game()`": (each(crib_env.Game), 1),
    "`Game.copy`": (each(GAME.copy), 1),
    "`Game.view`": (each(GAME.view, 0), 1),
    "`determinize_batch`": (determinize, 1),
    "`GameBatch.rollout`": (lambda n: positions(n).rollout, 1),
    "`random_playouts`": (lambda n: lambda: crib_env.random_playouts(n), 1),
    "Gymnasium step against `greedy`": (single_env, 1),
    "`BatchEnv` step": (batch_env, 1),
    "the same, with features": (lambda n: batch_env(n, features=True), 1),
    "the same, with the last deal": (lambda n: batch_env(n, last_deal=True), 1),
    "the same, at `pegging-4`": (lambda n: batch_env(n, rules="pegging-4"), 1),
    "the same, with three players": (lambda n: batch_env(n, players=3), 1),
    "the same, with four": (lambda n: batch_env(n, players=4), 1),
    "`BatchEnv.state`": (state, 1),
    "`parallel_env` step": (parallel_env, 1),
    **{
        f"vector step against `{name}`": (lambda n, name=name: vector_env(n, opponent=name), 10)
        for name in crib_agents.BUILT_IN
    },
    "the same against `greedy`, with features": (lambda n: vector_env(n, features=True), 10),
    "the same, with four players": (lambda n: vector_env(n, players=4), 10),
    "SB3 step against `greedy`": (lambda n: ten_steps(crib_training.make_sb3_env(n)), 10),
    **{
        f"`act` of `{name}`": (lambda n, name=name: ask(n, name), 1)
        for name in ("greedy", "champion")
    },
    "`act` of a torch module": (lambda n: ask(n, network()), 1),
    "`act` of an ONNX file": (lambda n: ask(n, exported()), 1),
    "`act` of `greedy`, on views": (act_on_views, 1),
    "`probabilities` of `champion`": (lambda n: ask(n, "champion", "probabilities"), 1),
    "`View.of`": (each(functools.partial(crib_env.View.of, dealer=True), "5H5C6D7SKD2C"), 1),
    "`hint`": (each(crib_agents.hint, "5H 5C 6D 7S KD 2C"), 1),
    "`match`, a game": (matches(), 1),
    "the same, recorded": (lambda n: lambda: record(n), 1),
    "a game of `pegging-4`": (matches(rules="pegging-4"), 1),
    "a game of three players": (matches(players=3), 1),
    "a game of four": (matches(players=4), 1),
    "`read_transitions`, a game": (read, 1),
}
COMMANDS = [  # each with a usual size and ten times it, if it has a size
    ("--help",),
    ("score 5H5C5DJS --starter 5S",),
    ("hint 5H5C6D7SKD2C",),
    ("play",),
    ("eval champion greedy --games {}", 10_000, 100_000),
    ("tournament random ppo --games {0} --report {0}.html", 10_000, 100_000),
    ("review 4096.jsonl --game {}", 400, 4000),
    ("replay 4096.jsonl --game {}", 400, 4000),
    ("train selfplay --games 0 --steps {}", 10_000, 100_000),
    ("train ppo --games 0 --steps {}", 50_000, 500_000),
    ("train mmd --games 0 --steps {}", 200_000, 2_000_000),
    ("exploit greedy --games 2 --steps {}", 10_000, 100_000),
    ("exploit greedy --rules pegging-3",),
    ("solve pegging-3 --iterations {0} --out {0}.safetensors", 100, 1000),
    ("eval greedy random --review --games {}", 1000, 10_000),
]


def time_calls():
    print(
        "| µs for one item (peak MB at the largest size) |",
        " | ".join(f"{n:,}" for n in SIZES),
        "|",
    )
    print("|---|" + "--:|" * len(SIZES))
    for name, (make, items) in CALLS.items():
        cells, seconds = [], 0.0
        for n in SIZES:
            if seconds * n < SLOWEST or n <= 64:
                job = make(n)
                seconds = 1 / rates({name: lambda job=job, n=n: (job(), n)[1]}, 0.1, turns=1)[name]
                cells.append(f"{float(f'{1e6 * seconds / items:.2g}'):,g}")
        tracemalloc.start()
        job()
        cells[-1] += f" ({tracemalloc.get_traced_memory()[1] / 1e6:.0f})"
        tracemalloc.stop()
        print(f"| {name} |", " | ".join(cells + [""] * (len(SIZES) - len(cells))), "|", flush=True)


def time_commands():
    print("| Seconds (peak MB) | Usual | Ten times |\n|---|--:|--:|")
    record(4096)
    # A small process launches each command, or this one's size would count as the command's.
    launch = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
    launch += "capture_output=True, input=b''); print(resource.getrusage(-1).ru_maxrss >> 10)"
    for command, *sizes in COMMANDS:
        cells = []
        for size in sizes or [None]:
            crib = sys.executable, "-m", "crib_cli", *command.format(size).split()
            began = time.perf_counter()
            peak = subprocess.check_output(
                [sys.executable, "-c", launch, *crib], cwd=folder, text=True
            )
            cells.append(f"{time.perf_counter() - began:.2f} ({peak.strip()})")
        usual = command.format(sizes[0] if sizes else "")
        print(f"| `crib {usual}` |", " | ".join([*cells, ""][:2]), "|", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["calls", "commands"]:
        {"calls": time_calls, "commands": time_commands}[part]()
        print()
