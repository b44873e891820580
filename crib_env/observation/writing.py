"""Writing observations. The kernels fill rows of zeros."""

from typing import Any

import numpy as np

from crib_env.cards import ACTIONS, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import in_lowest_suits, lowest, rank_of, suit_of, without_lowest
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import single_crib_table, single_means, split_crib_table, split_means
from crib_env.engine.play import legal_moves, playable
from crib_env.engine.scoring import lay_points, rulebook
from crib_env.engine.table import (
    NO_CARD,
    NOBODY,
    game_dtype,
    is_discarding,
    is_pegging_game,
    left_of,
    seats,
    seen_from,
    side_of,
    sides,
)
from crib_env.observation.layout import (
    CARD_SIZE,
    FEATURE_UNIT,
    TALLY,
    base_fields,
    observation_fields,
    size_of,
    slices_of,
    starts_of,
)
from crib_env.rules import RulesLike, as_rules

STARTS = starts_of(observation_fields)


@kernel
def write_set(cards: int, out: Array, at: int) -> None:
    while cards:
        out[np.uintp(at + lowest(cards))] = 1
        cards = without_lowest(cards)


@kernel
def write_hand(game: Record, seat: int, out: Array, at: int) -> None:
    hand = game.hand[seat]
    write_set(in_lowest_suits(hand) if is_pegging_game(game) else hand, out, at)


@kernel
def write_card(card: int, out: Array, at: int) -> None:
    if card != NO_CARD:
        out[at + rank_of(card)] = out[at + 13 + suit_of(card)] = 1


@kernel
def _write_seat(game: Record, observer: int, seat: int, out: Array, at: int) -> None:
    for flag in range(seats(game) - 1):
        out[np.uintp(at + flag)] = seat == left_of(game, observer, flag)


@kernel
def write_played(game: Record, observer: int, out: Array, at: int) -> None:
    """The unsigned indices spare Numba's test for negative ones, in the hottest loop there is."""
    width, has_suits, pile_start = (
        CARD_SIZE + seats(game),
        not is_pegging_game(game),
        game.pile_start,
    )
    at += game.laid * width
    for place in range(game.laid):
        card, at = int(game.played[place]), at - width
        out[np.uintp(at + rank_of(card))], out[np.uintp(at + 13 + suit_of(card))] = 1, has_suits
        _write_seat(game, observer, game.laid_by[place], out, at + CARD_SIZE)
        out[np.uintp(at + width - 1)] = place >= pile_start


@kernel
def write_needs(game: Record, observer: int, out: Array, at: int) -> None:
    """Every side's, the observer's first."""
    for side in range(sides(game)):
        need = game.need[side_of(game, left_of(game, observer, side))]
        for mark in range(TALLY):
            out[at + 2 * TALLY * side + mark] = mark < need // TALLY
        for mark in range(TALLY):
            out[at + 2 * TALLY * side + TALLY + mark] = mark < need % TALLY


@kernel
def write_observation(game: Record, seat: int, out: Array) -> None:
    """What `seat` knows."""
    at = STARTS[seats(game)]
    write_hand(game, seat, out, at.hand)
    write_set(game.thrown[seat], out, at.discards)
    write_card(game.starter, out, at.starter)
    write_played(game, seat, out, at.played)
    out[at.count + game.count] = 1
    _write_seat(game, seat, game.dealer, out, at.dealer)
    _write_seat(game, seat, game.turn, out, at.turn)
    write_needs(game, seat, out, at.need)


@kernel
def write_mask(game: Record, seat: int, out: Array) -> None:
    """The legal actions. A waiting seat has none."""
    if game.turn == seat:
        first, moves = legal_moves(game)
        if first:  # every split is legal
            for action in range(FIRST_DISCARD, ACTIONS):
                out[action] = 1
        else:
            write_set(moves, out, first)


@kernel
def observer_of(game: Record, seat: int) -> int:
    """NOBODY stands for the seat to move, or seat 0 once the game is over."""
    return max(game.turn, 0) if seat == NOBODY else seat


@kernel
def _write_one(games: Array, seat: int, observation: Array, mask: Array) -> None:
    write_observation(games[0], observer_of(games[0], seat), observation)
    write_mask(games[0], observer_of(games[0], seat), mask)


