"""Fitting the expert's tables to its own play. Each pass plays by the tables of the one before."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.scripted.baselines import Greedy, Random
from crib_agents.scripted.expert import BOARD, MOST_PEGGED, PAIRS, PARTS, TABLES, Expert
from crib_agents.scripted.expert_pegging import FEW
from crib_agents.scripted.inference import part_of
from crib_agents.storage import write_arrays
from crib_env.agent import Agent
from crib_env.engine.arrays import new_games, waiting_for
from crib_env.engine.bits import size
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import CRIB, DEALER_HAND, GO, HEELS, PLAY, PONE_HAND, move
from crib_env.engine.scoring import KEEPS, ranks_index
from crib_env.rules import Rules

PASSES = 0.1, 0.1, 0.2, 0.6  # shares of the deals
_PRIOR = 25  # imagined ordinary samples in each cell, so that rare cells stay modest
_MOVES = 10

DEAL = np.dtype(
    [
        ("keep", np.int16, 2),  # by role, which here is the seat
        ("throw", np.int16, 2),
        ("held", np.int8, (2, 13)),  # the keep's cards of each rank
        ("show", np.int8, 3),  # the dealer's hand, the pone's, and the crib
        ("stray", np.int8),  # the one move that was made at random, or 0
        # After each move:
        ("mover", np.int8, _MOVES),
        ("pegged", np.int8, (_MOVES, 2)),  # so far
        ("left", np.int16, _MOVES),  # the mover's cards
        ("shown", np.int16, _MOVES),  # those that it has laid
        ("rank", np.int8, _MOVES),  # that it laid
        ("table", np.int8, (_MOVES, 5)),  # whose turn, their cards, the count, the top two ranks
    ]
)


@kernel
def _play_and_note(games: Array, actions: Array, number: int, books: Array, deals: Array) -> None:
    for row in range(len(games)):
        game, deal, seat = games[row], deals[row], games[row].turn
        move(game, actions[row], books[0])
        deal.mover[number], deal.rank[number] = seat, actions[row] >> 2
        for role in range(2):
            deal.pegged[number, role] = deal.pegged[max(number - 1, 0), role]
        deal.pegged[number, seat] += game.pegged[HEELS] + game.pegged[PLAY] + game.pegged[GO]
        deal.keep[seat], deal.throw[seat] = (
            ranks_index(game.kept[seat]),
            ranks_index(game.thrown[seat]),
        )
        for rank in range(13):
            deal.held[seat, rank] = of_rank(game.kept[seat], rank)
        deal.left[number] = part_of(game.hand[seat])
        deal.shown[number] = part_of(game.kept[seat] ^ game.hand[seat])
        table = deal.table[number]
        table[0], table[1], table[2] = game.turn, size(game.hand[1 - seat]), game.count
        table[3], table[4] = game.pile & 15, game.pile >> 4 & 15
        deal.show[0], deal.show[1] = game.pegged[DEALER_HAND], game.pegged[PONE_HAND]
        deal.show[2] = game.pegged[CRIB]


def _play(agent: Agent, deals: int, rng: np.random.Generator) -> Array:
    """First deals, which cannot end a game. Some stray once, since search meets bad moves too."""
    games = new_games(
        rng.integers(2**63, size=deals), np.zeros(deals, np.int64), np.full((deals, 2), BOARD)
    )
    notes = np.zeros(deals, DEAL)
    notes["stray"] = rng.integers(2, 8, deals) * (rng.random(deals) < 0.4)
    for number in range(_MOVES):
        views = views_of(games, waiting_for(games))
        strays = (notes["stray"] == number) & (number > 0)
        actions = np.where(strays, Random().choose(views, rng), agent.choose(views, rng))
        _play_and_note(games, actions, number, agent.books, notes)
    return notes


def _totals(shape: tuple[int, ...], cells: tuple[Array, ...], values: Any = None) -> Array:
    flat = np.ravel_multi_index(cells, shape)
    return np.bincount(flat, values, np.prod(shape)).reshape(shape)


def _fit_beliefs(deals: Array, tables: Array) -> None:
    ways = np.where(PAIRS[:, 0] == PAIRS[:, 1], 6, 16)
    for role in range(2):
        thrown = np.bincount(deals["throw"][:, role], minlength=len(PAIRS)) + 1
        tables["throws"][0, role] = thrown / thrown.sum() / (ways / ways.sum())

        held, shown = deals["held"][:, role].copy(), np.zeros(len(deals), np.int64)
        unseen, each = np.full(held.shape, 4, np.int8), np.arange(len(deals))
        turns = (deals["mover"] == role).nonzero()[1].reshape(len(deals), 5)
        found, possible = np.zeros((PARTS, 13)), np.zeros((PARTS, 13))
        for laid, turn in enumerate(turns.T[1:]):
            for rank in range(13):
                found[:, rank] += np.bincount(shown, held[:, rank], PARTS) * 13 / (4 - laid)
                possible[:, rank] += np.bincount(shown, unseen[:, rank], PARTS) / 4
            held[each, deals["rank"][each, turn]] -= 1
            unseen[each, deals["rank"][each, turn]] -= 1
            shown = deals["shown"][each, turn]
        tables["holds"][0, role] = (found + _PRIOR) / (possible + _PRIOR)


def _fit_keeps(deals: Array, tables: Array) -> None:
    final = deals["pegged"][:, -1].clip(max=MOST_PEGGED)
    for role, side in np.ndindex(2, 2):
        counts = _totals((KEEPS, MOST_PEGGED + 1), (deals["keep"][:, role], final[:, role ^ side]))
        counts = counts + 2 * _PRIOR * counts.sum(axis=0) / len(deals)
        tables["pegs"][0, role, :, side] = counts / counts.sum(axis=1, keepdims=True)


def _fit_positions(deals: Array, tables: Array) -> None:
    in_earnest = np.arange(_MOVES) >= deals["stray"].clip(2)[:, None]
    deal, number = ((deals["table"][..., 0] == 1 - deals["mover"]) & in_earnest).nonzero()
    mover, (_, theirs, count, top, second) = (
        deals["mover"][deal, number],
        deals["table"][deal, number].T,
    )
    left = deals["left"][deal, number]
    sizes = np.searchsorted([1, 14, FEW], np.arange(PARTS), side="right")
    for side in range(2):
        seat = mover ^ side
        rest = (deals["pegged"][deal, -1, seat] - deals["pegged"][deal, number, seat]).astype(float)

        def means(shape: tuple[int, ...], cells: tuple[Array, ...], rest: Array = rest) -> Array:
            """Takes what one grouping explains out of `rest`, and gives it."""
            table: Array = _totals(shape, cells, rest) / (_totals(shape, cells) + _PRIOR)
            rest -= table[cells]
            return table

        # From coarse groupings to fine ones, so that a cell with few samples follows its kind.
        by_hand, by_pile = np.zeros((PARTS, 32, 5)), np.zeros((32, 14, 14, 5))
        by_hand += means((4, 5), (sizes[left], theirs))[sizes, None]
        by_pile += means((32, 14, 5), (count, top, theirs))[:, :, None]
        by_hand += means((4, 32, 5), (sizes[left], count, theirs))[sizes]
        by_hand += means((PARTS,), (left,))[:, None, None]
        by_pile += means((32, 14, 14), (count, top, second))[..., None]
        by_hand += means((PARTS, 32), (left, count))[..., None]
        by_pile += means((32, 14, 14, 5), (count, top, second, theirs))
        by_hand += means((PARTS, 32, 5), (left, count, theirs))
        tables["by_hand"][0, ..., side], tables["by_pile"][0, ..., side] = by_hand, by_pile
        tables["by_trap"][0, ..., side] = means((FEW + 1, 32, 14), (left.clip(max=FEW), count, top))


def _spending(points: Array) -> Array:
    """The chance of going from each need (row) to each other (column), by scoring these points."""
    matrix, needs = np.zeros((BOARD + 1, BOARD + 1)), np.arange(BOARD + 1)
    for score, count in enumerate(np.bincount(points)):
        matrix[needs, (needs - score).clip(0)] += count / len(points)
    return matrix


def _fit_board(deals: Array, tables: Array) -> None:
    """Dynamic programming in counting order: pegging, the pone's hand, the dealer's, the crib."""
    show, needs = deals["show"].astype(np.int64), np.arange(BOARD + 1)
    pones, cribs, dealers = map(_spending, (show[:, 1], show[:, 2], show[:, 0] + show[:, 2]))
    pegged = deals["pegged"][:20_000]
    outs = np.stack([(pegged < need).sum(axis=1) for need in range(40)])[needs.clip(max=39)]
    pegs_out_first = np.array([(own < outs[..., 1]).mean(axis=1) for own in outs[..., 0]])
    results, counts = np.unique(pegged[:, -1], axis=0, return_counts=True)

    board = np.full((BOARD + 1, BOARD + 1), 0.5)
    for _ in range(40):  # more deals than a game lasts
        counted = 1 - board.T  # the dealer's chance once all is counted, when the deal passes
        counted[0], counted[:, 0] = 1, 0
        pegged_out = dealers @ counted @ pones.T
        pegged_out[0] = pegged_out[:, 0] = 0
        board = pegs_out_first.copy()
        for (dealer, pone), count in zip(results, counts, strict=True):
            board += (
                count
                / len(pegged)
                * pegged_out[(needs - dealer).clip(0)][:, (needs - pone).clip(0)]
            )
    tables["board"], tables["usual_crib"] = board, show[:, 2].mean()
    tables["shown"] = cribs @ counted @ pones.T, 1 - (dealers @ counted).T


def fit_tables(
    rule_set: str, deals: int, folder: Path, progress: Callable[[float], None] | None = None
) -> Path:
    """Write the expert's tables for a rule set into a folder, and give the file."""
    rules, rng, played = Rules(rule_set), np.random.default_rng(0), 0
    agent: Agent = Greedy(rules)
    for share in PASSES:
        batches = []
        for _ in range(max(1, round(share * deals / 4096))):
            batches.append(_play(agent, 4096, rng))
            played += 4096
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
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"expert-{rule_set}.safetensors"
    write_arrays(path, "table", {"deals": played}, arrays)
    return path
