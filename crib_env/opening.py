"""How a game begins, checked: its seed, first dealer, scores and any fixed deals."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import card_set
from crib_env.engine.arrays import new_games, stack_all
from crib_env.engine.jit import Array
from crib_env.engine.table import NO_CARD, NOBODY
from crib_env.errors import CribError, unknown, whole_number
from crib_env.notation import Cards, parse_cards
from crib_env.rules import Rules

# Each deal is each seat's cards, then with three players the crib's card, then any starter.
type Deals = Iterable[Sequence[Cards]]
MAX_DEALS = 1000
NO_DEALS = np.zeros((0, 3), np.int64)
_OPTIONS = "dealer", "scores", "deals"


def as_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbits(63)
    return whole_number("seed", seed, 0, 2**64 - 1) % 2**63


def agent_rng(*keys: int) -> np.random.Generator:
    """Chance for agents. It is hashed first, because a generator gives away its own seed."""
    return np.random.default_rng(np.random.SeedSequence(keys).generate_state(4))


def as_scores(scores: Any, rules: Rules) -> tuple[int, ...]:
    """A score for each side, at which a game can still be going on. None means all zeros."""
    if scores is None:
        return (0,) * rules.sides
    in_order = isinstance(scores, Iterable) and not isinstance(scores, str | Mapping | set)
    given = list(islice(scores, rules.sides + 1)) if in_order else []
    if len(given) != rules.sides:
        raise CribError(f"scores must be {rules.sides} numbers, one a side, not {scores!r}.")
    return tuple(whole_number("a score", each, 0, rules.target - 1) for each in given)


def needs_at(scores: Any, rules: Rules) -> tuple[int, ...]:
    """The points that each side needs in a game that begins at some scores."""
    scores = as_scores(scores, rules)
    if any(scores):
        rules.require_full_game("beginning at a score")
    return tuple(rules.target - score for score in scores)


def _fixed_deal(deal: Sequence[Cards], rules: Rules) -> list[int]:
    """A deal as `stack_deck` reads it."""
    singles = ["the crib's card"] * rules.dealt_to_crib + ["the starter"] * (not rules.pegging_only)
    counts = [rules.dealt] * rules.players + [1] * len(singles)
    if isinstance(deal, str) or not isinstance(deal, Sequence) or len(deal) != len(counts):
        hands = [f"seat {seat}'s {rules.dealt} cards" for seat in range(rules.players)]
        raise CribError(f"a deal is ({', '.join(hands + singles)}), not {deal!r}.")
    parts = [parse_cards(cards, count) for cards, count in zip(deal, counts, strict=True)]
    if len(set(cards := sum(parts, ()))) < len(cards):
        parse_cards(cards)  # which names the card that is there twice
    starter = NO_CARD if rules.pegging_only else parts.pop()[0]
    return [*map(card_set, parts), starter]


class Opening(NamedTuple):
    rules: Rules
    dealer: int  # NOBODY to cut for it
    needs: tuple[int, ...]  # by side
    deals: Array  # as `stack_deck` reads them

    @classmethod
    def of(
        cls, rules: Rules, dealer: int | None = None, scores: Any = None, deals: Deals | None = ()
    ) -> Opening:
        if not isinstance(deals, Iterable | None):
            raise CribError(f"deals must be a list, not {deals!r}.")
        given = islice(() if deals is None else deals, MAX_DEALS + 1)
        fixed = [_fixed_deal(deal, rules) for deal in given]
        if len(fixed) > MAX_DEALS:
            raise CribError(f"at most {MAX_DEALS:,} deals can be fixed.")
        if len(fixed) > 1:
            rules.require_full_game("a second deal")
        first = NOBODY if dealer is None else whole_number("dealer", dealer, 0, rules.players - 1)
        rows = np.array(fixed, np.int64) if fixed else NO_DEALS
        return cls(rules, first, needs_at(scores, rules), rows)

    @classmethod
    def from_options(cls, rules: Rules, options: Mapping[str, Any] | None) -> Opening:
        """From `reset(options=...)`."""
        if not isinstance(options, Mapping | None):
            raise CribError(f"reset's options must be a dict, not {options!r}.")
        if not options or options == {"options": 1}:  # which PettingZoo's checkers send
            return cls.of(rules)
        for key in options.keys() - _OPTIONS:
            raise unknown("reset option", key, _OPTIONS)
        return cls.of(rules, **options)

    def start(self, seeds: Array) -> Array:
        games = new_games(seeds, np.full(len(seeds), self.dealer), self.needs, self.rules)
        if len(self.deals):
            stack_all(games, self.deals)
        return games
