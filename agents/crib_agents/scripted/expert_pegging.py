"""The expert's pegging: expectimax over what the opponent is likely to hold and to prefer.

In the tree the opponent's hand is every card that it might hold, so the engine lets it move
whenever it might; that it cannot after all is one more branch. The tree is built breadth first.
"""

import numpy as np

from crib_agents.scripted.inference import note_points_missed, part_of
from crib_env.cards import ACES
from crib_env.engine.bits import lowest, size, without_lowest
from crib_env.engine.hidden import ME, OPPONENT, ruled_out, unseen
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import NOBODY, fitting, is_over, lay, pass_the_turn, playable
from crib_env.engine.scoring import hand_points, lay_points, pips

FEW = 105  # choices of up to two ranks
MAX_NODES = 4096
NODE = np.dtype(
    [
        ("parent", np.int32),
        ("card", np.int32),  # that led here
        ("chance", np.float32),  # of getting here from the parent
        ("reach", np.float32),  # and from the root
        ("value", np.float32),
    ]
)
_BELIEF, _ODDS, _APPEAL = range(3)  # rows of scratch space, by rank
_WORTH_A_LOOK = 0.15  # the reach below which the tables stand in for the opponent's reply
_RACE = 5  # with either player this near home, the order of points matters, so look further


@kernel
def chance_after_pegging(
    tables: Record, role: int, mine: float, theirs: float, crib: float
) -> float:
    """Of winning, by our need after our hand, their need, and how far above usual the crib is."""
    edge = tables.shown.shape[1] - 1.001
    if role == 1:
        theirs -= crib
    elif mine > 0:
        mine = max(mine - crib, min(mine, 1))
    mine, theirs = min(max(mine, 0), edge), min(max(theirs, 1), edge)
    row, column, table = int(mine), int(theirs), tables.shown[role]
    down, across = mine - row, theirs - column
    upper = table[row, column] + across * (table[row, column + 1] - table[row, column])
    lower = table[row + 1, column] + across * (table[row + 1, column + 1] - table[row + 1, column])
    return float(upper + down * (lower - upper))


@kernel
def _to_come(
    tables: Record, left: int, held: int, count: int, top: int, second: int, seat: int
) -> float:
    points = (
        tables.by_hand[left, count, held, seat] + tables.by_pile[count, top, second, held, seat]
    )
    return float(points + tables.by_trap[min(left, FEW), count, top, seat])


@kernel
def _estimate(game: Record, hand: int, crib: float, tables: Record) -> float:
    if is_over(game):
        return 1.0 if game.need[ME] == 0 else 0.0
    mine, theirs, shown = float(game.need[ME]), float(game.need[OPPONENT]), game.kept[OPPONENT]
    if game.turn != NOBODY:
        left, held, count = part_of(game.hand[ME]), 4 - size(shown), game.count
        top, second = game.pile & 15, game.pile >> 4 & 15
        mine -= _to_come(tables, left, held, count, top, second, ME)
        theirs -= _to_come(tables, left, held, count, top, second, OPPONENT)
    return chance_after_pegging(tables, game.dealer, mine - hand, theirs, crib)


@kernel
def _branch(games: Array, nodes: Array, parent: int, child: int, card: int, chance: float) -> None:
    games[child] = games[parent]
    node = nodes[child]
    node.parent, node.card, node.chance = parent, card, chance
    node.reach, node.value = nodes[parent].reach * chance, 0


@kernel
def _our_cards(games: Array, nodes: Array, at: int, used: int, book: Record) -> int:
    cards = playable(games[at], ME)
    while cards:
        card = lowest(cards)
        _branch(games, nodes, at, used, card, 1.0)
        lay(games[used], card, book)
        cards, used = cards & ~(ACES << (card & ~3)), used + 1
    return used


