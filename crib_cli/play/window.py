"""A game in a window."""

import math
import os
import time
from collections.abc import Callable, Collection, Sequence

import pygame

from crib_agents import Advice, hint
from crib_cli import coaching
from crib_cli.play import controls
from crib_cli.play.controls import Buttons
from crib_cli.play.saved import PERSON
from crib_cli.play.session import Sitting
from crib_env import CribError
from crib_env.cards import Card
from crib_env.counting import NUMBERS
from crib_env.render import words
from crib_env.render.scene import Scene
from crib_env.render.table import RAISE, draw_count, draw_table, hand_places, open_window, outline

PAUSE = 0.9  # seconds for which a move stays on view
ENTER, ELSEWHERE = "Enter", ""  # answers that are no button's: a key, and a click on the felt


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
        self.screen, self.sitting, self.game = screen, sitting, sitting.game
        self.scene = sitting.scene  # as last drawn
        self.told = [sitting.introduction]

    def play(self) -> None:
        """Closing the window raises EOFError, like the end of input in a terminal."""
        if not self.game.history:
            cut = self.scene._replace(hands=tuple((card,) for card in self.sitting.cut), crib=())
            self.told.append(self.sitting.cut_in_words)
            self.wait(self.draw(cut, "Click to go on. Help is at the bottom right."))
        while True:
            for scene in self.sitting.unfold():
                self.tell(scene)
            if self.game.turn is None:
                return
            self.take_turn()

    def tell(self, scene: Scene) -> None:
        assert scene.event
        if scene.showing or scene.event.kind == "deal":
            self.told = []
        correction = self.hear_count(scene) if self.sitting.counts_aloud(scene) else ""
        self.told.append(words.narrate(scene, self.sitting.names))
        if scene.showing or scene.ending:
            table = self.draw(
                scene, f"{correction} Click to {'close' if scene.ending else 'go on'}."
            )
            if scene.counted:
                draw_count(table, scene.counted)
            self.wait(table)
        elif scene.event.kind not in ("deal", "discard"):
            self.wait(self.draw(scene), pause=PAUSE)

    def hear_count(self, scene: Scene) -> str:
        assert scene.showing
        unpegged, typed = scene._replace(pegs=self.scene.pegs, ending=None), ""
        task = f"Count your {scene.showing.kind}. Click the points, or type them and press Enter."
        while True:
            answer = self.wait(self.draw(unpegged, task), controls.POINTS, lit=[typed])
            if answer.startswith("key "):
                digit = answer.removeprefix("key ")
                typed = typed + digit if typed + digit in controls.POINTS else digit
            elif (claimed := typed if answer == ENTER else answer) in controls.POINTS:
                return self.sitting.correct(scene, int(claimed))

    def take_turn(self) -> None:
        """Until a move is made, or taken back."""
        view, scene, wanted = self.game.view(PERSON), self.sitting.scene, self.game.rules.thrown
        places = dict(zip(view.hand, hand_places(len(view.hand)), strict=True))
        cards = {words.cards_label([card]): card for card in view.hand}
        reach = {label: places[card].inflate(0, 2 * RAISE) for label, card in cards.items()}
        buttons = controls.AT_A_TURN | (controls.THROW if view.discarding else {})
        chosen, advice, prompt = list[Card](), list[Advice](), self.task()
        while True:
            table, ready = self.draw(scene, prompt, chosen), len(chosen) == wanted
            if advice:
                controls.lay_over(table, _hint_sheet(advice))
                for card in advice[0].cards:
                    outline(table, [places[card].move(0, -RAISE * (card in chosen))], 3)
            answer, prompt = self.wait(table, buttons, ["Throw"] * ready, reach), self.task()
            try:
                if answer == "Hint":
                    advice = [] if advice else hint(view)
                elif answer == "Undo" and not chosen:
                    self.told = [self.sitting.undo()]
                    return
                elif answer == "Undo":
                    chosen = []
                elif answer in ("Throw", ENTER) and ready:
                    return self.game.discard(chosen)
                elif answer in cards and not view.discarding:
                    return self.game.play(cards[answer])
                elif answer in cards and cards[answer] in chosen:
                    chosen.remove(cards[answer])
                elif answer in cards:  # one too many puts the earliest back
                    chosen = [*chosen, cards[answer]][-wanted:]
            except CribError as error:
                prompt = words.for_a_player(error)

    def task(self) -> str:
        if not self.game.discarding:
            return "Click a card to lay it."
        owner, thrown = self.sitting.names[self.game.dealer], self.game.rules.thrown
        cards = f"{NUMBERS[thrown]} card{'s' * (thrown > 1)}"
        return f"Choose {cards} for {words.whose(owner, 'your')} crib, then click Throw."

    def draw(self, scene: Scene, prompt: str = "", raised: Collection[Card] = ()) -> pygame.Surface:
        """The title repeats the prompt, for a task bar or a screen reader."""
        self.scene = scene
        pygame.display.set_caption(f"Cribbage. {prompt.strip()}".strip(". "))
        told = self.told[-3:]
        return draw_table(scene, self.sitting.names, told=told, prompt=prompt, raised=raised)

    def wait(
        self,
        table: pygame.Surface,
        buttons: Buttons | None = None,
        lit: Collection[str] = (),
        cards: Buttons | None = None,
        pause: float = math.inf,
    ) -> str:
        """Show the table until the person answers, and obey the buttons that are always there."""
        buttons, rules = {**controls.ALWAYS, **(buttons or {})}, self.game.rules
        while True:
            self.screen.blit(table)
            controls.draw_buttons(self.screen, buttons, [*lit, "Count" * self.sitting.counting])
            match answer := _next_answer({**buttons, **(cards or {})}, pause):
                case "Escape":
                    raise EOFError
                case "Count":
                    self.sitting.switch_counting()
                case "Help":
                    self.read("Click a card to choose it, and again to put it back.", controls.HELP)
                case "Rules":
                    heading = f"{words.rules_in_words(rules)} {words.how_to_play(rules)}"
                    self.read(heading, words.scoring_table(rules))
                case _:
                    pygame.display.set_caption("Cribbage")
                    return answer

    def read(self, heading: str, rows: Sequence[Sequence[str]]) -> None:
        controls.lay_over(self.screen, controls.sheet(f"{heading} (Any click closes this.)", rows))
        _next_answer({}, math.inf)


