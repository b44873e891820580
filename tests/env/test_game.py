import copy
import random

import numpy as np
import pytest
from scipy import stats

import crib_env
from crib_env import CribError, Game, IllegalMove, Rules
from playing import CASES, DEAL, GAMES, after, random_deal, random_game
from referee import Referee


@pytest.mark.parametrize("case", CASES["deal"], ids=lambda case: case["kind"])
def test_deal_cases(case):
    moves = case["pone_discard"], case["dealer_discard"], *case["plays"].split()
    game = after(
        *moves, deal=(case["pone"], case["dealer"], case["starter"]), scores=case["scores"]
    )
    assert list(game.scores) == case["final"]
    assert game.winner == {None: None, "pone": 0, "dealer": 1}[case["winner"]]


@pytest.mark.parametrize("games", [400, pytest.param(5000, marks=pytest.mark.heavy)])
@pytest.mark.parametrize("rules", [*GAMES, Rules("beginner")], ids=str)
def test_random_games_match_the_referee_turn_by_turn(rules, games):
    """Half begin near the target, and some have only low cards, which make long piles."""
    rng, env = random.Random(str(rules)), crib_env.env(rules=rules)
    for number in range(games):
        near = number % 2 and not rules.pegging_only
        scores = [rng.randint(100, 120) if near else 0 for _ in range(rules.sides)]
        pack, deals = range(24 if number % 7 == 0 else 52), 10 if near else 24
        deals = [random_deal(rng, rules, pack) for _ in range(1 if rules.pegging_only else deals)]
        dealer = rng.randrange(rules.players)
        referee = Referee(iter(deals).__next__, dealer, scores, rules.name, players=rules.players)
        sides = [referee.side(seat) for seat in range(rules.players)]
        env.reset(options={"deals": deals, "dealer": dealer, "scores": scores})
        while referee.turn is not None:
            assert env.agent_selection == f"player_{referee.turn}"
            assert env.last()[0]["action_mask"].nonzero()[0].tolist() == referee.legal
            action, before = rng.choice(referee.legal), list(referee.scores)
            referee.step(action)
            env.step(action)
            assert list(env.rewards.values()) == [referee.scores[s] - before[s] for s in sides]
        assert all(env.terminations.values())
        assert (env.game.winner, list(env.game.scores)) == (referee.winner, referee.scores)
        if number < 60:
            assert [event.seat for event in env.game.events if event.kind == "pass"] == referee.goes


@pytest.mark.parametrize("rules", GAMES[:4], ids=str)
def test_the_log_accounts_for_every_point(rules):
    for seed in range(40):
        scores = [0, 0] if rules.pegging_only else [3 * seed, 90, 100][: rules.sides]
        game = random_game(seed, scores=scores, rules=rules)
        for event in game.events:
            scores[rules.side_of(event.seat)] += event.points
        assert tuple(scores) == game.scores
        assert game.events[-1].points > 0
        assert all(event.reason for event in game.events if event.points)


def test_the_log_tells_a_deal_in_order():
    game = after("2C 2D", "AH KS", *"KC QD 9D 7C 3S 6S 8H 4H".split())
    kinds = " ".join(event.kind for event in game.events)
    assert kinds == (
        "deal discard discard starter play play play pass go play play play play play "
        "last card hand hand crib deal"
    )


def dealt(game):
    return [event.cards for event in game.events if event.kind in ("deal", "starter")]


def test_cards_depend_on_the_seed_alone():
    game, rng = Game(5), random.Random(99)
    for _ in range(40):
        game.step(rng.choice(game.legal_actions()))
    assert dealt(game) == dealt(random_game(5, 40))
    assert dealt(random_game(5, 40, deals=[DEAL]))[2:] == dealt(game)[2:]
    assert dealt(random_game(6, 40)) != dealt(game)


