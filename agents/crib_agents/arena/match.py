"""Matches on duplicate deals, in blocks that can be shared among processes or machines."""

import contextlib
import functools
import itertools
import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import threadpoolctl

from crib_agents.arena.block import TALLY, Terms, add_tally, play_block
from crib_agents.arena.result import MatchResult
from crib_agents.arena.stats import verdict
from crib_agents.arena.timeout import time_limit
from crib_agents.combining import combine
from crib_agents.loading import AgentLike, load
from crib_agents.protocol import DEFAULT_TIMEOUT
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.envs.opponents import PHASES
from crib_env.errors import CribError, one_of, plain_interrupts, whole_number
from crib_env.opening import as_seed
from crib_env.rules import RulesLike, as_rules
from crib_env.view import needs_at

MAX_MATCH = 10**10
MAX_JOBS = 4096
_SMALLEST_BLOCK, _LARGEST_BLOCK = 64, 2048  # pairs; fixed, so that `jobs` cannot change a result
_WAVE_SECONDS = 4.0
Outcome: TypeAlias = tuple[Array, str]  # a block's tally and records

_libraries = functools.cache(threadpoolctl.ThreadpoolController)  # finding them is slow


class Lineup(NamedTuple):
    """The agents as they were named, so that each process can load its own."""

    a: AgentLike
    b: AgentLike
    only: str | None
    partner: AgentLike
    timeout: float
    folder: str  # a reused worker may have been started in another

    @contextlib.contextmanager
    def seated(self, terms: Terms) -> Iterator[list[Agent]]:
        with _libraries().limit(limits=1, user_api="blas"), contextlib.ExitStack() as stack:

            def seat(agent: AgentLike) -> Agent:
                loaded = load(agent, terms.rules, timeout=self.timeout)
                if loaded is not agent:  # the caller's own agent is the caller's to close
                    stack.enter_context(loaded)
                return loaded

            agents = [seat(self.a), seat(self.b)]
            if self.only:
                for side, agent in enumerate(agents):
                    phases = dict.fromkeys(PHASES, seat(self.partner)) | {self.only: agent}
                    agents[side] = combine(discard=phases["discard"], pegging=phases["pegging"])
                    agents[side].name = agent.name
            stack.enter_context(time_limit(self.timeout))
            yield agents


def _blocks(pairs: int) -> Iterator[range]:
    """Small at first, so that slow agents show progress; in equal fours, to share out well."""
    first = 0
    for number in itertools.count():
        if first >= pairs:
            return
        size = min(_SMALLEST_BLOCK << min(number // 4, 10), _LARGEST_BLOCK)
        yield range(first, min(first + size, pairs))
        first += size


def _play_task(lineup: Lineup, terms: Terms, blocks: list[range]) -> list[Outcome | CribError]:
    """A failure is returned, not raised, so that the earliest is the one reported."""
    outcomes: list[Outcome | CribError] = []
    try:
        with contextlib.ExitStack() as stack:
            if Path(lineup.folder).is_dir():
                stack.enter_context(contextlib.chdir(lineup.folder))
            with warnings.catch_warnings(action="ignore"):  # the first process has given them
                agents = stack.enter_context(lineup.seated(terms))
            for block in blocks:
                outcomes.append(play_block(agents, terms, block))
    except CribError as error:
        outcomes.append(error)
    return outcomes


def _play_in_parallel(lineup: Lineup, terms: Terms, pairs: int, jobs: int) -> Iterator[Outcome]:
    """In waves, and not as a stream: killing a busy worker would leave its bots behind."""
    import joblib  # slow to import, and most uses of this package never need it

    blocks, each = _blocks(pairs), 4
    jobs = joblib.effective_n_jobs(-1) if jobs == -1 else jobs
    with joblib.Parallel(jobs, batch_size=1) as parallel:
        while wave := list(itertools.islice(blocks, each * jobs)):
            began, shares = (
                time.perf_counter(),
                [wave[job::jobs] for job in range(min(jobs, len(wave)))],
            )
            done = parallel(joblib.delayed(_play_task)(lineup, terms, share) for share in shares)
            for outcome in itertools.chain.from_iterable(itertools.zip_longest(*done)):
                if isinstance(outcome, CribError):
                    raise outcome
                if outcome:
                    yield outcome
            if time.perf_counter() - began < _WAVE_SECONDS:
                each = min(2 * each, 32)


def match(
    a: AgentLike,
    b: AgentLike,
    games: int = 10_000,
    seed: int | None = 0,
    *,
    jobs: int = 1,
    rules: RulesLike = "standard",
    scores: tuple[int, int] = (0, 0),
    only: str | None = None,
    partner: AgentLike = "expert",
    until_decided: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    record: str | os.PathLike[str] | None = None,
    progress: Callable[[MatchResult], None] | None = None,
) -> MatchResult:
    """Play A against B, each set of cards twice with the seats swapped.

    An odd number of `games` is rounded up. `scores` are A's and B's at the start. With `only`,
    the two play that phase alone, and `partner` plays the other for both. `until_decided` stops
    as soon as the sequential test can. An agent may take `timeout` seconds over one call.
    `record` names a new file for the games. Ctrl-C gives the result so far.
    """
    rules, pairs = as_rules(rules), (whole_number("games", games, 1, MAX_MATCH) + 1) // 2
    jobs = -1 if jobs == -1 else whole_number("jobs", jobs, 1, MAX_JOBS)
    if only is not None:
        one_of("phase", only, PHASES)
    if not 0 < timeout <= 1e6:
        raise CribError(f"timeout must be above 0 and at most a million seconds, not {timeout}.")
    terms = Terms(rules, as_seed(seed), needs_at(scores, rules), record is not None)
    lineup = Lineup(a, b, only, partner, timeout, str(Path.cwd()))
    total, decided, interrupted = np.zeros(1, TALLY), None, False

    with contextlib.ExitStack() as stack:
        agents = stack.enter_context(lineup.seated(terms))
        names, began = [agent.name for agent in agents], time.perf_counter()
        file = stack.enter_context(Path(record).open("x", encoding="utf-8")) if record else None

        def result() -> MatchResult:
            seconds = time.perf_counter() - began
            ending = {"verdict": decided, "interrupted": interrupted}
            return MatchResult.of(total, names, rules, terms.seed, seconds, **ending)

        if jobs == 1:
            outcomes: Iterator[Outcome] = (
                play_block(agents, terms, block) for block in _blocks(pairs)
            )
        else:
            outcomes = _play_in_parallel(lineup, terms, pairs, jobs)
        try:
            with plain_interrupts():
                for tally, lines in outcomes:
                    if file:
                        file.write(lines)
                    add_tally(total, tally)
                    if progress:
                        progress(result())
                    if until_decided and (decided := verdict(total["pairs"][0])):
                        break
        except KeyboardInterrupt:
            if not total["pairs"].any():
                raise
            interrupted = True
        return result()
