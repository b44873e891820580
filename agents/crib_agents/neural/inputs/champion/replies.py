"""The opponent's turn as the reply network sees it, which predicts what will be laid.

It is shown the cards that the observer knows to be elsewhere, but not which of them the observer
holds. The opponent cannot depend on that, so what is learned with one hand holds for all.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.inputs.champion.beliefs import write_belief
from crib_agents.neural.inputs.champion.choices import Group, record_of
from crib_agents.neural.inputs.champion.scores import (
    PEGGING_OUT,
    RACE,
    write_pegging_out,
    write_race,
)
from crib_agents.neural.inputs.fields import as_numbers, note_ranks
from crib_agents.neural.lines import GO, REPLIES
from crib_env.engine.bits import rank_of, size
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, Record, each_row, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import playable
from crib_env.engine.scoring import lay_points
from crib_env.observation import Field

TURN = record_of(
    Group("race", RACE, "as it stands"),
    Group("pegging_out", PEGGING_OUT, "how near each is to that"),
    Field("laid", 4 * 13, "the rank of each card that you have laid, in order"),
    Field("they_laid", 3 * 13, "the same for the opponent"),
    Field("they_showed", 13, "those again, in any order"),
    Field("pile", 2 * 13, "the two ranks on top of the pile"),
    Field("pile_size", 8, "from 0 to 7"),
    Field("count", 31, "from 0 to 30"),
    Field("starter", 13, "its rank"),
    Field("elsewhere", 13, "the cards of each rank that the opponent cannot hold"),
    Field("passed_up", 13, "what the opponent missed, if it holds a card of each rank"),
    Field("belief", 13, "how many cards of each rank it may be expected to hold"),
    Field("points", 13, "what each rank would score"),
    Field("their_cards", 1, "how many it holds, over four"),
    Field("fitting", 1, "the share of those that may be expected to fit"),
)
_APPEAL = 0.5  # log odds that a point adds to a card's being laid, before any learning


class Turns(NamedTuple):
    inputs: Any  # (N, width of TURN)
    logits: Any  # (N, REPLIES): a first guess, and minus infinity for what cannot happen


@kernel
def _write_turn(line: Record, out: Record) -> None:
    write_race(line, line.need[ME], line.need[OPPONENT], out.race)
    write_pegging_out(line, out.pegging_out)
    note_ranks(line.kept[OPPONENT], out.they_showed)
    out.pile_size[line.laid - line.pile_start] = out.count[line.count] = 1
    out.starter[rank_of(line.starter)] = 1
    mine = theirs = 0
    for place in range(line.laid):
        rank, beneath = rank_of(line.played[place]), line.laid - 1 - place
        if line.laid_by[place] == ME:
            out.laid[13 * mine + rank], mine = 1, mine + 1
        else:
            out.they_laid[13 * theirs + rank], theirs = 1, theirs + 1
        if place >= line.pile_start and beneath < 2:
            out.pile[13 * beneath + rank] = 1


@kernel
def write_turns(lines: Array, tables: Array, turns: Array, logits: Array) -> None:
    for row in each_row(len(lines)):
        line, book, out = lines[row], tables[0].book, turns[row]
        pool, fits, held = (
            line.hand[OPPONENT],
            playable(line, OPPONENT),
            4 - size(line.kept[OPPONENT]),
        )
        _write_turn(line, out)
        write_belief(line, pool, False, tables[0], out)
        share = 0.0  # of the cards that it may hold, those that fit
        for rank in range(13):
            out.elsewhere[rank], logits[row, rank] = (4 - of_rank(pool, rank)) / 2, -math.inf
            if of_rank(fits, rank):
                points = lay_points(line.pile, line.count, rank, book)
                out.points[rank], share = points / 2, share + out.belief[rank] / held
                logits[row, rank] = math.log(out.belief[rank]) + _APPEAL * points * (held > 1)
        out.their_cards, out.fitting = held / 4, share
        go = min(max(1 - share, 1e-4) ** held, 1 - 1e-4)
        can_say_go = size(pool ^ fits) >= held
        logits[row, GO] = math.log(held * share * go / (1 - go)) if can_say_go else -math.inf


def describe_turns(lines: Array, odds: Array) -> Turns:
    """For lines of play, as `neural.lines` has them, in which the opponent is to move."""
    turns, logits = np.zeros(len(lines), TURN), np.empty((len(lines), REPLIES), np.float32)
    write_turns(lines, odds, turns, logits)
    return Turns(as_numbers(turns), logits)
