"""All that the coach asks of the champion."""

from crib_agents.loading import load
from crib_agents.neural.search import SearchingAgent
from crib_env.engine.jit import Array
from crib_env.rules import Rules

_BUDGET = 30  # shared among the views


def win_chances(views: Array, rules: Rules) -> tuple[Array, Array]:
    """Each action's chance of winning, (N, 67), and how much of that one point is worth, (N,).

    An illegal action has minus infinity. The same views always get the same answer.
    """
    champion = load(f"builtin:champion:{max(_BUDGET // len(views), 1)}", rules)
    assert isinstance(champion, SearchingAgent)
    return champion.win_chances(views), champion.point_worth(views)
