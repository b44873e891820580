"""Self-play by paired rollouts.

The cards decide most of a deal, so the result of one move is mostly noise. But the simulator is
ours, so a decision's moves can be compared on the same cards. For each update:

1. The agent plays single deals against itself, at scores from all over the board.
2. At each pegging decision, its cards are played out against the opponent's real hand, and the
   pegging network is fitted to what each gained. Hidden cards shape targets, and never inputs.
3. The discard network is fitted to each split's exact show, over the starters, plus the pegging
   network's value of the keep.
4. The board network learns the chance of winning from each score, and the reply network what an
   opponent lays next, which lets the agent solve endings and search.

Against a frozen opponent, the same steps learn a best response. A round depends only on the seed,
its number and the weights, which makes resuming exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from crib_agents.loading import load
from crib_agents.neural.board import every_score
from crib_agents.neural.odds_tables import by_chance
from crib_env.agent import Agent
from crib_training.learner import Learner
from crib_training.selfplay import forecasts, targets
from crib_training.selfplay.deals import LEARNER, Deals, deal_everywhere
from crib_training.selfplay.luck import Luck
from crib_training.selfplay.model import Model
from crib_training.selfplay.optimizers import learning_rate, optimizers_for
from crib_training.selfplay.own_network import OwnModel
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.settings import State
from crib_training.workers import Workers

USUAL_WORTH = 0.025  # of a point, in chances of winning
MOST_WEIGHT = 4.0  # of a decision, or the last deal would take up the whole network
LEVEL_WEIGHT = 0.3  # of an error that all of a decision's cards share, which changes no move
HABIT_MEMORY = 100_000  # deals of each worker, at the least, over which habits are remembered
ANY_HABIT = 0.005  # the share of those that is left to chance, so that nothing is impossible


class Worker(NamedTuple):
    """What one thread has to itself in a round."""

    opponent: Agent | None
    luck: Luck
    habits: dict[str, Tensor]  # counts so far


class SelfPlay(Learner):
    def __init__(
        self, settings: SelfPlaySettings, workers: Workers, saved: State | None = None
    ) -> None:
        self.settings, self.workers, self.rules = settings, workers, settings.game_rules
        self.model = (Model if settings.network is None else OwnModel)(settings, workers, saved)
        self.weights = self.model.weights
        self.optimizers = optimizers_for(self.weights, settings.weight_decay, self.model.dtype)
        self.board_inputs = torch.tensor(every_score(self.rules.target), device=self.model.home)
        self.seats = [0, 1]  # those that learn
        if settings.opponent is not None:  # each thread has its own copy
            opponent = load(settings.opponent, self.rules)
            self.seats, self.depends_on = [LEARNER], [opponent.separate() for _ in workers.numbers]

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        settings, workers, home = self.settings, self.workers, self.model.home
        self.model.refresh()
        opponents: Sequence[Agent | None] = self.depends_on or [None] * workers.threads
        team = [
            Worker(opponent, Luck([settings.seed, number, own], home), forecasts.no_habits(home))
            for own, opponent in zip(workers.numbers, opponents, strict=True)
        ]
        trained = [weight for weight in self.weights.values() if weight.requires_grad]
        for update in range(settings.updates):
            metrics = workers.backward(trained, self.losses, team)
            rate = learning_rate(settings.learning_rate, number * settings.updates + update, done)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
        self.note_habits(team)
        return settings.deals // settings.updates * settings.updates * workers.size, metrics

    def losses(self, worker: Worker) -> dict[str, Tensor]:
        """On fresh deals. The networks share no weights, so the sum needs no balancing."""
        settings, model, luck = self.settings, self.model, worker.luck
        dealt = deal_everywhere(settings.deals // settings.updates, self.rules.target, luck)
        deals = Deals(dealt, model, worker.opponent, settings.exploration, luck)
        forecasts.count_habits(deals, self.seats, worker.habits)

        hands = max(round(settings.discards_studied * len(dealt)), 2)
        lines, replies, weights = forecasts.reply_targets(deals, self.seats)
        surprise = cross_entropy(model.reply_logits(lines), replies, reduction="none")
        scores, wins = forecasts.board_targets(deals, self.seats)
        board_odds = model.board_log_odds(self.board_inputs[scores])
        board = binary_cross_entropy_with_logits(board_odds, wins, reduction="none")
        losses = {
            "pegging_loss": value_loss(targets.pegging_targets(deals), LEVEL_WEIGHT),
            "discard_loss": value_loss(targets.discard_targets(deals, hands, settings.splits), 0),
            "reply_loss": _mean(surprise, weights),
            "board_loss": _mean(board, torch.ones_like(board)),
        }
        losses = {"loss": torch.stack(list(losses.values())).sum(), **losses}
        return {name: loss.to(model.device) for name, loss in losses.items()}

    def note_habits(self, team: list[Worker]) -> None:
        rate = min(self.settings.deals / HABIT_MEMORY, 0.5)
        for name, chance in by_chance().items():
            seen = self.workers.mean([worker.habits[name].to(self.model.device) for worker in team])
            shares = seen / seen.sum(1, keepdim=True).clamp(min=1e-6)
            self.weights[name].lerp_(shares.lerp(shares.new_tensor(chance), ANY_HABIT), rate)

    def agent(self) -> Agent:
        return self.model.agent()


def value_loss(wanted: targets.ValueTargets, level_weight: float) -> Tensor:
    """Squared errors in points, mainly of the differences between a decision's options.

    Points put all scores on one scale, and an error is then weighed by what it would cost.
    """
    known = wanted.chances.isfinite()  # (N, K)
    errors = (wanted.values - wanted.chances / wanted.worth[:, None]).where(known, 0)
    level = errors.sum(1, keepdim=True) / known.sum(1, keepdim=True)
    squares = ((errors - level) * known).square().sum(1) + level_weight * level[:, 0].square()
    return _mean(squares, (wanted.worth / USUAL_WORTH).clamp(max=MOST_WEIGHT))


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    """There may be none, as when every game ends at the cut."""
    return (weights * losses).sum() / weights.sum().clamp(min=1)
