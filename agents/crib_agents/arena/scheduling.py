"""Seating a match's agents, and playing its blocks in this process or in many."""

import concurrent.futures
import contextlib
import functools
import itertools
import pickle
import sys
import time
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import threadpoolctl

from crib_agents.arena.block import Tally, Terms, agent_at, play_block
from crib_agents.arena.entrant import Entrant
from crib_agents.arena.timeout import time_limit
from crib_agents.combining import Combined
from crib_env.agent import Agent
from crib_env.errors import AgentFailure, CribError

_SMALLEST_BLOCK, _LARGEST_BLOCK = 64, 2048  # sets; fixed, so that `jobs` cannot change a result
_WAVE_SECONDS = 4.0
type Outcome = tuple[Tally, str]  # a block's tally and records

_libraries = functools.cache(threadpoolctl.ThreadpoolController)  # finding them is slow


class Lineup(NamedTuple):
    agents: tuple[Entrant, Entrant]  # A and B
    partner: Entrant | None
    timeout: float | None
    folder: str  # a reused worker may have been started in another

    @contextlib.contextmanager
    def seated(self, terms: Terms) -> Iterator[list[list[Agent]]]:
        """A table for each game of a set, in order from A's seat. No two seats share a copy."""
        rules = terms.rules
        who = [agent_at(place, rules) for place in range(rules.players)] * rules.sides
        with _libraries().limit(limits=1, user_api="blas"), contextlib.ExitStack() as stack:
            copies = [
                iter(stack.enter_context(entrant.seated(who.count(agent))))
                for agent, entrant in enumerate(self.agents)
            ]
            agents = [next(copies[agent]) for agent in who]
            if self.partner:
                partners = stack.enter_context(self.partner.seated(len(agents)))
                agents = [
                    Combined(own, partner, own.name)
                    if terms.only == "discard"
                    else Combined(partner, own, own.name)
                    for own, partner in zip(agents, partners, strict=True)
                ]
            stack.enter_context(time_limit(self.timeout, any(agent.may_hang for agent in agents)))
            yield [
                agents[first : first + rules.players] for first in range(0, len(who), rules.players)
            ]


def _blocks(sets: int) -> Iterator[range]:
    """Small at first, so that slow agents show progress; in equal fours, to share out well."""
    first = 0
    for number in itertools.count():
        if first >= sets:
            return
        size = min(_SMALLEST_BLOCK << min(number // 4, 10), _LARGEST_BLOCK)
        yield range(first, min(first + size, sets))
        first += size


def play_here(lineup: Lineup, terms: Terms, sets: int) -> Generator[Outcome]:
    with lineup.seated(terms) as tables:
        for block in _blocks(sets):
            yield play_block(tables, terms, block)


def _play_task(lineup: Lineup, terms: Terms, blocks: list[range]) -> list[Outcome | CribError]:
    """A failure is returned, not raised, so that the earliest is the one reported."""
    outcomes: list[Outcome | CribError] = []
    try:
        with contextlib.ExitStack() as stack:
            if Path(lineup.folder).is_dir():
                stack.enter_context(contextlib.chdir(lineup.folder))
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # an agent may print
            with warnings.catch_warnings(action="ignore"):  # the first process has given them
                tables = stack.enter_context(lineup.seated(terms))
            for block in blocks:
                outcomes.append(play_block(tables, terms, block))
    except CribError as error:
        outcomes.append(error)
    return outcomes


def play_in_parallel(lineup: Lineup, terms: Terms, sets: int, jobs: int) -> Generator[Outcome]:
    """In waves, and not as a stream: killing a busy worker would leave its bots behind."""
    import joblib  # slow to import, and most uses of this package never need it

    for entrant in filter(None, [*lineup.agents, lineup.partner]):
        entrant.release()  # the workers make their own copies
    blocks, each = _blocks(sets), 1  # for each job in a wave: few at first, so that progress shows
    jobs = joblib.effective_n_jobs(-1) if jobs == -1 else jobs
    # Weights that joblib mapped from a file would be read-only, which kernels compile anew for.
    with joblib.Parallel(jobs, batch_size=1, max_nbytes=None) as parallel:
        while wave := list(itertools.islice(blocks, each * jobs)):
            began = time.perf_counter()
            shares = [wave[job::jobs] for job in range(min(jobs, len(wave)))]
            with _explaining_workers(lineup, terms, wave):
                done = parallel(joblib.delayed(_play_task)(lineup, terms, own) for own in shares)
            for outcome in itertools.chain.from_iterable(itertools.zip_longest(*done)):
                if isinstance(outcome, CribError):
                    raise outcome
                if outcome:
                    yield outcome
            if time.perf_counter() - began < _WAVE_SECONDS:
                each = min(4 * each, 32)


@contextlib.contextmanager
def _explaining_workers(lineup: Lineup, terms: Terms, wave: list[range]) -> Iterator[None]:
    a, b = (entrant.name for entrant in lineup.agents)
    try:
        yield
    except pickle.PicklingError as error:
        raise CribError(
            f"{a} or {b} cannot be sent to another process. "
            "Name it as file.py:name, or use one job."
        ) from error
    except concurrent.futures.BrokenExecutor as error:
        first, last = terms.rules.sides * wave[0].start + 1, terms.rules.sides * wave[-1].stop
        raise AgentFailure(
            f"a process died while {a} played {b} (games {first:,} to {last:,}, "
            f"seed {terms.seed}). An agent crashed it, ran it out of memory or could not be sent "
            "to it; try one job."
        ) from error
