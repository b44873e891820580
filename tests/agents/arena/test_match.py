import csv
import dataclasses
import io
import random
import sys
import time

import numpy as np
import pytest

import crib_env
from crib_agents import Agent, match, tournament
from crib_agents.arena import reports
from crib_agents.arena.tournament import rate
from crib_env import AgentFailure, CribError
from playing import first_legal


def dice(observation):
    legal = observation["action_mask"].nonzero()[0]
    return random.choice([np.random.choice(legal), legal[0]])  # noqa: NPY002


def test_duplicate_deals_cancel_all_luck_between_twins():
    result = match("greedy", "greedy", 2000)
    assert (result.win_rate, result.margin, result.pairs) == (0.5, 0, (0, 1000, 0))
    assert result.win_rate_as_first_dealer > 0.53
    assert result.a == result.b


def test_a_seed_gives_one_result_for_any_jobs():
    state, alone = random.getstate(), match(dice, "random", 700, seed=5)
    assert random.getstate() == state
    assert alone == match(dice, "random", 700, seed=5, jobs=2) != match(dice, "random", 700, seed=6)


def test_the_figures_agree_with_the_recorded_games():
    result = match("greedy", "random", 301, scores=(10, 45), record="games.jsonl")
    margins, pegged = [], []
    for game, players, _ in crib_env.read_records("games.jsonl"):
        seat = players.index("greedy")
        assert game.rewound().scores[seat] == 10
        margins.append(game.scores[seat] - game.scores[1 - seat])
        deals = []
        for event in game.events:
            if event.kind == "deal":
                deals.append([event.seat, 0])
            elif event.seat == seat and event.kind not in ("hand", "crib"):
                deals[-1][1] += event.points
        pegged += [points for dealer, points in deals[:-1] if dealer == seat]
    margins = np.array(margins)
    assert (result.games, result.win_rate) == (302, np.mean(margins > 0))
    assert (result.a.skunks, result.b.skunks) == (sum(margins >= 31), sum(margins <= -31))
    assert result.margin == pytest.approx(margins.mean())
    assert result.a.points_a_deal["dealer"]["pegging"] == pytest.approx(np.mean(pegged))
    with pytest.raises(FileExistsError):
        match("greedy", "random", 2, record="games.jsonl")


def test_no_call_holds_both_games_of_a_pair():
    calls = []

    def spy(batch):
        hands = batch["observation"][batch["action_mask"][:, 52] == 1, :52]
        calls.append({tuple(hand.nonzero()[0]) for hand in hands})
        return batch["action_mask"].argmax(axis=1)

    spy.batched = True
    match(spy, "random", 20, record="games.jsonl")
    for game, _, _ in crib_env.read_records("games.jsonl"):
        dealt = game.rewound().hands
        holding = [[place for place, call in enumerate(calls) if hand in call] for hand in dealt]
        assert holding[1][0] - holding[0][0] > 20


def test_a_subclass_may_write_act_alone():
    class Simple(Agent):
        def __init__(self):
            pass

        def act(self, observation):
            return first_legal(observation)

    result = match(Simple(), first_legal, 10)
    assert (result.a.name, result.margin) == ("Simple", 0)


def test_only_one_phase_is_compared():
    result = match("random", "greedy", 2000, only="pegging", partner="greedy")
    own, theirs = result.a.points_a_deal["pone"], result.b.points_a_deal["pone"]
    assert own["hand"] == pytest.approx(theirs["hand"], abs=0.15)
    assert own["pegging"] < theirs["pegging"] - 0.5


def test_a_clear_match_is_decided_early():
    result = match("random", "greedy", 10**6, until_decided=True)
    assert (result.verdict, result.games) == ("weaker", 128)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda _: 1 / 0, "raised ZeroDivisionError"),
        (lambda _: sys.exit(3), "raised SystemExit"),
        (lambda _: 0, "moved illegally"),
        (lambda _: 99, "99 is not one"),
        (lambda _: "5H", "raised TypeError"),
        (lambda _: time.sleep(60), "no answer in 0.2 seconds"),
    ],
)
def test_a_failing_function_stops_the_match(policy, cause):
    with pytest.raises(
        AgentFailure, match=rf'<lambda> .*{cause}.*Position: .*"hand".*\(game \d+, seed 7\)'
    ):
        match("greedy", policy, 10, seed=7, timeout=0.2)


def test_a_slow_function_is_not_taken_for_a_hung_one():
    def slow(observation):
        time.sleep(0.004)
        return first_legal(observation)

    assert match(slow, "greedy", 128, rules=crib_env.Rules(target=1), timeout=0.2).games == 128


def test_ctrl_c_gives_the_result_so_far():
    def interrupt(_):
        raise KeyboardInterrupt

    result = match("greedy", "random", 10**6, progress=interrupt)
    assert (result.interrupted, result.games) == (True, 128)


@pytest.mark.parametrize(
    "terms",
    [
        {"games": 0},
        {"games": 10**11},
        {"jobs": 0},
        {"scores": (121, 0)},
        {"only": "peg"},
        {"timeout": 0},
    ],
    ids=str,
)
def test_bad_terms_are_refused(terms):
    with pytest.raises(CribError):
        match("greedy", "random", **terms)


def test_ratings_recover_known_strengths():
    template, rng, covered = match("greedy", "random", 2), np.random.default_rng(0), []
    elo = {"greedy": 0, "up": 100, "down": -200}
    for _ in range(15):
        matches = []
        for a, b in ("up", "greedy"), ("down", "greedy"), ("up", "down"):
            p = 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400))
            pairs = tuple(rng.multinomial(500, [(1 - p) ** 2, 2 * p * (1 - p), p**2]))
            a, b = (dataclasses.replace(template.a, name=name) for name in (a, b))
            matches.append(dataclasses.replace(template, a=a, b=b, pairs=pairs))
        up, anchor, down = rate(matches)
        assert (anchor.elo, up.ci95[1] - up.ci95[0] < 50) == (0, True)
        covered += [each.ci95[0] < elo[each.name] < each.ci95[1] for each in (up, down)]
    assert np.mean(covered) > 0.85


def test_names_stay_text_in_reports():
    def hostile(observation):
        return first_legal(observation)

    hostile.name = "=1+1<script>$x^$\x1b"
    results = tournament([hostile, "random"], 100)
    assert len(results.matches) == 3
    page = reports.as_html(results)
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "http" not in page
    assert next(csv.DictReader(io.StringIO(reports.as_csv(results))))["a_name"].startswith("'=1+1")
