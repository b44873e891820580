"""Prints the tables of docs/pegging.md. Give it the file that `crib solve pegging-4` wrote."""

import sys

import numpy as np

import crib_agents
import crib_env
from crib_env.cards import RANKS

SOLUTIONS = {"pegging-2": "equilibrium", "pegging-3": "equilibrium", "pegging-4": sys.argv[1]}
DEALS = 500_000
MIXED = 0.05  # a lead is mixed if the other ranks together get this much of the probability


def baselines():
    print("| Exploitability (margin against the solution) |", " | ".join(SOLUTIONS), "|")
    for name in "random", "greedy":
        cells = [
            f"{crib_agents.exploitability(name, rules).exploitability:.4f} "
            f"({crib_agents.expected_margin(name, solution, rules):+.4f})"
            for rules, solution in SOLUTIONS.items()
        ]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


def lessons(rules, solution):
    agent, env = crib_agents.load(solution, rules), crib_env.BatchEnv(DEALS, rules=rules)
    agent.rng, deals = np.random.default_rng(0), np.arange(DEALS)

    def by_rank(step):
        """(deals, 13) each: whether the mover can lay a rank, and the chance that it does."""
        return step.action_mask[:, :52:4] == 1, agent.probabilities(step.observation)[:, :52:4]

    first = env.reset(seed=0)
    leads = agent.act(first.observation)
    (held, leading), (can_reply, replying) = by_rank(first), by_rank(env.step(leads))
    led, pips = leads // 4, np.minimum(np.arange(13) + 1, 10)
    print(f"\n{rules}: the lead is mixed in {np.mean(leading.max(axis=1) < 1 - MIXED):.1%}")
    shares = (f"{RANKS[rank]} {leading[held[:, rank], rank].mean():.0%}" for rank in range(13))
    print("led, when held:", ", ".join(shares))
    fifteens = can_reply & (pips + pips[led, None] == 15)
    print(
        f"makes fifteen, when able: {(replying * fifteens).sum() / fifteens.any(axis=1).sum():.0%}"
    )
    pairs = can_reply[deals, led]
    print(f"pairs the lead, when able: {replying[deals, led][pairs].mean():.0%}", flush=True)


if __name__ == "__main__":
    for rules, solution in SOLUTIONS.items():
        lessons(rules, solution)
    baselines()
