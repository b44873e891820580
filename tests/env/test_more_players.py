import collections

import numpy as np
import pytest
from scipy import stats

from crib_env import BatchEnv, Game, IllegalMove, card_names
from crib_env.engine.dealing import cut_for_deal
from playing import FOUR, THREE

# The last seat deals, and each throws its last card.
FOR_THREE = "KC 3C 2C AC 9S", "TD JD QD 7D 9H", "5H 8H 8S 7H 9C", "KS", "4S"
FOR_FOUR = "KC 3C 2C AC 9S", "TD JD QD 7D 9H", "5H 8H 8S 7H 9C", "6C 6D 6H TS 9D", "4S"


def after(plays, deal=FOR_THREE, rules=THREE, **options):
    game = Game(0, dealer=rules.players - 1, deals=[deal], rules=rules, **options)
    for hand in deal[: rules.players]:
        game.discard(hand[-2:])
    for card in plays.split():
        game.play(card)
    return game


def told(game, since):
    return [(event.kind, event.seat, event.points) for event in game.events[since:]]


def test_a_go_passes_over_two_seats():
    game = after("KC TD 5H 3C")
    assert told(game, -3) == [("play", 0, 0), ("pass", 1, 0), ("pass", 2, 0)]
    assert (game.turn, game.count) == (0, 28)
    game.play("AC")
    game.play("2C")
    assert told(game, -2) == [("play", 0, 0), ("play", 0, 5)]  # a run, and thirty-one
    assert (game.turn, game.count) == (1, 0)


def test_the_lead_goes_past_a_seat_that_has_run_out():
    deal = "KC 3C 2C AC 9S", "TD JD QD 7D 9H", "5H 8H 8S 4H 9C", "KS", "4S"
    game = after("KC TD 5H 3C AC 2C JD 8H 7D 4H", deal)
    assert told(game, -3) == [("play", 2, 0), ("pass", 1, 0), ("go", 2, 1)]
    assert (game.hands[0], game.turn, game.count) == ((), 1, 0)


PLAYS = "KC TD 5H 6C 3C JD 8H 6D 2C AC QD 8S 6H 7D 7H TS"


def test_the_show_goes_round_and_partners_share_a_score():
    game = after(PLAYS, FOR_FOUR, FOUR)
    hands = [("hand", 0, 12), ("hand", 1, 7), ("hand", 2, 6), ("hand", 3, 6), ("crib", 3, 12)]
    assert told(game, -6) == [*hands, ("deal", 0, 0)]
    assert game.scores == (1 + 12 + 6, 8 + 7 + 6 + 12)  # the pegging, and then the show


def test_going_out_in_the_middle_of_the_show_ends_it():
    game = after(PLAYS, FOR_FOUR, FOUR, scores=(107, 105))
    assert told(game, -3) == [("hand", 0, 12), ("hand", 1, 7), ("hand", 2, 1)]
    assert (game.winner, game.scores) == (0, (121, 120))


def test_with_three_the_crib_takes_a_card_from_the_deck():
    game = after("")
    assert card_names(game.crib) == "9C 9H 9S KS"
    assert card_names(game.events[0].cards[-1:]) == "KS"


def test_the_one_discard_is_the_action_of_its_card():
    game = Game(0, dealer=2, deals=[FOR_THREE], rules=THREE)
    assert game.legal_actions() == list(game.hands[0])
    with pytest.raises(IllegalMove, match="that card's id"):
        game.step(52)
    with pytest.raises(IllegalMove, match="discard first"):
        game.play("KC")


@pytest.mark.parametrize("rules", [THREE, FOUR], ids=str)
def test_the_lowest_cut_deals_and_the_cards_are_uniform(rules):
    for seed in range(200):
        ranks = [card // 4 for card in cut_for_deal(seed, rules.players)]
        assert ranks.count(min(ranks)) == 1
        assert Game(seed, rules=rules).dealer == ranks.index(min(ranks))
    batch = BatchEnv(20_000, rules=rules)
    batch.reset(seed=0)
    games = batch.records
    parts = [*games["hand"].T, *games["thrown"].T[rules.players :], 1 << games["top"].astype(int)]
    cards = np.array(parts)[:, :, None] >> np.arange(52) & 1  # (parts, games, 52)
    assert cards.sum(axis=0).max() == 1
    for counts in *cards.sum(axis=1), [*collections.Counter(games["dealer"]).values()]:
        assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("scores", "reward", "paid"),
    [
        ((100, 50), "game_points", [-2, 2]),
        ((90, 50), "game_points", [-3, 3]),
        ((91, 50), "game_points", [-2, 2]),
        ((90, 50, 90, 50), "game_points", [-3, 3, -3, 3]),
        ((0, 100, 110), "points", [0, 0, 11]),
        ((0, 100, 110), "margin", [-5.5, -5.5, 11]),
        ((0, 110, 100), "win", [-0.5, 1, -0.5]),
        ((0, 110, 100), "game_points", [-1.5, 2.5, -1]),
        ((0, 110, 0, 110), "margin", [-11, 11, -11, 11]),
        ((0, 110, 0, 110), "win", [-1, 1, -1, 1]),
    ],
)
def test_what_each_seat_is_paid_when_seat_0_forfeits(scores, reward, paid):
    batch = BatchEnv(1, players=len(scores), reward=reward)
    sides = batch.options.rules.sides
    step = batch.reset(seed=0, options={"dealer": len(scores) - 1, "scores": scores[:sides]})
    with pytest.warns(UserWarning, match="forfeits"):
        assert batch.step(step.action_mask.argmin(axis=1)).rewards[0].tolist() == paid
