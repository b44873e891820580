"""A decision as the value networks take it, and the tables of fields that describe one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.inputs.fields import numbers_in
from crib_env.engine.jit import Array, kernel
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
    """One kind of `Choices`."""

    name: str
    position: np.dtype[Any]
    option: np.dtype[Any]
    options: int  # K
    keys: int  # rows in the learned table
    stage: str  # the field of a view that picks its layers, in a network that has several sets
    write: Callable[
        [Array, Array, Choices], None
    ]  # the kernel: views, `odds_tables`, blank records


def describer(phase: Phase) -> Callable[[Array, Array], Choices]:
    """The kernel from views and `odds_tables` to their choices."""
    _, position, option, most, _, _, write = phase
    inputs, features = numbers_in(position), numbers_in(option)

    @kernel
    def describe(views: Array, odds: Array) -> Choices:
        rows = len(views)
        positions, options = np.zeros(rows, position), np.zeros((rows, most), option)
        keys, points = np.zeros((rows, most, 2), np.int64), np.empty((rows, most), np.float32)
        actions, worth = np.empty((rows, most), np.int64), np.empty(rows, np.float32)
        write(views, odds, Choices(positions, options, keys, points, actions, worth))
        by_position = positions.view(np.float32).reshape(rows, inputs)
        by_option = options.view(np.float32).reshape(rows, most, features)
        return Choices(by_position, by_option, keys, points, actions, worth)

    return describe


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

    return np.dtype([(field.name, dtype(field)) for field in fields], align=True)


@kernel
def ramp(x: float) -> float:
    """0 below 0, 1 above 1, and a line between."""
    return min(max(x, 0), 1)
