"""What the last deal showed. A game's record forgets it, so it is kept beside the games."""

import numpy as np

from crib_env.engine.bits import lowest
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import lay
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NOBODY, blank_games, crib_of, left_of, seats
from crib_env.observation.layout import last_deal_fields, size_of, starts_of
from crib_env.observation.writing import observer_of, write_card, write_played, write_set
from crib_env.rules import Rules

_STARTS = starts_of(last_deal_fields)


@kernel
def _note(games: Array, books: Array, endings: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        if game.laid == len(game.played) - 1 and game.turn != NOBODY:
            endings[row, game.deal % 2] = game
            lay(endings[row, game.deal % 2], lowest(game.hand[game.turn]), books[0])


@kernel
def _write(games: Array, rows: Array, seat: int, endings: Array, flags: Array) -> None:
    for i, row in enumerate(rows):
        if games[row].deal == 0:
            continue
        last, observer = endings[row, (games[row].deal - 1) % 2], observer_of(games[row], seat)
        at, out = _STARTS[seats(last)], flags[i]
        write_played(last, observer, out, at.last_played)
        write_card(last.starter, out, at.last_starter)
        for place in range(seats(last)):
            write_set(last.kept[left_of(last, observer, place)], out, at.last_hands + 52 * place)
        write_set(crib_of(last), out, at.last_crib)
        write_set(last.thrown[observer], out, at.last_discards)


class LastDeals:
    """Follows an array of games, and remembers how the deal before each one's present deal ended.

    A game that restarts needs no care, since its first deal shows nothing.
    """

    def __init__(self, games: int, rules: Rules) -> None:
        rules.require_full_game("last_deal")
        self._books, self.size = rulebook(rules.name), size_of(last_deal_fields(rules.players))
        # The even and the odd deals apart, so that one shows only when the next has been dealt.
        self._endings = blank_games(2 * games, rules).reshape(games, 2)

    def note(self, games: Array) -> None:
        """Call this before every move, with all the games. It looks for a last card to lay."""
        _note(games, self._books, self._endings)

    def observe(self, games: Array, rows: Array | None = None, seat: int = NOBODY) -> Array:
        """The flags, (rows, size), for one seat; by default, whoever is to move."""
        rows = np.arange(len(games)) if rows is None else rows
        flags = np.zeros((len(rows), self.size), np.int8)
        _write(games, rows, seat, self._endings, flags)
        return flags


def shown_before(positions: Array, rules: Rules) -> Array:
    """The mover's flags in each of one game's positions, which are in order."""
    last_deals = LastDeals(1, rules)
    flags = np.empty((len(positions), last_deals.size), np.int8)
    for move in range(len(positions)):
        flags[move] = last_deals.observe(positions[move : move + 1])[0]
        last_deals.note(positions[move : move + 1])
    return flags
