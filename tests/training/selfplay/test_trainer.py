import sys

import numpy as np
import pytest
import torch

import crib_env
import referee
from crib_agents import load, match
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import GO
from crib_env import CribError, Rules
from crib_env.cards import cards_in
from crib_env.engine.hidden import views_of
from crib_training import SelfPlaySettings, best_response, exploit, train
from crib_training.selfplay.deals import NOT_TRIED, Deals, deal_everywhere
from crib_training.selfplay.forecasts import reply_targets
from crib_training.selfplay.luck import Luck
from crib_training.selfplay.records import Records
from crib_training.selfplay.targets import discard_targets, pegging_targets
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


def played(deals, **settings):
    """So many deals, as the trainer plays them."""
    with Workers(1, "cpu") as workers:
        model = SelfPlay(SelfPlaySettings(bfloat16=False, **settings), workers).model
    model.refresh()
    luck = Luck([0], model.home)
    with torch.no_grad():
        return Deals(deal_everywhere(deals, 121, luck), model, None, 0.15, luck)


def test_each_card_tried_is_laid_in_a_copy_of_its_own_deal():
    deals = played(256, start="champion")
    games, tried = deals.games.numpy(), 0
    for views, seats, judged, lines in deals.decisions:
        for (decision, option), line in np.ndenumerate(lines.numpy()):
            if line != NOT_TRIED:
                view, game, tried = views.numpy()[decision], games[line], tried + 1
                so_far = [*view["played"][: view["laid"]], judged.actions[decision, option]]
                assert game["played"][: len(so_far)].tolist() == so_far
                assert game["kept"][seats[decision]] == view["kept"][0]
    dealt = deals.dealt.numpy()[deals.origins]
    np.testing.assert_equal(games["kept"] | games["thrown"], dealt["hand"])
    assert tried > 2000
    assert not deals.strayed[:256].any()
    assert deals.strayed[256:].any(dim=1).all()
    assert 0.15 < deals.studied[256:].sum() / 256 < 0.45


def test_the_replies_that_it_learns_from_are_those_that_came():
    deals = played(512, start="champion")
    deals.studied[512:] = False
    lines, replies, _ = reply_targets(deals, [0])
    games = deals.games.numpy()[:512]
    by_throw = {(int(game["thrown"][0]), int(game["kept"][0])): game for game in games}
    for line, reply in zip(lines.numpy(), replies, strict=True):
        real = by_throw[int(line["thrown"][0]), int(line["kept"][0])]
        held = cards_in(real["kept"][1] & ~line["kept"][1])
        can_lay = min(referee.total([card]) for card in held) + line["count"] <= 31
        assert reply == (referee.rank(real["played"][line["laid"]]) if can_lay else GO)
    told = [by_throw[int(line["thrown"][0]), int(line["kept"][0])] for line in lines.numpy()]
    told = {game["seed"]: game for game in told}.values()
    laid = sum((game["laid_by"][: game["laid"]] == 1).sum() for game in told)
    assert (replies != GO).sum() == laid
    assert (replies == GO).sum() > 30


@pytest.mark.parametrize("phase", ["pegging", "discard"])
def test_the_targets_average_to_the_values_of_a_trained_network(phase):
    deals = played(4096, start="champion")
    with torch.no_grad():
        wanted = pegging_targets(deals) if phase == "pegging" else discard_targets(deals, 4096, 4)
    values, chances, worth = (field.numpy() for field in wanted)
    if phase == "discard":
        values = values - values[:, :1]
    # Near home a few results are a hundred times the rest, and would decide the slope alone.
    usual = np.isfinite(chances) & (np.abs(worth - 0.025) < 0.015)[:, None]
    said, came = values[usual], (chances / worth[:, None])[usual]
    assert came.mean() == pytest.approx(said.mean(), abs=0.1)
    assert np.polyfit(said, came, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("stages", [1, 3])
def test_training_and_play_share_one_network(stages):
    deals = played(128, stages=stages)
    networks = deals.model.agent().networks
    for views, _, judged, _ in deals.decisions:
        values = networks.options(PEGGING, views.numpy()).values
        np.testing.assert_allclose(judged.values, values, atol=1e-4)
    lines = reply_targets(deals, [0]).lines
    with torch.no_grad():
        in_torch = deals.model.reply_logits(lines).softmax(1)
        np.testing.assert_allclose(in_torch, networks.replies(lines.numpy()), atol=1e-4)
        for dealer in 0, 1:
            sixes = views_of(deals.dealt.numpy(), np.arange(dealer, 128, 2), seat=0)
            in_torch = deals.model.judge(DISCARD, Records.of(sixes, deals.model.home), dealer)
            values = networks.options(DISCARD, sixes).values
            np.testing.assert_allclose(in_torch.values, values, atol=1e-4)


@pytest.mark.heavy
def test_a_response_learns_what_the_champion_does_not_know():
    found = exploit("greedy", "run", games=6000, steps=15_000, learning_rate=0.003, **QUICK)
    champion, response, search = found.attacks.values()
    assert response.margin > champion.margin_ci95[1] + 0.5
    assert search.games == 240
    assert found.ci95[0] == max(each.ci95[0] for each in found.attacks.values())


def test_exploit_never_reports_less_than_the_champion_wins():
    found = exploit(first_legal, "run", games=400, steps=1, **SMALL)
    assert found.ci95[0] >= found.attacks["champion"].ci95[0] > 0.9
    assert found.as_json()["attacks"].keys() == {"champion", "response", "search"}


def test_a_slow_search_plays_only_the_games_that_it_has_time_for(monkeypatch):
    monkeypatch.setattr(best_response, "SEARCH_SECONDS", 0)
    monkeypatch.setattr(best_response, "SEARCH_SAMPLES", 4)
    found = exploit("greedy", "run", games=4000, steps=1, **SMALL)
    assert (found.attacks["search"].games, found.interrupted) == (8, False)


@pytest.mark.heavy
def test_each_thread_has_its_own_program_to_answer():
    bot = f"exec:{sys.executable} {ROOT / 'examples/bot.py'}"
    found = exploit(bot, "run", games=100, steps=1000, **QUICK | {"threads": 2})
    assert found.attacks["response"].win_rate > 0.85
