"""Positions as people describe them, leaving out what can be worked out or guessed."""

import contextlib
import functools
import itertools
from typing import NamedTuple

import numpy as np

from crib_env.cards import DECK, Card, CardSet, card_set, cards_in
from crib_env.engine.hidden import unseen
from crib_env.errors import BadCard, CribError
from crib_env.notation import Cards, card_words, parse_cards, parse_groups
from crib_env.opening import as_scores
from crib_env.rules import Rules
from crib_env.view import View

_GUESSES = 64  # at a starter or discards that were not given


class Position(NamedTuple):
    views: list[View]  # several, if they guess at the starter or the discards
    unseen: CardSet  # by the player, so with any guessed cards
    starter: Card | None  # if it is known
    with_suits: bool = True  # if not, the suits are made up, and flushes and nobs are left out

    @classmethod
    def of(cls, view: View) -> Position:
        return cls([view], unseen(view.records[0]), view.starter)

    @property
    def view(self) -> View:
        """For all that the guesses agree on."""
        return self.views[0]

    @property
    def needs(self) -> tuple[int, int]:
        """The points that the player and the opponent have yet to score."""
        own, theirs = (self.view.rules.target - score for score in self.view.scores)
        return own, theirs


def described(
    hand: Cards,
    played: Cards,
    mine: Cards | None,
    dealer: bool | None,
    starter: Cards | None,
    discards: Cards,
    scores: tuple[int, int] | None,
    rules: Rules,
) -> Position:
    """From the arguments of `hint`."""
    groups, with_suits = parse_groups(() if starter is None else starter, hand, played, discards)
    cut, held, laid, thrown = groups
    pack = DECK ^ card_set([*cut, *held, *laid, *thrown])
    view_of = functools.partial(View.of, held, played=laid, scores=scores, rules=rules)
    as_scores(scores, rules)  # so that a bad score is not taken for a bad reading below
    if len(held) == rules.dealt:
        if cut or laid or thrown or (mine is not None and card_words(mine)):
            raise CribError("with six cards in hand, nothing is yet discarded, cut or played.")
        return Position([view_of(dealer=dealer is not False)], pack, None, with_suits)
    if not 1 <= len(held) <= rules.kept or len(laid) > 7 or len(thrown) not in (0, rules.thrown):
        raise BadCard("give six cards; or up to four, with at most seven played and two discards.")
    if len(cut) > 1:
        raise BadCard(f"there is one starter, not {len(cut)}.")

    def guess(own: tuple[Card, ...], deals: bool, number: int) -> View:
        spare = np.random.default_rng(number).permutation(cards_in(pack)).tolist()
        flags = [card in own for card in laid]
        return view_of(
            mine=flags, dealer=deals, discards=thrown or spare[:2], starter=cut or spare[2]
        )

    readings = []
    for own in _ways_to_own(laid, rules.kept - len(held), mine):
        for deals in [True, False] if dealer is None else [dealer]:
            with contextlib.suppress(CribError):
                guess(own, deals, 0)
                readings.append((own, deals))
    if not readings:
        raise CribError(
            f"no deal leads to your turn with {len(held)} cards in hand and {len(laid)} played. "
            "Give every card laid in this deal, in order, your own included. The pone leads."
        )
    if len(readings) > 1:
        raise CribError("those cards could have been laid in several ways. Say which were yours.")
    views = [guess(*readings[0], number) for number in range(1 if thrown and cut else _GUESSES)]
    return Position(views, pack, cut[0] if cut else None, with_suits)


def _ways_to_own(laid: tuple[Card, ...], count: int, mine: Cards | None) -> list[tuple[Card, ...]]:
    """Each choice of so many of the cards laid that fits `mine`, in which ranks may be bare."""
    ways = list(itertools.combinations(laid, count))
    if mine is None:
        return ways
    if not set(parse_cards(mine, among=laid, any_suit=True)) <= set(laid):
        raise BadCard("every card that you say was yours must be among those played.")
    fitting = []
    for own in ways:
        with contextlib.suppress(BadCard):
            if set(parse_cards(mine, among=own, any_suit=True)) == set(own):
                fitting.append(own)
    return fitting
