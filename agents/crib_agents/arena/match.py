"""A match between two agents, on duplicate deals."""

import contextlib
import io
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from crib_agents.arena.block import Tally, Terms
from crib_agents.arena.entrant import Entrant
from crib_agents.arena.measures import measure_for, sample_of, scale_of
from crib_agents.arena.result import MatchResult
from crib_agents.arena.scheduling import Lineup, play_here, play_in_parallel
from crib_agents.arena.stats import verdict
from crib_agents.loading import AgentLike
from crib_agents.program import check_timeout
from crib_env.envs.opponents import PHASES
from crib_env.errors import CribError, one_of, plain_interrupts, true_or_false, whole_number
from crib_env.opening import as_seed, needs_at
from crib_env.rules import Rules, RulesLike, as_rules

MAX_MATCH = 10**10
MAX_JOBS = 4096
type RecordTo = str | os.PathLike[str] | IO[str] | None


def match(
    a: AgentLike,
    b: AgentLike,
    games: int = 10_000,
    seed: int | None = 0,
    *,
    jobs: int = 1,
    rules: RulesLike = "standard",
    players: int | None = None,
    measure: str | None = None,
    scores: tuple[int, int] | None = None,
    only: str | None = None,
    partner: AgentLike = None,
    until_decided: bool = False,
    even: float | None = None,
    review: bool = False,
    timeout: float | None = None,
    record: RecordTo = None,
    progress: Callable[[MatchResult], None] | None = None,
) -> MatchResult:
    """Play A against B, with each set of cards played from every side.

    Ctrl-C gives the result so far.

    Args:
        a: Anything that `load` takes. Copies of it play, and it is itself left as it was.
        b: The same, for all the other seats.
        games: Rounded up to whole sets: of two games, or of three with three players.
        seed: Decides the cards, and the agents' random choices.
        jobs: How many processes play, or -1 for every core. It does not change the result.
        rules: A `Rules`, or the name of one.
        players: With 3, A plays two of B. With 4, two of A play two of B.
        measure: "win", "margin" or "game_points"; by default wins, or the margin in a pegging game.
        scores: A's and B's at the start.
        only: "discard" or "pegging", to compare that phase alone.
        partner: With `only`, plays the other phase for both. By default `expert`, or `greedy` with
            three or four players.
        until_decided: Stop as soon as the sequential test can. The intervals allow for that.
        even: With `until_decided`, how near to par counts as even, in the measure's units.
        review: Add up what the champion thinks that each move cost.
        timeout: Seconds that a function or program may take over one call; by default 60.
        record: A new file for the games, or an open one.
        progress: Called now and then with the result so far.
    """
    rules = as_rules(rules, players)
    sets = -(-whole_number("games", games, 1, MAX_MATCH) // rules.sides)
    jobs = -1 if jobs == -1 else whole_number("jobs", jobs, 1, MAX_JOBS)
    until_decided, review = (
        true_or_false("until_decided", until_decided),
        true_or_false("review", review),
    )
    measure = measure_for(rules, measure)
    par, band = scale_of(measure, rules).par, _even_band(even, until_decided, measure, rules)
    check_timeout(timeout)
    terms = Terms(rules, as_seed(seed), _needs(scores, rules), only, record is not None, review)
    total, decided, interrupted = Tally(terms), None, False
    agents = Entrant.of(a, rules), Entrant.of(b, rules)
    lineup = Lineup(agents, partner_for(only, partner, rules), timeout, str(Path.cwd()))
    names, began = [agent.name for agent in agents], time.perf_counter()

    def result() -> MatchResult:
        seconds, stopped = time.perf_counter() - began, until_decided or interrupted
        ending = {"measure": measure, "verdict": decided, "interrupted": interrupted}
        return MatchResult.of(total, terms, names, seconds, stopped, **ending)

    blocks = (
        play_here(lineup, terms, sets) if jobs == 1 else play_in_parallel(lineup, terms, sets, jobs)
    )
    try:
        with record_file(record) as file, contextlib.closing(blocks), plain_interrupts():
            for tally, lines in blocks:
                if file:
                    file.write(lines)
                total = total + tally  # in one step, so that Ctrl-C cannot leave half a block in it
                if progress:
                    progress(result())
                if until_decided:
                    decided = verdict(sample_of(total.totals[measure], measure, rules), par, band)
                if decided:
                    break
    except KeyboardInterrupt:
        if not total.sets:
            raise
        interrupted = True
    return result()


def _needs(scores: tuple[int, int] | None, rules: Rules) -> tuple[int, int]:
    if scores is None:
        return rules.target, rules.target
    a, b = needs_at(
        scores, Rules.from_json(rules.as_json() | {"players": 2})
    )  # B's seats start level
    return a, b


def _even_band(even: float | None, until_decided: bool, measure: str, rules: Rules) -> float:
    scale = scale_of(measure, rules)
    if even is None:
        return scale.even
    if not until_decided:
        raise CribError("`even` is for the sequential test: give `until_decided` too.")
    if not (isinstance(even, int | float) and 0 < even < scale.par - scale.low):
        limit = f"{scale.par - scale.low:.3g}, as in {scale.even}"
        raise CribError(f"`even` must be above 0 and below {limit}, not {even!r}.")
    return even


def partner_for(only: str | None, partner: AgentLike, rules: Rules) -> Entrant | None:
    if only is None:
        if partner is not None:
            raise CribError("`partner` plays the phase that is not compared: give `only` too.")
        return None
    one_of("phase", only, PHASES)
    rules.require_full_game("`only`")
    usual = "builtin:expert" if rules.players == 2 else "builtin:greedy"
    return Entrant.of(usual if partner is None else partner, rules)


@contextlib.contextmanager
def record_file(record: RecordTo) -> Iterator[IO[str] | None]:
    """The open file. A new one is removed again if no game was written to it."""
    if not isinstance(record, str | os.PathLike):
        if record is not None and not isinstance(record, io.TextIOBase):
            raise CribError(f"`record` must be a path or an open text file, not {record!r}.")
        yield record
        return
    path = Path(record).expanduser().absolute()
    file = path.open("x", encoding="utf-8")
    try:
        with file:
            yield file
    finally:
        if path.exists() and not path.stat().st_size:
            path.unlink()
