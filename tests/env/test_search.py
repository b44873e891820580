import collections
import itertools
import random

import numpy as np
import pytest
from scipy import stats

import crib_env
from crib_env import CribError, Game, GameBatch, IllegalMove, determinize, determinize_batch
from crib_env.cards import cards_in
from playing import GAMES, THREE, after, dealt_again, random_deal, random_game


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_hidden_cards_change_nothing_that_a_seat_is_given(rules):
    """Dealing a sample from the start also proves that it contradicts no go."""
    for seed in range(36):
        rng, full = random.Random(seed), not rules.pegging_only
        seat, moves_a_deal = seed % rules.players, rules.players * (rules.kept + full)
        earlier = rng.randrange(2) * full  # deals, which are the same in both games
        game = random_game(seed, earlier * moves_a_deal + rng.randrange(moves_a_deal), rules=rules)
        other_deal, throws = dealt_again(determinize(game.view(seat), seed))
        deals = [dealt_again(game.rewound())[0]] * earlier + [other_deal]
        options = {"features": seed % 3 == 0, "last_deal": full and seed % 5 > 1}
        envs = [
            crib_env.env(rules=rules, render_mode="ansi", render_seat=seat, **options)
            for _ in range(2)
        ]
        envs[0].reset(seed=seed)
        envs[1].reset(seed=seed + 1, options={"dealer": game.rewound().dealer, "deals": deals})
        name, told_apart = f"player_{seat}", False
        for number, action in enumerate([*game.history, None]):
            np.testing.assert_equal(envs[0].observe(name), envs[1].observe(name))
            assert envs[0].infos == envs[1].infos
            assert envs[0].game.view(seat).key == envs[1].game.view(seat).key
            assert rules.pegging_only or envs[0].render() == envs[1].render()
            told_apart |= (envs[0].state() != envs[1].state()).any()
            if action is not None:
                twin = envs[1].game.copy()
                if twin.discarding and number >= earlier * moves_a_deal:
                    twin.discard(throws[twin.turn])
                else:
                    twin.step(action)
                envs[0].step(action)
                envs[1].step(twin.history[-1])
        assert told_apart or rules.pegging_only  # where a last hidden rank may be drawn again


def fits(game, hidden):
    """Whether seat 0 would have seen the same, had the other seats still held these cards."""
    view, rules = game.view(0), game.rules
    seen = {*view.hand, *view.discards, *view.played, view.starter, *itertools.chain(*hidden)}
    spare = (card for card in range(52) if card not in seen)
    throws = [view.discards] + [[*itertools.islice(spare, rules.thrown)] for _ in hidden[1:]]
    hands = [[*held, *throw] for held, throw in zip([view.hand, *hidden[1:]], throws, strict=True)]
    for card, seat in zip(view.played, view.laid_by, strict=True):
        hands[seat].append(card)
    deal = *hands, *itertools.islice(spare, rules.dealt_to_crib), view.starter
    twin = Game(0, game.dealer, deals=[deal], rules=rules)
    try:
        for _ in throws:
            twin.discard(throws[twin.turn])
        for card in view.played:
            twin.play(card)
    except IllegalMove:
        return False
    return twin.view(0) == view


@pytest.mark.parametrize("plays", ["KC 7C 8H 6S", "KC QD 9D 7C 3S", "9D QD 3S 7C", "8H QD 3S 4H"])
def test_samples_are_uniform_over_all_that_fit(plays):
    game = after("2C 2D", "AH KS", *plays.split())
    view = game.view(0)
    unseen = sorted(set(range(52)) - {*view.hand, *view.discards, *view.played, view.starter})
    possible = {
        hidden
        for hidden in itertools.combinations(unseen, len(game.hands[1]))
        if fits(game, [(), hidden])
    }
    records = determinize_batch(view, 40 * len(possible), 0).records
    counts = collections.Counter(map(cards_in, records["hand"][:, 1].tolist()))
    assert set(counts) == possible
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    thrown = (records["thrown"][:, 1, None] >> np.array(unseen) & 1).sum(axis=0)
    free = np.array([sum(card not in hidden for hidden in possible) for card in unseen])
    assert stats.chisquare(thrown, free * thrown.sum() / free.sum()).pvalue > 0.001


def test_two_hidden_hands_are_uniform_together():
    """Each has one card left. Seat 1 has said go at 28, and seat 2 can lay at 26."""
    deal = "KC 3C 2C 4S 9S", "5D 7D 8D 9D 9H", "TH AH 7H 5H 9C", "KS", "QS"
    game = Game(0, dealer=2, deals=[deal], rules=THREE)
    for card in "9S", "9H", "9C":
        game.discard(card)
    for card in "KC 5D TH 3C AH 2C 7D 7H 4S 8D".split():
        game.play(card)
    view = game.view(0)
    assert (view.count, game.turn) == (26, 2)
    unseen = set(range(52)) - {*view.discards, *view.played, view.starter}
    possible = {
        pair for pair in itertools.permutations(unseen, 2) if fits(game, [(), pair[:1], pair[1:]])
    }
    assert len({first for first, _ in possible}) != len({second for _, second in possible})
    records = determinize_batch(view, 30 * len(possible), 0).records
    counts = collections.Counter(
        cards_in(first) + cards_in(second) for first, second in records["hand"][:, 1:].tolist()
    )
    assert set(counts) == possible
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_one_seats_go_makes_high_cards_rarer_in_anothers_hand():
    """Seat 2 said go at 22, so it holds two of the 14 unseen ten-cards. Seat 1 holds any one."""
    deal = "KC 2C 9C AC 8S", "5D AD 3D 7D 8H", "4H TH JH QH 8C", "8D", "6S"
    game = Game(0, dealer=2, deals=[deal], rules=THREE)
    for card in "8S", "8H", "8C":
        game.discard(card)
    for card in "KC 5D 4H 2C AD 9C 3D TH AC".split():
        game.play(card)
    hands, tens = determinize_batch(game.view(0), 50_000, 0).records["hand"], 0xFFFF << 36
    assert not (hands[:, 2] & ~tens).any()
    assert (hands[:, 1] & tens != 0).mean() == pytest.approx((14 - 2) / (41 - 2), abs=0.008)


