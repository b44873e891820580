"""The one drawing of the table, for frames, GIFs and the window."""

import functools
from collections.abc import Collection, Sequence

import numpy as np
import pygame

from crib_env.cards import Card
from crib_env.counting import Count
from crib_env.engine.jit import Array
from crib_env.render.board import PEGS, draw_board, draw_pegs
from crib_env.render.cards import CARD, GOLD, WHITE, card_picture
from crib_env.render.scene import FACE_DOWN, Scene
from crib_env.render.words import itemised, outcome, whose
from crib_env.render.writing import paragraph, write
from crib_env.rules import Rules

SIZE = 960, 672
FELT, SHADE, PALE = (28, 102, 66), (18, 70, 46), (178, 214, 190)
FAR, MIDDLE, NEAR, WORDS = 166, 300, 450, 572  # the tops of the rows
RAISE = 16  # how far a chosen card stands out of the hand
_HAND_CENTRE, _PILE_LEFT, _PILE_RIGHT, _CRIB_LEFT = 456, 310, 664, 764
_ITEM_ROWS = 6


def hand_places(cards: int, top: int = NEAR) -> list[pygame.Rect]:
    left = _HAND_CENTRE - 44 * cards + 4
    return [pygame.Rect((left + 88 * place, top), CARD) for place in range(cards)]


def _fanned(cards: int, left: int, top: int, step: float) -> list[pygame.Rect]:
    return [pygame.Rect((left + step * place, top), CARD) for place in range(cards)]


@functools.lru_cache(8)
def _empty_table(rules: Rules) -> pygame.Surface:
    table = pygame.Surface(SIZE, depth=32)
    table.fill(FELT)
    table.fill(SHADE, (0, WORDS, *SIZE))
    draw_board(table, rules)
    return table


def outline(table: pygame.Surface, places: Sequence[pygame.Rect], margin: int = 6) -> None:
    pygame.draw.rect(
        table, GOLD, places[0].union(places[-1]).inflate(2 * margin, 2 * margin), 3, 10
    )


def _draw_hand(table: pygame.Surface, scene: Scene, seat: int, places: list[pygame.Rect]) -> None:
    table.blits(zip(map(card_picture, scene.hands[seat]), places, strict=True))
    if scene.showing and (scene.showing.kind, scene.showing.seat) == ("hand", seat):
        outline(table, places, 5)


def _draw_facing(
    table: pygame.Surface, scene: Scene, seat: int, name: str, top: int, raised: Collection[Card]
) -> None:
    """A player who has a whole row: the near one, or the only other."""
    pygame.draw.aacircle(table, PEGS[scene.rules.side_of(seat)], (30, top + 18), 8)
    write(table, name, 24, WHITE, midleft=(44, top + 19))
    write(table, str(scene.score_of(seat)), 56, WHITE, midleft=(42, top + 58))
    write(table, "dealer" * (seat == scene.dealer), 22, GOLD, midleft=(44, top + 92))
    places = zip(scene.hands[seat], hand_places(len(scene.hands[seat]), top), strict=True)
    _draw_hand(table, scene, seat, [at.move(0, -RAISE * (card in raised)) for card, at in places])


def _draw_across(table: pygame.Surface, scene: Scene, seat: int, name: str, centre: int) -> None:
    """One of several players who share the far row."""
    left = centre - 140
    pygame.draw.aacircle(table, PEGS[scene.rules.side_of(seat)], (left + 8, FAR - 16), 8)
    write(table, name, 24, WHITE, midleft=(left + 22, FAR - 15))
    write(table, str(scene.score_of(seat)), 48, WHITE, midleft=(left, FAR + 34))
    write(table, "dealer" * (seat == scene.dealer), 22, GOLD, midleft=(left, FAR + 66))
    _draw_hand(table, scene, seat, _fanned(len(scene.hands[seat]), left + 72, FAR, 32))


