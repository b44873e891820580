"""Playing cards, drawn from shapes and pygame's own font, so that every machine draws the same."""

import functools
import math

import pygame

from crib_env.cards import JACK, SUITS, Card
from crib_env.engine.bits import rank_of, suit_of
from crib_env.errors import CribError
from crib_env.render.scene import FACE_DOWN
from crib_env.render.words import rank_label

if not getattr(pygame, "IS_CE", False):
    raise CribError(
        "plain pygame has been installed over pygame-ce, which drawing needs. To mend that: "
        "pip uninstall pygame, then pip install --force-reinstall pygame-ce"
    )

Colour = tuple[int, int, int]
CARD = 80, 112
WHITE, BLACK, RED = (252, 250, 244), (24, 24, 30), (200, 28, 40)
BLUE, GOLD, SKIN = (36, 66, 140), (232, 184, 60), (246, 214, 180)
_FINE = 4  # drawn this many times too large and then shrunk, for smooth edges

_CORNERS = [(x, y) for x in (-1, 1) for y in (-1, 1)]
_SIX = [*_CORNERS, (-1, 0), (1, 0)]
_EIGHT = [*_CORNERS, *((x, y / 3) for x, y in _CORNERS)]
_PIPS: list[list[tuple[float, float]]] = [
    [(0, 0)],
    [(0, -1), (0, 1)],
    [(0, -1), (0, 0), (0, 1)],
    [*_CORNERS],
    [*_CORNERS, (0, 0)],
    [*_SIX],
    [*_SIX, (0, -0.5)],
    [*_SIX, (0, -0.5), (0, 0.5)],
    [*_EIGHT, (0, 0)],
    [*_EIGHT, (0, -2 / 3), (0, 2 / 3)],
]


def ink_of(suit: int) -> Colour:
    return RED if SUITS[suit] in "DH" else BLACK


@functools.lru_cache(1024)
def lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    """No font is kept, since `pygame.quit` would spoil it."""
    pygame.font.init()
    return pygame.font.Font(None, size).render(text, True, colour)


@functools.cache
def pip(suit: int, size: int) -> pygame.Surface:
    picture = pygame.Surface((200, 200), pygame.SRCALPHA)
    ink = ink_of(suit)
    picture.fill((*ink, 0))
    turns = [step * math.tau / 80 for step in range(80)]
    heart = [
        (
            90 * math.sin(t) ** 3,
            84 * math.cos(t) - 32 * math.cos(2 * t) - 13 * math.cos(3 * t) - 6 * math.cos(4 * t),
        )
        for t in turns
    ]
    if suit == 0:
        for centre in (100, 48), (52, 114), (148, 114):
            pygame.draw.circle(picture, ink, centre, 44)
        pygame.draw.circle(picture, ink, (100, 100), 24)
    elif suit == 1:
        pygame.draw.polygon(picture, ink, [(100, 0), (176, 100), (100, 200), (24, 100)])
    elif suit == 2:
        pygame.draw.polygon(picture, ink, [(100 + x, 84 - y) for x, y in heart])
    else:
        pygame.draw.polygon(picture, ink, [(100 + 0.95 * x, 96 + 0.86 * y) for x, y in heart])
    if suit in (0, 3):
        pygame.draw.polygon(
            picture, ink, [(100, 100), (110, 170), (134, 198), (66, 198), (90, 170)]
        )
    return pygame.transform.smoothscale(picture, (size, size))


def _draw_court(face: pygame.Surface, rank: int, suit: int) -> None:
    """The upper half of a jack, queen or king."""
    robe, trim = (RED, BLUE) if ink_of(suit) == RED else (BLUE, RED)
    draw, hair = pygame.draw, (GOLD, (120, 70, 30), (170, 170, 176))[rank - JACK]
    draw.polygon(face, robe, [(76, 224), (84, 184), (136, 158), (184, 158), (236, 184), (244, 224)])
    draw.polygon(face, GOLD, [(128, 162), (192, 162), (176, 224), (144, 224)])
    draw.polygon(face, trim, [(142, 162), (178, 162), (166, 224), (154, 224)])
    draw.rect(face, hair, (120, 88, 80, 84 if rank == JACK + 1 else 62), border_radius=22)
    draw.ellipse(face, SKIN, (133, 88, 54, 74))
    if rank == JACK + 2:
        draw.polygon(
            face, hair, [(134, 134), (160, 140), (186, 134), (178, 166), (160, 180), (142, 166)]
        )
    for eye in 149, 171:
        draw.circle(face, BLACK, (eye, 120), 4)
    draw.line(face, RED, (152, 145), (168, 145), 4)
    if rank == JACK:
        draw.polygon(face, trim, [(124, 102), (114, 72), (206, 72), (196, 102)])
        draw.line(face, GOLD, (124, 100), (196, 100), 8)
    else:
        points = [(126, 102), (116, 60), (142, 82), (160, 54), (178, 82), (204, 60), (194, 102)]
        draw.polygon(face, GOLD, points)
        draw.circle(face, robe, (160, 90), 6)
    face.blit(pip(suit, 36), (80, 112))


@functools.cache
def card_picture(card: Card) -> pygame.Surface:
    picture = pygame.Surface((CARD[0] * _FINE, CARD[1] * _FINE), pygame.SRCALPHA)
    edge = picture.get_rect()
    pygame.draw.rect(picture, WHITE, edge, border_radius=26)
    if card == FACE_DOWN:
        picture.set_clip(edge.inflate(-44, -44))
        picture.fill(BLUE)
        for top in range(-edge.height, edge.right + edge.height, 36):
            for lean in -edge.height, edge.height:
                pygame.draw.line(picture, (120, 150, 210), (top, 0), (top + lean, edge.height), 5)
        picture.set_clip(None)
    else:
        rank, suit = rank_of(card), suit_of(card)
        half = pygame.Surface(edge.size, pygame.SRCALPHA)
        label = lettering(rank_label(card), 76 if rank == 9 else 92, ink_of(suit))
        half.blit(label, label.get_rect(center=(40, 50)))
        half.blit(pip(suit, 44), (18, 80))
        if rank >= JACK:
            pygame.draw.rect(picture, (250, 238, 200), edge.inflate(-148, -88))
            pygame.draw.rect(picture, BLUE, edge.inflate(-148, -88), 3)
            _draw_court(half, rank, suit)
        picture.blits([(half, (0, 0)), (pygame.transform.rotate(half, 180), (0, 0))])
        for x, y in _PIPS[rank] if rank < JACK else []:
            mark = pygame.transform.flip(pip(suit, 64 if rank else 140), False, y > 0)
            picture.blit(
                mark, mark.get_rect(center=(edge.centerx + 54 * x, edge.centery + 136 * y))
            )
    pygame.draw.rect(picture, (70, 70, 70), edge, 3, border_radius=26)
    return pygame.transform.smoothscale(picture, CARD)
