"""Where an agent loses a match, in the champion's opinion."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from crib_agents.arena.measures import ROLES
from crib_agents.built_in import built_in
from crib_env.cards import action_cards, card_names
from crib_env.engine.arrays import discarding
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array
from crib_env.envs.opponents import PHASES
from crib_env.rules import Rules
from crib_env.view import View

CAVEAT = (
    "This is the champion's opinion, and the champion errs too. The totals show where an agent "
    "loses, and must not rank agents: they have been 2.4 games in a hundred from a true win rate."
)
# By the points that the leader still needs.
BOARD = {"over 60 from home": 61, "31 to 60 from home": 31, "16 to 30 from home": 16}
BOARD["within 15 of home"] = 1
_PARTS = PHASES, ROLES, tuple(BOARD)
COSTLIEST = 10
_NOTICEABLE = 0.001  # of a win; a move that costs less is not counted as a mistake


@dataclasses.dataclass(frozen=True)
class Part:
    """Some of the decisions. A cost is in wins a game, so 0.01 is one game in a hundred."""

    phase: str
    role: str
    board: str
    moves: int  # A's
    mistakes: int  # A's
    cost: float
    opponents_cost: float


@dataclasses.dataclass(frozen=True)
class CostlyMove:
    cost: float  # in wins
    game: int  # from 1, as in the match's record
    move: str
    best: str
    position: dict[str, Any]  # as in the bot protocol


@dataclasses.dataclass(frozen=True)
class Review:
    parts: list[Part]
    costliest: list[CostlyMove]  # A's
    caveat: str = CAVEAT

    def by(self, *aspects: str) -> list[Part]:
        """Totals by some of "phase", "role" and "board". The others are left empty."""
        groups: dict[tuple[str, ...], list[Part]] = {}
        for part in self.parts:
            key = (getattr(part, name) * (name in aspects) for name in ("phase", "role", "board"))
            groups.setdefault(tuple(key), []).append(part)
        return [
            Part(
                phase,
                role,
                board,
                moves=sum(part.moves for part in parts),
                mistakes=sum(part.mistakes for part in parts),
                cost=sum(part.cost for part in parts),
                opponents_cost=sum(part.opponents_cost for part in parts),
            )
            for (phase, role, board), parts in groups.items()
        ]


class Reviewer:
    """Adds up what the champion thinks each move cost. Agent A is index 0, and B is 1."""

    def __init__(self, rules: Rules, only: str | None) -> None:
        rules.require_full_game("a review")
        rules.require_two_players("a review")
        self.rules, self.only = rules, only
        shape = 2, *map(len, _PARTS)
        self.costs = np.zeros(shape)
        self.moves, self.mistakes = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self.costliest: list[CostlyMove] = []

    def note(self, agent: int, views: Array, actions: Array, game_numbers: Array) -> None:
        champion: Any = built_in("champion", self.rules)
        values = champion.view_values(views)
        points = -values[np.arange(len(views)), actions]
        costs = (points * champion.point_worth(views)).clip(max=1)
        phase = np.where(discarding(views), 0, 1)
        if self.only:  # the partner's moves are not the agent's
            costs[phase != PHASES.index(self.only)] = 0
        role = np.where(views["dealer"] == ME, 0, 1)
        board = np.digitize(views["need"].min(axis=1), list(BOARD.values()))
        for totals, amounts in (self.costs, costs), (self.mistakes, costs > _NOTICEABLE):
            np.add.at(totals[agent], (phase, role, board), amounts)
        np.add.at(self.moves[agent], (phase, role, board), 1)
        if agent != 0:
            return
        bar = self.costliest[-1].cost if len(self.costliest) == COSTLIEST else _NOTICEABLE
        for row in (-costs).argsort(kind="stable")[: min((costs > bar).sum(), COSTLIEST)]:
            view = View(views[row], self.rules)
            made, best = (
                card_names(action_cards(view.hand, int(action)))
                for action in (actions[row], values[row].argmax())
            )
            game = int(game_numbers[row])
            move = CostlyMove(float(costs[row]), game, made, best, view.as_json())
            self.costliest = _costliest([*self.costliest, move])

    def __add__(self, other: Reviewer) -> Reviewer:
        total = Reviewer(self.rules, self.only)
        total.costs, total.moves = self.costs + other.costs, self.moves + other.moves
        total.mistakes = self.mistakes + other.mistakes
        total.costliest = _costliest(self.costliest + other.costliest)
        return total

    def review(self, games: int) -> Review:
        columns = self.moves[0], self.mistakes[0], self.costs[0] / games, self.costs[1] / games
        rows = zip(
            itertools.product(*_PARTS), *(each.ravel().tolist() for each in columns), strict=True
        )
        parts = [Part(*names, *figures) for names, *figures in rows]
        chosen = [part for part in parts if self.only in (None, part.phase)]
        return Review(chosen, self.costliest)


def _costliest(moves: list[CostlyMove]) -> list[CostlyMove]:
    return sorted(moves, key=lambda move: -move.cost)[:COSTLIEST]