@kernel
def _their_cards(
    games: Array, nodes: Array, at: int, used: int, book: Record, tables: Record, work: Array
) -> int:
    """They lay the rank that they like best of those they hold, or say go if they hold none."""
    game, total, wanted = games[at], 0.0, 0
    held, row = 4 - size(game.kept[OPPONENT]), part_of(game.kept[OPPONENT])
    for rank in range(13):
        usual = tables.holds[1 - game.dealer, row, rank]
        work[_ODDS, rank] = of_rank(game.hand[OPPONENT], rank) * usual * work[_BELIEF, rank]
        total += work[_ODDS, rank]
        if playable(game, OPPONENT) & ACES << 4 * rank:
            pile = game.count + pips(rank), rank + 1, game.pile & 15, size(game.hand[ME])
            later = tables.by_pile[(*pile, ME)] - tables.by_pile[(*pile, OPPONENT)]
            work[_APPEAL, rank] = lay_points(game.pile, game.count, rank, book) + later
            wanted |= 1 << rank
    rest, none_yet = total, 1.0
    while wanted:
        rank, others = lowest(wanted), without_lowest(wanted)
        while others:
            better = work[_APPEAL, lowest(others)] > work[_APPEAL, rank]
            rank, others = lowest(others) if better else rank, without_lowest(others)
        wanted, rest = wanted ^ 1 << rank, rest - work[_ODDS, rank]
        nor_this = (max(rest, 0) / total) ** held
        card = lowest(game.hand[OPPONENT] & ACES << 4 * rank)
        _branch(games, nodes, at, used, card, none_yet - nor_this)
        child = games[used]
        child.kept[OPPONENT] |= 1 << card
        if held == 1:
            child.hand[OPPONENT] = 1 << card
        lay(child, card, book)
        none_yet, used = nor_this, used + 1
    if none_yet > 1e-4:
        _branch(games, nodes, at, used, 0, none_yet)
        games[used].hand[OPPONENT] &= ~fitting(game.count)
        pass_the_turn(games[used], game.laid_by[game.laid - 1])
        used += 1
    return used


@kernel
def best_card(games: Array, nodes: Array, book: Record, tables: Record, outlook: Array) -> int:
    """For the view in `games[0]`."""
    root, work = games[0], np.zeros((3, 13), np.float32)
    note_points_missed(root, book, work[_BELIEF])
    for rank in range(13):  # they would have laid a card that scored, had they held it
        work[_BELIEF, rank] = 1 / (1 + 3 * work[_BELIEF, rank])
    hand = hand_points(root.kept[ME], root.starter, False, book)
    crib = outlook[part_of(root.thrown[ME]), root.starter >> 2] - tables.usual_crib
    root.hand[OPPONENT] = unseen(root) & ~ruled_out(root) if size(root.kept[OPPONENT]) < 4 else 0
    least = _WORTH_A_LOOK / 3 if min(root.need[ME], root.need[OPPONENT]) <= _RACE else _WORTH_A_LOOK
    nodes[0].reach = 1
    choices = used = _our_cards(games, nodes, 0, 1, book)
    at = 1 if choices > 2 else used
    while at < used:
        game = games[at]
        stuck = game.turn == NOBODY or not playable(game, game.turn) or used > MAX_NODES - 16
        if stuck or (game.turn == OPPONENT and nodes[at].reach < least):
            nodes[at].value = _estimate(game, hand, crib, tables)
        elif game.turn == ME:
            used = _our_cards(games, nodes, at, used, book)
        else:
            used = _their_cards(games, nodes, at, used, book, tables, work)
        at += 1
    for at in range(used - 1, choices - 1, -1):
        node, parent = nodes[at], nodes[nodes[at].parent]
        if games[node.parent].turn == ME:
            parent.value = max(parent.value, node.value)
        else:
            parent.value += node.chance * node.value
    best = 1
    for at in range(1, choices):
        if games[at].need[ME] == 0:
            return int(nodes[at].card)
        best = at if nodes[at].value > nodes[best].value else best
    return int(nodes[best].card)
