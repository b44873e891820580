"""The event log: who did what, who scored, and why. It is read back from the engine's ledger."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from crib_env.cards import Card, cards_in
from crib_env.counting import score_hand, score_play
from crib_env.engine.hidden import passed_over
from crib_env.engine.jit import Record
from crib_env.engine.play import show_step
from crib_env.engine.table import (
    CRIB,
    GO,
    HEELS,
    NO_CARD,
    NOBODY,
    PLAY,
    all_laid,
    is_discarding,
    winner_of,
)
from crib_env.rules import Rules


class Event(NamedTuple):
    """One thing that happened. `kind` is one of these, and `cards` is as follows.

    - deal: each seat's cards in turn and then any dealt to the crib, with the dealer as `seat`
    - discard, starter, play: the cards concerned
    - pass (the seat says go), go, last card, forfeit (the side of `seat` wins by it): none
    - hand, crib: the four cards shown
    """

    kind: str
    seat: int
    cards: tuple[Card, ...] = ()
    points: int = 0  # as pegged, so never past the target
    reason: str = ""


def deal_event(game: Record) -> Event:
    dealt = *game["hand"], *game["thrown"]
    return Event("deal", int(game["dealer"]), sum(map(cards_in, dealt), ()))


def forfeit_event(before: Record, after: Record) -> Event:
    side = winner_of(after)  # which is also the number of one of its seats
    return Event("forfeit", side, (), int(before["need"][side]), "a forfeit")


def move_events(before: Record, after: Record, rules: Rules) -> Iterator[Event]:
    """What happened in one call of `move`."""
    seat, dealer, pegged = int(before["turn"]), int(before["dealer"]), after["pegged"].tolist()
    if is_discarding(before):
        yield Event("discard", seat, cards_in(after["thrown"][seat]))
        if (starter := int(after["starter"])) != NO_CARD:
            reason = "two for his heels" if pegged[HEELS] else ""
            yield Event("starter", dealer, (starter,), pegged[HEELS], reason)
        return

    pile = after["played"][before["pile_start"] : after["laid"]].tolist()
    reason = str(score_play(pile, rules.scoring)) if pegged[PLAY] else ""
    yield Event("play", seat, (pile[-1],), pegged[PLAY], reason)
    if pegged[GO] or (after["turn"] != NOBODY and after["count"] > 0):
        yield from _passes(before, after, rules)
    if not all_laid(after):
        if pegged[GO]:
            yield Event("go", seat, (), pegged[GO], "one for the go")
        return
    if pegged[GO]:
        yield Event("last card", seat, (), pegged[GO], "one for last card")
    if not rules.pegging_only:
        yield from _show_events(before, after, rules)


def _passes(before: Record, after: Record, rules: Rules) -> Iterator[Event]:
    """The seats with cards that the turn now goes past, for the first time on this pile."""
    layers = after["laid_by"][before["pile_start"] : after["laid"]].tolist()
    layer = layers[-1]
    mover = layer if after["pegged"][GO] else int(after["turn"])
    for places in range(1, rules.players):
        seat = (layer + places) % rules.players
        if after["hand"][seat] and passed_over(after, layer, mover, seat):  # noqa: SIM102
            if not any(passed_over(after, *turn, seat) for turn in itertools.pairwise(layers)):
                yield Event("pass", seat)


def _show_events(before: Record, after: Record, rules: Rules) -> Iterator[Event]:
    pegged, scores = after["pegged"].tolist(), (rules.target - before["need"]).tolist()
    scores[rules.side_of(before["turn"])] += pegged[PLAY] + pegged[GO]
    for place in range(rules.players + 1):
        if rules.winner(scores) is not None:
            return
        seat, shown, reason = show_step(after, place)
        cards, crib = cards_in(shown), reason == CRIB
        count = score_hand(cards, int(after["starter"]), crib, rules.scoring)
        yield Event("crib" if crib else "hand", seat, cards, pegged[reason], str(count))
        scores[rules.side_of(seat)] += pegged[reason]
