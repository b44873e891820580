"""Commands that compare agents, and the one that serves them to other programs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from crib_cli.common import (
    INTERRUPTED,
    AsJson,
    Players,
    RuleSet,
    Target,
    progress_bar,
    say,
    say_json,
    say_table,
)
from crib_cli.result_files import ResultFiles

if TYPE_CHECKING:
    from crib_agents import MatchResult, Tournament

AGENT = "A built-in name, run folder, agent file, ONNX file, SB3 zip, file.py:name or exec:COMMAND."
Seed = Annotated[int, Option(help="Decides the cards, and the agents' random choices.")]
Jobs = Annotated[int, Option(help="Processes to play in; -1 for all cores.")]
Timeout = Annotated[float | None, Option(help="Seconds that an agent may take over one call; 60.")]
Measure = Annotated[
    str | None,
    Option(help="win, margin, or game_points as clubs score: 2 for a win, 3 for a skunk."),
]
Record = Annotated[Path | None, Option(help="Write the games to this new file.")]
Report = Annotated[Path | None, Option(help="Write an HTML report to this file.")]
Csv = Annotated[Path | None, Option(help="Write a row for each match to this file.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the --report or --csv file.")]


def say_match(result: MatchResult) -> None:
    from crib_agents.arena import summaries
    from crib_env.errors import printable

    say(printable(f"{result}."))
    for line in summaries.other_measures(result):
        say(line)
    say(f"Seed {result.seed}, {result.rules}, {result.games_per_second:,.0f} games a second.\n")
    say_table(*summaries.side_by_side(result))
    if result.review:
        say(f"\nWhere {printable(result.a.name)} loses, in games of a hundred:")
        say_table(*summaries.review_table(result, result.review))
        say("\nIts costliest moves:" if result.review.costliest else "\nIt made no costly move.")
        for move in result.review.costliest:
            say(summaries.costly_move(move))
        say(f"\n{result.review.caveat}")


def _say_verdict(result: MatchResult, even: float | None) -> None:
    from crib_agents.arena.measures import describe, scale_of
    from crib_agents.arena.stats import ERROR_RATE

    band = describe(result.measure, even or scale_of(result.measure, result.rules).even)
    meanings = {None: "undecided", "even": f"within {band.lstrip('+')} of even"}
    found = meanings.get(result.verdict, f"the first agent is {result.verdict}")
    say(f"\nSequential test, wrong in at most {ERROR_RATE:.0%} of matches: {found}.")
    say("The intervals allow for stopping early.")


def _say_tournament(results: Tournament) -> None:
    from crib_agents.arena import summaries

    say_table(*summaries.ratings_table(results))
    say()
    say_table(*summaries.matches_table(results), left=2)
    if results.matches[0].rules.players == 3:
        say("\nWith three players, a third of the wins is par.")


def _end_if_interrupted(results: MatchResult | Tournament) -> None:
    if results.interrupted:
        print("Interrupted: this is the result so far.", file=sys.stderr)
        raise Exit(INTERRUPTED)


def evaluate(
    a: Annotated[str, Argument(help=AGENT)],
    b: Annotated[str, Argument(help="Its opponent, in all the other seats.")],
    games: Annotated[
        int | None, Option(help="10,000, or at most a million with --until-decided.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    rules: RuleSet = "standard",
    target: Target = None,
    players: Players = None,
    measure: Measure = None,
    until_decided: Annotated[
        bool, Option("--until-decided", help="Stop once a sequential test decides.")
    ] = False,
    even: Annotated[
        float | None,
        Option(help="With --until-decided, how near to par is even; 0.005 of the wins."),
    ] = None,
    scores: Annotated[
        tuple[int, int] | None, Option(metavar="A B", help="The scores to start from.")
    ] = None,
    only: Annotated[str | None, Option(help="Compare one phase: discard or pegging.")] = None,
    partner: Annotated[
        str | None, Option(help="With --only, plays the other phase for both; expert.")
    ] = None,
    review: Annotated[
        bool, Option("--review", help="Show where A loses, in the champion's opinion.")
    ] = False,
    timeout: Timeout = None,
    record: Record = None,
    report: Report = None,
    csv: Csv = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Play A against B on duplicate deals."""
    from crib_agents import match
    from crib_env import Rules

    files = ResultFiles(record, report, csv, overwrite)
    files.check()
    most = games if games is not None else 1_000_000 if until_decided else 10_000
    with progress_bar("playing") as advance:
        result = match(
            a,
            b,
            most,
            seed,
            jobs=jobs,
            rules=Rules(rules, target, players),
            measure=measure,
            scores=scores,
            only=only,
            partner=partner,
            until_decided=until_decided,
            even=even,
            review=review,
            timeout=timeout,
            record=record,
            progress=lambda so_far: advance(so_far.games / most, so_far.summary),
        )
    try:
        files.write(result)  # first, since standard output may have been closed
    finally:
        if as_json:
            say_json(result.as_json())
        else:
            say_match(result)
            if until_decided:
                _say_verdict(result, even)
    _end_if_interrupted(result)


def tournament(
    agents: Annotated[list[str], Argument(help=AGENT)],
    games: Annotated[int, Option(help="For each match.")] = 10_000,
    seed: Seed = 0,
    jobs: Jobs = 1,
    rules: RuleSet = "standard",
    target: Target = None,
    players: Players = None,
    measure: Measure = None,
    timeout: Timeout = None,
    record: Record = None,
    report: Report = None,
    csv: Csv = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, and rate the agents against greedy."""
    import crib_agents
    from crib_env import Rules

    files, failure = ResultFiles(record, report, csv, overwrite), None
    files.check()
    try:
        with progress_bar("playing") as advance:
            results = crib_agents.tournament(
                agents,
                games,
                seed,
                rules=Rules(rules, target, players),
                measure=measure,
                jobs=jobs,
                timeout=timeout,
                record=record,
                progress=advance,
            )
    except crib_agents.TournamentFailure as error:
        if not error.results.matches:
            raise
        results, failure = error.results, error
    try:
        files.write(results)  # first, since standard output may have been closed
    finally:
        if as_json:
            say_json(results.as_json())
        else:
            _say_tournament(results)
    if failure:
        raise failure
    _end_if_interrupted(results)


def serve(agent: Annotated[str, Argument(help=AGENT)], seed: Seed = 0) -> None:
    """Answer bot-protocol requests on standard input."""
    import contextlib

    from crib_agents import serving
    from crib_env.opening import agent_rng, as_seed

    answers, rng = sys.stdout, agent_rng(as_seed(seed))
    with contextlib.redirect_stdout(sys.stderr):  # an agent may print
        serving.serve(agent, sys.stdin.buffer, answers, rng)
