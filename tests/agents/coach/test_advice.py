import itertools

import numpy as np
import pytest

from crib_agents import hint, load, review
from crib_agents.coach.reviews import verdict
from crib_env import CribError, Game, Rules, card_names
from crib_env.engine.scoring import points_table, rank_choices, rulebook
from playing import DEAL, after, observe, random_game


def test_discards_are_ranked_with_their_means():
    advice = hint("5H 5C 6D 7S KD 2C", dealer=np.False_)
    assert advice == hint("5H 5C 6D 7S KD 2C", dealer=False)
    best = advice[0]
    assert (len(advice), card_names(best.cards), best.cost) == (15, "2C KD", 0)
    assert (best.mean_hand, best.mean_crib) == pytest.approx((12.26, 3.72), abs=0.01)
    assert [each.win_cost for each in advice] == sorted(each.win_cost for each in advice)


def test_a_typed_position_gives_the_same_advice_as_its_view():
    for game, _ in random_game(1, moves=30).replay():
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


def test_review_finds_little_fault_with_the_searching_champion():
    game, champion = Game(3), load("champion:30")
    champion.rng = np.random.default_rng(0)
    while game.turn is not None:
        game.step(champion.act(observe(game)))
    assert sum(mistake.chosen.win_cost for mistake in review(game)) < 0.01


@pytest.mark.parametrize(
    ("position", "cards", "reason"),
    [
        ({"hand": "9H 9C TD JS KD 2C"}, "2C KD", "keeps a double run: at least 8"),
        ({"hand": "9H 9C TD JS KD 5C", "dealer": False}, "5C KD", "gives their crib a fifteen"),
        (
            {"hand": "5H KD QC 3S"},
            "5H",
            "any of 14 unseen cards makes fifteen for them",
        ),
        ({"hand": "5H 9D 2C 3S", "played": "KC", "scores": (119, 0)}, "5H", "certain to go out"),
        (
            {"hand": "9H 7C TC 8C 4D JS", "dealer": False, "scores": (115, 80)},
            "4D JS",
            "you need 6, and count first",
        ),
    ],
)
def test_reasons_in_a_players_words(position, cards, reason):
    assert (
        reason in next(each for each in hint(**position) if card_names(each.cards) == cards).reasons
    )


def test_chances_follow_the_board():
    chances = [hint("5H 5C 6D 7S KD 2C", scores=(own, 70))[0].win_chance for own in (30, 65, 105)]
    assert 0 < chances[0] < 0.15 < 0.4 < chances[1] < 0.7 < 0.95 < chances[2] <= 1


def test_without_suits_there_are_no_flushes_or_nobs():
    bare = next(each for each in hint("2-4-6-J-J-8") if card_names(each.cards)[::3] == "JJ")
    ranks = [1, 3, 5, 7, 10, 10]
    unseen = [rank for rank in range(13) for _ in range(4 - ranks.count(rank))]
    show, by_rank = points_table(4, rulebook("standard")), rank_choices(4).tolist()
    cribs = [
        show[by_rank.index(sorted([10, 10, first, second])), starter]
        for first, second, starter in itertools.combinations(unseen, 3)
    ]
    assert not bare.with_suits
    assert bare.mean_hand == pytest.approx(show[by_rank.index(ranks[:4]), unseen].mean())
    assert bare.mean_crib == pytest.approx(np.mean(cribs))


def test_a_verdict_adds_up_one_seats_mistakes():
    game = random_game(4, moves=40)
    mistakes = review(game)
    own = [each for each in mistakes if each.view.seat == 1]
    found = verdict(game, 1, mistakes)
    assert (found.grade, found.mistakes) == ("costly", len(own))
    assert found.discard_cost + found.pegging_cost == pytest.approx(sum(m.chosen.cost for m in own))
    assert found.deals < found.mistakes < found.decisions < len(game.history) / 2
    assert verdict(game, 1, []).grade == "excellent"


@pytest.mark.parametrize("rules", [Rules(players=3), Rules("pegging-4")], ids=str)
def test_other_games_are_refused(rules):
    game = Game(0, rules=rules)
    for ask in lambda: hint(game.view(game.turn)), lambda: review(game):
        with pytest.raises(CribError, match=r"two players only|the full game"):
            ask()
