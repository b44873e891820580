"""One block of a match: sets of games on the same cards, played in step, and their tally.

A set has one game for each side, and agent A takes each side in turn. B has all the other seats.
"""

import copy
import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crib_agents.arena.measures import MEASURES, ROLES, results_of
from crib_agents.arena.review import Reviewer
from crib_env.agent import Agent
from crib_env.engine.arrays import copied, derive_all, new_games, waiting_for, winners
from crib_env.engine.dealing import deal_if_due
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import move, show_step
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import (
    CRIB,
    GO,
    HEELS,
    NOBODY,
    PLAY,
    is_over,
    is_pegging_game,
    seats,
    side_of,
    sides,
)
from crib_env.errors import AgentFailure
from crib_env.memory import Memory
from crib_env.opening import agent_rng
from crib_env.records import record_lines
from crib_env.rules import SKUNK, Rules
from crib_env.user_code import global_generators_seeded

A, B = 0, 1
SOURCES = "pegging", "hand", "crib"
_DEALER, _PONE = range(len(ROLES))
_PEGGING, _HAND, _CRIB = range(len(SOURCES))
_ARENA = 0xA7E9A  # keeps a match's deals apart from those of a training run with the same seed


class Terms(NamedTuple):
    rules: Rules
    seed: int
    needs: tuple[int, int]  # A's and B's
    only: str | None = None
    record: bool = False
    review: bool = False


class Tally:
    """Sums and counts only, so that it stays one size however many games it covers."""

    def __init__(self, terms: Terms) -> None:
        # For each measure, how many sets gave A each total; and A's sum by the side that it had.
        self.totals: dict[str, Counter[float]] = {measure: Counter() for measure in MEASURES}
        self.by_side = {measure: np.zeros(terms.rules.sides) for measure in MEASURES}
        # The rest are by agent.
        self.skunks = np.zeros(2, np.int64)  # inflicted
        self.deals = np.zeros((2, len(ROLES)), np.int64)  # that were played out in full
        self.points = np.zeros((2, len(ROLES), len(SOURCES)), np.int64)  # in those deals
        self.moves, self.seconds = np.zeros(2, np.int64), np.zeros(2)
        self.reviewer = Reviewer(terms.rules, terms.only) if terms.review else None

    @property
    def sets(self) -> int:
        return self.totals["margin"].total()

    def __add__(self, other: Tally) -> Tally:
        total = copy.copy(self)
        total.totals = {key: self.totals[key] + other.totals[key] for key in MEASURES}
        total.by_side = {key: self.by_side[key] + other.by_side[key] for key in MEASURES}
        total.skunks, total.deals = self.skunks + other.skunks, self.deals + other.deals
        total.points, total.moves = self.points + other.points, self.moves + other.moves
        total.seconds = self.seconds + other.seconds
        if self.reviewer and other.reviewer:
            total.reviewer = self.reviewer + other.reviewer
        return total


class BlockFailure(AgentFailure):
    """An agent's failure, with the game in which it happened."""

    agent = A


@kernel
def _tally_deal(game: Record, a_side: int, pegging: Array, deals: Array, points: Array) -> None:
    for side in range(sides(game)):
        agent = A if side == a_side else B
        role = _DEALER if side == side_of(game, game.dealer) else _PONE
        deals[agent, role] += 1
        points[agent, role, _PEGGING] += pegging[side]
        pegging[side] = 0
        for place in range(seats(game) + 1):
            seat, _, reason = show_step(game, place)
            if side_of(game, seat) == side:
                points[agent, role, _CRIB if reason == CRIB else _HAND] += game.pegged[reason]


@kernel
def _play(
    games: Array,
    rows: Array,
    actions: Array,
    a_side: int,
    books: Array,
    pegging: Array,
    deals: Array,
    points: Array,
) -> None:
    for i, row in enumerate(rows):
        game = games[row]
        side = side_of(game, game.turn)
        move(game, actions[i], books[0])
        pegging[row, side] += game.pegged[HEELS] + game.pegged[PLAY] + game.pegged[GO]
        if game.turn == NOBODY and (is_pegging_game(game) or not is_over(game)):
            _tally_deal(game, a_side, pegging[row], deals, points)
            deal_if_due(game)


