import itertools
import random

import numpy as np
import pytest

import crib_env
from crib_env import CribError, Game, GameBatch, IllegalMove, Rules
from crib_env.engine.arrays import new_games, take
from playing import random_deal


@pytest.mark.parametrize("name", ["pegging-2", "pegging-3", "pegging-4"])
def test_suits_change_nothing_that_an_agent_sees(name):
    rng, envs = random.Random(name), [crib_env.env(rules=name, features=True) for _ in range(2)]
    for _ in range(100):
        deal = random_deal(rng, Rules(name), range(rng.choice([12, 52])))
        suits = [rng.sample(range(4), 4) for _ in range(13)]
        resuited = [
            [card - card % 4 + suits[card // 4][card % 4] for card in hand] for hand in deal
        ]
        for env, hands in zip(envs, (deal, resuited), strict=True):
            env.reset(options={"dealer": 1, "deals": [hands]})
        while True:
            seen = [
                [(env.observe(f"player_{seat}"), env.game.view(seat).key) for seat in (0, 1)]
                + [env.state(), env.rewards, env.infos]
                for env in envs
            ]
            np.testing.assert_equal(*seen)
            if not (legal := envs[0].game.legal_actions()):
                break
            assert all(action % 4 == 0 for action in legal)
            action = rng.choice(legal)
            for env in envs:
                env.step(action)


def every_deal(rules):
    """One for each pair of hands that differs in its ranks. The two take suits from either end."""
    hands = list(itertools.combinations_with_replacement(range(13), rules.kept))
    counts = np.array([np.bincount(hand, minlength=13) for hand in hands])  # (hands, 13)
    low = (((1 << counts) - 1) << 4 * np.arange(13)).sum(axis=1)
    high = (((1 << counts) - 1) << 4 * np.arange(13) + 4 - counts).sum(axis=1)
    first, second = np.nonzero(low[:, None] & high == 0)
    games = new_games(np.zeros(len(first), int), np.ones(len(first), int), rules.target, rules)
    games["hand"] = games["kept"] = np.stack([low[first], high[second]], axis=1)
    return games


@pytest.mark.parametrize(
    ("name", "least_moves", "with_a_choice"),
    [("pegging-2", 1, 1092), pytest.param("pegging-3", 2, 245_456, marks=pytest.mark.heavy)],
)
def test_no_two_information_states_share_an_observation(name, least_moves, with_a_choice):
    """A state is the seat, the ranks that it holds, and the ranks laid, with who laid each."""
    rules, seen = Rules(name), set()
    games = every_deal(rules)
    while len(games):
        batch = GameBatch(games, rules)
        observations, masks = batch.observe().values()
        rows = (masks.sum(axis=1) >= least_moves).nonzero()[0]
        asked = take(games, rows)
        held = asked["hand"][np.arange(len(rows)), asked["turn"], None] >> np.arange(52) & 1
        laid = (asked["played"] // 4 + 1) * (np.arange(8) < asked["laid"][:, None])
        known = asked["turn"][:, None], held.reshape(-1, 13, 4).sum(axis=2), laid, asked["laid_by"]
        states, flags = np.hstack(known).astype(np.int8), np.packbits(observations[rows], axis=1)
        keys, moves = GameBatch(asked, rules).keys(), masks[rows].sum(axis=1).tolist()
        seen.update(zip(map(bytes, states), map(bytes, flags), keys, moves, strict=True))
        rows, actions = masks.nonzero()
        batch = GameBatch(take(games, rows), rules)
        batch.step(actions)
        games = take(batch.records, (batch.turn >= 0).nonzero()[0])
    *ways_to_tell, moves = zip(*seen, strict=True)
    assert [len(set(each)) for each in ways_to_tell] == [len(seen)] * 3
    assert sum(each > 1 for each in moves) == with_a_choice


def test_the_club_of_a_rank_lays_it():
    game = Game(0, dealer=1, deals=[("5H 5S", "TD 6C")], rules="pegging-2")
    assert crib_env.card_names(game.legal_actions()) == "5C"
    with pytest.raises(IllegalMove, match="laid by its club"):
        game.step(crib_env.parse_card("5H"))
    with pytest.raises(CribError, match="pegging alone"):
        game.discard("5H 5S")
    for card in "5C", "10", "5S", "6C":
        game.play(card)
    assert crib_env.card_names(game.pile) == "5H TD 5S 6C"
    assert (game.scores, game.winner, game.skunk, game.starter) == ((0, 3), 1, False, None)
    assert game.events[-1].kind == "last card"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"name": "pegging-3", "target": 121}, "takes no target"),
        ({"name": "pegging-3", "players": 4}, "for two players"),
        ({"name": "pegging3"}, "Did you mean 'pegging-3'"),
        ({"target": True}, "cannot be True"),
        ("standard", "rules are an object"),
    ],
)
def test_rules_that_make_no_sense_are_refused(given, cause):
    with pytest.raises(CribError, match=cause):
        Rules.from_json(given)


@pytest.mark.parametrize(
    "given",
    [
        {"name": "beginner", "target": 61},
        {"name": "pegging-3"},
        {"name": "standard", "target": 121, "players": 3},
    ],
)
def test_rules_come_back_from_json(given):
    assert Rules.from_json(given).as_json() == given
