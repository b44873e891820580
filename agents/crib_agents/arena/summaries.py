"""Results as sentences and tables of text, for the terminal and the report alike."""

from typing import NamedTuple

from crib_agents.arena.measures import describe
from crib_agents.arena.ratings import ANCHOR, UNITS
from crib_agents.arena.result import MatchResult, Side
from crib_agents.arena.review import CostlyMove, Review
from crib_agents.arena.tournament import Tournament

HEADINGS = {"win": "wins", "margin": "margin", "game_points": "game points"}  # by measure


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def match_verdict(result: MatchResult) -> str:
    low, high = result.score_ci95
    if result.verdict == "even":
        return f"The two are even: {result}."
    if low <= result.par <= high:
        return f"These games do not tell the two apart: {result}."
    return f"{(result.a if low > result.par else result.b).name} is the stronger: {result}."


def tournament_verdict(results: Tournament) -> str:
    best, second = (rating.name for rating in results.ratings[:2])
    first_match = results.matches[0]
    if (met := results.score(best, second)) is None:
        return f"{best} is rated highest, but has not played {second}, which is next."
    measure = first_match.measure
    shown = (
        "is the strongest" if met[1] > first_match.par else "is rated highest, but not proved best"
    )
    figure = f"{'it wins' if measure == 'win' else 'it nets'} {describe(measure, met[0], met[1:])}"
    units = {"win": "of games", "margin": "points a game", "game_points": "game points a game"}
    return f"{best} {shown}: {figure} {units[measure]} against the runner-up, {second}."


def other_measures(result: MatchResult) -> list[str]:
    """A line for each measure that the match was not decided by."""
    lines = {
        "margin": f"Margin {describe('margin', result.margin, result.margin_ci95)} points a game."
    }
    if result.win_rate is not None and result.game_points is not None:
        net = describe("game_points", result.game_points, result.game_points_ci95)
        lines["win"] = f"Wins {describe('win', result.win_rate, result.ci95)}."
        lines["game_points"] = f"Game points {net} a game, at 2 for a win and 3 for a skunk."
    return [line for measure, line in lines.items() if measure != result.measure]


def side_by_side(result: MatchResult) -> Table:
    """With three players, B's figures are for one of its two seats, except for its skunks."""

    def both(label: str, form: str, a: float, b: float) -> list[str]:
        return [label, f"{a:{form}}", f"{b:{form}}" if result.rules.sides == 2 else ""]

    dealing, not_dealing = result.win_rate_as_first_dealer, result.win_rate_as_first_pone
    if dealing is None or not_dealing is None:
        dealing, not_dealing = result.margin_as_first_dealer, result.margin_as_first_pone
        rows = [
            both("margin as dealer", "+.3f", dealing, -not_dealing),
            both("margin as pone", "+.3f", not_dealing, -dealing),
        ]
    else:
        rows = [
            both("wins as first dealer", ".1%", dealing, 1 - not_dealing),
            both("wins as first pone", ".1%", not_dealing, 1 - dealing),
            ["skunks inflicted", f"{result.a.skunks:,}", f"{result.b.skunks:,}"],
        ]
    sides: tuple[Side, Side] = result.a, result.b
    rows += [
        [f"{source} a deal as {role}", *(f"{s.points_a_deal[role][source]:.2f}" for s in sides)]
        for role, sources in result.a.points_a_deal.items()
        for source in sources
        if (role, source) != ("pone", "crib")
    ]
    rows.append(["µs a move", *(f"{1e6 * side.seconds_a_move:,.1f}" for side in sides)])
    return Table(["", *_two_names(result)], rows)


def _two_names(result: MatchResult) -> list[str]:
    a, b = result.a.name, result.b.name
    return [a, b] if a != b else [f"{a} (A)", f"{b} (B)"]


def ratings_table(results: Tournament) -> Table:
    measure, rows = results.matches[0].measure, []
    for rating in results.ratings:
        met = results.score(rating.name, ANCHOR)
        rows.append([rating.name, str(rating), describe(measure, met[0], met[1:]) if met else ""])
    rated = f"{UNITS[measure]} (95% interval)"
    return Table(["agent", rated, f"{HEADINGS[measure]} against {ANCHOR}"], rows)


def matches_table(results: Tournament) -> Table:
    rows = [[each.a.name, each.b.name, f"{each.games:,}", each.summary] for each in results.matches]
    against = "against two of" if results.matches[0].rules.players > 2 else "against"
    return Table(["agent", against, "games", HEADINGS[results.matches[0].measure]], rows)


def review_table(result: MatchResult, review: Review) -> Table:
    """Costs are in games of a hundred."""
    rows = [
        [
            " as ".join(filter(None, [part.phase, part.role])) or part.board or "in all",
            f"{part.mistakes / max(part.moves, 1):.1%}",
            f"{100 * part.cost:.2f}",
            f"{100 * part.opponents_cost:.2f}",
        ]
        for part in [*review.by("phase", "role"), *review.by("board"), *review.by()]
    ]
    a, b = _two_names(result)
    return Table(["", f"{a}'s mistakes", f"cost to {a}", f"cost to {b}"], rows)


def costly_move(move: CostlyMove) -> str:
    seen = move.position
    own, other = seen["scores"]
    where = f"Game {move.game:,}, {own} to {other}, as {'dealer' if seen['dealer'] else 'pone'}"
    held, cost = " ".join(seen["hand"]), f"{move.cost:.1%} of a win"
    if seen["starter"] is None:
        return f"{where}: from {held} it threw {move.move} and not {move.best}, at {cost}."
    after = f" after {' '.join(seen['played'])} (count {seen['count']})" if seen["played"] else ""
    return f"{where}: from {held}{after} it laid {move.move} and not {move.best}, at {cost}."
