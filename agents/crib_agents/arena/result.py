"""What a match found, from agent A's side."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from crib_agents.arena.block import SOURCES, A, B, Tally, Terms
from crib_agents.arena.measures import ROLES, describe, interval_of, scale_of
from crib_agents.arena.review import Review
from crib_agents.arena.stats import Interval, Verdict
from crib_env.rules import Rules


@dataclasses.dataclass(frozen=True)
class Side:
    """One agent's figures.

    Attributes:
        skunks: How many it inflicted. None in a pegging game.
        points_a_deal: By role and source, for one side, in deals that were played out in full.
    """

    name: str
    skunks: int | None
    points_a_deal: dict[str, dict[str, float]]
    seconds_a_move: float = dataclasses.field(compare=False)


@dataclasses.dataclass(frozen=True)
class MatchResult:
    """A's figures, each with its 95% interval. Those about winning are None in a pegging game.

    Attributes:
        margin: Points a game, less the mean of the other sides'.
        game_points: Game points a game, net, as clubs score: 2 for a win and 3 for a skunk.
        pairs: In how many sets of games on the same cards A won none, one, two and so on.
        measure: What the match is decided by: "win", "margin" or "game_points".
        verdict: The sequential test's, if it was asked for and has decided.
        review: The champion's opinion of the moves, if it was asked for.
    """

    games: int
    win_rate: float | None
    ci95: Interval | None
    margin: float
    margin_ci95: Interval
    game_points: float | None
    game_points_ci95: Interval | None
    win_rate_as_first_dealer: float | None
    win_rate_as_first_pone: float | None
    margin_as_first_dealer: float
    margin_as_first_pone: float
    pairs: tuple[int, ...] | None
    a: Side
    b: Side
    rules: Rules
    seed: int
    measure: str
    games_per_second: float = dataclasses.field(compare=False)
    verdict: Verdict | None = None
    interrupted: bool = False
    review: Review | None = None

    @classmethod
    def of(
        cls,
        tally: Tally,
        terms: Terms,
        names: Sequence[str],
        seconds: float,
        stopped: bool,
        **rest: Any,
    ) -> MatchResult:
        """`stopped` is whether play may have ended because of how it stood."""
        rules, sets = terms.rules, tally.sets
        games, full_game = sets * rules.sides, not rules.pegging_only

        def figures(measure: str) -> list[Any]:
            """The mean, its interval, and the means as the first dealer and as a first pone."""
            if not full_game and measure != "margin":
                return [None] * 4
            dealer, *pones = tally.by_side[measure].tolist()
            interval = interval_of(tally.totals[measure], measure, rules, stopped)
            return [
                (dealer + sum(pones)) / games,
                interval,
                dealer / sets,
                sum(pones) / (games - sets),
            ]

        def side(agent: int) -> Side:
            means = (tally.points[agent] / tally.deals[agent, :, None].clip(1)).tolist()
            sources = SOURCES if full_game else SOURCES[:1]
            points = {
                role: dict(zip(sources, own, strict=False))
                for role, own in zip(ROLES, means, strict=True)
            }
            thinking = float(tally.seconds[agent] / max(tally.moves[agent], 1))
            return Side(
                names[agent], int(tally.skunks[agent]) if full_game else None, points, thinking
            )

        wins, margins, game_points = figures("win"), figures("margin"), figures("game_points")
        by_wins = tuple(tally.totals["win"][won] for won in range(rules.sides + 1))
        return cls(
            games=games,
            win_rate=wins[0],
            ci95=wins[1],
            margin=margins[0],
            margin_ci95=margins[1],
            game_points=game_points[0],
            game_points_ci95=game_points[1],
            win_rate_as_first_dealer=wins[2],
            win_rate_as_first_pone=wins[3],
            margin_as_first_dealer=margins[2],
            margin_as_first_pone=margins[3],
            pairs=by_wins if full_game else None,
            a=side(A),
            b=side(B),
            rules=rules,
            seed=terms.seed,
            games_per_second=games / seconds,
            review=tally.reviewer.review(games) if tally.reviewer else None,
            **rest,
        )

    @property
    def score(self) -> float:
        """The figure that the match is decided by: the win rate, margin or game points."""
        return float(getattr(self, "win_rate" if self.measure == "win" else self.measure))

    @property
    def score_ci95(self) -> Interval:
        low, high = getattr(self, "ci95" if self.measure == "win" else f"{self.measure}_ci95")
        return low, high

    @property
    def par(self) -> float:
        """The score of an agent against its equal."""
        return scale_of(self.measure, self.rules).par

    @property
    def summary(self) -> str:
        """The score and its interval, as in "61.80% (61.10% to 62.50%)"."""
        return describe(self.measure, self.score, self.score_ci95)

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"rules": self.rules.as_json()}

    def __str__(self) -> str:
        score, low, high = (describe(self.measure, each) for each in (self.score, *self.score_ci95))
        did = {
            "win": f"won {score} of",
            "margin": f"had a margin of {score} points a game in",
            "game_points": f"netted {score} game points a game in",
        }[self.measure]
        a, b = self.a.name, self.b.name
        if self.rules.players == 4:
            a, b = f"two of {a}", f"two of {b}"
        elif self.rules.players == 3:
            b = f"two of {b}"
        par = "; a third is par" if self.par == 1 / 3 else ""
        return f"{a} {did} {self.games:,} games against {b} (95% interval {low} to {high}{par})"
