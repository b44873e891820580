"""Looking ahead: each move's value, as an exact mean over the replies that it may meet.

The reply network gives each reply's chance, and the engine its points. A line is followed to the
observer's next real choice, where the value network takes over, or to the end of the deal. With
two cards left no choice remains, so the ending is solved without the value network.

The champion uses this for endings, and `champion:N` for every move.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from crib_agents.neural.inputs.champion.choices import NO_OPTION
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import after_cards, after_cuts, after_replies
from crib_agents.neural.odds_tables import SCORES
from crib_agents.neural.show_odds import (
    PRIDE,
    chance_at_the_show,
    chances_at_the_show,
    note_their_hand,
    prospects_of,
)
from crib_agents.neural.value_network import Networks
from crib_env.cards import DECK, FIRST_DISCARD
from crib_env.engine.arrays import take
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, kernel
from crib_env.engine.odds import STARTERS
from crib_env.engine.scoring import rulebook

_PLAUSIBLE = 1.0  # points below the best card, past which a search trusts the network


class Lines(NamedTuple):
    games: Array  # see `neural.lines`
    origin: Array  # the row of the position that each set out from
    reach: Array  # the chance of getting here from there

    def only(self, wanted: Array) -> Lines:
        rows = wanted.nonzero()[0]
        return Lines(take(self.games, rows), self.origin[rows], self.reach[rows])


class Origins(NamedTuple):
    """The positions that a look-ahead sets out from, and what it has found for each."""

    prospects: Array
    move: Array  # which of the moves being compared it belongs to
    values: Array  # by move
    chances: Array  # by move, or empty if they are not wanted


class Outlook(NamedTuple):
    """Both in chances of winning, and in the shape of the actions that were asked about."""

    values: Array  # compare one decision's moves by these; minus infinity for NO_OPTION
    chances: Array  # of winning after each, if wanted: the right level, but rougher for comparing


@kernel
def _add_gains(
    lines: Lines, before: Array, parents: Array, origins: Origins, tables: Array, pride: float
) -> None:
    """What each line's points, since its parent among the games `before`, add to the chance.

    Both chances are taken with the cards that the line has shown. What those say about the
    opponent's hand then cancels, as it would if the reply network made no error.
    """
    their_hand, scratch = np.empty(SCORES, np.float32), np.empty(SCORES, np.float32)
    games, reach, prospects, odds = lines.games, lines.reach, origins.prospects, tables[0]
    for i in range(len(games)):
        line, parent, origin = games[i], before[parents[i]], lines.origin[i]
        mine, theirs = parent.need[ME] - line.need[ME], parent.need[OPPONENT] - line.need[OPPONENT]
        stops = len(origins.chances) > 0 and line.turn != OPPONENT
        if mine or theirs or stops:
            known, move = prospects[origin], origins.move[origin]
            note_their_hand(line, known, odds, their_hand)
            chance = chance_at_the_show(line, known, their_hand, odds, scratch)
            gain = chance - chance_at_the_show(parent, known, their_hand, odds, scratch)
            origins.values[move] += reach[i] * (gain + pride * (mine - theirs))
            if stops:
                origins.chances[move] += reach[i] * chance


@dataclasses.dataclass
class Lookahead:
    networks: Networks
    pride: float = PRIDE
    with_chances: bool = False
    deepen_above: float = np.inf  # a choice that is this likely to come is looked at in its turn

    def cards(self, views: Array, cards: Array, reach: Array | None = None) -> Outlook:
        """For (N, K) cards, of which some may be NO_OPTION. A value is the pegging to come.

        `reach` is how likely each view is, within a larger look-ahead.
        """
        reach = np.ones(len(views)) if reach is None else reach
        decision, option = (cards != NO_OPTION).nonzero()
        before, each = take(views, decision), np.arange(len(decision))
        lines = Lines(
            after_cards(before, cards[decision, option], self._books), each, reach[decision]
        )
        origins = self._origins(before, decision * cards.shape[1] + option, cards.shape)
        self._follow(lines, before, origins)
        values, chances = (
            found.reshape(len(views), -1) / reach[:, None]
            for found in (origins.values, origins.chances)
        )
        return Outlook(np.where(cards == NO_OPTION, -np.inf, values), chances)

    def splits(self, views: Array, discards: Array) -> Outlook:
        """For (N, K) discard actions, over the starters."""
        unseen = (DECK ^ views["hand"][:, ME, None]) >> np.arange(52) & 1
        starters = unseen.nonzero()[1].reshape(len(views), STARTERS)
        decision, option, cut = np.indices((*discards.shape, STARTERS)).reshape(3, -1)
        splits = discards[decision, option] - FIRST_DISCARD
        cuts = after_cuts(take(views, decision), splits, starters[decision, cut])
        origins = self._origins(cuts, decision * discards.shape[1] + option, discards.shape)
        hand, crib = origins.prospects["hand"], origins.prospects["mean_crib"]
        points = hand + np.where(cuts["dealer"] == ME, crib, -crib)
        show = (
            chances_at_the_show(cuts, origins.prospects, self.networks.odds) + self.pride * points
        )
        show = np.bincount(origins.move, show / STARTERS)
        self._follow(
            Lines(cuts, np.arange(len(cuts)), np.full(len(cuts), 1 / STARTERS)), cuts, origins
        )
        values = (show + origins.values).reshape(discards.shape)
        return Outlook(values, origins.chances.reshape(len(views), -1))

    def _origins(self, games: Array, move: Array, shape: tuple[int, ...]) -> Origins:
        moves = math.prod(shape)
        prospects = prospects_of(games, self.networks.odds)
        found = np.zeros(moves), np.zeros(moves * self.with_chances)
        return Origins(prospects, move, *found)

    def _follow(self, lines: Lines, before: Array, origins: Origins) -> None:
        """Add to the origins all that comes of lines that have just left the games `before`."""
        parents = np.arange(len(before))
        while len(lines.games):
            _add_gains(lines, before, parents, origins, self.networks.odds, self.pride)
            turn = lines.games["turn"]
            self._add_later_pegging(lines.only(turn == ME), origins)
            before, origin, reach = lines.only(turn == OPPONENT)
            chances = self.networks.replies(before)
            parents, replies = chances.nonzero()
            games = after_replies(before, parents, replies, self._books)
            lines = Lines(games, origin[parents], reach[parents] * chances[parents, replies])

    def _add_later_pegging(self, lines: Lines, origins: Origins) -> None:
        """In lines where the observer has a choice."""
        if not len(lines.games):
            return
        cards, values, worth = self.networks.options(PEGGING, lines.games)
        best = values.max(axis=1)
        later = best * worth
        if len(rows := (lines.reach >= self.deepen_above).nonzero()[0]):
            cards = np.where(values < best[:, None] - _PLAUSIBLE, NO_OPTION, cards)
            deeper = dataclasses.replace(self, with_chances=False)
            outlook = deeper.cards(take(lines.games, rows), cards[rows], lines.reach[rows])
            later[rows] = outlook.values.max(axis=1)
        for found in filter(len, (origins.values, origins.chances)):
            found += np.bincount(origins.move[lines.origin], lines.reach * later, len(found))

    @property
    def _books(self) -> Array:
        return rulebook(self.networks.rules.name)
