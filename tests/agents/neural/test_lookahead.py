"""The look-ahead's tables and means, beside what really comes of playing on."""

import numpy as np
import pytest

from crib_agents import load, match
from crib_agents.neural.board import chances_after_the_show
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lookahead import Lookahead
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
    came = chances_after_the_show(play(games, champion), 0, champion.networks.board, champion.books)
    for third in np.array_split(said.argsort(), 3):
        error = (came - said)[third]
        # The model card gives this limit: near home it underrates the opponent's hand.
        assert abs(error.mean()) < 0.05 + 3 * error.std() / len(third) ** 0.5
    assert (came - said).var() < came.var() / 2


def test_sampled_replies_average_to_the_exact_values():
    champion = load("champion")
    view = View.of(
        "4C 6D 9H KS", dealer=True, discards="7C 8D", starter="2S", played="3H", mine=[False]
    )
    for phase, views in (
        (PEGGING, view.records),
        (DISCARD, View.of("4C 6D 9H KS JH 5H", dealer=True).records),
    ):
        actions, exact = (
            champion.networks.describe(phase, views).actions[:, :4],
            Lookahead(champion.networks),
        )
        sampling = Lookahead(champion.networks, sample_below=0.5, rng=np.random.default_rng(0))
        look = Lookahead.splits if phase is DISCARD else Lookahead.cards
        samples = look(sampling, views.repeat(2000), actions.repeat(2000, axis=0)).values
        assert samples.std(axis=0).min() > 0.003
        np.testing.assert_allclose(
            samples.mean(axis=0), look(exact, views, actions).values[0], atol=0.002
        )


def test_a_lead_that_cannot_be_scored_on_is_best_when_the_dealer_needs_two():
    view = View.of("4C 9D KS QS", dealer=False, scores=(120, 119), discards="4D 4H", starter="4S")
    chances = load("champion:30").win_chances(view.records)[0]
    assert chances.argmax() == view.hand[0]
    assert chances.max() > chances[view.hand[1]] + 0.05


def test_a_search_needs_a_sane_budget():
    for name in "champion:0", "champion:lots", "champion:1000000":
        with pytest.raises(CribError, match="budget"):
            load(name)


def test_the_modelling_search_believes_only_what_the_opponent_would_do():
    greedy, champion = load("greedy"), load("champion")
    games = positions(40, 5, greedy)
    views = views_of(games, waiting_for(games))
    search = ModellingAgent(champion, greedy, 1500)
    worlds, origins, _ = search._believable_worlds(views, np.random.default_rng(0))
    assert len(set(origins)) == len(views)
    assert views_of(worlds, waiting_for(worlds)).tobytes() == take(views, origins).tobytes()
    sixes = take(worlds, np.arange(len(worlds)))
    sixes["hand"], sixes["starter"] = worlds["kept"] | worlds["thrown"], -1
    sixes["kept"] = sixes["thrown"] = sixes["laid"] = sixes["pile_start"] = sixes["count"] = 0
    sixes["turn"] = 1
    assert (play(sixes, greedy, 1)["kept"][:, 1] == worlds["kept"][:, 1]).all()


def test_the_modelling_search_gains_from_knowing_its_opponent():
    search = ModellingAgent(load("champion"), load("greedy"), 200)
    terms = {"games": 400, "seed": 3, "scores": (90, 90)}
    knowing, blind = (match(agent, "greedy", **terms) for agent in (search, "champion"))
    assert knowing.margin > blind.margin + 0.2
