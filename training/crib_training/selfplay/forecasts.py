"""What some deals teach of things to come: the opponent's replies and habits, and who wins."""

from typing import NamedTuple

import torch
from torch import Tensor

from crib_agents.neural.board import note_chances_after_the_show
from crib_agents.neural.lines import GO, lay_theirs, may_be_theirs, say_go
from crib_agents.neural.odds_tables import by_chance
from crib_env.engine.bits import rank_of
from crib_env.engine.hidden import ME, OPPONENT, look
from crib_env.engine.jit import Array, each_row, kernel
from crib_env.engine.play import discard, fitting, lay, split_that_throws
from crib_env.engine.scoring import ranks_index
from crib_env.engine.table import GAME, NOBODY, other
from crib_training.selfplay.deals import Deals, rows_of
from crib_training.selfplay.records import Records, launch

_REPLIES_STUDIED = 0.25  # the share of the studied lines, for each seat
_MOST_REPLIES = 8  # to a seat in a deal: four cards and four goes
_NO_REPLY = -1
_STRAY_WEIGHT = 0.1  # lets the reply network allow a little for blunders
_KEEPS_FOR_PEGGING = 8  # with a seat this near home, keeps say little about the usual ones


class ReplyTargets(NamedTuple):
    """Each time that a seat, for all that it knew, might have been answered."""

    lines: Records  # see `neural.lines`
    replies: Tensor  # the rank that came, or GO
    weights: Tensor


class BoardTargets(NamedTuple):
    scores: Tensor  # rows of `board.every_score`
    dealer_chances: Tensor  # once the deal was played


@kernel
def _retrace(
    dealt: Array, pegged: Array, seats: Array, tables: Array, lines: Array, replies: Array
) -> None:
    """Tell each deal again as one seat saw it. It plays on in `dealt`."""
    for row in each_row(len(dealt)):
        game, real, seat, book = dealt[row], pegged[row], seats[row], tables[0].book
        for _ in range(2):
            discard(game, split_that_throws(game.hand[game.turn], real.thrown[game.turn]))
        line, written = lines[row, _MOST_REPLIES], 0  # the spare place
        look(game, seat, line)
        line.hand[OPPONENT] = may_be_theirs(line)
        while line.turn != NOBODY:
            card = real.played[min(line.laid, len(real.played) - 1)]
            if line.turn == ME:
                lay(line, card, book)
                continue
            can_lay = real.kept[other(seat)] & ~line.kept[OPPONENT] & fitting(line.count)
            lines[row, written], replies[row, written] = line, rank_of(card) if can_lay else GO
            written += 1
            if can_lay:
                lay_theirs(line, card, book)
            else:
                say_go(line)


def reply_targets(deals: Deals, seats: list[int]) -> ReplyTargets:
    device, drawn = deals.games.device, deals.luck.uniform(len(deals.games), len(seats))
    rows, seat = (deals.studied[:, None] & (drawn < _REPLIES_STUDIED)).nonzero().T.contiguous()
    lines = Records.blank([len(rows), _MOST_REPLIES + 1], GAME, device)
    replies = torch.full((len(rows), _MOST_REPLIES + 1), _NO_REPLY, device=device)
    dealt, pegged = deals.dealt.take(deals.origins[rows]), deals.games.take(rows)
    launch(_retrace, dealt, pegged, seat, deals.model.odds, lines, replies)
    told, place = (replies != _NO_REPLY).nonzero().unbind(1)
    weights = torch.where(deals.strayed[rows, 1 - seat], _STRAY_WEIGHT, 1.0)
    return ReplyTargets(
        Records(lines.words[told, place], GAME), replies[told, place], weights[told]
    )


def board_targets(deals: Deals, seats: list[int]) -> BoardTargets:
    """From the deals as the players chose to play them."""
    model, dealt, found = deals.model, deals.dealt, []
    dealers, needs = dealt.field("dealer").long(), dealt.field("need").long()
    dealers_need, pones_need = needs.gather(1, torch.stack([dealers, 1 - dealers], 1)).unbind(1)
    width = model.rules.target + 1
    for seat in seats:
        wins = torch.empty(len(dealt), device=dealt.device)
        pegged = deals.games.take(torch.arange(len(dealt), device=dealt.device))
        launch(note_chances_after_the_show, pegged, seat, model.board, model.odds, wins)
        role = torch.where(dealers == seat, ME, OPPONENT)
        scores = (role * width + dealers_need) * width + pones_need
        found.append((scores, torch.where(dealers == seat, wins, 1 - wins)))
    return BoardTargets(*map(torch.cat, zip(*found, strict=True)))


def no_habits(device: torch.device) -> dict[str, Tensor]:
    return {name: torch.zeros(shares.shape, device=device) for name, shares in by_chance().items()}


@kernel
def _index_splits(games: Array, seat: int, keeps: Array, throws: Array) -> None:
    for row in each_row(len(games)):
        keeps[row] = ranks_index(games[row].kept[seat])
        throws[row] = ranks_index(games[row].thrown[seat])


def count_habits(deals: Deals, seats: list[int], counts: dict[str, Tensor]) -> None:
    """Add how often the seats' opponents kept and threw each choice of ranks, by the dealer."""
    games = deals.games.take(rows_of(deals.dealt.field("need").amin(1) > _KEEPS_FOR_PEGGING))
    for seat in seats:
        role = torch.where(games.field("dealer") == seat, ME, OPPONENT)
        keeps, throws = torch.empty_like(role), torch.empty_like(role)
        launch(_index_splits, games, 1 - seat, keeps, throws)
        ones = torch.ones(len(games), device=games.device)
        counts["habits.keeps"].index_put_((role, keeps), ones, accumulate=True)
        counts["habits.throws"].index_put_((role, throws), ones, accumulate=True)
