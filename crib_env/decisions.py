"""A decision that an app or a request describes, checked and made into the record of a view."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crib_env.cards import NAMES, Card, card_names, card_set, cards_in
from crib_env.engine.bits import rank_of
from crib_env.engine.checking import NO_CARDS_FIT, NO_FAULT, NOT_MY_TURN, complete_decision
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import playable
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NO_CARD, blank_games
from crib_env.errors import BadCard, CribError, true_or_false, whole_number
from crib_env.notation import Cards, card_words, parse_card, parse_cards, parse_groups
from crib_env.opening import as_scores
from crib_env.rules import Rules

PARTS = "hand dealer dealer_seat scores discards starter played mine laid_by".split()
_CARD_KEYS = "hand", "discards", "starter", "played", "pile", "legal"
_KINDS = {  # the type, whether in a list, and that in words
    "dealer": (bool, False, "true or false"),
    "mine": (bool, True, "a list of true or false"),
    "count": (int, False, "a whole number"),
    "dealer_seat": (int, False, "a whole number"),
    "scores": (int, True, "a list of whole numbers"),
    "laid_by": (int, True, "a list of whole numbers"),
}


@kernel
def _complete(records: Array, books: Array) -> int:
    return complete_decision(records[0], records[1], books[0])


@kernel
def _legal_cards(records: Array) -> int:
    return playable(records[0], ME)


def _seat(flag: str, is_me: Any, number: str, seat: Any, rules: Rules) -> int:
    """A seat from the flag that says whether it is the observer's, its number, or both."""
    is_me = None if is_me is None else true_or_false(flag, is_me)
    if seat is not None:
        seat = whole_number(number, seat, 0, rules.players - 1)
        if is_me not in (None, seat == ME):
            raise CribError(f"{flag} is {is_me}, which contradicts {seat} in {number}.")
        return int(seat)
    if rules.players > 2 and not is_me:
        raise CribError(f"with {rules.players} players give {number}: 0 is you, 1 on your left.")
    if is_me is None:
        raise CribError(f"{flag} must be given, as True or False.")
    return ME if is_me else OPPONENT


def _layers(mine: Any, laid_by: Any, laid: int, rules: Rules) -> list[int]:
    """The seat that laid each card."""
    given = [each for each in (mine, laid_by) if each is not None]
    lists = all(isinstance(each, Sequence | np.ndarray) for each in given)
    if not lists or any(len(each) != laid for each in given) or (laid and not given):
        how = "mine" if rules.players == 2 else "laid_by"
        raise BadCard(f"say who laid each of the {laid} cards played, with a list in `{how}`.")
    flags, seats = ([None] * laid if each is None else each for each in (mine, laid_by))
    return [
        _seat("mine", flag, "laid_by", seat, rules) for flag, seat in zip(flags, seats, strict=True)
    ]


def _cards(
    hand: Cards, discards: Cards, played: Cards, starter: Cards | None, rules: Rules
) -> list[tuple[Card, ...]]:
    if rules.pegging_only:
        if starter is not None or card_words(discards):
            rules.require_full_game("a starter or a discard")
        (held, laid), _ = parse_groups(hand, played)  # suits may be left out
        return [held, (), laid, ()]
    groups = [parse_cards(hand), parse_cards(discards), parse_cards(played)]
    groups.append(() if starter is None else (parse_card(starter),))
    if len(set(cards := sum(groups, ()))) < len(cards):
        parse_cards(cards)  # which names the card that is there twice
    return groups


def _in_words(fault: int, laid: Sequence[Card], layers: Sequence[int], rules: Rules) -> str:
    if fault >= 0:
        who = "you" if layers[fault] == ME else f"seat {layers[fault]}"
        return (
            f"card {fault + 1} ({NAMES[laid[fault]]}) cannot have been laid by "
            f"{'the opponent' if rules.players == 2 and who != 'you' else who}. The seat on the "
            "dealer's left leads, and a seat is passed over only when it has no card that fits."
        )
    if fault == NOT_MY_TURN:
        return "the next move is not yours."
    if fault == NO_CARDS_FIT:
        return "a seat said go, but too few unseen cards are high enough for that."
    pegging = f"{rules.kept} cards held or laid for each seat."
    if rules.pegging_only:
        return f"it needs {pegging}"
    return f"it needs {rules.dealt} cards; or else a starter, {rules.thrown} thrown, and {pegging}"


