"""Rule sets: everything in which one game of cribbage may differ from another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crib_env.errors import CribError, one_of, unknown, whole_number

USUAL_TARGET, MAX_TARGET = 121, 255
MAX_COUNT = 31
SHOWN = 4  # cards in a hand at the show, and in the crib
SKUNK = 31  # a loser who is this many points short, or more, is skunked
WIN_POINTS, SKUNK_POINTS = 2, 3  # game points, as clubs score a match


class Scoring(NamedTuple):
    sets: tuple[int, int, int]  # two, three and four of a rank
    starter_extends_flush: bool  # whether a hand's flush is 5 when the starter matches


class Table(NamedTuple):
    sides: int  # a seat plays for the side `seat % sides`
    thrown: int  # by each seat to the crib


SCORING = {
    "standard": Scoring(sets=(2, 6, 12), starter_extends_flush=True),
    "beginner": Scoring(sets=(2, 3, 4), starter_extends_flush=False),
}
TABLES = {2: Table(sides=2, thrown=2), 3: Table(sides=3, thrown=1), 4: Table(sides=2, thrown=1)}
PEGGING_GAMES = {"pegging-2": 2, "pegging-3": 3, "pegging-4": 4}  # cards each
RULE_SETS = (*SCORING, *PEGGING_GAMES)


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """Which game is played.

    Args:
        name: "standard" or "beginner"; or "pegging-2", "pegging-3" or "pegging-4", which are one
            deal of pegging alone, between two players with so many cards each.
        target: The winning score, from 1 to 255; by default 121. A pegging game takes none, and
            is pegged on the usual board, whose end it cannot reach.
        players: 2 (the default), 3, or 4 in two partnerships.
    """

    name: str
    target: int
    players: int

    def __init__(
        self, name: str = "standard", target: int | None = None, players: int | None = None
    ) -> None:
        one_of("rule set", name, RULE_SETS)
        players = 2 if players is None else whole_number("players", players, 2, max(TABLES))
        if name in PEGGING_GAMES and target is not None:
            raise CribError(f"{name} is one deal, played for the margin, so it takes no target.")
        if name in PEGGING_GAMES and players != 2:
            raise CribError(f"{name} is for two players, not {players}.")
        target = USUAL_TARGET if target is None else whole_number("target", target, 1, MAX_TARGET)
        self.__dict__.update(name=name, target=target, players=players)

    @classmethod
    def from_json(cls, found: Any) -> Rules:
        """The rules that `as_json` wrote. A missing key takes its default."""
        if not isinstance(found, Mapping):
            raise CribError(f'rules are an object such as {{"name": "standard"}}, not {found!r}.')
        for key, value in found.items():
            if key not in cls.__match_args__:
                raise unknown("part of the rules", key, cls.__match_args__)
            if isinstance(value, bool):
                raise CribError(f"the rules' {key} cannot be {value}.")
        return cls(**found)

    def as_json(self) -> dict[str, Any]:
        """The `name`; the `target`, if there is one; and the `players`, if more than two."""
        target = {} if self.pegging_only else {"target": self.target}
        return (
            {"name": self.name} | target | ({"players": self.players} if self.players > 2 else {})
        )

    @property
    def pegging_only(self) -> bool:
        """Whether there is no crib, starter, show or target."""
        return self.name in PEGGING_GAMES

    @property
    def scoring(self) -> str:
        """The name of the scoring table."""
        return "standard" if self.pegging_only else self.name

    @property
    def sides(self) -> int:
        """How many scores there are."""
        return TABLES[self.players].sides

    @property
    def kept(self) -> int:
        """How many cards each seat pegs with."""
        return PEGGING_GAMES.get(self.name, SHOWN)

    @property
    def thrown(self) -> int:
        """How many cards each seat puts in the crib."""
        return 0 if self.pegging_only else TABLES[self.players].thrown

    @property
    def dealt(self) -> int:
        """How many cards each seat is dealt."""
        return self.kept + self.thrown

    @property
    def dealt_to_crib(self) -> int:
        """How many cards the crib takes from the deck: one with three players."""
        return 0 if self.pegging_only else SHOWN - self.players * self.thrown

    def side_of(self, seat: int) -> int:
        """The side for which a seat plays."""
        return seat % self.sides

    def winner(self, scores: Sequence[int]) -> int | None:
        """The side that has reached the target, if any has."""
        return scores.index(self.target) if self.target in scores else None

    def skunked(self, scores: Sequence[int]) -> tuple[int, ...]:
        """The sides that have lost by 31 or more."""
        if self.pegging_only or self.winner(scores) is None:
            return ()
        return tuple(side for side, score in enumerate(scores) if self.target - score >= SKUNK)

    def require_full_game(self, what: str) -> None:
        """Refuse `what` in a pegging game."""
        if self.pegging_only:
            raise CribError(f"{what} needs the full game, and {self.name} is pegging alone.")

    def require_two_players(self, what: str) -> None:
        """Refuse `what` with three or four players."""
        if self.players != 2:
            raise CribError(f"{what} is for two players only, not {self.players}.")

    def __str__(self) -> str:
        table = f" for {self.players} players" if self.players > 2 else ""
        return self.name if self.pegging_only else f"{self.name} rules to {self.target}{table}"

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{key}={each!r}' for key, each in self.as_json().items())})"


_BY_NAME = [Rules(name) for name in RULE_SETS]
type RulesLike = Rules | str


def as_rules(rules: RulesLike, players: int | None = None) -> Rules:
    """Rules from themselves or their name, and from a `players` given beside them."""
    if not isinstance(rules, Rules):
        rules = _BY_NAME[one_of("rule set", rules, RULE_SETS)]
    if players is None:
        return rules
    if rules.players not in (2, players):
        raise CribError(f"players={players!r} contradicts the {rules}.")
    return Rules(rules.name, rules.as_json().get("target"), players)
