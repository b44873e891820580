import copy
import functools
import inspect
import multiprocessing
import pickle
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test

import crib_env
from crib_env import BatchEnv, CribError, IllegalMove
from playing import DEAL, GAMES, carry_on, first_legal, legal_sample, random_game

ID = "crib_agents:Cribbage-v0"
OPTIONS = [
    {},
    {"reward": "margin", "features": True},
    {"reward": "win", "rules": "beginner"},
    {"episode": "deal"},
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_libraries_own_checks_pass(options):
    make = functools.partial(pettingzoo.make, "aec", "crib_env/cribbage-v0", **options)
    api_test(make(), 300)
    seed_test(make, 200)
    check_env(gymnasium.make(ID, opponent="random", **options).unwrapped, skip_render_check=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rules", GAMES[:5], ids=str)
def test_pettingzoos_checks_pass_for_every_game(rules):
    options = {"rules": rules, "features": rules.players == 3, "last_deal": not rules.pegging_only}
    parallel = functools.partial(pettingzoo.make, "parallel", "crib_env/cribbage-v0", **options)
    api_test(crib_env.env(**options), 200)
    parallel_api_test(parallel(), 200)
    parallel_seed_test(parallel, 50)
    state_test(crib_env.env(**options), parallel(), 50)


@pytest.mark.parametrize("rules", GAMES[:5], ids=str)
def test_the_parallel_and_batch_environments_play_the_turn_based_game(rules):
    options = {"rules": rules, "reward": "margin", "last_deal": not rules.pegging_only}
    aec, parallel = crib_env.env(**options), crib_env.parallel_env(**options)
    batch, game = BatchEnv(2, **options), random_game(1, rules=rules)
    aec.reset(seed=1)
    (seen, infos), step = parallel.reset(seed=1), batch.reset(seed=1)
    for action in game.history:
        mover = aec.agent_selection
        assert [name for name, info in infos.items() if info["to_move"]] == [mover]
        assert {info["winner"] for info in infos.values()} == {batch.winners[0]} == {-1}
        np.testing.assert_equal(seen, {name: aec.observe(name) for name in aec.agents})
        np.testing.assert_equal(step.observation[0], seen[mover]["observation"])
        np.testing.assert_equal([parallel.state(), batch.state()[0]], [aec.state()] * 2)
        aec.step(action)
        seen, rewards, over, _, infos = parallel.step(dict.fromkeys(seen, 0) | {mover: action})
        step = batch.step([action, batch.sample_actions()[1]])
        assert list(rewards.values()) == list(aec.rewards.values()) == step.rewards[0].tolist()
    assert all(over.values())
    assert not parallel.agents
    winner = -1 if game.winner is None else game.winner  # a pegging game may be tied
    assert {info["winner"] for info in infos.values()} == {batch.winners[0]} == {winner}


@pytest.mark.parametrize("truncated", [["player_0", "player_1"], ["player_0"]])
def test_a_truncated_agent_takes_its_dead_step(truncated):
    env, dead = crib_env.env(), []
    env.reset(seed=0)
    for turn, name in enumerate(env.agent_iter(20)):
        if turn == 5:  # as a user's time limit does
            env.truncations.update(dict.fromkeys(truncated, True))
        seen, _, terminated, out_of_time, _ = env.last()
        dead += [name] * out_of_time
        assert not terminated
        env.step(None if out_of_time else first_legal(seen))
    assert (sorted(dead), env.agents) == (["player_0", "player_1"], [])


@pytest.mark.parametrize("make", [crib_env.env, crib_env.parallel_env, BatchEnv])
def test_help_shows_the_options(make):
    assert {"rules", "players", "reward", "last_deal"} <= {*inspect.signature(make).parameters}


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_interface_plays_the_same_game(options):
    """Seat 0 moves at random, and seat 1 takes its first legal action."""
    aec, batch, rng = crib_env.env(**options), BatchEnv(3, **options), np.random.default_rng(0)
    single = gymnasium.make(ID, opponent=first_legal, **options)
    vector = gymnasium.make_vec(ID, 3, opponent=first_legal, **options)
    for seed in range(5):
        aec.reset(seed=seed)
        step, game = (
            batch.reset(seed=seed),
            crib_env.Game(seed, rules=options.get("rules", "standard")),
        )
        alone, (many, info) = (single.reset(seed=seed)[0], 0, False), vector.reset(seed=seed)
        together = many[0], 0, False
        for player in aec.agent_iter():
            seen, reward, over, _, _ = aec.last()
            if player == "player_0":
                np.testing.assert_equal(alone[:3], (seen["observation"], reward, over))
                np.testing.assert_equal(together, alone[:3])
            if over:
                aec.step(None)
                continue
            np.testing.assert_equal([step.observation[0], step.action_mask[0]], list(seen.values()))
            assert player == f"player_{step.seat[0]}" == f"player_{game.turn}"
            action = first_legal(seen) if step.seat[0] else legal_sample(seen["action_mask"], rng)
            if player == "player_0":
                alone = single.step(action)
                *outcome, _, info = vector.step(
                    [action, *legal_sample(info["action_mask"], rng)[1:]]
                )
                together = tuple(each[0] for each in outcome)
            aec.step(action)
            game.step(action)
            step = batch.step([action, *batch.sample_actions()[1:]])
            assert step.rewards[0].tolist() == list(aec.rewards.values())
            assert step.terminated[0] == aec.terminations[player]
        assert game.scores == aec.game.scores


def test_rewards_are_points_margins_or_wins():
    game = random_game(4)
    (own, theirs), sign = game.scores, 1 if game.winner == 0 else -1
    for reward, expected in {
        "points": [own, theirs],
        "margin": [own - theirs, theirs - own],
        "win": [sign, -sign],
    }.items():
        batch = BatchEnv(1, reward=reward)
        batch.reset(seed=4)
        assert sum(batch.step([action]).rewards[0] for action in game.history).tolist() == expected


def test_a_batch_plays_the_same_games_at_any_size_and_on_any_threads():
    def play(games, threads):
        batch = BatchEnv(games, threads)
        batch.reset(seed=1)
        return [
            [field[:50] for field in batch.step(batch.sample_actions())] for _ in range(200)
        ], batch.scores

    threaded, scores = play(3000, 2)
    np.testing.assert_equal(play(50, 1)[0], threaded)
    np.testing.assert_equal(play(3000, 1)[1], scores)
    assert any(step[4].any() for step in threaded)


@pytest.mark.parametrize(
    ("reward", "paid"), [("points", [0, 71]), ("margin", [-71, 71]), ("win", [-1, 1])]
)
def test_an_illegal_move_forfeits_with_one_warning(reward, paid):
    options = {"dealer": 1, "scores": (100, 50)}
    env, batch, single = (
        crib_env.env(reward=reward),
        BatchEnv(1, reward=reward),
        gymnasium.make(ID, reward=reward),
    )
    with warnings.catch_warnings(record=True, action="always") as given:
        for _ in range(2):
            for each in env, batch, single:
                each.reset(options=options)
            env.step(0)
            step, (_, earned, over, truncated, info) = batch.step([0]), single.step(0)
            assert list(env.rewards.values()) == step.rewards[0].tolist() == paid
            assert (earned, over, truncated) == (paid[0], True, False)
            assert (
                env.infos["player_0"]["illegal_move"]
                == step.illegal_move[0]
                == info["illegal_move"]
                is True
            )
    assert ["action_mask" in str(each.message) for each in given] == [True] * 3
    assert env.game.events[-1].kind == "forfeit"


def test_on_illegal_raise_moves_no_game():
    batch = BatchEnv(2, on_illegal="raise")
    batch.reset(seed=0)
    with pytest.raises(IllegalMove, match="in game 1"):
        batch.step([52, 0])
    assert batch.step([52, 52]).action_mask[:, 52].all()


@pytest.mark.parametrize(
    "actions",
    [[52], [[52, 52]], [52, 67], [-1, 52], [52.0, 52.0], None, [52, [52]], [2**70, 0]],
    ids=str,
)
def test_actions_outside_the_space_always_raise(actions):
    for env in BatchEnv(2), gymnasium.make_vec(ID, 2):
        env.reset(seed=0)
        with pytest.raises(CribError, match="actions"):
            env.step(actions)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: crib_env.env(episode="deal", reward="win"), "no winner"),
        (lambda: crib_env.env(reward="margn"), "Did you mean 'margin'"),
        (lambda: crib_env.env(rewrad="margin"), "Did you mean 'reward'"),
        (lambda: gymnasium.make(ID, oponent="random"), "Did you mean 'opponent'"),
        (lambda: crib_env.env(rules="pegging-3", reward="win"), "pegging alone"),
        (lambda: crib_env.env(rules="pegging-3", last_deal=True), "pegging alone"),
        (lambda: crib_env.env(rules="pegging-3", players=3), "for two players"),
        (lambda: crib_env.env(episode="deal", last_deal=True), "none before it"),
        (lambda: crib_env.env(features="false"), "True or False"),
        (lambda: crib_env.env().reset(options={"score": (5, 5)}), "Did you mean 'scores'"),
        (lambda: BatchEnv(1).reset(options={"dealr": 1}), "Did you mean 'dealer'"),
        (
            lambda: BatchEnv(1, episode="deal").reset(options={"deals": [DEAL] * 2}),
            "never be dealt",
        ),
        (lambda: crib_env.parallel_env().step({}), "reset"),
        (lambda: crib_env.env().step(52), "reset"),
        (lambda: crib_env.env().agent_iter(), "reset"),
        (lambda: BatchEnv(2).sample_actions(), "reset"),
        (lambda: BatchEnv(10**9), "4,194,304"),
        (lambda: crib_env.random_playouts(10**12), "100,000,000"),
        (lambda: gymnasium.make(ID, only="pegging"), "go together"),
    ],
)
def test_bad_options_name_the_cause(call, cause):
    with pytest.raises(CribError, match=cause):
        call()


def test_the_waiting_seat_has_no_actions():
    env = crib_env.env()
    env.reset(seed=0, options={"dealer": 1})
    assert not env.observe("player_1")["action_mask"].any()


def all_in_mid_game():
    envs = [
        crib_env.env(),
        BatchEnv(2048, threads=2),
        gymnasium.make(ID, opponent="random"),
        gymnasium.make_vec(ID, 4, opponent="random"),
    ]
    for env in envs:
        env.reset(seed=0)
        carry_on(env)
    return envs


def test_copies_carry_on_the_same_game():
    for env in all_in_mid_game():
        twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        expected = carry_on(env)
        for twin in twins:
            np.testing.assert_equal(carry_on(twin), expected)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes_carry_on_the_same_game(method):
    envs = all_in_mid_game()
    with multiprocessing.get_context(method).Pool(1) as pool:
        played = pool.map_async(carry_on, envs).get(120)
    np.testing.assert_equal(played, [carry_on(env) for env in envs])
