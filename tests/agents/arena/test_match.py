import random

import numpy as np
import pytest

import crib_env
from crib_agents import Agent, combine, match
from crib_env import CribError, Rules
from playing import first_legal


def dice(observation):
    legal = observation["action_mask"].nonzero()[0]
    return random.choice([np.random.choice(legal), legal[0]])  # noqa: NPY002


def test_duplicate_deals_cancel_all_luck_between_twins():
    result = match("greedy", "greedy", 2000)
    assert (result.win_rate, result.margin, result.pairs) == (0.5, 0, (0, 1000, 0))
    assert result.win_rate_as_first_dealer > 0.53
    assert result.a == result.b


def test_a_seed_gives_one_result_for_any_jobs():
    state, alone = random.getstate(), match(dice, "random", 700, seed=5)
    assert random.getstate() == state
    assert alone == match(dice, "random", 700, seed=5, jobs=2) != match(dice, "random", 700, seed=6)


def test_the_figures_agree_with_the_recorded_games():
    result = match("greedy", "random", 301, scores=(10, 45), record="games.jsonl")
    margins, pegged = [], []
    for game, players, _ in crib_env.read_records("games.jsonl"):
        seat = players.index("greedy")
        assert game.rewound().scores[seat] == 10
        margins.append(game.scores[seat] - game.scores[1 - seat])
        deals = []
        for event in game.events:
            if event.kind == "deal":
                deals.append([event.seat, 0])
            elif event.seat == seat and event.kind not in ("hand", "crib"):
                deals[-1][1] += event.points
        pegged += [points for dealer, points in deals[:-1] if dealer == seat]
    margins = np.array(margins)
    assert (result.games, result.win_rate) == (302, np.mean(margins > 0))
    assert (result.a.skunks, result.b.skunks) == (sum(margins >= 31), sum(margins <= -31))
    assert result.margin == pytest.approx(margins.mean())
    assert result.a.points_a_deal["dealer"]["pegging"] == pytest.approx(np.mean(pegged))
    with pytest.raises(FileExistsError):
        match("greedy", "random", 2, record="games.jsonl")


def test_no_call_holds_both_games_of_a_pair():
    calls = []

    def spy(batch):
        hands = batch["observation"][batch["action_mask"][:, 52] == 1, :52]
        calls.append({tuple(hand.nonzero()[0]) for hand in hands})
        return batch["action_mask"].argmax(axis=1)

    spy.batched = True
    match(spy, "random", 20, record="games.jsonl")
    for game, _, _ in crib_env.read_records("games.jsonl"):
        dealt = game.rewound().hands
        holding = [[place for place, call in enumerate(calls) if hand in call] for hand in dealt]
        assert holding[1][0] - holding[0][0] > 20


def test_a_subclass_may_write_act_alone():
    class Simple(Agent):
        def __init__(self):
            pass

        def act(self, observation):
            return first_legal(observation)

    result = match(Simple(), first_legal, 10)
    assert (result.a.name, result.margin) == ("Simple", 0)


def test_only_one_phase_is_compared():
    result = match("random", "greedy", 2000, only="pegging", partner="greedy")
    own, theirs = result.a.points_a_deal["pone"], result.b.points_a_deal["pone"]
    assert own["hand"] == pytest.approx(theirs["hand"], abs=0.15)
    assert own["pegging"] < theirs["pegging"] - 0.5


def test_a_clear_match_is_decided_early():
    result = match("random", "greedy", 10**6, until_decided=True)
    assert (result.verdict, result.games) == ("weaker", 128)
    fixed = match("random", "greedy", 128)
    assert result.ci95[1] > fixed.ci95[1]
    assert result.margin_ci95[1] > fixed.margin_ci95[1]


def test_the_even_band_can_be_set():
    wide, narrow = (match("greedy", "greedy", until_decided=True, even=e) for e in (0.05, 0.01))
    assert (wide.verdict, narrow.verdict) == ("even", "even")
    assert wide.games < narrow.games / 3
    assert 0.45 < wide.ci95[0] < 0.49


def test_ctrl_c_gives_the_result_so_far():
    def interrupt(_):
        raise KeyboardInterrupt

    result = match("greedy", "random", 10**6, progress=interrupt)
    assert (result.interrupted, result.games) == (True, 128)


