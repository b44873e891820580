"""`solve`: running the solver until it is close enough, with checkpoints."""

import math
import os
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from crib_agents.agent_files import save_agent
from crib_agents.exact.cfr import Solver
from crib_agents.exact.layout import SEATS, Tree
from crib_agents.exact.sweeps import ForEach, sharing
from crib_agents.exact.tabular_agent import TabularAgent, keys_of
from crib_agents.exact.tree import grow_tree, pegging_rules
from crib_agents.storage import Contents, check_writable, read_arrays, write_arrays
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import BadFile, CribError, whole_number
from crib_env.rules import Rules, RulesLike

TARGETS = {"pegging-2": 1e-4, "pegging-3": 1e-4, "pegging-4": 1e-3}
LEAST_TARGET = 2e-6  # rounding, in 32-bit sums and 16-bit probabilities, leaves nearly this much
CHECKPOINT_SECONDS = 60
MAX_ITERATIONS = 1_000_000
_FIRST_POINT = 4
_CONVERGENCE = 2  # exploitability falls about as this power of the iterations


class Point(NamedTuple):
    """How near an equilibrium the solver was. The margins are a best response's."""

    iterations: int
    seconds: float
    as_pone: float
    as_dealer: float

    @property
    def exploitability(self) -> float:
        return (self.as_pone + self.as_dealer) / 2


type Progress = Callable[[float, int, list[Point]], None]


class Solution(NamedTuple):
    """An agent near an equilibrium, and the way there. The curve's last point is the agent's."""

    agent: Agent
    curve: list[Point]

    @property
    def exploitability(self) -> float:
        return self.curve[-1].exploitability

    @property
    def value(self) -> float:
        """The pone's margin at equilibrium, to within the exploitability."""
        return (self.curve[-1].as_pone - self.curve[-1].as_dealer) / 2


def checkpoint_of(out: Path) -> Path:
    return out.parent / f"{out.stem}.checkpoint.safetensors"


