"""Commands that count, advise and look back."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crib_cli.common import AsJson, Target, say, say_json

if TYPE_CHECKING:
    from crib_agents import Advice
    from crib_env import Game

Hand = Annotated[
    list[str], Argument(help="Cards as you like: 5H 10d J♠, or A-2-7-9 with no suits.")
]
Scoring = Annotated[str, Option("--rules", help="standard or beginner.")]
RecordFile = Annotated[
    Path | None,
    Argument(help="From `crib play` or `crib eval --record`; by default your latest game."),
]
GameNumber = Annotated[int, Option("--game", help="Which game of the file.")]
NO_SUITS = "Not every card has a suit, so flushes and nobs are left out."


def score(
    cards: Hand,
    starter: Annotated[
        str | None, Option(help="The card that was turned up; by default the last of five.")
    ] = None,
    crib: Annotated[bool, Option("--crib", help="Count it as the crib.")] = False,
    rules: Scoring = "standard",
    as_json: AsJson = False,
) -> None:
    """Count a hand."""
    from crib_env import BadCard, score_hand
    from crib_env.notation import card_words, parse_groups
    from crib_env.render.text import coloured, count_lines

    words = card_words(" ".join(cards))
    if starter is None and len(words) != 5:
        raise BadCard(f"give four cards and the starter, last or as --starter, not {len(words)}.")
    (cut, hand), with_suits = parse_groups(words.pop() if starter is None else starter, words)
    count = score_hand(hand, cut, crib, rules)
    count = count if with_suits else count.without_suits()
    if as_json:
        items = [item._asdict() | {"cards": _names(item.cards, with_suits)} for item in count.items]
        said = {"points": count.points, "aloud": str(count)}
        say_json(said | {"items": items, "with_suits": with_suits})
        return
    say(f"{count.points}: {count}.")
    for line in count_lines(count, with_suits):
        say(coloured(line))
    if not with_suits:
        say(NO_SUITS)


def _names(cards: Sequence[int], with_suits: bool) -> list[str]:
    from crib_env import card_names

    return [name if with_suits else name[0] for name in card_names(cards).split()]


def _as_json(advice: Advice) -> dict[str, Any]:
    return advice._asdict() | {"cards": _names(advice.cards, advice.with_suits)}


def hint(
    cards: Hand,
    dealer: Annotated[
        bool | None, Option("--dealer/--pone", help="Whether the crib is yours.")
    ] = None,
    scores: Annotated[
        tuple[int, int], Option(metavar="OWN OTHER", help="The scores as they stand.")
    ] = (0, 0),
    played: Annotated[str, Option(help="Every card laid in this deal, in order.")] = "",
    mine: Annotated[
        str | None, Option(help="Which of those were yours, if that is unclear.")
    ] = None,
    starter: Annotated[str | None, Option(help="The card that was turned up.")] = None,
    discards: Annotated[str, Option(help="The two that you threw.")] = "",
    rules: Scoring = "standard",
    target: Target = None,
    as_json: AsJson = False,
) -> None:
    """Rank the discards of six cards, or the legal cards of fewer, and say why."""
    import crib_agents
    from crib_cli.coaching import say_advice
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
        say_json({"choices": [_as_json(each) for each in advice]})
        return
    if advice[0].points is None:
        crib = "Their crib" if dealer is False else "Your crib (--pone for theirs)"
        say(f"{crib}, at {scores[0]} to {scores[1]}. Cost, hand and crib are mean points.")
    say_advice(advice)
    if not advice[0].with_suits:
        say(NO_SUITS)


def _recorded(path: Path | None, number: int) -> tuple[Game, list[str], int | None]:
    """A game, what to call its seats, and the seat of the person who played it, if one did."""
    from crib_cli.play.saved import latest_file, person_in
    from crib_env import read_record
    from crib_env.render.words import table_names

    record = read_record(path or latest_file(), number)
    return record.game, table_names(record.players, person_in(record)), person_in(record)


def review(
    record: RecordFile = None,
    game: GameNumber = 1,
    seat: Annotated[int | None, Option(help="0 or 1; by default yours, or else both.")] = None,
    top: Annotated[int, Option(min=1, help="How many decisions to list.")] = 5,
    as_json: AsJson = False,
) -> None:
    """List a game's costliest decisions, with the better move and why, and judge the whole."""
    from crib_agents.coach import reviews
    from crib_cli.coaching import say_mistake, say_verdicts

    played, names, person = _recorded(record, game)
    seat = person if seat is None else seat
    mistakes = reviews.review(played, seat)
    seats = range(played.rules.players) if seat is None else [seat]
    verdicts = [reviews.verdict(played, each, mistakes) for each in seats]
    undone = [taken.move for taken in played.undone]
    if as_json:
        listed = [
            {
                "move": move,
                "seat": view.seat,
                "view": view.as_json(),
                "chosen": _as_json(chosen),
                "better": _as_json(better),
            }
            for move, view, chosen, better in mistakes[:top]
        ]
        judged = [each._asdict() for each in verdicts]
        say_json({"mistakes": listed, "verdicts": judged, "undone": undone})
        return
    for mistake in mistakes[:top]:
        say_mistake(mistake, names[mistake.view.seat], mistake.move in undone)
    say_verdicts(played, names, verdicts)


def replay(
    record: RecordFile = None,
    game: GameNumber = 1,
    seat: Annotated[int | None, Option(help="Show only what this seat saw.")] = None,
    gif: Annotated[Path | None, Option(help="Draw it into this new file instead.")] = None,
    seconds: Annotated[
        int | None, Option(help="How long the GIF lasts; by default up to a minute.")
    ] = None,
) -> None:
    """Tell a recorded game again, as text or as a GIF."""
    from crib_env import CribError
    from crib_env.render.replay import replay_gif, replay_text
    from crib_env.render.text import coloured

    if seconds is not None and not gif:
        raise CribError("--seconds is the length of a GIF, so it needs --gif FILE.")
    played, names, _ = _recorded(record, game)
    if gif:
        replay_gif(played, gif, names, seat, seconds)
    else:
        say(*map(coloured, replay_text(played, names, seat)), sep="\n")
