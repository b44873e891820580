"""Rule sets: everything in which one game of cribbage may differ from another."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from crib_env.errors import one_of, whole_number

MAX_TARGET = 255
SKUNK = 31  # a loser who is this many points short, or more, is skunked


class Scoring(NamedTuple):
    sets: tuple[int, int, int]  # two, three and four of a rank
    starter_extends_flush: bool  # whether a hand's flush is 5 when the starter matches


SCORING = {
    "standard": Scoring(sets=(2, 6, 12), starter_extends_flush=True),
    "beginner": Scoring(sets=(2, 3, 4), starter_extends_flush=False),
}


@dataclass(frozen=True)
class Rules:
    name: str = "standard"
    target: int = 121

    def __post_init__(self) -> None:
        one_of("rule set", self.name, SCORING)
        object.__setattr__(self, "target", whole_number("target", self.target, 1, MAX_TARGET))

    def __str__(self) -> str:
        return f"{self.name} rules to {self.target}"


_BY_NAME = [Rules(name) for name in SCORING]
RulesLike: TypeAlias = Rules | str


def as_rules(rules: RulesLike) -> Rules:
    if isinstance(rules, Rules):
        return rules
    return _BY_NAME[one_of("rule set", rules, SCORING)]
