"""What the window adds to the table: buttons, and sheets of paper laid over it."""

from collections.abc import Collection, Mapping, Sequence

import pygame

from crib_env.counting import NUMBERS
from crib_env.render.cards import BLACK, GOLD, WHITE
from crib_env.render.table import MIDDLE, NEAR, PALE, SHADE
from crib_env.render.writing import paragraph, write

Buttons = Mapping[str, pygame.Rect]  # by label

THROW = {"Throw": pygame.Rect(740, NEAR, 204, 36)}
AT_A_TURN = {
    "Hint": pygame.Rect(740, NEAR + 42, 99, 32),
    "Undo": pygame.Rect(845, NEAR + 42, 99, 32),
}
ALWAYS = {
    label: pygame.Rect(740 + 70 * place, NEAR + 80, 64, 32)
    for place, label in enumerate(["Rules", "Count", "Help"])
}
POINTS = {
    str(points): pygame.Rect(230 + 46 * (points % 10), MIDDLE + 39 * (points // 10), 42, 35)
    for points in range(len(NUMBERS))
}
KEYS = {"h": "Hint", "u": "Undo", "r": "Rules", "c": "Count", "?": "Help"}
HELP = [
    ("Throw, or Enter", "Put the chosen cards in the crib."),
    ("Hint, or H", "The best choices, and why. For two players."),
    ("Undo, or U", "Take back your last move. The record will say so."),
    ("Rules, or R", "How to play, and what scores."),
    ("Count, or C", "Count your own hands and be corrected, or stop doing so."),
    ("Help, or ?", "This list."),
    ("Escape", "Leave. The game is saved after every move."),
]
_PAPER, _MARGIN = (12, 46, 32), 14


def draw_buttons(table: pygame.Surface, buttons: Buttons, lit: Collection[str]) -> None:
    for label, place in buttons.items():
        pygame.draw.rect(table, GOLD if label in lit else SHADE, place, border_radius=8)
        pygame.draw.rect(table, PALE, place, 1, border_radius=8)
        write(table, label, 24, BLACK if label in lit else WHITE, center=place.center)


def sheet(
    heading: str, rows: Sequence[Sequence[str]], size: int = 23, width: int = 928
) -> pygame.Surface:
    """Columns under a heading. The last column takes the room that is left, and wraps."""
    lefts = [_MARGIN]
    for column in list(zip(*rows, strict=True))[:-1]:
        lefts.append(lefts[-1] + 20 + max(paragraph(cell, size, WHITE).width for cell in column))
    right = width - _MARGIN
    paper = pygame.Surface((width, 520))
    paper.fill(_PAPER)
    top = write(paper, heading, size, GOLD, right - _MARGIN, topleft=(_MARGIN, 8)).bottom + 3
    for row in rows:
        cells = zip(row, lefts, strict=True)
        areas = [
            write(paper, cell, size, WHITE, right - at, topleft=(at, top)) for cell, at in cells
        ]
        top += max(area.height for area in areas) + 3
    paper = paper.subsurface(0, 0, width, min(top + 5, paper.height))
    pygame.draw.rect(paper, GOLD, paper.get_rect(), 2)
    return paper


def lay_over(table: pygame.Surface, paper: pygame.Surface) -> None:
    """Under the board and to the right, where a narrow sheet leaves the scores in sight."""
    table.blit(paper, paper.get_rect(topright=(944, 140)))
