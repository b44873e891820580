"""The champion's blueprint, beside what comes of its own deals."""

import numpy as np
import pytest

from crib_agents import load, match
from crib_agents.built_in import WEIGHTS
from crib_agents.neural.inputs.champion.pegging import CARD, POSITION
from crib_agents.neural.value_agent import ValueAgent
from crib_agents.neural.value_network import DESCRIBE
from crib_agents.storage import read_arrays, write_arrays
from crib_env import BadFile, Rules
from crib_env.engine.arrays import act_all, copied, new_games, take, waiting_for
from crib_env.engine.hidden import views_of
from crib_training.selfplay.blueprint import solve_blueprint


def deals_played(champion, count=20_000):
    """The first deals of some games: before each move, and at the end of the pegging."""
    games, rng = new_games(np.arange(count), np.zeros(count, int), 121), np.random.default_rng(0)
    turns = []
    while len(rows := waiting_for(games)):
        turns.append(copied(games))
        act_all(games, rows, champion.choose(views_of(games, rows), rng), champion.books)
    return turns, games


@pytest.fixture(scope="module", params=["standard", "beginner"])
def played(request):
    champion = load("champion", request.param)
    return champion, *deals_played(champion)


@pytest.mark.parametrize("laid", range(5))
def test_its_numbers_come_true(played, laid):
    champion, turns, end = played
    before, rows = turns[2 + laid], np.arange(len(end))
    choices = DESCRIBE["pegging"](views_of(before, rows), champion.networks.odds)
    option = (choices.actions // 4 == end["played"][:, laid, None] // 4).argmax(axis=1)
    card, solved = choices.options.view(CARD)[rows, option, 0], choices.position.view(POSITION)
    pegged, mover = before["need"] - end["need"], before["turn"]
    mine, theirs = pegged[rows, mover] - 2 * card["points"], pegged[rows, 1 - mover]
    known = solved["solved"][:, 0] == 1
    assert (known == (np.bitwise_count(before["hand"][rows, mover]) > 1)).all()
    checks = [(card["blueprint"], mine - theirs), (card["total"] + 4, mine + theirs)]
    for said, came in checks[: 1 if laid == 4 else 2]:
        assert came[known].mean() == pytest.approx(said[known].mean(), abs=0.25)
        assert np.polyfit(said[known], came[known], 1)[0] == pytest.approx(1, abs=0.12)


def test_it_reads_the_last_card_better_than_without_it(played):
    champion, turns, _ = played
    games = turns[7]
    theirs = games["hand"][np.arange(len(games)), 1 - games["turn"]]
    games, theirs = take(games, rows := (np.bitwise_count(theirs) == 1).nonzero()[0]), theirs[rows]
    ranks, views = np.log2(theirs).astype(int) // 4, views_of(games, np.arange(len(games)))
    learned = {name: array for name, array in champion.weights.items() if "blueprint" not in name}
    surprises = []
    for agent in champion, ValueAgent(learned, champion.rules):
        belief = DESCRIBE["pegging"](views, agent.networks.odds).position.view(POSITION)["belief"]
        surprises.append(-np.log(belief[np.arange(len(ranks)), 0, ranks]).mean())
    assert surprises[0] < surprises[1] - 0.1


def saved_with(tmp_path, **arrays):
    header, weights = read_arrays(WEIGHTS / "champion.safetensors", "agent")
    changed = {f"blueprint.{name}": array for name, array in arrays.items()}
    write_arrays(path := tmp_path / "odd.safetensors", "agent", header, weights | changed)
    return path


def test_a_blueprint_of_another_shape_is_refused(tmp_path):
    with pytest.raises(BadFile, match="blueprint"):
        load(saved_with(tmp_path, margins=np.zeros(10, np.int8)))


@pytest.mark.parametrize("first", [-(2**31), 2**31 - 1])
def test_a_file_cannot_lead_it_outside_its_tables(tmp_path, first):
    places = len(load("champion").weights["blueprint.key"])
    wild = {"first": np.full(places, first, np.int32), "floor": np.full(places, 255, np.uint8)}
    assert match(saved_with(tmp_path, **wild), "random", 40).games == 40


@pytest.mark.heavy
@pytest.mark.parametrize("rule_set", ["standard", "beginner"])
def test_the_shipped_blueprint_is_the_one_that_solving_gives(rule_set):
    shipped = load("champion", Rules(rule_set)).weights
    for name, array in solve_blueprint(rule_set, 2).items():
        assert np.isclose(array, shipped[name], rtol=0, atol=0.01).mean() > 0.999
