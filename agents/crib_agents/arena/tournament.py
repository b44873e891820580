"""Round robins."""

import dataclasses
import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from crib_agents.arena.block import BlockFailure
from crib_agents.arena.entrant import Entrant
from crib_agents.arena.match import MAX_MATCH, RecordTo, match, partner_for, record_file
from crib_agents.arena.ratings import ANCHOR, Rating, rate
from crib_agents.arena.result import MatchResult
from crib_agents.loading import AgentLike
from crib_agents.scripted.baselines import Greedy
from crib_env.errors import AgentFailure, CribError, whole_number
from crib_env.opening import agent_rng, as_seed
from crib_env.rules import Rules, RulesLike, as_rules

MAX_ENTRANTS = 64


@dataclasses.dataclass(frozen=True)
class Tournament:
    """The ratings, best first, and the matches behind them. `failures` stopped any others."""

    ratings: list[Rating]
    matches: list[MatchResult]
    interrupted: bool = False
    failures: list[str] = dataclasses.field(default_factory=list)

    def score(self, name: str, against: str) -> tuple[float, float, float] | None:
        """By the tournament's measure, with its interval, if the two have met."""
        return self._between(name, against, lambda each: (each.score, each.score_ci95, each.par))

    def win_rate(self, name: str, against: str) -> tuple[float, float, float] | None:
        """With its interval, if the two have met in a game that can be won."""
        return self._between(name, against, lambda each: (each.win_rate, each.ci95, 0.5))

    def _between(
        self, name: str, against: str, figures: Callable[[MatchResult], Any]
    ) -> tuple[float, float, float] | None:
        for each in self.matches:
            value, interval, par = figures(each)
            if interval and (each.a.name, each.b.name) == (name, against):
                return value, *interval
            if interval and (each.b.name, each.a.name) == (name, against) and each.rules.sides == 2:
                return 2 * par - value, 2 * par - interval[1], 2 * par - interval[0]
        return None

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"matches": [each.as_json() for each in self.matches]}


class TournamentFailure(AgentFailure):
    """An agent failed. `results` has the matches that were finished, before and after that."""

    results: Tournament


def tournament(
    agents: Iterable[AgentLike] | Mapping[str, AgentLike],
    games: int = 10_000,
    seed: int | None = 0,
    *,
    rules: RulesLike = "standard",
    players: int | None = None,
    record: RecordTo = None,
    progress: Callable[[float], None] | None = None,
    **terms: Any,
) -> Tournament:
    """Each agent plays each other for `games`, on `match`'s terms. `greedy` always joins.

    Args:
        agents: A list, or a dict that gives each its name.
        record: One new file for the games of all the matches.
        progress: Called now and then with the share that is done.

    Raises:
        TournamentFailure: If an agent fails, once the others have played on without it.
    """
    rules, games = as_rules(rules, players), whole_number("games", games, 1, MAX_MATCH)
    if terms.get("until_decided"):
        raise CribError("ratings need matches of a fixed length, so not `until_decided`.")
    if (scores := terms.get("scores")) is not None and len(set(scores)) > 1:
        raise CribError(f"a tournament's agents must start level, not at {scores}.")
    terms["partner"] = partner_for(terms.get("only"), terms.get("partner"), rules)
    entrants = _entrants(agents, rules)
    # The anchor's matches come first, so that a tournament that is cut short can still be rated.
    pairings = [(a, b) for b, a in itertools.combinations(entrants, 2)]
    if rules.sides > 2:  # one against two is a different match each way round
        pairings += [(b, a) for a, b in pairings]
    seeds = agent_rng(as_seed(seed)).integers(2**40, size=len(pairings)).tolist()
    matches: list[MatchResult] = []
    failures: list[CribError] = []
    failed: list[Entrant] = []
    interrupted = False

    def report(so_far: MatchResult) -> None:
        if progress:
            progress((number + min(so_far.games / games, 1)) / len(pairings))

    try:
        with record_file(record) as file:
            terms |= {"rules": rules, "record": file, "progress": report}
            for number, (a, b) in enumerate(pairings):
                if a in failed or b in failed or interrupted:
                    continue
                try:
                    matches.append(match(a, b, games, seeds[number], **terms))
                    interrupted = matches[-1].interrupted
                except CribError as error:
                    if number == 0 and not isinstance(error, AgentFailure):
                        raise  # the terms are wrong, and no match could be played on them
                    failures.append(error)
                    if b.name == ANCHOR:
                        failed.append(a)
                    elif isinstance(error, BlockFailure):
                        failed.append((a, b)[error.agent])
    except KeyboardInterrupt:
        if not matches:
            raise
        interrupted = True
    results = Tournament(rate(matches), matches, interrupted, [str(each) for each in failures])
    if failures:
        failure = TournamentFailure(" Also, ".join(results.failures))
        failure.results = results
        raise failure from failures[0]
    return results


def _entrants(agents: Iterable[AgentLike] | Mapping[str, AgentLike], rules: Rules) -> list[Entrant]:
    """The anchor first."""
    if isinstance(agents, str | os.PathLike) or not isinstance(agents, Iterable):
        raise CribError(f"a tournament takes a list or dict of agents, not {agents!r}.")
    named = agents.items() if isinstance(agents, Mapping) else ((None, each) for each in agents)
    entries = list(itertools.islice(named, MAX_ENTRANTS + 1))
    if len(entries) > MAX_ENTRANTS:
        raise CribError(f"a tournament takes at most {MAX_ENTRANTS} agents.")
    entrants: dict[str, Entrant] = {}
    for name, agent in entries:
        entrant = Entrant(agent, rules, None if name is None else str(name))
        if entrant.name in entrants:
            raise CribError(
                f"two agents are called {entrant.name!r}. Enter each once, under its own name."
            )
        if entrant.name == ANCHOR and type(entrant.original) is not Greedy:
            raise CribError(
                f"{ANCHOR!r} is the built-in agent that ratings are measured from. "
                'Give yours another name, as in tournament({"mine": agent}).'
            )
        entrants[entrant.name] = entrant
    entrants = {ANCHOR: Entrant(f"builtin:{ANCHOR}", rules)} | entrants
    if len(entrants) < 2:
        raise CribError(f"a tournament needs an agent besides {ANCHOR}.")
    return list(entrants.values())
