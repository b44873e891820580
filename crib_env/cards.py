"""Cards and actions as plain ints, and the one parser for cards as people type them."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from crib_env.errors import BadCard

Card: TypeAlias = int  # 4 * rank + suit
CardSet: TypeAlias = int  # bit `card` is set for each card in it
Cards: TypeAlias = str | int | Iterable[str | int]  # whatever `parse_cards` takes

RANKS = "A23456789TJQK"
SUITS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
JACK = RANKS.index("J")

DECK: CardSet = (1 << 52) - 1
CLUBS: CardSet = DECK // 15  # shifted left by a suit, that suit's cards
ACES: CardSet = 15  # shifted left by 4 * rank, that rank's cards

FIRST_DISCARD = 52  # actions below this lay the card with that id
SPLITS = tuple(itertools.combinations(range(6), 2))  # the places that each discard action throws
ACTIONS = FIRST_DISCARD + len(SPLITS)

MAX_TEXT = 1000
_IDS = {name: card for card, name in enumerate(NAMES)}
_SPELLINGS = str.maketrans("♣♦♥♠♧♢♡♤❤", "CDHSCDHSH", "\ufe0e\ufe0f\ufeff\u200b")
_SEPARATORS = re.compile(r"""[\s,;.\-\u2010-\u2015'"\u2018-\u201d\[\]()]+""")
_RANK, _SUIT = f"[{RANKS}]", f"[{SUITS}]"
_CARD = re.compile(f"{_RANK}{_SUIT}|{_SUIT}{_RANK}")
_HALVES_APART = re.compile(f"(?<![^ ])({_RANK} {_SUIT}|{_SUIT} {_RANK})(?![^ ])")
_FORM = "Give a rank (A, 2-10, J, Q, K) and a suit (C, D, H, S), such as 5H or 10S."


def card_names(cards: Iterable[Card]) -> str:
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
    """The action that throws two cards from a sorted hand of six."""
    first, second = sorted(hand.index(card) for card in thrown)
    return FIRST_DISCARD + SPLITS.index((first, second))


def action_cards(hand: Sequence[Card], action: int) -> tuple[Card, ...]:
    """The card that an action lays, or the two that it throws from a sorted hand of six."""
    if action < FIRST_DISCARD:
        return (action,)
    return tuple(hand[place] for place in SPLITS[action - FIRST_DISCARD])


def parse_cards(
    cards: Cards, count: int | None = None, *, among: Sequence[Card] | None = None
) -> tuple[Card, ...]:
    """Distinct cards, in the order given, from text, ids, or a list of either.

    Text may be `TH`, `10h`, `10♥` or `♥10`, with spaces, commas, semicolons, hyphens or nothing
    between cards. With `among`, a bare rank means the one card of that rank there.
    """
    if isinstance(cards, str) and len(cards) <= MAX_TEXT:  # clean text, as programs write it
        clean = [_IDS.get(word, -1) for word in cards.split()]
        if -1 not in clean and count in (None, len(clean)) and len(set(clean)) == len(clean):
            return tuple(clean)
    parts = cards if isinstance(cards, Iterable) and not isinstance(cards, str) else [cards]
    words = [word for part in itertools.islice(parts, MAX_TEXT) for word in _words(part)]
    named = [_IDS[word] for word in words if word in _IDS]
    spare = None if among is None else [card for card in among if card not in named]
    found: list[Card] = []
    for word in words:
        card = _IDS[word] if word in _IDS else _by_rank(word, words, spare, found)
        if card in found:
            raise BadCard(f"{NAMES[card]} is there twice, and a deck has only one.")
        found.append(card)
    if count is not None and len(found) != count:
        wanted = "1 card" if count == 1 else f"{count} cards"
        raise BadCard(f"expected {wanted}, got {len(found)}: {card_names(found) or 'nothing'}.")
    return tuple(found)


def parse_card(card: Cards, *, among: Sequence[Card] | None = None) -> Card:
    return parse_cards(card, 1, among=among)[0]


def _words(part: object) -> list[str]:
    """Card names and bare ranks, in their standard spelling."""
    if isinstance(part, str) and part in _IDS:
        return [part]
    if isinstance(part, int | np.integer) and not isinstance(part, bool) and 0 <= int(part) < 52:
        return [NAMES[int(part)]]
    if not isinstance(part, str):
        raise BadCard(f"{part!r} is not a card. Give text such as '5H', or an id from 0 to 51.")
    if len(part) > MAX_TEXT:
        raise BadCard(f"that is over {MAX_TEXT:,} characters, which is too long for cards.")
    text = unicodedata.normalize("NFKC", part).upper().translate(_SPELLINGS).replace("10", "T")
    text = _HALVES_APART.sub(lambda halves: halves[0][::2], _SEPARATORS.sub(" ", text))
    words = []
    for chunk in text.split():
        pairs = _CARD.findall(chunk)
        if 2 * len(pairs) == len(chunk):
            words += [pair if pair[0] in RANKS else pair[::-1] for pair in pairs]
        elif set(chunk) <= set(RANKS):
            words += chunk
        elif "1" in chunk:
            raise BadCard(f"the 1 in {chunk!r} could be an ace or a ten. Write A or 10.")
        else:
            raise BadCard(f"{chunk!r} is not a card. {_FORM}")
    return words


def _by_rank(rank: str, words: list[str], spare: list[Card] | None, taken: list[Card]) -> Card:
    if spare is None:
        raise BadCard(f"{rank!r} has no suit. {_FORM}")
    fits = [card for card in spare if NAMES[card][0] == rank]
    if len(fits) > words.count(rank):
        choices = " or ".join(NAMES[card] for card in fits)
        raise BadCard(f"{rank} could be {choices}. Add the suit.")
    if len(fits) < words.count(rank):
        raise BadCard(f"there are not enough cards of rank {rank} in {card_names(spare)}.")
    return next(card for card in fits if card not in taken)
