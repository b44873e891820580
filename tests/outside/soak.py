"""Ten million steps of each vector environment, one action in fifty ignoring the mask."""

import warnings

import gymnasium
import numpy as np
import psutil

import crib_env
import crib_training

GAMES, STEPS = 2000, 5000


def batch_env():
    env = crib_env.BatchEnv(GAMES, features=True)
    step = env.reset(seed=0)
    while True:
        actions = yield step.observation, step.action_mask
        step = env.step(actions)
        yield (
            step.rewards.max(axis=1),
            step.terminated,
            step.illegal_move,
            env.scores.max(axis=1) < 121,
        )


def vector_env():
    env = gymnasium.make_vec("crib_agents:Cribbage-v0", GAMES, opponent=["random", "greedy"])
    seen, info = env.reset(seed=0)
    while True:
        actions = yield seen, info["action_mask"]
        seen, rewards, over, _, info = env.step(actions)
        yield (
            rewards,
            over,
            info["illegal_move"],
            over == (np.maximum(info["score"], info["opponent_score"]) == 121),
        )


def sb3_env():
    env = crib_training.make_sb3_env(GAMES, opponent="greedy")
    seen = env.reset()
    while True:
        actions = yield seen, env.action_masks()
        seen, rewards, over, infos = env.step(actions)
        illegal = np.array([info.get("illegal_move", False) for info in infos])
        yield rewards, over, illegal, over == ["terminal_observation" in info for info in infos]


warnings.simplefilter("ignore")
rng, rows = np.random.default_rng(0), np.arange(GAMES)
for make in batch_env, vector_env, sb3_env:
    env, memory, endings = make(), [], 0
    for _ in range(STEPS):
        seen, masks = next(env)
        assert masks.any(axis=1).all()
        assert (seen[:, :104].sum(axis=1) <= 6).all()
        legal = (rng.random(masks.shape, np.float32) + masks).argmax(axis=1)
        actions = np.where(rng.random(GAMES) < 0.02, rng.integers(67, size=GAMES), legal)
        rewards, over, illegal, consistent = env.send(actions)
        assert (illegal == (masks[rows, actions] == 0)).all()
        assert over[illegal].all()
        assert ((rewards >= 0) & (rewards <= 121)).all()
        assert consistent.all()
        endings += (over & ~illegal).sum()
        memory.append(psutil.Process().memory_info().rss)
    assert endings > 10_000
    assert memory[-1] - memory[STEPS // 5] < 20e6
    print(make.__name__, "is sound")
