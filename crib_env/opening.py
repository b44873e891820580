"""How a game begins, checked: its seed, first dealer, scores and any fixed deals."""

import secrets
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crib_env.cards import Cards, card_set, parse_card, parse_cards
from crib_env.engine.arrays import new_games, stack_all
from crib_env.engine.jit import Array
from crib_env.engine.play import NOBODY
from crib_env.errors import CribError, whole_number
from crib_env.rules import Rules
from crib_env.view import needs_at

Deals: TypeAlias = Iterable[Sequence[Cards]]  # each is (seat 0's six, seat 1's six, starter)
MAX_DEALS = 1000
_OPTIONS = "dealer", "scores", "deals"


def as_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbits(63)
    return whole_number("seed", seed, 0, 2**64 - 1) % 2**63


def agent_rng(*keys: int) -> np.random.Generator:
    """Chance for agents. It is hashed first, because a generator gives away its own seed."""
    return np.random.default_rng(np.random.SeedSequence(keys).generate_state(4))


def _fixed_deal(deal: Sequence[Cards]) -> tuple[int, int, int]:
    if isinstance(deal, str) or not isinstance(deal, Sequence) or len(deal) != 3:
        raise CribError(f"a deal is (seat 0's six, seat 1's six, starter), not {deal!r}.")
    first, second, starter = parse_cards(deal[0], 6), parse_cards(deal[1], 6), parse_card(deal[2])
    if len({*first, *second, starter}) < 13:
        parse_cards([*first, *second, starter])  # which names the card that is there twice
    return card_set(first), card_set(second), starter


class Opening(NamedTuple):
    dealer: int  # NOBODY to cut for it
    needs: tuple[int, int]
    deals: Array  # as `engine.stack_deck` reads them

    @classmethod
    def of(
        cls, rules: Rules, dealer: int | None = None, scores: Any = (0, 0), deals: Deals | None = ()
    ) -> "Opening":
        if not isinstance(deals, Iterable | None):
            raise CribError(f"deals must be a list, not {deals!r}.")
        fixed = [
            _fixed_deal(deal) for deal in islice(() if deals is None else deals, MAX_DEALS + 1)
        ]
        if len(fixed) > MAX_DEALS:
            raise CribError(f"at most {MAX_DEALS:,} deals can be fixed.")
        first = NOBODY if dealer is None else whole_number("dealer", dealer, 0, 1)
        return cls(first, needs_at(scores, rules), np.array(fixed, np.int64).reshape(-1, 3))

    @classmethod
    def from_options(cls, rules: Rules, options: Mapping[str, Any] | None) -> "Opening":
        """From `reset(options=...)`. Unknown keys only warn: PettingZoo's checker sends one."""
        options = options or {}
        for key in options.keys() - _OPTIONS:
            message = f"the reset option {key!r} is ignored. Choose from: {', '.join(_OPTIONS)}."
            warnings.warn(message, stacklevel=3)
        return cls.of(rules, **{key: options[key] for key in _OPTIONS if key in options})

    def start(self, seeds: Array) -> Array:
        needs = np.empty((len(seeds), 2), np.int64)
        needs[:] = self.needs
        games = new_games(seeds, np.full(len(seeds), self.dealer), needs)
        if len(self.deals):
            stack_all(games, self.deals)
        return games
