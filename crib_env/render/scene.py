"""What lies on the table after each event. Text and pictures are both made from this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crib_env.cards import Card
from crib_env.counting import Count, score_hand
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import pips
from crib_env.events import Event
from crib_env.game import Game
from crib_env.rules import MAX_COUNT, Rules

FACE_DOWN = -1
MOVES = "discard", "play", "forfeit"  # the kinds of event that a player chooses
SHOWS = "hand", "crib"
Hand = tuple[Card, ...]


class Ending(NamedTuple):
    winner: int | None  # a side, or None if a pegging game is tied
    skunk: bool


class Scene(NamedTuple):
    rules: Rules
    pegs: tuple[tuple[int, int], ...]  # each side's rear peg and front peg
    dealer: int = 0
    hands: tuple[Hand, ...] = ()
    crib: Hand = ()
    starter: Card | None = None
    played: tuple[tuple[int, Card], ...] = ()  # each with the seat that laid it
    pile_start: int = 0
    pile_done: bool = False  # the go or 31 is scored, but the cards still lie face up
    moves: int = 0  # so far in the game
    event: Event | None = None  # the latest
    last_score: Event | None = None
    ending: Ending | None = None

    @property
    def scores(self) -> list[int]:
        return [front for _, front in self.pegs]

    def score_of(self, seat: int) -> int:
        return self.scores[self.rules.side_of(seat)]

    def round_from(self, near: int) -> list[int]:
        """The seats in the order of play, ending with `near`."""
        seats = list(range(self.rules.players))
        return seats[near + 1 :] + seats[: near + 1]

    @property
    def pegging(self) -> bool:
        return not self.showing and (self.starter is not None or self.rules.pegging_only)

    @property
    def pile(self) -> Hand:
        return tuple(card for _, card in self.played[self.pile_start :])

    @property
    def pile_count(self) -> int:
        return sum(pips(rank_of(card)) for card in self.pile)

    @property
    def showing(self) -> Event | None:
        """The hand or crib that is being counted."""
        return self.event if self.event and self.event.kind in SHOWS else None

    @property
    def counted(self) -> Count | None:
        """All that it holds, which may be more than was needed to go out."""
        if not self.showing or self.starter is None:
            return None
        return score_hand(self.showing.cards, self.starter, self.showing.kind == "crib", self.rules)

    def swept(self) -> Scene:
        """With a finished pile turned over, ready for the next lead."""
        if not self.pile_done or self.ending:
            return self
        return self._replace(pile_start=len(self.played), pile_done=False)

    def after(self, event: Event) -> Scene:
        kind, seat, cards = event.kind, event.seat, event.cards
        pegs = list(self.pegs)
        if event.points:  # the rear peg jumps the front one
            front = self.score_of(seat)
            pegs[self.rules.side_of(seat)] = front, front + event.points
        scene = self._replace(
            pegs=tuple(pegs),
            moves=self.moves + (kind in MOVES),
            event=event,
            last_score=event if event.points or kind in SHOWS else self.last_score,
        )
        match kind:
            case "deal":
                return scene._dealt(seat, cards)
            case "discard":
                return scene._without(cards)._replace(crib=tuple(sorted(self.crib + cards)))
            case "starter":
                return scene._replace(starter=cards[0])
            case "play":
                scene = scene.swept()._without(cards)
                scene = scene._replace(played=(*self.played, (seat, cards[0])))
                return scene._replace(pile_done=scene.pile_count == MAX_COUNT)
            case "go" | "last card":
                return scene._replace(pile_done=True)
            case "hand" if self.played:  # the players pick their cards up again
                seats = range(self.rules.players)
                kept = [sorted(card for by, card in self.played if by == own) for own in seats]
                return scene._replace(hands=tuple(map(tuple, kept)), played=(), pile_start=0)
            case "crib":
                return scene._replace(crib=cards)
        return scene

    def _dealt(self, dealer: int, cards: Hand) -> Scene:
        each, players = self.rules.dealt, self.rules.players
        hands = tuple(cards[each * seat : each * (seat + 1)] for seat in range(players))
        fresh = Scene(self.rules, self.pegs, dealer, hands, crib=cards[each * players :])
        return fresh._replace(moves=self.moves, event=self.event, last_score=self.last_score)

    def _without(self, cards: Hand) -> Scene:
        hands = (tuple(card for card in hand if card not in cards) for hand in self.hands)
        return self._replace(hands=tuple(hands))

    def seen_by(self, seat: int | None) -> Scene:
        """With the cards that a seat cannot see turned face down. None sees everything."""
        if seat is None:
            return self
        hands = [
            hand if own == seat or self.showing else _face_down(hand)
            for own, hand in enumerate(self.hands)
        ]
        event = self.event
        if event and (event.kind == "deal" or (event.kind == "discard" and event.seat != seat)):
            event = event._replace(cards=())
        crib = self.crib if event and event.kind == "crib" else _face_down(self.crib)
        return self._replace(hands=tuple(hands), crib=crib, event=event)


def _face_down(cards: Sequence[Card]) -> Hand:
    return (FACE_DOWN,) * len(cards)


def scenes(game: Game) -> Iterator[Scene]:
    """The table after each of a game's events."""
    scene, events = Scene(game.rules, tuple((0, at) for at in game.rewound().scores)), game.events
    for number, event in enumerate(events, 1):
        scene = scene.after(event)
        over = number == len(events) and game.turn is None and not game.awaits_deal
        yield scene._replace(ending=Ending(game.winner, game.skunk)) if over else scene


def scene_now(game: Game) -> Scene:
    *_, last = scenes(game)
    return last.swept()
