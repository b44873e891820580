"""A game in the terminal."""

import contextlib

from crib_agents import hint
from crib_cli.common import say
from crib_cli.play.session import PERSON, Sitting
from crib_cli.teach import say_advice
from crib_env import CribError, parse_cards
from crib_env.errors import printable
from crib_env.render.text import cards_label, coloured, narrate, outcome, table_text, whose

HELP = "Type cards such as 5h or 10s, or just the rank. Also: hint, quit."


def play_in_terminal(sitting: Sitting) -> None:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives `input` its arrow keys)
    say(HELP)
    if not sitting.game.history:
        say(coloured(sitting.cut_in_words))
    while True:
        for scene in sitting.unfold():
            assert scene.event
            if scene.event.kind == "deal" or (
                scene.event.kind == "hand" and scene.event.seat != scene.dealer
            ):
                say()
            say(
                coloured(narrate(scene, sitting.names)),
                style="bold" if scene.event.points else None,
            )
        say()
        say(table_text(sitting.scene, sitting.names))
        if sitting.game.winner is not None:
            say(outcome(sitting.scene, sitting.names), style="bold")
            return
        if not _ask_for_move(sitting):
            return


def _ask_for_move(sitting: Sitting) -> bool:
    """False if the person quits."""
    game, view = sitting.game, sitting.game.view(PERSON)
    legal, first = view.legal_actions(), tuple[int, ...]()
    while True:
        if view.starter is not None:
            prompt = (
                f"Lay a card (Enter for {cards_label(legal)})" if len(legal) == 1 else "Lay a card"
            )
        else:
            crib = f"{whose(sitting.names[game.dealer]).replace('Your', 'your')} crib"
            prompt = (
                f"Throw {cards_label(first)} and which other" if first else f"Throw two into {crib}"
            )
        typed = input(f"{prompt}: ").strip()
        try:
            if typed.lower() in ("quit", "exit", "save"):
                return False
            if typed.lower() in ("hint", "?"):
                say_advice(hint(view)[:5])
            elif typed.lower() == "go":
                say("You can move, so you must. Go is said for you when you cannot.")
            elif typed.lower() == "help" or (not typed and len(legal) > 1):
                first = ()
                say(HELP)
            elif view.starter is not None:
                game.play(typed or legal)
                return True
            else:
                cards = parse_cards(typed, among=[card for card in view.hand if card not in first])
                if len(cards) == 1 and not first and cards[0] in view.hand:
                    first = cards
                    continue
                if len(cards) == 1 and not first:
                    raise CribError(f"{cards_label(cards)} is not in your hand.")
                game.discard(cards if len(cards) == 2 else first + cards)
                return True
        except CribError as error:
            cause = printable(str(error))
            say(cause[0].upper() + cause[1:], style="red")
