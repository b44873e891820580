import numpy as np
import pytest

from crib_agents import hint, load, review
from crib_env import CribError, Game, card_names
from playing import DEAL, after, observe, random_game


def test_discards_are_ranked_with_their_means():
    advice = hint("5H 5C 6D 7S KD 2C", dealer=np.False_)
    assert advice == hint("5H 5C 6D 7S KD 2C", dealer=False)
    best = advice[0]
    assert (len(advice), card_names(best.cards), best.cost) == (15, "2C KD", 0)
    assert (best.mean_hand, best.mean_crib) == pytest.approx((12.26, 3.72), abs=0.01)
    assert [each.win_cost for each in advice] == sorted(each.win_cost for each in advice)


def test_a_typed_position_gives_the_same_advice_as_its_view():
    for game, _ in random_game(1).replay():
        view = game.view(game.turn)
        mine = [card for card, own in zip(view.played, view.mine, strict=True) if own]
        typed = {
            "scores": view.scores,
            "played": view.played,
            "starter": view.starter,
            "discards": view.discards,
        }
        assert hint(view.hand, dealer=view.dealer, mine=mine, **typed) == hint(view)


def test_who_laid_what_is_worked_out():
    best = hint("5H 9C KD QS", played="10S")[0]
    assert (card_names(best.cards), best.points) == ("5H", 2)


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"hand": "5H 6H 7H 8H 9H"}, "six cards"),
        ({"hand": "5H 6H"}, "no deal leads"),
        ({"hand": "5H 6H 7H 8H", "dealer": True}, "pone leads"),
        ({"hand": "5H 6H 7H 8H", "played": "5H"}, "twice"),
        ({"hand": "5H 6H 7H 8H", "scores": (121, 0)}, "a score must"),
        ({"hand": "5H 6H 7H", "played": "KC QD", "mine": "KC 2S"}, "among those played"),
        ({"hand": "5H 6H 7H", "played": "KC QD", "mine": ""}, "no deal leads"),
        ({"hand": "5H 6H 7H 8H 9H KD", "mine": "KD"}, "nothing is yet"),
        ({"hand": "5H 6H 7H 8H 9H KD", "dealer": "no"}, "True or False"),
        ({"hand": Game(0, dealer=1).view(0), "scores": (100, 90)}, "nothing beside it"),
        ({"hand": Game(0, dealer=1).view(0), "dealer": True}, "nothing beside it"),
        ({"hand": Game(0, dealer=1).view(0), "starter": "5H"}, "nothing beside it"),
        ({"hand": Game(0, dealer=1).view(0), "rules": "beginner"}, "standard rules"),
    ],
)
def test_impossible_positions_say_why(position, cause):
    with pytest.raises(CribError, match=cause):
        hint(**position)


def test_review_finds_a_blunder_and_is_blind_to_hidden_cards():
    hand = "5C 5D 5H JS 2C 9D"
    found = [
        review(after("5C 5D", deal=(hand, theirs, "7D")))
        for theirs in (DEAL[1], "AC AD 3H 3S KC KD")
    ]
    assert found[0] == found[1]
    assert (found[0][0].move, card_names(found[0][0].better.cards)) == (1, "2C 9D")
    assert found[0][0].chosen.cost > 10


def test_review_sees_a_missed_chance_to_peg_out():
    game = after("2C 2D", "AH KS", "8H", "QD", scores=(120, 119))
    worst = review(game, seat=1)[0]
    assert card_names(worst.better.cards) == "7C"
    assert worst.chosen.win_cost > 0.3


def test_review_has_nothing_to_say_to_the_champion():
    game, champion = Game(3), load("champion")
    while game.turn is not None:
        game.step(champion.act(observe(game)))
    assert review(game) == []
