"""What the networks of `crib train ppo` are shown: a summary of the observation, by rank."""

import math
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.inputs.fields import as_numbers, note_ranks, note_top
from crib_env.cards import FIRST_DISCARD
from crib_env.engine.arrays import discarding
from crib_env.engine.bits import nth, rank_of
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import thrown_by, throws_two
from crib_env.engine.scoring import hand_points, rulebook
from crib_env.engine.table import is_discarding, is_pegging_game, seats, side_of
from crib_env.observation import FEATURE_UNIT, observation_layout, read_observations
from crib_env.rules import Rules

_F = np.float32
POSITION = np.dtype(  # points are in the features' unit
    [
        ("hand", _F, 13),  # how many of each rank
        ("out_of_play", _F, 13),  # the same for our discards and the starter
        ("points", _F, 13),  # what each rank would score now
        ("own_laid", _F, 13),
        ("others_laid", _F, 13),
        ("top", _F, (3, 13)),  # the ranks on the pile, newest first
        ("count", _F, 32),
        ("laid", _F, 8),  # a tally of the deal's cards, in eighths
        ("crib", _F),  # 1 if it is ours, or else -1
        ("need", _F),  # over _NEED_UNIT
        ("opponent_need", _F),  # of the opponent who is nearest home
        # What our hand will count, or at a discard the best mean hand, less _USUAL_HAND.
        # Without it, a critic would learn little but the luck of the show.
        ("show", _F),
        ("discarding", _F),
    ]
)
DISCARD = np.dtype(
    [
        ("mean_hand", _F),
        ("mean_crib", _F),
        ("kept", _F, 13),  # how many of each rank, over SHARPNESS
        ("thrown", _F, 13),
    ]
)
SHARPNESS = 8  # lets the prices of points grow large within a short run
_NEED_UNIT, _USUAL_HAND = 128, 8 / FEATURE_UNIT


class Summary(NamedTuple):
    position: Any  # (N, the size of POSITION)
    points: Any  # (N, 13), as in the position
    discarding: Any  # (D,): the rows that are discards
    discards: Any  # (D, K, the size of DISCARD)
    actions: Any  # (D, K): the action that makes each


@kernel
def _summarise(
    views: Array, card_points: Array, mean_hands: Array, books: Array, positions: Array
) -> None:
    for row in range(len(views)):
        view, out = views[row], positions[row]
        note_ranks(view.hand[ME], out.hand)
        note_ranks(view.thrown[ME], out.out_of_play)
        for card in range(52):
            out.points[rank_of(card)] = max(out.points[rank_of(card)], card_points[row, card])
        for place in range(view.laid):
            laid = out.own_laid if view.laid_by[place] == ME else out.others_laid
            laid[rank_of(view.played[place])] += 1
        note_top(view, out.top)
        out.count[view.count] = out.laid[: 2 * view.laid // seats(view)] = 1
        out.crib = 1 if side_of(view, view.dealer) == ME else -1
        out.need, out.opponent_need = view.need[ME] / _NEED_UNIT, view.need[1:].min() / _NEED_UNIT
        if is_discarding(view):
            out.show, out.discarding = mean_hands[row].max() - _USUAL_HAND, 1
        elif not is_pegging_game(view):
            out.out_of_play[rank_of(view.starter)] += 1
            points = hand_points(view.kept[ME], view.starter, False, books[0])
            out.show = points / FEATURE_UNIT - _USUAL_HAND


@kernel
def _summarise_discards(
    views: Array, rows: Array, mean_hands: Array, mean_cribs: Array, discards: Array, actions: Array
) -> None:
    for i, row in enumerate(rows):
        hand = views[row].hand[ME]
        for option in range(actions.shape[1]):
            # The features go by split, or by card where each seat throws one.
            if throws_two(views[row]):
                key, thrown = option, thrown_by(hand, option)
                actions[i, option] = FIRST_DISCARD + option
            else:
                key = actions[i, option] = nth(hand, option)
                thrown = 1 << key
            out = discards[i, option]
            out.mean_hand, out.mean_crib = mean_hands[row, key], mean_cribs[row, key]
            note_ranks(hand ^ thrown, out.kept, 1 / SHARPNESS)
            note_ranks(thrown, out.thrown, 1 / SHARPNESS)


def summarise(observations: Array, rules: Rules) -> Summary:
    """The network's inputs, from observations with features."""
    views, layout = read_observations(observations, rules), observation_layout(rules, features=True)
    points, hands, cribs = (
        observations[:, layout[name]] for name in ("card_points", "mean_hand", "mean_crib")
    )
    positions = np.zeros(len(views), POSITION)
    _summarise(views, points, hands, rulebook(rules.scoring), positions)
    rows = np.flatnonzero(discarding(views))
    shape = len(rows), math.comb(rules.dealt, rules.thrown)
    discards, actions = np.zeros(shape, DISCARD), np.zeros(shape, np.int64)
    _summarise_discards(views, rows, hands, cribs, discards, actions)
    return Summary(as_numbers(positions), positions["points"], rows, as_numbers(discards), actions)
