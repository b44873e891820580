"""Self-play by paired rollouts.

The cards decide most of a deal, so the result of one move is mostly noise. But the simulator is
ours: at each decision we play every option to the end of the deal on the same hidden cards, read
each line's chance of winning from a board table, and fit the differences. Hidden cards shape the
targets, and never the inputs.

A round depends only on the seed, its number and the weights, which makes resuming exact.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from crib_agents.loading import load
from crib_agents.neural.value_agent import (
    TO_PEG,
    ValueAgent,
    board_inputs,
    board_log_odds,
    obvious_actions,
    point_worth,
    urgency,
)
from crib_agents.neural.value_inputs import DISCARD, NO_OPTION, PEGGING, Choices, describe
from crib_env.agent import Agent, checked_actions
from crib_env.cards import FIRST_DISCARD
from crib_env.engine.arrays import act_all, new_games, take, waiting_for
from crib_env.engine.hidden import ME, views_of
from crib_env.engine.jit import Array
from crib_env.engine.play import GAME
from crib_training.learner import TORCH, Learner, to_arrays
from crib_training.selfplay.model import Student
from crib_training.selfplay.settings import SelfPlaySettings
from crib_training.selfplay.targets import every_score, mean_chances
from crib_training.settings import State
from crib_training.workers import Workers

MOST_BRANCHES = 2 * (3 + 2 + 1)  # the cards not laid, over both seats' choices in a deal
CURIOSITY = 1.0  # in points: how much worse a split may look and still often be tried


class Decisions(NamedTuple):
    views: Array
    choices: Choices
    lines: Array  # (N, K): the line in which each option was played out
    deals: Array
    seats: Array


class Lesson(NamedTuple):
    """Decisions, and what each option turned out to be worth."""

    choices: Choices
    values: Any  # (N, K), in points
    weights: Any  # (N,)


class Round(NamedTuple):
    lessons: dict[str, Lesson]
    board_inputs: Any
    dealer_chances: Any


class SelfPlay(Learner):
    def __init__(
        self, settings: SelfPlaySettings, workers: Workers, saved: State | None = None
    ) -> None:
        self.settings, self.workers, self.rules = settings, workers, settings.game_rules
        self.student = Student(settings, workers, saved)
        self.weights, self.optimizers = self.student.weights, self.student.optimizers()
        # For a best response, seat 1 is frozen. Each worker has its own, since it may be a program.
        name = settings.opponent
        self.opponents = [load(name, self.rules) if name else None for _ in workers.numbers]
        self.depends_on = list(filter(None, self.opponents))
        self.seats = [0] if name else [0, 1]  # the seats that learn
        self.sides = np.array([1, -1] if name else [0, 0])
        (self.scores,) = self.student.tensors(every_score(self.rules.target, self.sides))

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        """One round: each worker plays its own deals, and all take the same few steps."""
        settings, workers = self.settings, self.workers
        board = self.board_table()
        rngs = [
            np.random.default_rng([settings.seed, number, worker]) for worker in workers.numbers
        ]
        rounds = workers.map(functools.partial(self.play, board), self.opponents, rngs)
        rate = settings.learning_rate * min(1, (number + 1) / 10) * (1 - done)
        for update in range(settings.updates):
            part = slice(update, None, settings.updates)
            losses = functools.partial(self.losses, part)
            metrics = workers.backward(self.weights.values(), losses, rounds)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
        return settings.deals * workers.size, metrics

    @torch.no_grad()
    def board_table(self) -> Array:
        """The dealer's chance, by the dealer's seat, the dealer's need and the pone's."""
        side = self.rules.target + 1
        table: torch.Tensor = (
            board_log_odds(self.weights, self.scores, TORCH).sigmoid().view(-1, side, side)
        )
        return table.expand(2, side, side).contiguous().cpu().numpy()

    def deal(self, rng: np.random.Generator) -> Array:
        """Deals from all over the board, and more near the end, where the score matters most."""
        deals, target = self.settings.deals, self.rules.target
        ahead = target * (1.04 * rng.random(deals)) ** 1.4
        spread = 1.5 * np.sqrt((target - ahead).clip(0)) + 3 * (ahead < target)
        lead = spread * rng.standard_normal(deals)
        order = np.lexsort([lead, ahead // 32])  # neighbours lend each other their throws
        needs = np.abs([ahead - lead / 2, ahead + lead / 2]).T[order]
        needs = np.ceil(needs).clip(1, target).astype(np.int64, order="C")
        dealers = np.arange(deals) % 2
        needs[1::2] = needs[1::2, ::-1]
        return new_games(rng.integers(2**63, size=deals), dealers, needs)

    @torch.no_grad()
    def play(self, board: Array, opponent: Agent | None, rng: np.random.Generator) -> Round:
        games = self.deal(rng)
        lines, discards = self.try_discards(games, opponent, rng)
        lines, pegging = self.try_cards(lines, opponent, rng)

        context = lines[: len(games)], board, self.student.books, np.zeros(1, GAME)
        lessons, wins = {}, {}
        for phase, made in {"discard": discards, "pegging": pegging}.items():
            cut = phase == "pegging"
            wins[phase] = mean_chances(lines, made.lines, made.deals, made.seats, cut, context)
            lessons[phase] = lesson(made, wins[phase], board, self.rules.name)

        # The board table learns from the first line of each deal, in which both played their best.
        dealers, each = games["dealer"], np.arange(len(games))
        needs = games["need"][each, dealers], games["need"][each, 1 - dealers]
        pones = discards.seats != dealers[discards.deals]
        dealer_chances = np.abs(pones - wins["discard"][:, 0]).reshape(-1, len(games)).mean(axis=0)
        return Round(lessons, board_inputs(*needs, self.sides[dealers]), dealer_chances)

    def try_discards(
        self, games: Array, opponent: Agent | None, rng: np.random.Generator
    ) -> tuple[Array, Decisions]:
        """A line for the two chosen splits, and one for each other split that a seat tries."""
        deals, others = len(games), self.settings.splits - 1
        each = np.arange(deals)
        views = np.concatenate([views_of(games, each, seat) for seat in self.seats])
        choices = describe(DISCARD, views, np.arange(len(views)), self.rules.name)
        values = self.student.evaluate("discard", choices)
        # The chosen split comes first, and then others that look nearly as good.
        appeal = values + CURIOSITY * rng.gumbel(size=values.shape)
        appeal[np.arange(len(views)), self.student.pick(values, rng)] = np.inf
        tried = np.argsort(-appeal)[:, : 1 + others]

        splits = np.empty((2, 1 + len(self.seats) * others, deals), np.int64)  # seat, line, deal
        rows = []
        if opponent:
            theirs = views_of(games, each, 1)
            theirs["turn"] = ME  # a dealer who waits learns nothing from the pone's discard
            splits[1] = checked_actions(opponent, theirs, rng) - FIRST_DISCARD
        for seat, own in zip(self.seats, np.split(tried, len(self.seats)), strict=True):
            blocks = np.array([0, *range(1 + seat * others, 1 + (seat + 1) * others)])
            splits[seat], splits[seat, blocks] = own[:, 0], own.T
            rows.append(each[:, None] + deals * blocks)

        lines = take(games, np.tile(each, splits.shape[1]))
        everyone, actions = np.arange(len(lines)), FIRST_DISCARD + splits.reshape(2, -1)
        for _ in ("pone", "dealer"):
            act_all(lines, everyone, actions[lines["turn"], everyone], self.student.books)
        picked = np.arange(len(views))[:, None], tried
        choices = Choices(choices.position, *(field[picked] for field in choices[1:]))
        seats, deal_of = np.divmod(np.arange(len(views)), deals)
        return lines, Decisions(views, choices, np.concatenate(rows), deal_of, seats)

    def try_cards(
        self, first: Array, opponent: Agent | None, rng: np.random.Generator
    ) -> tuple[Array, Decisions]:
        """Peg out every line. One line of each deal is followed, and forks at every choice."""
        deals, used, books = self.settings.deals, len(first), self.student.books
        # Room for every fork; what fills it now is overwritten before it is used.
        lines = take(first, np.arange(used + MOST_BRANCHES * deals).clip(max=used - 1))
        followed, decisions = np.arange(deals), []
        while len(rows := waiting_for(lines[:used])):
            actions = np.empty(used, np.int64)
            actions[rows] = self.choose(lines, rows, opponent, rng)

            deciding = np.isin(lines["turn"][followed], self.seats).nonzero()[0]
            obvious = obvious_actions(views_of(lines, followed[deciding]), books)
            deciding = deciding[obvious == TO_PEG]
            stems = followed[deciding]
            views = views_of(lines, stems)
            choices = describe(PEGGING, views, np.arange(len(views)), self.rules.name)

            legal = choices.actions != NO_OPTION
            forks = legal & (choices.actions != actions[stems, None])
            branches = stems[:, None].repeat(PEGGING.options, axis=1)
            new = np.arange(used, used + forks.sum())
            lines[used : used + len(new)] = take(lines, branches[forks])
            branches[forks], used = new, used + len(new)
            decisions.append((views, *choices, branches, deciding, lines["turn"][stems]))
            act_all(lines, new, choices.actions[forks], books)
            act_all(lines, rows, actions[rows], books)

            # Exploring moves on to a fork, so the line that is left still shows the agent's play.
            strays = rng.random(len(stems)) < self.settings.exploration
            options = rng.integers(legal[strays].sum(axis=1))
            followed[deciding[strays]] = branches[strays, options]
        views, *fields, branches, deal_of, seats = map(np.concatenate, zip(*decisions, strict=True))
        return lines[:used], Decisions(views, Choices(*fields), branches, deal_of, seats)

    def choose(
        self, lines: Array, rows: Array, opponent: Agent | None, rng: np.random.Generator
    ) -> Array:
        if not opponent:
            return self.student.choose(views_of(lines, rows), rng)
        actions, theirs = np.empty(len(rows), np.int64), lines["turn"][rows] == 1
        actions[~theirs] = self.student.choose(views_of(lines, rows[~theirs]), rng)
        actions[theirs] = checked_actions(opponent, views_of(lines, rows[theirs]), rng)
        return actions

    def losses(self, part: slice, played: Round) -> dict[str, torch.Tensor]:
        """The loss on a part of a round."""
        inputs, wins = self.student.tensors(played.board_inputs[part], played.dealer_chances[part])
        loss = binary_cross_entropy_with_logits(board_log_odds(self.weights, inputs, TORCH), wins)
        for phase, (choices, values, weights) in played.lessons.items():
            choices = Choices(*(np.ascontiguousarray(field[part]) for field in choices))
            legal, values, weights = self.student.tensors(
                choices.actions != NO_OPTION, values[part], weights[part]
            )
            errors = (self.student.predict(phase, choices) - values).where(legal, 0)
            # Only the differences between a decision's options matter.
            errors = errors - errors.sum(1, keepdim=True) / legal.sum(1, keepdim=True)
            loss = loss + (weights * (errors * legal).square().sum(1)).sum() / len(inputs)
        return {"loss": loss}

    def agent(self) -> Agent:
        return ValueAgent(to_arrays(self.weights), self.rules)


def lesson(made: Decisions, wins: Array, board: Array, rule_set: str) -> Lesson:
    """Put chances on one scale for all scores, and weigh most the games that are still open."""
    views = made.views
    values = (wins - wins[:, :1]) / point_worth(views, rule_set)[:, None]
    deals = (views["dealer"] == ME).astype(np.int64)
    each = np.arange(len(views))
    chance = board[0, views["need"][each, 1 - deals], views["need"][each, deals]]
    weights = (4 * chance * (1 - chance) + 0.05) * urgency(views, rule_set)
    return Lesson(made.choices, values.astype(np.float32), weights)
