"""A game in a window."""

import dataclasses
import os
import time
from collections.abc import Callable, Collection

import pygame

from crib_agents import hint
from crib_cli.play.session import PERSON, Sitting
from crib_env import CribError
from crib_env.render.scene import Scene
from crib_env.render.table import draw_table, hand_places, open_window
from crib_env.render.text import cards_label, in_letters, narrate

PAUSE = 0.9  # seconds for which a move stays on view


def prepare_window() -> Callable[[Sitting], None]:
    try:
        screen = open_window()
    except pygame.error as error:
        raise CribError(f"cannot open a window: {error}. Leave out --window.") from None
    if (
        pygame.display.get_driver() in ("offscreen", "dummy")
        and "SDL_VIDEODRIVER" not in os.environ
    ):
        raise CribError("there is no screen to open a window on. Leave out --window.")
    return lambda sitting: Window(screen, sitting).play()


class Window:
    def __init__(self, screen: pygame.Surface, sitting: Sitting) -> None:
        self.screen, self.sitting = screen, sitting

    def play(self) -> None:
        """Closing the window raises EOFError, like the end of input in a terminal."""
        sitting = self.sitting
        if not sitting.game.history:
            cut = dataclasses.replace(sitting.scene, hands=tuple((card,) for card in sitting.cut))
            self.show(cut, f"{sitting.cut_in_words} Click to go on.")
        while True:
            for scene in sitting.unfold():
                assert scene.event
                if scene.winner is not None:
                    self.show(scene, "Click to close.")
                    return
                if scene.showing:
                    self.show(scene, "Click to go on.")
                elif scene.event.kind not in ("deal", "discard"):
                    self.show(scene, narrate(scene, sitting.names), pause=PAUSE)
            self.ask_for_move()

    def ask_for_move(self) -> None:
        game, scene = self.sitting.game, self.sitting.scene
        view, chosen = game.view(PERSON), set[int]()
        crib = "your crib" if view.dealer else "the opponent's crib"
        task = f"Click two cards for {crib}." if view.starter is None else "Click a card to lay it."
        prompt = f"{task} H gives a hint."
        while True:
            event = self.show(scene, prompt, raised=chosen)
            if event.type == pygame.KEYDOWN:
                if event.key == pygame.K_h:
                    prompt = f"{task} The champion would choose {cards_label(hint(view)[0].cards)}."
                continue
            place = pygame.Rect(event.pos, (1, 1)).collidelist(
                [each.inflate(0, 32) for each in hand_places(len(view.hand))]
            )
            if place < 0:
                continue
            try:
                if view.starter is not None:
                    return game.play(view.hand[place])
                chosen ^= {view.hand[place]}
                if len(chosen) == 2:
                    return game.discard(chosen)
            except CribError as error:
                prompt = str(error)

    def show(
        self, scene: Scene, prompt: str, raised: Collection[int] = (), pause: float = 0
    ) -> pygame.Event:
        """Draw, and wait for a click or a key, or for `pause` seconds if there are any."""
        self.screen.blit(
            draw_table(scene, self.sitting.names, raised=raised, prompt=in_letters(prompt))
        )
        until = time.monotonic() + pause
        while True:
            pygame.display.flip()
            event = pygame.event.wait(100)  # not for ever, or Ctrl-C would go unheard
            pressed = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or pressed == pygame.K_ESCAPE:
                raise EOFError
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            if (
                clicked
                or pressed in (pygame.K_h, pygame.K_SPACE, pygame.K_RETURN)
                or (pause and time.monotonic() >= until)
            ):
                return event
