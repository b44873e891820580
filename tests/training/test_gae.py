import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crib_env import BatchEnv, CribError
from crib_training import advantages


def slow_advantage(step, game, rewards, values, seats, terminated, last, gamma, lambdas):
    """From the definition: the discounted sum of one seat's TD errors. None if it is cut off."""
    seat, reward = seats[step, game], 0.0
    for later in range(step, len(seats)):
        if later > step and seats[later, game] == seat:
            rest = slow_advantage(
                later, game, rewards, values, seats, terminated, last, gamma, lambdas
            )
            error = reward + gamma * values[later, game] - values[step, game]
            return error + gamma * lambdas[later, game] * (rest or 0)
        reward += rewards[later, game, seat]
        if terminated[later, game]:
            return reward - values[step, game]
    return None if last is None else reward + gamma * last[game, seat] - values[step, game]


def assert_as_slow(rewards, values, seats, terminated, last, gamma, lambdas):
    found = advantages(rewards, values, seats, terminated, last, gamma=gamma, gae_lambda=lambdas)
    moves = rewards, values, seats, terminated, last, gamma, np.broadcast_to(lambdas, seats.shape)
    for place in np.ndindex(seats.shape):
        expected = None if seats[place] < 0 else slow_advantage(*place, *moves)
        assert found.known[place] == (expected is not None)
        assert found.advantages[place] == pytest.approx(expected or 0, abs=1e-4)
        assert found.returns[place] == pytest.approx(values[place] + (expected or 0), abs=1e-4)


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(2, 4), st.booleans(), st.booleans())
def test_any_order_of_turns_matches_the_definition(seed, players, bootstrap, one_lambda):
    rng, shape = np.random.default_rng(seed), (14, 3)
    assert_as_slow(
        rng.normal(size=(*shape, players)),
        rng.normal(size=shape),
        rng.integers(-1, players, shape),
        rng.random(shape) < 0.15,
        rng.normal(size=(shape[1], players)) if bootstrap else None,
        rng.random(),
        rng.random() if one_lambda else rng.random(shape),
    )


def test_real_games_match_the_definition():
    env, moves = BatchEnv(8, reward="points"), []
    step = env.reset(seed=0, options={"scores": (100, 100)})
    for _ in range(40):
        seats, step = step.seat, env.step(env.sample_actions())
        moves.append((step.rewards, seats, step.terminated))
    rewards, seats, terminated = map(np.stack, zip(*moves, strict=True))
    assert (seats[1:] == seats[:-1])[~terminated[:-1]].any()  # moving twice running
    assert np.take_along_axis(rewards, 1 - seats[..., None], 2).any()  # points on the other's turn
    assert terminated[:-1].any()
    values = np.random.default_rng(0).normal(size=seats.shape)
    assert_as_slow(rewards, values, seats, terminated, None, 0.9, 0.8)


def test_a_small_case_by_hand():
    rewards = [[[2, 0]], [[1, 3]], [[0, 0]], [[0, 5]]]  # seat 0 gets 1 on seat 1's turn
    found = advantages(rewards, [[1], [2], [4], [8]], [[0], [1], [0], [1]], [[0], [0], [0], [0]])
    assert found.advantages[:, 0].tolist() == [2 + 1 + 4 - 1, 3 + 8 - 2, 0, 0]
    assert found.known[:, 0].tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rewards": np.zeros((3, 2))}, "rewards must be"),
        ({"values": np.zeros((4, 2))}, r"values must have the shape \(3, 2\)"),
        ({"seats": np.full((3, 2), 2)}, "from -1 to 1"),
        ({"last_values": np.zeros(2)}, "last_values"),
        ({"gamma": 1.5}, "from 0 to 1"),
    ],
)
def test_bad_arrays_name_the_cause(change, cause):
    zeros = np.zeros((3, 2), int)
    good = {"rewards": np.zeros((3, 2, 2)), "values": zeros, "seats": zeros, "terminated": zeros}
    with pytest.raises(CribError, match=cause):
        advantages(**good | change)
