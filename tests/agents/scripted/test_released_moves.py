import zlib

import numpy as np
import pytest

from crib_agents import load
from crib_env import BatchEnv

# Checksums of the first release's moves, in 4,800 positions from whole games.
RELEASED = {
    "random": 2750749714,
    "greedy": 1911770103,
    "ismcts:20": 1062010773,
    "expert": 4248066799,
}


@pytest.mark.parametrize("name", RELEASED)
def test_the_scripted_agents_move_as_they_always_have(name):
    agent, batch = load(name), BatchEnv(40)
    agent.rng = np.random.default_rng(0)
    step, moves = batch.reset(seed=0), []
    for _ in range(120):
        moves.append(agent.act(step.observation))
        step = batch.step(batch.sample_actions())
    assert zlib.crc32(np.array(moves, np.int8)) == RELEASED[name]
