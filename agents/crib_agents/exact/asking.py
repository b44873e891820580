"""Asking an agent for its whole policy, through the views that it would have in play."""

import json
import threading
from collections.abc import Callable

import numpy as np
import threadpoolctl

from crib_agents.exact.hands import CARDS, HANDS_FROM, RANK_LAID, RANKS, SUITS
from crib_agents.exact.layout import (
    SEATS,
    Part,
    Tree,
    choices_of,
    hands_that_lay,
    sequence_of,
)
from crib_agents.exact.sweeps import ForEach, clear_plan, spread
from crib_agents.exact.tree import copies_laid, stand_in
from crib_env.agent import Agent
from crib_env.engine.arrays import joined, take
from crib_env.engine.bits import cards_of_rank, lowest, rank_of
from crib_env.engine.hidden import look
from crib_env.engine.jit import Array, kernel
from crib_env.errors import AgentFailure
from crib_env.memory import Memory
from crib_env.view import View

BATCH = 2048  # views whose observations and probabilities stay in the processor's cache
SAME_ANSWER = 0.01  # how far rounding might move a probability, in a network of half precision


@kernel
def open_states(decisions: Array, positions: Array, plan: Array) -> tuple[Array, Array]:
    """The rows and hands of the information states that have a choice, and that a plan reaches."""
    most = len(decisions) * HANDS_FROM[decisions[0].held, 0]
    rows, hands, found = np.empty(most, np.uint32), np.empty(most, np.uint16), 0
    for row, decision in enumerate(decisions):
        unlaid = 0
        for rank in range(RANKS):
            unlaid |= stand_in(rank, SUITS - copies_laid(positions[row], rank))
        for hand in hands_that_lay(decision):
            is_possible = CARDS[decision.held, hand] & ~unlaid == 0
            if is_possible and plan[decision.parent + hand] and choices_of(decision, hand) > 1:
                rows[found], hands[found] = row, hand
                found += 1
    return rows[:found], hands[:found]


@kernel
def _look_all(positions: Array, rows: Array, cards: Array, scratch: Array, views: Array) -> None:
    for state, row in enumerate(rows):
        scratch[0] = positions[row]
        game = scratch[0]
        game.hand[game.turn] = cards[state]
        look(game, game.turn, views[state])


def views_at(positions: Array, rows: Array, cards: Array) -> Array:
    """The mover's view of each of some positions, when it holds a set of cards."""
    views = np.zeros(len(rows), positions.dtype)
    _look_all(positions, rows, cards, np.zeros(1, positions.dtype), views)
    return views


@kernel
def _note(decisions: Array, rows: Array, hands: Array, chances: Array, policy: Array) -> None:
    for state, hand in enumerate(hands):
        decision = decisions[rows[state]]
        for choice in range(choices_of(decision, hand)):
            action = SUITS * RANK_LAID[decision.held, hand, choice]
            policy[sequence_of(decision, hand, choice)] = chances[state, action]


@kernel
def _taken_back(hands: Array, cards: Array) -> Array:
    """Each hand, with one more card of a card's rank."""
    before = hands.copy()
    for row in range(len(hands)):
        before[row] |= 1 << lowest(cards_of_rank(rank_of(cards[row])) & ~hands[row])
    return before


class _Interview:
    """An agent's answers in one seat and one part of the tree."""

    def __init__(self, agent: Agent, tree: Tree, part: Part, seat: int) -> None:
        self.agent = agent
        # The trunk is here too, as what an agent with memory has seen before the part.
        parts = [part] if part is tree.trunk else [tree.trunk, part]
        self.decisions = joined([each.decisions[seat] for each in parts])
        self.positions = joined([each.positions[seat] for each in parts])
        self.start = len(self.decisions) - len(part.decisions[seat])
        self.dealt = tree.rules.kept
        firsts, parents = self.decisions["first"], self.decisions["parent"]
        self.previous = (firsts.searchsorted(parents, "right") - 1).astype(np.uint32)

    def holding(self, held: int) -> Array:
        """The rows of the part's decisions with so many cards in hand."""
        rows = self.start + (self.decisions["held"][self.start :] == held).nonzero()[0]
        return np.asarray(rows, np.uint32)

    def answers(self, rows: Array, cards: Array, held: int) -> tuple[Array, Memory]:
        """(N, 67) probabilities. An agent with memory is first shown its earlier turns."""
        memory = Memory(self.agent, len(rows))
        if memory.state is not None and held < self.dealt:
            earlier = self.previous[rows]
            laid_then = self.positions["played"][rows, self.positions["laid"][earlier]]
            _, memory = self.answers(earlier, _taken_back(cards, laid_then), held + 1)
        views = views_at(self.positions, rows, cards)
        return memory.probabilities(views, np.arange(len(rows))), memory

    def checked_answers(self, rows: Array, cards: Array, held: int) -> Array:
        """Asks again, in another order, whenever a single answer might be a matter of chance."""
        chances, _ = self.answers(rows, cards, held)
        if held == self.dealt or not self.agent.states_probabilities:
            again, _ = self.answers(rows[::-1].copy(), cards[::-1].copy(), held)
            if (place := _first_difference(chances, again[::-1])) >= 0:
                view = View(views_at(self.positions, rows, cards)[place], self.agent.rules)
                raise AgentFailure(
                    f"{self.agent.name} answers the same position in two ways, so it has no exact "
                    "score. An agent that mixes must state its chances, the same each time, in "
                    f"a method `probabilities`. Position: {json.dumps(view.as_json())}",
                    explained=True,
                )
        return chances


@kernel
def _first_difference(chances: Array, again: Array) -> int:
    for row in range(len(chances)):
        for rank in range(RANKS):
            if abs(chances[row, SUITS * rank] - again[row, SUITS * rank]) > SAME_ANSWER:
                return row
    return -1


def ask_plan(
    agent: Agent, tree: Tree, seat: int, for_each: ForEach, advance: Callable[[float], None]
) -> Array:
    """An agent's plan in one seat. It is never asked where its own play would not take it.

    `advance` is told of each further share of both seats' work, perhaps from several threads.
    """
    plan, failed = tree.zeros(seat), threading.Event()
    everything = sum(tree.parts[-1].sequences[each].stop for each in SEATS)

    def ask_part(part: Part) -> None:
        clear_plan(tree, part, seat, plan)
        interview = _Interview(agent, tree, part, seat)
        for held in range(tree.rules.kept, 0, -1):
            level = interview.holding(held)
            if not len(level):
                continue
            decisions = take(interview.decisions, level)
            rows, hands = open_states(decisions, take(interview.positions, level), plan)
            for first in range(0, len(rows), BATCH):
                if failed.is_set():
                    return
                batch = slice(first, first + BATCH)
                cards = CARDS[held, hands[batch]]
                chances = interview.checked_answers(level[rows[batch]], cards, held)
                _note(decisions, rows[batch], hands[batch], chances, plan)
            spread(decisions, plan, plan)
        advance((part.sequences[seat].stop - part.sequences[seat].start) / everything)

    ask_part(tree.trunk)
    if agent.may_hang:  # a user's code is never called from two threads
        for branch in tree.branches:
            ask_part(branch)
        return plan
    try:
        with threadpoolctl.threadpool_limits(1):
            for_each(ask_part, tree.branches)
    finally:
        failed.set()  # which stops the other threads, if one has raised
    return plan
