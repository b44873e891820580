"""The champion's networks while they train, as torch tensors."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from crib_agents.loading import load
from crib_agents.neural.board import board_log_odds, board_table
from crib_agents.neural.inputs.champion.choices import Choices, Phase
from crib_agents.neural.inputs.champion.replies import TURN, Turns, write_turns
from crib_agents.neural.layers import Weights
from crib_agents.neural.lines import REPLIES
from crib_agents.neural.odds_tables import by_chance, odds_tables
from crib_agents.neural.pricing import Pricing, value_network
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.neural.value_network import (
    foresees,
    reply_logits,
    reply_shapes,
    value_shapes,
)
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_training.learner import TORCH, first_weights, saved_weights, to_arrays
from crib_training.selfplay.blueprint import solve_blueprint
from crib_training.selfplay.records import Records, launch, playing_device
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.settings import State
from crib_training.workers import Workers

_TABLES = "habits", "blueprint"  # among the weights, but not fitted by gradient
_ROWS_AT_A_TIME = 64  # torch compiles a product anew for each shape, so batches are padded


def new_reply_network(layers: list[int], seed: int) -> dict[str, Array]:
    return first_weights(reply_shapes(layers), np.random.default_rng([seed, 1])) | by_chance()


def starting_weights(settings: SelfPlaySettings, threads: int) -> Weights:
    """Random, or else those of the agent in `start`, with a reply network if it has none."""
    replies = new_reply_network(settings.reply_layers, settings.seed)
    if settings.start is None:
        layers = {"discard": settings.discard_layers, "pegging": settings.pegging_layers}
        shapes = value_shapes(layers, settings.traits, settings.stages)
        solved = solve_blueprint(settings.rules, threads) if settings.blueprint else {}
        return first_weights(shapes, np.random.default_rng(settings.seed)) | replies | solved
    agent = load(settings.start)
    if not isinstance(agent, ValueAgent):
        raise CribError(f"start must be a self-play agent, which {agent.name} is not.")
    if not foresees(agent.weights):
        return {**agent.weights, **replies}
    settings.refuse_unused("the agent in `start` has its own layers", "reply_layers")
    return agent.weights


class Judged(NamedTuple):
    """As `value_network.Options`."""

    actions: Tensor
    values: Tensor
    worth: Tensor


def _affine(stage: int, bias: Tensor, inputs: Tensor, weight: Tensor) -> Tensor:
    """For rows that are all at one stage. The last set of layers serves later stages too."""
    own = min(stage, len(bias) - 1) if bias.ndim > 1 else ...
    return torch.addmm(bias[own], inputs, weight[own])


def _add_rows(sums: Tensor, shared: Tensor, keys: Tensor, table: Tensor) -> Tensor:
    rows = torch.nn.functional.embedding_bag(keys.flatten(0, 1), table, mode="sum")
    return sums + shared[:, None] + rows.to(sums.dtype).view_as(sums)


_option_values = value_network(torch.relu_, _affine, _add_rows)


class Model:
    """The networks that agents play by, as tensors that can be trained.

    Attributes:
        home: The device on which deals are played, and to which all outputs go.
        board, odds: The tables that follow from the weights, as of the last `refresh`.
    """

    def __init__(self, settings: SelfPlaySettings, workers: Workers, saved: State | None) -> None:
        arrays = saved_weights(saved) if saved else starting_weights(settings, workers.threads)
        self.rules, self.mixing = settings.game_rules, settings.temperature
        self.weights = {
            name: torch.tensor(
                array, device=workers.device, requires_grad=not name.startswith(_TABLES)
            )
            for name, array in sorted(arrays.items())
        }
        self.device, self.dtype = workers.device, workers.dtype(settings.bfloat16)
        self.home = playing_device(self.device)

    def refresh(self) -> None:
        wanted = {k: w for k, w in self.weights.items() if k.startswith(("board", *_TABLES))}
        arrays = to_arrays(wanted)
        board = board_table(arrays, self.rules.target)
        odds = odds_tables(arrays, board, self.rules.name)
        self.board, self.odds = torch.tensor(board, device=self.home), Records.of(odds, self.home)

    def judge(self, phase: Phase, views: Records, stage: int) -> Judged:
        """For views that are all at one stage of a phase."""
        rows, each = _padded(len(views)), (_padded(len(views)), phase.options)
        into = Choices(
            position=Records.blank([rows], phase.position, self.home),
            options=Records.blank(each, phase.option, self.home),
            keys=torch.zeros((*each, 2), dtype=torch.int64, device=self.home),
            points=torch.zeros(each, device=self.home),
            actions=torch.zeros(each, dtype=torch.int64, device=self.home),
            worth=torch.empty(rows, device=self.home),
        )
        launch(phase.write, views, self.odds, into)
        values = self.values(phase, views, stage, into).to(self.home)
        return Judged(*(field[: len(views)] for field in (into.actions, values, into.worth)))

    def values(self, phase: Phase, views: Records, stage: int, written: Choices) -> Tensor:
        """(at least N, K)."""
        inputs = (each.numbers().to(self.device, self.dtype) for each in written[:2])
        choices = Choices(*inputs, *(each.to(self.device) for each in written[2:]))
        with self._precision():
            values: Tensor = _option_values(Pricing.among(self.weights, phase.name), choices, stage)
        return values

    def reply_logits(self, lines: Records) -> Tensor:
        """(N, REPLIES), for lines in which the opponent is to move."""
        turns = Records.blank([_padded(len(lines))], TURN, self.home)
        guesses = torch.zeros((len(turns), REPLIES), device=self.home)
        launch(write_turns, lines, self.odds, turns, guesses)
        inputs = Turns(turns.numbers().to(self.device), guesses.to(self.device))
        with self._precision():
            logits: Tensor = reply_logits(self.weights, inputs, TORCH)
        return logits[: len(lines)].to(self.home)

    def board_log_odds(self, inputs: Tensor) -> Tensor:
        odds: Tensor = board_log_odds(self.weights, inputs.to(self.device), TORCH)
        return odds.to(self.home)

    def agent(self) -> Agent:
        return ValueAgent(to_arrays(self.weights), self.rules, self.mixing)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)


def _padded(rows: int) -> int:
    return rows + -rows % _ROWS_AT_A_TIME
