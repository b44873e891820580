"""Exact answers in the pegging games: best responses, exploitability and equilibria.

Read `hands` and `tree` for how a game is laid out, and `sweeps` for the passes over it. On those
stand `scores`, which measures any agent, `cfr`, which solves, and `smoothing`, which solves for
the champion's blueprint.
"""
