"""What OpenSpiel's observers show of a state: the public facts, the private ones, and the past."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from crib_env.cards import RANKS, card_names, cards_in
from crib_env.engine.bits import rank_of
from crib_env.engine.jit import Record
from crib_env.engine.table import NO_CARD
from crib_env.observation import Observer
from crib_env.rules import Rules

NONE, OWN, ALL = "NONE", "SINGLE_PLAYER", "ALL_PLAYERS"  # the names of `pyspiel.PrivateInfoType`


def _names(cards: Iterable[int], record: Record) -> str:
    if record["pegging_cards"]:
        return " ".join(RANKS[rank_of(card)] for card in cards)
    return card_names(cards)


def _play(record: Record) -> str:
    laid, starter = record["laid"], int(record["starter"])
    cut = "" if starter == NO_CARD else f"starter {card_names([starter])}; "
    played = _names(record["played"][:laid].tolist(), record)
    return f"{cut}played {played}; by {record['laid_by'][:laid].tolist()}"


def describe_show(record: Record) -> tuple[str, ...]:
    """A finished deal: what every seat saw, and then what each alone knows, which is its throw."""
    thrown = record["thrown"].tolist()
    public = f"{_play(record)}; crib {card_names(cards_in(sum(thrown)))}"
    seats = range(len(record["hand"]))
    return public, *(f"seat {seat} threw {card_names(cards_in(thrown[seat]))}" for seat in seats)


class Watcher:
    """An observer. `private` says whose cards it shows: nobody's, the player's own, or all.

    The string is all that it has seen, if it `recalls`. The tensor is the environments'
    observation, less what it may not see, and covers the present deal: the earlier ones matter
    only through the scores. Unless it is one player's, it is seen from seat 0.
    """

    def __init__(self, rules: Rules, recalls: bool, public: bool, private: str) -> None:
        self._rules, self._recalls, self._public, self._private = rules, recalls, public, private
        self._observer = observer = Observer(rules, features=False)
        self._cards = np.r_[observer.layout["hand"], observer.layout["discards"]]
        self._shown = np.full(observer.size, public)
        self._shown[self._cards] = private == OWN
        hands = rules.players * (private == ALL)
        self.tensor = np.zeros(observer.size + hands * len(self._cards), np.float32)
        self.dict = {"observation": self.tensor[: observer.size]}
        if hands:  # each seat's `hand` and `discards`
            self.dict["cards"] = self.tensor[observer.size :].reshape(hands, -1)

    def set_from(self, state: Any, player: int) -> None:
        def observe(seat: int) -> Any:
            return self._observer.observe_one(state.records, seat)[0]

        self.dict["observation"][:] = observe(player if self._private == OWN else 0) * self._shown
        for seat, cards in enumerate(self.dict.get("cards", ())):
            cards[:] = observe(seat)[self._cards]

    def string_from(self, state: Any, player: int) -> str:
        record, lines = state.records[0], []
        seats = {OWN: [player], ALL: range(self._rules.players), NONE: []}[self._private]
        just_shown = () if state.dealt else state.earlier[-1:]
        for public, *throws in state.earlier if self._recalls else just_shown:
            lines += [public] * self._public + [throws[seat] for seat in seats]
        if self._public and state.has_dealer:
            scores = (self._rules.target - record["need"]).tolist()
            deal = f"dealer {record['dealer']}; dealt {len(state.dealt)}; turn {record['turn']}"
            lines.append(f"scores {scores}; {deal}; {_play(record)}")
        for seat in seats:
            hand, thrown = (
                _names(cards_in(record[part][seat]), record) for part in ("hand", "thrown")
            )
            lines.append(f"seat {seat} holds {hand}" + f"; threw {thrown}" * bool(thrown))
        if self._private == ALL and self._rules.dealt_to_crib:
            lines.append(f"the crib was dealt {card_names(cards_in(record['thrown'][-1]))}")
        return "\n".join(lines)
