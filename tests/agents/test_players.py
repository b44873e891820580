import numpy as np
import pytest

import crib_env
from crib_agents import BUILT_IN, combine, load, match
from crib_env import CribError, GameBatch, Rules, action_cards, card_names
from playing import after, observe, random_game


def positions(games=4, **options):
    return [
        position for seed in range(games) for position, _ in random_game(seed, **options).replay()
    ]


def move(agent, game):
    return card_names(action_cards(game.hands[game.turn], load(agent).act(observe(game))))


@pytest.mark.filterwarnings("ignore:.*was trained for")
@pytest.mark.parametrize("name", [*BUILT_IN, "champion:20"])
@pytest.mark.parametrize("rules", [Rules(), Rules("beginner", 255), Rules(target=2)], ids=str)
def test_every_agent_moves_legally(name, rules):
    seen = GameBatch.of(positions(2, rules=rules)).observe()
    actions = load(name, rules).act(seen)
    assert seen["action_mask"][np.arange(len(actions)), actions].all()


@pytest.mark.parametrize("name", ["greedy", "expert", "ppo", "champion-v1"])
def test_act_takes_every_form_of_observation(name):
    agent, games = load(name), positions(1)
    actions = agent.act(GameBatch.of(games).observe()).tolist()
    assert [agent.act(observe(game)) for game in games] == actions
    assert [agent.act(observe(game, features=True)["observation"]) for game in games] == actions


def test_act_refuses_what_is_no_decision():
    env = crib_env.env()
    env.reset(seed=0, options={"dealer": 1})
    for seen, cause in [
        (env.observe("player_1"), "not that seat's turn"),
        (np.ones(371), "no game"),
        (np.zeros(5), "371"),
        ("5H", "371"),
    ]:
        with pytest.raises(CribError, match=cause):
            load("champion").act(seen)


@pytest.mark.parametrize("name", ["expert", "champion", "novice"])
def test_they_peg_out_when_they_can(name):
    chances = []
    for game in positions(300, scores=(117, 118)):
        points = {
            card: crib_env.score_play([*game.pile, card]).points
            for card in game.legal_actions()
            if card < 52
        }
        if winning := [card for card in points if points[card] + game.scores[game.turn] >= 121]:
            chances.append((game, winning))
    actions = load(name).act(GameBatch.of(game for game, _ in chances).observe())
    assert len(chances) > 50
    assert all(action in winning for action, (_, winning) in zip(actions, chances, strict=True))


@pytest.mark.parametrize("name", ["expert", "champion"])
def test_the_score_changes_the_discard(name):
    deal = "AC 3D 5S 5H JH QH", "2D 7C 6S 8H 9H KS", "7D"
    assert move(name, after(deal=deal)) == "AC 3D"
    assert not {"AC", "3D"} & set(move(name, after(deal=deal, scores=(120, 119))).split())


def test_the_ladder_is_in_order():
    rates = [
        match(name, "greedy", 4000).win_rate for name in ("novice", "club", "master", "champion")
    ]
    assert [0.5, *rates] == sorted([0.5, *rates])
    assert match("ppo", "greedy", 4000).win_rate > 0.61


def test_a_combined_agent_takes_a_phase_from_each():
    both = combine(discard="greedy", pegging="champion-v1")
    for game in positions(1):
        assert both.act(observe(game)) == load(
            "greedy" if game.starter is None else "champion-v1"
        ).act(observe(game))
