"""Commands that train."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from crib_cli.common import (
    INTERRUPTED,
    AsJson,
    Players,
    Target,
    progress_bar,
    say,
    say_json,
    say_table,
)

if TYPE_CHECKING:
    from crib_agents import MatchResult
    from crib_training.settings import Settings

Config = Annotated[Path | None, Option(help="A TOML file of settings.")]
Minutes = Annotated[float | None, Option(help="How long to train; 3 by default.")]
Steps = Annotated[int | None, Option(help="Or how much: deals for selfplay, or else moves.")]
Out = Annotated[Path | None, Option(help="The run folder; by default a new one in runs/.")]
Seed = Annotated[int | None, Option(help="Decides the first weights and every deal.")]
Resume = Annotated[bool, Option("--resume", help="Go on from the folder's last checkpoint.")]
RuleSet = Annotated[str | None, Option("--rules", help="standard, beginner, or pegging-2 to -4.")]
Device = Annotated[str | None, Option(help="Where the networks run, such as cuda.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting.")]


def settings_layers(
    resumed: Path | None, config: Path | None, overrides: list[str] | None, **options: Any
) -> list[dict[str, Any]]:
    """Lowest first. `options` are the settings that have an option of their own."""
    from crib_env.errors import CribError
    from crib_training.checkpoints import settings_to_resume
    from crib_training.settings import parse_overrides, read_toml
    from crib_training.workers import on_leader

    typed = parse_overrides(overrides or [])
    for name, value in options.items():
        if value is not None and typed.setdefault(name, value) != value:
            raise CribError(f"--{name} says {value}, but --set says {typed[name]}. Give one.")
    return on_leader(
        lambda: [
            settings_to_resume(resumed) if resumed else {},
            read_toml(config) if config else {},
            typed,
        ]
    )


def run_training(settings: Settings, folder: Path, resume: bool) -> Path:
    from crib_env.errors import printable
    from crib_training.checkpoints import CHECKPOINT
    from crib_training.run import Progress, train

    logged, opponent = [-1], printable(settings.in_full()["curve_opponent"])

    def report(progress: Progress) -> None:
        note = f"{progress.steps:,} steps"
        if (point := progress.latest) and settings.game_rules.pegging_only:
            note += f", exploitability {point['exploitability']:.4f}"
        elif point:
            note += f", {point['win_rate']:.1%} against {opponent}"
        if point and point["steps"] < progress.steps:  # the score is of an earlier agent
            note += f" at {settings.share_done(int(point['steps']), point['seconds']):.0%}"
        advance(progress.done, note)
        if not sys.stderr.isatty() and int(10 * progress.done) > logged[0]:
            logged[0] = int(10 * progress.done)
            print(f"{progress.done:.0%}: {note}", file=sys.stderr)

    try:
        with progress_bar("training") as advance:
            agent = train(settings, folder, resume=resume, progress=report)
    except KeyboardInterrupt:
        if (folder / CHECKPOINT).exists():
            print(f"Interrupted. To go on, add: --out {folder} --resume", file=sys.stderr)
        raise Exit(INTERRUPTED) from None
    if os.environ.get("RANK", "0") != "0":  # under torchrun, the first process reports
        raise Exit
    return agent


def _say_matches(results: list[MatchResult]) -> None:
    headings = ["against", "games", "wins (95% interval)", "margin"]
    rows = [[r.b.name, f"{r.games:,}", r.summary, f"{r.margin:+.1f}"] for r in results]
    if results[0].rules.pegging_only:  # which nobody wins
        headings, rows = ["against", "games", "margin (95% interval)"], [row[:3] for row in rows]
    say_table(headings, rows)
    if results[0].rules.sides == 3:
        say("It played against two of each, so a third is par.")


def train(
    method: Annotated[str, Argument(help="selfplay, mmd or ppo.")],
    config: Config = None,
    minutes: Minutes = None,
    steps: Steps = None,
    out: Out = None,
    seed: Seed = None,
    resume: Resume = False,
    rules: RuleSet = None,
    target: Target = None,
    players: Players = None,
    device: Device = None,
    overrides: Overrides = None,
    games: Annotated[int, Option(min=0, help="Against each baseline, at the end.")] = 10_000,
    as_json: AsJson = False,
) -> None:
    """Train an agent, and measure it against the baselines."""
    from crib_agents import match
    from crib_env.errors import needs_extra

    with needs_extra("train", "training"):
        from crib_training.checkpoints import read_checkpoint
        from crib_training.folder import default_folder
        from crib_training.settings import make_settings

    folder = out or default_folder(method, resume)
    options = {"minutes": minutes, "steps": steps, "seed": seed, "device": device}
    game = {"rules": rules, "target": target, "players": players}
    layers = settings_layers(folder if resume else None, config, overrides, **options, **game)
    settings = make_settings(method, *layers)
    agent, played = run_training(settings, folder, resume), settings.game_rules

    baselines, results = ["random", "greedy"] if games else [], []
    if games and played.players == 2 and not played.pegging_only:
        baselines.append("expert")
    with progress_bar("measuring") as advance:
        for baseline in baselines:
            results.append(match(agent, f"builtin:{baseline}", games, rules=played))
            advance(len(results) / len(baselines))
            if results[-1].interrupted:
                break
    curve = read_checkpoint(folder).curve
    if as_json:
        say_json({"agent": str(agent), "matches": [r.as_json() for r in results], "curve": curve})
    else:
        if results:
            _say_matches(results)
        if curve and played.pegging_only:
            say(f"Its exploitability is {curve[-1]['exploitability']:.4f} points a deal.")
        say(f"The agent is in {agent}", soft_wrap=True)
    if any(result.interrupted for result in results):
        raise Exit(INTERRUPTED)


def compare(
    runs: Annotated[list[Path], Argument(help="Run folders.")],
    report: Annotated[
        Path | None, Option(help="A new file: .html, or for the figure alone .png, .svg or .pdf.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare training runs, with intervals across their seeds."""
    from crib_training.comparing import compare

    found = compare(runs)
    if report:
        found.report(report)
    if as_json:
        say_json(found.as_json())
    else:
        say_table(*found.table())


def expert_tables(
    out: Annotated[Path, Argument(help="The folder to write them in.")],
    deals: Annotated[int, Option(min=1, max=20_000_000, help="For each rule set.")] = 2_000_000,
) -> None:
    """Fit the expert's tables again, from its own play."""
    from crib_env.rules import SCORING
    from crib_training.expert_tables import fit_tables

    for rule_set in SCORING:
        with progress_bar(rule_set) as advance:
            path = fit_tables(rule_set, deals, out, advance)
        say(str(path), soft_wrap=True)
