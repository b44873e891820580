"""The agent that plays is the one that was entered, and it learns no hidden card from a set."""

import collections
import itertools
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import crib_env
from crib_agents import load, match
from crib_env import LAYOUT
from playing import DATA, ROOT, after, first_legal, observe

# Fails on being dealt its opponent's cards of another game, or of another seat of this one.
SPY = """
SEEN = set()

def note(hand, seen):
    assert not seen & set(map(tuple, json.load(open("others.json")).get(str(hand), [])))
    seen.add(tuple(hand))

def spy(observation, seen=SEEN):
    if observation["observation"][:52].sum() > 4:
        note(observation["observation"][:52].nonzero()[0].tolist(), seen)
    return observation["action_mask"].argmax()

class Spy:
    def __init__(self):
        self.seen = set()

    def act(self, observation):
        return spy(observation, self.seen)

if __name__ == "__main__":
    for line in sys.stdin:
        views = json.loads(line)["views"]
        for hand in (view["hand"] for view in views if len(view["hand"]) > 4):
            note([4 * "A23456789TJQK".index(r) + "CDHS".index(s) for r, s in hand], SEEN)
        moves = [" ".join(view["hand"][4:]) or view["legal"][0] for view in views]
        print(json.dumps({"moves": moves}), flush=True)
"""

# As B, it is loaded after A has entered, and before A is copied for any seat or worker.
REPLACING = """
import os, crib_agents

if os.path.exists("newer.safetensors"):
    os.replace("newer.safetensors", "agent.safetensors")
agent = crib_agents.load("greedy")
"""


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("form", ["object", "class", "spy.py:spy", "spy:spy", "program"])
def test_no_copy_of_an_agent_sees_two_hands_of_one_deal(form, players):
    terms = {"games": 4, "rules": crib_env.Rules(target=5, players=players)}
    match(first_legal, "greedy", **terms, record="games.jsonl")
    others = collections.defaultdict(list)
    for game, _, _ in crib_env.read_records("games.jsonl"):
        for hand, other in itertools.permutations(game.rewound().hands, 2):
            others[str(list(hand))].append(other)
    Path("others.json").write_text(json.dumps(others))
    source = "import json, sys\n" + SPY
    Path("spy.py").write_text(source)
    exec(source, names := {"__name__": "spy"})
    program = f"exec:{sys.executable} spy.py"
    agent = {"object": names["Spy"](), "class": names["Spy"], "program": program}.get(form, form)
    assert match(agent, "greedy", **terms).games == 4


class Following:
    """Checks that its state is always that of the game in hand."""

    batched = True

    def initial_state(self, games):
        return np.zeros((games, 52), np.int8)

    def act(self, observation, state):
        seen, discarding = observation["observation"], observation["action_mask"][:, 52] == 1
        hands = seen[:, LAYOUT["hand"]]
        first = discarding & (seen[:, LAYOUT["need"]].sum(axis=1) == 121 // 16 + 121 % 16)
        first &= (seen[:, LAYOUT["need"]] == seen[:, LAYOUT["opponent_need"]]).all(axis=1)
        assert (first | state.any(axis=1)).all()
        assert (hands <= state)[~discarding].all()
        return observation["action_mask"].argmax(axis=1), np.where(
            discarding[:, None], hands, state
        )


def test_an_agent_with_memory_follows_each_game():
    assert match(Following, "random", 300).margin == match(first_legal, "random", 300).margin


def test_an_agent_may_ask_for_the_last_deal():
    layout, shown = crib_env.observation_layout("standard", last_deal=True), []

    def watching(observation):
        shown.append(observation["observation"][layout["last_crib"]].sum())
        return first_legal(observation)

    watching.last_deal = True
    match(watching, "greedy", 2, only="discard", partner="greedy")
    assert shown[:3] == [0, 4, 4]


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("name", ["agent.safetensors", "mine.py:agent"])
def test_a_file_that_is_replaced_once_its_agent_has_entered_changes_nothing(name, jobs):
    shutil.copy(DATA / "selfplay-v1/agent.safetensors", "agent.safetensors")
    Path("mine.py").write_text("import crib_agents\nagent = crib_agents.load('agent.safetensors')")
    Path("other.py").write_text(REPLACING)
    terms = {"games": 600, "rules": crib_env.Rules(target=10)}
    expected = match(name, "other.py:agent", **terms)
    shutil.copy(DATA / "ppo-v1/agent.safetensors", "newer.safetensors")
    assert match(name, "other.py:agent", **terms, jobs=jobs) == expected
    assert match(name, "other.py:agent", **terms).margin != expected.margin


def test_each_copy_of_code_may_change_the_agent_that_it_loads():
    shutil.copy(DATA / "ppo-v1/agent.safetensors", "agent.safetensors")
    Path("mine.py").write_text(
        "import crib_agents\n"
        "agent = crib_agents.load('agent.safetensors')\n"
        "weights = next(iter(agent.weights.values()))\n"
        "assert weights.any()\n"
        "weights *= 0\n"
    )
    assert match("mine.py:agent", "greedy", 2).games == 2


def test_the_callers_own_program_is_left_running():
    with load(f"exec:{sys.executable} {ROOT / 'examples/bot.py'}") as bot:
        action = bot.act(observe(after()))
        process = bot._program.process
        match(bot, "greedy", 2)
        assert (process.poll(), bot.act(observe(after()))) == (None, action)
