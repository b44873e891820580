"""What every environment shares: its options, and what a step pays."""

import warnings
from typing import Any

import numpy as np

from crib_env.cards import ACTIONS
from crib_env.engine.bits import derive
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import (
    NEXT_GAME_STREAM,
    NOBODY,
    SLOT_STREAMS,
    deal_if_due,
    forfeit,
    is_legal,
    move,
    stack_deck,
)
from crib_env.engine.scoring import rulebook
from crib_env.errors import CribError, IllegalMove, one_of, unknown
from crib_env.observation import Observer
from crib_env.rules import RulesLike, as_rules
from crib_env.view import why_illegal

MAX_GAMES = 1 << 22  # in one batch
REWARDS = "points", "margin", "win"
POINTS, MARGIN, WIN = range(3)
KEYWORDS = (
    "rules reward episode features on_illegal render_mode render_seat opponent partner only".split()
)


class Options:
    """The keyword arguments that every environment takes."""

    def __init__(
        self,
        rules: RulesLike = "standard",
        reward: str = "points",
        episode: str = "game",
        features: bool = False,
        on_illegal: str = "forfeit",
        **misspelt: Any,
    ) -> None:
        for name in misspelt:
            raise unknown("option here", name, [each for each in KEYWORDS if each != name])
        self.rules = as_rules(rules)
        self.reward = one_of("reward", reward, REWARDS)
        self.whole_game = one_of("episode", episode, ["deal", "game"]) == 1
        self.raises = one_of("on_illegal", on_illegal, ["forfeit", "raise"]) == 1
        if self.reward == WIN and not self.whole_game:
            raise CribError('reward="win" needs episode="game": a single deal has no winner.')
        if features not in (True, False):
            raise CribError(f"features must be True or False, not {features!r}.")
        self.observer = Observer(self.rules.name, bool(features))
        self.books = rulebook(self.rules.name)
        self.objects = True  # whether an illegal move would still raise or warn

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


@kernel
def env_step(
    game: Record, action: int, reward: int, whole_game: bool, book: Record, deals: Array
) -> tuple[int, int, bool]:
    """Make any action in the space. Gives each seat's reward, and whether it was a forfeit."""
    first, second = int(game.need[0]), int(game.need[1])
    legal = is_legal(game, action)
    if legal:
        move(game, action, book)
    else:
        forfeit(game)
    if whole_game and game.turn == NOBODY:
        deal_if_due(game)
        stack_deck(game, deals)
    first, second = first - game.need[0], second - game.need[1]
    if reward == WIN:
        first, second = int(game.need[0] == 0), int(game.need[1] == 0)
    if reward == POINTS:
        return first, second, not legal
    return first - second, second - first, not legal
