"""A search that knows its opponent: the attack of `crib exploit` that needs no training.

It first asks how the opponent splits every six cards. At each pegging choice it deals it a spread
of the hands that fit, and weighs each by the probability that it would have laid them as it did. It
then plays every card out against those hands.
"""

import copy
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.discard_habits import cards_of, discard_habits, note_likelihoods, splits_at
from crib_agents.neural.inputs.champion.choices import NO_OPTION
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.show_odds import prospects_of, standing
from crib_agents.neural.value_agent import TO_PEG, ValueAgent, obvious_actions
from crib_env.agent import Agent
from crib_env.cards import FIRST_DISCARD, CardSet
from crib_env.engine.arrays import act_all, take, waiting_for
from crib_env.engine.bits import derive, rank_of
from crib_env.engine.dealing import deal
from crib_env.engine.hidden import ME, OPPONENT, sample_hidden, views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import discard, is_legal, lay, split_that_throws
from crib_env.errors import whole_number
from crib_env.memory import DealMemory

MAX_SAMPLES = 100_000
PRIOR = 0.01  # the network's own opinion counts as much as this share of the hands
_HANDS_AT_ONCE = 8000  # which bounds the memory
_FAR = 1000  # points from home, so that nobody goes out while the deal is told again


class Worlds(NamedTuple):
    """Whole games, each of which may be the one behind a view."""

    games: Array
    origins: Array  # the row of that view
    weights: Array
    memory: DealMemory  # the opponent's


@kernel
def _deal_again(game: Record, view: Record, theirs: CardSet) -> None:
    deal(game)
    game.hand[ME], game.hand[OPPONENT] = view.kept[ME] | view.thrown[ME], theirs
    game.top = view.starter


@kernel
def _needs_at_the_deal(view: Record, book: Record, game: Record) -> tuple[int, int]:
    """Found by playing the deal so far again, with any hand that fits. `game` copies the view."""
    sample_hidden(game, 0)
    throws = view.thrown[ME], game.thrown[OPPONENT]
    _deal_again(game, view, game.kept[OPPONENT] | game.thrown[OPPONENT])
    game.need[ME] = game.need[OPPONENT] = _FAR
    for _ in range(2):
        discard(game, split_that_throws(game.hand[game.turn], throws[game.turn]))
    for place in range(view.laid):
        lay(game, view.played[place], book)
    return view.need[ME] + _FAR - game.need[ME], view.need[OPPONENT] + _FAR - game.need[OPPONENT]


@kernel
def _propose(
    views: Array, habits: Array, samples: int, key: int, books: Array
) -> tuple[Array, ...]:
    """For each view, fresh deals that fit it: the games, their views' rows, and both discards.

    They are drawn at even steps through the opponent's keeps, which errs far less than at random.
    """
    games, likelihoods = np.empty(len(views) * samples, views.dtype), np.empty(habits.shape[-1])
    origins, discards, made = np.empty(len(games), np.int64), np.empty((len(games), 2), np.int64), 0
    for row in range(len(views)):
        view, first = views[row], made
        games[first] = view
        mine, theirs = _needs_at_the_deal(view, books[0], games[first])
        splits = splits_at(habits, view.dealer, mine, theirs)
        note_likelihoods(view, splits, likelihoods)
        step = likelihoods.sum() / samples
        credit = step * derive(key, -row - 1) / 2.0**63
        for place in range(len(splits)):
            credit += likelihoods[place]
            while likelihoods[place] and credit >= step and made < first + samples:
                kept, thrown = cards_of(splits[place], view, derive(key, made))
                games[made], origins[made], game = view, row, games[made]
                _deal_again(game, view, kept | thrown)
                game.need[ME], game.need[OPPONENT] = mine, theirs
                discards[made, ME] = split_that_throws(game.hand[ME], view.thrown[ME])
                discards[made, OPPONENT] = split_that_throws(kept | thrown, thrown)
                credit, made = credit - step, made + 1
    return games[:made], origins[:made], discards[:made] + FIRST_DISCARD


@kernel
def _go_on_as_seen(games: Array, rows: Array, seen: Array, origins: Array) -> Array:
    """The next card in the view of each of these games, or NO_OPTION if it could not come."""
    cards = np.full(len(rows), NO_OPTION)
    for place, row in enumerate(rows):
        game, view = games[row], seen[origins[row]]
        if view.laid_by[game.laid] == game.turn and is_legal(game, view.played[game.laid]):
            cards[place] = view.played[game.laid]
    return cards


