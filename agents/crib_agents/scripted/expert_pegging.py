"""The expert's pegging: expectimax over what the opponent is likely to hold and to prefer.

In the tree the opponent's hand is every card that it might hold, so the engine lets it move
whenever it might; that it cannot after all is one more branch. The tree is built breadth first.
"""

from typing import NamedTuple

import numpy as np

from crib_agents.scripted.expert_tables import chance_after_pegging, pegging_to_come, top_two
from crib_agents.scripted.inference import note_points_missed, part_of
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size, without_lowest
from crib_env.engine.hidden import ME, OPPONENT, cards_held, ruled_out, unseen
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import fitting, lay, pass_the_turn, playable
from crib_env.engine.scoring import hand_points, lay_points, onto, pips
from crib_env.engine.table import NO_CARD, NOBODY, has_won, is_over, other

MAX_NODES = 4096
NODE = np.dtype(
    [
        ("parent", np.int32),
        ("card", np.int32),  # that led here
        ("chance", np.float32),  # of getting here from the parent
        ("reach", np.float32),  # and from the root
        ("value", np.float32),  # our chance of winning
    ]
)
_RANK = np.dtype(
    [
        ("belief", np.float32),  # the share of its odds that is left by the points they passed up
        ("odds", np.float32),  # that a card in their hand has this rank, at the node in hand
        ("appeal", np.float32),  # to them, of laying it there, in points
    ]
)
_DOUBT = 3  # a rank that would have scored n points more is 1 + 3n times less likely to be held
_WORTH_A_LOOK = 0.15  # the reach below which the tables stand in for the opponent's reply
_RACE = 5  # with either player this near home the order of points matters, so look further
_FURTHER = 3  # by this factor in the reach
_NEGLIGIBLE = 1e-4  # a chance of a go that is not worth a node
_ROOM = 16  # for one node's children, which are at most 13 ranks and a go


class Tree(NamedTuple):
    """Scratch space. Row 0 is the root."""

    games: Array
    nodes: Array


@kernel
def _estimate(game: Record, hand: int, crib: float, tables: Record) -> float:
    """Our chance of winning from a leaf, given our hand's points and how good the crib looks."""
    if is_over(game):
        return 1.0 if has_won(game, ME) else 0.0
    mine, theirs = float(game.need[ME]), float(game.need[OPPONENT])
    if game.turn != NOBODY:
        left, held = part_of(game.hand[ME]), cards_held(game, OPPONENT)
        mine -= pegging_to_come(tables, game, left, held, ME)
        theirs -= pegging_to_come(tables, game, left, held, OPPONENT)
    return chance_after_pegging(tables, game.dealer, mine - hand, theirs, crib)


@kernel
def _branch(games: Array, nodes: Array, parent: int, child: int, card: int, chance: float) -> None:
    games[child] = games[parent]
    node = nodes[child]
    node.parent, node.card, node.chance = parent, card, chance
    node.reach, node.value = nodes[parent].reach * chance, 0


@kernel
def _our_cards(games: Array, nodes: Array, at: int, used: int, book: Record) -> int:
    """Give the node `at` a child for each rank. Returns how many nodes are then used."""
    cards = playable(games[at], ME)
    while cards:
        card = lowest(cards)
        _branch(games, nodes, at, used, card, 1.0)
        lay(games[used], card, book)
        cards, used = cards & ~cards_of_rank(rank_of(card)), used + 1
    return used


@kernel
def _appeal(game: Record, rank: int, book: Record, tables: Record) -> float:
    """What a card scores for the opponent now, and the margin that the pile then promises it."""
    top, second = top_two(onto(game.pile, rank))
    count, held = game.count + pips(rank), size(game.hand[ME])
    later = (
        tables.by_pile[count, top, second, held, 0] - tables.by_pile[count, top, second, held, 1]
    )
    return float(lay_points(game.pile, game.count, rank, book) + later)


