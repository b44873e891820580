import contextlib
import io
import json
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crib_agents import load, match, protocol
from crib_env import AgentFailure, CribError, Rules, View
from playing import ROOT, after, observe, random_game

VIEW = {
    "scores": [40, 52],
    "dealer": False,
    "hand": ["3S", "8H", "9D"],
    "discards": ["2C", "2D"],
    "starter": "7D",
    "played": ["KC", "QD"],
    "mine": [True, False],
    "pile": ["KC", "QD"],
    "count": 20,
    "legal": ["3S", "8H", "9D"],
}


def bot(source):
    Path("bot.py").write_text("import json, os, subprocess, sys, time\n" + source)
    return f"exec:{sys.executable} bot.py"


def served(request, agent="champion"):
    protocol.serve(
        load(agent).under, io.BytesIO(request), answers := io.StringIO(), np.random.default_rng(0)
    )
    return answers.getvalue()


def test_views_are_as_the_protocol_says():
    assert after("2C 2D", "AH KS", "KC", "QD", scores=(40, 52)).view(0).as_json() == VIEW
    for game, _ in (each for seed in range(10) for each in random_game(seed).replay()):
        assert View.from_json(game.view(game.turn).as_json(), Rules()) == game.view(game.turn)


def test_a_served_agent_plays_as_it_does_in_process():
    through = match(
        f"exec:{sys.executable} -m crib_cli serve greedy", "random", 100, rules="beginner"
    )
    direct = match("greedy", "random", 100, rules="beginner")
    assert (through.pairs, through.margin) == (direct.pairs, direct.margin)


def test_a_noisy_bot_does_not_block():
    noisy = bot("sys.stderr.write('x' * 5_000_000)\n" + (ROOT / "examples/bot.py").read_text())
    assert match(noisy, "random", 10).games == 10


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("input(); sys.exit('out of luck')", "exited with status 1, saying 'out of luck'"),
        ("time.sleep(100)", "no answer in 1 seconds"),
        ("input(); print('hello', flush=True); input()", "printed b'hello"),
        ("input(); print('{\"moves\": []}', flush=True); input()", "gave 0 moves for 1 views"),
        ('input(); print(\'{"moves": ["5Z"]}\', flush=True); input()', "'5Z' is not a card"),
        (
            "print(json.dumps({'moves': [json.loads(input())['views'][0]['hand'][0]]}))",
            "expected 2 cards",
        ),
        ("while True: sys.stdout.write('x' * 100_000)", "printed b'xxx"),
    ],
)
def test_a_failing_bot_stops_the_match_and_leaves_no_process(source, cause):
    family = "child = subprocess.Popen(['sleep', '100'], stdout=subprocess.DEVNULL)\n"
    family += "open('pids', 'w').write(f'{os.getpid()} {child.pid}')\n"
    with pytest.raises(AgentFailure, match=rf'exec:.*{cause}.*"hand".*seed 4'):
        match(bot(family + source), "greedy", 2, seed=4, timeout=1 if "sleep" in source else 30)
    for pid in Path("pids").read_text().split():
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(pid))
            assert (
                process.status() == psutil.STATUS_ZOMBIE or not psutil.wait_procs([process], 5)[1]
            )


def test_a_missing_program_is_named():
    with pytest.raises(AgentFailure, match="could not be started"):
        match("exec:./nothing", "greedy", 2)


VALUES = st.none() | st.integers(-2, 300) | st.text("2579KQCDHS ") | st.booleans()


@given(st.lists(VALUES, max_size=3) | VALUES)
def test_any_answer_gives_a_move_or_our_error(move):
    agent = load("exec:unused")
    agent._ask = lambda views: [move]
    with contextlib.suppress(AgentFailure):
        assert 52 <= agent.act(observe(after())) < 67


@given(
    st.sampled_from(list(VIEW)),
    VALUES | st.lists(VALUES | st.sampled_from(["KH", "AS", "4D"]), max_size=9),
    st.binary(),
)
def test_any_request_gives_moves_or_our_error(key, value, noise):
    request = json.dumps({"views": [VIEW | {key: value}], "unknown": 1}).encode()
    with contextlib.suppress(CribError):
        assert len(json.loads(served(request, "expert"))["moves"]) == 1
    with contextlib.suppress(CribError):
        assert served(noise) == ""
