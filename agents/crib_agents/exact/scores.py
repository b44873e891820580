"""An agent's exact scores in a pegging game: against its best response, or another agent."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from crib_agents.exact.asking import ask_plan
from crib_agents.exact.layout import DEALER, PONE, SEATS
from crib_agents.exact.sweeps import back_up_best, sharing, sweep
from crib_agents.exact.tabular_agent import TabularAgent
from crib_agents.exact.tree import grow_tree, pegging_rules
from crib_agents.loading import AgentLike, load
from crib_env.agent import Agent
from crib_env.engine.table import other
from crib_env.rules import RulesLike


@dataclass(frozen=True)
class Exploitability:
    """What a best response makes against an agent, in points of margin a deal.

    Attributes:
        as_pone: The best response's mean margin when it leads, and the agent deals.
        as_dealer: The same when it deals.
        best_response: An agent that makes those margins.
    """

    as_pone: float
    as_dealer: float
    best_response: Agent = field(repr=False, compare=False)

    @property
    def exploitability(self) -> float:
        """The mean of the two seats' margins, which is zero at an equilibrium."""
        return (self.as_pone + self.as_dealer) / 2

    def as_json(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("as_pone", "as_dealer", "exploitability")}


class Margin(float):
    """One agent's mean margin a deal against another, over both seats, as a match measures it.

    Attributes:
        as_pone: Its mean margin when it leads.
        as_dealer: Its mean margin when it deals.
    """

    as_pone: float
    as_dealer: float

    def __new__(cls, as_pone: float, as_dealer: float) -> Self:
        margin = super().__new__(cls, (as_pone + as_dealer) / 2)
        margin.as_pone, margin.as_dealer = as_pone, as_dealer
        return margin

    def __getnewargs__(self) -> Any:
        return self.as_pone, self.as_dealer


def exploitability(
    agent: AgentLike,
    rules: RulesLike | None = None,
    *,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Exploitability:
    """Exactly what an opponent who knows an agent's policy, but not its cards, can win from it.

    Args:
        agent: Anything that `load` takes. One that mixes its moves must give `probabilities`.
        rules: A pegging game; by default, the one that the agent was trained for.
        threads: By default, one for each core. A user's own code is called from one only.
        progress: Called now and then with the share done, from 0 to 1.
    """
    with _seated(agent, rules) as seated, sharing(threads) as for_each:
        tree, advance = grow_tree(seated.rules), _adding_up(progress, agents=1)
        chosen = [tree.zeros(seat, np.uint16) for seat in SEATS]

        def respond(seat: int) -> float:
            their_plan = ask_plan(seated, tree, other(seat), for_each, advance)
            values = tree.zeros(seat)
            back_up = functools.partial(back_up_best, values=values, chosen=chosen[seat])
            return sweep(tree, seat, their_plan, values, for_each, back_up)

        as_pone, as_dealer = respond(PONE), respond(DEALER)
    response = TabularAgent.on_tree(tree, chosen, f"best response to {seated.name}")
    return Exploitability(as_pone, as_dealer, response)


def expected_margin(
    agent: AgentLike,
    opponent: AgentLike,
    rules: RulesLike | None = None,
    *,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Margin:
    """Exactly what one agent wins from another in a deal: what an endless match would measure.

    The result is a float, the mean over both seats, which also has `as_pone` and `as_dealer`.
    The arguments are as for `exploitability`.
    """
    with (
        _seated(agent, rules) as first,
        _seated(opponent, first.rules) as second,
        sharing(threads) as for_each,
    ):
        tree, advance = grow_tree(first.rules), _adding_up(progress, agents=2)

        def margin(seat: int) -> float:
            plan = ask_plan(first, tree, seat, for_each, advance)
            their_plan = ask_plan(second, tree, other(seat), for_each, advance)
            values = tree.zeros(seat)
            sweep(tree, seat, their_plan, values, for_each, back_up=lambda decisions: None)
            # Nothing was carried up, so each ending counts once, at the last sequence before it.
            return float(np.einsum("i,i", plan, values, dtype=np.float64))

        return Margin(margin(PONE), margin(DEALER))


@contextlib.contextmanager
def _seated(agent: AgentLike, rules: RulesLike | None) -> Iterator[Agent]:
    """Loaded for a pegging game. What is loaded from a name is closed again."""
    seated = load(agent, None if rules is None else pegging_rules(rules, "an exact score"))
    with seated if isinstance(agent, str | os.PathLike) else contextlib.nullcontext():
        pegging_rules(seated.rules, "an exact score")
        yield seated


def _adding_up(progress: Callable[[float], None] | None, agents: int) -> Callable[[float], None]:
    done, lock = 0.0, threading.Lock()

    def advance(share: float) -> None:
        nonlocal done
        with lock:
            done += share / agents
            if progress:
                progress(min(done, 1))

    return advance