@kernel
def _write_all(games: Array, seat: int, observations: Array, masks: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        for place in range(observations.shape[1]):
            observations[row, place] = 0
        for action in range(ACTIONS):
            masks[row, action] = 0
        write_observation(game, observer_of(game, seat), observations[row])
        write_mask(game, observer_of(game, seat), masks[row])


@kernel
def _write_card_points(game: Record, book: Record, out: Array) -> None:
    cards, at = playable(game, game.turn), STARTS[seats(game)]
    while cards:
        points = lay_points(game.pile, game.count, rank_of(lowest(cards)), book)
        out[at.card_points + lowest(cards)] = points / FEATURE_UNIT
        cards = without_lowest(cards)


@kernel
def _crib_unit(game: Record) -> int:
    """Negative if the crib is another side's."""
    ours = side_of(game, seen_from(game, game.turn, game.dealer)) == 0
    return FEATURE_UNIT if ours else -FEATURE_UNIT


@kernel
def _write_features_for_two(
    games: Array, seat: int, books: Array, cribs: Array, out: Array
) -> None:
    at = STARTS[2]
    for row in range(len(games)):
        game = games[row]
        if game.turn != observer_of(game, seat):
            continue
        if not is_discarding(game):
            _write_card_points(game, books[0], out[row])
            continue
        hands, crib = out[row, at.mean_hand : at.mean_crib], out[row, at.mean_crib : at.card_points]
        split_means(game.hand[game.turn], books[0], cribs, hands, crib)
        for split in range(len(SPLITS)):
            hands[split] /= FEATURE_UNIT
            crib[split] /= _crib_unit(game)


@kernel
def _write_features_for_more(
    games: Array, seat: int, books: Array, cribs: Array, out: Array
) -> None:
    for row in range(len(games)):
        game = games[row]
        if game.turn != observer_of(game, seat):
            continue
        if not is_discarding(game):
            _write_card_points(game, books[0], out[row])
            continue
        cards, at = game.hand[game.turn], STARTS[seats(game)]
        while cards:
            hand, crib = single_means(game.hand[game.turn], lowest(cards), books[0], cribs)
            out[row, at.mean_hand + lowest(cards)] = hand / FEATURE_UNIT
            out[row, at.mean_crib + lowest(cards)] = crib / _crib_unit(game)
            cards = without_lowest(cards)


class Observer:
    """Writes observations and masks for arrays of games or views.

    `dtype` is that of the flags; features are always float32.
    With `last_deal`, each call takes `last`: the flags that `LastDeals.observe` gives.
    """

    def __init__(
        self, rules: RulesLike, features: bool, last_deal: bool = False, dtype: Any = np.int8
    ) -> None:
        self.rules, self.features, self.last_deal = as_rules(rules), features, last_deal
        self.dtype: Any = np.float32 if features else dtype
        self.size = size_of(observation_fields(self.rules.players, features, last_deal))
        self._record_size = game_dtype(self.rules).itemsize

    @property
    def layout(self) -> dict[str, slice]:
        return slices_of(observation_fields(self.rules.players, self.features, self.last_deal))

    @property
    def base_size(self) -> int:
        """Where the features begin."""
        return size_of(base_fields(self.rules.players))

    def empty(self, games: int) -> tuple[Array, Array]:
        return np.empty((games, self.size), self.dtype), np.empty((games, ACTIONS), np.int8)

    def write(
        self, games: Array, seat: int, observations: Array, masks: Array, last: Array | None = None
    ) -> None:
        if games.itemsize != self._record_size:  # the kernels would write past the rows' ends
            raise TypeError(f"these are not games of {self.rules}.")
        _write_all(games, seat, observations, masks)
        if self.features:
            name, two = self.rules.scoring, self.rules.players == 2
            write = _write_features_for_two if two else _write_features_for_more
            cribs = split_crib_table(name) if two else single_crib_table(name)
            write(games, seat, rulebook(name), cribs, observations)
        if self.last_deal:
            if last is None:
                raise TypeError("an observer of the last deal needs `last`.")
            observations[:, -last.shape[1] :] = last

    def observe(
        self, games: Array, seat: int = NOBODY, last: Array | None = None
    ) -> tuple[Array, Array]:
        """Fresh observations and masks for one seat; by default, whoever is to move."""
        observations, masks = self.empty(len(games))
        self.write(games, seat, observations, masks, last)
        return observations, masks

    def observe_one(
        self, games: Array, seat: int, last: Array | None = None
    ) -> tuple[Array, Array]:
        """The same for an array of one game, without the first axis."""
        if self.features or self.last_deal or games.itemsize != self._record_size:
            observations, masks = self.observe(games, seat, last)
            return observations[0], masks[0]
        observation, mask = np.zeros(self.size, self.dtype), np.zeros(ACTIONS, np.int8)
        _write_one(games, seat, observation, mask)  # the quickest way, for an AEC loop
        return observation, mask
