"""Asking an agent, so that its answer is checked and any failure is laid at its door."""

import json
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from crib_env.answers import legal, sound
from crib_env.cards import ACTIONS
from crib_env.engine.arrays import copied
from crib_env.engine.jit import Array
from crib_env.errors import AgentFailure
from crib_env.user_code import CURRENT_CALL, DEFAULT_TIMEOUT, Overdue, State, no_answer_in
from crib_env.view import View

if TYPE_CHECKING:
    from crib_env.agent import Agent


def blaming[Answer](agent: Agent, views: Array, ask: Callable[[], Answer]) -> Answer:
    """Ask an agent about some views. Any failure names the agent and the position."""
    outer_call = CURRENT_CALL.began
    CURRENT_CALL.began = time.monotonic() if agent.may_hang else None
    try:
        return ask()
    except (Exception, SystemExit, Overdue) as error:
        if isinstance(error, AgentFailure):
            if (error.row or 0) >= len(views):  # it was asking another agent about other views
                error.row = None
            if error.explained:
                raise
            fault, row = str(error), error.row
        elif isinstance(error, Overdue):
            fault, row = no_answer_in(CURRENT_CALL.limit or DEFAULT_TIMEOUT), error.row
        else:
            fault, row = f"raised {error!r}", None
        where = "First position of the batch" if row is None and len(views) > 1 else "Position"
        position = json.dumps(View(views[row or 0], agent.rules).as_json())
        raise AgentFailure(f"{agent.name} {fault}. {where}: {position}", row, True) from error
    finally:
        CURRENT_CALL.began = outer_call


def ask_actions(
    agent: Agent, views: Array, state: State, rng: np.random.Generator
) -> tuple[Array, State]:
    """An agent's actions, proved legal so that they may reach the engine, and its new state."""

    def ask() -> tuple[Array, State]:
        if state is None:
            return legal(views, agent.choose(copied(views), rng)), None
        actions, new_state = agent.choose_with(copied(views), state, rng)
        return legal(views, actions), new_state

    return blaming(agent, views, ask) if len(views) else (np.empty(0, np.int64), state)


def ask_probabilities(agent: Agent, views: Array, state: State) -> tuple[Array, State]:
    """An agent's probabilities, (N, 67) float64 and proved sound, and its new state."""

    def ask() -> tuple[Array, State]:
        if state is None:
            return sound(views, agent.view_probabilities(copied(views))), None
        chances, new_state = agent.probabilities_with(copied(views), state)
        return sound(views, chances), new_state

    return blaming(agent, views, ask) if len(views) else (np.empty((0, ACTIONS)), state)
