"""Search at play time, for pegging near the end of a game, where single points decide it.

Hands are dealt to the opponent at random, and kept only if this agent would have played them as
the opponent has. Each card is then played out against those, and the network is the prior.
"""

from typing import Any

import numpy as np

from crib_agents.neural.layers import NUMPY
from crib_agents.neural.value_agent import (
    TO_PEG,
    ValueAgent,
    board_inputs,
    board_log_odds,
    obvious_actions,
    point_worth,
    urgency,
)
from crib_env.cards import FIRST_DISCARD, CardSet
from crib_env.engine.arrays import act_all, step_all, take
from crib_env.engine.bits import derive, draw, size
from crib_env.engine.hidden import ME, OPPONENT, unseen, views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import GAME, NOBODY, deal, discard, is_legal, lay, split_that_throws
from crib_env.errors import whole_number
from crib_env.search import sample_hidden

MAX_SAMPLES = 100_000
URGENT = 1.5  # below this urgency, the network alone decides
PRIOR = 60  # the number of samples that the network's opinion is worth
LOOSENESS, BLUNDERS = 0.15, 0.02  # how far from this agent's play an opponent is thought to stray
_FAR = 1000


@kernel
def _deal_again(game: Record, view: Record, theirs: CardSet) -> None:
    deal(game)
    game.hand[ME], game.hand[OPPONENT] = view.kept[ME] | view.thrown[ME], theirs
    game.top = view.starter


@kernel
def _needs_at_the_deal(view: Record, book: Record, scratch: Array) -> tuple[int, int]:
    """Found by playing the deal so far again, with any hand that fits."""
    game = scratch[0]
    sample_hidden(game, 0)
    throws = view.thrown[ME], game.thrown[OPPONENT]
    _deal_again(game, view, game.kept[OPPONENT] | game.thrown[OPPONENT])
    game.need[ME] = game.need[OPPONENT] = _FAR
    for _ in range(2):
        discard(game, split_that_throws(game.hand[game.turn], throws[game.turn]))
    for place in range(view.laid):
        if is_legal(game, view.played[place]):
            lay(game, view.played[place], book)
    return view.need[ME] + _FAR - game.need[ME], view.need[OPPONENT] + _FAR - game.need[OPPONENT]


@kernel
def _propose(views: Array, key: int, books: Array, games: Array, discards: Array) -> None:
    """For each view, many fresh deals in which the opponent has the cards that it has shown."""
    samples = len(games) // len(views)
    for row in range(len(views)):
        view, first = views[row], row * samples
        games[first] = view
        mine, theirs = _needs_at_the_deal(view, books[0], games[first:])
        shown, six = view.kept[OPPONENT], view.kept[ME] | view.thrown[ME]
        discards[row] = FIRST_DISCARD + split_that_throws(six, view.thrown[ME])
        for sample in range(first, first + samples):
            games[sample] = view
            game = games[sample]
            _deal_again(
                game, view, shown | draw(derive(key, sample), unseen(view), 6 - size(shown))
            )
            game.need[ME], game.need[OPPONENT] = mine, theirs


class SearchingAgent(ValueAgent):
    def __init__(self, agent: ValueAgent, samples: Any) -> None:
        super().__init__(agent.weights, agent.rules)
        self.trained_for = agent.trained_for
        self.samples = whole_number("the number of samples", samples, 1, MAX_SAMPLES)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions = super().choose(views, rng)
        urgent = urgency(views, self.rules.name) > URGENT
        rows = (urgent & (obvious_actions(views, self.books) == TO_PEG)).nonzero()[0]
        at_once = max(10_000 // self.samples, 1)
        for first in range(0, len(rows), at_once):
            part = rows[first : first + at_once]
            actions[part] = self._search(take(views, part), rng)
        return actions

    def _search(self, views: Array, rng: np.random.Generator) -> Array:
        worlds, origins = self._believable_worlds(views, rng)
        totals = PRIOR * self.view_values(views) * point_worth(views, self.rules.name)[:, None]
        world, card = np.isfinite(totals)[origins].nonzero()
        lines = take(worlds, world)
        step_all(lines, np.arange(len(lines)), card, self.books)
        while len(rows := ((lines["turn"] != NOBODY) & (lines["deal"] == 0)).nonzero()[0]):
            step_all(lines, rows, super().choose(views_of(lines, rows), rng), self.books)
        np.add.at(totals, (origins[world], card), self._chances(lines))
        best: Array = totals.argmax(axis=1)
        return best

    def _believable_worlds(self, views: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Games that have reached the views, and the row of the view that each has reached."""
        origins = np.arange(len(views)).repeat(self.samples)
        games, discards = np.empty(len(origins), GAME), np.empty(len(views), np.int64)
        _propose(views, int(rng.integers(2**63)), self.books, games, discards)
        everyone, wanted = np.arange(len(games)), take(views, origins)
        theirs = super().choose(views_of(games, everyone, OPPONENT), rng)
        for _ in "pone", "dealer":
            act_all(
                games,
                everyone,
                np.where(games["turn"] == ME, discards[origins], theirs),
                self.books,
            )

        fits = wanted["kept"][:, OPPONENT] & ~games["kept"][:, OPPONENT] == 0
        for place in range(views["laid"].max()):
            due, cards = wanted["laid"] > place, wanted["played"][:, place].astype(np.int64)
            fits &= ~due | (games["turn"] == wanted["laid_by"][:, place])
            rows = (fits & due).nonzero()[0]
            values = self.view_values(views_of(games, rows))[np.arange(len(rows)), cards[rows]]
            likely = rng.random(len(rows)) < np.exp(values / LOOSENESS) + BLUNDERS
            fits[rows] = np.isfinite(values) & (likely | (games["turn"][rows] == ME))
            act_all(games, rows[fits[rows]], cards[rows[fits[rows]]], self.books)
        rows = (fits & (games["turn"] == ME) & (games["count"] == wanted["count"])).nonzero()[0]
        return take(games, rows), origins[rows]

    def _chances(self, games: Array) -> Array:
        """Of winning, in games that are over or at the start of a deal."""
        mine, theirs, deals = (
            games["need"][:, ME],
            games["need"][:, OPPONENT],
            games["dealer"] == ME,
        )
        needs = np.where(deals, mine, theirs), np.where(deals, theirs, mine)
        odds = board_log_odds(self.weights, board_inputs(*needs, np.zeros(len(games))), NUMPY)
        open_games = (1 + np.tanh(np.where(deals, odds, -odds) / 2)) / 2
        chances: Array = np.where(games["turn"] == NOBODY, mine == 0, open_games)
        return chances
