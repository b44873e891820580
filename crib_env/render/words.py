"""Cards, players, events and rules, as they are said at the table."""

import re
from collections.abc import Iterable, Sequence

from crib_env.cards import NAMES, RANKS, SUIT_SYMBOLS, SUITS, Card
from crib_env.counting import NUMBERS, Count, listed
from crib_env.engine import scoring
from crib_env.engine.bits import rank_of, suit_of
from crib_env.errors import printable
from crib_env.events import Event
from crib_env.render.scene import FACE_DOWN, SHOWS, Scene
from crib_env.rules import SCORING, SKUNK, Rules

YOU = "you"
CARD_LABEL = re.compile(f"(10|[{RANKS}])([{SUIT_SYMBOLS}])")
_AROUND_A_PERSON = {3: (YOU, "Left", "Right"), 4: (YOU, "Left", "Partner", "Right")}


def rank_label(card: Card) -> str:
    return RANKS[rank_of(card)].replace("T", "10")


def cards_label(cards: Iterable[Card], with_suits: bool = True) -> str:
    return " ".join(
        "##" if card == FACE_DOWN else rank_label(card) + SUIT_SYMBOLS[suit_of(card)] * with_suits
        for card in cards
    )


def for_a_player(error: Exception) -> str:
    """An error as a sentence, with K♦ where a programmer would be told KD."""
    message = re.sub(
        rf"\b[{RANKS}][{SUITS}]\b",
        lambda code: cards_label([NAMES.index(code[0])]),
        printable(str(error)),
    )
    return message[:1].upper() + message[1:]


def short_name(name: str) -> str:
    name = printable(name)
    return name if len(name) <= 16 else "…" + name[-15:]


def table_names(players: Sequence[str], person: int | None = None) -> list[str]:
    """What to call each seat, so that no two are confused. A person's game is told to them."""
    if person is not None and len(players) in _AROUND_A_PERSON:
        around = _AROUND_A_PERSON[len(players)]
        return [around[seat - person] for seat in range(len(players))]
    names = [short_name(name) for name in players]
    names = [repr(name) if name == YOU else name for name in names]
    if person is not None:
        names[person] = YOU
    return [
        short_name(f"{name} {seat}") if names.count(name) > 1 else name
        for seat, name in enumerate(names)
    ]


def does(name: str, verb: str) -> str:
    return f"You {verb}" if name == YOU else f"{name} {verb}s"


def whose(name: str, your: str = "Your") -> str:
    return your if name == YOU else f"{name}'s"


def score_in_words(event: Event, names: Sequence[str]) -> str:
    name = names[event.seat]
    if event.kind in SHOWS:
        return f"{whose(name)} {event.kind}: {event.reason}."
    return f"{does(name, 'peg')} {event.points}: {event.reason}."


def shown_cards(scene: Scene) -> str:
    assert scene.showing
    assert scene.starter is not None
    return f"{cards_label(scene.showing.cards)} with {cards_label([scene.starter])}"


def narrate(scene: Scene, names: Sequence[str]) -> str:
    """The scene's latest event. A hand gets only its total: see `itemised`."""
    assert scene.event
    kind, cards, points = scene.event.kind, scene.event.cards, scene.event.points
    name, reason = names[scene.event.seat], scene.event.reason
    out = ", to go out" if scene.ending and not scene.rules.pegging_only else ""
    scored = f" (+{points}{out})" if points else ""
    if counted := scene.counted:
        total = f"{counted.points or 'no score'}.{scored if out else ''}"
        return f"{whose(name)} {kind}, {shown_cards(scene)}: {total}"
    match kind:
        case "deal":
            return f"{does(name, 'deal')}."
        case "discard":
            thrown = cards_label(cards) or ("two cards" if scene.rules.thrown > 1 else "a card")
            return f"{does(name, 'throw')} {thrown} into the crib."
        case "starter":
            heels = f" {does(name, 'take')} {reason}.{scored}" if points else ""
            return f"The starter is {cards_label(cards)}.{heels}"
        case "play":
            why = f": {reason}" if reason else ""
            return (
                f"{does(name, 'lay')} {cards_label(cards)}, making {scene.pile_count}{why}.{scored}"
            )
        case "pass":
            return f"{does(name, 'say')} go."
        case "forfeit":
            return f"{does(name, 'take')} the game by a forfeit."
    return f"{does(name, 'take')} {reason}.{scored}"


def itemised(count: Count, with_suits: bool = True) -> list[tuple[str, str]]:
    """Each fifteen, pair and run as it is said, with the cards that make it."""
    return [
        (words, cards_label(sorted(item.cards), with_suits))
        for words, item in zip(count.aloud(), count.items, strict=True)
    ]


def outcome(scene: Scene, names: Sequence[str]) -> str:
    """Empty while the game goes on."""
    if not scene.ending:
        return ""
    scores = " to ".join(map(str, sorted(scene.scores, reverse=True)))
    if scene.ending.winner is None:
        return f"A tie, {scores}."
    side = scene.ending.winner
    winners = [name for seat, name in enumerate(names) if scene.rules.side_of(seat) == side]
    win = does(winners[0], "win")
    if len(winners) > 1:
        win = f"{listed(['You' if name == YOU else name for name in winners])} win"
    return f"{win}, {scores}.{' That is a skunk!' * scene.ending.skunk}"


def rules_in_words(rules: Rules) -> str:
    table = (
        "two partnerships" if rules.sides < rules.players else f"{NUMBERS[rules.players]} players"
    )
    return f"Cribbage for {table}: {rules.name} rules, first to {rules.target}."


def scoring_table(rules: Rules) -> list[tuple[str, str, str]]:
    """Rows of a combination and its points in pegging and in the show, under a row of headings."""
    (pair, three, four), extends = SCORING[rules.scoring]
    flush = "4, or 5 with the starter" if extends else "4"
    return [
        ("", "in pegging", "in the show"),
        ("fifteen", f"{scoring.FIFTEEN_POINTS}", f"{scoring.FIFTEEN_POINTS} for each"),
        ("thirty-one", f"{scoring.THIRTY_ONE_POINTS}", ""),
        ("the go, or last card", f"{scoring.GO_POINTS}", ""),
        ("a pair", f"{pair}", f"{pair}"),
        ("three of a kind", f"{three}", f"{three}"),
        ("four of a kind", f"{four}", f"{four}"),
        ("a run of three or more", "1 a card", "1 a card, for each"),
        ("a flush in the hand", "", flush),
        ("a flush in the crib", "", "5, only with the starter"),
        ("his nobs: jack of the starter's suit", "", f"{scoring.NOBS_POINTS}"),
        ("his heels: the starter is a jack", f"{scoring.HEELS_POINTS}, to the dealer", ""),
    ]


def how_to_play(rules: Rules) -> str:
    return (
        f"Each player throws {NUMBERS[rules.thrown]} into the dealer's crib, and the starter is "
        "turned up. Lay cards in turn, adding them up as far as 31: aces are 1, and court cards "
        "10. Then each hand is counted with the starter, the dealer's last, and then the crib. "
        f"The first to {rules.target} wins at once, and a loser {SKUNK} short is skunked."
    )