def solve(
    rules: RulesLike,
    out: str | os.PathLike[str] | None = None,
    *,
    target: float | None = None,
    iterations: int | None = None,
    resume: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Solution:
    """Solve a pegging game by discounted CFR.

    Args:
        rules: "pegging-2", "pegging-3" or "pegging-4".
        out: An agent file to write, ending in .safetensors. A checkpoint is kept beside it.
        target: Stop below this exploitability: by default 0.0001, or 0.001 for four cards.
        iterations: Stop after so many in all. Given alone, it takes the target's place.
        resume: Go on from the checkpoint, if it was stopped or to a lower target.
        threads: By default, one for each core. The result does not depend on them.
        progress: Called after each iteration with a guess at the share done, the iterations so
            far, and the curve.
    """
    rules = pegging_rules(rules, "solving")
    goal = _goal(rules, target, iterations)
    path = None if out is None else Path(out)
    saved = _claim(path, rules, resume)
    run = None
    try:
        with sharing(threads) as for_each:
            run = _Run(rules, for_each, path, saved)
            run.reach(goal, progress)
    except KeyboardInterrupt:
        if run:
            run.save()  # half an iteration does no harm: CFR converges from any state
        raise
    run.save()
    agent = TabularAgent.on_tree(run.solver.tree, run.solver.policy, "solution")
    solution = Solution(agent, run.curve)
    if path:
        save_agent(path, agent, run.curve[-1]._asdict())
    return solution


class _Goal(NamedTuple):
    target: float
    iterations: int

    def is_met(self, point: Point) -> bool:
        return point.iterations >= self.iterations or point.exploitability < self.target

    def expected_end(self, point: Point) -> int:
        """A guess at the iterations needed in all. It is worth a little too many."""
        if self.target <= 0:
            return self.iterations
        further = 1.03 * (point.exploitability / self.target) ** (1 / _CONVERGENCE)
        return min(math.ceil(further * point.iterations), self.iterations)


def _goal(rules: Rules, target: float | None, iterations: int | None) -> _Goal:
    if target is None:
        target = TARGETS[rules.name] if iterations is None else -math.inf
    elif not LEAST_TARGET <= target < math.inf:
        raise CribError(f"the target must be {LEAST_TARGET:g} or more, not {target:g}.")
    most = MAX_ITERATIONS if iterations is None else iterations
    return _Goal(target, whole_number("iterations", most, 1, MAX_ITERATIONS))


def _claim(out: Path | None, rules: Rules, resume: bool) -> Contents | None:
    """Make sure, before the work, that it can be saved and will replace nothing else."""
    if out is None:
        if resume:
            raise CribError("to resume, say which file the solution was going to.")
        return None
    if out.suffix.lower() != ".safetensors":
        raise CribError(f"{out} must end in .safetensors, for `load` to know it.")
    check_writable(out)
    checkpoint = checkpoint_of(out)
    if not resume:
        if taken := [path for path in (out, checkpoint) if path.exists()]:
            raise CribError(f"{taken[0]} exists. Choose another file, or go on with --resume.")
        return None
    saved = read_arrays(checkpoint, "checkpoint")
    if saved.header.get("solving") != rules.name:
        raise BadFile(f"{checkpoint} is not from solving {rules}.")
    return saved


class _Run:
    """A solver with its curve, its clock and its checkpoint."""

    def __init__(
        self, rules: Rules, for_each: ForEach, out: Path | None, saved: Contents | None
    ) -> None:
        self.checkpoint = out and checkpoint_of(out)
        self.began = self.saved_at = time.perf_counter()
        self.solver, self.curve = Solver(grow_tree(rules), for_each), list[Point]()
        if saved:
            self._restore(saved)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.began

    def reach(self, goal: _Goal, progress: Progress | None) -> None:
        """Measuring costs more than an iteration, so it is done at doublings and near the end."""
        solver, end = self.solver, goal.iterations
        if solver.iterations > goal.iterations:
            raise CribError(f"the checkpoint has had {solver.iterations:,} iterations already.")
        next_point = solver.iterations or min(_FIRST_POINT, end)
        while True:
            while solver.iterations < next_point:
                solver.iterate()
                if time.perf_counter() - self.saved_at > CHECKPOINT_SECONDS:
                    self.save()
                if progress:
                    progress(solver.iterations / end, solver.iterations, self.curve)
            as_pone, as_dealer = solver.measure()
            point = Point(solver.iterations, self.seconds, as_pone, as_dealer)
            self.curve = [each for each in self.curve if each.iterations < next_point] + [point]
            if goal.is_met(point):
                return
            end = goal.expected_end(point)
            next_point = min(2 * next_point, end)

    def _arrays(self) -> dict[str, Array]:
        state = {"regrets": self.solver.regrets, "average": self.solver.average}
        return {f"{name}.{seat}": state[name][seat] for name in state for seat in SEATS}

    def save(self) -> None:
        if self.checkpoint:
            header = {
                "solving": self.solver.tree.rules.name,
                "layout": layout_digest(self.solver.tree),
                "iterations": self.solver.iterations,
                "seconds": self.seconds,
                "curve": self.curve,
            }
            write_arrays(self.checkpoint, "checkpoint", header, self._arrays())
        self.saved_at = time.perf_counter()

    def _restore(self, saved: Contents) -> None:
        header, arrays = saved
        shapes = [
            {name: each.shape for name, each in of.items()} for of in (arrays, self._arrays())
        ]
        if header["layout"] != layout_digest(self.solver.tree) or shapes[0] != shapes[1]:
            raise BadFile(f"{self.checkpoint} is laid out for another tree than this crib-env's.")
        for name, array in self._arrays().items():
            array[:] = arrays.pop(name)  # so that only one of them is in memory twice
        self.solver.iterations = header["iterations"]
        self.began -= header["seconds"]
        self.curve = [Point(*point) for point in header["curve"]]


def layout_digest(tree: Tree) -> int:
    """It changes with the order of the sequences, and then old checkpoints need a migration."""
    digest = 0
    for part in tree.parts:
        for seat in SEATS:
            digest = zlib.crc32(keys_of(part.positions[seat]).data, digest)
    return digest
