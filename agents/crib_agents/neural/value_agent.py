"""The agent that self-play trains: it values every option, and takes the best."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from crib_agents.neural.layers import (
    NUMPY,
    Operations,
    Shapes,
    Weights,
    hidden_sizes,
    layer_shapes,
    option_values,
    perceptron,
    value_shapes,
)
from crib_agents.neural.value_inputs import (
    DISCARD,
    HORIZON,
    NEED_CODES,
    NO_OPTION,
    PEGGING,
    Choices,
    describe,
    needs_after_hands,
    outlook_table,
)
from crib_env.agent import Agent
from crib_env.cards import ACES, ACTIONS
from crib_env.engine.bits import lowest
from crib_env.engine.hidden import ME, OPPONENT
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import NO_CARD, is_discarding, playable
from crib_env.engine.scoring import lay_points, rulebook
from crib_env.rules import RulesLike

PHASES = {"discard": DISCARD, "pegging": PEGGING}
_CHUNKS = {"discard": 128, "pegging": 512}  # decisions whose arrays stay in the processor's cache
TO_DISCARD, TO_PEG = -1, -2


@kernel
def obvious_actions(views: Array, books: Array) -> Array:
    """The card that pegs out or is the only rank; otherwise TO_DISCARD or TO_PEG."""
    actions = np.full(len(views), TO_DISCARD)
    for row in range(len(views)):
        view = views[row]
        if is_discarding(view):
            continue
        cards, ranks = playable(view, ME), 0
        while cards:
            card = lowest(cards)
            ranks += 1
            actions[row] = card if ranks == 1 else TO_PEG
            if lay_points(view.pile, view.count, card >> 2, books[0]) >= view.need[ME]:
                actions[row] = card
                break
            cards &= ~(ACES << (card & ~3))
    return actions


def rough_odds(dealer_need: Any, pone_need: Any) -> tuple[Any, Any]:
    """A guess at the dealer's log odds of winning, and at what one point adds to them."""
    per_point = 1.17 / (dealer_need + pone_need + 4) ** 0.5
    return (pone_need - dealer_need + 3.4) * per_point, per_point


def board_inputs(dealer_need: Array, pone_need: Array, side: Array) -> Array:
    """`side` says who deals, where the two players differ. The last column is a first guess."""
    codes = [NEED_CODES[need.clip(max=HORIZON)] for need in (dealer_need, pone_need)]
    odds, _ = rough_odds(dealer_need, pone_need)
    return np.column_stack([*codes, side, odds]).astype(np.float32)


def board_log_odds(weights: Weights, inputs: Any, ops: Operations) -> Any:
    """The dealer's, before a deal. A network, so that near scores share what is learned."""
    return inputs[:, -1] + perceptron(weights, "board", inputs, ops)[:, 0]


@kernel
def _urgencies(views: Array, books: Array, outlook: Array) -> Array:
    found = np.empty(len(views), np.float32)
    for row in range(len(views)):
        mine, theirs = needs_after_hands(views[row], books[0], outlook)
        nearer, further = max(min(mine, theirs), 0), max(mine, theirs, 0)
        found[row] = 1 + 4.5 / (1 + (nearer / 5) ** 2) / (1 + (further / 20) ** 2)
    return found


def urgency(views: Array, rule_set: str) -> Array:
    """How many times more a point matters than the scores alone suggest, as the hands near home."""
    return _urgencies(views, rulebook(rule_set), outlook_table(rule_set))


def point_worth(views: Array, rule_set: str) -> Array:
    """The chance of winning that one point of value stands for: the networks' unit."""
    mine, theirs = views["need"][:, ME], views["need"][:, OPPONENT]
    deals = views["dealer"] == ME
    odds, per_point = rough_odds(np.where(deals, mine, theirs), np.where(deals, theirs, mine))
    # The floor keeps a freak result in a lost game from swamping everything else.
    worth: Array = (0.25 / np.cosh(odds / 2) ** 2 + 0.02) * per_point * urgency(views, rule_set)
    return worth


def agent_shapes(layers: Mapping[str, Sequence[int]], traits: int) -> Shapes:
    """The two phases' networks, and that of the board table."""
    shapes = layer_shapes("board", [2 * NEED_CODES.shape[1] + 2, 64, 32, 1])
    for phase, shape in PHASES.items():
        shapes |= value_shapes(phase, shape, layers[phase], traits)
    return shapes


class ValueAgent(Agent):
    """With a temperature, in points, it strays from the best move, and so plays worse."""

    def __init__(self, weights: Weights, rules: RulesLike, temperature: float = 0.0) -> None:
        super().__init__(rules)
        self.weights, self.temperature = weights, temperature

    @staticmethod
    def shapes_like(weights: Weights) -> Shapes:
        layers = {name: hidden_sizes(weights, name) for name in PHASES}
        return agent_shapes(layers, weights["pegging.table"].shape[1])

    def evaluate(self, phase: str, choices: Choices) -> Array:
        values: Array = option_values(self.weights, phase, choices, NUMPY)
        return values

    def pick(self, values: Array, rng: np.random.Generator) -> Array:
        """One option for each row of values."""
        if self.temperature:
            noise = np.log(rng.standard_exponential(values.shape, np.float32) + 1e-30)
            values = values - self.temperature * noise
        picks: Array = values.argmax(axis=1)
        return picks

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions = obvious_actions(views, self.books)
        for rows, choices, values in self._weigh(views, actions == TO_DISCARD, actions == TO_PEG):
            actions[rows] = choices.actions[np.arange(len(rows)), self.pick(values, rng)]
        return actions

    def values(self, observation: Any) -> Array:
        """Each action's value in points, less the best one's; minus infinity if it is illegal."""
        views, single = self.read(observation)
        values = self.view_values(views)
        return values[0] if single else values

    def view_values(self, views: Array) -> Array:
        """As `values`, for views. Times `point_worth`, they are chances of winning."""
        table = np.full((len(views), ACTIONS + 1), -np.inf, np.float32)  # NO_OPTION lands last
        pegging = views["starter"] != NO_CARD
        for rows, choices, values in self._weigh(views, ~pegging, pegging):
            # The network never studies a choice to peg out, so say only that it is clearly best.
            wins = pegging[rows, None] & (choices.points >= views["need"][rows, ME, None])
            above_all = values.max(axis=1, keepdims=True) + 1
            table[rows[:, None], choices.actions] = np.where(wins, above_all, values)
        by_rank = table[:, :52].reshape(-1, 13, 4).max(axis=2).repeat(4, axis=1)
        held = views["hand"][:, ME, None] >> np.arange(52) & 1  # other suits of a rank are as good
        table[:, :52] = np.where(held, by_rank, -np.inf)
        relative: Array = table[:, :NO_OPTION] - table.max(axis=1, keepdims=True)
        return relative

    def _weigh(self, views: Array, *wanted: Array) -> Iterator[tuple[Array, Choices, Array]]:
        """Rows, their choices and the values of those, for the wanted discards and cards."""
        for (phase, shape), in_phase in zip(PHASES.items(), wanted, strict=True):
            rows = in_phase.nonzero()[0]
            for first in range(0, len(rows), _CHUNKS[phase]):
                chunk = rows[first : first + _CHUNKS[phase]]
                choices = describe(shape, views, chunk, self.rules.name)
                yield chunk, choices, self.evaluate(phase, choices)
