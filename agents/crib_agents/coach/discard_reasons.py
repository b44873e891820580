"""What can be said for and against a discard. Every number comes from the scoring core."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crib_agents.coach.positions import Position
from crib_env.cards import SPLITS, Card, action_cards, card_set, cards_in
from crib_env.counting import NUMBERS, Count, listed, score_hands, score_keep, score_play
from crib_env.engine.bits import rank_of
from crib_env.engine.jit import Array
from crib_env.engine.odds import crib_suit_mean, split_crib_table, split_means
from crib_env.engine.scoring import pips, ranks_index, rulebook

_FAR_APART = 3  # ranks: no one card joins them in a run
_PEGGING_DECIDES = 5  # points from home, within which a game is often won before the show


class Discard(NamedTuple):
    mean_hand: float
    mean_crib: float
    reasons: list[str]


def discards(position: Position) -> list[Discard]:
    """The facts about each discard, in the order of the actions."""
    view, book = position.view, rulebook(position.view.rules.name)[0]
    throws = [action_cards(view.hand, action) for action in view.legal_actions()]
    keeps = [tuple(card for card in view.hand if card not in throw) for throw in throws]
    counts = np.array([_with_each_starter(position, keep) for keep in keeps])  # (15, 46)
    hands, cribs = np.empty((2, len(SPLITS)))
    split_means(card_set(view.hand), book, split_crib_table(view.rules.name), hands, cribs)
    if not position.with_suits:
        cribs -= [crib_suit_mean(card_set(throw), position.unseen, book) for throw in throws]
    in_reach = position.needs[0] <= counts.max()
    return [
        Discard(own.mean().item(), crib, list(_reasons(position, keep, throw, own, in_reach)))
        for keep, throw, own, crib in zip(keeps, throws, counts, cribs.tolist(), strict=True)
    ]


def _with_each_starter(position: Position, keep: tuple[Card, ...]) -> Array:
    starters, rules = np.array(cards_in(position.unseen)), position.view.rules
    if position.with_suits:
        return score_hands(np.tile(keep, (len(starters), 1)), starters, rules=rules)
    by_rank: Array = rulebook(rules.name)["show"][0, ranks_index(card_set(keep))]
    return by_rank.take(rank_of(starters))


def _reasons(
    position: Position,
    keep: tuple[Card, ...],
    throw: tuple[Card, ...],
    counts: Array,
    in_reach: bool,
) -> Iterator[str]:
    """The weightiest first. `counts` is the keep's score with each starter."""
    view, (need, their_need) = position.view, position.needs
    if in_reach:
        yield f"you need {need}, and count {'second' if view.dealer else 'first'}"
        enough = int((counts >= need).sum())
        if enough == len(counts) and not view.dealer:
            yield f"certain to count out, unless they peg {their_need} first"
        else:
            yield f"counts {need} or more with {_starters(enough, len(counts))}"
    held = score_keep(keep, view.rules)
    held = held if position.with_suits else held.without_suits()
    yield f"keeps {_holding(held)}" + (f": at least {counts.min()}" if counts.min() else "")
    if gift := _gift(throw):
        yield f"gives {'your' if view.dealer else 'their'} crib {gift}"
    low = sum(pips(rank_of(card)) < 5 for card in keep)
    if low > 1 and min(need, their_need) <= _PEGGING_DECIDES:
        yield f"has {NUMBERS[low]} cards under five for pegging"
    yield f"improves with {_starters(int((counts > held.points).sum()), len(counts))}"


def _starters(some: int, every: int) -> str:
    return (
        "any starter" if some == every else f"{some} of {every} starters" if some else "no starter"
    )


def _holding(held: Count) -> str:
    """Such as "two fifteens and a double run"."""
    names = Counter(item.name for item in held.items)
    if names["a run of three"] == 2:
        names -= Counter({"a run of three": 2, "a pair": 1})
        names["a double run"] = 1
    several = {"fifteen": "fifteens", "a pair": "pairs"}
    parts = [
        f"{NUMBERS[times]} {several[name]}" if times > 1 else name.replace("fifteen", "a fifteen")
        for name, times in names.items()
    ]
    return listed(parts) or "no points yet"


def _gift(throw: tuple[Card, ...]) -> str:
    """What two cards bring to a crib, in the terms by which players judge that."""
    low, high = sorted(map(rank_of, throw))
    kinds = [item.kind for item in score_play(throw).items]
    fives = [pips(low), pips(high)].count(5)
    if "pair" in kinds:
        return "a pair of fives" if fives else "a pair"
    if "fifteen" in kinds:
        return "a fifteen"
    if fives:
        return "a five"
    if pips(low) + pips(high) == 5:
        return "cards that add up to five"
    if high - low == 1:
        return "touching cards"
    return "cards far apart" if high - low >= _FAR_APART else ""
