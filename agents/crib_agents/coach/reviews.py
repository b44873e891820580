"""Reviews: a game's costliest decisions, and a verdict on the whole of it."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crib_agents.coach.advice import Advice, advise, require_coached
from crib_agents.coach.chances import win_chances
from crib_agents.coach.positions import Position
from crib_env.engine.bits import rank_of
from crib_env.errors import whole_number
from crib_env.game import FORFEIT, Game
from crib_env.records import read_record
from crib_env.view import View

_TRIFLE = 0.1  # points: a smaller cost is within the champion's own error
# The most points that may be lost in a deal, on average, for each word. `master` loses about
# 0.1, `greedy` 0.8 and `beginner` 1.4.
_GRADES = {"excellent": 0.15, "strong": 0.4, "sound": 0.9, "loose": 1.8, "costly": float("inf")}


class Mistake(NamedTuple):
    """A decision that the champion would have made otherwise."""

    move: int  # counted from 1, as `crib replay` shows it
    view: View
    chosen: Advice
    better: Advice


class Verdict(NamedTuple):
    """One seat's play over a whole game, in the champion's opinion."""

    seat: int
    grade: str  # excellent, strong, sound, loose or costly
    deals: int
    decisions: int  # moves at which there was a real choice
    mistakes: int
    discard_cost: float  # in points
    pegging_cost: float
    win_cost: float  # the mistakes' costs in chance of winning, added up


def review(game: Game | str | os.PathLike[str], seat: int | None = None) -> list[Mistake]:
    """The decisions that the champion would have made otherwise, costliest first.

    Takes a `Game`, or a record file for its first game. By default both seats are judged.
    """
    game = game if isinstance(game, Game) else read_record(game).game
    require_coached(game.rules, "a review")
    if not (decisions := list(_decisions(game, seat))):
        return []
    records = np.concatenate([view.records for _, view, _ in decisions])
    weighed, mistakes = zip(decisions, *win_chances(records, game.rules), strict=True), []
    for (move, view, action), chances, worth in weighed:
        if chances.max() - chances[action] > _TRIFLE * worth:
            advice = advise(Position.of(view), chances, float(worth))
            chosen = next(each for each in advice if each.action == action)
            mistakes.append(Mistake(move, view, chosen, advice[0]))
    return sorted(mistakes, key=lambda mistake: -mistake.chosen.win_cost)


def verdict(game: Game, seat: int, mistakes: Sequence[Mistake]) -> Verdict:
    """Sums up one seat's share of the `mistakes` that `review` found in a game."""
    own = [mistake for mistake in mistakes if mistake.view.seat == seat]
    views = [view for _, view, _ in _decisions(game, seat)]
    deals = sum(view.discarding for view in views)
    cost = sum(mistake.chosen.cost for mistake in own)
    in_discards = sum(mistake.chosen.cost for mistake in own if mistake.view.discarding)
    return Verdict(
        seat=seat,
        grade=next(word for word, most in _GRADES.items() if cost <= most * max(deals, 1)),
        deals=deals,
        decisions=len(views),
        mistakes=len(own),
        discard_cost=in_discards,
        pegging_cost=cost - in_discards,
        win_cost=sum(mistake.chosen.win_cost for mistake in own),
    )


def _decisions(game: Game, seat: int | None) -> Iterator[tuple[int, View, int]]:
    """Each move at which there was a real choice: its number, the mover's view, and the action."""
    seats = (0, 1) if seat is None else (whole_number("seat", seat, 0, 1),)
    for move, (position, action) in enumerate(game.replay(), 1):
        if position.turn is not None and position.turn in seats and action != FORFEIT:
            view = position.view(position.turn)
            if view.discarding or len(set(map(rank_of, view.legal_actions()))) > 1:
                yield move, view, action
