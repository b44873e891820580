"""Every reason is read back from its words, and checked against the scoring core."""

import itertools
import random
import re
from collections import Counter

import numpy as np
import pytest

from crib_agents.coach.discard_reasons import discards
from crib_agents.coach.pegging_reasons import pegging_reasons
from crib_agents.coach.positions import Position
from crib_env import Rules, action_cards, score_hand, score_hands, score_play
from playing import random_game

NUMBER = {"two": 2, "three": 3, "four": 4}


def pips(*cards):
    return sum(min(card // 4 + 1, 10) for card in cards)


def positions(games, discarding):
    """Half of them near the end, where most kinds of reason are."""
    for seed in range(games):
        rng, rules = random.Random(seed), Rules("beginner" if seed % 5 == 0 else "standard")
        scores = [rng.randrange(100, 121) if seed % 2 else rng.randrange(121) for _ in range(2)]
        for game, _ in random_game(seed, moves=30, scores=scores, rules=rules).replay():
            if game.discarding == discarding:
                yield game


def check(claims, facts, reasons, used):
    for reason in reasons:
        (pattern,) = [each for each in claims if re.fullmatch(each, reason)]
        said = re.fullmatch(pattern, reason).groups()
        numbers = [int(each) if each and each.isdecimal() else each for each in said]
        assert claims[pattern](facts, *numbers), (reason, facts.view, facts.cards)
        used[pattern] += 1


class Facts:
    def __init__(self, game, action):
        self.game, self.view = game, game.view(game.turn)
        self.cards = action_cards(self.view.hand, action)
        self.rest = [card for card in self.view.hand if card not in self.cards]
        self.need, self.their_need = (121 - score for score in self.view.scores)
        seen = {*self.view.hand, *self.view.played, *self.view.discards, self.view.starter}
        self.unseen = [card for card in range(52) if card not in seen]

    def counts(self, order):
        return (order == "second") == self.view.dealer


class Keep(Facts):
    def __init__(self, game, action):
        super().__init__(game, action)
        self.shows = score_hands([self.rest] * 46, self.unseen, rules=game.rules)
        self.ranks = sorted(card // 4 for card in self.rest)
        self.alike = Counter(Counter(self.ranks).values())
        subsets = [each for n in (2, 3, 4) for each in itertools.combinations(self.rest, n)]
        self.fifteens = sum(pips(*each) == 15 for each in subsets)
        ordered = [sorted(card // 4 for card in each) for each in subsets if len(each) > 2]
        runs = [len(each) for each in ordered if set(np.diff(each)) == {1}]
        self.runs = [4] if 4 in runs else runs
        self.flush = len({card % 4 for card in self.rest}) == 1

    def holds(self, said):
        double = self.runs == [3, 3]
        true = {
            "a fifteen": self.fifteens == 1,
            **{f"{word} fifteens": self.fifteens == n for word, n in NUMBER.items()},
            "a pair": self.alike[2] == 1 and not double,
            "two pairs": self.alike[2] == 2,
            "three of a kind": self.alike[3],
            "four of a kind": self.alike[4],
            "a double run": double,
            "a run of three": self.runs == [3],
            "a run of four": self.runs == [4],
            "a flush": self.flush,
        }
        held = {name for name, holds in true.items() if holds} or {"no points yet"}
        return set(re.split(", | and ", said)) == held

    def in_hand(self):
        three, four = (6, 12) if self.game.rules.name == "standard" else (3, 4)
        sets = 2 * self.alike[2] + three * self.alike[3] + four * self.alike[4]
        return 2 * self.fifteens + sum(self.runs) + sets + 4 * self.flush

    def throws(self, said):
        low, high = sorted(card // 4 + 1 for card in self.cards)
        return {
            "a pair": low == high,
            "a pair of fives": low == high == 5,
            "a fifteen": pips(*self.cards) == 15,
            "a five": 5 in (low, high),
            "cards that add up to five": pips(*self.cards) == 5,
            "touching cards": high - low == 1,
            "cards far apart": high - low > 2 and pips(*self.cards) != 15,
        }[said]


def starters(said):
    return {"any starter": 46, "no starter": 0}.get(said) or int("0" + re.match(r"\d*", said)[0])


OF_DISCARDS = {
    r"you need (\d+), and count (first|second)": lambda f, n, at: n == f.need and f.counts(at),
    r"certain to count out, unless they peg (\d+) first": lambda f, n: (
        f.counts("first") and f.shows.min() >= f.need and n == f.their_need
    ),
    r"counts (\d+) or more with (.*starters?)": lambda f, n, some: (
        n == f.need and (f.shows >= n).sum() == starters(some)
    ),
    r"keeps ([^:]*)(?:: at least (\d+))?": lambda f, what, least: (
        f.holds(what) and f.shows.min() == (least or 0)
    ),
    r"gives (your|their) crib (.*)": lambda f, whose, what: (
        (whose == "your") == f.view.dealer and f.throws(what)
    ),
    r"has (\w+) cards under five for pegging": lambda f, n: (
        sum(pips(card) < 5 for card in f.rest) == NUMBER[n]
    ),
    r"improves with (.*starters?)": lambda f, some: (f.shows > f.in_hand()).sum() == starters(some),
}


class Lay(Facts):
    def __init__(self, game, action):
        super().__init__(game, action)
        self.pile, self.after = [*self.view.pile, action], game.copy()
        self.after.step(action)
        # Goes come from the game's own events, and not from the coach's way of inferring them.
        room, pile = 0, []
        for event in game.events:
            if event.kind == "deal":
                room, pile = 0, []
            elif event.kind == "play":
                pile = [*pile, *event.cards] if pips(*pile, *event.cards) <= 31 else [*event.cards]
            elif event.kind == "go" or (event.kind == "pass" and event.seat != game.turn):
                room = max(room, 31 - pips(*pile))
        self.theirs = game.hands[1 - game.turn]
        fits = [card for card in self.unseen if room < pips(card) <= 31 - pips(*self.pile)]
        self.replies = fits if self.theirs else []
        assert {card for card in self.theirs if pips(*self.pile, card) <= 31} <= set(self.replies)

    def score(self, *more):
        return score_play([*self.pile, *more], self.game.rules)

    def kinds(self, *more):
        names = {"pair": "a pair", "run": "a run"}
        return {names.get(item.kind, item.kind) for item in self.score(*more).items}

    def answer(self, replies):
        def best(reply):
            fits = [card for card in self.rest if pips(*self.pile, reply, card) <= 31]
            return max(self.score(reply, card).points for card in fits)

        assert all(self.score(reply).points < self.their_need for reply in replies)
        return min(map(best, replies))

    def leaves(self, many, kind, answer):
        replies = [card for card in self.replies if kind in self.kinds(card)]
        return len(replies) == (many or 1) and (answer is None or answer == self.answer(replies))

    def hand(self):
        laid = itertools.compress(self.view.played, self.view.mine)
        return score_hand([*self.view.hand, *laid], self.view.starter, rules=self.game.rules).points

    def goes_out(self):
        game = self.after
        while game.turn == self.game.turn and game.pile:  # only cards that must follow it
            game.step(game.legal_actions()[0])
        return game.winner == self.game.turn and game.events[-1].kind not in ("hand", "crib")


UNSEEN = r"(?:any of (\d+) unseen cards|1 unseen card)"
OF_CARDS = {
    r"you need (\d+), and count (first|second) with (\d+) in hand": lambda f, n, at, held: (
        n == f.need and f.counts(at) and held == f.hand()
    ),
    r"they need (\d+)": lambda f, n: n == f.their_need,
    r"certain to go out": Lay.goes_out,
    r"makes (.*) for (\d+)": lambda f, what, points: (
        points == f.score().points
        and set(re.sub(r"run of \w+", "run", what).split(" and ")) == f.kinds()
    ),
    r"they cannot lay on it": lambda f: not f.replies,
    UNSEEN + " puts them out": lambda f, many: (
        (many or 1) == sum(f.score(card).points >= f.their_need for card in f.replies)
    ),
    UNSEEN + r" makes (.*) for them(?:, but then you score (\d+))?": Lay.leaves,
    r"no reply scores, bar the go": lambda f: not any(f.score(card).points for card in f.replies),
    r"too low for them to make fifteen": lambda f: pips(*f.pile) + 10 < 15,
    r"takes the count past fifteen": lambda f: pips(*f.pile[:-1]) < 15 < pips(*f.pile),
    r"if they lay a ten-card, you score (\d+)": lambda f, points: (
        points == f.answer([card for card in f.replies if pips(card) == 10])
    ),
}


@pytest.mark.parametrize("games", [25, pytest.param(500, marks=pytest.mark.heavy)])
def test_every_reason_for_a_discard_is_true(games):
    used = Counter()
    for game in positions(games, discarding=True):
        found = discards(Position.of(game.view(game.turn)))
        for action, discard in zip(game.legal_actions(), found, strict=True):
            facts = Keep(game, action)
            assert discard.mean_hand == pytest.approx(facts.shows.mean())
            check(OF_DISCARDS, facts, discard.reasons, used)
    assert set(used) == set(OF_DISCARDS)


@pytest.mark.parametrize("games", [120, pytest.param(1000, marks=pytest.mark.heavy)])
def test_every_reason_for_a_card_is_true(games):
    used = Counter()
    for game in positions(games, discarding=False):
        position = Position.of(game.view(game.turn))
        for card in game.legal_actions():
            reasons = list(pegging_reasons(position, card))
            assert [why for why in reasons if " need " not in why]
            check(OF_CARDS, Lay(game, card), reasons, used)
    assert set(used) == set(OF_CARDS)
