"""Endings and last-deal keeps, proved with the plain referee's scoring."""

import functools
import itertools
import random

import numpy as np
import pytest

import referee
from crib_agents import hint, load
from crib_agents.neural.proofs import beaten
from crib_env import Game, View, card_names
from crib_env.cards import action_cards
from playing import random_deal

WON, LOST = "won", "lost"


@functools.cache
def show(cards, starter, crib=False):
    return referee.show_points(cards, starter, crib, "standard")


def endings(pile, held, seat, last, needs):
    """Each way that the needs may stand once pegging is over. `last` laid the top card."""
    if min(needs) <= 0:
        return {needs}

    def pegged(by, points):
        return tuple(need - points * (own == by) for own, need in enumerate(needs))

    for mover in seat, 1 - seat:
        if legal := [card for card in held[mover] if referee.total([*pile, card]) <= 31]:
            return {
                ending
                for card in legal
                for ending in endings(
                    [*pile, card],
                    [[each for each in hand if each != card] for hand in held],
                    1 - mover,
                    mover,
                    pegged(mover, referee.play_points([*pile, card], "standard")),
                )
            }
    after_go = pegged(last, referee.total(pile) < 31)
    return endings([], held, 1 - last, None, after_go) if any(held) else {after_go}


def result(needs, counted, dealer):
    """WON or LOST, or else the needs for the next deal."""
    if min(needs) <= 0:
        return WON if needs[0] <= 0 else LOST
    for seat in 1 - dealer, dealer:
        if counted[seat] >= needs[seat]:
            return LOST if seat else WON
    return needs[0] - counted[0], needs[1] - counted[1]


def no_worse(this, that):
    if WON in (this, that) or LOST in (this, that):
        return this == WON or that == LOST
    return this[0] <= that[0] and this[1] >= that[1]


def room_at_their_goes(view):
    """The most that was left below 31 at a time when the opponent could not lay."""
    room, pile, mine = 0, [], [*view.mine, True]
    for place, card in enumerate(view.played):
        pile.append(card)
        following = view.played[place + 1 : place + 2]
        ends = referee.total([*pile, *following]) > 31 if following else not view.pile
        if ends or (mine[place] and mine[place + 1]):
            room = max(room, 31 - referee.total(pile))
        pile = [] if ends else pile
    return room


def provably_wrong(game):
    """The card, if any, that the mover's other is certain to match and may beat."""
    view, cards = game.view(game.turn), game.view(game.turn).hand
    needs, dealer = tuple(121 - score for score in view.scores), int(not view.dealer)
    mine, shown = (
        [c for c, own in zip(view.played, view.mine, strict=True) if own == side]
        for side in (True, False)
    )
    pack = [c for c in range(52) if c not in (*cards, *view.played, *view.discards, view.starter)]
    may_hold = [card for card in pack if referee.total([card]) > room_at_their_goes(view)]
    cribs = {
        show((*view.discards, *two), view.starter, True) for two in itertools.combinations(pack, 2)
    }
    worlds = {}
    for theirs in itertools.combinations(may_hold, 4 - len(shown)):
        worlds[tuple(map(referee.rank, theirs)), show((*shown, *theirs), view.starter)] = theirs
    never_worse = dict.fromkeys(cards, True)
    for (_, their_hand), theirs in worlds.items():
        lines = {}
        for card, kept in cards, cards[::-1]:
            points = referee.play_points([*view.pile, card], "standard")
            after = needs[0] - points, needs[1]
            lines[card] = endings([*view.pile, card], [[kept], list(theirs)], 1, 0, after)
        for crib in cribs:
            counted = [show((*mine, *cards), view.starter), their_hand]
            counted[dealer] += crib
            found = {c: [result(each, counted, dealer) for each in lines[c]] for c in cards}
            for card, other in cards, cards[::-1]:  # the opponent answers as well as can be
                never_worse[card] &= all(
                    any(no_worse(a, b) for b in found[other]) for a in found[card]
                )
        if not any(never_worse.values()):
            return None
    return next((card for card in cards if not never_worse[card]), None)


def random_endings(count, most_hidden):
    """Two in three are near home."""
    rng = random.Random(most_hidden)
    while count:
        scores = [rng.randint(*rng.choice([(0, 120), (100, 120), (105, 119)])) for _ in range(2)]
        game = Game(0, 1, scores, [random_deal(rng)])
        for _ in range(rng.randint(6, 8)):
            if game.turn is not None:
                game.step(rng.choice(game.legal_actions()))
        if game.turn is None or len(game.hands[game.turn]) != 2:
            continue
        ranks = {referee.rank(card) for card in game.legal_actions()}
        if len(ranks) == 2 and len(game.hands[1 - game.turn]) in (most_hidden, most_hidden - 1):
            count -= 1
            yield game


@pytest.mark.parametrize(
    ("count", "most_hidden"),
    [
        (100, 1),
        (40, 2),
        pytest.param(2000, 1, marks=pytest.mark.heavy),
        pytest.param(2000, 2, marks=pytest.mark.heavy),
    ],
)
def test_no_ending_is_played_provably_wrongly(count, most_hidden):
    champion, first = load("champion"), load("champion-v1")
    proved = first_champions_errors = 0
    for game in random_endings(count, most_hidden):
        view = game.view(game.turn)
        if (wrong := provably_wrong(game)) is not None:
            (right,) = set(view.hand) - {wrong}
            found = beaten(view.records, np.array([[wrong, right]]), "standard")
            assert found.tolist() == [[True, False]], view
            assert champion.probabilities(view)[wrong] == 0, view
            assert hint(view)[0].action == right, view
            proved += 1
            first_champions_errors += first.act(view) == wrong
    assert proved > count / 20
    assert first_champions_errors or count < 1000


@pytest.mark.parametrize("count", [60, pytest.param(2000, marks=pytest.mark.heavy)])
def test_a_keep_that_is_certain_to_count_out_is_never_broken_up(count):
    rng, champion = random.Random(0), load("champion")
    while count:
        six, dealer = sorted(rng.sample(range(52), 6)), rng.random() < 0.5
        starters, least = [card for card in range(52) if card not in six], {}
        for action in range(52, 67):
            keep = tuple(card for card in six if card not in action_cards(six, action))
            least[action] = min(show(keep, starter) for starter in starters)
        if best := max(least.values()):
            need = max(best - rng.choice([0, 0, 1]), 1)
            view = View.of(
                six, dealer=dealer, scores=(121 - need, rng.randint(0, 60 if dealer else 88))
            )
            assert least[champion.act(view)] >= need, view
            assert least[hint(view)[0].action] >= need, view
            count -= 1


def test_two_positions_that_the_first_champion_got_wrong():
    played = {"played": "6c ac 7d 4d 6h", "starter": "8h", "discards": "7c 9d"}
    assert card_names(hint("4h 5s", scores=(114, 105), **played)[0].cards) == "4H"
    keep = hint("9h 7c tc 8c 4d js", dealer=False, scores=(115, 80))[0]
    assert card_names(keep.cards) == "4D JS"
