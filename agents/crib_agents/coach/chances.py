"""All that the coach asks of the champion."""

import numpy as np

from crib_agents.loading import load
from crib_agents.neural.layers import NUMPY
from crib_agents.neural.value_agent import ValueAgent, board_inputs, board_log_odds, point_worth
from crib_env.engine.arrays import discarding, step_all, take
from crib_env.engine.hidden import ME, OPPONENT, views_of
from crib_env.engine.jit import Array
from crib_env.engine.table import NOBODY
from crib_env.rules import Rules
from crib_env.search import GameBatch

_PLAYOUTS, _FEWEST = 400, 64  # shared among the views, and for each at the least


def win_chances(views: Array, rules: Rules) -> tuple[Array, Array]:
    """Each action's chance of winning, (N, 67), and how much of that one point is worth, (N,).

    An illegal action has minus infinity. The same views always get the same answer.
    """
    champion = load("builtin:champion", rules)
    assert isinstance(champion, ValueAgent)
    worth = point_worth(views, rules.name)
    behind = champion.view_values(views) * worth[:, None]
    best = _by_playing_on(champion, views, behind.argmax(axis=1))
    level = best[:, None].clip(1e-3)  # a loss is taken off it in proportion, to stay above zero
    chances = np.where(np.isfinite(behind), level / (1 - behind / level), -np.inf)
    # The network only knows that pegging out is best, and not by how much.
    rows, actions = (np.isfinite(behind) & ((best == 1) & ~discarding(views))[:, None]).nonzero()
    if len(rows):
        chances[rows, actions] = _by_playing_on(champion, take(views, rows), actions)
    return chances, worth


def _by_playing_on(champion: ValueAgent, views: Array, actions: Array) -> Array:
    """To the end of the deal, over sampled hands, and then by the champion's table of scores."""
    samples = max(_PLAYOUTS // len(views), _FEWEST)
    worlds = GameBatch(views, champion.rules).copy(samples).determinize(0)
    worlds.step(actions.repeat(samples))
    games, rng = worlds.records, np.random.default_rng(0)
    while len(rows := ((games["turn"] != NOBODY) & (games["deal"] == 0)).nonzero()[0]):
        step_all(games, rows, champion.choose(views_of(games, rows), rng), champion.books)
    mine, theirs, deals = games["need"][:, ME], games["need"][:, OPPONENT], games["dealer"] == ME
    needs = np.where(deals, mine, theirs), np.where(deals, theirs, mine)
    odds = board_log_odds(champion.weights, board_inputs(*needs, np.zeros(len(games))), NUMPY)
    ahead = (1 + np.tanh(np.where(deals, odds, -odds) / 2)) / 2
    chances: Array = np.where(games["turn"] == NOBODY, mine < theirs, ahead)
    return chances.reshape(-1, samples).mean(axis=1)  # type: ignore[no-any-return]
