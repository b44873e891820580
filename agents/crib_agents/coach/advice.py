"""Hints: the champion's opinion of every choice, with reasons, from what the player can see."""

from typing import NamedTuple

import numpy as np

from crib_agents.coach.chances import win_chances
from crib_agents.coach.discard_reasons import discards as discard_facts
from crib_agents.coach.pegging_reasons import pegging_reasons, points_for
from crib_agents.coach.positions import Position, described
from crib_env.cards import Card, action_cards
from crib_env.engine.jit import Array
from crib_env.errors import CribError, true_or_false
from crib_env.notation import Cards, card_words
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.view import View


class Advice(NamedTuple):
    """One choice. The costs and the chance are the champion's estimates, and the rest is exact."""

    action: int
    cards: tuple[Card, ...]
    cost: float  # against the best choice, in points
    win_cost: float  # the same, in chance of winning
    mean_hand: float | None  # of a discard, over the 46 starters
    mean_crib: float | None  # of a discard, if the opponent throws at random
    points: int | None  # that a card scores now, the go aside
    win_chance: float  # of the game, after this choice, if both sides then play like the champion
    reasons: tuple[str, ...]  # facts for and against it, the weightiest first
    with_suits: bool  # false if cards were given without, so that flushes and nobs are left out


def hint(
    hand: Cards | View,
    *,
    dealer: bool | None = None,
    scores: tuple[int, int] | None = None,
    played: Cards = (),
    mine: Cards | None = None,
    starter: Cards | None = None,
    discards: Cards = (),
    rules: RulesLike | None = None,
) -> list[Advice]:
    """Every discard of six cards, or every legal card of fewer, best first. Or give a `View` alone.

    `scores` are yours and the opponent's. `played` is every card laid in this deal, in order.
    `dealer`, and which of those are `mine`, are worked out from the play where they can be; six
    cards are the dealer's unless you say otherwise. Suits may be left out, as in `A-2-7-9-J-Q`.
    """
    if not isinstance(hand, View):
        dealer = None if dealer is None else true_or_false("dealer", dealer)
        rules = Rules() if rules is None else as_rules(rules)
        require_coached(rules, "a hint")
        position = described(hand, played, mine, dealer, starter, discards, scores, rules)
        return _ask_champion(position)
    beside = dealer, scores, mine, starter
    if card_words(played) or card_words(discards) or any(each is not None for each in beside):
        raise CribError("a View holds the whole position, so give nothing beside it.")
    if rules is not None and as_rules(rules) != hand.rules:
        raise CribError(f"that View is of a game under {hand.rules}.")
    require_coached(hand.rules, "a hint")
    if not hand.to_move:
        raise CribError("it is not that seat's turn.")
    return _ask_champion(Position.of(hand))


def require_coached(rules: Rules, wanted: str) -> None:
    rules.require_full_game(wanted)
    rules.require_two_players(wanted)


def _ask_champion(position: Position) -> list[Advice]:
    records = np.concatenate([view.records for view in position.views])
    chances, worth = win_chances(records, position.view.rules)
    return advise(position, chances.mean(axis=0), float(worth.mean()))


def advise(position: Position, chances: Array, worth: float) -> list[Advice]:
    """Best first, from each action's chance of winning, (67,), and what a point is worth."""
    view, legal = position.view, position.view.legal_actions()
    facts: list[tuple[float | None, float | None, int | None, list[str]]]
    if view.discarding:
        facts = [(hand, crib, None, why) for hand, crib, why in discard_facts(position)]
    else:
        facts = [
            (None, None, points_for(position, card), list(pegging_reasons(position, card)))
            for card in legal
        ]
    advice = []
    for action, (hand, crib, points, why) in zip(legal, facts, strict=True):
        lost = float(chances.max() - chances[action])
        advice.append(
            Advice(
                action=action,
                cards=action_cards(view.hand, action),
                cost=lost / worth,
                win_cost=lost,
                mean_hand=hand,
                mean_crib=crib,
                points=points,
                win_chance=float(chances[action]),
                reasons=tuple(why),
                with_suits=position.with_suits,
            )
        )
    return sorted(advice, key=lambda each: (each.cost, -(each.points or each.mean_hand or 0)))
