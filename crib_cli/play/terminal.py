"""A game in the terminal."""

import contextlib
import shutil
import sys

from rich.text import Text

from crib_agents import hint
from crib_cli.coaching import in_brief, say_advice, say_columns
from crib_cli.common import say
from crib_cli.play.saved import PERSON
from crib_cli.play.session import Sitting
from crib_env import CribError, parse_cards
from crib_env.cards import Card
from crib_env.counting import NUMBERS
from crib_env.notation import card_words
from crib_env.render import words
from crib_env.render.scene import Scene
from crib_env.render.text import coloured, event_lines, table_text

COMMANDS = {
    "5h, 10s, k": "Choose cards. A rank is enough, unless you throw one of a pair.",
    "hint": "See the best choices, and why. For two players.",
    "undo": "Take back your last move. The record will say so.",
    "rules": "See how to play, and what scores.",
    "count": "Count your own hands and be corrected, or stop doing so.",
    "help, ?": "See this list.",
    "quit": "Leave. The game is saved after every move.",
}


def play_in_terminal(sitting: Sitting) -> None:
    """Quitting raises EOFError, like the end of input."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives `input` its arrow keys)
    Terminal(sitting).play()


class Terminal:
    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.game = sitting, sitting.game
        self.unread = 0  # rows written since the person last typed

    def play(self) -> None:
        sitting = self.sitting
        self.show(Text(sitting.introduction, "bold"))
        self.show(Text("Type cards such as 5h or 10s, or just the rank. ? lists the commands."))
        if not self.game.history:
            self.show(coloured(sitting.cut_in_words))
        while True:
            for scene in sitting.unfold():
                self.tell(scene)
            self.show(Text(), table_text(sitting.scene, sitting.names))
            if self.game.turn is None:
                return say(words.outcome(sitting.scene, sitting.names), style="bold")
            self.take_turn()

    def show(self, *parts: Text) -> None:
        """First waits for a person, if what they have not read would scroll off their screen."""
        text, (columns, rows) = Text("\n").join(parts), shutil.get_terminal_size()
        needed = sum(1 + (len(line) > columns) for line in text.plain.split("\n"))
        if self.unread + needed >= rows and sys.stdin.isatty() and sys.stdout.isatty():
            while self.ask("Press Enter to go on. "):
                say("Moves, hints and undo must wait for your turn.")
        say(text)
        self.unread += needed

    def tell(self, scene: Scene) -> None:
        assert scene.event
        first, *items = event_lines(scene, self.sitting.names)
        before = [Text()] if scene.showing or scene.event.kind == "deal" else []
        if self.sitting.counts_aloud(scene):
            before = [Text(self.hear_count(scene))]
        style = "bold" if scene.event.points else ""
        self.show(*before, coloured(first, style), *map(coloured, items))

    def hear_count(self, scene: Scene) -> str:
        assert scene.showing
        task = coloured(f"Count your {scene.showing.kind}: {words.shown_cards(scene)}")
        self.show(Text(), task)
        said = {name: number for number, word in enumerate(NUMBERS) for name in (word, str(number))}
        while (typed := self.ask("How many points? ", task).lower()) not in said:
            if not typed:
                return "Here it is."
            say("Type a number from 0 to 29, or press Enter to be told.", style="red")
        return self.sitting.correct(scene, said[typed])

    def ask(self, prompt: str, *cards: Text) -> str:
        """What the person types, once any commands that leave the game as it is are obeyed.

        The `cards` that they are asked about are shown again after each of those.
        """
        while True:
            typed, self.unread = input(prompt).strip(), 0
            match typed.lower():
                case "quit" | "exit" | "save":
                    raise EOFError
                case "help" | "?":
                    say_columns(["type", "to"], list(COMMANDS.items()))
                case "rules":
                    say(words.rules_in_words(self.game.rules), words.how_to_play(self.game.rules))
                    headings, *rows = words.scoring_table(self.game.rules)
                    say_columns(headings, rows)
                case "count":
                    say(self.sitting.switch_counting())
                case _:
                    return typed
            say(*cards)

    def take_turn(self) -> None:
        """Until a move is made, or taken back."""
        view, chosen = self.game.view(PERSON), tuple[Card, ...]()
        legal = view.legal_actions()
        on = f" The count is {view.count}: {words.cards_label(view.pile)}." if view.pile else ""
        holding = coloured(f"You hold {words.cards_label(view.hand)}.{on}")
        while True:
            typed = self.ask(self.prompt(chosen), holding)
            try:
                match typed.lower():
                    case "hint":
                        say_advice(in_brief(hint(view)))
                        say(holding)
                    case "undo" | "" if chosen:
                        chosen = ()
                    case "undo":
                        return self.show(Text(self.sitting.undo()))
                    case "go":
                        say("You can move, so you must. Go is said for you when you cannot.")
                    case "" if len(legal) > 1:
                        say(holding, "? lists the commands.")
                    case _ if not view.discarding:
                        return self.game.play(typed or legal)
                    case _:
                        cards = self.to_throw(typed, chosen)
                        if len(cards) >= self.game.rules.thrown:
                            return self.game.discard(cards)
                        chosen = cards
            except CribError as error:
                say(coloured(words.for_a_player(error), "red"))

    def to_throw(self, typed: str, chosen: tuple[Card, ...]) -> tuple[Card, ...]:
        """Two discards may be typed one at a time, and two together start afresh."""
        hand = self.game.hands[PERSON]
        kept = chosen if len(card_words(typed)) == 1 else ()
        cards = parse_cards(typed, among=[card for card in hand if card not in kept])
        if missing := [card for card in cards if card not in hand]:
            raise CribError(f"{words.cards_label(missing[:1])} is not in your hand.")
        return kept + cards

    def prompt(self, chosen: tuple[Card, ...]) -> str:
        if chosen:
            return f"Throw {words.cards_label(chosen)} and which other: "
        if self.game.discarding:
            owner = words.whose(self.sitting.names[self.game.dealer], "your")
            return f"Throw {NUMBERS[self.game.rules.thrown]} into {owner} crib: "
        legal = self.game.legal_actions()
        return f"Lay a card{f' (Enter for {words.cards_label(legal)})' * (len(legal) == 1)}: "
