"""The drawing of the pegging board, with a lane for each side."""

import math

import pygame

from crib_env.render.cards import BLACK, WHITE
from crib_env.render.scene import Scene
from crib_env.render.writing import write
from crib_env.rules import SKUNK, Rules

WOOD, GRAIN = (206, 160, 104), (92, 58, 28)
PEGS = (214, 44, 44), (44, 104, 224), (250, 214, 50)  # by side
_EDGE = pygame.Rect(16, 10, 928, 126)
_OUT, _HOME = 49, 98  # the middles of the two streets
_LEFT, _LENGTH = 80, 836
_GAP = 0.8  # between groups of five, in holes


def _hole(score: int, side: int, rules: Rules) -> tuple[float, float]:
    """Out along the top street, and home along the bottom one to the game hole."""
    street = max(30, 5 * math.ceil((rules.target - 1) / 10))
    lane = (18 if rules.sides == 2 else 14) * (side - (rules.sides - 1) / 2)
    if score == rules.target:
        return 44, _HOME
    if score == 0:
        return 52, _OUT + lane
    back, place = divmod(score - 1, street)
    along = _LENGTH * (place + _GAP * (place // 5)) / (street - 1 + _GAP * (street // 5 - 1))
    return (_LEFT + _LENGTH - along, _HOME - lane) if back else (_LEFT + along, _OUT + lane)


def _spare_hole(side: int, rules: Rules) -> tuple[float, float]:
    """Where the rear peg waits until its side first scores."""
    x, y = _hole(0, side, rules)
    return x - 16, y


def draw_board(table: pygame.Surface, rules: Rules) -> None:
    """A pegging game has no target, so it gets its name in place of holes."""
    pygame.draw.rect(table, WOOD, _EDGE, border_radius=16)
    pygame.draw.rect(table, GRAIN, _EDGE, 3, border_radius=16)
    if rules.pegging_only:
        write(
            table, f"{rules.name}: one deal, played for the margin", 40, GRAIN, center=_EDGE.center
        )
        return
    for side in range(rules.sides):
        holes = [_hole(score, side, rules) for score in range(rules.target + 1)]
        for hole in holes[1:-1]:
            pygame.draw.aacircle(table, pygame.Color(WOOD).lerp(PEGS[side], 0.4), hole, 6)
        for hole in [*holes, _spare_hole(side, rules)]:
            pygame.draw.aacircle(table, GRAIN, hole, 2.5)
    for score in range(10, rules.target, 10):
        x, y = _hole(score, 0, rules)
        out, skunk = y < _EDGE.centery, score == rules.target - SKUNK
        write(table, "skunk" if skunk else str(score), 17, GRAIN, center=(x, 22 if out else 126))
        if skunk:
            step = x - _hole(score - 1, 0, rules)[0]
            between, y = x + step * (1 + _GAP) / 2, _OUT if out else _HOME
            pygame.draw.line(table, GRAIN, (between, y - 19), (between, y + 19), 2)
    pygame.draw.aacircle(table, GRAIN, _hole(rules.target, 0, rules), 10, 1)


def draw_pegs(table: pygame.Surface, scene: Scene) -> None:
    rules = scene.rules
    for side, (rear, front) in enumerate(() if rules.pegging_only else scene.pegs):
        behind = _hole(rear, side, rules) if front else _spare_hole(side, rules)
        for (x, y), radius in (behind, 4.5), (_hole(front, side, rules), 7):
            pygame.draw.aacircle(table, BLACK, (x, y), radius + 1)
            pygame.draw.aacircle(table, PEGS[side], (x, y), radius)
            pygame.draw.aacircle(table, WHITE, (x - radius / 3, y - radius / 3), radius / 4)
