"""Tools for search: sampling the hidden cards, and playing games out.

The kernels `sample_hidden` and `play_randomly` can be called from your own Numba code.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from crib_env.agent import first_illegal
from crib_env.engine.arrays import derive_all, step_all, take, waiting_for
from crib_env.engine.bits import derive, draw, lowest, size
from crib_env.engine.hidden import ME, OPPONENT, ruled_out, unseen, views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import (
    GAME,
    NO_CARD,
    NOBODY,
    deal_if_due,
    is_discarding,
    move,
    other,
    playable,
    random_action,
    start,
)
from crib_env.engine.scoring import rulebook
from crib_env.envs.options import MAX_GAMES, as_actions
from crib_env.errors import CribError, IllegalMove, one_of, whole_number
from crib_env.game import Game
from crib_env.observation import Observer
from crib_env.opening import as_seed
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.view import View, why_illegal

MAX_PLAYOUTS = 10**8


@kernel
def sample_hidden(game: Record, key: int) -> None:
    """Turn a copy of a view into a game, uniformly among those that fit. The observer is seat 0."""
    pack = unseen(game)
    allowed = pack & ~ruled_out(game)
    has_thrown = not is_discarding(game) or (game.dealer == ME and game.turn == ME)
    held = 4 - size(game.kept[OPPONENT]) if has_thrown else 6
    attempt = 3
    game.hand[OPPONENT] = draw(derive(key, attempt), allowed, held)
    while game.turn == OPPONENT and not playable(game, OPPONENT):  # or it would not be their turn
        attempt += 1
        game.hand[OPPONENT] = draw(derive(key, attempt), allowed, held)
    pack ^= game.hand[OPPONENT]
    if has_thrown:
        game.kept[OPPONENT] |= game.hand[OPPONENT]
        game.thrown[OPPONENT] = draw(derive(key, 0), pack, 2)
    game.top = game.starter
    if game.starter == NO_CARD:
        game.top = lowest(draw(derive(key, 1), pack ^ game.thrown[OPPONENT], 1))
    game.seed = derive(key, 2)


@kernel
def play_randomly(game: Record, key: int, book: Record) -> None:
    """Random moves to the end of this deal, the show included."""
    moves = 0
    while game.turn != NOBODY:
        move(game, random_action(game, derive(key, moves)), book)
        moves += 1


@kernel
def _play_to_the_end(game: Record, key: int, book: Record) -> None:
    while game.turn != NOBODY:
        play_randomly(game, derive(key, game.deal), book)
        deal_if_due(game)


@kernel
def _swap_seats(game: Record) -> None:
    game.hand[0], game.hand[1] = game.hand[1], game.hand[0]
    game.kept[0], game.kept[1] = game.kept[1], game.kept[0]
    game.thrown[0], game.thrown[1] = game.thrown[1], game.thrown[0]
    game.need[0], game.need[1] = game.need[1], game.need[0]
    game.dealer, game.turn = other(game.dealer), other(game.turn)
    for place in range(game.laid):
        game.laid_by[place] = other(game.laid_by[place])


@kernel
def _sample_all(games: Array, seats: Array, seed: int) -> None:
    """Each of these begins as the view of its seat."""
    for row in range(len(games)):
        sample_hidden(games[row], derive(seed, row))
        if seats[row] == 1:
            _swap_seats(games[row])


@kernel
def _roll_out_all(games: Array, keys: Array, whole_game: bool, deals: Array, books: Array) -> None:
    for row in range(len(games)):
        if whole_game:
            _play_to_the_end(games[row], keys[row], books[0])
        elif games[row].deal == deals[row]:
            play_randomly(games[row], keys[row], books[0])


@kernel
def _random_playouts(seed: int, target: int, books: Array, games: Array, scores: Array) -> None:
    game = games[0]
    for row in range(len(scores)):
        start(game, derive(seed, 2 * row), NOBODY, target, target)
        _play_to_the_end(game, derive(seed, 2 * row + 1), books[0])
        scores[row, 0], scores[row, 1] = target - game.need[0], target - game.need[1]


class GameBatch:
    """Many positions under one set of rules, moved together by compiled calls."""

    def __init__(self, records: Array, rules: Rules, deals: Array | None = None) -> None:
        self.records, self.rules = records, rules
        self._deals = records["deal"].copy() if deals is None else deals  # those it was made in

    @classmethod
    def of(cls, games: Iterable[Game]) -> "GameBatch":
        """Copies of some games. Later deals come from their seeds, even if some were fixed."""
        games = list(games)
        if len({game.rules for game in games}) != 1:
            raise CribError("a batch needs at least one game, and all under the same rules.")
        records = np.frombuffer(bytearray().join(game.records.tobytes() for game in games), GAME)
        records["stacked"] = 0
        return cls(records, games[0].rules)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, row: int) -> Game:
        return Game.from_records(take(self.records, np.array([range(len(self))[row]])), self.rules)

    def copy(self, times: int = 1) -> "GameBatch":
        """With each game so many times running."""
        times = whole_number("times", times, 1, MAX_GAMES // len(self))
        rows = np.arange(len(self)).repeat(times)
        return GameBatch(take(self.records, rows), self.rules, self._deals[rows])

    @property
    def turn(self) -> Array:
        """The seat to move in each game, or -1 where it is over."""
        return self.records["turn"].astype(np.int64)

    @property
    def scores(self) -> Array:
        scores: Array = self.rules.target - self.records["need"].astype(np.int64)
        return scores

    def observe(self, features: bool = False) -> dict[str, Array]:
        """Observations and masks for the seats to move."""
        observations, masks = Observer(self.rules.name, features).observe(self.records)
        return {"observation": observations, "action_mask": masks}

    def keys(self) -> list[bytes]:
        """The information state of the seat to move in each game, as `View.key` gives it."""
        keys: list[bytes] = self._movers_views().view(f"V{GAME.itemsize}").tolist()
        return keys

    def determinize(self, seed: int | None = None) -> "GameBatch":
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
        step_all(self.records, rows, actions, rulebook(self.rules.name))

    def rollout(self, seed: int | None = None, until: str = "game") -> Array:
        """The scores, (N, 2), after random play on copies.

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


def rollout(game: Game, seed: int | None = None, until: str = "game") -> tuple[int, int]:
    """The scores after random play to the end of the "game" or "deal". The game is untouched."""
    first, second = GameBatch.of([game]).rollout(seed, until)[0].tolist()
    return first, second


def random_playouts(games: int, seed: int | None = None, rules: RulesLike = "standard") -> Array:
    """The final scores, (N, 2), of whole games of random moves, on one thread."""
    rules = as_rules(rules)
    scores = np.empty((whole_number("games", games, 0, MAX_PLAYOUTS), 2), np.int16)
    _random_playouts(as_seed(seed), rules.target, rulebook(rules.name), np.zeros(1, GAME), scores)
    return scores
