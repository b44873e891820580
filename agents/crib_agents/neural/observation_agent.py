"""The base of every agent that is a network from observations to logits."""

import math
from collections.abc import Iterator

import numpy as np

from crib_env.agent import Agent, sample
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array, kernel
from crib_env.errors import AgentFailure, CribError
from crib_env.observation import Observer
from crib_env.rules import Rules, RulesLike

CHUNK = 1024  # observations whose arrays stay in the processor's cache


@kernel
def _masked_softmax(logits: Array, masks: Array, samples: bool, out: Array) -> int:
    """Fill rows of zeros. Gives the first row whose legal logits give no probabilities, or -1."""
    legal = np.empty(ACTIONS + 1, np.int64)
    for row in range(len(logits)):
        count = 0
        for action in range(ACTIONS):
            legal[count] = action
            count += masks[row, action]
        best = legal[0]
        for place in range(count):
            if logits[row, legal[place]] > logits[row, best] or np.isnan(logits[row, legal[place]]):
                best = legal[place]
        if not np.isfinite(logits[row, best]):
            return row
        if not samples:
            out[row, best] = 1
            continue
        total = 0.0
        for place in range(count):
            out[row, legal[place]] = math.exp(logits[row, legal[place]] - logits[row, best])
            total += out[row, legal[place]]
        for place in range(count):
            out[row, legal[place]] /= total
    return -1


class ObservationAgent(Agent):
    """A subclass writes `logits`. Illegal actions are masked here.

    With `samples` it draws from the softmax, and otherwise takes the highest logit.
    """

    samples = True
    may_hang = False
    states_probabilities = True

    def __init__(
        self, rules: RulesLike = "standard", features: bool = False, last_deal: bool = False
    ) -> None:
        super().__init__(rules)
        self.features, self.last_deal = features, last_deal

    @property
    def observer(self) -> Observer:
        return Observer(self.rules, self.features, self.last_deal)

    def logits(self, observations: Array) -> Array:
        """(N, 67), for observations as the environments give them: int8, or float32 features."""
        raise NotImplementedError

    def why_not(self, rules: Rules) -> str | None:
        size = Observer(rules, self.features, self.last_deal).size
        if size != self.observer.size:
            return f"it reads observations of {self.observer.size} numbers, and those have {size}"
        return super().why_not(rules)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions = np.empty(len(views), np.int64)
        for rows, logits, masks in self._in_chunks(views):
            chances = np.zeros(logits.shape)
            self._softmax(rows, logits, masks, chances)
            actions[rows] = sample(chances, rng) if self.samples else chances.argmax(axis=1)
        return actions

    def view_probabilities(self, views: Array) -> Array:
        chances = np.zeros((len(views), ACTIONS))
        for rows, logits, masks in self._in_chunks(views):
            self._softmax(rows, logits, masks, chances[rows])
        return chances

    def _in_chunks(self, views: Array) -> Iterator[tuple[slice, Array, Array]]:
        observer = self.observer
        for first in range(0, len(views), CHUNK):
            rows = slice(first, first + CHUNK)
            last = None if self.last is None else self.last[rows]
            observations, masks = observer.observe(views[rows], last=last)
            logits = np.ascontiguousarray(self.logits(observations), np.float32)
            if logits.shape != masks.shape:
                raise AgentFailure(f"gave logits of the shape {logits.shape}, not {masks.shape}")
            yield rows, logits, masks

    def _softmax(self, rows: slice, logits: Array, masks: Array, out: Array) -> None:
        if (row := _masked_softmax(logits, masks, self.samples, out)) >= 0:
            raise AgentFailure("gave legal actions logits that are not finite", rows.start + row)


def observers(rules: Rules) -> list[Observer]:
    """One for each choice of observation options, the plainest first. Their sizes all differ."""
    last_deals = (False,) if rules.pegging_only else (False, True)
    return [Observer(rules, features, last) for last in last_deals for features in (False, True)]


def observer_of(size: object, rules: Rules) -> Observer:
    """The one that a network with so many inputs was made for."""
    for observer in observers(rules):
        if observer.size == size:
            return observer
    sizes = " or ".join(str(observer.size) for observer in observers(rules))
    raise CribError(f"it takes {size} inputs, but an observation under {rules} has {sizes}.")
