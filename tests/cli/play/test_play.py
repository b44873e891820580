import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import crib_env
from crib_agents import load
from crib_cli.play.session import Sitting
from crib_env import action_cards, card_names
from crib_env.render.words import CARD_LABEL, cards_label
from playing import DEAL, after

SAVED = Path("crib-games/game-1.jsonl")


def planned(seed, **rules):
    """A whole game against greedy, and the moves to type for it."""
    game, moves = crib_env.Game(seed, **rules), []
    greedy = load("greedy", game.rules)
    while game.turn is not None:
        action = greedy.act(game.view(game.turn)) if game.turn else game.legal_actions()[0]
        if game.turn == 0:
            moves.append(card_names(action_cards(game.hands[0], action)))
        game.step(action)
    return game, moves


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_whole_game_shows_no_card_before_its_time(crib, players):
    game, moves = planned(1, players=players)
    output = crib(
        "play", "greedy", "--seed", 1, "--players", players, typed="\n".join(moves)
    ).stdout
    assert "standard rules, first to 121" in output.splitlines()[0]
    assert " to ".join(map(str, sorted(game.scores, reverse=True))) in output
    assert crib_env.read_record(SAVED).game.events == game.events
    deals = re.split(r"\w+ deals?\.", output.split("card deals.")[1])[1:]
    dealt = [event.cards[game.rules.dealt :] for event in game.events if event.kind == "deal"]
    for told, theirs in zip(deals, dealt, strict=True):
        for card in theirs:
            first = next((line for line in told.splitlines() if cards_label([card]) in line), None)
            assert first is None or re.search(" lays |crib, ", first)


def test_slips_are_explained_and_change_nothing(crib):
    game, moves = planned(2)
    first, second = moves[0].split()
    absent = card_names([next(card for card in range(52) if card not in game.rewound().hands[0])])
    slips = [
        "xyz",
        "1h",
        absent,
        "",
        "hint",
        "go",
        first.lower(),
        first,
        second,
        "\x1b[2J",
        moves[1],
        "quit",
    ]
    output = crib("play", "greedy", "--seed", 2, typed="\n".join(slips)).stdout
    for said in "not a card", "ace or a ten", "not in your hand", "to win", "twice", "Saved":
        assert said in output
    assert "\x1b" not in output
    history = crib_env.read_record(SAVED).game.history
    assert history == game.history[: len(history)]
    assert len(history) >= 3


def test_the_end_of_input_saves_and_the_game_resumes(crib):
    game, moves = planned(3)
    assert "Saved" in crib("play", "greedy", "--seed", 3, typed="\n".join(moves[:12])).stdout
    crib("play", "--resume", typed="\n".join(moves[12:]))
    assert crib_env.read_record(SAVED).game.events == game.events
    assert "is over" in crib("play", "--resume", status=1).stderr
    assert "exists" in crib("play", "--record", SAVED, status=1).stderr


@pytest.mark.parametrize("option", ["--target 121", "--rules standard", "--seed 4", "--players 3"])
def test_a_resumed_game_goes_on_as_it_began(crib, option):
    began = "--target", 61, "--rules", "beginner", "--seed", 3
    crib("play", "greedy", *began)
    assert "began with" in crib("play", "--resume", *option.split(), status=1).stderr
    assert "Saved" in crib("play", "--resume", *began).stdout


def test_a_file_is_open_in_one_game_at_a_time(crib):
    _, moves = planned(3)
    command = sys.executable, "-u", "-m", "crib_cli", "play", "greedy", "--seed", "3"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as idle:
        idle.stdout.readline()
        Path("link.jsonl").symlink_to(SAVED)
        for path in SAVED, "link.jsonl":
            refusal = crib("play", "--resume", "--record", path, typed=moves[0], status=1).stderr
            assert "another `crib play`" in refusal
        idle.communicate()
    crib("play", "--resume", "--record", "link.jsonl", typed=moves[0])
    assert len(crib_env.read_record(SAVED).game.history) >= 2


def test_a_saved_game_cannot_choose_code_to_run(crib):
    Path("game.jsonl").write_text(
        crib_env.record_line(crib_env.Game(0), ["you", "exec:touch sprung"])
    )
    assert "Name the agent" in crib("play", "--resume", "--record", "game.jsonl", status=1).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--partner greedy", "only with --players 4"),
        ("--players 3 --partner greedy", "only with --players 4"),
        ("--players 5", "from 2 to 4"),
        ("--rules pegging-4", "needs the full game"),
    ],
)
def test_what_cannot_be_played_is_refused_and_leaves_no_file(crib, options, cause):
    assert cause in crib("play", "greedy", *options.split(), status=1).stderr
    assert not SAVED.exists()


