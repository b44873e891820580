"""Tools for search: sampling the hidden cards, and playing games out.

The kernels `sample_hidden` and `play_randomly` can be called from your own Numba code.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from crib_env.engine.arrays import derive_all, first_illegal, take, waiting_for
from crib_env.engine.bits import derive
from crib_env.engine.dealing import deal_if_due, first_deal, stack_deck
from crib_env.engine.hidden import sample_hidden, views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import move, random_action, step_stacked
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NOBODY, blank_games, game_dtype, left_of, seats, sides
from crib_env.envs.options import MAX_GAMES, as_actions
from crib_env.errors import CribError, IllegalMove, one_of, true_or_false, whole_number
from crib_env.game import Game
from crib_env.legality import why_illegal
from crib_env.observation import Observer
from crib_env.opening import NO_DEALS, as_seed
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.view import View

__all__ = [
    "GameBatch",
    "determinize",
    "determinize_batch",
    "play_randomly",
    "random_playouts",
    "rollout",
    "sample_hidden",
]

MAX_PLAYOUTS = 10**8


@kernel
def play_randomly(game: Record, key: int, book: Record) -> None:
    """Random moves to the end of this deal, the show included."""
    moves = 0
    while game.turn != NOBODY:
        move(game, random_action(game, derive(key, moves)), book)
        moves += 1


@kernel
def _play_to_the_end(game: Record, key: int, book: Record, fixed: Array) -> None:
    while game.turn != NOBODY:
        play_randomly(game, derive(key, game.deal), book)
        deal_if_due(game)
        stack_deck(game, fixed)


@kernel
def _pass_left(by_seat: Array, length: int) -> None:
    for place in range(length - 1, 0, -1):
        by_seat[place], by_seat[place - 1] = by_seat[place - 1], by_seat[place]


@kernel
def _move_everyone_left(game: Record) -> None:
    _pass_left(game.hand, seats(game))
    _pass_left(game.kept, seats(game))
    _pass_left(game.thrown, seats(game))
    _pass_left(game.need, sides(game))
    game.dealer, game.turn = left_of(game, game.dealer), left_of(game, game.turn)
    for place in range(game.laid):
        game.laid_by[place] = left_of(game, game.laid_by[place])


@kernel
def _sample_all(games: Array, observers: Array, seed: int) -> None:
    """Each of these begins as a view, and its observer ends in its own seat."""
    for row in range(len(games)):
        sample_hidden(games[row], derive(seed, row))
        for _ in range(observers[row]):
            _move_everyone_left(games[row])


class _Deals(NamedTuple):
    """What a batch must know of its games' deals."""

    made_in: Array  # (N,): the number of the deal that each was in when the batch was made
    first: Array  # (N,): where its own begin among the fixed deals
    fixed: Array  # those that users fixed, for all the games


@kernel
def _step_all(games: Array, rows: Array, actions: Array, books: Array, deals: _Deals) -> None:
    for i, row in enumerate(rows):
        step_stacked(games[row], actions[i], books[0], deals.fixed[deals.first[row] :])


@kernel
def _roll_out_all(games: Array, keys: Array, whole_game: bool, deals: _Deals, books: Array) -> None:
    for row in range(len(games)):
        if whole_game:
            _play_to_the_end(games[row], keys[row], books[0], deals.fixed[deals.first[row] :])
        elif games[row].deal == deals.made_in[row]:
            play_randomly(games[row], keys[row], books[0])


@kernel
def _random_playouts(
    seed: int, target: int, books: Array, games: Array, fixed: Array, scores: Array
) -> None:
    game = games[0]
    for row in range(len(scores)):
        for side in range(sides(game)):
            game.need[side] = target
        first_deal(game, derive(seed, 2 * row), NOBODY)
        _play_to_the_end(game, derive(seed, 2 * row + 1), books[0], fixed)
        for side in range(sides(game)):
            scores[row, side] = target - game.need[side]


