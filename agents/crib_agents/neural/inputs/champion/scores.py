"""Where the two pegs stand, as every network sees it."""

import numpy as np

from crib_agents.neural.inputs.champion.choices import ramp, record_of
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Record, kernel
from crib_env.observation import Field

HORIZON = 121  # longer games are seen as if they had just begun, with the same lead

# Points needed, as ramps between knots that lie closest where each point matters most.
_KNOTS = np.array([*range(10), *range(10, 22, 2), *range(22, 46, 4), *range(46, 124, 7)])
_PAST_KNOT = (np.arange(HORIZON + 1)[:, None] - _KNOTS[:-1]) / np.diff(_KNOTS)
NEED_CODES = (1 - _PAST_KNOT.clip(0, 1)).astype(np.float32)  # (need, ramp)
NEED_RAMPS = NEED_CODES.shape[1]
_LEAD_RAMPS, _LEAD_STEP = 5, 10
_PEGGING_RANGE = 10  # needs that pegging alone might meet

RACE = record_of(
    Field("need", NEED_RAMPS, "the points that you need, as ramps"),
    Field("their_need", NEED_RAMPS, "the same for the opponent"),
    Field("lead", _LEAD_RAMPS, "your lead, as ramps of ten points from 25 behind to 25 ahead"),
    Field("dealer", 1, "1 if the crib is yours, or else -1"),
)
PEGGING_OUT = record_of(
    Field("within", _PEGGING_RANGE, "whether 1, 2, ... points would take you out"),
    Field("they_are_within", _PEGGING_RANGE, "the same for the opponent"),
)


@kernel
def write_race(view: Record, mine: int, theirs: int, out: Record) -> None:
    """A `RACE`, for these needs."""
    excess = max(0, max(mine, theirs) - HORIZON)
    mine, theirs = max(mine - excess, 0), max(theirs - excess, 0)
    for knot in range(NEED_RAMPS):
        out.need[knot], out.their_need[knot] = NEED_CODES[mine, knot], NEED_CODES[theirs, knot]
    for band in range(_LEAD_RAMPS):
        out.lead[band] = ramp((theirs - mine) / _LEAD_STEP - band + _LEAD_RAMPS / 2)
    out.dealer = 1 if view.dealer == ME else -1


@kernel
def write_pegging_out(view: Record, out: Record) -> None:
    for points in range(1, _PEGGING_RANGE + 1):
        out.within[points - 1] = view.need[ME] <= points
        out.they_are_within[points - 1] = view.need[OPPONENT] <= points
