"""A plain, slow referee, written from the rule book. It shares no code with the engine."""

from itertools import combinations

SETS = {"standard": {2: 2, 3: 6, 4: 12}, "beginner": {2: 2, 3: 3, 4: 4}}
JACK = 10


def rank(card):
    return card // 4


def suit(card):
    return card % 4


def total(cards):
    return sum(min(rank(card) + 1, 10) for card in cards)


def is_run(cards):
    ranks = sorted(map(rank, cards))
    return ranks == list(range(ranks[0], ranks[0] + len(ranks)))


def show_points(hand, starter, crib, rules):
    five = [*hand, starter]
    points = sum(2 for n in range(2, 6) for cards in combinations(five, n) if total(cards) == 15)
    ranks = [rank(card) for card in five]
    points += sum(SETS[rules].get(ranks.count(each), 0) for each in set(ranks))
    for length in 5, 4, 3:
        if runs := sum(is_run(cards) for cards in combinations(five, length)):
            points += length * runs
            break
    if len({suit(card) for card in five}) == 1:
        points += 5 if crib or rules == "standard" else 4
    elif len({suit(card) for card in hand}) == 1 and not crib:
        points += 4
    return points + any(rank(card) == JACK and suit(card) == suit(starter) for card in hand)


def play_points(pile, rules):
    alike = max(n for n in range(1, len(pile) + 1) if len({rank(card) for card in pile[-n:]}) == 1)
    run = max((n for n in range(3, len(pile) + 1) if is_run(pile[-n:])), default=0)
    return 2 * (total(pile) in (15, 31)) + SETS[rules].get(alike, 0) + run


class GameOver(Exception):
    pass


class Referee:
    """`next_deal()` gives two hands and a starter. `turn` and `legal` describe the decision."""

    def __init__(self, next_deal, dealer, scores, rules="standard", target=121):
        self.next_deal, self.dealer, self.scores = next_deal, dealer, list(scores)
        self.rules, self.target, self.winner, self.goes = rules, target, None, []
        self._game = self._play_game()
        self.turn, self.legal = next(self._game)

    def step(self, action):
        assert action in self.legal
        try:
            self.turn, self.legal = self._game.send(action)
        except GameOver:
            self.turn, self.legal = None, []

    def _peg(self, seat, points):
        self.scores[seat] = min(self.scores[seat] + points, self.target)
        if self.scores[seat] == self.target:
            self.winner = seat
            raise GameOver

    def _play_game(self):
        while True:
            *hands, starter = self.next_deal()
            hands, crib, dealer, pone = (
                [sorted(hand) for hand in hands],
                [],
                self.dealer,
                1 - self.dealer,
            )
            for seat in pone, dealer:
                action = yield seat, list(range(52, 67))
                crib += list(combinations(hands[seat], 2))[action - 52]
                hands[seat] = [card for card in hands[seat] if card not in crib]
            if rank(starter) == JACK:
                self._peg(dealer, 2)
            yield from self._play_pegging([list(hand) for hand in hands], pone)
            self._peg(pone, show_points(hands[pone], starter, False, self.rules))
            self._peg(dealer, show_points(hands[dealer], starter, False, self.rules))
            self._peg(dealer, show_points(crib, starter, True, self.rules))
            self.dealer = pone

    def _play_pegging(self, held, seat):
        while held[0] or held[1]:
            pile, passed, last = [], set(), None
            while len(passed) < 2 and total(pile) < 31:
                if legal := [card for card in held[seat] if total([*pile, card]) <= 31]:
                    card = yield seat, legal
                    held[seat].remove(card)
                    pile, last = [*pile, card], seat
                    self._peg(seat, play_points(pile, self.rules))
                else:
                    if held[seat] and seat != last and seat not in passed:
                        self.goes.append(seat)
                    passed.add(seat)
                seat = 1 - seat
            if total(pile) < 31:
                self._peg(last, 1)
            seat = 1 - last
