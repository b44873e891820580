import pytest

from crib_agents import load, match
from crib_agents.scripted.expert import Expert
from crib_env import BatchEnv, CribError, Rules


def test_it_beats_greedy_as_often_as_it_should():
    assert match("expert", "greedy", 4000).win_rate == pytest.approx(0.618, abs=0.02)


@pytest.mark.parametrize("rules", [Rules("pegging-4"), Rules(players=3), Rules(players=4)], ids=str)
def test_it_refuses_the_games_that_it_has_no_tables_for(rules):
    seen = BatchEnv(1, rules=rules).reset(0).observation
    for call in lambda: load("expert", rules), lambda: Expert(rules).act(seen):
        with pytest.raises(CribError, match="the full game between two"):
            call()
