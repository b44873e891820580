"""What can be said for and against laying a card. Every number comes from the scoring core."""

from collections import defaultdict
from collections.abc import Iterator

from crib_agents.coach.positions import Position
from crib_env.cards import Card, card_set, cards_in
from crib_env.counting import Count, listed, score_hand, score_play
from crib_env.engine.bits import rank_of
from crib_env.engine.hidden import ruled_out
from crib_env.engine.play import fitting
from crib_env.engine.scoring import GO_POINTS, pips
from crib_env.rules import MAX_COUNT

Pile = tuple[Card, ...]
_NEAR = 12  # points from home, within which the race is worth a word


def points_for(position: Position, card: Card) -> int:
    """What a card scores now, the go aside."""
    return _score(position, (*position.view.pile, card)).points


def pegging_reasons(position: Position, card: Card) -> Iterator[str]:
    """The weightiest first."""
    view, need = position.view, position.needs[0]
    pile = (*view.pile, card)
    count, scored, replies = _count(pile), _score(position, pile), _replies(position, pile)
    takes_the_go = not replies and count < MAX_COUNT
    yield from _race(position)
    goes_out = scored.points + GO_POINTS * takes_the_go >= need
    if goes_out:
        yield "certain to go out"
    if scored.points:
        yield f"makes {listed([item.name for item in scored.items])} for {scored.points}"
    if goes_out:
        return
    if takes_the_go:
        yield "they cannot lay on it"
    if not replies:
        return
    yield from _dangers(position, pile, replies)
    if count < 5:
        yield "too low for them to make fifteen"
    elif view.count < 15 < count:
        yield "takes the count past fifteen"
    tens = [reply for reply in replies if pips(rank_of(reply)) == 10]
    if answer := _least_answer(position, pile, tens):
        yield f"if they lay a ten-card, you score {answer}"


def _race(position: Position) -> Iterator[str]:
    view, (need, their_need) = position.view, position.needs
    if min(need, their_need) > _NEAR:
        return
    holding = ""
    if position.starter is not None:
        kept = [
            *view.hand,
            *(card for card, own in zip(view.played, view.mine, strict=True) if own),
        ]
        hand = score_hand(kept, position.starter, rules=view.rules)
        holding = f" with {(hand if position.with_suits else hand.without_suits()).points} in hand"
    yield f"you need {need}, and count {'second' if view.dealer else 'first'}{holding}"
    yield f"they need {their_need}"


def _dangers(position: Position, pile: Pile, replies: list[Card]) -> Iterator[str]:
    """The replies that score, by what they make, and the answer that is held ready for them."""
    scores = {reply: _score(position, (*pile, reply)) for reply in replies}
    winning = [reply for reply in replies if scores[reply].points >= position.needs[1]]
    if winning:
        yield f"{_any_of(winning)} puts them out"
    making = defaultdict(list)
    for reply in replies:
        for item in scores[reply].items:
            making["a run" if item.kind == "run" else item.name].append(reply)
    for name, cards in sorted(making.items(), key=lambda pair: -len(pair[1])):
        answer = _least_answer(position, pile, cards)
        yield f"{_any_of(cards)} makes {name} for them" + (
            f", but then you score {answer}" if answer else ""
        )
    if not making:
        yield "no reply scores, bar the go"


def _replies(position: Position, pile: Pile) -> list[Card]:
    """The unseen cards that the opponent may hold, given its goes, and could lay on the pile."""
    view = position.view
    if view.mine.count(False) == view.rules.kept:
        return []
    return list(cards_in(position.unseen & ~ruled_out(view.records[0]) & fitting(_count(pile))))


def _least_answer(position: Position, pile: Pile, replies: list[Card]) -> int:
    """What the player's next card is sure to score after any of these replies."""
    rest, best = card_set(position.view.hand) & ~card_set(pile), []
    for reply in replies:
        after = (*pile, reply)
        if _score(position, after).points >= position.needs[1]:
            return 0
        answers = cards_in(rest & fitting(_count(after)))
        best.append(max((_score(position, (*after, card)).points for card in answers), default=0))
    return min(best, default=0)


def _any_of(cards: list[Card]) -> str:
    return "1 unseen card" if len(cards) == 1 else f"any of {len(cards)} unseen cards"


def _count(pile: Pile) -> int:
    return sum(pips(rank_of(card)) for card in pile)


def _score(position: Position, pile: Pile) -> Count:
    return score_play(pile, position.view.rules)
