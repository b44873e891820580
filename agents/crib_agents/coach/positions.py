"""Pegging positions as people describe them, leaving out what can be worked out or guessed."""

import contextlib
import functools
import itertools

import numpy as np

from crib_env.cards import Card, cards_in
from crib_env.errors import BadCard, CribError
from crib_env.game import Game
from crib_env.notation import Cards, parse_cards
from crib_env.rules import MAX_TARGET, Rules
from crib_env.search import determinize
from crib_env.view import View, needs_at

_GUESSES = 64  # at a starter or discards that were not given


def _was_played_in_turn(view: View) -> bool:
    """Found by dealing the cards and laying them again."""
    dealt = determinize(view, 0).records[0]
    first, second = map(cards_in, dealt["kept"] | dealt["thrown"])
    deal = first, second, int(dealt["starter"])
    game = Game(0, int(dealt["dealer"]), deals=[deal], rules=Rules(target=MAX_TARGET))
    for seat in 1 - game.dealer, game.dealer:
        game.discard(cards_in(dealt["thrown"][seat]))
    for card in view.played:
        if card not in game.legal_actions():
            return False
        game.step(card)
    return game.turn == 0


def pegging_views(
    hand: tuple[Card, ...],
    played: Cards,
    mine: Cards | None,
    dealer: bool | None,
    starter: Cards | None,
    discards: Cards,
    scores: tuple[int, int],
    rules: Rules,
) -> list[View]:
    """One view, or several that guess at the starter and the discards."""
    laid, thrown = parse_cards(played), parse_cards(discards)
    cut = () if starter is None else parse_cards(starter, 1)
    seen = parse_cards([*hand, *laid, *thrown, *cut])
    if not 1 <= len(hand) <= 4 or len(laid) > 7 or len(thrown) not in (0, 2):
        raise BadCard("give six cards; or up to four, with at most seven played and two discards.")
    needs_at(scores, rules)
    pack = [card for card in range(52) if card not in seen]
    position = functools.partial(View.of, hand, played=laid, scores=scores, rules=rules)

    def guess(own: tuple[Card, ...], deals: bool, number: int) -> View:
        spare = np.random.default_rng(number).permutation(pack).tolist()
        flags = [card in own for card in laid]
        return position(
            mine=flags, dealer=deals, discards=thrown or spare[:2], starter=cut or spare[2]
        )

    owners = list(itertools.combinations(laid, 4 - len(hand)))
    if mine is not None:
        owners = [parse_cards(mine, among=laid)]
        if not set(owners[0]) <= set(laid):
            raise BadCard("every card that you say was yours must be among those played.")
    readings = []
    for own, deals in itertools.product(owners, [True, False] if dealer is None else [dealer]):
        with contextlib.suppress(CribError):
            if _was_played_in_turn(guess(own, deals, 0)):
                readings.append((own, deals))
    if not readings:
        raise CribError(
            f"no deal leads to your turn with {len(hand)} cards in hand and {len(laid)} played. "
            "Give every card laid in this deal, in order, your own included. The pone leads."
        )
    if len(readings) > 1:
        raise CribError("those cards could have been laid in several ways. Say which were yours.")
    return [guess(*readings[0], number) for number in range(1 if thrown and cut else _GUESSES)]
