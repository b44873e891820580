"""A search that knows its opponent: the attack of `crib exploit` that needs no training.

At each pegging choice it deals the opponent many hands, and weighs each by the probability that the
opponent would have thrown and laid as it did. It then plays every card out against those hands.
"""

from typing import Any

import numpy as np

from crib_agents.neural.board import chances_after_the_show
from crib_agents.neural.inputs.champion.choices import NO_OPTION
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.value_agent import TO_PEG, ValueAgent, obvious_actions
from crib_env.agent import Agent, sample
from crib_env.cards import ACTIONS, FIRST_DISCARD, SPLITS, CardSet
from crib_env.engine.arrays import act_all, take, waiting_for
from crib_env.engine.bits import derive, draw, rank_of, size
from crib_env.engine.dealing import deal
from crib_env.engine.hidden import ME, OPPONENT, sample_hidden, unseen, views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import discard, is_legal, lay, split_that_throws, thrown_by
from crib_env.errors import whole_number
from crib_env.memory import Memory

MAX_SAMPLES = 100_000
# A card's result against one hand strays about this many times more, in variance, than the
# network's value does. So the network's opinion counts as so many hands.
PRIOR = 60
_HANDS_AT_ONCE = 20_000  # which bounds the memory
_FAR = 1000  # points from home, so that nobody goes out while the deal is told again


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
def _propose(views: Array, samples: int, key: int, books: Array, games: Array) -> None:
    """For each view, many fresh deals in which the opponent has the cards that it has shown."""
    for row in range(len(views)):
        view, first, shown = views[row], row * samples, views[row].kept[OPPONENT]
        games[first] = view
        mine, theirs = _needs_at_the_deal(view, books[0], games[first])
        for world in range(first, first + samples):
            games[world] = view
            game = games[world]
            _deal_again(game, view, shown | draw(derive(key, world), unseen(view), 6 - size(shown)))
            game.need[ME], game.need[OPPONENT] = mine, theirs


@kernel
def _consistent_actions(games: Array, seen: Array, allowed: Array) -> None:
    """Mark in (N, 67) zeros the moves by which each game would go on as its view has seen."""
    for row in range(len(games)):
        game, view = games[row], seen[row]
        if game.laid or game.thrown[game.turn]:
            card = view.played[game.laid]
            if view.laid_by[game.laid] == game.turn and is_legal(game, card):
                for suit in range(4):  # which of two alike was laid says next to nothing
                    allowed[row, 4 * rank_of(card) + suit] = 1
            continue
        for split in range(len(SPLITS)):
            thrown = thrown_by(game.hand[game.turn], split)
            ours, theirs = thrown == view.thrown[ME], thrown & view.kept[OPPONENT] == 0
            allowed[row, FIRST_DISCARD + split] = ours if game.turn == ME else theirs


class ModellingAgent(Agent):
    """`player`, improved by searching `samples` hands a choice, against this very `opponent`.

    An opponent with memory is modelled as if each deal were its first.
    """

    def __init__(self, player: ValueAgent, opponent: Agent, samples: Any) -> None:
        super().__init__(player.rules)
        self.player, self.opponent, self.may_hang = player, opponent, opponent.may_hang
        self.samples = whole_number("the number of samples", samples, 1, MAX_SAMPLES)

    def separate(self) -> Agent:
        twin = ModellingAgent(self.player, self.opponent.separate(), self.samples)
        twin.name = self.name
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
        worlds, origins, memory = self._believable_worlds(views, rng)
        world, option = (cards != NO_OPTION)[origins].nonzero()
        games, each = take(worlds, world), np.arange(len(world))
        act_all(games, each, cards[origins[world], option], self.books)
        memory = memory.branch(world)
        while len(waiting_for(games)):
            rows = waiting_for(games, OPPONENT)
            act_all(games, rows, memory.actions(views_of(games, rows), rows, rng), self.books)
            rows = waiting_for(games, ME)
            act_all(games, rows, self.player.by_network(views_of(games, rows)), self.books)
        totals = PRIOR * values * worth[:, None]
        chances = chances_after_the_show(games, ME, self.player.networks.board, self.books)
        np.add.at(totals, (origins[world], option), chances)
        best: Array = cards[np.arange(len(views)), totals.argmax(axis=1)]
        return best

    def _believable_worlds(
        self, views: Array, rng: np.random.Generator
    ) -> tuple[Array, Array, Memory]:
        """Games that have reached the views, the row that each has reached, and its memory.

        A game survives each of the opponent's moves with the probability of that move.
        """
        origins = np.arange(len(views)).repeat(self.samples)
        games, seen = np.empty(len(origins), views.dtype), take(views, origins)
        _propose(views, self.samples, int(rng.integers(2**63)), self.books, games)
        memory, alive = Memory(self.opponent, len(games)), np.ones(len(games), bool)
        for move in range(2 + views["laid"].max()):
            alive &= games["turn"] >= 0
            rows = (alive & (move < 2 + seen["laid"])).nonzero()[0]
            chances = np.zeros((len(rows), ACTIONS))
            _consistent_actions(take(games, rows), take(seen, rows), chances)
            theirs = (games["turn"][rows] == OPPONENT) & chances.any(axis=1)
            chances[theirs] *= memory.probabilities(views_of(games, rows[theirs]), rows[theirs])
            survives = rng.random(len(rows)) < chances.sum(axis=1)
            alive[rows], rows = survives, rows[survives]
            if move < 2:
                actions = sample(chances[survives], rng)
            else:
                actions = seen["played"][rows, move - 2].astype(np.int64)
            act_all(games, rows, actions, self.books)
        rows = (alive & (games["turn"] == ME) & (games["count"] == seen["count"])).nonzero()[0]
        return take(games, rows), origins[rows], memory.branch(rows)