def _draw_pack_and_crib(table: pygame.Surface, scene: Scene, dealer: str) -> None:
    for layer in range(3):
        table.blit(card_picture(FACE_DOWN), (30 + 3 * layer, MIDDLE + 6 - 3 * layer))
    if scene.starter is not None:
        table.blit(card_picture(scene.starter), (44, MIDDLE - 4))
        write(table, "starter", 22, PALE, center=(80, MIDDLE + 130))
    places = _fanned(4, _CRIB_LEFT, MIDDLE, 30)
    box = places[0].union(places[-1]).inflate(12, 12)
    pygame.draw.rect(table, SHADE, box, 3, 10)
    table.blits(zip(map(card_picture, scene.crib), places, strict=False))
    write(
        table, f"{whose(dealer, 'your')} crib", 22, PALE, 200, midtop=(box.centerx, box.bottom + 2)
    )
    if scene.showing and scene.showing.kind == "crib":
        outline(table, places)


def _draw_pile(table: pygame.Surface, scene: Scene, near: int) -> None:
    """Each card lies towards whoever laid it, and over a mark of that side's colour."""
    for place in _fanned(scene.pile_start, 146, MIDDLE, 5):
        table.blit(card_picture(FACE_DOWN), place)
    pile = scene.played[scene.pile_start :]
    step = min(44, (_PILE_RIGHT - _PILE_LEFT - CARD[0]) / max(len(pile) - 1, 1))
    for (seat, card), place in zip(pile, _fanned(len(pile), _PILE_LEFT, MIDDLE, step), strict=True):
        table.blit(card_picture(card), place.move(0, 5 if seat == near else -9))
        pygame.draw.aacircle(
            table, PEGS[scene.rules.side_of(seat)], (place.x + 11, MIDDLE + 124), 4
        )
    write(table, str(scene.pile_count), 64, WHITE, center=(708, MIDDLE + 48))
    write(table, "count", 22, PALE, center=(708, MIDDLE + 82))


def draw_count(table: pygame.Surface, count: Count) -> None:
    """Where the pile was: each fifteen, pair and run, with its cards."""
    items = itemised(count)
    rows = len(items) if len(items) <= _ITEM_ROWS else -(-len(items) // 2)
    columns = [items[first : first + rows] for first in range(0, len(items), max(rows, 1))]
    size, left = (24, 280) if len(columns) == 1 else (20, 140)
    for column in columns:
        cards_left = left + 10 + max(paragraph(words, size, WHITE).width for words, _ in column)
        for row, (words, cards) in enumerate(column):
            y = MIDDLE + 58 + 24 * (row - (rows - 1) / 2)
            write(table, words, size, WHITE, midleft=(left, y))
            write(table, cards, size, WHITE, midleft=(cards_left, y))
        left = cards_left + 14 + max(paragraph(cards, size, WHITE).width for _, cards in column)


def draw_table(
    scene: Scene,
    names: Sequence[str],
    near: int = 0,
    *,
    told: Sequence[str] = (),
    prompt: str = "",
    raised: Collection[Card] = (),
) -> pygame.Surface:
    """The `near` seat sits at the bottom, and its `raised` cards are those being chosen.

    Under the table go as many of the last lines `told` as fit, then the outcome and the `prompt`.
    """
    table = _empty_table(scene.rules).copy()
    draw_pegs(table, scene)
    *others, _ = scene.round_from(near)
    for place, seat in enumerate(others):
        if len(others) == 1:
            _draw_facing(table, scene, seat, names[seat], FAR - 8, ())
        else:
            _draw_across(table, scene, seat, names[seat], (2 * place + 1) * 480 // len(others))
    if not scene.rules.pegging_only:
        _draw_pack_and_crib(table, scene, names[scene.dealer])
    if scene.pegging:
        _draw_pile(table, scene, near)
    _draw_facing(table, scene, near, names[near], NEAR, raised)
    ending = f"{outcome(scene, names)} {prompt}"
    bottom = write(table, ending, 26, GOLD, 920, bottomleft=(20, SIZE[1] - 6)).top
    for age, line in enumerate(reversed(told)):
        words = paragraph(line, 24, PALE if age else WHITE, 920)
        if (bottom := bottom - words.height) >= WORDS:
            table.blit(words, (20, bottom - 2))
    return table


def pixels(table: pygame.Surface) -> Array:
    """(height, width, 3)."""
    flat = np.frombuffer(bytearray(pygame.image.tobytes(table, "RGB")), np.uint8)
    return flat.reshape(SIZE[1], SIZE[0], 3)


def open_window() -> pygame.Surface:
    pygame.display.init()
    pygame.display.set_caption("Cribbage")
    return pygame.display.set_mode(SIZE)
