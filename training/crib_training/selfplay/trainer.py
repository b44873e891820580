"""Self-play by paired rollouts.

The cards decide most of a deal, so the result of one move is mostly noise. But the simulator is
ours, so a decision's moves can be compared on the same cards. In each round:

1. The agent plays single deals against itself, at scores from all over the board.
2. At each pegging decision, every card is played out against the opponent's real hand, and the
   pegging network is fitted to what each gained. Hidden cards shape targets, and never inputs.
3. The discard network is fitted to each split's exact show, plus the pegging network's value of
   the keep, over the starters.
4. The board network learns the chance of winning from each score, and the reply network what an
   opponent lays next, which lets the agent solve endings and search.

Against a frozen opponent, the same steps learn a best response. A round depends only on the seed,
its number and the weights, which makes resuming exact.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from crib_agents.loading import load
from crib_agents.neural.board import board_log_odds
from crib_agents.neural.inputs.champion.choices import Phase
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.lookahead import Lookahead
from crib_agents.neural.odds_tables import by_chance
from crib_agents.neural.value_network import Networks
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.engine.scoring import rulebook
from crib_training.learner import TORCH, Learner
from crib_training.selfplay import targets
from crib_training.selfplay.deals import LEARNER, Players, play_deals, replies_in
from crib_training.selfplay.model import Model
from crib_training.selfplay.optimizers import learning_rate, optimizers_for
from crib_training.selfplay.own_network import OwnModel
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.settings import State
from crib_training.workers import Workers

LINES_A_SPLIT = 6  # starters and leads at which the pegging network values a keep
LEVEL_WEIGHT = 0.3  # of an error that all of a decision's cards share, which changes no move
HABIT_RATE = 0.01  # how fast the tables of keeps and throws forget
ANY_HABIT = 0.005  # the share of those that is left to chance, so that nothing is impossible


class Batch(NamedTuple):
    """One worker's targets in one round."""

    pegging: targets.ValueTargets
    discards: targets.ValueTargets
    replies: targets.ReplyTargets
    board: targets.BoardTargets
    habits: dict[str, Array]


class SelfPlay(Learner):
    def __init__(
        self, settings: SelfPlaySettings, workers: Workers, saved: State | None = None
    ) -> None:
        self.settings, self.workers, self.rules = settings, workers, settings.game_rules
        self.model = (Model if settings.network is None else OwnModel)(settings, workers, saved)
        self.weights = self.model.weights
        self.optimizers = optimizers_for(self.weights, settings.weight_decay, self.model.dtype)
        self.seats = [0, 1]  # those that learn
        if settings.opponent is not None:  # each thread has its own copy
            opponent = load(settings.opponent, self.rules)
            self.seats, self.depends_on = [LEARNER], [opponent.separate() for _ in workers.numbers]

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        settings, workers = self.settings, self.workers
        gather = functools.partial(self.gather, self.model.networks())
        rngs = [np.random.default_rng([settings.seed, number, own]) for own in workers.numbers]
        batches = workers.map(gather, self.depends_on or [None] * len(rngs), rngs)

        rate = learning_rate(settings.learning_rate, number, done)
        trained = [weight for weight in self.weights.values() if weight.requires_grad]
        for update in range(settings.updates):
            part = slice(update, None, settings.updates)
            metrics = workers.backward(trained, functools.partial(self.losses, part), batches)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
        self.note_habits(batches)
        return settings.deals * workers.size, metrics

    @torch.no_grad()
    def gather(self, networks: Networks, opponent: Agent | None, rng: np.random.Generator) -> Batch:
        settings, rule_set = self.settings, self.rules.name
        players = Players(networks, settings.temperature, rng)
        lookahead = Lookahead(networks, sample_below=1 / LINES_A_SPLIT, rng=rng)
        deals, turns = play_deals(players, opponent, settings)
        hands = deals.dealt[: max(round(settings.discards_studied * settings.deals), 2)]
        return Batch(
            pegging=targets.pegging_targets(turns, self.seats, players, lookahead),
            discards=targets.discard_targets(hands, LEARNER, settings.splits, lookahead, rng),
            replies=targets.reply_targets(
                replies_in(deals, self.seats, rule_set), rule_set, networks.odds
            ),
            board=targets.board_targets(deals, self.seats, networks.board, rulebook(rule_set)),
            habits=targets.habits_seen(deals, self.seats),
        )

    def losses(self, part: slice, batch: Batch) -> dict[str, torch.Tensor]:
        """On one part of a batch. The networks share no weights, so the sum needs no balancing."""
        turns, *reply_targets = _part_of(batch.replies, part)
        replies, weights = self.model.tensors(*reply_targets)
        surprise = cross_entropy(self.model.reply_logits(turns), replies, reduction="none")
        inputs, wins = self.model.tensors(*_part_of(batch.board, part))
        board = binary_cross_entropy_with_logits(
            board_log_odds(self.weights, inputs, TORCH), wins, reduction="none"
        )
        losses = {
            "pegging_loss": self.value_loss(PEGGING, _part_of(batch.pegging, part), LEVEL_WEIGHT),
            "discard_loss": self.value_loss(DISCARD, _part_of(batch.discards, part), 0.0),
            "reply_loss": _mean(surprise, weights),
            "board_loss": _mean(board, torch.ones_like(board)),
        }
        return {"loss": torch.stack(list(losses.values())).sum(), **losses}

    def value_loss(
        self, phase: Phase, wanted: targets.ValueTargets, level_weight: float
    ) -> torch.Tensor:
        """Squared errors, mainly of the differences between a decision's options."""
        values, weights = self.model.tensors(wanted.values, wanted.weights)
        known = values.isfinite()  # (N, K)
        errors = (self.model.values(phase, wanted.choices) - values).where(known, 0)
        level = errors.sum(1, keepdim=True) / known.sum(1, keepdim=True)
        squares = ((errors - level) * known).square().sum(1) + level_weight * level[:, 0].square()
        return _mean(squares, weights)

    def note_habits(self, batches: list[Batch]) -> None:
        for name, chance in by_chance().items():
            seen = self.workers.mean(self.model.tensors(*(each.habits[name] for each in batches)))
            (prior,) = self.model.tensors(chance)
            shares = seen / seen.sum(1, keepdim=True).clamp(min=1e-6)
            self.weights[name].lerp_(shares.lerp(prior, ANY_HABIT), HABIT_RATE)

    def agent(self) -> Agent:
        return self.model.agent()


def _part_of(table: Any, part: slice) -> Any:
    """Some rows of each array in nested named tuples."""
    if isinstance(table, tuple):
        return type(table)(*(_part_of(field, part) for field in table))
    return np.ascontiguousarray(table[part])


def _mean(losses: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """A part may be empty, as when every game ends at the cut."""
    return (weights * losses).sum() / weights.sum().clamp(min=1)
