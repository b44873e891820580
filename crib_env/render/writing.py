"""Sentences in pictures. A card in one, such as K♦, is drawn as a small card."""

import functools

import pygame

from crib_env.cards import SUIT_SYMBOLS
from crib_env.render.cards import WHITE, Colour, ink_of, lettering, pip
from crib_env.render.words import CARD_LABEL


@functools.cache
def _small_card(rank: str, suit: int, size: int) -> pygame.Surface:
    letters, height = lettering(rank, size, ink_of(suit)), round(0.8 * size)
    mark = pip(suit, round(0.54 * size))
    card = pygame.Surface((letters.width + mark.width + 7, height), pygame.SRCALPHA)
    pygame.draw.rect(card, WHITE, card.get_rect(), border_radius=3)
    card.blit(letters, letters.get_rect(midleft=(3, height / 2 + 1)))
    card.blit(mark, mark.get_rect(midright=(card.width - 3, height / 2)))
    return card


def _pieces(word: str, size: int, colour: Colour) -> list[pygame.Surface]:
    if card := CARD_LABEL.match(word):
        rest = [lettering(word[card.end() :], size, colour)] * (card.end() < len(word))
        return [_small_card(card[1], SUIT_SYMBOLS.index(card[2]), size), *rest]
    return [lettering(word, size, colour)]


@functools.lru_cache(256)
def paragraph(text: str, size: int, colour: Colour, width: int = 1000) -> pygame.Surface:
    """Wrapped between words, on a clear background that is just large enough."""
    placed, left, top, line = [], 0, 0, round(0.92 * size)
    for word in text.split():
        pieces = _pieces(word, size, colour)
        if left and left + sum(piece.width for piece in pieces) > width:
            left, top = 0, top + line
        for piece in pieces:
            placed.append((piece, piece.get_rect(midleft=(left, top + line // 2))))
            left += piece.width
        left += size // 4
    right = max((place.right for _, place in placed), default=0)
    picture = pygame.Surface((right, top + line), pygame.SRCALPHA)
    picture.fill((*colour, 0))
    picture.blits(placed)
    return picture


def write(
    table: pygame.Surface,
    text: str,
    size: int,
    colour: Colour,
    width: int = 1000,
    **place: tuple[float, float],
) -> pygame.Rect:
    """`place` is one of a rectangle's points, such as `center=(x, y)`. Gives the area used."""
    words = paragraph(text, size, colour, width)
    return table.blit(words, words.get_rect(**place))
