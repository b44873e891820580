import sys

import numpy as np
import pytest

from crib_agents import match
from crib_agents.scripted.expert import Expert
from crib_agents.scripted.expert_tables import TABLES
from crib_agents.storage import read_arrays
from crib_training.expert_tables import fit_tables
from playing import run


def test_fitted_tables_come_near_the_published_figures_and_play_well(tmp_path):
    tables = np.zeros(1, TABLES)
    for name, array in read_arrays(
        fit_tables("standard", 16_000, tmp_path), "table"
    ).arrays.items():
        tables[name] = array
    assert tables["board"][0, 121, 121] == pytest.approx(0.56, abs=0.015)
    assert tables["usual_crib"][0] == pytest.approx(4.7, abs=0.2)
    assert match(Expert(tables=tables), "greedy", 2000).win_rate > 0.58


@pytest.mark.heavy
def test_the_command_needs_no_torch():
    without_torch = "import sys; sys.modules['torch'] = None; import crib_cli.main as m; m.main()"
    printed = run(sys.executable, "-c", without_torch, "expert-tables", "tables", "--deals", 1)
    assert "expert-beginner.safetensors" in printed
