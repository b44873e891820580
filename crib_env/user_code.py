"""Running a user's policy: a call at a time, on a clock, with seeded chance and its own state."""

import contextlib
import copy
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from crib_env.engine.jit import Array
from crib_env.errors import AgentFailure

# What an agent remembers: an array, tensor or list whose first axis is the games, or a tuple or
# dict of those. None is no memory.
type State = Any
DEFAULT_TIMEOUT = 60.0  # seconds, for one call of a function or request to a program
_SPARE = np.random.MT19937()  # swapping NumPy's generator is much quicker than saving its state


class _Call(threading.local):
    """The call of a user's code that this thread is in, which an arena's time limit watches."""

    began: float | None = None
    limit: float | None = None  # the seconds that a call may take, if the arena was told

    def begin_again(self) -> None:
        if self.began is not None:
            self.began = time.monotonic()


CURRENT_CALL = _Call()


class Overdue(BaseException):
    """Raised in a call that takes too long. It is no Exception, which an agent might swallow."""

    row: int | None = None  # the position that the call was about, if only one


def no_answer_in(seconds: float) -> str:
    return f"gave no answer in {seconds:g} seconds"


@contextlib.contextmanager
def global_generators_seeded(seed: int) -> Iterator[None]:
    """Seed Python's, NumPy's and torch's generators, and afterwards put them back.

    Users' policies often draw on these, and a seed must still fix what they do.
    """
    torch = sys.modules.get("torch")
    pythons, numpys = random.getstate(), get_bit_generator()
    torchs = torch.default_generator.get_state() if torch else None
    try:
        random.seed(seed)
        set_bit_generator(np.random.MT19937() if numpys is _SPARE else _SPARE)
        np.random.seed(seed)  # noqa: NPY002
        if torch:
            torch.default_generator.manual_seed(seed)
        yield
    finally:
        random.setstate(pythons)
        set_bit_generator(numpys)
        if torch:
            torch.default_generator.set_state(torchs)


def separate_copy[Thing](thing: Thing) -> Thing:
    """A deep copy, which shares only the attributes that have no copy, such as a connection."""
    with contextlib.suppress(Exception):  # each library refuses with an error of its own
        return copy.deepcopy(thing)
    try:
        twin = copy.copy(thing)
        parts = vars(twin)
    except Exception:
        return thing
    for name, part in list(parts.items()):
        with contextlib.suppress(Exception):
            parts[name] = copy.deepcopy(part, {id(thing): twin})
    if hasattr(twin, "close"):
        parts["close"] = lambda: None  # what they share stays the original's to close
    return twin


def as_array(numbers: Any) -> Array:
    """A tensor too, wherever it lives and whether or not it has a gradient."""
    return np.asarray(numbers.detach().cpu() if hasattr(numbers, "detach") else numbers)


def state_of(state: State, rows: Any) -> State:
    """A copy of some games' state. One row, as a number, gives it without the first axis."""
    if state is None:
        return None
    if isinstance(state, Mapping):
        return {key: state_of(part, rows) for key, part in state.items()}
    if isinstance(state, tuple):
        parts = [state_of(part, rows) for part in state]
        return state._make(parts) if hasattr(state, "_make") else tuple(parts)
    if isinstance(rows, int):
        return state[rows]
    if isinstance(state, list):
        return [copy.deepcopy(state[row]) for row in rows]
    taken = state[rows]
    return taken.detach() if hasattr(taken, "detach") else copy.deepcopy(taken)


def store_state(state: State, rows: Any, new: State) -> None:
    """Write some games' new state into that of all. `rows` is as in `state_of`."""
    if isinstance(state, Mapping):
        for key, part in state.items():
            store_state(part, rows, new[key])
    elif isinstance(state, tuple):
        for part, new_part in zip(state, new, strict=True):
            store_state(part, rows, new_part)
    elif isinstance(state, list) and not isinstance(rows, int):
        for row, each in zip(rows, new, strict=True):
            state[row] = each
    elif isinstance(state, np.ndarray) and state.dtype != object:
        new = as_array(new)
        if new.size != np.size(state[rows]) or new.dtype == object:
            raise TypeError(
                f"the new state is {new.dtype} {new.shape}, not {np.shape(state[rows])}"
            )
        if new.dtype.kind == "f" and state.dtype.kind != "f" and (new % 1).any():
            raise TypeError(f"initial_state gave {state.dtype}, which cannot hold fractions")
        state[rows] = new
    elif state is not None:
        state[rows] = new.detach() if hasattr(new, "detach") else new


def call_policy(
    policy: Callable[..., Any],
    batched: bool,
    observations: Array,
    masks: Array,
    state: State,
    convert: Callable[[Any], Any],
) -> tuple[Array, State]:
    """A policy's answers, and its new state. `convert` reads the answer to one observation."""
    if batched:
        batch = {"observation": observations, "action_mask": masks}
        answers, state = (policy(batch), None) if state is None else _pair(policy(batch, state))
        return as_array(answers), state
    found = []
    for row, (observation, mask) in enumerate(zip(observations, masks, strict=True)):
        CURRENT_CALL.begin_again()
        seen = {"observation": observation, "action_mask": mask}
        try:
            if state is None:
                answer = policy(seen)
            else:
                answer, new = _pair(policy(seen, state_of(state, row)))
                store_state(state, row, new)
            found.append(convert(answer))
        except Overdue as overdue:
            overdue.row = row
            raise
        except (Exception, SystemExit) as error:
            raise AgentFailure(f"raised {error!r}", row) from error
    return np.array(found), state


def _pair(answer: Any) -> tuple[Any, State]:
    if not isinstance(answer, tuple) or len(answer) != 2:
        raise TypeError("an agent with `initial_state` must return its answer and its new state")
    return answer
