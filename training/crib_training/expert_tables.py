"""Fitting the expert's tables to its own play. Each pass plays by the tables of the one before."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.scripted.baselines import Greedy, Random
from crib_agents.scripted.expert import Expert
from crib_agents.scripted.expert_tables import (
    BOARD,
    COUNTS,
    DEALER,
    HELD,
    MOST_PEGGED,
    NEEDS,
    PAIRS,
    PARTS,
    PONE,
    ROLES,
    SMALL_PARTS,
    TABLES,
    TOPS,
    file_name,
    top_two,
)
from crib_agents.scripted.inference import FIRST_PART, part_of
from crib_agents.storage import write_arrays
from crib_env.agent import Agent
from crib_env.engine.arrays import new_games, waiting_for
from crib_env.engine.bits import rank_of, size
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import move
from crib_env.engine.scoring import KEEPS, ranks_index
from crib_env.engine.table import CRIB, DEALER_HAND, GO, HEELS, PLAY, PONE_HAND, other
from crib_env.rules import SHOWN, Rules

PASSES = 0.1, 0.1, 0.2, 0.6  # shares of the deals; only the last one's tables are kept
_BATCH = 4096  # deals
_PRIOR = 25  # imagined ordinary samples in each cell, so that rare cells stay modest
_DISCARDS, _MOVES = 2, 10  # in a deal
_LAST_CHOICE = 8  # the moves from this one on are each player's last card
_STRAYING = 0.4  # the share of deals with one card laid at random, since search meets bad moves too
_BOARD_DEALS = 20_000  # for the order of pegging, which takes a table of deals by needs
_BEYOND_PEGGING = 39  # a need that pegging does not meet in one deal
_LONGEST_GAME = 40  # in deals

# Seat 0 deals, so a seat's number is its role.
DEAL = np.dtype(
    [
        ("keep", np.int16, 2),  # by role
        ("throw", np.int16, 2),
        ("held", np.int8, (2, 13)),  # the keep's cards of each rank
        ("dealers_hand", np.int8),  # points
        ("pones_hand", np.int8),
        ("crib", np.int8),
        ("stray", np.int8),  # the one move that was made at random, or 0
        # After each move:
        ("mover", np.int8, _MOVES),
        ("pegged", np.int8, (_MOVES, 2)),  # so far, by role
        ("left", np.int16, _MOVES),  # the part that the mover still holds
        ("shown", np.int16, _MOVES),  # and the part that it has laid
        ("rank", np.int8, _MOVES),  # that it laid
        ("turn", np.int8, _MOVES),
        ("theirs", np.int8, _MOVES),  # how many cards the other player holds
        ("count", np.int8, _MOVES),
        ("top", np.int8, _MOVES),
        ("second", np.int8, _MOVES),
    ]
)


@kernel
def _play_and_note(games: Array, actions: Array, number: int, books: Array, deals: Array) -> None:
    for row in range(len(games)):
        game, deal, seat = games[row], deals[row], games[row].turn
        move(game, actions[row], books[0])
        deal.keep[seat] = ranks_index(game.kept[seat])
        deal.throw[seat] = ranks_index(game.thrown[seat])
        for rank in range(13):
            deal.held[seat, rank] = of_rank(game.kept[seat], rank)
        deal.dealers_hand, deal.pones_hand = game.pegged[DEALER_HAND], game.pegged[PONE_HAND]
        deal.crib = game.pegged[CRIB]

        deal.mover[number], deal.rank[number] = seat, rank_of(actions[row])
        for role in ROLES:
            deal.pegged[number, role] = deal.pegged[max(number - 1, 0), role]
        deal.pegged[number, seat] += game.pegged[HEELS] + game.pegged[PLAY] + game.pegged[GO]
        deal.left[number] = part_of(game.hand[seat])
        deal.shown[number] = part_of(game.kept[seat] ^ game.hand[seat])
        deal.turn[number], deal.theirs[number] = game.turn, size(game.hand[other(seat)])
        deal.count[number] = game.count
        deal.top[number], deal.second[number] = top_two(game.pile)


def _play(agent: Agent, rng: np.random.Generator) -> Array:
    """Notes on a batch of first deals, which cannot end a game."""
    seeds, dealers = rng.integers(2**63, size=_BATCH), np.full(_BATCH, DEALER)
    games, notes = new_games(seeds, dealers, BOARD), np.zeros(_BATCH, DEAL)
    notes["stray"] = rng.integers(_DISCARDS, _LAST_CHOICE, _BATCH) * (
        rng.random(_BATCH) < _STRAYING
    )
    for number in range(_MOVES):
        views = views_of(games, waiting_for(games))
        strays = (notes["stray"] == number) & (number > 0)
        actions = np.where(strays, Random().choose(views, rng), agent.choose(views, rng))
        _play_and_note(games, actions, number, agent.books, notes)
    return notes


def _totals(shape: tuple[int, ...], cells: tuple[Array, ...], values: Any = None) -> Array:
    """The sum of the values that fall in each cell of a table, or else how many do."""
    flat = np.ravel_multi_index(cells, shape)
    return np.bincount(flat, values, np.prod(shape)).reshape(shape)


def _fit_beliefs(deals: Array, tables: Array) -> None:
    """What is thrown and what is held, each as a ratio to what chance alone would give."""
    ways = np.where(PAIRS[:, 0] == PAIRS[:, 1], 6, 16)  # to deal two cards of those ranks
    for role in ROLES:
        thrown = np.bincount(deals["throw"][:, role], minlength=len(PAIRS)) + 1
        tables["throws"][0, role] = thrown / thrown.sum() / (ways / ways.sum())

        held, shown = deals["held"][:, role].copy(), np.zeros(len(deals), np.int64)
        unseen, each = np.full(held.shape, 4, np.int8), np.arange(len(deals))
        turns = (deals["mover"] == role).nonzero()[1].reshape(len(deals), -1)  # the discard first
        found, possible = np.zeros((PARTS, 13)), np.zeros((PARTS, 13))
        for laid, turn in enumerate(turns.T[1:]):
            for rank in range(13):
                found[:, rank] += np.bincount(shown, held[:, rank], PARTS) * 13 / (SHOWN - laid)
                possible[:, rank] += np.bincount(shown, unseen[:, rank], PARTS) / 4
            held[each, deals["rank"][each, turn]] -= 1
            unseen[each, deals["rank"][each, turn]] -= 1
            shown = deals["shown"][each, turn]
        tables["holds"][0, role] = (found + _PRIOR) / (possible + _PRIOR)


def _fit_keeps(deals: Array, tables: Array) -> None:
    final = deals["pegged"][:, -1].clip(max=MOST_PEGGED)
    for role, whose in np.ndindex(2, 2):
        counts = _totals((KEEPS, MOST_PEGGED + 1), (deals["keep"][:, role], final[:, role ^ whose]))
        counts = counts + 2 * _PRIOR * counts.sum(axis=0) / len(deals)
        tables["pegs"][0, role, :, whose] = counts / counts.sum(axis=1, keepdims=True)


def _fit_positions(deals: Array, tables: Array) -> None:
    """The pegging to come, from the positions after any stray move in which the turn passes."""
    in_earnest = np.arange(_MOVES) >= deals["stray"].clip(_DISCARDS)[:, None]
    deal, number = ((deals["turn"] == 1 - deals["mover"]) & in_earnest).nonzero()
    mover, left, theirs, count, top, second = (
        deals[name][deal, number] for name in ("mover", "left", "theirs", "count", "top", "second")
    )
    sizes = np.searchsorted(FIRST_PART[1:], np.arange(PARTS), side="right")  # of each part
    for whose in range(2):
        seat = mover ^ whose
        rest = (deals["pegged"][deal, -1, seat] - deals["pegged"][deal, number, seat]).astype(float)

        def means(shape: tuple[int, ...], cells: tuple[Array, ...], rest: Array = rest) -> Array:
            """Takes what one grouping explains out of `rest`, and gives it."""
            table: Array = _totals(shape, cells, rest) / (_totals(shape, cells) + _PRIOR)
            rest -= table[cells]
            return table

        # From coarse groupings to fine ones, so that a cell with few samples follows its kind.
        by_hand, by_pile = np.zeros((PARTS, COUNTS, HELD)), np.zeros((COUNTS, TOPS, TOPS, HELD))
        by_hand += means((SHOWN, HELD), (sizes[left], theirs))[sizes, None]
        by_pile += means((COUNTS, TOPS, HELD), (count, top, theirs))[:, :, None]
        by_hand += means((SHOWN, COUNTS, HELD), (sizes[left], count, theirs))[sizes]
        by_hand += means((PARTS,), (left,))[:, None, None]
        by_pile += means((COUNTS, TOPS, TOPS), (count, top, second))[..., None]
        by_hand += means((PARTS, COUNTS), (left, count))[..., None]
        by_pile += means(by_pile.shape, (count, top, second, theirs))
        by_hand += means(by_hand.shape, (left, count, theirs))
        by_trap = means((SMALL_PARTS + 1, COUNTS, TOPS), (left.clip(max=SMALL_PARTS), count, top))
        for name, table in {"by_hand": by_hand, "by_pile": by_pile, "by_trap": by_trap}.items():
            tables[name][0, ..., whose] = table


def _spending(points: Array) -> Array:
    """The chance of going from each need (row) to each other (column), by scoring these points."""
    matrix, needs = np.zeros((NEEDS, NEEDS)), np.arange(NEEDS)
    for score, count in enumerate(np.bincount(points)):
        matrix[needs, (needs - score).clip(0)] += count / len(points)
    return matrix


def _pegging_out_first(pegged: Array) -> Array:
    """[the dealer's need, the pone's]: the chance that the dealer meets it first, by pegging."""
    # [need, deal, role]: the move at which that need is met, or else one past the last
    outs = np.stack([(pegged < need).sum(axis=1) for need in range(_BEYOND_PEGGING + 1)])
    outs = outs[np.arange(NEEDS).clip(max=_BEYOND_PEGGING)]
    return np.array([(own < outs[..., PONE]).mean(axis=1) for own in outs[..., DEALER]])


def _fit_board(deals: Array, tables: Array) -> None:
    """Dynamic programming in counting order: pegging, the pone's hand, the dealer's, the crib."""
    pones, cribs = _spending(deals["pones_hand"]), _spending(deals["crib"])
    dealers = _spending(deals["dealers_hand"] + deals["crib"])
    pegged, needs = deals["pegged"][:_BOARD_DEALS], np.arange(NEEDS)
    pegs_out_first = _pegging_out_first(pegged)
    results, counts = np.unique(pegged[:, -1], axis=0, return_counts=True)

    # Each table is the dealer's chance, by the dealer's need and the pone's.
    board = np.full((NEEDS, NEEDS), 0.5)
    for _ in range(_LONGEST_GAME):
        after_show = 1 - board.T  # the deal passes
        after_show[0], after_show[:, 0] = 1, 0  # the pone counts first
        before_show = dealers @ after_show @ pones.T
        before_show[0] = before_show[:, 0] = 0  # someone pegged out, which is counted apart
        board = pegs_out_first.copy()
        for (dealer, pone), count in zip(results, counts, strict=True):
            then = before_show[(needs - dealer).clip(0)][:, (needs - pone).clip(0)]
            board += count / len(pegged) * then
    tables["board"], tables["usual_crib"] = board, deals["crib"].mean()
    tables["shown"] = cribs @ after_show @ pones.T, 1 - (dealers @ after_show).T


def fit_tables(
    rule_set: str, deals: int, folder: Path, progress: Callable[[float], None] | None = None
) -> Path:
    """Write the expert's tables for a rule set into a folder, and give the file."""
    folder.mkdir(parents=True, exist_ok=True)  # first, so that a bad folder wastes no work
    rules, rng, played = Rules(rule_set), np.random.default_rng(0), 0
    agent: Agent = Greedy(rules)
    for share in PASSES:
        batches = []
        for _ in range(max(1, round(share * deals / _BATCH))):
            batches.append(_play(agent, rng))
            played += _BATCH
            if progress:
                progress(min(played / deals, 1))
        tables, notes = np.zeros(1, TABLES), np.concatenate(batches)
        for fit in _fit_beliefs, _fit_keeps, _fit_board:
            fit(notes[notes["stray"] == 0], tables)
        _fit_positions(notes, tables)
        agent = Expert(rules, tables)
    arrays = {name: tables[name][0] for name in TABLES.names or ()}
    for name in "pegs", "by_hand", "by_pile", "by_trap":  # the large ones
        arrays[name] = arrays[name].astype(np.float16)
    path = folder / file_name(rule_set)
    write_arrays(path, "table", {"deals": played}, arrays)
    return path
