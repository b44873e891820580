"""Many games in which a learner has seat 0, and agents play the rest, a batch at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crib_env.agent import Agent, FunctionAgent, checked_actions
from crib_env.engine.arrays import first_illegal, take
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import GAME, NOBODY, is_discarding, start
from crib_env.envs.options import MAX_GAMES, Options, as_actions, env_step, next_seed, slot_seeds
from crib_env.errors import CribError, one_of, whole_number
from crib_env.game import Game
from crib_env.opening import Opening, agent_rng, as_seed

PHASES = "discard", "pegging"
LEARNER = 0
_BOTH = _PARTNER = -1


@kernel
def _step_rows(
    games: Array,
    rows: Array,
    actions: Array,
    setup: tuple[int, bool],
    books: Array,
    deals: Array,
    earned: Array,
    illegal: Array,
) -> None:
    for i, row in enumerate(rows):
        paid, _, illegal[row] = env_step(
            games[row], actions[i], setup[0], setup[1], books[0], deals
        )
        earned[row] += paid


@kernel
def _restart(games: Array, rows: Array, dealer: int, needs: tuple[int, ...]) -> None:
    for row in rows:
        start(games[row], next_seed(games[row].seed), dealer, needs[0], needs[1])


@kernel
def _waiting_for_agent(games: Array, faces: Array, agent: int, learners_phase: int) -> Array:
    """The rows in which one of the opponents, or else the partner, is to move."""
    rows, found = np.empty(len(games), np.int64), 0
    for row in range(len(games)):
        game = games[row]
        rows[found] = row
        if agent == _PARTNER:
            found += game.turn == LEARNER and is_discarding(game) == (learners_phase == 1)
        else:
            found += game.turn == 1 and faces[row] == agent
    return rows[:found]


class Tables:
    """The core of the single-seat environments.

    Each game is against one of the opponents, drawn at random. With `only`, the learner plays
    that phase alone and `partner` plays the other.
    """

    def __init__(
        self,
        size: int,
        opponent: Any,
        options: Options,
        partner: Any = None,
        only: str | None = None,
    ) -> None:
        self.size, self.options = whole_number("num_envs", size, 1, MAX_GAMES), options
        several = isinstance(opponent, Sequence) and not isinstance(opponent, str)
        self.opponents = [self._seat(each) for each in (opponent if several else [opponent])]
        if not self.opponents:
            raise CribError("give at least one opponent.")
        if (partner is None) != (only is None):
            raise CribError(
                '`partner` and `only` go together, as in only="pegging", partner="expert".'
            )
        self.partner = None if partner is None else self._seat(partner)
        self._phase = _BOTH if only is None else one_of("phase", only, PHASES)
        self.games = np.zeros(0, GAME)
        self.watched: Game | None = None  # the first table's game with its history, for drawing
        self.watching = False

    def _seat(self, agent: Any) -> Agent:
        if isinstance(agent, Agent):
            return agent.under(self.options.rules)
        return FunctionAgent(agent, self.options.rules, self.options.observer.features)

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        self._opening = Opening.from_options(self.options.rules, options)
        if seed is None and len(self.games):
            seed = next_seed(self.games["seed"][0])
        else:
            seed = as_seed(seed)
            self._rng = agent_rng(seed)
        self.games = self._opening.start(slot_seeds(seed, self.size))
        self._earned, self.illegal = np.zeros(self.size, np.float32), np.zeros(self.size, bool)
        self._faces = np.zeros(self.size, np.int64)
        self._begin(np.arange(self.size))

    def restart(self, rows: Array) -> None:
        if len(rows):
            _restart(self.games, rows, self._opening.dealer, self._opening.needs)
            self._earned[rows] = self.illegal[rows] = 0
            self._begin(rows)

    def _begin(self, rows: Array) -> None:
        if len(self.opponents) > 1:
            self._faces[rows] = self._rng.integers(len(self.opponents), size=len(rows))
        if self.watching and rows[0] == 0:
            first = take(self.games, rows[:1])
            self.watched = Game.from_records(first, self.options.rules, self._opening.deals)
        self._let_agents_move()
        if self.partner:  # a game that ends before the learner's first move is no episode
            self.restart(rows[self.over[rows]])

    def step(self, actions: Any) -> Array:
        """The learner's move in each game that is not over. Gives all it earned since its last."""
        rows = (~self.over).nonzero()[0]
        actions = as_actions(actions, self.size)[rows]
        if self.options.objects and (bad := first_illegal(take(self.games, rows), actions)) >= 0:
            where = f"in game {rows[bad]}, " if self.size > 1 else ""
            self.options.object_to(self.games[rows[bad]], int(actions[bad]), where)
        self._move(rows, actions)
        self._let_agents_move()
        earned, self._earned = self._earned, np.zeros(self.size, np.float32)
        return earned

    def _move(self, rows: Array, actions: Array) -> None:
        options, deals = self.options, self._opening.deals
        setup = options.reward, options.whole_game
        _step_rows(
            self.games, rows, actions, setup, options.books, deals, self._earned, self.illegal
        )
        if self.watched and len(rows) and rows[0] == 0:
            self.watched.follow(self.games[:1], None if self.illegal[0] else int(actions[0]))

    def _let_agents_move(self) -> None:
        agents = [*enumerate(self.opponents), *([(_PARTNER, self.partner)] if self.partner else [])]
        place = idle = 0
        while idle < len(agents):
            number, agent = agents[place % len(agents)]
            rows = _waiting_for_agent(self.games, self._faces, number, self._phase)
            if len(rows):
                self._move(rows, checked_actions(agent, views_of(self.games, rows), self._rng))
            place, idle = place + 1, 0 if len(rows) else idle + 1

    @property
    def over(self) -> Array:
        if not len(self.games):
            raise CribError("call reset() first.")
        over: Array = self.games["turn"] == NOBODY
        return over

    @property
    def scores(self) -> Array:
        scores: Array = self.options.rules.target - self.games["need"].astype(np.int64)
        return scores

    def observe(self, rows: Array | None = None) -> tuple[Array, Array]:
        games = self.games if rows is None else take(self.games, rows)
        return self.options.observer.observe(games, LEARNER)

    def close(self) -> None:
        for agent in filter(None, [*self.opponents, self.partner]):
            agent.close()
