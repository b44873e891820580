import concurrent.futures
import contextlib
import io
import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crib_agents import load, match, protocol
from crib_agents.program import MAX_LINE, split_command
from crib_agents.serving import serve
from crib_env import AgentFailure, Rules, View, parse_card
from playing import ROOT, after, observe, random_game

EXAMPLE = (ROOT / "examples/bot.py").read_text()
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


def assert_gone(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        process, patience = psutil.Process(int(pid)), time.monotonic() + 5
        while process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < patience
            time.sleep(0.01)


def served(*requests, agent="greedy"):
    lines = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in requests]
    serve(agent, io.BytesIO(b"\n".join(lines)), answers := io.StringIO(), np.random.default_rng(0))
    return [json.loads(line) for line in answers.getvalue().splitlines()]


def test_views_are_as_the_protocol_says():
    assert after("2C 2D", "AH KS", "KC", "QD", scores=(40, 52)).view(0).as_json() == VIEW
    for game, _ in (each for seed in range(10) for each in random_game(seed).replay()):
        assert View.from_json(game.view(game.turn).as_json(), Rules()) == game.view(game.turn)


@pytest.mark.heavy
def test_a_served_agent_plays_as_it_does_in_process():
    command = f"exec:{sys.executable} -m crib_cli serve greedy"
    through, direct = (match(a, "random", 100, rules="beginner") for a in (command, "greedy"))
    assert (through.pairs, through.margin) == (direct.pairs, direct.margin)


@pytest.mark.parametrize(
    "rules", [Rules("beginner"), Rules("pegging-4"), Rules(players=3), Rules(players=4)], ids=str
)
def test_moves_and_probabilities_cross_the_protocol_in_every_game(rules, monkeypatch):
    class InProcess:
        def __init__(self, command, folder):
            self.agent, self.owner, self.stop = command[0], os.getpid(), lambda: None

        def ask(self, request, timeout):
            return json.dumps(served(request, agent=self.agent)[0]).encode()

    monkeypatch.setattr(protocol, "Program", InProcess)
    through, direct = (match(a, "random", 6, rules=rules) for a in ("exec:greedy", "greedy"))
    assert through.a.points_a_deal == direct.a.points_a_deal
    views = [game.view(game.turn) for game, _ in random_game(0, 20, rules=rules).replay()]
    through, direct = (load(name, rules) for name in ("exec:random", "random"))
    np.testing.assert_allclose(through.probabilities(views), direct.probabilities(views))
    assert through.states_probabilities


def test_a_bot_may_give_probabilities_alone():
    answer = "{'probabilities': [{'3S': 0.2, '9D': 0.8}] * len(json.loads(line)['views'])}"
    with load(bot(f"for line in sys.stdin: print(json.dumps({answer}), flush=True)")) as agent:
        actions = agent.choose(View.from_json(VIEW).records.repeat(2000), np.random.default_rng(0))
    assert np.mean(actions == parse_card("9D")) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (b"{not json", "not one line of JSON"),
        (b"[1]", "is an object"),
        (b"x" * (MAX_LINE + 9), "over the limit"),
        ({}, "needs `views`"),
        ({"views": [VIEW | {"count": 27, "legal": []}]}, "view 1"),
        ({"views": [VIEW, VIEW | {"dealer": "false"}]}, "view 2"),
        ({"views": [VIEW | {"mine": [False, True]}]}, "view 1"),
        ({"views": [VIEW], "rules": {"name": "house"}}, "no rule set"),
        ({"views": [VIEW], "probabilities": "false"}, "true or false"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_serve_answers_a_bad_request_with_an_error_and_goes_on(request_, cause):
    refusal, answer = served(request_, {"id": [7], "views": [VIEW]})
    assert (list(refusal), cause in refusal["error"]) == (["error"], True)
    assert answer == {"id": [7], "moves": ["9D"]}


def test_serve_needs_only_the_keys_that_matter_and_echoes_an_id_with_an_error():
    view = {"scores": [0, 0], "dealer": True, "hand": "5C 5D 5H JS 2C 9D".split()}
    answer, refusal = served({"views": [view]}, {"id": "x", "views": [{}]})
    assert (answer, list(refusal)) == ({"moves": ["2C 9D"]}, ["id", "error"])


def test_an_agent_of_another_game_can_be_served():
    view = {"scores": [0, 0], "dealer": False, "hand": ["5C", "4C"]}
    requests = {"views": [VIEW]}, {"rules": {"name": "pegging-2"}, "views": [view]}
    refusal, answer = served(*requests, agent="equilibrium")
    assert ("only pegging-2" in refusal["error"], answer) == (True, {"moves": ["4C"]})


def test_two_threads_may_share_a_program():
    views = [game.view(game.turn) for game, _ in random_game(0).replay()]
    with load(bot(EXAMPLE)) as agent, concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(agent.act, views)) == agent.act(views).tolist()


def test_a_slow_bot_is_given_small_requests():
    slow = EXAMPLE.replace("    print(", "    time.sleep(0.03 * len(moves))\n    print(")
    with load(bot(slow), timeout=1) as agent:
        assert len(agent.act([View.from_json(VIEW)] * 40)) == 40


def test_a_bot_behind_a_wrapper_is_stopped_on_time():
    inner = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(20)"
    wrapper = load(
        bot(f"subprocess.run([sys.executable, '-c', {inner!r}], start_new_session=True)")
    )
    with pytest.raises(AgentFailure, match="no answer in 1 seconds"):
        match(wrapper, "greedy", 2, timeout=1)
    assert_gone(Path("pid").read_text())


def test_a_crashed_bots_message_survives_where_its_group_cannot_be_signalled(monkeypatch):
    def as_on_macos(group, number):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", as_on_macos)
    with pytest.raises(AgentFailure, match="status 1, saying 'out of luck'"):
        match(bot("sys.exit('out of luck')"), "greedy", 2)


def test_backslashes_are_kept_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = split_command(r'C:\bots\py.exe "C:\my bots\a.py" #1')
    assert words == [r"C:\bots\py.exe", r"C:\my bots\a.py", "#1"]


def test_a_noisy_bot_does_not_block():
    noisy = bot("sys.stderr.write('x' * 5_000_000)\n" + EXAMPLE)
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
        assert_gone(pid)


def test_a_missing_program_is_named():
    with pytest.raises(AgentFailure, match="could not be started"):
        match("exec:./nothing", "greedy", 2)


VALUES = st.none() | st.integers(-2, 300) | st.text("2579KQCDHS ") | st.booleans()


@given(
    st.lists(VALUES, max_size=3) | VALUES | st.dictionaries(st.just("2C 2D"), VALUES | st.floats())
)
def test_any_answer_gives_a_move_or_our_error(move):
    agent = load("exec:unused")
    agent._ask = lambda *_: [move]
    with contextlib.suppress(AgentFailure):
        assert 52 <= agent.act(observe(after())) < 67


@given(
    st.sampled_from(list(VIEW)),
    VALUES | st.lists(VALUES | st.sampled_from(["KH", "AS", "4D"]), max_size=9),
    st.binary(),
)
def test_any_request_gives_moves_or_our_error(key, value, noise):
    answer, *others = served({"views": [VIEW | {key: value}], "unknown": 1}, noise)
    assert "error" in answer or len(answer["moves"]) == 1
    assert all("error" in each for each in others)
