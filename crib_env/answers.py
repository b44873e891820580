"""The checks on what an agent answers, which must pass before it reaches a kernel."""

from typing import Any

import numpy as np

from crib_env.cards import ACTIONS
from crib_env.engine.arrays import first_illegal
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal
from crib_env.errors import AgentFailure
from crib_env.legality import why_illegal
from crib_env.user_code import as_array

SUM_TOLERANCE = 1e-3  # how far from 1 an agent's probabilities may add up to


@kernel
def _normalise(views: Array, chances: Array) -> tuple[int, int]:
    """Make each row add up to 1 exactly. Gives the first fault's row and action, or -1 for none."""
    for row in range(len(views)):
        total = 0.0
        for action in range(ACTIONS):
            chance = chances[row, action]
            if chance != 0 and not (chance > 0 and is_legal(views[row], action)):
                return row, action
            total += chance
        if abs(total - 1) > SUM_TOLERANCE:
            return row, -1
        if total != 1:
            for action in range(ACTIONS):
                chances[row, action] /= total
    return -1, -1


def legal(views: Array, answer: Any) -> Array:
    """An answer as int64 actions, one for each view and each legal."""
    actions = as_array(answer)
    if actions.shape != views.shape or actions.dtype.kind not in "iu":
        wanted, given = f"{len(views)} whole numbers", f"{actions.dtype} {actions.shape}"
        raise AgentFailure(f"had to answer with {wanted}, but gave {given}")
    actions = actions.astype(np.int64)
    if (row := first_illegal(views, actions)) >= 0:
        cause = why_illegal(views[row], int(actions[row]))
        raise AgentFailure(f"moved illegally: {cause.removesuffix('.')}", row)
    return actions


def sound(views: Array, answer: Any) -> Array:
    """An answer as (N, 67) float64 probabilities of legal actions, each row adding up to 1."""
    chances = as_array(answer)
    if chances.shape != (len(views), ACTIONS) or chances.dtype.kind not in "biuf":
        wanted, given = (len(views), ACTIONS), f"{chances.dtype} {chances.shape}"
        raise AgentFailure(f"had to give probabilities of the shape {wanted}, but gave {given}")
    chances = chances.astype(np.float64, order="C")
    row, action = _normalise(views, chances)
    if row < 0:
        return chances
    if action < 0:
        raise AgentFailure(f"gave probabilities that add up to {chances[row].sum():g}", row)
    fault = f"gave the probability {chances[row, action]:g} to action {action}"
    if chances[row, action] > 0:
        fault += f", which is illegal: {why_illegal(views[row], action).removesuffix('.')}"
    elif chances[row, action] < 0:
        fault += ", which is negative"
    raise AgentFailure(fault, row)


def one_row(chances: Any) -> Array:
    return as_array(chances).astype(np.float64).reshape(ACTIONS)


def one_hot(views: Array, actions: Any) -> Array:
    chances = np.zeros((len(views), ACTIONS))
    chances[np.arange(len(views)), legal(views, actions)] = 1
    return chances


@kernel
def draw_actions(probabilities: Array, uniforms: Array) -> Array:
    actions = np.zeros(len(probabilities), np.int64)
    for row, chances in enumerate(probabilities):
        left = uniforms[row] * chances.sum()
        for action, chance in enumerate(chances):
            if chance > 0:  # so that rounding can only fall on the last action that has a chance
                actions[row], left = action, left - chance
                if left < 0:
                    break
    return actions