def agent_at(place: int, rules: Rules) -> int:
    """Who sits so many places to the left of A's first seat."""
    return A if rules.side_of(place) == 0 else B


def _turns(games: Array, first_seat: int, players: int) -> Iterator[tuple[int, Array]]:
    """Round the table until the games are over: a place from A's, and the rows that wait for it."""
    idle = 0
    for place in itertools.cycle(range(players)):
        rows = waiting_for(games, (first_seat + place) % players)
        idle = 0 if len(rows) else idle + 1
        if idle == players:
            return
        if len(rows):
            yield place, rows


def _play_side(
    table: Sequence[Agent], terms: Terms, sets: range, a_side: int, tally: Tally
) -> tuple[Array, list[str]]:
    """One game of each set. Gives the finished games, and their records if wanted."""
    rules, size = terms.rules, len(sets)
    seeds = derive_all(int(agent_rng(terms.seed, _ARENA).integers(2**63)), np.array(sets))
    needs = np.where(np.arange(rules.sides) == a_side, *terms.needs)
    games = new_games(seeds, np.zeros(size, np.int64), needs, rules)
    numbers = rules.sides * np.array(sets) + a_side + 1
    firsts, moves, pegging = copied(games), [], np.zeros((size, rules.sides), np.int64)
    books = rulebook(rules.scoring)
    *rngs, for_globals = (
        agent_rng(terms.seed, sets.start, a_side, place) for place in range(rules.players + 1)
    )
    with global_generators_seeded(int(for_globals.integers(2**32))):
        memories = [Memory(agent, size) for agent in table]
        following = [memory for memory in memories if memory.agent.last_deal]
        for place, rows in _turns(games, a_side, rules.players):
            for memory in following:
                memory.note(games)
            agent, views, began = agent_at(place, rules), views_of(games, rows), time.perf_counter()
            try:
                actions = memories[place].actions(views, rows, rngs[place])
            except AgentFailure as error:
                where = f"game {numbers[rows[error.row or 0]]:,}, seed {terms.seed}"
                failure = BlockFailure(f"{error} ({where})")
                failure.agent = agent
                raise failure from error
            tally.seconds[agent] += time.perf_counter() - began
            tally.moves[agent] += len(rows)
            if tally.reviewer:
                tally.reviewer.note(agent, views, actions, numbers[rows])
            _play(games, rows, actions, a_side, books, pegging, tally.deals, tally.points)
            if terms.record:
                moves.append((rows, actions))
    names = [table[(seat - a_side) % rules.players].name for seat in range(rules.players)]
    return games, record_lines(firsts, moves, rules, names) if moves else []


def play_block(tables: Sequence[Sequence[Agent]], terms: Terms, sets: range) -> tuple[Tally, str]:
    """The tally, and the games' records. Seat 0 deals first, and A has it in a set's first game.

    A set's games are played apart, each by its own table of agents, since one game's cards would
    give away another's hidden ones.
    """
    tally, lines = Tally(terms), []
    totals = {measure: np.zeros(len(sets)) for measure in MEASURES}
    for a_side, table in enumerate(tables):
        games, records = _play_side(table, terms, sets, a_side, tally)
        lines.append(records)
        for measure, results in results_of(games, a_side).items():
            totals[measure] += results
            tally.by_side[measure][a_side] = results.sum()
        skunked = games["need"] >= SKUNK  # (games, sides)
        tally.skunks[A] += skunked[winners(games) == a_side].sum()
        tally.skunks[B] += skunked[:, a_side].sum()
    for measure in MEASURES:
        values, counts = np.unique(totals[measure], return_counts=True)
        tally.totals[measure].update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
    return tally, "".join(line for one_set in zip(*lines, strict=True) for line in one_set)
