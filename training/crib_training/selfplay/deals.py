"""Playing a round's deals, and telling each again for the replies that a seat met."""

from typing import NamedTuple

import numpy as np

from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import GO, lay_theirs, may_be_theirs, say_go
from crib_agents.neural.value_agent import TO_DISCARD, TO_PEG, mixed_policy, obvious_actions
from crib_agents.neural.value_network import Networks
from crib_env.agent import Agent, sample
from crib_env.engine.arrays import act_all, copied, new_games, take, waiting_for
from crib_env.engine.bits import rank_of, size
from crib_env.engine.hidden import ME, OPPONENT, views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import fitting, lay
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NOBODY
from crib_env.memory import Memory
from crib_training.selfplay.settings import SelfPlaySettings

LEARNER, FROZEN = 0, 1  # the seats, when the opponent is frozen
NEVER = 99  # in `strays_at`
CURIOSITY = 1.0  # in points: how much worse a move may look, and still often be tried
_STRAYING_MOVES = 3  # the discard and two cards; after a later one no choice is left to value
_MOST_REPLIES = 8  # to a seat in a deal: four cards and four goes

# The leader's share of the way still to go is drawn to this power, which favours the last deals,
# where the score matters most. Leads spread as a random walk's do.
_TOWARDS_HOME, _OVERSHOOT = 1.4, 1.04  # the overshoot gives the first deal its share
_LEAD_SPREAD, _LEAST_SPREAD = 1.5, 3


class Turn(NamedTuple):
    """The games before one of their moves, and what a frozen opponent then remembered."""

    games: Array
    frozen: Memory | None


class Deals(NamedTuple):
    """The same D games at three times."""

    dealt: Array
    cut: Array
    pegged: Array  # out, but not yet shown
    strays_at: Array  # (D, 2): the move of its own, counted from 0, that a seat made to explore


class Replies(NamedTuple):
    """Each time that a seat, for all that it knew, might have been answered."""

    lines: Array  # see `neural.lines`
    reply: Array  # the rank that came, or GO
    in_earnest: Array  # whether the opponent had yet to explore


def deal_everywhere(deals: int, target: int, rng: np.random.Generator) -> Array:
    """Single deals, at scores from all over the board."""
    to_go = target * (_OVERSHOOT * rng.random(deals)) ** _TOWARDS_HOME
    spread = _LEAD_SPREAD * np.sqrt((target - to_go).clip(0)) + _LEAST_SPREAD * (to_go < target)
    lead = spread * rng.standard_normal(deals)
    needs = np.ceil(np.abs([to_go - lead / 2, to_go + lead / 2]).T).clip(1, target)
    seeds, dealers = rng.integers(2**63, size=deals), np.arange(deals) % 2
    return new_games(seeds, dealers, needs.astype(np.int64, order="C"))


class Players(NamedTuple):
    """The learner, which plays by its networks alone, in every seat that is not frozen."""

    networks: Networks
    mixing: float
    rng: np.random.Generator

    def move(self, games: Array, frozen: Memory | None, strays: Array | None = None) -> None:
        """One move in each game that goes on. Where a learner `strays`, it is not its best."""
        rows = waiting_for(games)
        own = rows[games["turn"][rows] == LEARNER] if frozen else rows
        actions, books = np.empty(len(games), np.int64), rulebook(self.networks.rules.name)
        straying = np.zeros(len(own), bool) if strays is None else strays[own]
        actions[own] = self._choose(views_of(games, own), straying, books)
        if frozen:
            theirs = waiting_for(games, FROZEN)
            frozen.note(games)
            actions[theirs] = frozen.actions(views_of(games, theirs), theirs, self.rng)
        act_all(games, rows, actions[rows], books)

    def _choose(self, views: Array, strays: Array, books: Array) -> Array:
        actions = obvious_actions(views, books)
        for phase, undecided in (DISCARD, TO_DISCARD), (PEGGING, TO_PEG):
            if len(rows := (actions == undecided).nonzero()[0]):
                own, each = take(views, rows), np.arange(len(rows))
                options, values, _ = self.networks.options(phase, own)
                picks = sample(mixed_policy(own, values, self.mixing), self.rng)
                values[each, values.argmax(axis=1)] = -np.inf
                others = values[strays[rows]]
                others += CURIOSITY * self.rng.gumbel(size=others.shape)
                picks[strays[rows]] = others.argmax(axis=1)
                actions[rows] = options[each, picks]
        return actions


def play_deals(
    players: Players, opponent: Agent | None, settings: SelfPlaySettings
) -> tuple[Deals, list[Turn]]:
    rng, each = players.rng, np.arange(settings.deals)
    games = deal_everywhere(settings.deals, players.networks.rules.target, rng)
    strays_at = rng.integers(_STRAYING_MOVES, size=(len(games), 2))
    strays_at[rng.random(strays_at.shape) >= settings.exploration] = NEVER
    frozen = Memory(opponent, len(games)) if opponent else None
    if frozen:
        strays_at[:, FROZEN] = NEVER
    moves_made, turns = np.zeros_like(strays_at), []
    while len(waiting_for(games)):
        turns.append(Turn(copied(games), frozen and frozen.branch(each)))
        mover = each, games["turn"].copy()
        players.move(games, frozen, moves_made[mover] == strays_at[mover])
        moves_made[mover] += 1
    dealt, _, cut, *_ = *(turn.games for turn in turns), games
    return Deals(dealt, cut, games, strays_at), turns


@kernel
def _retrace(views: Array, seat: int, deals: Deals, books: Array, into: Replies) -> int:
    """From the seat's views at the cut. Gives how many replies it wrote."""
    written = 0
    for row in range(len(views)):
        line, real, book = views[row], deals.pegged[row], books[0]
        line.hand[OPPONENT] = may_be_theirs(line)
        while line.turn != NOBODY:
            card, shown = real.played[min(line.laid, len(real.played) - 1)], line.kept[OPPONENT]
            if line.turn == ME:
                lay(line, card, book)
                continue
            can_lay = real.kept[1 - seat] & ~shown & fitting(line.count)
            into.lines[written] = line
            into.reply[written] = rank_of(card) if can_lay else GO
            into.in_earnest[written] = 1 + size(shown) < deals.strays_at[row, 1 - seat]
            written += 1
            if can_lay:
                lay_theirs(line, card, book)
            else:
                say_go(line)
    return written


def replies_in(deals: Deals, seats: list[int], rule_set: str) -> Replies:
    found, room = [], _MOST_REPLIES * len(deals.cut)
    for seat in seats:
        into = Replies(
            np.empty(room, deals.cut.dtype), np.empty(room, np.int64), np.ones(room, bool)
        )
        views = views_of(deals.cut, np.arange(len(deals.cut)), seat)
        written = _retrace(views, seat, deals, rulebook(rule_set), into)
        found.append([field[:written] for field in into])
    return Replies(*map(np.concatenate, zip(*found, strict=True)))
