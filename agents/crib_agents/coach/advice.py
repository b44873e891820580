"""The teacher: the champion's opinion of every choice, from only what the player could see."""

import os
from typing import NamedTuple

import numpy as np

from crib_agents.coach.positions import pegging_views
from crib_agents.loading import load
from crib_agents.neural.value_agent import ValueAgent, point_worth
from crib_env.cards import FIRST_DISCARD, Card, action_cards
from crib_env.engine.arrays import step_all, waiting_for
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array
from crib_env.errors import CribError, whole_number
from crib_env.game import FORFEIT, Game
from crib_env.notation import Cards, card_words, parse_cards
from crib_env.observation import FEATURE_FIELDS, FEATURE_UNIT, LAYOUT, Observer
from crib_env.records import read_record
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.search import determinize_batch
from crib_env.view import View

_PLAYOUTS = 400


class Advice(NamedTuple):
    action: int
    cards: tuple[Card, ...]
    cost: float  # against the best choice, in points
    win_cost: float  # the same, in chance of winning
    mean_hand: float | None  # of a discard, over the 46 starters
    mean_crib: float | None  # of a discard, if the opponent throws at random
    points: int | None  # that a card scores now, the go aside


class Mistake(NamedTuple):
    move: int  # counted from 1
    view: View
    chosen: Advice
    better: Advice


def _coach(rules: Rules) -> ValueAgent:
    champion = load("champion", rules)
    assert isinstance(champion, ValueAgent)
    return champion


def _chances_by_playing_on(coach: ValueAgent, view: View) -> Array:
    """Each legal card's chance of winning, over sampled hands."""
    legal = view.legal_actions()
    worlds = determinize_batch(view, _PLAYOUTS, seed=0).copy(len(legal))
    worlds.step(legal * _PLAYOUTS)
    while len(rows := waiting_for(worlds.records)):
        actions = coach.choose(views_of(worlds.records, rows), coach.rng)
        step_all(worlds.records, rows, actions, coach.books)
    chances: Array = (worlds.records["need"][:, view.seat] == 0).reshape(_PLAYOUTS, -1).mean(axis=0)
    return chances


def _advise(coach: ValueAgent, views: list[View]) -> list[Advice]:
    """Best first. The views are guesses at one position, and are averaged."""
    first, records = views[0], np.concatenate([view.records for view in views])
    seen = Observer(first.rules.name, True).observe(first.records)[0][0] * FEATURE_UNIT
    hands, cribs, points = (seen[LAYOUT[field.name]].tolist() for field in FEATURE_FIELDS)
    legal, worth = first.legal_actions(), point_worth(records, first.rules.name)
    if first.scores[0] + max(points) >= first.rules.target:  # the network has no view on these
        chances = _chances_by_playing_on(coach, first)
    else:
        chances = (coach.view_values(records)[:, legal] * worth[:, None]).mean(axis=0)
    advice = []
    for action, lost in zip(legal, (chances.max() - chances).tolist(), strict=True):
        known = action, action_cards(first.hand, action), lost / float(worth.mean()), min(lost, 1)
        if (split := action - FIRST_DISCARD) >= 0:
            advice.append(Advice(*known, hands[split], abs(cribs[split]), None))
        else:
            advice.append(Advice(*known, None, None, round(points[action])))
    return sorted(advice, key=lambda each: (each.cost, -(each.points or 0)))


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
    """Every discard of six cards, or every legal card of fewer, best first. Or give a `View`.

    `scores` are yours and the opponent's. `played` is every card laid in this deal, in order.
    `dealer`, and which of those are `mine`, are worked out from the play where they can be; six
    cards are the dealer's unless you say otherwise.
    """
    if not isinstance(dealer, bool | np.bool_ | None):
        raise CribError(f"dealer must be True or False, not {dealer!r}.")
    pegging = any(
        card_words(each) for each in (played, discards, starter, mine) if each is not None
    )
    if isinstance(hand, View):
        if pegging or dealer is not None or scores is not None:
            raise CribError("a View holds the whole position, so give nothing beside it.")
        if rules is not None and as_rules(rules) != hand.rules:
            raise CribError(f"that View is of a game under {hand.rules}.")
        if not hand.to_move:
            raise CribError("it is not that seat's turn.")
        return _advise(_coach(hand.rules), [hand])
    scores, rules = (0, 0) if scores is None else scores, as_rules(rules or "standard")
    if len(cards := parse_cards(hand)) == 6:
        if pegging:
            raise CribError("with six cards in hand, nothing is yet discarded, cut or played.")
        views = [View.of(cards, dealer=dealer in (None, True), scores=scores, rules=rules)]
    else:
        views = pegging_views(cards, played, mine, dealer, starter, discards, scores, rules)
    return _advise(_coach(views[0].rules), views)


def review(game: Game | str | os.PathLike[str], seat: int | None = None) -> list[Mistake]:
    """The decisions that the champion would have made otherwise, costliest first.

    Takes a `Game`, or a record file for its first game. By default both seats are judged.
    """
    game = game if isinstance(game, Game) else read_record(game).game
    seats = (0, 1) if seat is None else (whole_number("seat", seat, 0, 1),)
    coach, mistakes = _coach(game.rules), []
    for move, (position, action) in enumerate(game.replay(), 1):
        if position.turn is not None and position.turn in seats and action != FORFEIT:
            view = position.view(position.turn)
            advice = _advise(coach, [view])
            chosen = next(each for each in advice if each.action == action)
            if chosen.cost > 0.005:
                mistakes.append(Mistake(move, view, chosen, advice[0]))
    return sorted(mistakes, key=lambda mistake: -mistake.chosen.win_cost)