def test_a_partner_is_seated_across_and_kept_on_resuming(crib):
    crib("play", "greedy", "--players", 4, "--partner", "beginner")
    output = crib("play", "--resume", typed="hint").stdout
    assert crib_env.read_record(SAVED).players == ("you", "greedy", "beginner", "greedy")
    assert "Partner is beginner" in output
    assert "for two players only" in output


def test_help_and_rules_give_nothing_away(crib):
    output = crib("play", "greedy", "--rules", "beginner", typed="?\nhelp\nrules").stdout
    answers = output[output.index("crib: ") :]
    assert answers.count("Take back your last move") == 2
    assert re.search("three of a kind +3 +3", answers)
    own = cards_label(crib_env.read_record(SAVED).game.hands[0])
    assert not CARD_LABEL.search(answers.replace(f"You hold {own}.", ""))
    assert "to win" not in answers


def test_undo_is_told_by_the_record_the_replay_and_the_review(crib):
    game, moves = planned(2)
    other = card_names(game.rewound().hands[0][-2:])
    typed = ["undo", other, "undo", *moves[:5], "undo", "undo", *moves[3:]]
    assert (
        "no move to take back" in crib("play", "greedy", "--seed", 2, typed="\n".join(typed)).stdout
    )
    saved = crib_env.read_record(SAVED).game
    own = [move for move, (at, _) in enumerate(game.replay(), 1) if at.turn == 0]
    assert saved.events == game.events
    assert json.loads(crib("review", "--json").stdout)["undone"] == [own[0], own[4], own[3]]
    assert f"taken back at moves {own[0]}, {own[3]} and {own[4]}" in crib("review").stdout
    assert f"taken back here.)\n{own[3]:3}. You lay" in crib("replay").stdout


def test_an_agent_with_memory_forgets_what_is_taken_back():
    class Counting:
        def initial_state(self, games):
            return np.zeros(games, np.int64)

        def act(self, observation, state):
            legal = observation["action_mask"].nonzero()[0]
            return legal[state % len(legal)], state + 1

    def play(sitting, moves):
        while list(sitting.unfold()) is not None and len(sitting.game.history) < moves:
            sitting.game.step(sitting.game.legal_actions()[0])
        return sitting

    def seated(game):
        return Sitting(game, [load(Counting())], Path("game.jsonl"))

    straight, undone = play(seated(crib_env.Game(5)), 40), play(seated(crib_env.Game(5)), 15)
    resumed = seated(undone.game.copy())
    undone.undo()
    assert play(undone, 40).game.history == play(resumed, 40).game.history == straight.game.history


def test_counting_practice_corrects_and_pegs_the_true_count(crib):
    game, moves = planned(3)
    events = [event for event in game.events if event.seat == 0]
    typed, said, slips = [], [], itertools.cycle([0, 2, -1])
    for event in events[: [event.kind for event in events].index("crib") + 12]:
        if event.kind in ("discard", "play"):
            typed.append(moves.pop(0))
        elif event.kind in ("hand", "crib"):
            claimed = max(event.points + next(slips), 0)
            typed += ["lots", str(claimed)]
            said.append({0: "Right!", 2: "2 too many", -1: "you missed 1"}[claimed - event.points])
    output = crib("play", "greedy", "--seed", 3, "--count", typed="\n".join(typed)).stdout
    assert re.findall("Right!|2 too many|you missed 1", output) == said
    assert len(set(said)) == 3
    assert f"You counted {said.count('Right!')} of {len(said)} right" in output
    assert re.search(r"Count your hand: [^\n:]*\nHow many points\?", output)
    events = crib_env.read_record(SAVED).game.events
    assert events == game.events[: len(events)]


def test_in_pegging_a_bare_rank_is_enough_for_one_of_a_pair(crib):
    game = after("2C 2D", "AH KS", deal=("5H 5S JH 3S 2C 2D", *DEAL[1:]))
    Path("game.jsonl").write_text(crib_env.record_line(game, ["you", "greedy"]))
    output = crib("play", "--resume", "--record", "game.jsonl", typed="5\njack of hearts").stdout
    assert re.search("You lay 5.*You lay J♥", output, re.S)
