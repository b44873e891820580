import collections
import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import crib_env
from crib_env import CribError, Game, GameBatch, IllegalMove, determinize, determinize_batch
from crib_env.cards import action_cards, cards_in
from playing import after, random_deal, random_game


def cards_moved(game):
    return [action_cards(at.hands[at.turn], action) for at, action in game.replay()]


def dealt_again(sample):
    record = sample.records[0]
    sixes = [cards_in(cards) for cards in record["hand"] | record["kept"] | record["thrown"]]
    return (*sixes, int(record["top"])), [cards_in(cards) for cards in record["thrown"]]


@given(st.integers(0, 10**6), st.integers(0, 9), st.integers(0, 1), st.booleans())
def test_hidden_cards_change_nothing_that_a_seat_is_given(seed, moves, seat, features):
    """Dealing a sample from the start also proves that it contradicts no go."""
    game = random_game(seed, moves)
    other_deal, throws = dealt_again(determinize(game.view(seat), seed))
    envs = [crib_env.env(features=features, render_mode="ansi", render_seat=seat) for _ in range(2)]
    envs[0].reset(seed=seed)
    envs[1].reset(seed=seed + 1, options={"dealer": game.dealer, "deals": [other_deal]})
    name = f"player_{seat}"
    for action in [*game.history, None]:
        np.testing.assert_equal(envs[0].observe(name), envs[1].observe(name))
        assert envs[0].infos == envs[1].infos
        assert envs[0].game.view(seat).key == envs[1].game.view(seat).key
        assert envs[0].render() == envs[1].render()
        if action is not None:
            probe = envs[1].game.copy()
            probe.discard(throws[probe.turn]) if action >= 52 else probe.play(action)
            envs[0].step(action)
            envs[1].step(probe.history[-1])


def fits(game, hidden):
    """Whether seat 0 would have seen the same, had seat 1 still held these cards."""
    view, moved = game.view(0), cards_moved(game)
    laid = [card for card, mine in zip(view.played, view.mine, strict=True) if not mine]
    seen = {*view.hand, *view.discards, *view.played, view.starter, *hidden}
    throw = [card for card in range(52) if card not in seen][:2]
    twin = Game(0, 1, deals=[(game.events[0].cards[:6], [*laid, *hidden, *throw], view.starter)])
    try:
        twin.discard(view.discards)
        twin.discard(throw)
        for (card,) in moved[2:]:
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
        if fits(game, hidden)
    }
    records = determinize_batch(view, 40 * len(possible), 0).records
    counts = collections.Counter(map(cards_in, records["hand"][:, 1].tolist()))
    assert set(counts) == possible
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    thrown = (records["thrown"][:, 1, None] >> np.array(unseen) & 1).sum(axis=0)
    free = np.array([sum(card not in hidden for hidden in possible) for card in unseen])
    assert stats.chisquare(thrown, free * thrown.sum() / free.sum()).pvalue > 0.001


def test_a_go_rules_cards_out():
    game = after("2C 2D", "AH KS", "KC", "QD", "9D", "7C", "3S")
    held = determinize_batch(game.view(0), 5000, 0).records["hand"][:, 1]
    assert min(cards_in(np.bitwise_or.reduce(held))) == crib_env.parse_card("3C")


def test_samples_keep_the_view_and_forget_the_future():
    game = random_game(3, 14)
    for seat in 0, 1:
        sample = determinize(game.view(seat), 1)
        assert sample.view(seat) == game.view(seat)
        assert hash(sample.view(seat)) == hash(game.view(seat))
        assert sample.hands[1 - seat] != game.hands[1 - seat]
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
    assert math.isclose(batch.rollout(0, until="deal").sum(axis=1).mean(), 19, abs_tol=8)
    assert not batch.scores.any()
    assert crib_env.rollout(Game(0), 7) == crib_env.rollout(Game(0), 7)


def test_a_rollout_to_the_end_of_a_deal_does_not_run_into_the_next():
    batch = GameBatch.of([random_game(2, 9)])
    batch.step([batch[0].legal_actions()[0]])
    assert (batch.rollout(0, until="deal") == batch.scores).all()
