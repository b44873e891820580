"""The agent that self-play trains, such as the champion. It takes the option it values most."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from crib_agents.neural.blueprint import blueprint_among
from crib_agents.neural.inputs.champion.choices import NO_OPTION, Phase
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING, needs_after_hands
from crib_agents.neural.layers import Weights
from crib_agents.neural.lines import pegging_out, pegs_out
from crib_agents.neural.lookahead import Lookahead
from crib_agents.neural.proofs import beaten, is_ending, unsure_splits
from crib_agents.neural.value_network import Networks, Options, shapes_like, upgraded
from crib_agents.storage import Contents, Migrations
from crib_agents.stored_agent import StoredAgent, check_weights
from crib_env.agent import sample
from crib_env.cards import ACTIONS, FIRST_DISCARD
from crib_env.engine.arrays import discarding, take
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, each_row, kernel
from crib_env.engine.play import playable
from crib_env.engine.table import NO_CARD, is_discarding
from crib_env.errors import CribError
from crib_env.rules import Rules, RulesLike

TO_DISCARD, TO_PEG = -1, -2
_PROVED_WORSE = 0.01  # points: the least by which a move is marked down once a proof rules it out
# Far from home the network's endings are as good as solved ones, so time goes to those in which
# someone is this near after the hands, and the network sees less than so many points in it.
_NEAR_HOME, _CLEAR_CUT = 4, 0.5


@kernel
def obvious_action(view: Record, book: Record) -> int:
    """The card that pegs out or is the only rank; otherwise TO_DISCARD or TO_PEG."""
    if is_discarding(view):
        return TO_DISCARD
    cards, winner = playable(view, ME), pegging_out(view, book)
    only_rank = cards & ~cards_of_rank(rank_of(lowest(cards))) == 0
    return winner if winner != NO_CARD else lowest(cards) if only_rank else TO_PEG


@kernel
def obvious_actions(views: Array, books: Array) -> Array:
    actions = np.empty(len(views), np.int64)
    for row in range(len(views)):
        actions[row] = obvious_action(views[row], books[0])
    return actions


@kernel
def _worth_solving(views: Array, values: Array, tables: Array) -> Array:
    wanted = np.zeros(len(views), np.bool_)
    for row in range(len(views)):
        if is_ending(views[row]) and abs(values[row, 0] - values[row, 1]) < _CLEAR_CUT:
            wanted[row] = min(needs_after_hands(views[row], tables[0])) <= _NEAR_HOME
    return wanted


@kernel
def _favourites(cards: Array, values: Array) -> Array:
    """(N, K): the cards that have the highest value, and NO_CARD for the others."""
    found = np.full(cards.shape, NO_CARD)
    for row in range(len(cards)):
        best = max(values[row])
        for option, value in enumerate(values[row]):
            found[row, option] = cards[row, option] if value == best else NO_CARD
    return found


@kernel
def _mark_down(values: Array, wrong: Array) -> None:
    for row, option in np.ndindex(wrong.shape):
        if wrong[row, option]:
            best = -np.inf
            for other, value in enumerate(values[row]):
                best = best if wrong[row, other] else max(best, value)
            values[row, option] = min(values[row, option], best - _PROVED_WORSE)


@kernel
def note_mixed_policy(views: Array, values: Array, mixing: float, chances: Array) -> None:
    """Write the chance of each option, (N, K). Cards within `mixing` points of the best share it.

    This is sparsemax. Unlike a softmax it never makes a clear mistake, yet it keeps a lead from
    telling the hand. Discards are never seen, and with two cards left there is little to hide.
    """
    options = values.shape[1]
    for row in each_row(len(views)):
        best = 0
        for option in range(options):
            best = option if values[row, option] > values[row, best] else best
        if not mixing or is_discarding(views[row]) or size(views[row].hand[ME]) <= 2:
            for option in range(options):
                chances[row, option] = option == best
            continue
        floor = values[row, best] - mixing
        for _ in range(options):  # raise the floor until what lies above it adds up to `mixing`
            above, total = 0, 0.0
            for option in range(options):
                if values[row, option] > floor:
                    above, total = above + 1, total + values[row, option]
            floor = (total - mixing) / above
        for option in range(options):
            chances[row, option] = max(values[row, option] - floor, 0) / mixing


def mixed_policy(views: Array, values: Array, mixing: float) -> Array:
    chances = np.empty(values.shape)
    note_mixed_policy(views, values, mixing, chances)
    return chances


def from_version_1(contents: Contents) -> Contents:
    """It never mixed, and without a reply network it solves no endings: it plays as it did."""
    return Contents(contents.header | {"mixing": 0.0}, upgraded(contents.arrays, contents.arrays))


class ValueAgent(StoredAgent):
    """With a temperature, in points, it strays from the best move, and so plays worse."""

    may_hang = False
    migrations: ClassVar[Migrations] = {1: from_version_1}

    def __init__(
        self, weights: Weights, rules: RulesLike, mixing: float = 0.0, temperature: float = 0.0
    ) -> None:
        super().__init__(rules)
        self.weights, self.mixing, self.temperature = weights, mixing, temperature
        self._networks: dict[Rules, Networks] = {}  # shared with its copies under other rules

    def to_file(self) -> Contents:
        return Contents({"mixing": self.mixing}, dict(self.weights))

    @classmethod
    def from_file(cls, contents: Contents, rules: Rules) -> Self:
        weights, mixing = contents.arrays, contents.header["mixing"]
        learned = {name: weights[name] for name in weights.keys() - blueprint_among(weights)}
        check_weights(learned, shapes_like(weights))
        if not (isinstance(mixing, int | float) and 0 <= mixing <= 100):
            raise CribError(f"it mixes over {mixing!r} points.")
        if not all((array > 0).all() for name, array in weights.items() if "habits" in name):
            raise CribError("its opponent's habits are not all positive.")
        return cls(weights, rules, float(mixing))

    def why_not(self, rules: Rules) -> str | None:
        whole_game_for_two = rules.players == 2 and not rules.pegging_only
        return None if whole_game_for_two else "it knows only the whole game for two"

    @property
    def networks(self) -> Networks:
        if (networks := self._networks.get(self.rules)) is None:
            networks = self._networks[self.rules] = Networks(self.weights, self.rules)
        return networks

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_networks": {}}  # their tables are large, and quick to make again

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def point_worth(self, views: Array) -> Array:
        """(N,): the chance of winning that a point of `view_values` stands for."""
        return self.networks.point_worth(views)

    def judge(self, phase: Phase, views: Array) -> Options:
        """The options of views in one phase, with the values that the agent goes by."""
        options = self.networks.options(phase, views)
        if self.networks.foresees:
            self.look_closer(phase, views, options)
            self.apply_proofs(phase, views, options)
        return options

    def look_closer(self, phase: Phase, views: Array, options: Options) -> None:
        """Replace the network's values with better ones, where that is worth the time."""
        if phase is DISCARD:
            return
        if len(rows := _worth_solving(views, options.values, self.networks.odds).nonzero()[0]):
            solved = Lookahead(self.networks).cards(take(views, rows), options.actions[rows])
            options.values[rows] = solved.values / options.worth[rows, None]

    def apply_proofs(self, phase: Phase, views: Array, options: Options) -> None:
        """Put each move that is provably wrong below the best that is not."""
        if phase is DISCARD:
            wrong = unsure_splits(views, self.rules.name)
        else:
            wrong = beaten(views, _favourites(options.actions, options.values), self.rules.name)
        _mark_down(options.values, wrong)

    def _judged(self, views: Array, actions: Array) -> Iterator[tuple[Array, Array, Options]]:
        """For each phase: the rows whose action is still open, their views, and their options."""
        for phase, undecided in (DISCARD, TO_DISCARD), (PEGGING, TO_PEG):
            if len(rows := (actions == undecided).nonzero()[0]):
                own = take(views, rows)
                yield rows, own, self.judge(phase, own)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions = obvious_actions(views, self.books)
        for rows, own, (options, values, _) in self._judged(views, actions):
            if self.temperature:
                noise = np.log(rng.standard_exponential(values.shape, np.float32) + 1e-30)
                picks = (values - self.temperature * noise).argmax(axis=1)
            elif self.mixing and options[0, 0] < FIRST_DISCARD:
                picks = sample(mixed_policy(own, values, self.mixing), rng)
            else:
                picks = values.argmax(axis=1)
            actions[rows] = options[np.arange(len(rows)), picks]
        return actions

    def by_network(self, views: Array) -> Array:
        """The best card in each view by the network alone, which is quicker than `choose`."""
        actions = obvious_actions(views, self.books)
        rows = (actions == TO_PEG).nonzero()[0]
        cards, values, _ = self.networks.options(PEGGING, take(views, rows))
        actions[rows] = cards[np.arange(len(rows)), values.argmax(axis=1)]
        return actions

    def view_probabilities(self, views: Array) -> Array:
        actions = obvious_actions(views, self.books)
        table = np.zeros((len(views), ACTIONS + 1))  # NO_OPTION lands in the spare column
        table[actions >= 0, actions[actions >= 0]] = 1
        for rows, own, (options, values, _) in self._judged(views, actions):
            if self.temperature:
                odds = np.exp((values - values.max(axis=1, keepdims=True)) / self.temperature)
                table[rows[:, None], options] = odds / odds.sum(axis=1, keepdims=True)
            else:
                table[rows[:, None], options] = mixed_policy(own, values, self.mixing)
        return table[:, :NO_OPTION]

    def values(self, observation: Any) -> Array:
        """Each action's value in points, less the best one's; minus infinity if it is illegal.

        The cards that it mixes among count as equally good, so any move that `act` makes has 0.
        """
        views, single = self.read(observation)
        values = self.view_values(views)
        return values[0] if single else values

    def view_values(self, views: Array) -> Array:
        """As `values`, for views. Times `point_worth`, they are chances of winning."""
        table = np.full((len(views), ACTIONS + 1), -np.inf, np.float32)
        every_row = np.where(discarding(views), TO_DISCARD, TO_PEG)
        for rows, own, (options, values, _) in self._judged(views, every_row):
            # The network never studies a choice to peg out, so say only that it is clearly best.
            clearly_best = values.max(axis=1, keepdims=True) + 1 + self.mixing
            values = np.where(pegs_out(own, options, self.books), clearly_best, values)
            played = mixed_policy(own, values, self.mixing) > 0
            table[rows[:, None], options] = np.where(played, 0, values - values.max(1)[:, None])
        return with_other_suits(views, table[:, :NO_OPTION])


def with_other_suits(views: Array, table: Array) -> Array:
    """(N, 67), with each card held as good as the best of its rank, and the rest illegal."""
    by_rank = table[:, :FIRST_DISCARD].reshape(-1, 13, 4).max(axis=2).repeat(4, axis=1)
    held = views["hand"][:, ME, None] >> np.arange(FIRST_DISCARD) & 1
    return np.hstack([np.where(held, by_rank, -np.inf), table[:, FIRST_DISCARD:]])
