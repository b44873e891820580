"""The table as text, for terminals 80 columns wide."""

from collections.abc import Sequence

from rich.text import Text

from crib_env.counting import Count
from crib_env.render.scene import Scene
from crib_env.render.words import CARD_LABEL, YOU, cards_label, itemised, narrate

COLOURS = "bold green", "bold yellow", "bold cyan"  # by side
_STREET = 60  # holes in a row
_LABEL = 4  # columns before them


def coloured(line: str, style: str = "") -> Text:
    """With its cards on white, in red and black."""
    text = Text(line, style)
    for card in CARD_LABEL.finditer(line):
        ink = "red" if card[2] in "♦♥" else "black"
        text.stylize(f"not bold {ink} on bright_white", *card.span())
    return text


def count_lines(count: Count, with_suits: bool = True) -> list[str]:
    items = itemised(count, with_suits)
    width = max([26, *(len(words) for words, _ in items)])
    return [f"    {words:{width}}  {cards}" for words, cards in items]


def event_lines(scene: Scene, names: Sequence[str]) -> list[str]:
    """The latest event, and under a hand the cards that make up its count."""
    counted = scene.counted
    return [narrate(scene, names), *(count_lines(counted) if counted else [])]


def _lanes(scene: Scene, names: Sequence[str], near: int) -> dict[int, str]:
    """Each side's label, in the order of the lines of scores."""
    rules, lanes = scene.rules, {}
    for seat in scene.round_from(near):
        side = rules.side_of(seat)
        team = [each for each in range(rules.players) if rules.side_of(each) == side]
        if YOU not in names:
            lanes[side] = "+".join(map(str, team)) if len(team) > 1 else f"p{seat}"
        elif names.index(YOU) in team:
            lanes[side] = YOU
        else:
            lanes[side] = "opp" if rules.sides == 2 else names[seat][0]
    return lanes


def board_text(scene: Scene, names: Sequence[str], near: int = 0) -> list[Text]:
    """Numbered streets with a lane for each side. The front peg is solid, and the rear hollow."""
    target, lines = scene.rules.target, []
    for first in range(1, max(target, 2), _STREET):
        end = min(first + _STREET, target)
        holes: list[int | None] = [0 if first == 1 else None]  # None is a gap
        for hole in range(first, end + (end == target)):
            holes += [None, hole] if hole % 5 == 1 or hole == target else [hole]
        numbers = ""
        for column, numbered in enumerate(holes, _LABEL + 1):
            if numbered and numbered % 10 == 0:
                numbers += str(numbered).rjust(column - len(numbers))
        lines.append(Text(numbers, "dim"))
        for side, label in _lanes(scene, names, near).items():
            rear, front = scene.pegs[side]
            lane, marks = Text(), {None: " ", rear: "○", front: "●"}
            lane.append(label.ljust(_LABEL), COLOURS[side])
            for place in holes:
                lane.append(marks.get(place, "·"), COLOURS[side] if place in marks else "dim")
            lines.append(lane)
    return lines


def table_text(scene: Scene, names: Sequence[str], near: int = 0) -> Text:
    """The board and the cards, with the `near` seat's last in both."""

    def hand(seat: int) -> Text:
        label = f"{names[seat]:16} {scene.score_of(seat):3}  "
        crib = f"crib {cards_label(scene.crib)}" if scene.crib else "(dealer)"
        cards = cards_label(scene.hands[seat]) + f"    {crib}" * (seat == scene.dealer)
        return Text.assemble((label, COLOURS[scene.rules.side_of(seat)]), coloured(cards))

    lines = [hand(seat) for seat in scene.round_from(near)]
    starter = "" if scene.starter is None else f"starter {cards_label([scene.starter])}"
    pile = f"count {scene.pile_count:2}  {cards_label(scene.pile)}" if scene.pegging else ""
    if starter or pile:
        lines.insert(-1, coloured(f"{starter:12}{pile}".rstrip()))
    board = [] if scene.rules.pegging_only else board_text(scene, names, near)
    return Text("\n").join(board + lines)
