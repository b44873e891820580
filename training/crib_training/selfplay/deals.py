"""Playing deals so that a decision's cards can be compared on the same hidden hand.

At each pegging decision of a *studied* line of play, a copy branches off for every other card that
may be as good. All lines are played to the end of the pegging side by side, a move at a time.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from crib_agents.neural.inputs.champion.choices import Phase
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import pegging_out
from crib_agents.neural.value_agent import TO_DISCARD, TO_PEG, note_mixed_policy, obvious_action
from crib_env.agent import Agent
from crib_env.engine.arrays import start_all
from crib_env.engine.bits import size
from crib_env.engine.hidden import ME, OPPONENT, look
from crib_env.engine.jit import Array, each_row, kernel
from crib_env.engine.play import act
from crib_env.engine.table import GAME, NO_CARD, NOBODY, is_discarding
from crib_env.memory import DealMemory
from crib_env.rules import SHOWN
from crib_training.selfplay.luck import Luck
from crib_training.selfplay.model import Judged, Model
from crib_training.selfplay.records import Records, launch

LEARNER, FROZEN = 0, 1  # the seats, when the opponent is frozen
NOT_TRIED = -1
CURIOSITY = 1.0  # in points: how much worse a move may look, and still often be tried
_STRAYING_MOVES = 3  # the discard and two cards; after a later one no choice is left to value
_LAST_CHOICE = 2 * SHOWN - 2  # cards laid, after which nobody holds two

# The leader's share of the way still to go is drawn to this power, which favours the last deals,
# where the score matters most. Leads spread as a random walk's do.
_TOWARDS_HOME, _OVERSHOOT = 1.4, 1.04  # the overshoot gives the first deal its share
_LEAD_SPREAD, _LEAST_SPREAD = 1.5, 3


class Decisions(NamedTuple):
    """The studied pegging decisions at one turn."""

    views: Records
    seats: Tensor
    judged: Judged  # whose values carry gradients
    lines: Tensor  # (N, K): the line in which each card was laid, or NOT_TRIED


def deal_everywhere(deals: int, target: int, luck: Luck) -> Records:
    """Single deals, at scores from all over the board. Seat 0 deals the even ones."""
    to_go = target * (_OVERSHOOT * luck.uniform(deals)) ** _TOWARDS_HOME
    spread = _LEAD_SPREAD * (target - to_go).clamp(min=0).sqrt() + _LEAST_SPREAD * (to_go < target)
    lead = spread * luck.normal(deals)
    games = Records.blank([deals], GAME, luck.device)
    needs = torch.stack([to_go - lead / 2, to_go + lead / 2], dim=1)
    games.field("need").copy_(needs.abs().ceil().clamp(1, target))
    launch(start_all, games, luck.seeds(deals), torch.arange(deals, device=luck.device) % 2)
    return games


@kernel
def _look(games: Array, tables: Array, views: Array, actions: Array, instructive: Array) -> None:
    """Each mover's view and obvious action, and whether the pegging network should learn from it.

    It should even where only one card fits, since a look-ahead asks what that position is worth.
    """
    for row in each_row(len(games)):
        game, view, book = games[row], views[row], tables[0].book
        if game.turn != NOBODY:
            look(game, game.turn, view)
            actions[row] = obvious_action(view, book)
            if not is_discarding(view) and size(view.hand[ME]) > 1:
                instructive[row] = pegging_out(view, book) == NO_CARD


@kernel
def _act(games: Array, actions: Array, tables: Array) -> None:
    for row in each_row(len(games)):
        if games[row].turn != NOBODY:
            act(games[row], actions[row], tables[0].book)


def rows_of(wanted: Tensor) -> Tensor:
    return wanted.nonzero()[:, 0]


class Deals:
    """The learner, by its networks alone, plays every seat that is not frozen.

    Attributes:
        dealt: The D deals, before the discards.
        games: The lines: first the deals themselves, and then the branches.
        origins: The deal that each line is from.
        studied: For each line. Some branches are, which is how the learner explores.
        strayed: (lines, 2): whether each seat has made a move in it that was not its choice.
        decisions: Of the studied lines, for each turn.
    """

    def __init__(
        self, dealt: Records, model: Model, opponent: Agent | None, exploration: float, luck: Luck
    ) -> None:
        self.dealt, self.games, self.model, self.luck = dealt, dealt.copy(), model, luck
        self.frozen = DealMemory(opponent, len(dealt)) if opponent else None
        self.straying = exploration / _STRAYING_MOVES
        self.studied = torch.ones(len(dealt), dtype=torch.bool, device=dealt.device)
        self.origins = torch.arange(len(dealt), device=dealt.device)
        self.strayed = self.studied.new_zeros((len(dealt), 2))
        self.decisions: list[Decisions] = []

        for dealer in OPPONENT, ME:  # as the pone sees it, and then the dealer
            self._move(DISCARD, dealer)
        for laid in range(2 * SHOWN):
            self._move(PEGGING, laid)

    def _move(self, phase: Phase, stage: int) -> None:
        """One move in every line that goes on."""
        games, odds = self.games, self.model.odds
        views = Records.blank([len(games)], GAME, games.device)
        actions = torch.zeros(len(games), dtype=torch.int64, device=games.device)
        instructive = torch.zeros_like(self.studied)
        launch(_look, games, odds, views, actions, instructive)
        if self.frozen:
            theirs = rows_of(games.field("turn") == FROZEN)
            moves = self.frozen.actions(
                views.take(theirs).numpy(), theirs.cpu().numpy(), self.luck.rng
            )
            actions[theirs] = torch.tensor(moves, dtype=torch.int64, device=games.device)
            instructive[theirs] = False

        if phase is DISCARD:
            actions = self._discard(views, rows_of(actions == TO_DISCARD), stage, actions)
        elif stage <= _LAST_CHOICE:
            instructive &= self.studied
            others = rows_of((actions == TO_PEG) & ~instructive)
            if len(others):
                with torch.no_grad():
                    self._choose(PEGGING, views.take(others), others, stage, actions)
            rows = rows_of(instructive)
            actions = self._study(views.take(rows), rows, stage, actions)
        launch(_act, self.games, actions, odds)

    def _choose(
        self, phase: Phase, views: Records, rows: Tensor, stage: int, actions: Tensor
    ) -> tuple[Judged, Tensor]:
        """Write the learner's moves into `actions`. Gives its options, and its picks, (N, 1)."""
        judged = self.model.judge(phase, views, stage)
        chances = torch.empty_like(judged.values)
        launch(note_mixed_policy, views, judged.values.detach(), self.model.mixing, chances)
        picks = self.luck.choices(chances)
        actions[rows] = judged.actions.gather(1, picks)[:, 0]
        return judged, picks

    def _plausible(self, judged: Judged, picks: Tensor) -> Tensor:
        """(N, K): some of the options not taken. The worse one looks, the rarer it is."""
        values = judged.values.detach()
        gaps = values.amax(dim=1, keepdim=True) - values
        plausible = self.luck.uniform(*gaps.shape) < (-gaps / CURIOSITY).exp()
        return plausible.scatter_(1, picks, False)

    def _strays(self, plausible: Tensor) -> Tensor:
        """Those few of them from which the line is studied further."""
        each = self.straying / plausible.sum(dim=1, keepdim=True)
        return plausible & (self.luck.uniform(*plausible.shape) < each)

    @torch.no_grad()
    def _discard(self, views: Records, rows: Tensor, stage: int, actions: Tensor) -> Tensor:
        judged, picks = self._choose(DISCARD, views.take(rows), rows, stage, actions)
        decision, option = self._strays(self._plausible(judged, picks)).nonzero().unbind(1)
        self._branch(rows[decision], studied=torch.ones_like(option, dtype=torch.bool))
        return torch.cat([actions, judged.actions[decision, option]])

    def _study(self, views: Records, rows: Tensor, stage: int, actions: Tensor) -> Tensor:
        judged, picks = self._choose(PEGGING, views, rows, stage, actions)
        tried = self._plausible(judged, picks)
        decision, option = tried.nonzero().unbind(1)
        lines = torch.full_like(judged.actions, NOT_TRIED).scatter_(1, picks, rows[:, None])
        lines[decision, option] = len(self.games) + torch.arange(len(option), device=rows.device)
        self.decisions.append(Decisions(views, self.games.field("turn")[rows], judged, lines))
        self._branch(rows[decision], studied=self._strays(tried)[decision, option])
        return torch.cat([actions, judged.actions[decision, option]])

    def _branch(self, rows: Tensor, studied: Tensor) -> None:
        """Add a copy of each of these lines, in which the mover will stray."""
        movers = self.games.field("turn")[rows, None].long()
        self.strayed = torch.cat([self.strayed, self.strayed[rows].scatter_(1, movers, True)])
        self.studied = torch.cat([self.studied, studied])
        self.origins = torch.cat([self.origins, self.origins[rows]])
        if self.frozen:
            self.frozen = self.frozen.branch(np.append(np.arange(len(self.games)), rows.cpu()))
        self.games = self.games.and_again(rows)
