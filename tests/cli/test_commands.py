import html
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from crib_agents.arena import reports
from playing import run


def test_eval_prints_one_json_object_and_writes_its_files(crib):
    files = "--csv", "a.csv", "--report", "a.html", "--record", "a.jsonl"
    result = json.loads(crib("eval", "greedy", "random", "--games", 200, "--json", *files).stdout)
    assert result["ci95"][0] < result["win_rate"] <= result["ci95"][1]
    assert (result["games"], result["margin"] > 30, result["games_per_second"] > 0) == (
        200,
        True,
        True,
    )
    assert [len(Path(name).read_text().splitlines()) for name in ("a.csv", "a.jsonl")] == [2, 200]


def test_an_agent_that_prints_does_not_spoil_the_json(crib):
    Path("loud.py").write_text(
        "def f(seen):\n    print('hm')\n    return seen['action_mask'].argmax()"
    )
    assert (
        json.loads(crib("eval", "loud.py:f", "random", "--games", 2, "--json").stdout)["games"] == 2
    )


def test_tournament(crib):
    ratings = json.loads(crib("tournament", "random", "novice", "--games", 1000, "--json").stdout)[
        "ratings"
    ]
    assert [rating["name"] for rating in ratings] == ["novice", "greedy", "random"]


def test_no_file_is_overwritten_unasked_or_emptied_by_a_failure(crib, monkeypatch):
    command = "eval", "greedy", "random", "--games", 2, "--report", "old", "--csv", "new"
    Path("old").write_text("precious")
    assert "--overwrite" in crib(*command, status=1).stderr
    monkeypatch.setattr(reports, "as_html", lambda results: Path("missing").read_text())
    assert "greedy won" in crib(*command, "--overwrite", status=1).stdout
    assert (Path("old").read_text(), Path("new").read_text()[:6]) == ("precious", "a_name")
    monkeypatch.setattr(reports, "as_html", lambda results: "page")
    crib(*command, "--overwrite")
    assert Path("old").read_text() == "page"


def test_files_are_written_though_standard_output_is_closed():
    arguments = "-m crib_cli eval greedy random --games 2 --csv a.csv".split()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert Path("a.csv").read_text().startswith("a_name")


def test_suits_survive_a_pipe_with_an_old_code_page():
    arguments = "-m crib_cli score 5h 5c 5d js --starter 5s".split()
    assert "♠" in run(sys.executable, *arguments, PYTHONIOENCODING="cp1252")


def test_only_a_terminal_is_told_of_compiling():
    def score(cache, stderr):
        command = sys.executable, *"-m crib_cli score 5h 5c 5d js --starter 5s".split()
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        return subprocess.run(command, env=variables, stderr=stderr, check=True)

    assert score("empty", subprocess.PIPE).stderr == b""
    screen, terminal = pytest.importorskip("pty").openpty()
    with os.fdopen(screen, "rb", 0) as shown, os.fdopen(terminal, "wb", 0) as written:
        score("also-empty", written)
        written.write(b"end")  # or reading would wait for ever when nothing was said
        assert shown.read(1000).count(b"Compiling") == 1


def test_a_tournament_keeps_its_matches_when_an_agent_fails(crib):
    Path("bad.py").write_text("def f(seen): return 0")
    result = crib("tournament", "random", "bad.py:f", "--games", 2, "--csv", "a.csv", status=1)
    assert ("random" in result.stdout, "bad.py:f moved illegally" in result.stderr) == (True, True)
    assert len(Path("a.csv").read_text().splitlines()) == 2


def test_a_review_says_whose_opinion_it_is(crib):
    shown = crib("eval", "greedy", "random", "--games", 20, "--review", "--report", "a.html").stdout
    for text in "champion's opinion", "pegging as dealer", "within 15 of home", "% of a win":
        assert text in shown
        assert text in html.unescape(Path("a.html").read_text())


def test_train_then_resume(crib):
    output = crib("train", "selfplay", "--steps", 2000, "--games", 20, "--set", "threads=1").stdout
    assert all(name in output for name in ("random", "greedy", "expert", "runs/selfplay-1/agent"))
    assert "runs/selfplay-1" in crib("train", "selfplay", "--resume", "--games", 0).stdout
    assert (
        "lower bound" in crib("exploit", "runs/selfplay-1", "--steps", 1000, "--games", 20).stdout
    )


def test_progress_says_when_its_score_was_measured(crib):
    sizes = "--set=threads=1", "--set=envs=16", "--set=rollout=16", "--set=curve_steps=512"
    log = crib("train", "mmd", "--rules=pegging-2", "--steps=1024", "--games=0", *sizes).stderr
    after_the_score = [line.partition("exploitability ")[2][6:] for line in log.splitlines()]
    assert after_the_score == [" at 0%", "", " at 50%", ""]


@pytest.mark.heavy
def test_bench(crib):
    figures = json.loads(crib("bench", "--seconds", 0.01, "--json").stdout)
    assert figures["random_playouts"]["beside"] == "OpenSpiel"
    assert all(figure["value"] > 0 for figure in figures.values())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score 5H 5C 5D JS --starter 5H", "5H is there twice"),
        ("eval exprt greedy", "Did you mean 'expert'"),
        ("eval greedy random --target 999", "from 1 to 255"),
        ("eval greedy random --report no/folder/r.html", "cannot write"),
        ("eval greedy random --record a --csv ./a", "a file of their own"),
        ("eval greedy random --partner random", "give `only` too"),
        ("eval greedy random --rules pegging-2 --target 61", "takes no target"),
        ("eval \x1b[2Jx greedy", "\\x1b"),
        ("tournament random random", "two agents"),
        ("train sarsa", "no training method"),
        ("train ppo --config none.toml", "none.toml: No such file"),
        ("train ppo --minutes 1 --steps 5", "not both"),
        ("train ppo --resume", "no ppo run"),
        ("train selfplay --device moon", "cannot use the device"),
        ("review none.jsonl", "no file"),
        ("play --resume", "no saved game"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(crib, arguments, cause):
    result = crib(*arguments.split(), status=1)
    assert result.stderr.startswith("error: ")
    assert cause in result.stderr
    assert (result.stdout, list(Path().iterdir())) == ("", [])


def test_help_imports_nothing_heavy():
    imported = run(sys.executable, "-c", "import sys, crib_cli.main; print(*sys.modules)").split()
    assert not {"numpy", "numba", "torch", "rich"} & set(imported)


def test_ctrl_c_prints_the_result_so_far():
    arguments = "eval greedy random --games 100000000 --json --record games.jsonl".split()
    process = subprocess.Popen(
        [sys.executable, "-m", "crib_cli", *arguments], stdout=subprocess.PIPE
    )
    while not Path("games.jsonl").exists() or Path("games.jsonl").stat().st_size < 500_000:
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)  # taken as Ctrl-C is, but never inherited as ignored
    result = json.loads(process.communicate()[0])
    assert (process.returncode, result["interrupted"], result["games"] > 0) == (130, True, True)
