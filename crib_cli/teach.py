"""Commands that count, advise and look back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crib_cli.common import AsJson, RuleSet, Scores, Target, say, say_json, say_table

if TYPE_CHECKING:
    from crib_agents import Advice
    from crib_env import Item

Hand = Annotated[list[str], Argument(help="Cards as you like, such as 5H 10d J♠.")]
RecordFile = Annotated[Path, Argument(help="From `crib play` or `crib eval --record`.")]
GameNumber = Annotated[int, Option("--game", help="Which game of the file.")]


def score(
    cards: Hand,
    starter: Annotated[str, Option(help="The card that was turned up.")],
    crib: Annotated[bool, Option("--crib", help="Count it as the crib.")] = False,
    rules: RuleSet = "standard",
    as_json: AsJson = False,
) -> None:
    """Count a hand."""
    from crib_env import score_hand
    from crib_env.render.text import cards_label, coloured

    count = score_hand(" ".join(cards), starter, crib, rules)
    if as_json:
        items = [_with_card_names(item) for item in count.items]
        say_json({"points": count.points, "aloud": str(count), "items": items})
        return
    say(f"{count.points}: {count}.")
    for item in count.items:
        say(coloured(f"{item.points:4}  {item.kind:16} {cards_label(item.cards)}"))


def _with_card_names(record: "Advice | Item") -> dict[str, Any]:
    from crib_env import card_names

    return record._asdict() | {"cards": card_names(record.cards).split()}


def say_advice(advice: "list[Advice]") -> None:
    from crib_env.render.text import cards_label, coloured

    discarding, rows = advice[0].points is None, []
    for each in advice:
        facts = (
            [f"{each.mean_hand:.2f}", f"{each.mean_crib:.2f}"] if discarding else [str(each.points)]
        )
        rows.append(
            [coloured(cards_label(each.cards)), *facts, f"{each.cost:.2f}", f"{each.win_cost:.2%}"]
        )
    headings = ["throw", "mean hand", "mean crib"] if discarding else ["lay", "scores"]
    say_table([*headings, "cost in points", "in wins"], rows)


def hint(
    cards: Hand,
    dealer: Annotated[
        bool | None, Option("--dealer/--pone", help="Whether the crib is yours.")
    ] = None,
    scores: Scores = (0, 0),
    played: Annotated[str, Option(help="Every card laid in this deal, in order.")] = "",
    mine: Annotated[
        str | None, Option(help="Which of those were yours, if that is unclear.")
    ] = None,
    starter: Annotated[str | None, Option(help="The card that was turned up.")] = None,
    discards: Annotated[str, Option(help="The two that you threw.")] = "",
    rules: RuleSet = "standard",
    target: Target = 121,
    as_json: AsJson = False,
) -> None:
    """Rank the discards of six cards, or the legal cards of fewer."""
    import crib_agents
    from crib_env import Rules

    advice = crib_agents.hint(
        " ".join(cards),
        dealer=dealer,
        scores=scores,
        played=played,
        mine=mine,
        starter=starter,
        discards=discards,
        rules=Rules(rules, target),
    )
    if as_json:
        say_json({"choices": [_with_card_names(each) for each in advice]})
        return
    if advice[0].points is None:
        crib = "The opponent's crib" if dealer is False else "Your crib (--pone for the opponent's)"
        say(f"{crib}, at {scores[0]} to {scores[1]}.")
    say_advice(advice)


def review(
    record: RecordFile,
    game: GameNumber = 1,
    seat: Annotated[int | None, Option(help="0 or 1; by default yours, or else both.")] = None,
    top: Annotated[int, Option(min=1, help="How many decisions to list.")] = 5,
    as_json: AsJson = False,
) -> None:
    """List a game's costliest decisions, with the better move."""
    import crib_agents
    from crib_env import read_record
    from crib_env.render.text import YOU, cards_label, coloured, short_name

    played, names, _ = read_record(record, game)
    mistakes = crib_agents.review(
        played, names.index(YOU) if seat is None and YOU in names else seat
    )[:top]
    if as_json:
        listed = [
            {
                "move": move,
                "seat": view.seat,
                "view": view.as_json(),
                "chosen": _with_card_names(chosen),
                "better": _with_card_names(better),
            }
            for move, view, chosen, better in mistakes
        ]
        say_json({"mistakes": listed})
        return
    for move, view, chosen, better in mistakes:
        role, (own, theirs) = "dealer" if view.dealer else "pone", view.scores
        on = f", on {cards_label(view.pile)} (count {view.count})" if view.pile else ""
        did = "Threw" if view.starter is None else "Laid" if view.pile else "Led"
        say(
            f"Move {move}: {short_name(names[view.seat])}, as {role} at {own} to {theirs}",
            style="bold",
        )
        say(coloured(f"  Held {cards_label(view.hand)}{on}."))
        say(
            coloured(
                f"  {did} {cards_label(chosen.cards)}; {cards_label(better.cards)} was better"
            ),
            end=" ",
        )
        say(f"by {chosen.cost:.2f} points, or {chosen.win_cost:.1%} of a win.")
    if not mistakes:
        say("The champion would have made the same moves.")


def replay(
    record: RecordFile,
    game: GameNumber = 1,
    seat: Annotated[int | None, Option(min=0, max=1, help="Show only what this seat saw.")] = None,
    gif: Annotated[Path | None, Option(help="Draw it into this new file instead.")] = None,
) -> None:
    """Tell a recorded game again, as text or as a GIF."""
    from crib_env import read_record
    from crib_env.render.replay import replay_gif, replay_text
    from crib_env.render.text import coloured

    played, names, _ = read_record(record, game)
    if gif:
        replay_gif(played, gif, names, seat)
    else:
        say(*map(coloured, replay_text(played, names, seat)), sep="\n")