class GameBatch:
    """Many positions under one set of rules, moved together by compiled calls."""

    def __init__(self, records: Array, rules: Rules, deals: _Deals | None = None) -> None:
        self.records, self.rules = records, rules
        self._deals = deals or _Deals(records["deal"].copy(), np.zeros(len(records), int), NO_DEALS)

    @classmethod
    def of(cls, games: Iterable[Game]) -> GameBatch:
        """Copies of some games."""
        games = list(games)
        if len({game.rules for game in games}) != 1:
            raise CribError("a batch needs at least one game, and all under the same rules.")
        raw = bytearray().join(game.records.tobytes() for game in games)
        records = np.frombuffer(raw, game_dtype(games[0].rules))
        fixed = [game.fixed_deals for game in games if len(game.fixed_deals)] or [NO_DEALS]
        first = np.cumsum([0, *(len(game.fixed_deals) for game in games[:-1])])
        return cls(records, games[0].rules, _Deals(records["deal"].copy(), first, np.vstack(fixed)))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, row: int) -> Game:
        records, first = (
            take(self.records, np.array([range(len(self))[row]])),
            self._deals.first[row],
        )
        fixed = self._deals.fixed[first : first + records["stacked"][0]]
        return Game.from_records(records, self.rules, fixed)

    def copy(self, times: int = 1) -> GameBatch:
        """With each game so many times running."""
        times = whole_number("times", times, 1, MAX_GAMES // len(self))
        rows = np.arange(len(self)).repeat(times)
        made_in, first, fixed = self._deals
        deals = _Deals(made_in[rows], first[rows], fixed)
        return GameBatch(take(self.records, rows), self.rules, deals)

    @property
    def turn(self) -> Array:
        """The seat to move in each game, or -1 where it is over."""
        return self.records["turn"].astype(np.int64)

    @property
    def scores(self) -> Array:
        """Each side's, (N, sides)."""
        scores: Array = self.rules.target - self.records["need"].astype(np.int64)
        return scores

    def observe(self, features: bool = False) -> dict[str, Array]:
        """Observations and masks for the seats to move."""
        observations, masks = Observer(self.rules, true_or_false("features", features)).observe(
            self.records
        )
        return {"observation": observations, "action_mask": masks}

    def keys(self) -> list[bytes]:
        """The information state of the seat to move in each game, as `View.key` gives it."""
        keys: list[bytes] = self._movers_views().view(f"V{self.records.itemsize}").tolist()
        return keys

    def determinize(self, seed: int | None = None) -> GameBatch:
        """Each game, with all that its seat to move cannot see drawn again."""
        games = self._movers_views()
        _sample_all(games, self.turn, as_seed(seed))
        return GameBatch(games, self.rules)

    def _movers_views(self) -> Array:
        if len(rows := waiting_for(self.records)) < len(self):
            raise CribError("some of these games are over, so no seat is to move.")
        return views_of(self.records, rows)

    def step(self, actions: Any) -> None:
        """One move in each game that is not over. If any is illegal, none is made."""
        rows = waiting_for(self.records)
        actions = as_actions(actions, len(self))[rows]
        if (bad := first_illegal(take(self.records, rows), actions)) >= 0:
            cause = why_illegal(self.records[rows[bad]], int(actions[bad]))
            raise IllegalMove(f"in game {rows[bad]}, {cause}")
        _step_all(self.records, rows, actions, rulebook(self.rules.name), self._deals)

    def rollout(self, seed: int | None = None, until: str = "game") -> Array:
        """The scores, (N, sides), after random play on copies.

        Play goes on to the end of the "game", or of the "deal" in which the batch was made, so
        that moves which end that deal compare with those which do not.
        """
        whole_game = one_of("end of a rollout", until, ["deal", "game"]) == 1
        played, keys = self.copy(), derive_all(as_seed(seed), np.arange(len(self)))
        _roll_out_all(played.records, keys, whole_game, self._deals, rulebook(self.rules.name))
        return played.scores


def determinize_batch(view: View, samples: int, seed: int | None = None) -> GameBatch:
    """Games drawn uniformly from all that fit the view, goes included, with fresh later deals."""
    if not isinstance(view, View):
        raise CribError("determinize takes a view, such as game.view(0), so that it cannot peek.")
    if view.records["turn"][0] == NOBODY:
        raise CribError("the game is over, so there is nothing to search.")
    games = take(view.records, np.zeros(whole_number("samples", samples, 1, MAX_GAMES), np.int64))
    _sample_all(games, np.full(len(games), view.seat), as_seed(seed))
    return GameBatch(games, view.rules)


def determinize(view: View, seed: int | None = None) -> Game:
    """One game that fits the view. See `determinize_batch`."""
    return Game.from_records(determinize_batch(view, 1, seed).records, view.rules)


def rollout(game: Game, seed: int | None = None, until: str = "game") -> tuple[int, ...]:
    """The scores after random play to the end of the "game" or "deal". The game is untouched."""
    return tuple(GameBatch.of([game]).rollout(seed, until)[0].tolist())


def random_playouts(games: int, seed: int | None = None, rules: RulesLike = "standard") -> Array:
    """The final scores, (N, sides), of whole games of random moves, on one thread."""
    rules = as_rules(rules)
    scores = np.empty((whole_number("games", games, 0, MAX_PLAYOUTS), rules.sides), np.int16)
    scratch = blank_games(1, rules)
    _random_playouts(as_seed(seed), rules.target, rulebook(rules.name), scratch, NO_DEALS, scores)
    return scores
