"""What lies on the table after each event. Text and pictures are both made from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crib_env.cards import Card
from crib_env.engine.scoring import pips
from crib_env.events import Event
from crib_env.game import Game
from crib_env.rules import SKUNK

FACE_DOWN = -1
Hand = tuple[Card, ...]


@dataclass(frozen=True)
class Scene:
    target: int
    pegs: tuple[tuple[int, int], ...]  # each seat's rear peg and front peg
    dealer: int = 0
    hands: tuple[Hand, ...] = ((), ())
    crib: Hand = ()
    starter: Card | None = None
    played: tuple[tuple[int, Card], ...] = ()  # each with the seat that laid it
    pile_start: int = 0
    pile_done: bool = False  # the go or 31 is scored, but the cards still lie face up
    event: Event | None = None  # the latest
    last_score: Event | None = None

    @property
    def scores(self) -> list[int]:
        return [front for _, front in self.pegs]

    @property
    def pile(self) -> Hand:
        return tuple(card for _, card in self.played[self.pile_start :])

    @property
    def count(self) -> int:
        return sum(pips(card >> 2) for card in self.pile)

    @property
    def winner(self) -> int | None:
        return self.scores.index(self.target) if self.target in self.scores else None

    @property
    def skunk(self) -> bool:
        return self.winner is not None and self.target - min(self.scores) >= SKUNK

    @property
    def showing(self) -> Event | None:
        """The hand or crib that is being counted."""
        return self.event if self.event and self.event.kind in ("hand", "crib") else None

    def swept(self) -> "Scene":
        """With a finished pile turned over, ready for the next lead."""
        if not self.pile_done or self.winner is not None:
            return self
        return replace(self, pile_start=len(self.played), pile_done=False)

    def after(self, event: Event) -> "Scene":
        kind, seat, cards, points, _ = event
        scene = replace(self, event=event)
        if points:  # the rear peg jumps the front one
            front, pegs = self.pegs[seat][1], list(self.pegs)
            pegs[seat] = front, front + points
            scene = replace(scene, pegs=tuple(pegs))
        if points or kind in ("hand", "crib"):
            scene = replace(scene, last_score=event)
        rest = tuple(tuple(card for card in hand if card not in cards) for hand in self.hands)
        match kind:
            case "deal":
                hands = cards[:6], cards[6:]
                return Scene(
                    self.target, self.pegs, seat, hands, event=event, last_score=self.last_score
                )
            case "discard":
                return replace(scene, hands=rest, crib=tuple(sorted(self.crib + cards)))
            case "starter":
                return replace(scene, starter=cards[0])
            case "play":
                scene = replace(scene.swept(), hands=rest, played=(*self.played, (seat, cards[0])))
                return replace(scene, pile_done=scene.count == 31)
            case "go" | "last card":
                return replace(scene, pile_done=True)
            case "hand" if self.played:  # the players pick their cards up again
                kept = [sorted(card for by, card in self.played if by == own) for own in (0, 1)]
                return replace(scene, hands=tuple(map(tuple, kept)), played=(), pile_start=0)
        return scene

    def seen_by(self, seat: int | None) -> "Scene":
        """With the cards that a seat cannot see turned face down. None sees everything."""
        if seat is None:
            return self
        hands, event = list(self.hands), self.event
        if not self.showing:
            hands[1 - seat] = _face_down(hands[1 - seat])
        if event and (event.kind == "deal" or (event.kind == "discard" and event.seat != seat)):
            event = event._replace(cards=())
        crib = self.crib if event and event.kind == "crib" else _face_down(self.crib)
        return replace(self, hands=tuple(hands), crib=crib, event=event)


def _face_down(cards: Sequence[Card]) -> Hand:
    return (FACE_DOWN,) * len(cards)


def scenes(game: Game) -> Iterator[Scene]:
    """The table after each of a game's events."""
    scene = Scene(game.rules.target, tuple((0, score) for score in game.rewound().scores))
    for event in game.events:
        scene = scene.after(event)
        yield scene


def scene_now(game: Game) -> Scene:
    *_, last = scenes(game)
    return last.swept()
