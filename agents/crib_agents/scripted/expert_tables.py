"""The expert's tables: what is in them, and how they are read. `crib expert-tables` fits them."""

import functools
from pathlib import Path

import numpy as np

from crib_agents.scripted.inference import FIRST_PART
from crib_agents.storage import read_arrays
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.scoring import KEEPS, rank_choices
from crib_env.rules import MAX_COUNT, SHOWN, USUAL_TARGET

DEALER, PONE = ROLES = 0, 1  # in a view, `dealer` is the observer's role
BOARD = USUAL_TARGET  # the greatest need that the tables cover
MOST_PEGGED = 12  # in a deal; more is rare, and is counted as this
PAIRS = rank_choices(2)  # the throws, by rank
PARTS, SMALL_PARTS = int(FIRST_PART[4]), int(FIRST_PART[3])  # of up to three cards, and up to two

COUNTS, HELD, NEEDS = MAX_COUNT + 1, SHOWN + 1, BOARD + 1
TOPS = 1 + 13  # what a place in the pile may hold: nothing, or a rank

# An axis of `role` is the player's own. One of `whose` is 0 for that player and 1 for the other.
TABLES = np.dtype(
    [
        # [role, pair]: how much more often than by chance a pair of ranks is thrown
        ("throws", np.float32, (2, len(PAIRS))),
        ("usual_crib", np.float32),  # its mean points
        # [role, keep, whose, points]: the chance of pegging so many in the deal
        ("pegs", np.float32, (2, KEEPS, 2, MOST_PEGGED + 1)),
        # [role, part already laid, rank]: the relative odds that an unseen card is in the hand
        ("holds", np.float32, (2, PARTS, 13)),
        # The pegging still to come, once a player has laid, is the sum of the next three.
        # [part left in its hand, count, how many cards the other holds, whose]
        ("by_hand", np.float32, (PARTS, COUNTS, HELD, 2)),
        # [count, top card, the one under it, how many cards the other holds, whose]
        ("by_pile", np.float32, (COUNTS, TOPS, TOPS, HELD, 2)),
        # [part left, with all those of three cards as one, count, top card, whose]
        ("by_trap", np.float32, (SMALL_PARTS + 1, COUNTS, TOPS, 2)),
        # [role, need after the pegging and its own hand, the other's after the pegging]: to win
        ("shown", np.float32, (2, NEEDS, NEEDS)),
        # [the dealer's need, the pone's]: the dealer's chance before a deal. Play uses `shown`.
        ("board", np.float32, (NEEDS, NEEDS)),
    ]
)
_FOLDER = Path(__file__).parent.parent / "weights"


def file_name(rule_set: str) -> str:
    return f"expert-{rule_set}.safetensors"


@functools.cache
def shipped_tables(rule_set: str) -> Array:
    tables = np.zeros(1, TABLES)
    for name, array in read_arrays(_FOLDER / file_name(rule_set), "table").arrays.items():
        tables[name] = array
    return tables


@kernel
def top_two(pile: int) -> tuple[int, int]:
    """The top card of a pile and the one under it, each as its rank + 1, or 0 for none."""
    under, top = divmod(pile, 16)  # four bits a card; see `scoring.onto`
    return top, under % 16


@kernel
def pegging_to_come(tables: Record, game: Record, left: int, held: int, whose: int) -> float:
    """Once a player has laid, and has the part `left`, against a hand of `held` cards."""
    count, (top, second) = game.count, top_two(game.pile)
    points = tables.by_hand[left, count, held, whose]
    points += tables.by_pile[count, top, second, held, whose]
    return float(points + tables.by_trap[min(left, SMALL_PARTS), count, top, whose])


@kernel
def chance_after_pegging(
    tables: Record, role: int, mine: float, theirs: float, crib: float
) -> float:
    """Of winning, by our need after our hand, their need, and how far above usual the crib is."""
    if role == PONE:
        theirs -= crib
    elif mine > 0:  # our crib is counted last, so it cannot stand in for a hand that goes out
        mine = max(mine - crib, min(mine, 1))
    # These needs are means, so interpolate, from just inside the table's last row and column.
    edge = NEEDS - 1.001
    mine, theirs = min(max(mine, 0), edge), min(max(theirs, 1), edge)
    row, column, table = int(mine), int(theirs), tables.shown[role]
    down, across = mine - row, theirs - column
    upper = table[row, column] + across * (table[row, column + 1] - table[row, column])
    lower = table[row + 1, column] + across * (table[row + 1, column + 1] - table[row + 1, column])
    return float(upper + down * (lower - upper))
