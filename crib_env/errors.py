"""The errors that users' input can cause. Each message names the cause."""

import contextlib
import difflib
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


class CribError(ValueError):
    """Anything that is wrong with the input rather than with this library."""


class BadCard(CribError):
    """Text that is not a card, or cards that no deck could hold."""


class IllegalMove(CribError):
    """A well-formed move that the rules do not allow now."""


class BadFile(CribError):
    """A file that is damaged, foreign, or written by a newer version."""


class AgentFailure(CribError):
    """An agent raised, exited, hung, talked nonsense or moved illegally."""

    def __init__(self, message: str, row: int | None = None, explained: bool = False) -> None:
        super().__init__(message)
        self.row = row  # which of the positions it was given, when that is known
        self.explained = explained  # whether the message already names the agent and the position


def unknown(kind: str, name: object, known: Iterable[str]) -> CribError:
    """The error for a misspelt name, with the nearest right one."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return CribError(f"no {kind} called {name!r}.{hint} Choose from: {', '.join(choices)}.")


def one_of(kind: str, name: object, known: Iterable[str]) -> int:
    """The place of `name` among the known names."""
    choices = list(known)
    if name not in choices:
        raise unknown(kind, name, choices)
    return choices.index(str(name))


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or not low <= number <= high:
        raise CribError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return number


def true_or_false(name: str, value: Any) -> bool:
    """Refuses such values as the text "false", which Python would take for true."""
    if not isinstance(value, (int, np.bool_, np.integer)) or value not in (0, 1):
        raise CribError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


@contextlib.contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f"pip install 'crib-env[{extra}]'"
        raise CribError(f"{purpose} needs {error.name}, from the {extra} extra: {remedy}") from None


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@contextlib.contextmanager
def plain_interrupts() -> Iterator[None]:
    """Ctrl-C as a kernel returns an array arrives inside a SystemError. Raise it as itself."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause := cause and cause.__cause__:
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
        raise
