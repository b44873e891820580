import json

import pytest

from playing import DATA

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


def test_hint_review_and_replay(crib):
    asked = crib("hint", "5h 5c 6d 7s kd 2c", "--pone", "--scores", 90, 100, "--json")
    assert len(json.loads(asked.stdout)["choices"]) == 15
    assert "9♦" in crib("hint", "3s", "8h", "9d", "--played", "kc qd").stdout
    assert "Move" in crib("review", RECORD).stdout
    assert "You take one for the go" in crib("replay", RECORD).stdout
