"""How an agent splits every choice of six ranks, and so which hands it is likely to hold."""

import numpy as np

from crib_env.agent import Agent
from crib_env.cards import CardSet
from crib_env.engine.arrays import new_games
from crib_env.engine.bits import (
    cards_of_rank,
    derive,
    draw,
    in_lowest_suits,
    lowest,
    rank_of,
    without_lowest,
)
from crib_env.engine.hidden import ME, OPPONENT, ruled_out, unseen, views_of
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import of_rank
from crib_env.engine.play import cards_moved
from crib_env.engine.scoring import rank_choices
from crib_env.memory import DealMemory

# Needs are sorted into bands by these limits, and the agent is asked at one need in each.
_BAND_LIMITS, _BAND_NEEDS = np.array([9, 24]), np.array([5, 16, 60])
SPLIT = np.dtype([("kept", np.int64), ("six", np.int64)])


@kernel
def _with_ranks_of(cards: CardSet, pack: CardSet, key: int) -> CardSet:
    """Cards of the same ranks, in random suits, from a pack that has enough of each."""
    drawn = 0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        drawn |= draw(derive(key, card), pack & ~drawn & cards_of_rank(rank_of(card)), 1)
    return drawn


@kernel
def _deal_sixes(ranks: Array, key: int, games: Array) -> None:
    for row in range(len(games)):
        six = 0
        for place, rank in enumerate(ranks[row]):
            six |= draw(derive(derive(key, row), place), cards_of_rank(rank) & ~six, 1)
        games[row].hand[ME], games[row].turn = six, ME


@kernel
def _splits_made(views: Array, actions: Array) -> Array:
    splits = np.empty(len(views), SPLIT)
    for row in range(len(views)):
        six = views[row].hand[ME]
        splits[row].kept = in_lowest_suits(six ^ cards_moved(views[row], actions[row]))
        splits[row].six = in_lowest_suits(six)
    return splits


def discard_habits(agent: Agent, rng: np.random.Generator) -> Array:
    """Its `SPLIT` of each six, in order of the keep: by the dealer, our band of need, and its own.

    The dealer is ME or OPPONENT, as its opponent sees that. Suits are forgotten.
    """
    ranks = rank_choices(6)
    ranks = ranks[(ranks[:, :2] != ranks[:, 4:]).all(axis=1)]  # no rank has five cards
    needs, each = _BAND_NEEDS.clip(max=agent.rules.target), np.arange(len(ranks))
    habits = np.empty((2, len(needs), len(needs), len(ranks)), SPLIT)
    for dealer, ours, its in np.ndindex(habits.shape[:-1]):
        games = new_games(each, np.full(len(each), 1 - dealer), (needs[its], needs[ours]))
        _deal_sixes(ranks, int(rng.integers(2**63)), games)
        views = views_of(games, each)
        splits = _splits_made(views, DealMemory(agent, len(each)).actions(views, each, rng))
        habits[dealer, ours, its] = splits[splits["kept"].argsort(kind="stable")]
    return habits


@kernel
def splits_at(habits: Array, dealer: int, our_need: int, their_need: int) -> Array:
    ours, theirs = (our_need > _BAND_LIMITS).sum(), (their_need > _BAND_LIMITS).sum()
    return habits[dealer, ours, theirs]  # type: ignore[no-any-return]


@kernel
def note_likelihoods(view: Record, splits: Array, likelihoods: Array) -> None:
    """How likely each split is to be the opponent's, by the cards that it could have been dealt.

    That is the ways to draw the rest in order, over the ways to reorder cards of one rank.
    """
    shown, pack, barred = in_lowest_suits(view.kept[OPPONENT]), unseen(view), ruled_out(view)
    for place in range(len(splits)):
        kept, hidden = splits[place].kept, splits[place].six & ~shown
        ways = 1.0 if shown & ~kept == 0 and kept & ~shown & barred == 0 else 0.0
        while ways and hidden:
            rank = rank_of(lowest(hidden))
            earlier = lowest(hidden) - 4 * rank  # cards of its rank, shown or already drawn
            ways *= (of_rank(pack, rank) - earlier + of_rank(shown, rank)) / (earlier + 1)
            hidden = without_lowest(hidden)
        likelihoods[place] = ways


@kernel
def cards_of(split: Record, view: Record, key: int) -> tuple[CardSet, CardSet]:
    """A keep and a throw with a likely split's ranks, which include the cards shown."""
    shown, pack = view.kept[OPPONENT], unseen(view)
    held = _with_ranks_of(split.kept & ~in_lowest_suits(shown), pack, key)
    return shown | held, _with_ranks_of(split.six & ~split.kept, pack ^ held, key)
