"""The one parser for cards as people type them."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from crib_env.cards import NAMES, RANKS, SUITS, Card, card_names
from crib_env.errors import BadCard

type Cards = str | int | Iterable[str | int]  # whatever `parse_cards` takes

MAX_TEXT = 1000
_IDS = {name: card for card, name in enumerate(NAMES)}
_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤❤", "CDHSCDHSH", "\ufe0e\ufe0f\ufeff\u200b")
_RANK_WORDS = "ACE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING".split()
_SPELT_OUT = {
    **dict(zip(_RANK_WORDS, RANKS, strict=True)),
    **{word: word[0] for word in "CLUB CLUBS DIAMOND DIAMONDS HEART HEARTS SPADE SPADES".split()},
    **{"DEUCE": "2", "TREY": "3", "OF": "", "THE": "", "AND": ""},
}
_SEPARATORS = re.compile(r"""[\s,;._/&\-\u2010-\u2015'"\u2018-\u201d\[\]()]+""")
_RANK, _SUIT = f"[{RANKS}]", f"[{SUITS}]"
_CARD = re.compile(f"{_RANK}{_SUIT}|{_SUIT}{_RANK}")
_HALVES_APART = re.compile(f"(?<![^ ])({_RANK} {_SUIT}|{_SUIT} {_RANK})(?![^ ])")
_FORM = "Give a rank (A, 2-10, J, Q, K) and a suit (C, D, H, S), such as 5h or 10s."


def parse_cards(
    cards: Cards,
    count: int | None = None,
    *,
    among: Sequence[Card] | None = None,
    any_suit: bool = False,
) -> tuple[Card, ...]:
    """Distinct cards, in the order given, from text, ids, or a list of either.

    Text may be `TH`, `10h`, `10♥`, `♥10` or `ten of hearts`, with spaces, commas, semicolons,
    hyphens or nothing between cards. With `among`, a bare rank means the one card of that rank
    there. With `any_suit` too, as in pegging, it means the first of several.
    """
    if isinstance(cards, str) and len(cards) <= MAX_TEXT:  # clean text, as programs write it
        clean = [_IDS.get(word, -1) for word in cards.split()]
        if -1 not in clean and count in (None, len(clean)) and len(set(clean)) == len(clean):
            return tuple(clean)
    words = card_words(cards)
    named = [_IDS[word] for word in words if word in _IDS]
    spare = None if among is None else [card for card in among if card not in named]
    found: list[Card] = []
    for word in words:
        fits = [_IDS[word]] if word in _IDS else _of_rank(word, words.count(word), spare, any_suit)
        if not (unused := [card for card in fits if card not in found]):
            raise BadCard(f"{word} is there twice, and a deck has only one.")
        found.append(unused[0])
    if count is not None and len(found) != count:
        wanted = "1 card" if count == 1 else f"{count} cards"
        raise BadCard(f"expected {wanted}, got {len(found)}: {' '.join(words) or 'nothing'}.")
    return tuple(found)


def parse_card(card: Cards, *, among: Sequence[Card] | None = None, any_suit: bool = False) -> Card:
    """Exactly one card, written as for `parse_cards`."""
    return parse_cards(card, 1, among=among, any_suit=any_suit)[0]


def parse_groups(starter: Cards, *groups: Cards) -> tuple[list[tuple[Card, ...]], bool]:
    """The starter, if any, and groups of cards from one deck; and whether each card had a suit.

    Books leave suits out, as in `A-2-7-9-J-Q`. Such a card gets one that makes neither nobs nor
    a flush, if it can: the rarest so far.
    """
    written = [card_words(group) for group in (starter, *groups)]
    taken = [word for words in written for word in words if word in _IDS]
    with_suits = len(parse_cards(taken)) == sum(map(len, written))
    cut = written[0]
    for words in written:
        for place, rank in enumerate(words):
            if rank in _IDS:
                continue
            if not (free := [rank + suit for suit in SUITS if rank + suit not in taken]):
                raise BadCard(f"there are five cards of rank {rank}, and a deck has only four.")
            if words is cut:
                nobs = [rank + name[1] for name in taken if name[0] == "J"]
            else:
                nobs = ["J" + name[1] for name in cut]
            suits = [name[1] for name in taken]
            words[place] = min((name in nobs, suits.count(name[1]), name) for name in free)[-1]
            taken.append(words[place])
    return [tuple(_IDS[word] for word in words) for words in written], with_suits


def card_words(cards: Cards) -> list[str]:
    """Card names and bare ranks, in their standard spelling."""
    parts = cards if isinstance(cards, Iterable) and not isinstance(cards, str) else [cards]
    return [word for part in itertools.islice(parts, MAX_TEXT) for word in _words(part)]


def _words(part: object) -> list[str]:
    if isinstance(part, str) and part in _IDS:
        return [part]
    if isinstance(part, int | np.integer) and not isinstance(part, bool) and 0 <= int(part) < 52:
        return [NAMES[int(part)]]
    if not isinstance(part, str):
        raise BadCard(f"{part!r} is not a card. Give text such as '5H', or an id from 0 to 51.")
    if len(part) > MAX_TEXT:
        raise BadCard(f"that is over {MAX_TEXT:,} characters, which is too long for cards.")
    text = unicodedata.normalize("NFKC", part).upper().translate(_SYMBOLS).replace("10", "T")
    chunks = filter(None, (_SPELT_OUT.get(chunk, chunk) for chunk in _SEPARATORS.split(text)))
    words = []
    for chunk in _HALVES_APART.sub(lambda halves: halves[0][::2], " ".join(chunks)).split():
        pairs = _CARD.findall(chunk)
        if 2 * len(pairs) == len(chunk):
            words += [pair if pair[0] in RANKS else pair[::-1] for pair in pairs]
        elif set(chunk) <= set(RANKS):
            words += chunk
        elif "1" in chunk:
            raise BadCard(f"the 1 in {chunk!r} could be an ace or a ten. Write A or 10.")
        elif set(chunk) <= {*RANKS, "X"}:
            raise BadCard("X could be any card that counts ten. Write 10, J, Q or K.")
        else:
            raise BadCard(f"{chunk!r} is not a card. {_FORM}")
    return words


def _of_rank(rank: str, wanted: int, spare: list[Card] | None, any_suit: bool) -> list[Card]:
    """The cards that a bare rank, written `wanted` times, can stand for."""
    if spare is None:
        raise BadCard(f"{rank!r} has no suit. {_FORM}")
    fits = [card for card in spare if NAMES[card][0] == rank]
    if len(fits) > wanted and not any_suit:
        choices = " or ".join(NAMES[card] for card in fits)
        raise BadCard(f"{rank} could be {choices}. Add the suit.")
    if len(fits) < wanted:
        raise BadCard(f"there are not enough cards of rank {rank} in {card_names(spare)}.")
    return fits
