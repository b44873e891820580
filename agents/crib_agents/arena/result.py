"""What a match found, from agent A's side."""

import dataclasses
from typing import Any

from crib_agents.arena.block import SOURCES
from crib_agents.arena.stats import Interval, Verdict, mean_interval, win_interval
from crib_env.engine.jit import Array
from crib_env.rules import Rules


@dataclasses.dataclass(frozen=True)
class Side:
    """One agent's figures."""

    name: str
    skunks: int  # inflicted
    points_a_deal: dict[str, dict[str, float]]  # by role, in deals that were completed
    seconds_a_move: float = dataclasses.field(compare=False)


@dataclasses.dataclass(frozen=True)
class MatchResult:
    games: int
    win_rate: float
    ci95: Interval
    margin: float  # points a game
    margin_ci95: Interval
    win_rate_as_first_dealer: float
    win_rate_as_first_pone: float
    pairs: tuple[int, int, int]  # how many were lost twice, split, and won twice
    a: Side
    b: Side
    rules: Rules
    seed: int
    games_per_second: float = dataclasses.field(compare=False)
    verdict: Verdict | None = None  # of the sequential test, if it was asked for and decided
    interrupted: bool = False

    @classmethod
    def of(
        cls,
        tallies: Array,
        names: list[str],
        rules: Rules,
        seed: int,
        seconds: float,
        **ending: Any,
    ) -> "MatchResult":
        tally = tallies[0]
        pairs = int(tally["pairs"].sum())
        dealer, pone = (tally["wins"] / max(pairs, 1)).tolist()
        total, squares = tally["margin"].tolist()

        def side(agent: int) -> Side:
            deals = tally["deals"][[agent, 1 - agent], None].clip(1)
            as_dealer, as_pone = (tally["points"][agent] / deals).tolist()
            points = {
                "dealer": dict(zip(SOURCES, as_dealer, strict=True)),
                "pone": dict(zip(SOURCES, as_pone, strict=True)),
            }
            thinking = float(tally["nanoseconds"][agent] / max(tally["moves"][agent], 1) / 1e9)
            return Side(names[agent], int(tally["skunks"][agent]), points, thinking)

        return cls(
            games=2 * pairs,
            win_rate=int(tally["wins"].sum()) / max(2 * pairs, 1),
            ci95=win_interval(tally["pairs"]),
            margin=total / max(2 * pairs, 1),
            margin_ci95=mean_interval(pairs, total / 2, squares / 4, rules.target),
            win_rate_as_first_dealer=dealer,
            win_rate_as_first_pone=pone,
            pairs=tuple(tally["pairs"].tolist()),
            a=side(0),
            b=side(1),
            rules=rules,
            seed=seed,
            games_per_second=2 * pairs / seconds,
            **ending,
        )

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        low, high = self.ci95
        return (
            f"{self.a.name} won {self.win_rate:.2%} of {self.games:,} games against {self.b.name} "
            f"(95% interval {low:.2%} to {high:.2%})"
        )
