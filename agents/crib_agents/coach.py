"""The teacher: the champion's opinion of every choice, from only what the player could see."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from crib_agents.loading import load
from crib_agents.neural import ValueAgent, point_worth
from crib_env.cards import FIRST_DISCARD, Card, Cards, action_cards, cards_in, parse_cards
from crib_env.errors import BadCard, CribError, whole_number
from crib_env.game import FORFEIT, Game
from crib_env.observation import FEATURE_UNIT, LAYOUT, Observer
from crib_env.records import read_record
from crib_env.rules import MAX_TARGET, Rules, RulesLike
from crib_env.search import determinize
from crib_env.seat import View

_GUESSES = 64  # at a starter or discards that were not given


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


def _advise(coach: ValueAgent, views: list[View]) -> list[Advice]:
    """Best first. The views are guesses at one position, and are averaged."""
    first, records = views[0], np.concatenate([view.records for view in views])
    legal = first.legal_actions()
    values = coach.view_values(records)[:, legal]
    chances = (values * point_worth(records, first.rules.name)[:, None]).mean(axis=0)
    costs = (chances.max() - chances) / point_worth(records, first.rules.name).mean()
    features = Observer(first.rules.name, True).observe(first.records)[0][0] * FEATURE_UNIT
    hands, cribs, points = (
        features[LAYOUT[name]].tolist() for name in ("mean_hand", "mean_crib", "card_points")
    )
    advice = []
    for action, cost, chance in zip(legal, costs.tolist(), chances.tolist(), strict=True):
        split, known = (
            action - FIRST_DISCARD,
            (action, action_cards(first.hand, action), cost, float(chances.max()) - chance),
        )
        if split >= 0:
            advice.append(Advice(*known, hands[split], abs(cribs[split]), None))
        else:
            advice.append(Advice(*known, None, None, round(points[action])))
    return sorted(advice, key=lambda each: each.cost)


def _could_happen(view: View) -> bool:
    """Whether the cards were laid in turn, found by dealing them and playing them again."""
    dealt = determinize(view, 0).records[0]
    hands = [
        cards_in(kept | thrown) for kept, thrown in zip(dealt["kept"], dealt["thrown"], strict=True)
    ]
    game = Game(
        0,
        int(dealt["dealer"]),
        deals=[(*hands, int(dealt["starter"]))],
        rules=Rules(target=MAX_TARGET),
    )
    try:
        for seat in 1 - game.dealer, game.dealer:
            game.discard(cards_in(dealt["thrown"][seat]))
        for card in view.played:
            game.play(card)
    except CribError:
        return False
    return game.turn == 0


def _pegging_views(
    hand: tuple[Card, ...],
    played: Cards,
    mine: Cards | None,
    dealer: bool | None,
    known: dict[str, Any],
) -> list[View]:
    """Works out who laid what, and guesses at the starter and the discards if they are missing."""
    laid, thrown = parse_cards(played), parse_cards(known["discards"])
    cut = () if known["starter"] is None else parse_cards(known["starter"], 1)
    seen = parse_cards([*hand, *laid, *thrown, *cut])
    if not 1 <= len(hand) <= 4 or len(laid) > 7 or len(thrown) not in (0, 2):
        raise BadCard("give six cards; or up to four, with at most seven played and two discards.")
    rng, pack = np.random.default_rng(0), [card for card in range(52) if card not in seen]
    draws = [rng.permutation(pack)[:3].tolist() for _ in range(1 if thrown and cut else _GUESSES)]
    guesses: list[dict[str, Any]] = [
        known | {"discards": thrown or three[:2], "starter": cut or three[2]} for three in draws
    ]
    View.of(
        hand + tuple(pack[: 6 - len(hand)]),
        dealer=True,
        scores=known["scores"],
        rules=known["rules"],
    )

    def readings() -> Iterator[dict[str, Any]]:
        for own in (
            [parse_cards(mine, among=laid)] if mine else itertools.combinations(laid, 4 - len(hand))
        ):
            for deals in [True, False] if dealer is None else [dealer]:
                reading: dict[str, Any] = {
                    "hand": hand,
                    "played": laid,
                    "mine": [card in own for card in laid],
                    "dealer": deals,
                }
                with contextlib.suppress(CribError):
                    if _could_happen(View.of(**reading, **guesses[0])):
                        yield reading

    found = list(readings())
    if not found:
        raise CribError(
            f"no deal leads to your turn with {len(hand)} cards in hand and {len(laid)} played. "
            "Give every card laid in this deal, in order, your own included. The pone leads."
        )
    if len(found) > 1:
        raise CribError("those cards could have been laid in several ways. Say which were yours.")
    return [View.of(**found[0], **guess) for guess in guesses]


def hint(
    hand: Cards | View,
    *,
    dealer: bool | None = None,
    scores: tuple[int, int] = (0, 0),
    played: Cards = (),
    mine: Cards | None = None,
    starter: Cards | None = None,
    discards: Cards = (),
    rules: RulesLike = "standard",
) -> list[Advice]:
    """Every discard of six cards, or every legal card of fewer, best first. Or give a `View`.

    `scores` are yours and the opponent's. `played` is every card laid in this deal, in order.
    `dealer`, and which of those are `mine`, are worked out from the play where they can be; six
    cards are the dealer's unless you say otherwise.
    """
    if isinstance(hand, View):
        if not hand.to_move:
            raise CribError("it is not that seat's turn.")
        views = [hand]
    elif len(cards := parse_cards(hand)) == 6:
        if parse_cards(played) or parse_cards(discards) or starter is not None:
            raise CribError("with six cards in hand, nothing is yet discarded, cut or played.")
        views = [View.of(cards, dealer=dealer is not False, scores=scores, rules=rules)]
    else:
        known = {"scores": scores, "starter": starter, "discards": discards, "rules": rules}
        views = _pegging_views(cards, played, mine, dealer, known)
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
