"""The table and its events in words, for terminals 80 columns wide."""

import re
from collections.abc import Iterable, Sequence

from rich.text import Text

from crib_env.cards import RANKS, SUIT_SYMBOLS, SUITS, Card
from crib_env.errors import printable
from crib_env.events import Event
from crib_env.game import PLAYERS
from crib_env.render.scene import FACE_DOWN, Scene

YOU = "you"
COLOURS = "bold green", "bold yellow"
_STREET = 60  # holes in a row


def rank_label(card: Card) -> str:
    return RANKS[card >> 2].replace("T", "10")


def cards_label(cards: Iterable[Card]) -> str:
    return " ".join("##" if c == FACE_DOWN else rank_label(c) + SUIT_SYMBOLS[c & 3] for c in cards)


def in_letters(line: str) -> str:
    """For a font that has no suit symbols."""
    return line.translate(str.maketrans(SUIT_SYMBOLS, SUITS))


def coloured(line: str) -> Text:
    """With its cards on white, in red and black."""
    text = Text(line)
    for card in re.finditer(f"(10|[{RANKS}])([{SUIT_SYMBOLS}])", line):
        ink = "red" if card[2] in "♦♥" else "black"
        text.stylize(f"not bold {ink} on bright_white", *card.span())
    return text


def short_name(name: str) -> str:
    name = printable(name)
    return name if len(name) <= 16 else "…" + name[-15:]


def _does(name: str, verb: str) -> str:
    return f"You {verb}" if name == YOU else f"{short_name(name)} {verb}s"


def whose(name: str) -> str:
    return "Your" if name == YOU else f"{short_name(name)}'s"


def score_in_words(event: Event, names: Sequence[str]) -> str:
    name = names[event.seat]
    if event.kind in ("hand", "crib"):
        return f"{whose(name)} {event.kind}: {event.reason}."
    return f"{_does(name, 'peg')} {event.points}: {event.reason}."


def narrate(scene: Scene, names: Sequence[str]) -> str:
    """The scene's latest event."""
    assert scene.event
    kind, seat, cards, points, reason = scene.event
    name, out = names[seat], "" if scene.winner is None else ", to go out"
    scored = f" (+{points}{out})" if points else ""
    match kind:
        case "deal":
            return f"{_does(name, 'deal')}."
        case "discard":
            return f"{_does(name, 'throw')} {cards_label(cards) or 'two cards'} into the crib."
        case "starter":
            heels = f" {_does(name, 'take')} {reason}.{scored}" if points else ""
            return f"The starter is {cards_label(cards)}.{heels}"
        case "play":
            why = f": {reason}" if reason else ""
            return f"{_does(name, 'lay')} {cards_label(cards)}, making {scene.count}{why}.{scored}"
        case "pass":
            return f"{_does(name, 'say')} go."
        case "hand" | "crib":
            assert scene.starter is not None
            shown = f"{cards_label(cards)} with {cards_label([scene.starter])}"
            return f"{whose(name)} {kind}, {shown}: {reason}.{scored}"
        case "forfeit":
            return f"{_does(names[1 - seat], 'forfeit')}."
    return f"{_does(name, 'take')} {reason}.{scored}"


def outcome(scene: Scene, names: Sequence[str]) -> str:
    """Empty while the game goes on."""
    if scene.winner is None:
        return ""
    skunk = " That is a skunk!" if scene.skunk else ""
    return f"{_does(names[scene.winner], 'win')}, {scene.target} to {min(scene.scores)}.{skunk}"


def board_text(scene: Scene, names: Sequence[str]) -> Text:
    """A lane for each player, with the front peg solid and the rear one hollow."""
    text = Text()
    labels = [YOU if name == YOU else "opp" for name in names] if YOU in names else ["p0", "p1"]
    for first in range(1, max(scene.target, 2), _STREET):
        last = min(first + _STREET, scene.target) - 1
        for seat, (rear, front) in enumerate(scene.pegs):
            text.append(f"{labels[seat]:4}", COLOURS[seat])
            holes = [0 if first == 1 else -1, *range(first, last + 1)]
            for hole in holes + [scene.target] * (last + 1 == scene.target):
                text.append(" " * (hole % 5 == 1 or hole == scene.target))
                peg = "●" if hole == front else "○" if hole == rear else None
                text.append(peg or ("·" if hole >= 0 else " "), COLOURS[seat] if peg else "dim")
            text.append("\n")
    return text


def table_text(scene: Scene, names: Sequence[str] = PLAYERS, near: int = 0) -> Text:
    """The board and the cards, with the `near` seat's hand last."""

    def hand(seat: int) -> Text:
        label = f"{short_name(names[seat]):16} {scene.scores[seat]:3}  "
        crib = f"crib {cards_label(scene.crib)}" if scene.crib else "(dealer)"
        crib = f"    {crib}" if seat == scene.dealer else ""
        return Text.assemble(
            (label, COLOURS[seat]), coloured(cards_label(scene.hands[seat]) + crib)
        )

    lines = [hand(1 - near), hand(near)]
    if scene.starter is not None:
        pile = f"count {scene.count:2}  {cards_label(scene.pile)}" if not scene.showing else ""
        lines.insert(1, coloured(f"starter {cards_label([scene.starter]):4}{pile}".rstrip()))
    return board_text(scene, names) + Text("\n").join(lines)