def _hint_sheet(advice: list[Advice]) -> pygame.Surface:
    shown = coaching.in_brief(advice)
    race, reasons = coaching.apart(shown)
    rows = [
        (words.cards_label(each.cards), coaching.chance(each), coaching.sentence(why))
        for each, why in zip(shown, reasons, strict=True)
    ]
    return controls.sheet(
        f"The best first, each with your chance of winning. {race}", rows, size=21, width=754
    )


def _next_answer(targets: Buttons, pause: float) -> str:
    """The label of what is clicked, or of a key. ELSEWHERE once `pause` seconds have passed."""
    until = time.monotonic() + pause  # pygame's own clock stands still unless all of it is started
    while time.monotonic() < until:
        pygame.display.flip()
        event = pygame.event.wait(50)  # not for ever, or Ctrl-C would go unheard
        if event.type == pygame.QUIT:
            raise EOFError
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            hit = (label for label, place in targets.items() if place.collidepoint(event.pos))
            return next(hit, ELSEWHERE)
        if event.type == pygame.KEYDOWN:
            if event.key == pygame.K_ESCAPE:
                return "Escape"
            if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE):
                return ENTER
            if event.unicode.isdecimal():
                return f"key {event.unicode}"
            if (label := controls.KEYS.get(event.unicode.lower())) in targets:
                return str(label)
    return ELSEWHERE