def decision(
    rules: Rules,
    hand: Cards,
    dealer: bool | None = None,
    dealer_seat: int | None = None,
    scores: Any = None,
    discards: Cards = (),
    starter: Cards | None = None,
    played: Cards = (),
    mine: Sequence[bool] | None = None,
    laid_by: Sequence[int] | None = None,
) -> Array:
    """The view with these parts, as an array of one. See `View.of`."""
    held, thrown, laid, cut = _cards(hand, discards, played, starter, rules)
    if len(laid) >= (most := rules.players * rules.kept):
        raise BadCard(f"at most {most - 1} cards can have been played, not {len(laid)}.")
    layers, given = _layers(mine, laid_by, len(laid), rules), as_scores(scores, rules)
    records = blank_games(2, rules)  # the view, and scratch for laying its cards again
    view = records[0]
    view["hand"][ME], view["thrown"][ME] = card_set(held), card_set(thrown)
    view["need"] = [rules.target - score for score in given]
    view["dealer"] = _seat("dealer", dealer, "dealer_seat", dealer_seat, rules)
    view["starter"], view["laid"] = cut[0] if cut else NO_CARD, len(laid)
    view["played"][: len(laid)], view["laid_by"][: len(laid)] = laid, layers
    if (fault := _complete(records, rulebook(rules.name))) != NO_FAULT:
        raise CribError(f"no deal leads to that decision: {_in_words(fault, laid, layers, rules)}")
    if rules.pegging_only and scores is not None:
        pegged = tuple((rules.target - view["need"]).tolist())
        if given != pegged:
            raise CribError(f"the scores are given as {given}, but those cards peg {pegged}.")
    return records[:1]


def _check_types(request: Mapping[str, Any]) -> None:
    """JSON has its own true and false, so here they and the numbers do not stand for each other."""
    for key, found in request.items():
        if key in _KINDS:
            kind, is_list, in_words = _KINDS[key]
            listed = type(found) in (list, tuple)
            if listed != is_list or set(map(type, found if listed else [found])) - {kind}:
                raise CribError(f"{key} must be {in_words}, not {found!r}.")
        elif key in _CARD_KEYS and type(found) is dict:
            raise CribError(f"{key} must be cards, not {found!r}.")


def _check_what_follows(request: Mapping[str, Any], records: Array, rules: Rules) -> None:
    """The count, the pile and the legal cards may be left out, but may not be wrong."""
    view = records[0]
    if request.get("count", view["count"]) != view["count"]:
        raise CribError(f"count is {request['count']}, but the pile counts {view['count']}.")
    pile = tuple(view["played"][view["pile_start"] : view["laid"]].tolist())
    for key, cards in ("pile", pile), ("legal", cards_in(_legal_cards(records))):
        if key not in request or request[key] == [NAMES[card] for card in cards]:
            continue
        said, true = parse_groups(request[key])[0][0], cards
        if rules.pegging_only:
            said, true = tuple(map(rank_of, said)), tuple(map(rank_of, true))
        if said != true and (key == "pile" or set(said) != set(true)):
            right = card_names(cards) or "empty"
            raise CribError(f"{key} is {request[key]!r}, but by the other keys it is {right}.")


def decision_from_json(request: Any, rules: Rules) -> Array:
    """As `decision`, from a view of the bot protocol. A null counts as a missing key."""
    if not isinstance(request, Mapping):
        raise CribError(f"a view is a JSON object, not {request!r}.")
    request = {key: each for key, each in request.items() if each is not None}
    for key in ["hand"] if rules.pegging_only else ["hand", "scores"]:
        if key not in request:
            raise CribError(f"the view lacks the key {key!r}.")
    _check_types(request)
    records = decision(rules, **{key: request[key] for key in PARTS if key in request})
    _check_what_follows(request, records, rules)
    return records
