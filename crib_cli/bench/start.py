"""How long a new process takes to reach an environment's first step."""

import os
import statistics
import subprocess
import sys
import tempfile

from crib_cli.bench.timing import Figure, seconds_for

_FIRST_STEP = """
import crib_env
env = crib_env.env()
env.reset(seed=0)
env.step(int(env.last()[0]["action_mask"].argmax()))
"""


def start(seconds: float) -> list[Figure]:
    def launch(cache: str) -> float:
        command, cached = [sys.executable, "-c", _FIRST_STEP], {"NUMBA_CACHE_DIR": cache}
        return seconds_for(lambda: subprocess.run(command, env=os.environ | cached, check=True))

    with tempfile.TemporaryDirectory() as cache:
        first, later = launch(cache), statistics.median(launch(cache) for _ in range(3))
    return [
        Figure("first step, compiling", first, "s"),
        Figure("first step, warm cache", later, "s"),
    ]
