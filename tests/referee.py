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
    """`turn` and `legal` describe the decision, and `scores` and `winner` go by sides.

    `next_deal()` gives each seat's hand, then with three players the crib's card, and then the
    starter, which a pegging game does not have.
    """

    def __init__(self, next_deal, dealer, scores, rules="standard", target=121, players=2):
        self.next_deal, self.dealer, self.scores = next_deal, dealer, list(scores)
        self.pegging_only, self.players = rules.startswith("pegging"), players
        self.rules = "standard" if self.pegging_only else rules
        self.target, self.winner, self.goes = target, None, []
        self._game = self._play_pegging_game() if self.pegging_only else self._play_game()
        self.turn, self.legal = next(self._game)

    def step(self, action):
        assert action in self.legal
        try:
            self.turn, self.legal = self._game.send(action)
        except GameOver:
            self.turn, self.legal = None, []

    def side(self, seat):
        return seat % 2 if self.players == 4 else seat

    def _left_of(self, seat):
        return (seat + 1) % self.players

    def _peg(self, seat, points):
        side = self.side(seat)
        self.scores[side] = min(self.scores[side] + points, self.target)
        if self.scores[side] == self.target:
            self.winner = side
            raise GameOver

    def _play_pegging_game(self):
        """Suits play no part, so every card is taken for the club of its rank."""
        held = [[4 * rank(card) for card in hand] for hand in self.next_deal()]
        yield from self._play_pegging(held, self._left_of(self.dealer))
        if self.scores[0] != self.scores[1]:
            self.winner = self.scores.index(max(self.scores))
        raise GameOver

    def _play_game(self):
        while True:
            *dealt, starter = self.next_deal()
            hands, crib = [sorted(hand) for hand in dealt[: self.players]], dealt[self.players :]
            in_order = [(self.dealer + 1 + each) % self.players for each in range(self.players)]
            for seat in in_order:
                if self.players == 2:
                    action = yield seat, list(range(52, 67))
                    crib += list(combinations(hands[seat], 2))[action - 52]
                else:
                    crib.append((yield seat, hands[seat]))
                hands[seat] = [card for card in hands[seat] if card not in crib]
            if rank(starter) == JACK:
                self._peg(self.dealer, 2)
            yield from self._play_pegging([list(hand) for hand in hands], in_order[0])
            for seat in in_order:
                self._peg(seat, show_points(hands[seat], starter, False, self.rules))
            self._peg(self.dealer, show_points(crib, starter, True, self.rules))
            self.dealer = self._left_of(self.dealer)

    def _play_pegging(self, held, seat):
        while any(held):
            pile, passed, last = [], set(), None
            while len(passed) < self.players and total(pile) < 31:
                if legal := sorted({card for card in held[seat] if total([*pile, card]) <= 31}):
                    card = yield seat, legal
                    held[seat].remove(card)
                    pile, last = [*pile, card], seat
                    self._peg(seat, play_points(pile, self.rules))
                else:
                    if held[seat] and seat != last and seat not in passed:
                        self.goes.append(seat)
                    passed.add(seat)
                seat = self._left_of(seat)
            if total(pile) < 31:
                self._peg(last, 1)
            seat = self._left_of(last)
