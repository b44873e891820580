"""Many games in which a learner has seat 0, and agents play the rest, a batch at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crib_env.agent import Agent, FunctionAgent
from crib_env.engine.arrays import take
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal
from crib_env.engine.table import NOBODY, blank_games, is_discarding, seats
from crib_env.envs.openings import Openings, ResetOptions, deals_of, next_seeds, one_each
from crib_env.envs.opponents import PHASES, Pool
from crib_env.envs.options import MAX_GAMES, Options, as_actions, next_seed, slot_seeds
from crib_env.envs.rewards import step_and_pay
from crib_env.errors import CribError, one_of, whole_number
from crib_env.game import Game
from crib_env.opening import agent_rng, as_seed
from crib_env.rules import Rules
from crib_env.user_code import global_generators_seeded

Loader = Callable[[Any, Rules], Agent]
Seeds = int | Sequence[int | None] | Array | None
LEARNER = 0


@kernel
def _step_rows(
    games: Array,
    rows: Array,
    actions: Array,
    reward: int,
    whole_game: bool,
    books: Array,
    deals: Array,
    earned: Array,
    illegal: Array,
    over: Array,
) -> None:
    paid = np.empty(seats(games[0]), np.float32)
    for i, row in enumerate(rows):
        fixed = deals_of(deals, row)
        illegal[row] = step_and_pay(
            games[row], actions[i], reward, whole_game, books[0], fixed, paid
        )
        earned[row] += paid[LEARNER]
        over[row] = games[row].turn == NOBODY


@kernel
def _first_forfeit(games: Array, actions: Array) -> int:
    """The first game under way whose action is not legal, or -1."""
    for row in range(len(games)):
        if games[row].turn != NOBODY and not is_legal(games[row], actions[row]):
            return row
    return -1


@kernel
def _find_waiting(
    games: Array, drawn: Array, lineup: int, seat: int, learner_discards: bool, rows: Array
) -> int:
    """List in `rows` the games in which a lineup is to move for a seat, and count them.

    For seat 0, that is in the other phase. Returning an array would slow small batches.
    """
    found = 0
    for row in range(len(games)):
        game = games[row]
        rows[found] = row
        learners = seat == LEARNER and is_discarding(game) == learner_discards
        found += (game.turn == seat) & (drawn[row] == lineup) & (not learners)
    return found


def load_object(policy: Any, rules: Rules) -> Agent:
    """The loader for agent objects and functions, which needs no `crib_agents`."""
    if isinstance(policy, str | type):
        raise CribError(f'for {policy!r}, use gymnasium.make("crib_agents:Cribbage-v0").')
    return policy.under(rules) if isinstance(policy, Agent) else FunctionAgent(policy, rules)


class Tables:
    """The core of the one-seat environments.

    The `opponent` takes every seat of the other sides. The `partner` takes the seat opposite when
    there are four players and, with `only`, the learner's own seat in the other phase.
    """

    def __init__(
        self,
        size: int,
        opponent: Any,
        options: Options,
        partner: Any,
        only: str | None,
        load: Loader,
    ) -> None:
        self.size, self.options = whole_number("num_envs", size, 1, MAX_GAMES), options
        self._load, rules = load, options.rules
        # Libraries keep observations in the space's dtype, even after they have normalised them.
        options.observer.dtype = np.float32
        if only is not None:
            rules.require_full_game("`only`")
            one_of("phase", only, PHASES)
        self._only = only
        sides = [rules.side_of(seat) for seat in range(rules.players)]
        theirs = [seat for seat, side in enumerate(sides) if side != LEARNER]
        ours = [seat for seat, side in enumerate(sides) if side == LEARNER and (seat or only)]
        if (partner is None) == bool(ours):
            raise CribError(
                '`partner` and `only` go together, as in only="pegging", partner="expert". '
                "With four players there is always a `partner`."
            )
        self._last_deals = options.last_deals(self.size)
        shared = self.size, self._seat, self._last_deals
        self.pools = {"opponent": Pool(opponent, theirs, *shared)}
        if ours:
            self.pools["partner"] = Pool(partner, ours, *shared)
        self._games, self._openings = blank_games(self.size, rules), Openings(self.size, options)
        self._earned, self._waiting = np.zeros(self.size, np.float32), np.empty(self.size, np.int64)
        # By game, and written in place: whether it has ended, and whether by a forfeit.
        self.over, self.illegal = np.zeros(self.size, bool), np.zeros(self.size, bool)
        self._started = self._interrupted = False
        self.watched: dict[int, Game] = {}  # the first games with their histories, for drawing
        self.watching = 0  # how many
        self._muster()

    def _seat(self, given: Any) -> Agent:
        agent = self._load(given, self.options.rules)
        if isinstance(agent, FunctionAgent) and agent.policy is given and callable(given):
            # A plain function sees what the learner sees, unless it asks otherwise.
            observer = self.options.observer
            agent.features = getattr(given, "features", observer.features) is True
            agent.last_deal = getattr(given, "last_deal", observer.last_deal) is True
        return agent

    def _muster(self) -> None:
        self._players = [(pool, *each) for pool in self.pools.values() for each in pool.players()]
        memories = [memory for *_, memory in self._players]
        self._runs_users_code = any(memory.agent.may_hang for memory in memories)
        followers = self._last_deals, *(each for each in memories if each.agent.last_deal)
        self._followers = list(filter(None, followers))
        self._note()

    def _note(self) -> None:
        """For those that will be shown the last deal."""
        for follower in self._followers:
            follower.note(self._games)

    def pool(self, role: str) -> Pool:
        if role not in self.pools:
            raise AttributeError(f"no seat here is played by a {role}")
        return self.pools[role]

    def swap(self, role: str, given: Any, rows: Array) -> None:
        """Seat another "opponent" or "partner" in some games, from its next move."""
        if role not in self.pools:
            raise CribError(f"there is no {role} to swap: that takes four players, or `only`.")
        pool = self.pools[role]
        pool.assign(given, rows)
        self._muster()
        if self._started:
            pool.draw(rows, self._rng)

    def reset(self, seed: Seeds, options: ResetOptions, rows: Array | None = None) -> None:
        """Begin all the games again, or some. A list of seeds or options has one for every game."""
        if rows is None:
            rows = np.arange(self.size)
        elif len(rows) < self.size and not self._started:
            raise CribError("reset all the games before only some of them.")
        seeds, agents_seed = self._seeds(seed, rows)
        self._openings.reset(self._games, rows, seeds, options)
        if agents_seed is not None:
            self._rng = agent_rng(agents_seed)
        self._started = True
        self._begin(rows)

    def _seeds(self, seed: Any, rows: Array) -> tuple[Array, int | None]:
        """The rows' seeds, and a new one for the agents unless they carry on with their own."""
        if isinstance(seed, list | tuple) or np.ndim(seed) == 1:
            one_each("a seed, or None,", seed, self.size)
            given = {i: as_seed(seed[row]) for i, row in enumerate(rows) if seed[row] is not None}
            seeds, agents_seed = self._seeds(None, rows)
            seeds[list(given)] = list(given.values())
            return seeds, next(iter(given.values()), agents_seed)
        if seed is not None or not self._started:
            seed = as_seed(seed)
            return slot_seeds(seed, self.size)[rows], seed
        if len(rows) == self.size:
            return slot_seeds(next_seed(self._games["seed"][0]), self.size), None
        return next_seeds(self._games, rows), None

    def restart(self, rows: Array) -> None:
        if len(rows):
            self._openings.restart(self._games, rows, next_seeds(self._games, rows))
            self._begin(rows)

    def _begin(self, rows: Array) -> None:
        self._earned[rows] = self.over[rows] = self.illegal[rows] = 0
        for pool in self.pools.values():
            pool.draw(rows, self._rng)
        for row in rows[rows < self.watching].tolist() if self.watching else ():
            game = take(self._games, np.array([row]))
            deals = deals_of(self._openings.deals, row)[: game["stacked"][0]].copy()
            self.watched[row] = Game.from_records(game, self.options.rules, deals)
        self._let_agents_move()
        if self._only:  # a game that ends before the learner's first move is no episode
            self.restart(rows[self.over[rows]])

    def step(self, actions: Any) -> Array:
        """The learner's move in each game that is not over. Gives all it earned since its last."""
        games = self.games
        if self._interrupted:
            raise CribError("an agent did not finish its move. Call reset().")
        actions = as_actions(actions, self.size)
        if self.options.objects and (row := _first_forfeit(games, actions)) >= 0:
            where = f"in game {row}, " if self.size > 1 else ""
            self.options.object_to(games[row], int(actions[row]), where)
        rows = (~self.over).nonzero()[0]
        self._move(rows, actions[rows])
        self._let_agents_move()
        earned, self._earned = self._earned, np.zeros(self.size, np.float32)
        return earned

    def _move(self, rows: Array, actions: Array) -> None:
        games, options = self._games, self.options
        self._note()
        rules = options.reward, options.whole_game, options.books, self._openings.deals
        _step_rows(games, rows, actions, *rules, self._earned, self.illegal, self.over)
        if self.watching:
            for row, action in zip(rows[rows < self.watching], actions.tolist(), strict=False):
                self.watched[row].follow(
                    games[row : row + 1], None if self.illegal[row] else action
                )

    def _let_agents_move(self) -> None:
        self._interrupted = True  # until the end, which an error would not reach
        if self._runs_users_code:
            with global_generators_seeded(int(self._rng.integers(2**32))):
                self._go_round()
        else:
            self._go_round()
        self._interrupted = False

    def _go_round(self) -> None:
        """Ask each agent in turn, until none has a move to make."""
        games, players, discards = self._games, self._players, self._only == "discard"
        place = idle = 0
        while idle < len(players):
            pool, lineup, seat, memory = players[place % len(players)]
            found = _find_waiting(games, pool.drawn, lineup, seat, discards, self._waiting)
            if found:
                rows = self._waiting[:found]
                self._move(rows, memory.actions(views_of(games, rows), rows, self._rng))
            place, idle = place + 1, 0 if found else idle + 1

    @property
    def games(self) -> Array:
        if not self._started:
            raise CribError("call reset() first.")
        return self._games

    def observe(self, rows: Array | None = None) -> tuple[Array, Array]:
        """The learner's observations and masks."""
        last = self._last_deals.observe(self.games, rows, LEARNER) if self._last_deals else None
        games = self.games if rows is None else take(self.games, rows)
        return self.options.observer.observe(games, LEARNER, last)

    def close(self) -> None:
        for pool in self.pools.values():
            pool.close()
