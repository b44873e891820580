"""The look-ahead's tables and means, beside what really comes of playing on."""

import numpy as np
import pytest

from crib_agents import load, match
from crib_agents.neural.board import note_chances_after_the_show
from crib_agents.neural.modelling import ModellingAgent
from crib_env import CribError, View
from crib_env.engine.arrays import act_all, new_games, take, waiting_for
from crib_env.engine.hidden import views_of


def play(games, agent, moves=10):
    rng = np.random.default_rng(0)
    for _ in range(moves):
        rows = waiting_for(games)
        act_all(games, rows, agent.choose(views_of(games, rows), rng), agent.books)
    return games


def positions(count, moves, agent):
    """In which seat 0 is to move, with both seats 5 to 30 from home."""
    needs = np.random.default_rng(moves).integers(5, 30, (count, 2))
    games = play(new_games(np.arange(count), np.arange(count) % 2, needs), agent, moves)
    return take(games, waiting_for(games, 0))


@pytest.mark.parametrize("moves", [0, 3, 6])
def test_its_chances_of_winning_come_true(moves):
    champion, searcher = load("champion"), load("champion:1")
    games = positions(600 if moves < 2 else 4000, moves, champion)
    said = searcher.win_chances(views_of(games, waiting_for(games))).max(axis=1)
    came, networks = np.empty(len(games)), champion.networks
    note_chances_after_the_show(play(games, champion), 0, networks.board, networks.odds, came)
    for third in np.array_split(said.argsort(), 3):
        error = (came - said)[third]
        # The model card gives this limit: near home it underrates the opponent's hand.
        assert abs(error.mean()) < 0.05 + 3 * error.std() / len(third) ** 0.5
    assert (came - said).var() < came.var() / 2


def test_a_lead_that_cannot_be_scored_on_is_best_when_the_dealer_needs_two():
    view = View.of("4C 9D KS QS", dealer=False, scores=(120, 119), discards="4D 4H", starter="4S")
    chances = load("champion:30").win_chances(view.records)[0]
    assert chances.argmax() == view.hand[0]
    assert chances.max() > chances[view.hand[1]] + 0.05


def test_a_search_needs_a_sane_budget():
    for name in "champion:0", "champion:lots", "champion:1000000":
        with pytest.raises(CribError, match="budget"):
            load(name)


def test_the_modelling_search_believes_the_hands_that_the_opponent_really_has():
    """Over many positions, each rank is held as often as the weighted worlds say."""
    greedy = load("greedy")
    games = positions(1500, 5, greedy)
    views = views_of(games, waiting_for(games))
    worlds = ModellingAgent(load("champion"), greedy, 300).believable_worlds(
        views, np.random.default_rng(0)
    )
    seen = views_of(worlds.games, waiting_for(worlds.games))
    assert seen.tobytes() == take(views, worlds.origins).tobytes()

    def holds(games):
        return (games["hand"][:, 1, None] >> 4 * np.arange(13) & 15) > 0

    totals, said = np.bincount(worlds.origins, worlds.weights), np.zeros((len(views), 13))
    assert (totals > 0).mean() > 0.99
    np.add.at(
        said,
        worlds.origins,
        holds(worlds.games) * (worlds.weights / totals[worlds.origins])[:, None],
    )
    for low, high in (0, 0.01), (0.01, 0.2), (0.2, 0.4), (0.4, 1.01):
        band = (low <= said) & (said < high)
        assert holds(games)[band].mean() == pytest.approx(said[band].mean(), abs=0.02)


def test_the_modelling_search_gains_from_knowing_its_opponent():
    search = ModellingAgent(load("champion"), load("greedy"), 200)
    terms = {"games": 400, "seed": 3, "scores": (90, 90)}
    knowing, blind = (match(agent, "greedy", **terms) for agent in (search, "champion"))
    assert knowing.margin > blind.margin + 0.2
