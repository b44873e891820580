"""Commands that train."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from crib_cli.common import INTERRUPTED, AsJson, percent, progress_bar, say, say_json, say_table

if TYPE_CHECKING:
    from crib_training.settings import Settings

Config = Annotated[Path | None, Option(help="A TOML file of settings.")]
Minutes = Annotated[float | None, Option(help="How long to train; 3 by default.")]
Steps = Annotated[int | None, Option(help="Or how much: deals for selfplay, moves for ppo.")]
Out = Annotated[Path | None, Option(help="The run folder; by default a new one in runs/.")]
Seed = Annotated[int | None, Option(help="Decides the first weights and every deal.")]
Resume = Annotated[bool, Option("--resume", help="Go on from the folder's last checkpoint.")]
RuleSet = Annotated[str | None, Option("--rules", help="standard or beginner.")]
Target = Annotated[int | None, Option(help="The score that wins.")]
Device = Annotated[str | None, Option(help="Where the networks run, such as cuda.")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting.")]

_OWN_OPTIONS = "minutes", "steps", "seed", "rules", "target", "device"  # settings with a flag


def settings_layers(
    resumed: Path | None, config: Path | None, overrides: list[str] | None, given: tuple[Any, ...]
) -> list[dict[str, Any]]:
    from crib_training.run import settings_to_resume
    from crib_training.settings import parse_overrides, read_toml

    named = zip(_OWN_OPTIONS, given, strict=True)
    return [
        settings_to_resume(resumed) if resumed else {},
        read_toml(config) if config else {},
        parse_overrides(overrides or []) | {name: each for name, each in named if each is not None},
    ]


def run_training(settings: "Settings", folder: Path, resume: bool) -> Path:
    from crib_training.run import CHECKPOINT, Progress, train

    logged = [-1]

    def report(progress: Progress) -> None:
        note = f"{progress.steps:,} steps"
        if progress.latest:
            note += f", {progress.latest.win_rate:.1%} against greedy"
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


def train(
    method: Annotated[str, Argument(help="selfplay or ppo.")],
    config: Config = None,
    minutes: Minutes = None,
    steps: Steps = None,
    out: Out = None,
    seed: Seed = None,
    resume: Resume = False,
    rules: RuleSet = None,
    target: Target = None,
    device: Device = None,
    overrides: Overrides = None,
    games: Annotated[int, Option(min=0, help="Against each baseline, at the end.")] = 10_000,
    as_json: AsJson = False,
) -> None:
    """Train an agent, and measure it against the baselines."""
    from crib_agents import match
    from crib_env.errors import needs_extra

    with needs_extra("train", "training"):
        from crib_training.run import default_folder
        from crib_training.settings import make_settings

    folder = out or default_folder(method, resume)
    given = minutes, steps, seed, rules, target, device
    settings = make_settings(
        method, *settings_layers(folder if resume else None, config, overrides, given)
    )
    agent = run_training(settings, folder, resume)
    baselines, results = ["random", "greedy", "expert"] if games else [], []
    with progress_bar("measuring") as advance:
        for baseline in baselines:
            results.append(match(agent, baseline, games, rules=settings.game_rules))
            advance(len(results) / len(baselines))
            if results[-1].interrupted:
                break
    if as_json:
        say_json({"agent": str(agent), "matches": [result.as_json() for result in results]})
        return
    rows = [
        [r.b.name, f"{r.games:,}", percent(r.win_rate, r.ci95), f"{r.margin:+.1f}"] for r in results
    ]
    if rows:
        say_table(["against", "games", "wins (95% interval)", "margin"], rows)
    say(f"The agent is in {agent}", soft_wrap=True)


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
