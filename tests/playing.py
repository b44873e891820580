"""Helpers that the tests share."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

import crib_env
from crib_env.cards import cards_in

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
CASES = json.loads((DATA / "cases.json").read_text())
DEAL = "KC 9D 8H 3S 2C 2D", "QD 7C 6S 4H AH KS", "7D"
TORCHRUN = "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"
THREE, FOUR = crib_env.Rules(players=3), crib_env.Rules(players=4)
GAMES = [
    crib_env.Rules(),
    THREE,
    FOUR,
    *(crib_env.Rules(f"pegging-{cards}") for cards in (2, 3, 4)),
]


def random_deal(rng, rules=None, pack=range(52)):
    """As `Game` and the referee take it."""
    rules = rules or crib_env.Rules()
    dealt, singles = rules.players * rules.dealt, rules.dealt_to_crib + (not rules.pegging_only)
    cards = rng.sample(pack, dealt + singles)
    return *(cards[at : at + rules.dealt] for at in range(0, dealt, rules.dealt)), *cards[dealt:]


def random_game(seed, moves=10_000, **options):
    rng, game = random.Random(seed), crib_env.Game(seed, **options)
    while game.turn is not None and len(game.history) < moves:
        game.step(rng.choice(game.legal_actions()))
    return game


def dealt_again(game):
    """The deal that a game is in, as `deals` takes it, and what each seat has thrown."""
    record, rules = game.records[0], game.rules
    thrown = [cards_in(cards) for cards in record["thrown"]]
    held = record["hand"] | record["kept"] | record["thrown"][: rules.players]
    starter = [] if rules.pegging_only else [int(record["top"])]
    return (*map(cards_in, held), *thrown[rules.players :], *starter), thrown


def after(*moves, deal=DEAL, **options):
    """Seat 1 deals. Two cards are a discard."""
    game = crib_env.Game(0, dealer=1, deals=[deal], **options)
    for move in moves:
        (game.discard if " " in move else game.play)(move)
    return game


def observe(game, features=False):
    batch = crib_env.GameBatch.of([game]).observe(features)
    return {key: rows[0] for key, rows in batch.items()}


def legal_sample(masks, rng):
    return (rng.random(np.shape(masks)) * masks).argmax(axis=-1)


def first_legal(observation):
    return int(observation["action_mask"].argmax())


def carry_on(env):
    if isinstance(env, crib_env.BatchEnv):
        return [env.step(env.sample_actions()).observation[-5:] for _ in range(12)]
    if isinstance(env, crib_env.CribbageEnv):
        return [(env.step(first_legal(env.last()[0])), env.last()) for _ in range(12)]
    return [env.step(env.action_masks().argmax(axis=-1))[:3] for _ in range(12)]


def set_options(settings):
    return [f"--set={name}={value}" for name, value in settings.items()]


def stop_halfway(progress):
    if progress.done >= 0.5:
        raise KeyboardInterrupt


def run(*command, **variables):
    """A program's output, once it has succeeded."""
    done = subprocess.run(
        [*map(str, command)], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_example(name, *arguments):
    return run(sys.executable, ROOT / "examples" / name, *arguments)
