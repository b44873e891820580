"""Paired rollouts: every card of a decision, played out against the same hidden hand."""

import numpy as np

from crib_agents.neural.inputs.champion.choices import NO_OPTION, Choices
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import pegs_out
from crib_agents.neural.lookahead import Lookahead
from crib_env.engine.arrays import act_all, discarding, take, waiting_for
from crib_env.engine.hidden import OPPONENT, views_of
from crib_env.engine.jit import Array
from crib_env.engine.scoring import rulebook
from crib_training.selfplay.deals import Players, Turn


def roll_out(
    turn: Turn, seat: int, players: Players, lookahead: Lookahead
) -> tuple[Choices, Array]:
    """The seat's pegging decisions at one turn of the deals, and (N, K) what each card gained.

    A gain is in chances of winning: that after all the pegging, less that before it.
    """
    networks, books = lookahead.networks, rulebook(lookahead.networks.rules.name)
    games = turn.games
    held = np.bitwise_count(games["hand"][:, seat])
    rows = ((games["turn"] == seat) & ~discarding(games) & (held > 1)).nonzero()[0]
    views = views_of(games, rows)
    choices = networks.describe(PEGGING, views)
    studied = ~pegs_out(views, choices.actions, books).any(axis=1)  # those need no network
    choices = Choices(*(field[studied] for field in choices))
    rows, views = rows[studied], take(views, np.flatnonzero(studied))

    decision, option = (choices.actions != NO_OPTION).nonzero()
    lines, each = take(games, rows[decision]), np.arange(len(decision))
    act_all(lines, each, choices.actions[decision, option], books)
    frozen = turn.frozen and turn.frozen.branch(rows[decision])
    while len(waiting_for(lines)):
        players.move(lines, frozen)

    ends = views_of(lines, each, seat)
    ends["kept"][:, OPPONENT] = lines["kept"][:, 1 - seat]  # even if pegging ended the game
    gains = np.full(choices.actions.shape, -np.inf)
    gains[decision, option] = lookahead.gains(views, ends, decision)
    return choices, gains