@pytest.mark.parametrize(
    "terms",
    [
        {"games": 0},
        {"games": 10**11},
        {"jobs": 0},
        {"scores": (121, 0)},
        {"only": "peg"},
        {"timeout": 0},
        {"partner": "random"},
        {"even": 0.01},
        {"even": 0.5, "until_decided": True},
        {"measure": "elo"},
        {"record": 3},
        {"rules": "pegging-2", "measure": "win"},
        {"rules": "pegging-2", "only": "pegging"},
        {"rules": "pegging-2", "scores": (5, 0)},
        {"rules": "pegging-2", "review": True},
        {"players": 3, "review": True},
    ],
    ids=str,
)
def test_bad_terms_are_refused(terms):
    with pytest.raises(CribError):
        match("greedy", "random", **terms)


def test_a_seed_gives_the_results_that_it_always_has():
    result = match("greedy", "random", 1000, seed=3, scores=(0, 50))
    assert (result.pairs, result.margin, result.a.skunks, result.b.skunks) == (
        (221, 250, 29),
        -13.933,
        1,
        231,
    )


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_side_plays_the_same_cards_and_is_scored_as_the_records_say(players):
    terms = {"players": players, "measure": "game_points", "scores": (0, 20)}
    result = match("greedy", "random", 119, **terms, record="games.jsonl")
    records, sides = list(crib_env.read_records("games.jsonl")), result.rules.sides
    wins, margins, points, pegged = [], [], [], []
    for number, (game, names, _) in enumerate(records):
        own = number % sides
        assert [name == "greedy" for name in names] == [s % sides == own for s in range(players)]
        assert game.rewound().hands == records[number - own].game.rewound().hands
        stakes = [0 if score == 121 else 3 if score <= 90 else 2 for score in game.scores]
        wins.append(game.winner == own)
        margins.append(game.scores[own] - np.delete(game.scores, own).mean())
        points.append((sum(stakes) if wins[-1] else -stakes[own]) / (sides - 1))
        deals = []
        for event in game.events:
            if event.kind == "deal":
                deals.append([event.seat % sides, 0])
            elif event.kind == "hand" and event.seat % sides == own:
                deals[-1][1] += event.points
        pegged += [shown for dealer, shown in deals[:-1] if dealer != own]
    assert (result.games, result.win_rate) == (120, pytest.approx(np.mean(wins)))
    assert (result.margin, result.score) == pytest.approx((np.mean(margins), np.mean(points)))
    assert result.a.points_a_deal["pone"]["hand"] == pytest.approx(np.mean(pegged))


def test_with_three_a_third_is_par():
    result = match("greedy", "greedy", 300, players=3)
    assert (result.win_rate, result.margin, result.pairs) == (1 / 3, 0, (0, 100, 0, 0))
    assert "against two of greedy" in str(result)
    assert "a third is par" in str(result)


def test_a_pegging_game_is_decided_by_its_margin():
    result = match("greedy", "greedy", 200_000, rules="pegging-3")
    assert result.margin_as_first_pone == pytest.approx(-1.572145, abs=0.02)  # the exact value
    assert (result.score, result.win_rate, result.ci95, result.a.skunks) == (0, None, None, None)
    assert "%" not in str(result).replace("95%", "")
    assert match("greedy", "random", rules="pegging-3", until_decided=True).verdict == "stronger"


@pytest.mark.parametrize("rules", ["pegging-2", Rules(players=3)], ids=str)
def test_an_agent_of_the_two_player_game_refuses_others(rules):
    with pytest.raises(CribError, match="champion-v1 cannot play"):
        match("champion-v1", "greedy", 2, rules=rules)


def test_a_review_finds_the_phase_that_loses():
    careless = combine(discard="champion", pegging="random")
    result = match(careless, "champion", 128, review=True, record="games.jsonl")
    discard, pegging = result.review.by("phase")
    assert discard.cost < 0.01 < 0.1 < pegging.cost
    assert pegging.opponents_cost < 0.02
    worst = result.review.costliest[0]
    game = crib_env.read_record("games.jsonl", worst.game).game
    seen = [position.view(position.turn).as_json() for position, _ in game.replay()]
    assert worst.position in seen
    assert {worst.move, worst.best} <= set(worst.position["legal"])
    assert worst.move != worst.best
