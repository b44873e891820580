import numpy as np
import pytest

from crib_agents import load, match
from crib_agents.neural.inputs.fields import numbers_in
from crib_agents.neural.inputs.larger_table import ROUND
from crib_agents.neural.inputs.mmd import describe
from crib_agents.scripted.baselines import Greedy, Random
from crib_env import Rules
from crib_env.engine.arrays import act_all, new_games
from crib_env.engine.hidden import views_of
from crib_env.engine.table import PLAY


@pytest.mark.heavy
@pytest.mark.parametrize(("players", "least"), [(3, 0.40), (4, 0.62)])
def test_the_champions_of_the_larger_tables(players, least):
    rules = Rules(players=players)
    assert load("champion", rules).trained_for == rules
    assert match("champion", "greedy", 40_000, rules=rules).win_rate > least


@pytest.mark.parametrize("players", [3, 4])
def test_the_round_to_come_is_foreseen_for_seats_that_take_their_best(players):
    """Against `greedy`, which is just what the strictest guess supposes, but for its keeps."""
    rules, rng = Rules(players=players), np.random.default_rng(0)
    games, greedy = new_games(np.arange(20_000), np.zeros(20_000, int), 121, rules), Greedy(rules)
    rows, said, came = np.arange(len(games)), [], []
    for move in range(players + 4):
        views = views_of(games, rows)
        mover, actions = games["turn"].copy(), greedy.choose(views, rng)
        if move < players:  # a card at random leaves every keep as likely as chance makes it
            actions = Random(rules).choose(views, rng)
        else:
            ((_, _, made),) = describe(views, rules)
            option = (made.actions // 4 == actions[:, None] // 4).argmax(axis=1)
            said.append(made.options[rows, option, -numbers_in(ROUND) :].copy().view(ROUND)[:, 0])
        act_all(games, rows, actions, greedy.books)
        came.append((mover, games["pegged"][:, PLAY].copy()))
    for laid in range(2):  # before a go can come between
        (mover, _), *later = came[players + laid :]
        for places, name in enumerate(["reply", "answer"], start=1):
            in_turn = later[places - 1][0] == (mover + places) % players
            points, guess = later[places - 1][1] * in_turn, said[laid][name][:, -1]
            # An answer is guessed a little high: the reply is not taken out of the pool.
            assert points.mean() == pytest.approx(guess.mean(), abs=0.03 if places == 1 else 0.2)
            assert np.polyfit(guess, points, 1)[0] == pytest.approx(1, abs=0.2)
