"""What every environment shares: its options, its checks on actions, and its seeds."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from crib_env.cards import ACTIONS
from crib_env.engine.bits import derive
from crib_env.engine.dealing import NEXT_GAME_STREAM, SLOT_STREAMS
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.scoring import rulebook
from crib_env.envs.rewards import MARGIN, POINTS, REWARDS
from crib_env.errors import CribError, IllegalMove, one_of, true_or_false, unknown
from crib_env.legality import why_illegal
from crib_env.observation import LastDeals, Observer
from crib_env.opening import Opening
from crib_env.rules import RulesLike, as_rules

MAX_GAMES = 1 << 22  # in one batch
KEYWORDS = (
    "rules players reward episode features last_deal on_illegal render_mode render_seat opponent "
    "partner only"
).split()


class Options:
    """The keyword arguments that every environment takes, checked."""

    def __init__(
        self,
        rules: RulesLike = "standard",
        reward: str = "points",
        episode: str = "game",
        features: bool = False,
        on_illegal: str = "forfeit",
        players: int | None = None,
        last_deal: bool = False,
        **misspelt: Any,
    ) -> None:
        for name in misspelt:
            raise unknown("option here", name, [each for each in KEYWORDS if each != name])
        self.rules = as_rules(rules, players)
        self.reward = one_of("reward", reward, REWARDS)
        self.whole_game = one_of("episode", episode, ["deal", "game"]) == 1
        self.raises = one_of("on_illegal", on_illegal, ["forfeit", "raise"]) == 1
        if self.reward not in (POINTS, MARGIN):
            self._require_whole_game(f'reward="{reward}"', "a single deal has no winner")
        if last_deal := true_or_false("last_deal", last_deal):
            self._require_whole_game("last_deal", "a single deal has none before it")
        self.observer = Observer(self.rules, true_or_false("features", features), last_deal)
        self.books = rulebook(self.rules.name)
        self.objects = True  # whether an illegal move would still raise or warn

    def _require_whole_game(self, what: str, because: str) -> None:
        self.rules.require_full_game(what)
        if not self.whole_game:
            raise CribError(f'{what} needs episode="game": {because}.')

    def opening(self, options: Mapping[str, Any] | None) -> Opening:
        """From `reset(options=...)`."""
        opening = Opening.from_options(self.rules, options)
        if len(opening.deals) > 1:
            self._require_whole_game("a second fixed deal", "it would never be dealt")
        return opening

    def last_deals(self, games: int) -> LastDeals | None:
        """What follows so many games for `last_deal`, if that was asked for."""
        return LastDeals(games, self.rules) if self.observer.last_deal else None

    def object_to(self, game: Record, action: int, where: str = "") -> None:
        """Raise at an illegal move, or warn, once, that it forfeits."""
        if self.raises:
            raise IllegalMove(where + why_illegal(game, action))
        if self.objects:
            self.objects = False
            advice = "An illegal move forfeits the game: choose among those in the action_mask."
            warnings.warn(f"{where}{why_illegal(game, action)} {advice}", stacklevel=4)


def as_actions(actions: Any, games: int) -> Array:
    """One action from the space for each game."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise CribError(f"expected {games:,} actions, but got a ragged list.") from None
    if array.shape != (games,):
        raise CribError(f"expected actions of the shape ({games},), not {array.shape}.")
    if array.dtype.kind not in "iu":
        raise CribError(f"actions must be whole numbers, not {array.dtype}.")
    array = np.ascontiguousarray(array, np.int64)
    if not _within_space(array):
        row = int(np.argmax((array < 0) | (array >= ACTIONS)))
        raise CribError(f"actions run from 0 to {ACTIONS - 1}, but game {row} got {array[row]}.")
    return array


@kernel
def _within_space(actions: Array) -> bool:
    outside = 0
    for row in range(len(actions)):
        outside |= actions[row] | (ACTIONS - 1 - actions[row])
    return outside >= 0


@kernel
def slot_seeds(seed: int, slots: int) -> Array:
    """The first slot plays the seed's own game. None depends on how many there are."""
    seeds = np.full(slots, seed)
    for slot in range(1, slots):
        seeds[slot] = derive(seed, SLOT_STREAMS - slot)
    return seeds


@kernel
def next_seed(seed: int) -> int:
    return derive(seed, NEXT_GAME_STREAM)
