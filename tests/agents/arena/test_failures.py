"""A failing agent is named, and a working one is never blamed."""

import concurrent.futures
import os
import sys
import threading
import time
from pathlib import Path

import numba
import pytest

from crib_agents import Agent, combine, match
from crib_env import AgentFailure, CribError, Rules
from playing import first_legal

SHORT = Rules(target=1)
ROOMY = 2  # seconds, for agents that must not time out: collecting garbage alone can take 0.1


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda _: 1 / 0, "raised ZeroDivisionError"),
        (lambda _: sys.exit(3), "raised SystemExit"),
        (lambda _: 0, "moved illegally"),
        (lambda _: 99, "99 is not one"),
        (lambda _: "5H", "raised TypeError"),
        (lambda _: time.sleep(60), "no answer in 0.2 seconds"),
    ],
)
def test_a_failing_function_stops_the_match(policy, cause):
    with pytest.raises(
        AgentFailure, match=rf'<lambda> .*{cause}.*Position: .*"hand".*\(game \d+, seed 7\)'
    ):
        match("greedy", policy, 10, seed=7, timeout=0.2 if "no answer" in cause else ROOMY)


class Slow(Agent):
    pauses = iter(())  # shared by its copies

    def act(self, observation):
        time.sleep(next(self.pauses, 0))
        return first_legal(observation)


@pytest.mark.parametrize("agent", [Slow().act, Slow(), combine(discard=Slow, pegging="greedy")])
def test_a_slow_agent_is_timed_for_each_call(agent, monkeypatch):
    monkeypatch.setattr(Slow, "pauses", iter([ROOMY / 20] * 28))  # all in one batch
    assert match(agent, "greedy", 128, rules=SHORT, timeout=ROOMY).games == 128


def test_a_part_of_a_combined_agent_can_hang():
    agent = combine(discard="greedy", pegging=lambda _: time.sleep(60))
    with pytest.raises(AgentFailure, match=r"<lambda> gave no answer in 0.1 seconds"):
        match(agent, "greedy", 2, timeout=0.1)


def test_the_time_limit_holds_outside_the_main_thread():
    def spinning(observation):
        until = time.monotonic() + 10
        while time.monotonic() < until:
            pass

    with concurrent.futures.ThreadPoolExecutor() as pool:
        played = pool.submit(match, spinning, "greedy", 2, timeout=0.1)
    with pytest.raises(AgentFailure, match="spinning gave no answer"):
        played.result()


def test_a_failed_match_leaves_no_empty_record():
    with pytest.raises(AgentFailure):
        match(lambda _: 0, "greedy", 2, record="games.jsonl")
    assert not Path("games.jsonl").exists()


def test_an_agent_that_cannot_be_sent_to_a_worker_is_refused():
    lock = threading.Lock()
    with pytest.raises(CribError, match="cannot be sent to another process"):
        match(lambda _: lock, "greedy", 2, jobs=2)


@pytest.mark.heavy
def test_a_dying_worker_is_reported_with_the_names_and_the_seed():
    def fatal(observation):
        os._exit(1)

    with pytest.raises(AgentFailure, match=r"died while fatal played greedy .*seed 7"):
        match(fatal, "greedy", 10, seed=7, jobs=2)


def test_compiling_is_not_counted_as_an_agents_time():
    def compiling(observation):
        if not waited:
            with numba.core.compiler_lock.global_compiler_lock:
                waited.append(time.sleep(1.4 * ROOMY))
        return first_legal(observation)

    waited = []
    assert match(compiling, "greedy", 2, timeout=ROOMY).games == 2
