"""The one drawing of the table, for frames, GIFs and the window."""

import functools
import math
from collections.abc import Collection, Sequence

import numpy as np
import pygame

from crib_env.cards import Card
from crib_env.engine.jit import Array
from crib_env.game import PLAYERS
from crib_env.render.cards import BLACK, CARD, GOLD, WHITE, Colour, card_picture, lettering
from crib_env.render.scene import FACE_DOWN, Scene
from crib_env.render.text import outcome, score_in_words, short_name
from crib_env.rules import SKUNK

SIZE = 960, 672
FELT, SHADE, PALE = (28, 102, 66), (18, 70, 46), (178, 214, 190)
WOOD, GRAIN = (206, 160, 104), (92, 58, 28)
PEGS = (214, 44, 44), (44, 104, 224)
_FAR, _MIDDLE, _NEAR, _WORDS = 152, 296, 444, 572  # the tops of the rows
_HAND_CENTRE, _CRIB_LEFT = 456, 764


def hand_places(cards: int, top: int = _NEAR) -> list[pygame.Rect]:
    left = _HAND_CENTRE - 44 * cards + 4
    return [pygame.Rect((left + 88 * place, top), CARD) for place in range(cards)]


def _hole(score: int, seat: int, target: int) -> tuple[float, float]:
    """Out along the top street, and home along the bottom one to the game hole."""
    street = max(30, 5 * math.ceil((target - 1) / 10))
    lane = 18 * seat - 9
    if score == target:
        return 44, 100
    if score == 0:
        return 52, 46 + lane
    back, place = divmod(score - 1, street)
    along = (place + 0.8 * (place // 5)) / (street - 1 + 0.8 * (street // 5 - 1))
    return (916 - 836 * along, 100 - lane) if back else (80 + 836 * along, 46 + lane)


@functools.lru_cache(8)
def _empty_table(target: int) -> pygame.Surface:
    table = pygame.Surface(SIZE, depth=32)
    table.fill(FELT)
    table.fill(SHADE, (0, _WORDS, SIZE[0], SIZE[1]))
    pygame.draw.rect(table, WOOD, (16, 10, 928, 126), border_radius=16)
    pygame.draw.rect(table, GRAIN, (16, 10, 928, 126), 3, border_radius=16)
    for seat, colour in enumerate(PEGS):
        for score in range(1, target):
            pygame.draw.aacircle(
                table, pygame.Color(WOOD).lerp(colour, 0.3), _hole(score, seat, target), 6
            )
        for hole in [_hole(score, seat, target) for score in range(target + 1)] + [
            (36, _hole(0, seat, target)[1])
        ]:
            pygame.draw.aacircle(table, GRAIN, hole, 2.5)
    for score in range(10, target, 10):
        x, y = _hole(score, 0, target)
        skunk = score == target - SKUNK
        _write(table, "S" if skunk else str(score), 16, GRAIN, center=(x, 23 if y < 70 else 125))
        if skunk:
            between = (x + _hole(score + 1, 0, target)[0]) / 2
            pygame.draw.line(table, GRAIN, (between, 84), (between, 116), 2)
    pygame.draw.aacircle(table, GRAIN, _hole(target, 0, target), 10, 1)
    return table


def _write(
    table: pygame.Surface, text: str, size: int, colour: Colour, **place: tuple[float, float]
) -> None:
    words = lettering(text, size, colour)
    table.blit(words, words.get_rect(**place))


def _draw_pegs(table: pygame.Surface, scene: Scene) -> None:
    for seat, (rear, front) in enumerate(scene.pegs):
        for score, radius in (rear, 4.5), (front, 7):
            x, y = _hole(score, seat, scene.target)
            x -= 16 * (radius < 7 and front == 0)  # both are still in the starting holes
            pygame.draw.aacircle(table, BLACK, (x, y), radius + 1)
            pygame.draw.aacircle(table, PEGS[seat], (x, y), radius)
            pygame.draw.aacircle(table, WHITE, (x - radius / 3, y - radius / 3), radius / 4)


def _draw_player(
    table: pygame.Surface, scene: Scene, seat: int, name: str, top: int, raised: Collection[Card]
) -> None:
    pygame.draw.aacircle(table, PEGS[seat], (30, top + 26), 8)
    _write(table, short_name(name), 24, WHITE, midleft=(44, top + 27))
    _write(table, str(scene.scores[seat]), 56, WHITE, topleft=(42, top + 44))
    counting = scene.showing.kind if scene.showing and scene.showing.seat == seat else None
    places = hand_places(len(scene.hands[seat]), top)
    for card, place in zip(scene.hands[seat], places, strict=True):
        table.blit(card_picture(card), place.move(0, -16 * (card in raised)))
    if counting == "hand":
        pygame.draw.rect(table, GOLD, places[0].union(places[-1]).inflate(14, 14), 3, 10)
    if seat == scene.dealer:
        _write(table, "dealer", 22, PALE, topleft=(44, top + 86))
        box = pygame.Rect(_CRIB_LEFT, top, CARD[0] + 90, CARD[1]).inflate(14, 14)
        pygame.draw.rect(table, GOLD if counting == "crib" else SHADE, box, 3, 10)
        _write(
            table,
            "crib",
            22,
            PALE,
            center=(box.centerx, box.bottom + 11 if top == _FAR else box.top - 11),
        )
        for layer, card in enumerate(scene.crib):
            table.blit(card_picture(card), (_CRIB_LEFT + 30 * layer, top))


def _draw_middle(table: pygame.Surface, scene: Scene, near: int) -> None:
    for layer in range(3):
        table.blit(card_picture(FACE_DOWN), (36 + 3 * layer, _MIDDLE + 6 - 3 * layer))
    if scene.starter is None:
        return
    table.blit(card_picture(scene.starter), (50, _MIDDLE - 4))
    _write(table, "starter", 22, PALE, center=(88, _MIDDLE + 130))
    for place, (seat, card) in enumerate(scene.played):  # each lies towards whoever laid it
        spent, top = place < scene.pile_start, _MIDDLE + (8 if seat == near else -8)
        left = 176 + 8 * place if spent else 320 + 40 * (place - scene.pile_start)
        table.blit(card_picture(FACE_DOWN if spent else card), (left, top))
    if not scene.showing:
        _write(table, str(scene.count), 64, WHITE, center=(716, _MIDDLE + 50))
        _write(table, "count", 22, PALE, center=(716, _MIDDLE + 82))


def draw_table(
    scene: Scene,
    names: Sequence[str] = PLAYERS,
    near: int = 0,
    *,
    raised: Collection[Card] = (),
    prompt: str = "",
) -> pygame.Surface:
    """The `near` seat sits at the bottom. Its `raised` cards are those being chosen."""
    table = _empty_table(scene.target).copy()
    _draw_pegs(table, scene)
    _draw_player(table, scene, 1 - near, names[1 - near], _FAR, ())
    _draw_player(table, scene, near, names[near], _NEAR, raised)
    _draw_middle(table, scene, near)
    if scene.last_score:
        now = scene.last_score is scene.event
        words = ("" if now else "Last score. ") + score_in_words(scene.last_score, names)
        table.blit(lettering(words, 26, WHITE if now else PALE, 920), (20, _WORDS + 12))
    ending = f"{outcome(scene, names)} {prompt}".strip()
    table.blit(lettering(ending, 26, GOLD, 920), (20, _WORDS + 56))
    return table


def pixels(table: pygame.Surface) -> Array:
    """(height, width, 3)."""
    flat = np.frombuffer(bytearray(pygame.image.tobytes(table, "RGB")), np.uint8)
    return flat.reshape(SIZE[1], SIZE[0], 3)


def open_window() -> pygame.Surface:
    pygame.display.init()
    pygame.display.set_caption("Cribbage")
    return pygame.display.set_mode(SIZE)
