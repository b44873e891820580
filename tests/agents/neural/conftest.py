import numpy as np
import pytest

from crib_env import BatchEnv


@pytest.fixture
def seen():
    """Observations and masks from all through a deal, for some options of the environment."""

    def observations(**options):
        env = BatchEnv(16, **options)
        steps = [env.reset(seed=1)] + [env.step(env.sample_actions()) for _ in range(11)]
        return [np.concatenate(column) for column in zip(*steps, strict=True)][:2]

    return observations
