"""What the discard and pegging networks should learn from some deals."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lines import pegging_out
from crib_agents.neural.odds_tables import SCORES
from crib_agents.neural.show_odds import PRIDE, PROSPECTS, note_own_show, standing
from crib_env.cards import DECK, FIRST_DISCARD
from crib_env.engine.bits import below, cards_of_rank, derive, nth, size
from crib_env.engine.hidden import ME, OPPONENT, look
from crib_env.engine.jit import Array, each_row, kernel, scratch
from crib_env.engine.play import lay, throw, turn_up
from crib_env.engine.table import GAME, NO_CARD, NOBODY, is_over, other
from crib_training.selfplay.deals import CURIOSITY, LEARNER, NOT_TRIED, Deals
from crib_training.selfplay.records import Records, launch


class ValueTargets(NamedTuple):
    values: Tensor  # (N, K): what the network said, in points
    chances: Tensor  # (N, K): what came of each option; minus infinity if it was not tried
    worth: Tensor  # (N,): the chance that a point stands for


def _joined(parts: list[ValueTargets]) -> ValueTargets:
    return ValueTargets(*map(torch.cat, zip(*parts, strict=True)))


@kernel
def _note_gains(
    views: Array, seats: Array, lines: Array, games: Array, tables: Array, gains: Array
) -> None:
    """What the rest of the pegging added to the chance of winning, after each card tried."""
    shows, later = scratch(1, PROSPECTS), scratch(1, GAME)
    by_rank = scratch(SCORES, np.float64)
    for row in each_row(len(views)):
        view, seat, odds, known, end = views[row], seats[row], tables[0], shows[0], later[0]
        note_own_show(view, odds, by_rank, known)
        later[0] = view
        for option in range(lines.shape[1]):
            gains[row, option] = -math.inf
            if lines[row, option] != NOT_TRIED:
                game = games[lines[row, option]]
                end.need[ME], end.need[OPPONENT] = game.need[seat], game.need[other(seat)]
                theirs = game.kept[other(seat)]
                before = standing(view, known, theirs, odds)
                gains[row, option] = standing(end, known, theirs, odds) - before


def pegging_targets(deals: Deals) -> ValueTargets:
    parts = []
    for views, seats, judged, lines in deals.decisions:
        gains = torch.empty_like(judged.values)
        launch(_note_gains, views, seats, lines, deals.games, deals.model.odds, gains)
        parts.append(ValueTargets(judged.values, gains, judged.worth))
    return _joined(parts)


@kernel
def _look_at_the_deal(dealt: Array, views: Array) -> None:
    for row in each_row(len(dealt)):
        look(dealt[row], LEARNER, views[row])
        views[row].turn = ME  # a dealer who waits learns nothing from the pone's discard


@kernel
def _follow_splits(
    views: Array, discards: Array, played: Array, tables: Array, chances: Array
) -> None:
    """Write each discard's chance of winning but for the pegging, over the starters.

    Each view then moves on to its first card, by the starter and any lead of the game as `played`.
    """
    shows, cuts = scratch(1, PROSPECTS), scratch(1, GAME)
    by_rank = scratch(SCORES, np.float64)
    for row in each_row(len(views)):
        view, real, odds, known, cut = views[row], played[row], tables[0], shows[0], cuts[0]
        theirs = real.kept[other(LEARNER)]
        pack = DECK ^ view.hand[ME] ^ theirs ^ real.thrown[other(LEARNER)]
        throw(view, discards[row] - FIRST_DISCARD)
        chance = 0.0
        for rank in range(13):
            starters = pack & cards_of_rank(rank)
            if starters:  # one suit stands for them all, and for every split of the hand
                cuts[0] = view
                turn_up(cut, nth(starters, below(derive(real.seed, rank + 1), size(starters))))
                note_own_show(cut, odds, by_rank, known)
                show = known.hand + (known.mean_crib if view.dealer == ME else -known.mean_crib)
                chance += size(starters) * (standing(cut, known, theirs, odds) + PRIDE * show)
        chances[row] = chance / size(pack)

        view.turn = other(view.dealer)
        turn_up(view, real.starter)
        if view.turn == OPPONENT:
            view.hand[OPPONENT] = view.kept[OPPONENT] = 1 << real.played[0]
            lay(view, real.played[0], odds.book)
        if not is_over(view) and pegging_out(view, odds.book) != NO_CARD:
            note_own_show(view, odds, by_rank, known)
            before, view.need[ME], view.turn = standing(view, known, theirs, odds), 0, NOBODY
            chances[row] += standing(view, known, theirs, odds) - before


def discard_targets(deals: Deals, hands: int, splits: int) -> ValueTargets:
    """For the first so many deals: each hand's best split, and some that look nearly as good."""
    model, device, parts = deals.model, deals.dealt.device, []
    for dealer in ME, OPPONENT:
        rows = torch.arange(dealer, hands, 2, device=device)
        views = Records.blank([len(rows)], GAME, device)
        launch(_look_at_the_deal, deals.dealt.take(rows), views)
        actions, values, worth = model.judge(DISCARD, views, dealer)
        appeal = values.detach() + CURIOSITY * deals.luck.gumbel(*values.shape)
        tried = appeal.scatter_(1, values.argmax(1, keepdim=True), math.inf).topk(splits).indices

        hand = torch.arange(len(rows), device=device).repeat_interleave(splits)
        later, chances = views.take(hand), torch.empty(len(hand), device=device)
        discards, played = actions.gather(1, tried).flatten(), deals.games.take(rows[hand])
        launch(_follow_splits, later, discards, played, model.odds, chances)
        going_on = (later.field("turn") == ME).nonzero()[:, 0]
        with torch.no_grad():
            pegging = model.judge(PEGGING, later.take(going_on), stage=int(dealer == ME))
        chances[going_on] += pegging.values.amax(dim=1) * pegging.worth
        chances = chances.view(-1, splits)
        parts.append(ValueTargets(values.gather(1, tried), chances - chances[:, :1], worth))
    return _joined(parts)
