"""Cards and actions as plain ints."""

import itertools
from collections.abc import Iterable, Sequence

type Card = int  # 4 * rank + suit
type CardSet = int  # bit `card` is set for each card in it

RANKS = "A23456789TJQK"
SUITS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
JACK, KING = RANKS.index("J"), RANKS.index("K")

DECK: CardSet = (1 << 52) - 1
CLUBS: CardSet = DECK // 15  # shifted left by a suit, that suit's cards
ACES: CardSet = 15  # shifted left by 4 * rank, that rank's cards

FIRST_DISCARD = 52  # actions below this move the one card with that id
SPLITS = tuple(itertools.combinations(range(6), 2))  # the places that each discard action throws
ACTIONS = FIRST_DISCARD + len(SPLITS)


def card_names(cards: Iterable[Card]) -> str:
    """Cards as text, such as "5H JS"."""
    return " ".join(NAMES[card] for card in cards)


def card_set(cards: Iterable[Card]) -> CardSet:
    return sum(1 << card for card in cards)


def cards_in(cards: CardSet) -> tuple[Card, ...]:
    found = []
    cards = int(cards)
    while cards:
        found.append((cards & -cards).bit_length() - 1)
        cards &= cards - 1
    return tuple(found)


def discard_action(hand: Sequence[Card], thrown: Iterable[Card]) -> int:
    """The action that throws two cards from a sorted hand of six, or one card from five."""
    places = tuple(sorted(hand.index(card) for card in thrown))
    return hand[places[0]] if len(places) == 1 else FIRST_DISCARD + SPLITS.index(places)


def action_cards(hand: Sequence[Card], action: int) -> tuple[Card, ...]:
    """The card that an action moves, or the two that it throws from a sorted hand of six."""
    if action < FIRST_DISCARD:
        return (action,)
    return tuple(hand[place] for place in SPLITS[action - FIRST_DISCARD])
