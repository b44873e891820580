"""What points are worth in a position, in chances of winning. The networks count in this unit."""

import math

import numpy as np

from crib_agents.neural.board import rough_odds
from crib_agents.neural.odds_tables import (
    MOST_IN_A_HAND,
    MOST_PEGGED,
    crib_kind,
)
from crib_agents.scripted.inference import part_of
from crib_env.engine.bits import rank_of
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.scoring import hand_points
from crib_env.engine.table import is_discarding

USUAL_HAND = 8
LEAST_WORTH = 0.002  # keeps a freak result in a lost game from swamping everything else

# How much the first, second, ... further point weighs in the worth of one: about the chance that
# a seat will peg that many.
PEGGED_SHARES = 0.7 ** np.arange(MOST_PEGGED)
PEGGED_SHARES /= 2 * PEGGED_SHARES.sum()

# At the discard: fitted to how much more a point changes the winner when the hands reach home.
_MOST_URGENCY = 4.5
_NEARER_HALF_WAY, _FURTHER_HALF_WAY = 5, 20  # the needs after the hands at which it has halved
_LEAST_SLOPE = 0.02

STAKES = np.dtype(
    [
        # The chance of winning if a seat pegged just 0, 1, ... more, but in the reverse order.
        ("chances", np.float32, (2, MOST_PEGGED + 1)),
        # What so many points bring the seat that pegs them, in units of `worth`.
        ("values", np.float32, (2, MOST_PEGGED + 1)),
        ("worth", np.float32),
        ("need", np.int32, 2),
    ],
    align=True,
)


@kernel
def note_stakes(view: Record, odds: Record, out: Record) -> None:
    """In pegging. It knows the crib only by its mean, and leaves out the opponent's suits."""
    dealer, starter = view.dealer, rank_of(view.starter)
    crib = crib_kind(odds.means[part_of(view.thrown[ME]), starter])
    mine = max(view.need[ME] - hand_points(view.kept[ME], view.starter, False, odds.book), 0)
    shown = part_of(view.kept[OPPONENT])
    for place in range(MOST_PEGGED + 1):
        out.chances[ME, place] = out.chances[OPPONENT, place] = 0
    for points in range(MOST_IN_A_HAND):
        share = odds.hands[dealer, starter, shown, points]
        if share:
            theirs = max(view.need[OPPONENT] - points, 0)
            for place in range(MOST_PEGGED + 1):
                out.chances[ME, place] += (
                    share * odds.by_our_need[dealer, crib, theirs, mine + place]
                )
            for place in range(MOST_PEGGED + 1):
                chance = odds.by_their_need[dealer, crib, mine, theirs + place]
                out.chances[OPPONENT, place] += share * chance

    out.values[ME, 0] = out.values[OPPONENT, 0] = 0
    now, worth = out.chances[ME, MOST_PEGGED], LEAST_WORTH
    for points in range(1, MOST_PEGGED + 1):
        ours = out.chances[ME, MOST_PEGGED - points] if points < view.need[ME] else 1
        against = out.chances[OPPONENT, MOST_PEGGED - points] if points < view.need[OPPONENT] else 0
        out.values[ME, points], out.values[OPPONENT, points] = ours - now, now - against
        for seat in range(2):
            step = out.values[seat, points] - out.values[seat, points - 1]
            worth += PEGGED_SHARES[points - 1] * abs(step)
    for points in range(1, MOST_PEGGED + 1):
        for seat in range(2):
            out.values[seat, points] *= np.float32(1 / worth)
    out.worth, out.need[ME], out.need[OPPONENT] = worth, view.need[ME], view.need[OPPONENT]


@kernel
def exchange_value(stakes: Record, mine: int, theirs: int) -> float:
    """What it is worth that each seat pegs so many. If both would go out, the opponent does."""
    gain = stakes.values[ME, min(mine, MOST_PEGGED)]
    loss = stakes.values[OPPONENT, min(theirs, MOST_PEGGED)]
    if theirs >= stakes.need[OPPONENT]:
        return -float(loss)
    return float(gain if mine >= stakes.need[ME] else gain - loss)


@kernel
def worth_at_the_discard(view: Record) -> float:
    log_odds, per_point = rough_odds(view.need[view.dealer], view.need[1 - view.dealer])
    slope = 0.25 / math.cosh(log_odds / 2) ** 2  # of the chance against the log odds
    nearer = max(min(view.need[ME], view.need[OPPONENT]) - USUAL_HAND, 0)
    further = max(max(view.need[ME], view.need[OPPONENT]) - USUAL_HAND, 0)
    urgency = _MOST_URGENCY / (1 + (nearer / _NEARER_HALF_WAY) ** 2)
    urgency /= 1 + (further / _FURTHER_HALF_WAY) ** 2
    return float((slope + _LEAST_SLOPE) * per_point * (1 + urgency))


@kernel
def point_worths(views: Array, tables: Array) -> Array:
    worths, stakes = np.empty(len(views)), np.zeros(1, STAKES)
    for row in range(len(views)):
        if is_discarding(views[row]):
            worths[row] = worth_at_the_discard(views[row])
        else:
            note_stakes(views[row], tables[0], stakes[0])
            worths[row] = stakes[0].worth
    return worths
