"""Solving a blueprint, before any training. See `crib_agents.neural.blueprint`."""

import numpy as np

from crib_agents.exact.hands import CARDS, HANDS_FROM, MOST_HELD
from crib_agents.exact.layout import DEALER, PONE, SEATS, Tree, sequences_after
from crib_agents.exact.smoothing import SmoothSolver
from crib_agents.exact.sweeps import sharing
from crib_agents.exact.tabular_agent import keys_of
from crib_agents.exact.tree import grow_tree
from crib_agents.loading import load
from crib_agents.neural.blueprint import MOST_LAID, STEPS_A_POINT, TOTALS, USUAL_TOTAL
from crib_agents.neural.odds_tables import by_chance
from crib_env.engine.arrays import act_all, joined, new_games, take
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.scoring import KEEPS, lay_points, ranks_index, rulebook
from crib_env.engine.table import other
from crib_env.rules import Rules

ITERATIONS = 12  # after which values are within about 0.005 points
SOFTNESS = 0.08  # points
_HANDS = 200_000  # from which keeps are counted
_ANY_KEEP = 0.02  # the share of them that is left to chance


@kernel
def _ranks_indexes(hands: Array) -> Array:
    return np.array([ranks_index(hand) for hand in hands])


def _experts_liking(rules: Rules) -> Array:
    """(seat, keep): how many times more often `expert` keeps it than chance would deal it."""
    expert, rng, each = load("builtin:expert", rules), np.random.default_rng(0), np.arange(_HANDS)
    games = new_games(each, np.full(_HANDS, DEALER), rules.target)
    for _ in SEATS:
        act_all(games, each, expert.choose(views_of(games, each), rng), expert.books)
    kept = [np.bincount(_ranks_indexes(games["kept"][:, s]), minlength=KEEPS) for s in SEATS]
    liking: Array = np.array(kept) / _HANDS / by_chance()["habits.keeps"] + _ANY_KEEP
    return liking


@kernel
def _still_to_come(
    decisions: Array, positions: Array, whole: Array, sign: int, target: int, books: Array
) -> Array:
    """From numbers for the `whole` deal: for these decisions' sequences, what follows the card.

    The other seat's points count with this `sign`.
    """
    found = []
    for row, decision in enumerate(decisions):
        game = positions[row]
        so_far = target - game.need[game.turn] + sign * (target - game.need[other(game.turn)])
        for rank in range(decision.floor, decision.ceiling):
            pegged = so_far + lay_points(game.pile, game.count, rank, books[0])
            first, end = sequences_after(decision, rank), sequences_after(decision, rank + 1)
            for sequence in range(first, end):  # those that cannot come are 0
                found.append(whole[sequence] - pegged if whole[sequence] else 0.0)
    return np.array(found)


def _known(tree: Tree, laid: int, seat: int) -> tuple[Array, Array]:
    """The seat's decisions after so many cards, and their positions."""
    decisions, positions = [], []
    for part in tree.parts:
        wanted = (part.positions[seat]["laid"] == laid) & (part.decisions[seat]["held"] > 1)
        decisions.append(take(part.decisions[seat], wanted.nonzero()[0]))
        positions.append(take(part.positions[seat], wanted.nonzero()[0]))
    return joined(decisions), joined(positions)


def _in_bytes(points: Array) -> Array:
    steps: Array = np.rint(STEPS_A_POINT * points).clip(-127, 127).astype(np.int8)
    return steps


def solve_blueprint(rule_set: str, threads: int) -> dict[str, Array]:
    """Its arrays. They depend on the rule set alone."""
    tree, keep_of = grow_tree(Rules("pegging-4"), rule_set), _ranks_indexes(CARDS[MOST_HELD])
    with sharing(threads) as for_each:
        solver = SmoothSolver(
            tree, for_each, SOFTNESS, _experts_liking(Rules(rule_set))[:, keep_of]
        )
        for _ in range(ITERATIONS):
            solver.iterate()
        whole = {-1: solver.margins, 1: [solver.totals(seat).copy() for seat in SEATS]}

    known = [(seat, *_known(tree, laid, seat)) for laid in range(MOST_LAID + 1) for seat in SEATS]

    def table(sign: int) -> tuple[Array, Array]:
        """By dealer and keep, and by sequence."""
        terms = sign, tree.rules.target, rulebook(rule_set)
        parts = [
            _still_to_come(own, games, whole[sign][seat], *terms) for seat, own, games in known
        ]
        by_keep = [whole[sign][seat][keep_of.argsort()] for seat in (DEALER, PONE)]
        return np.array(by_keep), np.concatenate(parts)

    (keep_margins, margins), (keep_totals, totals) = table(-1), table(1)
    _, decisions, positions = zip(*known, strict=True)
    every, keys = joined(decisions), keys_of(joined(positions))
    ranks = every["ceiling"].astype(np.int64) - every["floor"]
    sizes, by_key = ranks * HANDS_FROM[every["held"] - 1, every["floor"]], keys.argsort()
    return {
        "blueprint.key": keys[by_key],
        "blueprint.first": (sizes.cumsum() - sizes)[by_key].astype(np.int32),
        "blueprint.floor": every["floor"][by_key],
        "blueprint.keep_margins": keep_margins,
        "blueprint.keep_totals": keep_totals,
        "blueprint.margins": _in_bytes(margins),
        "blueprint.totals": _in_bytes(totals[:TOTALS] - USUAL_TOTAL),
    }
