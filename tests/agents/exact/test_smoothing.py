"""The solver of the blueprint, on a game small enough to check by other means."""

import numpy as np
import pytest

from crib_agents import exploitability
from crib_agents.exact.hands import CARDS, hand_number
from crib_agents.exact.layout import DEALER, PONE, SEATS
from crib_agents.exact.smoothing import SmoothSolver
from crib_agents.exact.sweeps import sharing
from crib_agents.exact.tabular_agent import TabularAgent
from crib_agents.exact.tree import grow_tree
from crib_env import Rules
from crib_env.engine.arrays import act_all, new_games, waiting_for
from crib_env.engine.hidden import views_of

RULES, HANDS = Rules("pegging-3"), 455


def solved(softness, liking):
    with sharing(1) as for_each:
        solver = SmoothSolver(grow_tree(RULES), for_each, softness, liking)
        for _ in range(16):
            solver.iterate()
        totals = [solver.totals(seat)[:HANDS].copy() for seat in SEATS]
    return solver, totals, TabularAgent.on_tree(solver.tree, solver.policy, "soft")


def test_the_less_soft_it_is_the_nearer_it_is_to_an_equilibrium():
    soft, sharp = (solved(softness, np.ones((2, HANDS)))[-1] for softness in (0.3, 0.05))
    assert exploitability(sharp).exploitability < 0.04 < exploitability(soft).exploitability


def test_its_values_are_what_a_best_response_pegs_with_each_hand():
    solver, totals, soft = solved(0.1, np.ones((2, HANDS)))
    players, rng = [exploitability(soft).best_response, soft], np.random.default_rng(0)
    games = new_games(np.arange(200_000), np.full(200_000, DEALER), RULES.target, RULES)
    hands = np.array([hand_number(hand) for hand in games["hand"][:, PONE].tolist()])
    while len(waiting_for(games)):
        for seat, player in enumerate(players):
            rows = waiting_for(games, seat)
            act_all(games, rows, player.choose(views_of(games, rows), rng), player.books)
    pones, dealers = (RULES.target - games["need"]).T
    for said, came in (solver.margins[PONE], pones - dealers), (totals[PONE], pones + dealers):
        assert came.mean() == pytest.approx(said[hands].mean(), abs=0.03)
        assert np.polyfit(said[hands], came, 1)[0] == pytest.approx(1, abs=0.05)


def test_it_fears_the_hands_that_the_other_seat_likes():
    def tens_margin(fives):
        holds_a_five = CARDS[3, :HANDS] >> 4 * 4 & 1
        liking = np.stack([np.ones(HANDS), np.where(holds_a_five, fives, 1)])
        return solved(0.1, liking)[0].margins[PONE][hand_number(1 << 36 | 1 << 40 | 1 << 44)]

    assert tens_margin(fives=20) < tens_margin(fives=1) - 0.3