@kernel
def _their_cards(
    games: Array, nodes: Array, at: int, used: int, book: Record, tables: Record, ranks: Array
) -> int:
    """They lay the rank that they like best of those they hold, or say go if they hold none."""
    game, total, wanted = games[at], 0.0, 0
    held, laid = cards_held(game, OPPONENT), part_of(game.kept[OPPONENT])
    for rank in range(13):
        usual = tables.holds[other(game.dealer), laid, rank]
        ranks[rank].odds = of_rank(game.hand[OPPONENT], rank) * usual * ranks[rank].belief
        total += ranks[rank].odds
        if playable(game, OPPONENT) & cards_of_rank(rank):
            ranks[rank].appeal = _appeal(game, rank, book, tables)
            wanted |= 1 << rank
    rest, none_yet = total, 1.0  # the chance that they hold no rank that they like better
    while wanted:
        rank, others = lowest(wanted), without_lowest(wanted)
        while others:
            better = ranks[lowest(others)].appeal > ranks[rank].appeal
            rank, others = lowest(others) if better else rank, without_lowest(others)
        wanted, rest = wanted ^ 1 << rank, rest - ranks[rank].odds
        nor_this = (max(rest, 0) / total) ** held
        card = lowest(game.hand[OPPONENT] & cards_of_rank(rank))
        _branch(games, nodes, at, used, card, none_yet - nor_this)
        child = games[used]
        child.kept[OPPONENT] |= 1 << card
        if held == 1:
            child.hand[OPPONENT] = 1 << card
        lay(child, card, book)
        none_yet, used = nor_this, used + 1
    if none_yet > _NEGLIGIBLE:
        _branch(games, nodes, at, used, NO_CARD, none_yet)
        games[used].hand[OPPONENT] &= ~fitting(game.count)
        if not playable(game, ME):  # if we can lay on, it is a leaf, which the tables value
            pass_the_turn(games[used], game.laid_by[game.laid - 1])
        used += 1
    return used


@kernel
def best_card(games: Array, nodes: Array, book: Record, tables: Record, means: Array) -> int:
    """For the view in `games[0]`. `means` is `mean_points_by_part`."""
    root, ranks, missed = games[0], np.empty(13, _RANK), np.zeros(13, np.float32)
    note_points_missed(root, book, missed)
    for rank in range(13):
        ranks[rank]["belief"] = 1 / (1 + _DOUBT * missed[rank])
    hand = hand_points(root.kept[ME], root.starter, False, book)
    crib = means[part_of(root.thrown[ME]), rank_of(root.starter)] - tables.usual_crib
    root.hand[OPPONENT] = unseen(root) & ~ruled_out(root) if cards_held(root, OPPONENT) else 0
    racing = min(root.need[ME], root.need[OPPONENT]) <= _RACE
    least_reach = _WORTH_A_LOOK / _FURTHER if racing else _WORTH_A_LOOK

    nodes[0].reach = 1
    used = _our_cards(games, nodes, 0, 1, book)
    choices = range(1, used)
    at = 1 if len(choices) > 1 else used  # a forced card needs no search
    while at < used:
        game = games[at]
        stuck = game.turn == NOBODY or not playable(game, game.turn) or used > MAX_NODES - _ROOM
        if stuck or (game.turn == OPPONENT and nodes[at].reach < least_reach):
            nodes[at].value = _estimate(game, hand, crib, tables)
        elif game.turn == ME:
            used = _our_cards(games, nodes, at, used, book)
        else:
            used = _their_cards(games, nodes, at, used, book, tables, ranks)
        at += 1

    for at in range(used - 1, len(choices), -1):  # children come after their parents
        node, parent = nodes[at], nodes[nodes[at].parent]
        if games[node.parent].turn == ME:
            parent.value = max(parent.value, node.value)
        else:
            parent.value += node.chance * node.value
    best = 1
    for at in choices:
        if has_won(games[at], ME):
            return int(nodes[at].card)
        best = at if nodes[at].value > nodes[best].value else best
    return int(nodes[best].card)