def test_deals_are_uniform():
    batch = crib_env.BatchEnv(100_000)
    first = batch.reset(seed=0)
    second = batch.step(batch.sample_actions())
    starters = batch.step(batch.sample_actions()).observation[:, crib_env.LAYOUT["starter"]]
    pones, dealers = (step.observation[:, :52].astype(np.float32) for step in (first, second))
    together, apart = (
        (pones.T @ pones)[np.triu_indices(52, 1)],
        (pones.T @ dealers)[~np.eye(52, dtype=bool)],
    )
    tallies = (
        pones.sum(0),
        dealers.sum(0),
        starters[:, :13].sum(0),
        starters[:, 13:].sum(0),
        np.bincount(first.seat),
    )
    for counts in (*tallies, together, apart):
        assert stats.chisquare(counts.astype(float)).pvalue > 0.001
    assert not (pones * dealers).any()


@pytest.mark.parametrize(
    ("moves", "bad", "cause"),
    [
        ([], lambda game: game.play("KC"), "discard first"),
        ([], lambda game: game.discard("KC AH"), "AH is not in the hand"),
        (["2C 2D", "AH KS"], lambda game: game.step(60), "discards are over"),
        (["2C 2D", "AH KS"], lambda game: game.play("2C"), "2C is not in the hand"),
        (
            ["2C 2D", "AH KS", "KC", "7C", "8H"],
            lambda game: game.play("QD"),
            "from 25 to 35. Legal cards: 4H 6S",
        ),
    ],
)
def test_an_illegal_move_changes_nothing(moves, bad, cause):
    game = after(*moves)
    before = game.view(0), game.view(1), game.events
    with pytest.raises(IllegalMove, match=cause):
        bad(game)
    assert (game.view(0), game.view(1), game.events) == before


@pytest.mark.parametrize(
    "options",
    [
        {"scores": (121, 0)},
        {"scores": (-1, 0)},
        {"scores": 3},
        {"scores": (1.5, 0)},
        {"dealer": 2},
        {"seed": -1},
        {"deals": [(DEAL[0], DEAL[1], "KC")]},
        {"deals": DEAL},
        {"deals": 3},
        {"deals": [DEAL] * 1001},
        {"scores": "00"},
        {"scores": {0: 5, 1: 7}},
        {"players": 5},
        {"players": 3, "scores": (0, 0)},
        {"players": 4, "scores": (0, 0, 0, 0)},
        {"players": 3, "deals": [DEAL]},
        {"players": 2, "rules": Rules(players=3)},
        {"rules": "pegging-2", "scores": (5, 0)},
        {"rules": "pegging-2", "deals": [("AC 2C", "3C 4C")] * 2},
    ],
)
def test_impossible_openings_are_refused(options):
    with pytest.raises(CribError):
        Game(**options)


@pytest.mark.parametrize("duplicate", [Game.copy, copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(duplicate):
    game = random_game(1, 15)
    events, twin = game.events, duplicate(game)
    twin.step(twin.legal_actions()[0])
    assert game.events == events == twin.events[: len(events)]
    assert len(twin.events) > len(events)


def test_a_move_can_be_taken_back():
    game, earlier = after("2C 2D", "AH KS", "KC", "QD"), after("2C 2D")
    game.undo()
    game.undo(to=1)
    assert (game.events, game.view(1)) == (earlier.events, earlier.view(1))
    assert [(move, crib_env.card_names(cards)) for move, cards in game.undone] == [
        (4, "QD"),
        (2, "AH KS"),
    ]
    with pytest.raises(IllegalMove, match="no move"):
        after().undo()


def test_a_bare_rank_is_enough_in_pegging():
    game = after("KC 9D", "AH KS", "2")
    assert crib_env.card_names(game.pile) == "2C"


@pytest.mark.parametrize("target", [1, 61, 255])
def test_the_winner_has_the_target_exactly(target):
    scores = crib_env.random_playouts(2000, 0, Rules(target=target))
    assert (scores.max(axis=1) == target).all()
    assert ((scores.min(axis=1) >= 0) & (scores.min(axis=1) < target)).all()
    assert 0.45 < (scores[:, 0] == target).mean() < 0.55
