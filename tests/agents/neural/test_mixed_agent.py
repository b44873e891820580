import pytest

from crib_agents import load, match
from crib_env import Rules


@pytest.mark.heavy
@pytest.mark.parametrize(("players", "least"), [(3, 0.38), (4, 0.59)])
def test_the_champions_of_the_larger_tables(players, least):
    rules = Rules(players=players)
    assert load("champion", rules).trained_for == rules
    assert match("champion", "greedy", 12_000, rules=rules).win_rate > least
