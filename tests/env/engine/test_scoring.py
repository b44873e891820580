import itertools
import random

import numpy as np
import pytest

import referee
from crib_env import LAYOUT, CribError, score_hand, score_hands, score_play
from playing import CASES, after, observe

# How many of the 12,994,800 hands make each score from 0 to 29.
HANDS = "1009008 99792 2813796 505008 2855676 697508 1800268 751324 1137236 361224 388740 51680 "
HANDS += "317340 19656 90100 9168 58248 11196 2708 0 8068 2496 444 356 3680 0 0 0 76 4"
CRIBS = "1022208 99792 2839800 508908 2868960 703496 1787176 755320 1118336 358368 378240 43880 "
CRIBS += "310956 16548 88132 9072 57288 11196 2264 0 7828 2472 444 356 3680 0 0 0 76 4"


@pytest.mark.parametrize(("crib", "table"), [(False, HANDS), (True, CRIBS)], ids=["hand", "crib"])
def test_every_hand_matches_the_published_table(crib, table):
    hands, counts = np.array(list(itertools.combinations(range(52), 4)), np.int8), np.zeros(30, int)
    for starter in range(52):
        without = hands[(hands != starter).all(axis=1)]
        counts += np.bincount(
            score_hands(without, np.full(len(without), starter), crib), minlength=30
        )
    assert counts.tolist() == [int(count) for count in table.split()]


@pytest.mark.parametrize("case", CASES["show"], ids=lambda case: case["kind"])
def test_show_cases(case):
    assert score_hand(case["hand"], case["starter"], case["crib"]).points == case["points"]


@pytest.mark.parametrize("case", CASES["play"], ids=lambda case: case["kind"])
def test_play_cases(case):
    assert score_play(case["pile"]).points == case["points"]


@pytest.mark.parametrize("rules", ["standard", "beginner"])
def test_items_and_tables_agree_with_the_referee(rules):
    rng, packs = random.Random(0), [range(52), range(8, 28), range(0, 52, 4), range(0, 52, 2)]
    for _ in range(2000):
        *hand, starter = rng.sample(rng.choice(packs), 5)
        crib = rng.random() < 0.5
        points = referee.show_points(hand, starter, crib, rules)
        assert score_hand(hand, starter, crib, rules).points == points
        assert score_hands([hand], [starter], crib, rules)[0] == points
        pile = rng.sample(range(rng.choice([12, 28])), rng.randint(1, 8))
        if referee.total(pile) <= 31:
            assert score_play(pile, rules).points == referee.play_points(pile, rules)


def test_counts_are_said_aloud():
    assert str(score_hand("QH QS 3D 5C", "9H")) == "fifteen two, fifteen four, and a pair is six"
    assert str(score_hand("2C 4D 8S KH", "QH")) == "no score"
    assert str(score_hand("5H 5C 5D JS", "5S")).endswith("and his nobs is twenty-nine")
    assert str(score_play("4H 6S 5D")) == "fifteen two, and a run of three is five"
    assert str(score_play("KH QS 9D 2C")) == "thirty-one for two"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: score_hand("5H 5C 5D", "5S"), "expected 4 cards"),
        (lambda: score_hand("5H 5C 5D JS", "5H"), "5H is there twice"),
        (lambda: score_hand("5H 5C 5D JS", "5S", rules="standrad"), "Did you mean 'standard'"),
        (lambda: score_play("KH KS KD 2C"), "counts 32"),
        (lambda: score_play(""), "from 1 to 13"),
        (lambda: score_hands([[0, 1, 2, 52]], [4]), "0 to 51"),
        (lambda: score_hands([[0, 1, 2, 3]], [3]), "row 0 holds a card twice"),
        (lambda: score_hands([[0, 1, 2]], [3]), "shapes"),
        (lambda: score_hands([[0.5, 1, 2, 3]], [4]), "whole numbers"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(CribError, match=cause):
        call()


def test_features_are_exact_means():
    game = after(deal=("5H 6H JH QH JS 2C", "QD 7C 6S 4H AH KS", "7D"))
    seen, six = 4 * observe(game, features=True)["observation"], game.hands[0]
    pack = [card for card in range(52) if card not in six]
    draws = np.array(list(itertools.permutations(pack, 3)))
    for split, throw in enumerate(itertools.combinations(six, 2)):
        keep = [card for card in six if card not in throw]
        cribs = np.hstack([np.tile(throw, (len(draws), 1)), draws[:, :2]])
        assert seen[LAYOUT["mean_hand"]][split] == pytest.approx(
            score_hands([keep] * 46, pack).mean()
        )
        assert -seen[LAYOUT["mean_crib"]][split] == pytest.approx(
            score_hands(cribs, draws[:, 2], True).mean()
        )