@kernel
def _histories(games: Array, rows: Array, origins: Array) -> Array:
    """A number for each of these games, alike for those that look alike to us but for suits."""
    keys = origins[rows]
    for place, row in enumerate(rows):
        for laid in range(len(games[row].played)):
            card = 2 * rank_of(games[row].played[laid]) + games[row].laid_by[laid] + 1
            keys[place] = 32 * keys[place] + card * (laid < games[row].laid)
    return keys


@kernel
def _standings(games: Array, origins: Array, prospects: Array, tables: Array) -> Array:
    """Ours, in games whose pegging is over."""
    found = np.empty(len(games))
    for row in range(len(games)):
        game = games[row]
        found[row] = standing(game, prospects[origins[row]], game.kept[OPPONENT], tables[0])
    return found


class ModellingAgent(Agent):
    """`player`, improved by searching `samples` hands a choice, against this very `opponent`.

    An opponent with memory is modelled as if each deal were its first.
    """

    def __init__(self, player: ValueAgent, opponent: Agent, samples: Any) -> None:
        super().__init__(player.rules)
        self.player, self.opponent, self.may_hang = player, opponent, opponent.may_hang
        self.samples = whole_number("the number of samples", samples, 1, MAX_SAMPLES)
        self.habits = discard_habits(opponent, np.random.default_rng(0))

    def separate(self) -> Agent:
        twin = copy.copy(self)
        twin.opponent = self.opponent.separate()
        return twin

    def close(self) -> None:
        self.opponent.close()

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions = self.player.choose(views, rng)
        rows = (obvious_actions(views, self.books) == TO_PEG).nonzero()[0]
        at_once = max(_HANDS_AT_ONCE // self.samples, 1)
        for first in range(0, len(rows), at_once):
            part = rows[first : first + at_once]
            actions[part] = self._search(take(views, part), rng)
        return actions

    def _search(self, views: Array, rng: np.random.Generator) -> Array:
        cards, values, worth = self.player.judge(PEGGING, views)
        worlds, odds = self.believable_worlds(views, rng), self.player.networks.odds
        world, option = (cards != NO_OPTION)[worlds.origins].nonzero()
        games, origins = take(worlds.games, world), worlds.origins[world]
        act_all(games, np.arange(len(games)), cards[origins, option], self.books)
        memory = worlds.memory.branch(world)
        while len(waiting_for(games)):
            rows = waiting_for(games, OPPONENT)
            act_all(games, rows, memory.actions(views_of(games, rows), rows, rng), self.books)
            rows = waiting_for(games, ME)
            keys = _histories(games, rows, origins)
            _, distinct, alike = np.unique(keys, return_index=True, return_inverse=True)
            actions = self.player.by_network(views_of(games, rows[distinct]))
            act_all(games, rows, actions[alike], self.books)
        totals = PRIOR * self.samples * values * worth[:, None].astype(np.float64)
        found = _standings(games, origins, prospects_of(views, odds), odds)
        np.add.at(totals, (origins, option), worlds.weights[world] * found)
        best: Array = cards[np.arange(len(views)), totals.argmax(axis=1)]
        return best

    def believable_worlds(self, views: Array, rng: np.random.Generator) -> Worlds:
        """Games that have reached the views, weighed by the opponent's chance of playing so."""
        key = int(rng.integers(2**63))
        games, origins, discards = _propose(views, self.habits, self.samples, key, self.books)
        memory, weights = DealMemory(self.opponent, len(games)), np.ones(len(games))
        for _ in range(2):
            rows, theirs = np.arange(len(games)), waiting_for(games, OPPONENT)
            if memory.state is not None:  # it is asked only so that it remembers its six cards
                memory.actions(views_of(games, theirs), theirs, rng)
            act_all(games, rows, discards[rows, games["turn"]], self.books)
        for laid in range(views["laid"].max()):
            rows = ((weights > 0) & (laid < views["laid"])[origins]).nonzero()[0]
            cards = _go_on_as_seen(games, rows, views, origins)
            weights[rows[cards == NO_OPTION]] = 0
            rows, cards = rows[cards != NO_OPTION], cards[cards != NO_OPTION]
            theirs = (games["turn"][rows] == OPPONENT).nonzero()[0]
            chances = memory.probabilities(views_of(games, rows[theirs]), rows[theirs])
            suits = 4 * rank_of(cards[theirs, None]) + np.arange(4)  # which was laid says little
            weights[rows[theirs]] *= np.take_along_axis(chances, suits, axis=1).sum(axis=1)
            act_all(games, rows, cards, self.books)
        arrived = (games["turn"] == ME) & (games["count"] == views["count"][origins])
        rows = ((weights > 0) & arrived).nonzero()[0]
        return Worlds(take(games, rows), origins[rows], weights[rows], memory.branch(rows))
