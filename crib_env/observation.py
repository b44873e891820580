"""Observations: the table that lays them out, and the kernels that write and read them."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import ACTIONS, FIRST_DISCARD, SPLITS
from crib_env.engine.bits import lowest, without_lowest
from crib_env.engine.hidden import ME, OPPONENT, fill_in, is_possible
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import crib_table, split_means
from crib_env.engine.play import GAME, NO_CARD, NOBODY, is_discarding, other, playable
from crib_env.engine.scoring import lay_points, rulebook
from crib_env.errors import CribError


class Field(NamedTuple):
    name: str
    size: int
    meaning: str


CARD_SIZE = 13 + 4
PLAY_SIZE = CARD_SIZE + 2
FEATURE_UNIT = 4  # points; keeps the features near the size of the flags
_TALLY = 16

BASE_FIELDS = (
    Field("hand", 52, "the cards you still hold, by id"),
    Field("discards", 52, "the two you put in the crib, by id"),
    Field("starter", CARD_SIZE, "its rank (13) and suit (4), once it is turned up"),
    Field(
        "played",
        8 * PLAY_SIZE,
        "8 cards laid in this deal, newest first: rank (13), suit (4), yours, on the current pile",
    ),
    Field("count", 32, "the count, from 0 to 31"),
    Field("dealer", 1, "the crib is yours"),
    Field("turn", 1, "the move is yours"),
    Field("need", 2 * _TALLY, "points you still need: a tally of sixteens (16), then of ones (16)"),
    Field("opponent_need", 2 * _TALLY, "the same for the opponent"),
)
FEATURE_FIELDS = (
    Field("mean_hand", len(SPLITS), "each discard's mean hand over the 46 starters"),
    Field(
        "mean_crib",
        len(SPLITS),
        "each discard's mean crib if the opponent throws at random; negative if it is theirs",
    ),
    Field("card_points", 52, "what each legal card scores now, the go aside, by id"),
)
FIELDS = BASE_FIELDS + FEATURE_FIELDS
_ENDS = list(itertools.accumulate(field.size for field in FIELDS))
LAYOUT = {each.name: slice(end - each.size, end) for each, end in zip(FIELDS, _ENDS, strict=True)}
BASE_SIZE, FEATURES_SIZE = _ENDS[len(BASE_FIELDS) - 1], _ENDS[-1]

_HAND, _DISCARDS, _STARTER, _PLAYED, _COUNT, _DEALER, _TURN, _NEED, _OPPONENT_NEED = (
    LAYOUT[field.name].start for field in BASE_FIELDS
)
_MEAN_HAND, _MEAN_CRIB, _CARD_POINTS = (LAYOUT[field.name].start for field in FEATURE_FIELDS)


@kernel
def _write_set(cards: int, out: Array, at: int) -> None:
    while cards:
        out[at + lowest(cards)] = 1
        cards = without_lowest(cards)


@kernel
def _write_card(card: int, out: Array, at: int) -> None:
    out[at + (card >> 2)] = out[at + 13 + (card & 3)] = 1


@kernel
def _write_need(need: int, out: Array, at: int) -> None:
    for mark in range(_TALLY):
        out[at + mark] = mark < need // _TALLY
    for mark in range(_TALLY):
        out[at + _TALLY + mark] = mark < need % _TALLY


@kernel
def write_observation(game: Record, seat: int, out: Array) -> None:
    """Fill a row of zeros with what `seat` knows."""
    _write_set(game.hand[seat], out, _HAND)
    _write_set(game.thrown[seat], out, _DISCARDS)
    if game.starter != NO_CARD:
        _write_card(game.starter, out, _STARTER)
    for place in range(game.laid):
        at = _PLAYED + (game.laid - 1 - place) * PLAY_SIZE
        _write_card(game.played[place], out, at)
        out[at + CARD_SIZE] = game.laid_by[place] == seat
        out[at + CARD_SIZE + 1] = place >= game.pile_start
    out[_COUNT + game.count] = 1
    out[_DEALER], out[_TURN] = game.dealer == seat, game.turn == seat
    _write_need(game.need[seat], out, _NEED)
    _write_need(game.need[other(seat)], out, _OPPONENT_NEED)


@kernel
def write_mask(game: Record, seat: int, out: Array) -> None:
    """Fill a row of zeros with the legal actions. A waiting seat has none."""
    if game.turn != seat:
        return
    if is_discarding(game):
        for action in range(FIRST_DISCARD, ACTIONS):
            out[action] = 1
    else:
        _write_set(playable(game, seat), out, 0)


@kernel
def _write_all(games: Array, seat: int, observations: Array, masks: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        observer = max(game.turn, 0) if seat == NOBODY else seat
        for place in range(observations.shape[1]):
            observations[row, place] = 0
        for action in range(ACTIONS):
            masks[row, action] = 0
        write_observation(game, observer, observations[row])
        write_mask(game, observer, masks[row])


@kernel
def _write_features(games: Array, seat: int, books: Array, cribs: Array, out: Array) -> None:
    for row in range(len(games)):
        game, book = games[row], books[0]
        if game.turn == NOBODY or (seat != NOBODY and seat != game.turn):
            continue
        if is_discarding(game):
            hands, crib = out[row, _MEAN_HAND:_MEAN_CRIB], out[row, _MEAN_CRIB:_CARD_POINTS]
            split_means(game.hand[game.turn], book, cribs, hands, crib)
            for split in range(len(SPLITS)):
                hands[split] /= FEATURE_UNIT
                crib[split] /= FEATURE_UNIT if game.turn == game.dealer else -FEATURE_UNIT
        else:
            cards = playable(game, game.turn)
            while cards:
                points = lay_points(game.pile, game.count, lowest(cards) >> 2, book)
                out[row, _CARD_POINTS + lowest(cards)] = points / FEATURE_UNIT
                cards = without_lowest(cards)


class Observer:
    """Writes observations, with or without features, for arrays of games or views."""

    def __init__(self, rule_set: str, features: bool) -> None:
        self.rule_set, self.features = rule_set, features
        self.size = FEATURES_SIZE if features else BASE_SIZE
        self.dtype: Any = np.float32 if features else np.int8

    def empty(self, games: int) -> tuple[Array, Array]:
        return np.empty((games, self.size), self.dtype), np.empty((games, ACTIONS), np.int8)

    def write(self, games: Array, seat: int, observations: Array, masks: Array) -> None:
        _write_all(games, seat, observations, masks)
        if self.features:
            tables = rulebook(self.rule_set), crib_table(self.rule_set)
            _write_features(games, seat, *tables, observations)

    def observe(self, games: Array, seat: int = NOBODY) -> tuple[Array, Array]:
        """Fresh observations and masks for one seat; by default, whoever is to move."""
        observations, masks = self.empty(len(games))
        self.write(games, seat, observations, masks)
        return observations, masks

    def observe_one(self, games: Array, seat: int) -> tuple[Array, Array]:
        observations, masks = self.observe(games, seat)
        return observations[0], masks[0]


@kernel
def read_set(flags: Array, at: int, length: int) -> int:
    bits = 0
    for place in range(length):
        bits |= (flags[at + place] != 0) << place
    return bits


@kernel
def read_card(flags: Array, at: int) -> int:
    ranks, suits = read_set(flags, at, 13), read_set(flags, at + 13, 4)
    return 4 * lowest(ranks) + lowest(suits) if ranks and suits else NO_CARD


@kernel
def _read_need(flags: Array, at: int) -> int:
    sixteens, ones = read_set(flags, at, _TALLY), read_set(flags, at + _TALLY, _TALLY)
    return _TALLY * lowest(~sixteens) + lowest(~ones)


@kernel
def _read_all(observations: Array, views: Array, again: Array) -> int:
    """Turn observations back into views. Returns the first row that is no decision, or -1."""
    for row in range(len(views)):
        flags, view = observations[row], views[row]
        view.hand[ME], view.thrown[ME] = read_set(flags, _HAND, 52), read_set(flags, _DISCARDS, 52)
        view.need[ME], view.need[OPPONENT] = (
            _read_need(flags, _NEED),
            _read_need(flags, _OPPONENT_NEED),
        )
        view.starter, view.dealer = read_card(flags, _STARTER), flags[_DEALER] == 0
        for age in range(7, -1, -1):
            at = _PLAYED + age * PLAY_SIZE
            if read_card(flags, at) != NO_CARD:
                view.played[view.laid] = read_card(flags, at)
                view.laid_by[view.laid] = flags[at + CARD_SIZE] == 0
                view.laid += 1
                view.pile_start += flags[at + CARD_SIZE + 1] == 0
        fill_in(view)
        if not is_possible(view):
            return row
        again[:], faults = 0, 0
        write_observation(view, ME, again)
        for place in range(BASE_SIZE):
            faults += again[place] != flags[place]
        if faults:
            return row
    return -1


def read_observations(observations: Array) -> Array:
    """The views behind rows of observations, each of which must be the observer's move."""
    if observations.ndim != 2 or observations.shape[1] not in (BASE_SIZE, FEATURES_SIZE):
        raise CribError(
            f"an observation has {BASE_SIZE} numbers, or {FEATURES_SIZE} with features, "
            f"but these have the shape {observations.shape}."
        )
    if observations.dtype.kind not in "biuf":
        raise CribError(f"an observation holds numbers, not {observations.dtype}.")
    kind = np.int8 if observations.dtype == np.int8 else np.float32
    flags = np.ascontiguousarray(observations, kind)
    views = np.zeros(len(flags), GAME)
    row = _read_all(flags, views, np.zeros(BASE_SIZE, np.int8))
    if row >= 0:
        cause = "no game gives it" if flags[row, _TURN] else "it is not that seat's turn"
        raise CribError(f"cannot act on observation {row}: {cause}.")
    return views
