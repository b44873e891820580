"""Prints the table in docs/expert.md: the expert's play beside published figures."""

import numpy as np

import crib_agents
import crib_env
from crib_env.cards import RANKS, SPLITS

# Schell's mean cribs, for the dealer's throw and for the pone's.
CRIBS = {
    "55": (8.79, 9.37),
    "23": (7.00, 7.33),
    "78": (6.53, 7.63),
    "A4": (5.43, 5.72),
    "6K": (3.13, 4.14),
    "TK": (2.84, 3.88),
}
# Chambers' and Colvert's averages.
POINTS = {
    ("pone", "pegging"): 2.0,
    ("pone", "hand"): 8.1,
    ("dealer", "pegging"): 3.5,
    ("dealer", "hand"): 8.0,
    ("dealer", "crib"): 4.7,
}
DEALS = 200_000

result = crib_agents.match("expert", "expert", 40_000)
print("| | Expert | Published |\n|---|--:|--:|")
for (role, source), published in POINTS.items():
    print(f"| The {role}'s {source} | {result.a.points_a_deal[role][source]:.2f} | {published} |")
print(f"| The first dealer wins | {result.win_rate_as_first_dealer:.1%} | 56% |")

expert, batch, rng = crib_agents.load("expert"), crib_env.BatchEnv(DEALS), np.random.default_rng(0)
step, throws = batch.reset(seed=0), []
for _ in "pone", "dealer":
    six = step.observation[:, crib_env.LAYOUT["hand"]].nonzero()[1].reshape(-1, 6)
    actions = expert.act(step.observation)
    throws.append((six, np.take_along_axis(six, np.array(SPLITS)[actions - 52], axis=1)))
    step = batch.step(actions)
for ranks, published in CRIBS.items():
    ours = 4 * np.array([RANKS.index(rank) for rank in ranks]) + rng.integers(4, size=(DEALS, 2))
    starters, means = rng.integers(52, size=DEALS), []
    for six, theirs in throws:
        possible = np.diff(np.sort(np.column_stack([six, ours, starters]))).all(axis=1)
        means.append(
            crib_env.score_hands(
                np.hstack([ours, theirs])[possible], starters[possible], crib=True
            ).mean()
        )
    cells = (f"{own:.2f} / {other:.2f}" for own, other in (means, published))
    print(f"| Crib with {'-'.join(ranks)}, own / opponent's |", " | ".join(cells), "|")
