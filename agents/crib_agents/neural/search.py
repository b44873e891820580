"""`champion:N`: the champion, looking ahead at every decision."""

from typing import Any

import numpy as np

from crib_agents.neural.inputs.champion.choices import NO_OPTION, Phase
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import pegging_out, pegs_out
from crib_agents.neural.lookahead import Lookahead, Outlook
from crib_agents.neural.proofs import is_ending
from crib_agents.neural.value_agent import ValueAgent, with_other_suits
from crib_agents.neural.value_network import Options
from crib_env.cards import ACTIONS
from crib_env.engine.arrays import discarding, take
from crib_env.engine.jit import Array, kernel
from crib_env.engine.table import NO_CARD, is_discarding
from crib_env.errors import whole_number

MAX_BUDGET = 100_000
_CONTENDERS = 3  # discards that are searched in play
_ALL_BUT_CERTAIN = 1 - 1e-6  # the most that an estimate may claim
_AT_ONCE = 16  # decisions, which bounds the memory


@kernel
def _trust_in_search(views: Array, books: Array) -> Array:
    """It errs about as much as the network, and in other ways, until it can see to the end."""
    trust = np.full(len(views), 0.5)
    for row in range(len(views)):
        view = views[row]
        if not is_discarding(view) and (is_ending(view) or pegging_out(view, books[0]) != NO_CARD):
            trust[row] = 1
    return trust


class SearchingAgent(ValueAgent):
    """`agent`, with each value averaged with a look-ahead.

    It also looks ahead from each later choice that comes at least once in `budget` deals.
    """

    def __init__(self, agent: ValueAgent, budget: Any) -> None:
        super().__init__(agent.weights, agent.rules, agent.mixing)
        self.trained_for, self._networks = agent.trained_for, agent._networks
        self.budget = whole_number("the search's budget", budget, 1, MAX_BUDGET)

    def _search(self, phase: Phase, views: Array, options: Options, **terms: Any) -> Outlook:
        lookahead = Lookahead(self.networks, deepen_above=1 / self.budget, **terms)
        look = lookahead.splits if phase is DISCARD else lookahead.cards
        parts = [slice(first, first + _AT_ONCE) for first in range(0, len(views), _AT_ONCE)]
        found = [look(views[part], options.actions[part]) for part in parts]
        values, chances = map(np.concatenate, zip(*found, strict=True))
        trust = _trust_in_search(views, self.books)[:, None]
        at_sight = (
            np.where(options.actions == NO_OPTION, 0, options.values) * options.worth[:, None]
        )
        return Outlook(trust * values + (1 - trust) * at_sight, chances)

    def look_closer(self, phase: Phase, views: Array, options: Options) -> None:
        actions, values, worth = options
        rows, ranked = np.arange(len(views))[:, None], np.argsort(-values, axis=1)
        searched = rows, ranked[:, :_CONTENDERS] if phase is DISCARD else ranked
        found = self._search(
            phase, views, Options(actions[searched], values[searched], worth)
        ).values
        found /= worth[:, None]
        if phase is DISCARD:  # the rest stay as far below the last contender as they were
            values += found.min(axis=1, keepdims=True) - values[searched][:, -1:]
        values[searched] = found

    def win_chances(self, views: Array) -> Array:
        """(N, 67): the chance of winning after each legal action, and otherwise minus infinity.

        It is against a player like the champion. No move that is provably wrong comes first.
        """
        table = np.full((len(views), ACTIONS + 1), -np.inf)  # NO_OPTION lands in the spare column
        for phase, wanted in (DISCARD, discarding(views)), (PEGGING, ~discarding(views)):
            if not len(rows := wanted.nonzero()[0]):
                continue
            own = take(views, rows)
            options = actions, _, worth = self.networks.options(phase, own)
            values, chances = self._search(phase, own, options, pride=0.0, with_chances=True)
            best = np.arange(len(rows)), values.argmax(axis=1)
            chances = (values + (chances - values)[best][:, None]).clip(0, _ALL_BUT_CERTAIN)
            in_points = np.where(actions == NO_OPTION, -np.inf, chances / worth[:, None])
            self.apply_proofs(phase, own, Options(actions, in_points, worth))
            chances = in_points * worth[:, None]
            # Where all is as good as lost, a proof may have pushed a move below zero.
            chances -= chances.min(axis=1, initial=0, where=actions != NO_OPTION)[:, None]
            table[rows[:, None], actions] = np.where(pegs_out(own, actions, self.books), 1, chances)
        return with_other_suits(views, table[:, :NO_OPTION])
