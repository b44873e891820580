"""Magnetic mirror descent: one policy plays every seat, and learns by regularised PPO.

Plain policy gradient goes round in circles where cards are hidden, since each habit that it
learns invites an answer. Two pulls steady it: one towards uniform play (the magnet), and one
towards the last round's policy. As they weaken, the policy nears an equilibrium.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import torch

from crib_agents.loading import load
from crib_agents.neural.inputs.mmd import forced_actions
from crib_env import BatchEnv
from crib_env.agent import Agent, checked_actions, sample
from crib_env.engine.arrays import discarding, take
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array
from crib_training.learner import Learner
from crib_training.mmd.model import Critic, MixedPolicy, hidden_matrices
from crib_training.mmd.settings import MMDSettings
from crib_training.muon import Muon
from crib_training.networks import UsersPolicy
from crib_training.rollouts import roll_out
from crib_training.workers import Workers

# What a point is worth in each reward, so that the magnet is in points under all of them. A point
# moves the chance of winning by about 2%, and a win pays 2 more than a loss.
POINT = {"points": 1.0, "margin": 1.0, "win": 0.04, "game_points": 0.08}
MUON_RATE = 3  # times Adam's: in short runs, each did best at about its own
_REAL_DOUBT = 0.3  # a move is always studied if the others had this much chance
_AT_ONCE = 4096  # positions whose inputs to the critic stay in the processor's cache


class Batch(NamedTuple):
    """D decisions."""

    studied: Array  # the rows to learn from, whose outcomes all lie within the rollout
    games: Array  # (D,): the records, before the move
    chosen: Array  # (D,): places in the policy's menu of K options
    log_policy: Array  # (D, K), as it was when the move was made
    advantages: Array  # (D,), in points
    returns: Array  # (D,), in the reward's own unit
    stands_for: Array  # (D,): how many like decisions, if it is studied


class MMD(Learner):
    def __init__(self, settings: MMDSettings, workers: Workers) -> None:
        self.settings, self.workers, rules = settings, workers, settings.game_rules
        self.policy: MixedPolicy | UsersPolicy
        seed, device, dtype = settings.seed, workers.device, workers.dtype(settings.bfloat16)
        if settings.network is None:
            hidden = {"discard": settings.discard_layers, "pegging": settings.pegging_layers}
            self.policy = MixedPolicy(hidden, rules, seed, device, dtype)
        else:
            bfloat16 = settings.bfloat16 is True
            self.policy = UsersPolicy(settings.network, rules, seed, device, bfloat16)
        self.critic = Critic(settings.critic_layers, rules, seed, device, dtype)
        self.weights = self.policy.weights | self.critic.weights
        self.trained = [w for w in dict.fromkeys(self.weights.values()) if w.requires_grad]
        # Muon learns the fine points of pegging in fewer steps than Adam. A user's network,
        # whose layers could be anything, is left to Adam.
        matrices = hidden_matrices(self.weights)
        rest = [weight for weight in self.trained if weight not in set(matrices)]
        self.muon = Muon(matrices, settings.weight_decay, dtype)
        self.adam = torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True)
        self.optimizers = [self.muon, self.adam]

        reward = settings.reward or ("margin" if rules.pegging_only else "win")
        self.point = POINT[reward]
        self.envs = [BatchEnv(settings.envs, rules=rules, reward=reward) for _ in workers.numbers]
        self.started = False
        if settings.opponent is not None:  # each worker has its own, since it may be a program
            first = load(settings.opponent, rules)
            self.depends_on = [first, *(first.separate() for _ in workers.numbers[1:])]

    def learn(self, number: int, done: float) -> tuple[int, dict[str, float]]:
        """One round: each worker plays its own games, and all take the same gradient steps."""
        settings, workers = self.settings, self.workers
        rngs = [np.random.default_rng([settings.seed, number, each]) for each in workers.numbers]
        if not self.started:  # seeded by the round, so that a resumed run meets new deals
            for env, rng in zip(self.envs, rngs, strict=True):
                env.reset(int(rng.integers(2**62)))
            self.started = True
        batches = workers.map(self.play, self.envs, self.depends_on or [None] * len(rngs), rngs)

        rate = self.adam.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
        self.muon.param_groups[0]["lr"] = MUON_RATE * rate
        magnet = settings.magnet * settings.magnet_end**done
        losses = functools.partial(self.losses, magnet)
        for _ in range(settings.epochs):
            shuffled = [rng.permutation(b.studied) for rng, b in zip(rngs, batches, strict=True)]
            for update in range(settings.updates):
                parts = [rows[update :: settings.updates] for rows in shuffled]
                metrics = workers.backward(self.trained, losses, batches, parts)
                self.muon.step()
                self.adam.step()
        return settings.envs * settings.rollout * workers.size, metrics

    def play(self, env: BatchEnv, opponent: Agent | None, rng: np.random.Generator) -> Batch:
        """A worker's round of play."""
        settings = self.settings

        @torch.no_grad()
        def choose(games: Array) -> tuple[Array, Array, Array]:
            rows = np.arange(len(games))
            actions, logits = self.policy.menu(views_of(games, rows))
            chosen = sample(logits.softmax(1).cpu().numpy(), rng)
            return actions[rows, chosen], chosen, logits.log_softmax(1).cpu().numpy()

        def settled(games: Array) -> Array:
            actions = forced_actions(games)
            if opponent:  # in the first of the games, the learner has side 0 alone
                shared = games[: math.ceil(settings.opponent_share * len(games))]
                theirs = np.flatnonzero(shared["turn"] % opponent.rules.sides != 0)
                actions[theirs] = checked_actions(opponent, views_of(games, theirs), rng)
            return actions

        played = roll_out(env, settings.rollout, choose, settled)
        (chosen, log_policy), discards = played.notes, discarding(played.games)
        values = self.values(played.games, foreseen=False)
        # A deal ends on the critic's value of the board, and takes in none of the next one's luck.
        lambdas = np.where(discards, 0, settings.gae_lambda)
        advantages, returns, known = played.advantages(values, settings.gamma, lambdas)
        foreseen = self.values(take(played.games, np.flatnonzero(discards)), foreseen=True)
        advantages[discards] = returns[discards] - foreseen
        # A move's gradient shrinks with the doubt in it, so a sample of the sure ones will do.
        doubt = 1 - np.exp(log_policy[np.arange(len(chosen)), chosen])
        share = np.clip(doubt / _REAL_DOUBT, settings.sure_share, 1)
        studied = np.flatnonzero(known & (rng.random(len(share)) < share))
        arrays = chosen, log_policy, advantages / self.point, returns, 1 / share
        return Batch(studied, played.games, *arrays)

    @torch.no_grad()
    def values(self, games: Array, foreseen: bool) -> Array:
        parts = np.array_split(games, len(games) // _AT_ONCE + 1)
        found = [self.critic.values(part, np.full(len(part), foreseen)) for part in parts]
        return torch.cat(found).cpu().numpy()

    def losses(self, magnet: float, batch: Batch, rows: Array) -> dict[str, torch.Tensor]:
        settings, device = self.settings, self.workers.device
        chosen, old_log_policy, advantage, returns, stands_for = (
            torch.as_tensor(array[rows], device=device) for array in batch[2:]
        )
        logits = self.policy.menu(views_of(batch.games, rows)).logits
        policy, log_policy = logits.softmax(1), logits.log_softmax(1)  # exp() is far slower
        change = log_policy - old_log_policy

        ratio = change.gather(1, chosen[:, None])[:, 0].exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = torch.min(ratio * advantage, clipped * advantage)
        # The divergence from uniform play is a constant less the entropy.
        entropy, divergence = -(policy * log_policy).sum(1), (policy * change).sum(1)
        regulariser = magnet * (settings.proximity * divergence - entropy)
        foreseen = rows % 2 == 0  # each of a discard's two values learns from half of them
        error = (self.critic.values(take(batch.games, rows), foreseen) - returns).square()

        terms = {
            "loss": regulariser - gain + error,
            "entropy": entropy,
            "divergence": divergence,
            "critic_error": error,
        }
        decisions = stands_for.sum().clamp(min=1)
        return {name: term @ stands_for / decisions for name, term in terms.items()}

    def agent(self) -> Agent:
        if isinstance(self.policy, MixedPolicy):
            return self.policy.agent(self.settings.sharpness)
        return self.policy.agent()
