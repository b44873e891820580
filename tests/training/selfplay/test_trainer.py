import sys

import numpy as np
import pytest
import torch

import crib_env
import referee
from crib_agents import load, match
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.inputs.champion.replies import describe_turns
from crib_agents.neural.lines import GO
from crib_agents.neural.lookahead import Lookahead
from crib_env import CribError, Rules
from crib_env.cards import cards_in
from crib_env.engine.hidden import views_of
from crib_training import SelfPlaySettings, exploit, train
from crib_training.selfplay.deals import NEVER, Players, play_deals, replies_in
from crib_training.selfplay.rollouts import roll_out
from crib_training.selfplay.trainer import SelfPlay
from crib_training.workers import Workers
from playing import ROOT, first_legal

QUICK = {"deals": 256, "threads": 1, "curve_steps": 0}
SMALL = QUICK | {"pegging_layers": [64], "discard_layers": [16], "reply_layers": [32], "traits": 8}


def gain_from_training(settings, games=4000):
    """The trained agent's match against its own first guesses, and that agent."""
    with Workers(1, "cpu") as workers:
        untrained = SelfPlay(settings, workers).agent()
    trained = load(train(settings, "run"))
    return match(trained, untrained, games, rules=settings.game_rules), trained


def test_it_really_learns():
    result, trained = gain_from_training(SelfPlaySettings(steps=15_000, **SMALL))
    assert result.ci95[0] > 0.53
    assert match(trained, "greedy", 4000).ci95[0] > 0.58


@pytest.mark.parametrize(
    "rules", [Rules("beginner", 61), Rules(target=1), Rules(target=255)], ids=str
)
def test_it_learns_under_any_rules(rules):
    game = {"rules": rules.name, "target": rules.target}
    settings = SelfPlaySettings(steps=6000, bfloat16=False, **game, **SMALL)
    result, trained = gain_from_training(settings, 2000)
    assert trained.rules == rules
    assert result.ci95[0] > 0.51


def test_a_users_network_learns_the_values():
    class Net(torch.nn.Linear):
        features = True

        def __init__(self, size):
            super().__init__(size, 67)
            self.price = torch.nn.Parameter(torch.zeros(()))

        def forward(self, seen):
            fields = [seen[:, crib_env.LAYOUT[name]] for name in ("card_points", "mean_hand")]
            return super().forward(seen) / 10 + 30 * self.price * torch.cat(fields, 1)

    settings = SelfPlaySettings(network=Net, steps=6000, reply_layers=[32], **QUICK)
    trained = train(settings, "run")
    assert trained.suffix == ".onnx"
    assert match(trained, "greedy", 1000).win_rate > 0.4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rules": "pegging-3"}, "whole game"),
        ({"players": 3}, "two"),
        ({"start": "champion", "traits": 4}, "no effect"),
        ({"start": "champion", "reply_layers": [4]}, "no effect"),
        ({"start": "greedy"}, "self-play agent"),
    ],
)
def test_settings_that_it_cannot_honour_are_refused(settings, cause):
    with pytest.raises(CribError, match=cause):
        train(SelfPlaySettings(steps=1, **settings), "run")


def test_the_replies_that_it_learns_from_are_those_that_came():
    networks, rng = load("champion").networks, np.random.default_rng(0)
    deals, _ = play_deals(Players(networks, 0.1, rng), None, SelfPlaySettings(deals=128))
    met = replies_in(deals, [0], "standard")
    by_throw = {(int(game["thrown"][0]), int(game["kept"][0])): game for game in deals.pegged}
    for line, reply in zip(met.lines, met.reply, strict=True):
        real = by_throw[int(line["thrown"][0]), int(line["kept"][0])]
        held = cards_in(real["kept"][1] & ~line["kept"][1])
        can_lay = min(referee.total([card]) for card in held) + line["count"] <= 31
        assert reply == (referee.rank(real["played"][line["laid"]]) if can_lay else GO)
    laid = sum((game["laid_by"][: game["laid"]] == 1).sum() for game in deals.pegged)
    assert (met.reply != GO).sum() == laid
    assert (met.reply == GO).sum() > 30
    assert 0.08 < (deals.strays_at != NEVER).mean() < 0.22


def test_rollouts_average_to_the_values_of_a_trained_network():
    networks = load("champion:1").evaluator.networks
    players = Players(networks, 0.1, np.random.default_rng(0))
    _, turns = play_deals(players, None, SelfPlaySettings(deals=4096))
    choices, gains = roll_out(turns[3], 0, players, Lookahead(networks))
    # Near home a few results are a hundred times the rest, and would decide the slope alone.
    usual = (choices.actions >= 0) & (np.abs(choices.worth - 0.025) < 0.015)[:, None]
    said, came = networks.evaluate(PEGGING, choices)[usual], (gains / choices.worth[:, None])[usual]
    assert came.mean() == pytest.approx(said.mean(), abs=0.25)
    assert np.polyfit(said, came, 1)[0] == pytest.approx(1, abs=0.15)


def test_training_and_play_share_one_network():
    with Workers(1, "cpu") as workers:
        model = SelfPlay(SelfPlaySettings(start="champion", bfloat16=False), workers).model
    networks = load("champion").networks
    players = Players(networks, 0.1, np.random.default_rng(0))
    deals, _ = play_deals(players, None, SelfPlaySettings(deals=128))
    turns = replies_in(deals, [0], "standard").lines
    leads = views_of(deals.cut, (deals.cut["turn"] >= 0).nonzero()[0])
    sixes = views_of(deals.dealt, np.arange(128))
    with torch.no_grad():
        for phase, views in (DISCARD, sixes), (PEGGING, leads):
            in_torch = model.values(phase, networks.describe(phase, views))
            np.testing.assert_allclose(in_torch, networks.options(phase, views).values, atol=1e-3)
        in_torch = model.reply_logits(describe_turns(turns, "standard", networks.odds)).softmax(1)
        np.testing.assert_allclose(in_torch, networks.replies(turns), atol=1e-4)


def test_a_response_learns_what_the_champion_does_not_know():
    found = exploit("greedy", "run", games=6000, steps=15_000, learning_rate=0.003, **QUICK)
    champion, response, search = found.attacks.values()
    assert response.margin > champion.margin_ci95[1] + 0.5
    assert search.games == 60
    assert found.ci95[0] == max(each.ci95[0] for each in found.attacks.values())


def test_exploit_never_reports_less_than_the_champion_wins():
    found = exploit(first_legal, "run", games=400, steps=1, **SMALL)
    assert found.ci95[0] >= found.attacks["champion"].ci95[0] > 0.9
    assert found.as_json()["attacks"].keys() == {"champion", "response", "search"}


def test_each_thread_has_its_own_program_to_answer():
    bot = f"exec:{sys.executable} {ROOT / 'examples/bot.py'}"
    found = exploit(bot, "run", games=100, steps=1000, **QUICK | {"threads": 2})
    assert found.attacks["response"].win_rate > 0.85
