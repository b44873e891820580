"""What each network should learn from a round's deals. Hidden cards shape no input."""

from typing import NamedTuple

import numpy as np

from crib_agents.neural.board import board_inputs, chances_after_the_show
from crib_agents.neural.inputs.champion.choices import Choices
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.replies import Turns, describe_turns
from crib_agents.neural.lookahead import Lookahead
from crib_agents.neural.odds_tables import KEEP_RANKS, THROW_RANKS
from crib_env.engine.arrays import take
from crib_env.engine.hidden import ME, OPPONENT, views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.scoring import ranks_index
from crib_env.engine.table import other
from crib_training.selfplay.deals import CURIOSITY, NEVER, Deals, Players, Replies, Turn
from crib_training.selfplay.rollouts import roll_out

_USUAL_WORTH = 0.025  # of a point, in chances of winning
_MOST_WEIGHT = 4.0  # or the last deal would take up the whole network
_KEEPS_FOR_PEGGING = 8  # with a seat this near home, keeps say little about the usual ones
_STRAY_WEIGHT = 0.03  # lets the reply network allow a little for blunders


class ValueTargets(NamedTuple):
    choices: Choices
    values: Array  # (N, K), in points; minus infinity for an option that was not looked at
    weights: Array  # (N,)


class ReplyTargets(NamedTuple):
    turns: Turns
    replies: Array  # (N,)
    weights: Array  # (N,)


class BoardTargets(NamedTuple):
    inputs: Array
    dealer_chances: Array  # (N,): once the deal was played


def _in_points(choices: Choices, chances: Array) -> ValueTargets:
    """Put chances on one scale for all scores, and weigh an error by what it would cost."""
    values = (chances / choices.worth[:, None]).astype(np.float32)
    weights = (choices.worth / _USUAL_WORTH).clip(max=_MOST_WEIGHT).astype(np.float32)
    return ValueTargets(choices, values, weights)


def pegging_targets(
    turns: list[Turn], seats: list[int], players: Players, lookahead: Lookahead
) -> ValueTargets:
    """What came of every card, at every decision of the round."""
    found = [roll_out(turn, seat, players, lookahead) for turn in turns for seat in seats]
    choices, gains = zip(*found, strict=True)
    joined = Choices(*map(np.concatenate, zip(*choices, strict=True)))
    return _in_points(joined, np.concatenate(gains))


def discard_targets(
    dealt: Array, seat: int, splits: int, lookahead: Lookahead, rng: np.random.Generator
) -> ValueTargets:
    """The values of each hand's best split, and of some others that look nearly as good."""
    views, each = views_of(dealt, np.arange(len(dealt)), seat), np.arange(len(dealt))
    views["turn"] = ME  # a dealer who waits learns nothing from the pone's discard
    choices = lookahead.networks.describe(DISCARD, views)
    actions, values = choices.actions, lookahead.networks.evaluate(DISCARD, choices)
    appeal = values + CURIOSITY * rng.gumbel(size=values.shape)
    appeal[each, values.argmax(axis=1)] = np.inf
    tried = each[:, None], np.argsort(-appeal)[:, :splits]
    found, chances = lookahead.splits(views, actions[tried]).values, np.full(values.shape, -np.inf)
    chances[tried] = found - found[:, :1]
    return _in_points(choices, chances)


def reply_targets(replies: Replies, rule_set: str, odds: Array) -> ReplyTargets:
    weights = np.where(replies.in_earnest, 1, _STRAY_WEIGHT).astype(np.float32)
    return ReplyTargets(describe_turns(replies.lines, rule_set, odds), replies.reply, weights)


def board_targets(deals: Deals, seats: list[int], board: Array, books: Array) -> BoardTargets:
    """From the deals in which nobody explored."""
    rows = (deals.strays_at == NEVER).all(axis=1).nonzero()[0]
    dealers, found = deals.dealt["dealer"][rows], []
    needs = deals.dealt["need"][rows, dealers], deals.dealt["need"][rows, 1 - dealers]
    for seat in seats:
        wins = chances_after_the_show(take(deals.pegged, rows), seat, board, books)
        inputs = board_inputs(np.where(dealers == seat, ME, OPPONENT), *needs)
        found.append((inputs, np.where(dealers == seat, wins, 1 - wins)))
    return BoardTargets(*map(np.concatenate, zip(*found, strict=True)))


@kernel
def _count_habits(deals: Deals, seat: int, keeps: Array, throws: Array) -> None:
    for row in range(len(deals.cut)):
        game, role = deals.cut[row], ME if deals.cut[row].dealer == seat else OPPONENT
        if deals.strays_at[row, other(seat)] != 0 and min(game.need) > _KEEPS_FOR_PEGGING:
            keeps[role, ranks_index(game.kept[other(seat)])] += 1
            throws[role, ranks_index(game.thrown[other(seat)])] += 1


def habits_seen(deals: Deals, seats: list[int]) -> dict[str, Array]:
    """How many times the seats' opponents kept and threw each choice of ranks, by the dealer."""
    keeps, throws = (np.zeros((2, len(ranks)), np.float32) for ranks in (KEEP_RANKS, THROW_RANKS))
    for seat in seats:
        _count_habits(deals, seat, keeps, throws)
    return {"habits.keeps": keeps, "habits.throws": throws}
