import itertools
import json

import pytest

from crib_env import CribError, Game, View, determinize
from playing import GAMES, THREE, after, dealt_again, random_game


def decisions(rules, games):
    for seed in range(games):
        for game, _ in random_game(seed, 5 * rules.players, rules=rules).replay():
            yield game.view(game.turn)


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_every_decision_comes_back_from_json(rules):
    for view in decisions(rules, 40):
        again = View.from_json(json.loads(json.dumps(view.as_json())), rules)
        assert (again, again.legal_actions()) == (view, view.legal_actions())


@pytest.mark.parametrize("rules", [*GAMES[:3], GAMES[-1]], ids=str)
def test_a_turn_order_is_accepted_only_if_a_deal_gives_it(rules):
    """Swap two cards' seats, or move the deal. What passes must be playable from the start."""
    verdicts = set()
    for view in decisions(rules, 6):
        parts = {"discards": view.discards, "starter": view.starter, "played": view.played}
        for place, dealer in itertools.product(range(1, len(view.played)), range(rules.players)):
            seats = list(view.laid_by)
            seats[place - 1 : place + 1] = seats[place], seats[place - 1]
            try:
                odd = View.of(view.hand, laid_by=seats, dealer_seat=dealer, rules=rules, **parts)
            except CribError:
                verdicts.add(False)
                continue
            verdicts.add(True)
            deal, throws = dealt_again(determinize(odd, 0))
            game = Game(0, dealer, deals=[deal], rules=rules)
            while game.discarding:
                game.discard(throws[game.turn])
            for card in odd.played:
                game.play(card)
            assert (game.turn, game.view(0).laid_by, game.count) == (0, tuple(seats), odd.count)
    assert verdicts == {True, False}


def test_a_discard_needs_three_keys():
    view = View.from_json({"scores": [3, 4], "dealer": False, "hand": "KC 9D 8H 3S 2C 2D"})
    assert view == after(scores=(3, 4)).view(0)
    assert view.discarding


def test_a_pegging_game_needs_no_suits_or_scores():
    view = View.of("5 5", dealer=False, played="5 10", mine=[True, False], rules="pegging-3")
    assert (view.scores, view.discarding, view.legal_actions()) == ((0, 2), False, [16])
    with pytest.raises(CribError, match=r"those cards peg \(0, 2\)"):
        View.from_json(view.as_json() | {"scores": [0, 0]}, "pegging-3")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"count": 27}, "the pile counts 20"),
        ({"count": []}, "count must be a whole number"),
        ({"legal": []}, "by the other keys it is 3S 8H 9D"),
        ({"pile": ["QD", "KC"]}, "by the other keys it is KC QD"),
        ({"dealer": "false"}, "true or false"),
        ({"dealer": 0}, "true or false"),
        ({"dealer": None}, "dealer must be given"),
        ({"mine": ["true", "false"]}, "true or false"),
        ({"scores": [True, 0]}, "whole numbers"),
        ({"scores": None}, "lacks the key 'scores'"),
        ({"dealer": True}, r"card 1 \(KC\) cannot have been laid by you"),
        ({"mine": [False, True], "dealer": True}, "the next move is not yours"),
        ({"mine": [True]}, "who laid each of the 2"),
        ({"laid_by": [1, 0]}, "contradicts"),
        ({"discards": ["2C"]}, "2 thrown"),
        ({"starter": "KC"}, "KC is there twice"),
    ],
    ids=str,
)
def test_a_request_that_contradicts_itself_is_refused(change, cause):
    request = after("2C 2D", "AH KS", "KC", "QD").view(0).as_json()
    with pytest.raises(CribError, match=cause):
        View.from_json(request | change)


def test_a_seat_cannot_have_said_go_at_a_low_count():
    with pytest.raises(CribError, match=r"card 2 \(3S\) cannot have been laid by you"):
        View.of(
            "9D 8H", dealer=False, discards="2C 2D", starter="7D", played="KC 3S QD", mine=[1, 1, 0]
        )


def test_with_more_players_the_dealers_seat_must_be_given():
    with pytest.raises(CribError, match="give dealer_seat"):
        View.of("KC 9D 8H 3S 2C", dealer=False, rules=THREE)
