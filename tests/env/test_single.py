import copy
import functools
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import crib_agents
import crib_env
from crib_env import AgentFailure, CribError
from crib_env.single import SingleSeatEnv
from playing import DEAL, first_legal, legal_sample

ID = "crib_agents:Cribbage-v0"
GAMES = [{}, {"players": 3}, {"players": 4}, {"rules": "pegging-3"}]


def play(env, steps, seed=0, **reset):
    """Everything that it gives a learner that takes its first legal action."""
    seen = [env.reset(seed=seed, **reset)]
    for _ in range(steps):
        seen.append(env.step(seen[-1][-1]["action_mask"].argmax(axis=-1)))
        if np.ndim(seen[-1][2]) == 0 and seen[-1][2]:
            break
    return seen


def last_legal(observation):
    return int(observation["action_mask"].nonzero()[0][-1])


class Spy:
    """Keeps all that it is shown."""

    def __init__(self):
        self.seen = []

    def act(self, observation):
        self.seen.append(observation["observation"])
        return first_legal(observation)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [*GAMES, {"last_deal": True, "features": True}], ids=str)
def test_gymnasiums_checker_passes_on_float32_spaces(options):
    env = gymnasium.make(ID, opponent="random", **options).unwrapped
    check_env(env, skip_render_check=True)
    assert env.observation_space.dtype == env.reset()[0].dtype == np.float32


@pytest.mark.parametrize("options", [*GAMES, {"last_deal": True, "reward": "win"}], ids=str)
def test_it_is_seat_0_of_the_aec_environment(options):
    """Each other seat has its own agent, so one in the wrong seat would change the game."""
    aec, bots = crib_env.env(**options), [first_legal, last_legal, first_legal, first_legal]
    seated = {"opponent": {seat: bots[seat] for seat in range(1, aec.max_num_agents)}}
    if aec.max_num_agents == 4:
        bots[2] = last_legal
        seated = {"opponent": {1: bots[1], 3: bots[3]}, "partner": bots[2]}
    env = gymnasium.make(ID, **seated, **options)
    for seed in range(3):
        aec.reset(seed=seed)
        (observation, info), reward, over = env.reset(seed=seed), 0, False
        for player in aec.agent_iter():
            seen, paid, ended, _, told = aec.last()
            seat = aec.possible_agents.index(player)
            if seat == 0:
                np.testing.assert_equal((observation, over), (seen["observation"], ended))
                assert reward == pytest.approx(paid)
                assert told.items() <= info.items()
                np.testing.assert_equal(env.state(), aec.state())
                if not ended:
                    observation, reward, over, _, info = env.step(first_legal(seen))
            aec.step(None if ended else bots[seat](seen))
        winner = aec.game.winner
        assert info["winner"] == (-1 if winner is None else winner)
        assert info["is_success"] == (winner == 0)
        assert env.state() in env.state_space


@pytest.mark.parametrize("options", [*GAMES, {"last_deal": True}], ids=str)
def test_the_native_vector_is_gymnasiums_own_loop(options):
    """With a list of seeds, to the ends of games and through a reset of only some."""
    make = functools.partial(gymnasium.make_vec, ID, 3, opponent=last_legal, **options)
    results = []
    for env in make(), make(vectorization_mode="sync"):
        seen = play(env, 130, [7, 0, 99])
        some = {"reset_mask": np.array([False, True, True])}
        observations, info = env.reset(seed=[1, 2, None], options=some)
        results.append((seen, observations, info["_score"], info["action_mask"][1:]))
    assert any(step[2].any() for step in seen[1:])
    np.testing.assert_equal(*results)


def test_a_masked_reset_leaves_the_other_games_and_their_options():
    env = gymnasium.make_vec(ID, 3, opponent=first_legal)
    fixed = {"dealer": 1, "deals": [DEAL, DEAL]}
    whole = play(copy.deepcopy(env), 12, options=fixed)
    play(env, 2, options=fixed)
    own = {"dealer": 1, "scores": (118, 119), "deals": [(DEAL[1], DEAL[0], "5S")]}
    alone = play(gymnasium.make(ID, opponent=first_legal), 0, 5, options=own)[0][0]
    observations, info = env.reset(seed=[5] * 3, options={"reset_mask": np.arange(3) == 1, **own})
    np.testing.assert_equal(observations[1], alone)
    for expected in whole[3:]:
        observations, *_, info = env.step(info["action_mask"].argmax(axis=1))
        np.testing.assert_equal(observations[::2], expected[0][::2])
        assert info["score"][1] >= 118  # through its restarts too


@pytest.mark.parametrize(
    ("reset", "cause"),
    [
        ({"seed": [1, 2]}, "each of the 3 games"),
        ({"options": [{}] * 3}, "a dict"),
        ({"seed": [1, 2, -1]}, "whole number"),
        ({"options": {"reset_mask": [0, 2, 1]}}, "3 booleans"),
        ({"options": {"reset_mask": np.arange(3) == 0}}, "all the games before"),
    ],
)
def test_bad_resets_name_the_cause(reset, cause):
    with pytest.raises(CribError, match=cause):
        gymnasium.make_vec(ID, 3).reset(**reset)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"only": "pegging"}, "go together"),
        ({"players": 3, "partner": "greedy"}, "go together"),
        ({"rules": "pegging-2", "only": "pegging", "partner": "greedy"}, "needs the full game"),
        ({"players": 4, "opponent": {1: "greedy", 2: "greedy"}}, r"seats \[1, 3\]"),
        ({"players": 3, "opponent": "expert"}, "expert cannot play"),
        ({"opponent": []}, "at least one"),
    ],
)
def test_bad_seatings_name_the_cause(options, cause):
    with pytest.raises(CribError, match=cause):
        gymnasium.make(ID, **options)


