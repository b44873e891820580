import numpy as np
import pytest

from crib_agents.neural.inputs.mmd import CARD, NO_OPTION, PEGGING_POSITION, THROW, describe
from crib_env import Rules
from crib_env.cards import FIRST_DISCARD
from crib_env.engine.hidden import views_of
from playing import after

TWO, THREE, FOUR, SEVEN, EIGHT, NINE, KING = 1, 2, 3, 6, 7, 8, 12


def described(game, position, option):
    ((_, _, made),) = describe(views_of(game.records, np.arange(1)), Rules())
    fields = made.position.view(position)[0, 0] if position else None
    return fields, made.options.view(option)[0, :, 0], made.actions[0]


def test_a_pegging_position_worked_by_hand():
    # The pone keeps 2 2 3 8 and leads the 3. The dealer lays a 6, and the count is 9.
    game = after("KC 9D", "QD KS", "3S", "6S")
    position, cards, actions = described(game, PEGGING_POSITION, CARD)
    assert actions.tolist() == [4 * TWO, 4 * EIGHT + 2, NO_OPTION, NO_OPTION]
    assert position["hand"][[TWO, EIGHT]].tolist() == [2, 1]
    assert position["top"].argmax(1)[:2].tolist() == [5, THREE]
    assert (position["count"].argmax(), position["dealer"].argmax()) == (9, 1)
    assert position["next_may_hold"][[TWO, FOUR, SEVEN, KING]].tolist() == [0.5, 1, 0.75, 0.75]

    # After a two, four fours make fifteen and two twos make a pair, which we would make a royal.
    # There are 44 cards unseen; 41 if it would have paired the 3; and 17 if it had none above 6.
    two, pools = cards[0], np.array([44, 41, 44 - 3 - 24])
    assert (two["copies"], two["points"], two["stuck"]) == (1, 0, 0)
    assert two["reply_scores"] == pytest.approx(3 * 6 / pools)
    assert two["reply_points"] == pytest.approx(3 * 6 * 2 / pools)
    assert two["answer_points"] == pytest.approx(3 * 2 * (6 + 2) / pools)  # and fifteen


def test_a_discard_worked_by_hand():
    _, throws, actions = described(after(), None, THROW)  # the pone holds 2 2 3 8 9 K
    assert actions.tolist() == list(range(FIRST_DISCARD, FIRST_DISCARD + 15))
    twos, nine_and_king = throws[0], throws[-1]
    assert (twos["ranks"][TWO], twos["gap"].tolist(), twos["least_hand"]) == (2, [1, 0, 0], 0)
    assert nine_and_king["ranks"].nonzero()[0].tolist() == [NINE, KING]
    assert nine_and_king["least_hand"] == 4 / 4  # fifteen two, and a pair
    assert twos["mean_crib"] < nine_and_king["mean_crib"] < 0
    assert nine_and_king["mean_hand"] > twos["mean_hand"] + 3
