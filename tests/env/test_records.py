import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crib_env
from crib_env import BadFile, read_records, read_transitions, record_line
from playing import DATA, GAMES, after, random_game

FILE = Path("games.jsonl")
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["5H", "2C 2D"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "target"]), inner)
    ),
)


def lines(count=3):
    return [record_line(random_game(seed, scores=(90, 100))) for seed in range(count)]


@pytest.mark.parametrize("options", [{}, {"reward": "margin", "features": True}], ids=str)
def test_arrays_are_those_that_the_environment_gave(options):
    games = [random_game(seed, rules="beginner") for seed in range(10)]
    FILE.write_text("".join(map(record_line, games)))
    for seed, read in enumerate(read_transitions(FILE, games=1, **options)):
        env, given, last = crib_env.env(rules="beginner", **options), [], {0: [], 1: []}
        env.reset(seed=seed)
        for action in [*games[seed].history, None, None]:
            (seen, reward, *_), seat = env.last(), int(env.agent_selection[-1])
            last[seat].append(reward)
            env.step(action)
            if action is not None:
                given.append(
                    (
                        *seen.values(),
                        action,
                        seat,
                        list(env.rewards.values()),
                        env.terminations["player_0"],
                    )
                )
        fields = (
            read.observation,
            read.action_mask,
            read.action,
            read.seat,
            read.rewards,
            read.terminated,
        )
        np.testing.assert_equal(fields, [np.array(column) for column in zip(*given, strict=True)])
        assert [read.reward[read.seat == seat].tolist() for seat in (0, 1)] == [
            last[0][1:],
            last[1][1:],
        ]


def test_a_record_needs_no_seed():
    game = random_game(8)
    FILE.write_text(
        json.dumps(
            {key: each for key, each in json.loads(record_line(game)).items() if key != "seed"}
        )
    )
    assert crib_env.read_record(FILE).game.events == game.events


def test_unfinished_and_forfeited_games_come_back():
    begun, given_up = random_game(1, 25), after("2C 2D", "AH KS")
    given_up.forfeit()
    FILE.write_text(record_line(begun) + record_line(given_up))
    first, second = (record.game for record in read_records(FILE))
    for _ in range(30):
        for game in begun, first:
            game.step(game.legal_actions()[0])
    assert (first.events, second.events) == (begun.events, given_up.events)
    assert next(read_transitions(FILE)).rewards[-1].tolist() == [0, 121]


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_every_game_comes_back_in_the_oldest_version_that_holds_it(rules):
    games = [random_game(1, rules=rules), random_game(2, 3, rules=rules)]
    FILE.write_text("".join(map(record_line, games)))
    assert [record.game.events for record in read_records(FILE)] == [each.events for each in games]
    assert json.loads(record_line(games[0]))["version"] == (1 if rules == GAMES[0] else 2)
    options = {"features": True, "last_deal": not rules.pegging_only, "reward": "margin"}
    read, batch = (
        next(read_transitions(FILE, 1, **options)),
        crib_env.BatchEnv(1, rules=rules, **options),
    )
    steps = [batch.reset(seed=1), *(batch.step([action]) for action in games[0].history)]
    np.testing.assert_equal(read.observation, [step.observation[0] for step in steps[:-1]])
    np.testing.assert_equal(read.rewards, [step.rewards[0] for step in steps[1:]])


def test_a_record_with_no_seed_shows_no_deal_that_it_lacks():
    record = json.loads(record_line(random_game(8, 10)))
    del record["seed"], record["deals"][1]
    FILE.write_text(json.dumps(record))
    game = crib_env.read_record(FILE).game
    assert (game.events[-1].kind, game.hands, game.turn, game.winner) == (
        "crib",
        ((), ()),
        None,
        None,
    )
    assert json.loads(record_line(game)) == record
    game.deal_on()
    assert (game.events[-1].kind, len(game.legal_actions())) == ("deal", 15)


def test_a_record_tells_who_the_person_was_and_what_was_taken_back():
    game = after("2C 2D", "AH KS", "KC")
    game.undo()
    FILE.write_text(record_line(game, ["greedy", "you"], person=1) + record_line(after()))
    first, second = read_records(FILE)
    assert (first.person, first.game.undone) == (1, ((3, (crib_env.parse_card("KC"),)),))
    assert (second.person, second.game.undone) == (None, ())
    with pytest.raises(crib_env.CribError, match="2 seats"):
        record_line(game, ["one"])


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff"])
def test_an_empty_file_is_refused(content):
    FILE.write_text(content, "utf-8")
    with pytest.raises(BadFile, match="holds no game"):
        list(read_records(FILE))


@pytest.mark.parametrize("ending", ["\n", ""])
def test_a_whole_last_line_with_a_typo_is_not_taken_for_a_cut(ending):
    first, last = lines(2)
    for place in (at for at, each in enumerate(last[:-2]) if each in '{}[]",:'):
        FILE.write_text(first + last[:place] + last[place + 1 : -1] + ending)
        with pytest.raises(BadFile, match="line 2"):
            list(read_records(FILE))


def test_version_1_still_opens():
    record = crib_env.read_record(DATA / "record-v1.jsonl")
    assert (record.players, record.game.scores) == (("you", "greedy"), (6, 7))


def test_a_file_saved_on_windows_reads_the_same():
    FILE.write_bytes(("\n".join(lines()) + "\n").replace("\n", "\r\n").encode("utf-8-sig"))
    assert [record_line(record.game) for record in read_records(FILE)] == lines()


def test_a_last_line_cut_off_anywhere_gives_the_whole_games():
    whole, last = "".join(lines(2)), record_line(random_game(0, 12), ["Zoë", "b"], person=0)
    for kept in range(1, len(last) - 1):
        FILE.write_text(whole + last[:kept])
        with pytest.warns(UserWarning, match="line 3 is cut off. The 2 games"):
            assert len(list(read_records(FILE))) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"moves": ["2C 2D", "AH KS", "QD"]},
            r"line 2: move 3 \(QD\) is illegal: QD is not in the hand",
        ),
        ({"moves": ["2C"]}, "line 2: move 1"),
        ({"deals": []}, "line 2"),
        ({"version": 3}, "Upgrade"),
        ({"rules": {"name": "standard", "targt": 61}}, "Did you mean 'target'"),
        ({"players": "ab"}, "list of names"),
        ({"moves": {"2C 2D": 1}}, "list of texts"),
        ({"seed": 1.5}, "seed must be"),
        ({"scores": [121, 0]}, "a score must be"),
    ],
)
def test_a_bad_line_is_named(change, cause):
    FILE.write_text(lines()[0] + json.dumps(json.loads(record_line(after("2C 2D"))) | change))
    with pytest.raises(BadFile, match=cause):
        list(read_records(FILE))


@given(
    st.sampled_from(["version", "rules", "players", "dealer", "scores", "seed", "deals", "moves"]),
    JSON,
    st.binary(),
)
def test_any_damage_gives_a_game_or_our_error(key, value, noise):
    for content in json.dumps(json.loads(lines(1)[0]) | {key: value}).encode(), noise:
        FILE.write_bytes(content)
        with contextlib.suppress(BadFile):
            assert all(max(record.game.scores) <= 255 for record in read_records(FILE))


def test_two_games_on_the_last_line_are_not_taken_for_a_cut():
    FILE.write_text(lines()[0] + lines()[1].strip() + lines()[2])
    with pytest.raises(BadFile, match="line 2"):
        list(read_records(FILE))


def test_an_endless_line_is_refused():
    FILE.write_text("{" + " " * 2**21)
    with pytest.raises(BadFile, match="limit"):
        list(read_records(FILE))