def test_every_game_is_drawn_and_recorded(tmp_path):
    env = gymnasium.make_vec(ID, 2, opponent=first_legal, render_mode="ansi")
    play(env, 7, [3, 4])
    for seed, frame in zip([3, 4], env.render(), strict=True):
        alone = gymnasium.make(ID, opponent=first_legal, render_mode="ansi")
        play(alone, 7, seed)
        assert frame == alone.render()
    env = gymnasium.make_vec(ID, 2, render_mode="rgb_array")
    recorder = gymnasium.wrappers.vector.RecordVideo(env, str(tmp_path / "videos"))
    play(recorder, 1)
    recorder.close()
    assert next((tmp_path / "videos").glob("*.mp4")).stat().st_size > 1000


@pytest.mark.parametrize("library", ["torch", "numpy", "random"])
def test_the_seed_fixes_an_opponent_that_draws_on_a_global_generator(library):
    if library == "torch":
        import torch
    draw = {"torch": lambda: torch.rand(67).numpy(), "numpy": lambda: np.random.rand(67)}.get(  # noqa: NPY002
        library, lambda: [random.random() for _ in range(67)]
    )
    env = gymnasium.make(ID, opponent=lambda seen: int((seen["action_mask"] * draw()).argmax()))
    np.testing.assert_equal(play(env, 20), play(env, 20))


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("only", ["discard", "pegging"])
def test_a_partner_plays_the_other_phase_and_no_point_is_lost(only, players):
    env = gymnasium.make_vec(ID, 64, only=only, partner="greedy", players=players)
    observations, info = env.reset(seed=0, options={"scores": (110, 119)})
    rng, earned, over = np.random.default_rng(0), np.zeros(64), np.zeros(64, bool)
    starter = crib_env.observation_layout(crib_env.Rules(players=players))["starter"]
    for _ in range(40):
        assert (observations[~over, starter].any(axis=1) == (only == "pegging")).all()
        observations, rewards, over, _, info = env.step(legal_sample(info["action_mask"], rng))
        earned += rewards
        assert (earned[over] == info["score"][over] - 110).all()
        earned[over] = 0


def test_points_before_the_first_move_reach_the_learner():
    env = gymnasium.make(ID, only="pegging", partner="greedy")
    (_, info), (_, reward, *_, later) = play(
        env, 1, options={"dealer": 0, "deals": [(*DEAL[:2], "JD")]}
    )
    assert (info["score"], reward) == (2, later["score"])


def test_an_opponent_may_be_a_class_and_may_be_swapped():
    env = gymnasium.make(ID, opponent=Spy)
    np.testing.assert_equal(play(env, 9), play(SingleSeatEnv(first_legal), 9))
    env.set_wrapper_attr("opponent", "greedy")
    np.testing.assert_equal(play(env, 9), play(SingleSeatEnv(crib_agents.load("greedy")), 9))


def test_each_game_draws_one_of_the_opponents_and_keeps_it():
    spies = Spy(), Spy()
    play(gymnasium.make_vec(ID, 200, opponent=spies), 0, options={"dealer": 0})
    assert len(spies[0].seen) + len(spies[1].seen) == 200
    assert 70 < len(spies[0].seen) < 130


@pytest.mark.parametrize("options", [{"features": True}, {"last_deal": True}], ids=str)
def test_a_function_sees_what_the_learner_would_in_its_seat(options):
    aec, spy = crib_env.env(**options), Spy()
    play(gymnasium.make(ID, opponent=lambda seen: spy.act(seen), **options), 12)
    aec.reset(seed=0)
    while spy.seen:
        seen = aec.last()[0]
        if aec.agent_selection == "player_1":
            np.testing.assert_equal(spy.seen.pop(0), seen["observation"])
        aec.step(first_legal(seen))


def test_an_opponent_swapped_in_is_shown_the_deal_before():
    throughout, late = Spy(), Spy()
    play(gymnasium.make(ID, opponent=lambda seen: throughout.act(seen), last_deal=True), 9)
    env = gymnasium.make(ID, opponent=first_legal, last_deal=True)
    play(env, 7)
    env.opponent = lambda seen: late.act(seen)
    for _ in range(2):
        env.step(env.action_masks().argmax())
    assert late.seen[0][371:].any()
    np.testing.assert_equal(late.seen, throughout.seen[-len(late.seen) :])


@pytest.mark.parametrize("players", [2, 4])
def test_an_opponents_memory_is_one_seats_in_one_game(players):
    class Counting:
        batched = True

        def initial_state(self, games):
            return np.zeros(games, int)

        def act(self, seen, moves):
            held = seen["observation"][:, :52].sum(axis=1)
            counts.extend(zip(held.tolist(), moves.tolist(), strict=True))
            return seen["action_mask"].argmax(axis=1), moves + 1

    counts = []
    play(gymnasium.make_vec(ID, 5, opponent=Counting(), players=players, episode="deal"), 20)
    dealt = crib_env.Rules(players=players).dealt
    assert set(counts) == {(dealt, 0), (4, 1), (3, 2), (2, 3), (1, 4)}


def test_the_learner_never_moves_for_an_opponent_that_failed():
    env = gymnasium.make(ID, opponent=lambda seen: 1 / 0)
    env.reset(seed=0, options={"dealer": 1})
    with pytest.raises(AgentFailure):
        env.step(52)
    with pytest.raises(CribError, match="reset"):
        env.step(52)
