"""One block of a match: pairs of games on the same cards, played in step, and their tally."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crib_env.agent import Agent, checked_actions
from crib_env.engine.arrays import copied, derive_all, new_games, waiting_for
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import (
    CRIB,
    DEALER_HAND,
    GO,
    HEELS,
    NOBODY,
    PLAY,
    PONE_HAND,
    deal_if_due,
    is_over,
    move,
    other,
)
from crib_env.engine.scoring import rulebook
from crib_env.errors import AgentFailure
from crib_env.opening import agent_rng
from crib_env.records import record_lines
from crib_env.rules import SKUNK, Rules
from crib_env.user_code import global_generators_seeded

SOURCES = "pegging", "hand", "crib"
_ARENA = 0xA7E9A  # keeps a match's deals apart from those of a training run with the same seed

# Sums only, so that a tally stays one size. Agent A is index 0, and B is 1.
TALLY = np.dtype(
    [
        ("pairs", np.int64, 3),  # by how many of its two games A won
        ("margin", np.int64, 2),  # of A's margin over a pair: the sum, and the sum of squares
        ("wins", np.int64, 2),  # A's, as first dealer and as first pone
        ("skunks", np.int64, 2),  # inflicted
        ("deals", np.int64, 2),  # by dealer: those that did not end the game, and so count in full
        ("points", np.int64, (2, 2, len(SOURCES))),  # in those, by agent, role and source
        ("moves", np.int64, 2),
        ("nanoseconds", np.int64, 2),
    ]
)


class Terms(NamedTuple):
    rules: Rules
    seed: int
    needs: tuple[int, ...]  # A's and B's
    record: bool


def add_tally(total: Array, tally: Array) -> None:
    total.view(np.int64)[:] += tally.view(np.int64)


@kernel
def _play(
    games: Array,
    rows: Array,
    actions: Array,
    a_seat: int,
    books: Array,
    pegging: Array,
    tallies: Array,
) -> None:
    tally = tallies[0]
    for i, row in enumerate(rows):
        game = games[row]
        mover, dealer = game.turn, game.dealer
        move(game, actions[i], books[0])
        pegging[row, mover] += game.pegged[HEELS] + game.pegged[PLAY] + game.pegged[GO]
        if game.turn == NOBODY and not is_over(game):
            dealers, pones = (
                tally.points[dealer ^ a_seat, 0],
                tally.points[other(dealer) ^ a_seat, 1],
            )
            tally.deals[dealer ^ a_seat] += 1
            dealers[0] += pegging[row, dealer]
            dealers[1] += game.pegged[DEALER_HAND]
            dealers[2] += game.pegged[CRIB]
            pones[0] += pegging[row, other(dealer)]
            pones[1] += game.pegged[PONE_HAND]
            pegging[row, 0] = pegging[row, 1] = 0
            deal_if_due(game)


def _play_half(
    agents: Sequence[Agent], terms: Terms, pairs: range, a_seat: int, tally: Array
) -> tuple[Array, list[str]]:
    """One game of each pair. Gives what A and B still needed, and the records if wanted."""
    size, order = len(pairs), slice(None, None, -1 if a_seat else 1)
    seeds = derive_all(int(agent_rng(terms.seed, _ARENA).integers(2**63)), np.array(pairs))
    games = new_games(seeds, np.zeros(size, np.int64), np.tile(terms.needs[order], (size, 1)))
    firsts, moves, pegging = copied(games), [], np.zeros((size, 2), np.int64)
    rngs = [agent_rng(terms.seed, pairs.start, a_seat, side) for side in range(3)]
    with global_generators_seeded(int(rngs[2].integers(2**32))):
        while len(waiting_for(games)):
            for side, agent in enumerate(agents):
                rows = waiting_for(games, a_seat ^ side)
                views, began = views_of(games, rows), time.perf_counter_ns()
                try:
                    actions = checked_actions(agent, views, rngs[side])
                except AgentFailure as error:
                    game = 2 * pairs[rows[error.row or 0]] + a_seat + 1
                    raise AgentFailure(f"{error} (game {game:,}, seed {terms.seed})") from error
                tally["nanoseconds"][0, side] += time.perf_counter_ns() - began
                tally["moves"][0, side] += len(rows)
                _play(games, rows, actions, a_seat, rulebook(terms.rules.name), pegging, tally)
                if terms.record:
                    moves.append((rows, actions))
    names = [agent.name for agent in agents][order]
    return games["need"][:, order], record_lines(firsts, moves, terms.rules, names) if moves else []


def play_block(agents: Sequence[Agent], terms: Terms, pairs: range) -> tuple[Array, str]:
    """The tally, and the games' records. Seat 0 deals first, and A has it in a pair's first game.

    The two are played apart, since one game's cards would give away the other's hidden ones.
    """
    tally = np.zeros(1, TALLY)
    needs, lines = zip(
        *(_play_half(agents, terms, pairs, seat, tally) for seat in (0, 1)), strict=True
    )
    mine, theirs = np.array(needs, np.int64).T
    margins = (theirs - mine).sum(axis=1)
    tally["pairs"] = np.bincount((mine == 0).sum(axis=1), minlength=3)
    tally["margin"] = margins.sum(), margins @ margins
    tally["wins"] = (mine == 0).sum(axis=0)
    tally["skunks"] = (theirs >= SKUNK).sum(), (mine >= SKUNK).sum()
    return tally, "".join(first + second for first, second in zip(*lines, strict=True))
