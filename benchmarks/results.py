"""Runs the recipes in configs/results, and prints the tables of docs/results.md.

    python benchmarks/results.py [GAME...] [--only-finished]

Finished runs are skipped and others resumed, so it can be stopped at any time.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import crib_agents
import crib_training
from crib_training.checkpoints import CHECKPOINT, read_checkpoint
from crib_training.settings import read_toml

ROOT, RUNS = Path(__file__).parent.parent, Path("runs/results")
GAMES, METHODS, SEEDS = ["pegging-3", "pegging-4", "standard"], ["mmd", "ppo", "nfsp"], [1, 2, 3]
BASELINE_GAMES = 60_000  # as many as a method's three seeds play


def recipe_of(method, game):
    return ROOT / "configs/results" / f"{method}-{game}.toml"


def is_finished(folder):
    if not (folder / CHECKPOINT).exists():
        return False
    saved = read_checkpoint(folder)
    return saved.position.steps >= saved.settings["steps"]


def train(method, recipe, seed, folder):
    if method == "nfsp":
        command = [ROOT / "examples/nfsp.py", folder, recipe, f"seed={seed}"]
    else:
        command = ["-m", "crib_cli", "train", "mmd", f"--config={recipe}", f"--seed={seed}"]
        command += [f"--out={folder}", "--games=0"] + ["--resume"] * (folder / CHECKPOINT).exists()
    subprocess.run([sys.executable, *command], check=True, stdout=sys.stderr)


def trained_row(method, game, only_finished):
    folders = [RUNS / f"{method}-{game}-{seed}" for seed in SEEDS]
    for seed, folder in zip(SEEDS, folders, strict=True):
        if not is_finished(folder):
            if only_finished:
                return None
            train(method, recipe_of(method, game), seed, folder)
    found = crib_training.compare(folders)
    last, shown = found.groups[0].last, "{:.4f}" if found.rules.pegging_only else "{:.2%}"
    mean, low, high, *by_seed = map(shown.format, [last.mean, *last.ci95, *last.by_seed])
    budget = f"{read_toml(recipe_of(method, game))['steps']:,} steps"
    score = f"{mean} ({low} to {high})"
    return method.upper(), budget, f"{last.cpu_seconds / 60:.1f}", score, ", ".join(by_seed)


def baseline_rows(game):
    if game == "standard":
        for name in "random", "expert":
            result = crib_agents.match(f"builtin:{name}", "builtin:greedy", BASELINE_GAMES, seed=1)
            score = "{:.2%} ({:.2%} to {:.2%})".format(result.win_rate, *result.ci95)
            yield f"`{name}`", "", "", score, ""
        return
    recipe = read_toml(recipe_of("cfr", game))
    last = crib_agents.solve(**recipe, threads=1).curve[-1]
    yield "CFR", f"{last.iterations} iterations", "", f"{last.exploitability:.4f}", ""
    for name in "greedy", "random":
        found = crib_agents.exploitability(f"builtin:{name}", game)
        yield f"`{name}`", "", "", f"{found.exploitability:.4f}", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", metavar="GAME", help=f"any of {', '.join(GAMES)}")
    parser.add_argument("--only-finished", action="store_true", help="train nothing")
    options = parser.parse_args()
    if unknown := set(options.games) - set(GAMES):
        parser.error(f"no recipes for {', '.join(unknown)}")
    for game in options.games or GAMES:
        trained = [trained_row(method, game, options.only_finished) for method in METHODS]
        score = "Wins against `greedy`" if game == "standard" else "Exploitability"
        print(f"\n| `{game}` | Budget | CPU minutes | {score} | By seed |\n|---|--:|--:|--:|--:|")
        for row in [*filter(None, trained), *baseline_rows(game)]:
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
