"""The environments' render modes. The drawing libraries are imported only when one is used."""

import time
from typing import Any

from crib_env.errors import CribError, one_of
from crib_env.game import Game, player_names
from crib_env.render.scene import scene_now

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


class Renderer:
    """`seat` is whose view is drawn, or "all" to see every card."""

    def __init__(self, mode: str | None, seat: int | str, players: int) -> None:
        if mode is not None:
            one_of("render_mode", mode, RENDER_METADATA["render_modes"])
        one_of("render_seat", str(seat), [*map(str, range(players)), "all"])
        self.mode, self.seat = mode, None if seat == "all" else int(seat)
        self._shown_at: float | None = None

    def show(self, game: Game | None) -> None:
        """After a step: a window keeps up by itself."""
        if self.mode == "human":
            self.render(game)

    def render(self, game: Game | None) -> Any:
        if self.mode is None:
            return None
        if game is None:
            raise CribError("call reset() first.")
        from crib_env.render import text, words

        scene, near = scene_now(game).seen_by(self.seat), self.seat or 0
        names = player_names(game.rules.players)
        last = words.score_in_words(scene.last_score, names) if scene.last_score else ""
        if self.mode == "ansi":
            lines = text.table_text(scene, names, near).plain, last, words.outcome(scene, names)
            return "\n".join(filter(None, lines))
        import pygame

        from crib_env.render import table as drawing

        old = "" if scene.last_score in (None, scene.event) else "Last score. "
        table = drawing.draw_table(scene, names, near, told=[old + last])
        if self.mode == "rgb_array":
            return drawing.pixels(table)
        time.sleep(max(0, (self._shown_at or 0) + 1 / RENDER_METADATA["render_fps"] - time.time()))
        (pygame.display.get_surface() or drawing.open_window()).blit(table, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._shown_at = time.time()
        return None

    def close(self) -> None:
        if self._shown_at:
            import pygame

            pygame.display.quit()
        self._shown_at = None
