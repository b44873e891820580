"""The coach's findings, put into words and tables for a player."""

from collections.abc import Sequence
from typing import Any, Literal

from rich.padding import Padding
from rich.table import Table

from crib_agents.coach.advice import Advice
from crib_agents.coach.reviews import Mistake, Verdict
from crib_cli.common import say
from crib_env.counting import listed
from crib_env.game import Game
from crib_env.render.scene import scene_now
from crib_env.render.text import coloured
from crib_env.render.words import cards_label, outcome, whose

EXPLAINED = 3  # discards; each of the rest gets only its first reason


def chance(advice: Advice) -> str:
    """Never rounded to a certainty that it is not."""
    share = advice.win_chance
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clauses)
    return text and f"{text[0].upper()}{text[1:]}."


def apart(advice: Sequence[Advice]) -> tuple[str, list[list[str]]]:
    """The state of the race, which is said of every choice, and then each one's other reasons."""
    race = [why for why in advice[0].reasons if why.startswith(("you need", "they need"))]
    return sentence(race), [[why for why in each.reasons if why not in race] for each in advice]


def distinct(advice: Sequence[Advice]) -> list[Advice]:
    """Without the choices that differ from a better one only in suits that do not matter."""
    kinds: dict[str, Advice] = {}
    for each in advice:
        kinds.setdefault(cards_label(each.cards, each.with_suits and each.points is None), each)
    return list(kinds.values())


def in_brief(advice: Sequence[Advice]) -> list[Advice]:
    """What is shown during a game, where there is little room."""
    return distinct(advice)[: EXPLAINED if advice[0].points is None else None]


def say_advice(advice: Sequence[Advice]) -> None:
    advice = distinct(advice)
    race, reasons = apart(advice)
    discarding, rows = advice[0].points is None, []
    for place, (each, why) in enumerate(zip(advice, reasons, strict=True)):
        means = [f"{each.mean_hand:.2f}", f"{each.mean_crib:.2f}"] if discarding else []
        said = why[:1] if discarding and place >= EXPLAINED else why
        cards = coloured(cards_label(each.cards, each.with_suits))
        cost = f"{each.cost:.2f}" if each.cost else "best"
        rows.append([cards, chance(each), cost, *means, "; ".join(said)])
    if race:
        say(race)
    figures = ["to win", "cost", *["hand", "crib"] * discarding]
    say_columns(["throw" if discarding else "lay", *figures, "why"], rows, figures)


def say_columns(
    headings: Sequence[str], rows: Sequence[Sequence[Any]], figures: Sequence[str] = ()
) -> None:
    """Close set, to leave room for words. Only the last column wraps."""
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        justify: Literal["left", "right"] = "right" if heading in figures else "left"
        table.add_column(heading, justify=justify, no_wrap=heading != headings[-1])
    for row in rows:
        table.add_row(*row)
    say(table, soft_wrap=False)


def say_mistake(mistake: Mistake, name: str, undone: bool) -> None:
    move, view, chosen, better = mistake
    role, (own, theirs) = "dealer" if view.dealer else "pone", view.scores
    again = ", after taking a move back" * undone
    say(f"Move {move}: {name}, as {role} at {own} to {theirs}{again}", style="bold")
    race, reasons = apart([chosen, better])
    on = f", on {cards_label(view.pile)} (count {view.count})" if view.pile else ""
    lines = [f"Held {cards_label(view.hand)}{on}. {race}"]
    did = "Threw" if view.discarding else "Laid" if view.pile else "Led"
    for verb, each, why in zip([did, "Better:"], [chosen, better], reasons, strict=True):
        kept = cards_label(card for card in view.hand if card not in each.cards)
        keeping = f", keeping {kept}" * view.discarding
        lines.append(f"{verb} {cards_label(each.cards)}{keeping}: {chance(each)} to win.")
        lines.append(sentence(why))
    lines.append(f"That cost {chosen.cost:.2f} points, or {chosen.win_cost:.1%} of a win.")
    for line, indent in zip(lines, (2, 2, 6, 2, 6, 2), strict=True):
        if line:
            say(Padding.indent(coloured(line.strip()), indent), soft_wrap=False)
    say()


def say_verdicts(game: Game, names: Sequence[str], verdicts: Sequence[Verdict]) -> None:
    result = outcome(scene_now(game), names) or "The game is not over."
    say(f"Verdict: {result}", style="bold")
    for each in verdicts:
        name, agreed = names[each.seat], f"{each.decisions - each.mistakes} of {each.decisions}"
        if not each.decisions:
            say(f"{whose(name)} play holds no choice to judge.")
            continue
        said = f"{whose(name)} play was {each.grade}: the champion agrees with {agreed} choices."
        if each.mistakes:
            said += (
                f" The rest cost {each.discard_cost:.1f} points in discards and "
                f"{each.pegging_cost:.1f} in pegging, or about {each.win_cost:.0%} of a win."
            )
        say(said)
    if moves := sorted({taken.move for taken in game.undone}):
        which = f"move{'s' * (len(moves) > 1)} {listed(list(map(str, moves)))}"
        say(f"A choice was taken back at {which}. Only the moves that stood are judged.")