def test_a_go_rules_cards_out():
    game = after("2C 2D", "AH KS", "KC", "QD", "9D", "7C", "3S")
    held = determinize_batch(game.view(0), 5000, 0).records["hand"][:, 1]
    assert min(cards_in(np.bitwise_or.reduce(held))) == crib_env.parse_card("3C")


@pytest.mark.parametrize("rules", GAMES[:3], ids=str)
def test_samples_keep_the_view_and_forget_the_future(rules):
    game = random_game(3, 6 * rules.players + 2, rules=rules)
    for seat in range(rules.players):
        sample = determinize(game.view(seat), 1)
        assert sample.view(seat) == game.view(seat)
        assert hash(sample.view(seat)) == hash(game.view(seat))
        assert sample.hands[seat - 1] != game.hands[seat - 1]
        assert sample.records["seed"] != game.records["seed"]
    with pytest.raises(CribError, match="cannot peek"):
        determinize(game)


def test_keys_tell_different_knowledge_apart():
    games = [
        random_game(seed // 5, seed % 12, deals=[random_deal(random.Random(seed % 3))], dealer=0)
        for seed in range(300)
    ]
    views = [game.view(0) for game in games]
    assert len({view.key for view in views}) == len({repr(view) for view in views}) > 100


def test_a_batch_moves_like_its_games():
    games = [random_game(seed, seed) for seed in range(20)]
    batch, actions = GameBatch.of(games), [game.legal_actions()[-1] for game in games]
    with pytest.raises(IllegalMove, match="in game 0"):
        batch.step([0, *actions[1:]])
    batch.step(actions)
    for row, game in enumerate(games):
        game.step(actions[row])
        assert batch[row].view(0) == game.view(0) == batch.copy(3)[3 * row + 2].view(0)


def test_a_batch_deals_the_cards_that_were_fixed():
    rng = random.Random(0)
    games = [random_game(0, 9, deals=[random_deal(rng) for _ in range(n)]) for n in (2, 0, 3)]
    batch, actions = GameBatch.of(games).copy(2), [game.legal_actions()[0] for game in games]
    taken_out = batch[-1]
    batch.step(np.repeat(actions, 2))
    for game, action in zip([*games, taken_out], [*actions, actions[-1]], strict=True):
        game.step(action)
    assert [batch[row].hands for row in (1, 3, 5)] == [game.hands for game in games]
    assert taken_out.hands == games[-1].hands
    # Seat 0 is given the fives in every deal.
    loaded = Game(0, deals=[("5C 5D 5H JS TC KC", "AC 3D 7H 9S QC KD", "5S")] * 30)
    assert (GameBatch.of([loaded]).copy(200).rollout(0)[:, 0] == 121).mean() > 0.95


def test_a_batch_is_sampled_from_each_movers_view():
    games = [random_game(seed, seed) for seed in range(20)]
    batch = GameBatch.of(games)
    sample = batch.determinize(0)
    assert sample.keys() == batch.keys() == [game.view(game.turn).key for game in games]
    assert (sample.turn == batch.turn).all()
    assert all(sample[row].crib != game.crib for row, game in enumerate(games) if game.starter)


def test_rollouts_finish_copies():
    batch = GameBatch.of([Game(0)]).copy(500)
    assert (batch.rollout(0).max(axis=1) == 121).all()
    assert not batch.scores.any()
    assert crib_env.rollout(Game(0), 7) == crib_env.rollout(Game(0), 7)


@pytest.mark.parametrize("rules", GAMES[:4], ids=str)
def test_a_rollout_is_play_by_uniform_random_moves(rules):
    """Its outcomes come as often as the whole tree of the deal's last moves says."""
    game = random_game(
        5, max(rules.players * rules.dealt - 7, 0) - (rules == GAMES[0]), rules=rules
    )
    chances = collections.Counter()

    def walk(at, chance):
        if at.turn is None or at.records["deal"][0]:
            chances[at.scores] += chance
            return
        for action in at.legal_actions():
            child = at.copy()
            child.step(action)
            walk(child, chance / len(at.legal_actions()))

    walk(game, 20_000)
    found = GameBatch.of([game]).copy(20_000).rollout(0, until="deal")
    counts = collections.Counter(map(tuple, found.tolist()))
    assert set(counts) == set(chances)
    assert len(chances) > 1
    assert stats.chisquare([counts[each] for each in chances], [*chances.values()]).pvalue > 0.001


def test_a_rollout_to_the_end_of_a_deal_does_not_run_into_the_next():
    batch = GameBatch.of([random_game(2, 9)])
    batch.step([batch[0].legal_actions()[0]])
    assert (batch.rollout(0, until="deal") == batch.scores).all()
