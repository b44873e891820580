"""The event log: who did what, who scored, and why. It is read back from the engine's ledger."""

from collections.abc import Iterator
from typing import NamedTuple

from crib_env.cards import Card, cards_in
from crib_env.counting import score_hand, score_play
from crib_env.engine.jit import Record
from crib_env.engine.play import CRIB, DEALER_HAND, GO, HEELS, NO_CARD, PLAY, PONE_HAND, fitting
from crib_env.rules import Rules


class Event(NamedTuple):
    """`kind` is one of these, and `cards` is as follows.

    deal: seat 0's six and then seat 1's, with the dealer as `seat`
    discard, starter, play: the cards concerned
    pass (the seat says go), go, last card, forfeit (`seat` wins by it): none
    hand, crib: the four cards shown
    """

    kind: str
    seat: int
    cards: tuple[Card, ...] = ()
    points: int = 0  # as pegged, so never past the target
    reason: str = ""


def deal_event(game: Record) -> Event:
    return Event("deal", int(game["dealer"]), cards_in(game["hand"][0]) + cards_in(game["hand"][1]))


def move_events(before: Record, after: Record, rules: Rules) -> Iterator[Event]:
    """What happened in one call of `engine.move`."""
    seat, dealer, pegged = int(before["turn"]), int(before["dealer"]), after["pegged"].tolist()
    starter = int(after["starter"])
    if before["starter"] == NO_CARD:
        yield Event("discard", seat, cards_in(after["thrown"][seat]))
        if starter != NO_CARD:
            reason = "two for his heels" if pegged[HEELS] else ""
            yield Event("starter", dealer, (starter,), pegged[HEELS], reason)
        return

    pile = after["played"][before["pile_start"] : after["laid"]].tolist()
    reason = str(score_play(pile, rules)) if pegged[PLAY] else ""
    yield Event("play", seat, (pile[-1],), pegged[PLAY], reason)
    theirs = after["hand"][1 - seat]
    passed_over = after["turn"] == seat and after["count"] > 0
    if theirs and (passed_over or pegged[GO]) and _could_lay(before, 1 - seat):
        yield Event("pass", 1 - seat)
    if pegged[GO] and after["laid"] == 8:
        yield Event("last card", seat, (), pegged[GO], "one for last card")
    elif pegged[GO]:
        yield Event("go", seat, (), pegged[GO], "one for the go")
    if after["laid"] == 8:
        yield from _show_events(before, after, rules)


def _could_lay(before: Record, seat: int) -> bool:
    """Whether a seat has yet to say go on this pile."""
    laid, fits = before["laid"], before["hand"][seat] & fitting(before["count"])
    return bool(fits or before["laid_by"][laid - 1] == seat)


def _show_events(before: Record, after: Record, rules: Rules) -> Iterator[Event]:
    dealer, pegged, needs = int(after["dealer"]), after["pegged"].tolist(), before["need"].tolist()
    needs[before["turn"]] -= pegged[PLAY] + pegged[GO]
    for kind, seat, cards, points in (
        ("hand", 1 - dealer, after["kept"][1 - dealer], pegged[PONE_HAND]),
        ("hand", dealer, after["kept"][dealer], pegged[DEALER_HAND]),
        ("crib", dealer, after["thrown"].sum(), pegged[CRIB]),
    ):
        if 0 in needs:
            return
        count = score_hand(cards_in(cards), int(after["starter"]), kind == "crib", rules)
        yield Event(kind, seat, cards_in(cards), points, str(count))
        needs[seat] -= points
