import csv
import dataclasses
import io
import re
from pathlib import Path

import numpy as np
import pytest

import crib_env
from crib_agents import TournamentFailure, match, tournament
from crib_agents.arena import reports
from crib_agents.arena.ratings import rate
from crib_env import CribError
from playing import first_legal


def test_a_dict_names_the_agents_that_it_holds():
    results = tournament({"expert": first_legal, "mine": "random"}, 200, record="games.jsonl")
    assert results.ratings[0].name == "greedy"
    assert results.win_rate("expert", "greedy")[0] < 0.2
    met = [frozenset(players) for _, players, _ in crib_env.read_records("games.jsonl")]
    assert (len(met), len(set(met))) == (600, 3)
    assert set().union(*met) == {"greedy", "expert", "mine"}


def greedy(observation):
    return first_legal(observation)


@pytest.mark.parametrize(
    ("agents", "terms", "cause"),
    [
        ([greedy, "random"], {}, "another name"),
        ({"greedy": "random", "b": "random"}, {}, "another name"),
        ("random", {}, "list or dict"),
        (["greedy"], {}, "besides greedy"),
        (["random"], {"until_decided": True}, "fixed length"),
        (["random"], {"scores": (0, 60)}, "level"),
    ],
)
def test_what_would_give_wrong_ratings_is_refused(agents, terms, cause):
    with pytest.raises(CribError, match=cause):
        tournament(agents, 2, **terms)


def test_the_others_play_on_when_an_agent_fails():
    with pytest.raises(TournamentFailure, match="broken raised ZeroDivisionError") as caught:
        tournament({"a": "random", "broken": lambda _: 1 / 0, "b": first_legal}, 20)
    results = caught.value.results
    assert {rating.name for rating in results.ratings} == {"greedy", "a", "b"}
    assert (len(results.matches), len(results.failures)) == (3, 1)


def test_code_that_is_edited_during_a_tournament_is_not_mixed_with_the_old():
    def edit(_):
        Path("mine.py").write_text("def f(seen): return seen['action_mask'].nonzero()[0][-1]")

    Path("mine.py").write_text("def f(seen): return seen['action_mask'].argmax()")
    with pytest.raises(TournamentFailure, match="changed during play") as caught:
        tournament(["random", "mine.py:f"], 2, progress=edit)
    assert len(caught.value.results.matches) == 1


def test_pegging_games_are_rated_by_the_margin():
    results = tournament(["random", first_legal], 4000, rules="pegging-3")
    rating = next(each for each in results.ratings if each.name == "random")
    assert (rating.elo, results.win_rate("random", "greedy")) == (None, None)
    assert rating.margin == pytest.approx(results.score("random", "greedy")[0], abs=0.05)
    assert rating.ci95[0] < rating.margin < rating.ci95[1] < 0
    assert "Elo" not in reports.as_html(results)


def test_with_three_an_equal_is_rated_level():
    results = tournament({"twin": "greedy"}, 300, players=3)
    assert [each.value for each in results.ratings] == pytest.approx([0, 0], abs=1)
    assert results.win_rate("twin", "greedy")[0] == results.win_rate("greedy", "twin")[0] == 1 / 3


def test_a_straggler_does_not_squash_the_plot():
    ratings = [(elo, (elo - 5, elo + 5)) for elo in (120, 100, 80, 0, -700)]
    (first, second, *_, last), _ = reports.place_marks(ratings, 0)
    assert first.at - second.at > 10
    assert last.at < 0


@pytest.mark.parametrize(
    "results", [lambda: match("random", "random", 20), lambda: tournament(["random"], 200)]
)
def test_a_report_opens_with_a_verdict_and_has_no_two_columns_of_one_name(results):
    page = reports.as_html(results())
    assert re.search("<h1>(These games do not tell|greedy is the strongest)", page)
    for row in re.findall("<tr><th>.*?(?=<tr>)", page, re.S):
        headings = [each.strip() for each in row.split("<th>")[1:]]
        assert len(set(headings)) == len(headings) > 1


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
