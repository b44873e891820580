"""Looking ahead: each move's value, as an exact mean over the replies that it may meet.

The reply network gives each reply's chance, and the engine its points. A line is followed to the
observer's next real choice, where the value network takes over, or to the end of the deal. With
two cards left no choice remains, so the ending is solved without the value network.

The champion uses this for endings, `champion:N` for every move, and the trainer for discards.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from crib_agents.neural.inputs.champion.choices import NO_OPTION
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import after_cards, after_cuts, after_replies
from crib_agents.neural.odds_tables import SCORES
from crib_agents.neural.show_odds import (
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
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NOBODY

# In a game that is won or lost no point matters, and play would look aimless. So each also counts
# for this much of a win: a fiftieth of what it is worth in a close game.
PRIDE = 0.0005
_PLAUSIBLE = 1.0  # points below the best card, past which a search trusts the network


class Lines(NamedTuple):
    games: Array  # see `neural.lines`
    origin: Array  # the row of the position that each set out from
    reach: Array  # the chance of getting here from there

    def only(self, wanted: Array) -> "Lines":
        rows = wanted.nonzero()[0]
        return Lines(take(self.games, rows), self.origin[rows], self.reach[rows])


class Origins(NamedTuple):
    """The positions that a look-ahead sets out from, and what it has found for each."""

    prospects: Array
    move: Array  # which of the moves being compared it belongs to
    credit: Array  # by move, for `_thin_out`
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


@kernel
def _thin_out(lines: Lines, origins: Origins, rarest: float) -> None:
    """Of the rare lines that go on, keep a systematic sample, which then stands for them all."""
    games, reach, credit = lines.games, lines.reach, origins.credit
    for i in range(len(games)):
        if games[i].turn == NOBODY:
            reach[i] = 0
        elif reach[i] < rarest:
            move = origins.move[lines.origin[i]]
            credit[move] += reach[i] / rarest
            kept = credit[move] >= 1
            credit[move] -= kept
            reach[i] = rarest * kept


@dataclasses.dataclass
class Lookahead:
    networks: Networks
    pride: float = PRIDE
    with_chances: bool = False
    deepen_above: float = np.inf  # a choice that is this likely to come is looked at in its turn
    sample_below: float = 0.0  # lines less likely than this are sampled, which needs `rng`
    rng: np.random.Generator | None = None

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
        starters, shares = self._starters(views)
        decision, option, cut = np.indices((*discards.shape, starters.shape[1])).reshape(3, -1)
        splits = discards[decision, option] - FIRST_DISCARD
        cuts = after_cuts(take(views, decision), splits, starters[decision, cut])
        origins = self._origins(cuts, decision * discards.shape[1] + option, discards.shape)
        hand, crib = origins.prospects["hand"], origins.prospects["mean_crib"]
        points = hand + np.where(cuts["dealer"] == ME, crib, -crib)
        show = (
            chances_at_the_show(cuts, origins.prospects, self.networks.odds) + self.pride * points
        )
        show = np.bincount(origins.move, shares[decision, cut] * show)
        self._follow(Lines(cuts, np.arange(len(cuts)), shares[decision, cut]), cuts, origins)
        values = (show + origins.values).reshape(discards.shape)
        return Outlook(values, origins.chances.reshape(len(views), -1))

    def gains(self, views: Array, later: Array, parents: Array) -> Array:
        """What the points pegged add to the chance, in `later` views of the rows `parents`."""
        before, each = take(views, parents), np.arange(len(later))
        origins = self._origins(before, each, (len(later), 1))
        lines = Lines(later, each, np.ones(len(later)))
        _add_gains(lines, before, each, origins, self.networks.odds, self.pride)
        return origins.values

    def _starters(self, views: Array) -> tuple[Array, Array]:
        """(N, S) cards, and the chance that each stands for. Sampling draws one suit a rank."""
        unseen = (DECK ^ views["hand"][:, ME, None]) >> np.arange(52) & 1
        if self.rng is None:
            starters = unseen.nonzero()[1].reshape(len(views), -1)
            return starters, np.full(starters.shape, 1 / starters.shape[1])
        by_rank = unseen.reshape(-1, 13, 4)
        suits = (by_rank + self.rng.random(by_rank.shape)).argmax(axis=2)
        shares = by_rank.sum(axis=2) / unseen.sum(axis=1, keepdims=True)
        starters = 4 * np.arange(13) + suits
        # A rank of which all four are held cannot be cut. Any real starter will do, with no share.
        commonest = np.take_along_axis(starters, shares.argmax(axis=1)[:, None], axis=1)
        return np.where(shares > 0, starters, commonest), shares

    def _origins(self, games: Array, move: Array, shape: tuple[int, ...]) -> Origins:
        decisions, options = shape
        # A decision's options begin their sampling alike, so that they meet much the same replies.
        luck = np.zeros(decisions) if self.rng is None else self.rng.random(decisions)
        moves = decisions * options
        prospects = prospects_of(games, self._books, self.networks.odds)
        found = np.zeros(moves), np.zeros(moves * self.with_chances)
        return Origins(prospects, move, luck.repeat(options), *found)

    def _follow(self, lines: Lines, before: Array, origins: Origins) -> None:
        """Add to the origins all that comes of lines that have just left the games `before`."""
        parents = np.arange(len(before))
        while len(lines.games):
            _add_gains(lines, before, parents, origins, self.networks.odds, self.pride)
            _thin_out(lines, origins, self.sample_below)
            turn = np.where(lines.reach > 0, lines.games["turn"], NOBODY)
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
