"""Commands that compare agents."""

import errno
import functools
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from crib_cli.common import (
    INTERRUPTED,
    AsJson,
    RuleSet,
    Scores,
    Target,
    percent,
    progress_bar,
    say,
    say_json,
    say_table,
)

if TYPE_CHECKING:
    from crib_agents import MatchResult, Tournament

AGENT = "A built-in name, run folder, agent file, SB3 zip, file.py:name or exec:COMMAND."
Seed = Annotated[int, Option(help="Decides the cards, and the agents' random choices.")]
Jobs = Annotated[int, Option(help="Processes to play in; -1 for all cores.")]
Timeout = Annotated[float, Option(help="Seconds that an agent may take over one call.")]
Report = Annotated[Path | None, Option(help="Write an HTML report to this file.")]
Csv = Annotated[Path | None, Option(help="Write a row for each match to this file.")]


def _check_folders(*paths: Path | None) -> None:
    """Before the games are played, rather than after."""
    for path in filter(None, paths):
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise OSError(errno.EINVAL, "Cannot write a file there", str(path))


def _finish(results: "MatchResult | Tournament", report: Path | None, csv: Path | None) -> None:
    if report or csv:
        from crib_agents.arena import reports

        if report:
            report.write_text(reports.as_html(results), "utf-8")
        if csv:
            csv.write_text(reports.as_csv(results), "utf-8")
    if results.interrupted:
        print("Interrupted: this is the result so far.", file=sys.stderr)
        raise Exit(INTERRUPTED)


def say_match(result: "MatchResult") -> None:
    from crib_env.errors import printable

    low, high = result.margin_ci95
    say(printable(f"{result}."))
    say(f"Margin {result.margin:+.2f} points a game ({low:+.2f} to {high:+.2f}).")
    say(f"Seed {result.seed}, {result.rules}, {result.games_per_second:,.0f} games a second.\n")
    sides = result.a, result.b
    dealing, not_dealing = result.win_rate_as_first_dealer, result.win_rate_as_first_pone
    rows = [
        ["wins as first dealer", f"{dealing:.1%}", f"{1 - not_dealing:.1%}"],
        ["wins as first pone", f"{not_dealing:.1%}", f"{1 - dealing:.1%}"],
        ["skunks inflicted", *(f"{side.skunks:,}" for side in sides)],
    ]
    for role, sources in result.a.points_a_deal.items():
        rows += [
            [
                f"{source} a deal as {role}",
                *(f"{side.points_a_deal[role][source]:.2f}" for side in sides),
            ]
            for source in sources
            if (role, source) != ("pone", "crib")
        ]
    rows.append(["µs a move", *(f"{1e6 * side.seconds_a_move:,.1f}" for side in sides)])
    say_table(["", result.a.name, result.b.name], rows)


def evaluate(
    a: Annotated[str, Argument(help=AGENT)],
    b: Annotated[str, Argument(help="Its opponent.")],
    games: Annotated[
        int | None, Option(help="10,000, or at most a million with --until-decided.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    until_decided: Annotated[
        bool, Option("--until-decided", help="Stop once a sequential test decides.")
    ] = False,
    scores: Scores = (0, 0),
    only: Annotated[str | None, Option(help="Compare one phase: discard or pegging.")] = None,
    partner: Annotated[str, Option(help="With --only, plays the other phase for both.")] = "expert",
    rules: RuleSet = "standard",
    target: Target = 121,
    timeout: Timeout = 60,
    record: Annotated[Path | None, Option(help="Write the games to this new file.")] = None,
    report: Report = None,
    csv: Csv = None,
    as_json: AsJson = False,
) -> None:
    """Play A against B on duplicate deals."""
    from crib_agents import match
    from crib_agents.arena.stats import ERROR_RATE, TOLERANCE
    from crib_env import Rules

    _check_folders(report, csv)
    most = games if games is not None else 1_000_000 if until_decided else 10_000
    with progress_bar("playing") as advance:
        result = match(
            a,
            b,
            most,
            seed,
            jobs=jobs,
            rules=Rules(rules, target),
            scores=scores,
            only=only,
            partner=partner,
            until_decided=until_decided,
            timeout=timeout,
            record=record,
            progress=lambda so_far: advance(
                so_far.games / most, percent(so_far.win_rate, so_far.ci95)
            ),
        )
    if as_json:
        say_json(result.as_json())
    else:
        say_match(result)
        if until_decided:
            meanings = {None: "undecided", "even": f"within {TOLERANCE:.1%} of even"}
            found = meanings.get(result.verdict, f"the first agent is {result.verdict}")
            say(f"\nSequential test, wrong in at most {ERROR_RATE:.0%} of matches: {found}.")
    _finish(result, report, csv)


def tournament(
    agents: Annotated[list[str], Argument(help=AGENT)],
    games: Annotated[int, Option(help="For each two agents.")] = 10_000,
    seed: Seed = 0,
    jobs: Jobs = 1,
    rules: RuleSet = "standard",
    target: Target = 121,
    timeout: Timeout = 60,
    report: Report = None,
    csv: Csv = None,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, and rate the agents against greedy."""
    import crib_agents
    from crib_env import Rules

    _check_folders(report, csv)
    with progress_bar("playing") as advance:
        results = crib_agents.tournament(
            agents,
            games,
            seed,
            rules=Rules(rules, target),
            jobs=jobs,
            timeout=timeout,
            progress=advance,
        )
    if as_json:
        say_json(results.as_json())
    else:
        rows = []
        for rating in results.ratings:
            low, high = rating.ci95
            rate = results.win_rate(rating.name, "greedy")
            rows.append(
                [
                    rating.name,
                    f"{rating.elo:+.0f} ({low:+.0f} to {high:+.0f})",
                    percent(rate[0], rate[1:]) if rate else "",
                ]
            )
        say_table(["agent", "Elo (95% interval)", "wins against greedy"], rows)
        say()
        matches = [
            [m.a.name, m.b.name, f"{m.games:,}", percent(m.win_rate, m.ci95)]
            for m in results.matches
        ]
        say_table(["agent", "against", "games", "wins"], matches, left=2)
    _finish(results, report, csv)


def serve(agent: Annotated[str, Argument(help=AGENT)], seed: Seed = 0) -> None:
    """Answer bot-protocol requests on standard input."""
    import contextlib

    from crib_agents import load, protocol
    from crib_env.opening import agent_rng, as_seed

    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr), load(agent) as loaded:  # an agent may print
        protocol.serve(
            functools.cache(loaded.under), sys.stdin.buffer, answers, agent_rng(as_seed(seed))
        )
