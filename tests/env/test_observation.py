import itertools

import numpy as np
import pytest

import crib_env
from crib_env import BatchEnv, CribError, observation_layout, score_hands, state_layout
from crib_env.engine.hidden import views_of
from crib_env.observation import read_observations
from crib_env.single import SingleSeatEnv
from playing import GAMES, first_legal, random_game


def cards_at(vector, where, parts=1):
    return [tuple(np.flatnonzero(flags)) for flags in vector[where].reshape(parts, 52)]


def card_at(flags):
    return 4 * flags[:13].argmax() + flags[13:17].argmax()


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_an_observation_holds_the_whole_view(rules):
    batch = BatchEnv(100, rules=rules)
    batch.reset(seed=0)
    for _ in range(60):
        read = read_observations(batch.step(batch.sample_actions()).observation, rules)
        assert read.tobytes() == views_of(batch.records, np.arange(100)).tobytes()


def test_an_observation_of_another_game_is_refused():
    for rules, read_as in itertools.permutations([*GAMES[:2], *GAMES[3:5]], 2):
        with pytest.raises(CribError, match=str(read_as)):
            read_observations(BatchEnv(1, rules=rules).reset(seed=0).observation, read_as)


def test_a_pegging_game_has_the_full_games_spaces():
    full, pegging = crib_env.env(), crib_env.env(rules="pegging-2")
    assert full.observation_spaces == pegging.observation_spaces


@pytest.mark.parametrize("rules", GAMES[1:3], ids=str)
def test_the_features_of_one_discard_are_exact_means(rules):
    env, five = crib_env.env(rules=rules, features=True), crib_env.parse_cards("5H JH JS 5C 6H")
    others = [card for card in range(52) if card not in five]
    deal = five, *(others[at : at + 5] for at in range(0, 5 * rules.players - 5, 5))
    singles = others[-1 - rules.dealt_to_crib :]
    env.reset(options={"dealer": rules.players - 1, "deals": [(*deal, *singles)]})
    seen, layout = 4 * env.last()[0]["observation"], observation_layout(rules, features=True)
    fours = np.array(list(itertools.combinations(others, 4)), np.int8)
    draws = np.vstack([np.roll(fours, starter, axis=1) for starter in range(4)])
    for card in five:
        hands = score_hands([[each for each in five if each != card]] * 47, others)
        cribs = score_hands(np.insert(draws[:, 1:], 0, card, axis=1), draws[:, 0], True)
        assert seen[layout["mean_hand"]][card] == pytest.approx(hands.mean())
        assert -seen[layout["mean_crib"]][card] == pytest.approx(cribs.mean())


def test_a_partners_crib_counts_as_ones_own():
    batch = BatchEnv(1, players=4, features=True)
    crib = observation_layout(batch.options.rules, features=True)["mean_crib"]
    steps = [batch.reset(seed=0), *(batch.step(batch.sample_actions()) for _ in range(3))]
    assert [np.sign(step.observation[0, crib].sum()) for step in steps] == [-1, 1, -1, 1]


@pytest.mark.parametrize("rules", GAMES[:3], ids=str)
def test_the_last_deal_is_what_was_shown(rules):
    env, layout = (
        crib_env.env(rules=rules, last_deal=True),
        observation_layout(rules, last_deal=True),
    )
    for seed in range(2):  # so that the second game begins with the first's end remembered
        env.reset(seed=seed)
        for action in [*random_game(seed, rules=rules).history, None]:
            events = env.game.events
            deals = [at for at, event in enumerate(events) if event.kind == "deal"]
            seat = len(events) % rules.players
            seen = env.observe(f"player_{seat}")["observation"]
            env.step(action)
            if len(deals) == 1:
                assert not seen[layout["last_played"].start :].any()
                continue
            last = {(kind, who): cards for kind, who, cards, *_ in events[deals[-2] : deals[-1]]}
            plays = [each for each in events[deals[-2] : deals[-1]] if each.kind == "play"]
            dealer, seats = events[deals[-2]].seat, np.roll(range(rules.players), -seat)
            hands = cards_at(seen, layout["last_hands"], rules.players)
            assert hands == [last["hand", each] for each in seats]
            assert cards_at(seen, layout["last_crib"]) == [last["crib", dealer]]
            assert cards_at(seen, layout["last_discards"]) == [last["discard", seat]]
            assert (card_at(seen[layout["last_starter"]]),) == last["starter", dealer]
            laid = seen[layout["last_played"]].reshape(len(plays), -1)[::-1]
            assert [(card_at(flags), flags[17]) for flags in laid] == [
                (play.cards[0], play.seat == seat) for play in plays
            ]


@pytest.mark.parametrize("rules", GAMES[:3], ids=str)
def test_the_state_holds_every_card(rules):
    batch, layout, game = (
        BatchEnv(1, rules=rules),
        state_layout(rules),
        random_game(2, 7, rules=rules),
    )
    batch.reset(seed=2)
    assert (
        card_at(batch.state()[0, layout["starter"]]),
        batch.state()[0, layout["turned_up"]],
    ) == (
        game.starter,
        0,
    )
    for action in game.history:
        batch.step([action])
    state, from_mover = batch.state()[0], batch.state(from_mover=True)[0]
    assert batch.state_space.contains(state)
    assert cards_at(state, layout["hands"], rules.players) == list(game.hands)
    assert tuple(sorted(np.flatnonzero(state[layout["discards"]]) % 52)) == game.crib
    assert [state[layout[name]].argmax() for name in ("dealer", "turn", "count")] == [
        game.dealer,
        game.turn,
        game.count,
    ]
    hands = game.hands[game.turn :] + game.hands[: game.turn]
    assert cards_at(from_mover, layout["hands"], rules.players) == list(hands)


def test_no_agent_is_given_the_state():
    """With other cards for the learner, the opponents and the partner are given the same."""
    given, states = [], []

    def spy(observation):
        given[-1].append(observation)
        return first_legal(observation)

    class ViewSpy(crib_env.Agent):
        def choose(self, views, rng):
            given[-1].append(views.tobytes())
            return [crib_env.View(view, self.rules).legal_actions()[0] for view in views]

    env = SingleSeatEnv(spy, partner=ViewSpy(), players=4, features=True, last_deal=True)
    others = range(5), range(5, 10), range(10, 15)
    for seed, own in enumerate([range(20, 25), range(30, 35)]):
        given.append([])
        env.reset(seed=seed, options={"dealer": 0, "deals": [(own, *others, 50 + seed)]})
        states.append(env.state())
    assert len(given[0]) == 3
    np.testing.assert_equal(*given)
    assert (states[0] != states[1]).any()
