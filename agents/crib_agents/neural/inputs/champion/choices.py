"""A decision as the value networks take it, and the tables of fields that describe one."""

from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.inputs.fields import as_numbers
from crib_env.engine.jit import kernel
from crib_env.observation import Field

NO_OPTION = -1


class Choices(NamedTuple):
    """N decisions of K options each, as NumPy arrays or torch tensors."""

    position: Any  # (N, P): what is the same for all the options
    options: Any  # (N, K, F): what each would yield
    keys: Any  # (N, K, 2): rows of a learned table, for what is better remembered than computed
    points: Any  # (N, K): a first guess at each value, which the network corrects
    actions: Any  # (N, K): NO_OPTION where there are fewer than K
    worth: Any  # (N,): the chance of winning that one point of value stands for


class Phase(NamedTuple):
    """The sizes of one kind of `Choices`."""

    name: str
    position: np.dtype[Any]
    option: np.dtype[Any]
    options: int  # K
    keys: int  # rows in the learned table

    def blank(self, decisions: int) -> Choices:
        """With the position and options still as records."""
        each = decisions, self.options
        return Choices(
            position=np.zeros(decisions, self.position),
            options=np.zeros(each, self.option),
            keys=np.zeros((*each, 2), np.int64),
            points=np.full(each, -np.inf, np.float32),
            actions=np.full(each, NO_OPTION, np.int64),
            worth=np.empty(decisions, np.float32),
        )


class Group(NamedTuple):
    """Fields that several networks share, inside another table."""

    name: str
    record: np.dtype[Any]
    meaning: str


def record_of(*fields: Field | Group) -> np.dtype[Any]:
    def dtype(field: Field | Group) -> Any:
        if isinstance(field, Group):
            return field.record
        return np.float32 if field.size == 1 else (np.float32, field.size)

    return np.dtype([(field.name, dtype(field)) for field in fields])


def flattened(choices: Choices) -> Choices:
    return Choices(as_numbers(choices.position), as_numbers(choices.options), *choices[2:])


@kernel
def ramp(x: float) -> float:
    """0 below 0, 1 above 1, and a line between."""
    return min(max(x, 0), 1)
