import json
import re
from pathlib import Path

import pytest

from crib_env import record_line
from crib_env.render.words import CARD_LABEL
from playing import DATA, random_game

RECORD = DATA / "record-v1.jsonl"


@pytest.mark.parametrize(
    "cards", [["5H", "5C", "5D", "JS"], ["5h,5c,5d,j♠"], ["5h5c", "5d-js"], ["h", "5", "5c 5d js"]]
)
def test_score(crib, cards):
    assert json.loads(crib("score", *cards, "--starter", "5s", "--json").stdout)["points"] == 29
    assert crib("score", *cards, "--starter", "5s", "--rules", "beginner").stdout.startswith("21: ")


def test_a_count_has_no_target(crib):
    assert (
        "--target" in crib("score", "5h5c5djs", "--starter", "5s", "--target", 61, status=2).stderr
    )


@pytest.mark.parametrize("typed", ["5-5-5-J --starter 5", "5-5-5-J-5", "5h,5c,5d,js,5"])
def test_a_count_without_suits_says_what_is_left_out(crib, typed):
    output = crib("score", *typed.split()).stdout
    assert output.startswith("28: ")
    assert "flushes and nobs are left out" in output
    assert not CARD_LABEL.search(output)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("score 5h 6h 7h 8h", "and the starter"),
        ("score 5h 6h 7h 8h 9h --rules pegging-4", "needs the full game"),
        ("hint A-2-7-9-J-Q --rules pegging-4", "needs the full game"),
        ("review", "no saved game"),
        (f"replay {RECORD} --seconds 30", "needs --gif"),
        (f"replay {RECORD} --seat 2", "from 0 to 1"),
    ],
)
def test_refusals(crib, command, cause):
    assert cause in crib(*command.split(), status=1).stderr


def test_a_hint_gives_every_choice_a_chance_and_a_reason(crib):
    rows = re.findall(
        r"^\S+ \S+ +(\d+\.\d)% .*keeps", crib("hint", "5h 5c 6d 7s kd 2c").stdout, re.M
    )
    assert len(rows) == 15
    assert 75 > float(rows[0]) > float(rows[-1]) > 35
    asked = crib("hint", "A-2-7-9-J-Q", "--pone", "--scores", 90, 100, "--json")
    best = json.loads(asked.stdout)["choices"][0]
    assert set(best["cards"]) < set("A279JQ")
    assert "nobs are left out" in crib("hint", "3 8 9", "--played", "k q").stdout


def test_a_review_uses_the_replays_numbers_and_ends_with_a_verdict(crib):
    review, replay = crib("review", RECORD, "--top", 99).stdout, crib("replay", RECORD).stdout
    moves = re.findall(r"Move (\d+): you.*?\n  (?:Threw|Laid|Led) ([^,:]*)", review, re.S)
    assert len(moves) >= 2
    for number, cards in moves:
        assert re.search(f"^ *{number}\\. You (throw|lay) {cards}", replay, re.M)
    assert re.search(r"Threw .*, keeping .*\n.*\n?.*\n  Better: .*, keeping", review)
    assert "Your play was" in review.split("Verdict: ")[1]


def test_larger_tables_are_replayed_but_not_reviewed(crib):
    Path("four.jsonl").write_text(record_line(random_game(0, players=4), ["a", "b", "a", "b"]))
    assert re.search(r"(a 0 and a 2|b 1 and b 3) win, 121", crib("replay", "four.jsonl").stdout)
    assert "for two players only" in crib("review", "four.jsonl", status=1).stderr
