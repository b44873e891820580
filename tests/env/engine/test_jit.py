import sys
from pathlib import Path

import pytest

from playing import ROOT, run


def test_a_changed_callee_in_another_file_is_compiled_again():
    header = "from crib_env.engine.jit import kernel\n"
    Path("crib_caller.py").write_text(
        header + "from crib_callee import two\n@kernel\ndef f(): return two()"
    )
    for value in "2", "22":
        Path("crib_callee.py").write_text(f"{header}@kernel\ndef two(): return {value}")
        assert (
            run(sys.executable, "-c", "import crib_caller; print(crib_caller.f())").strip() == value
        )


@pytest.mark.heavy
def test_the_engine_and_agents_stay_within_bounds():
    tests = [
        ROOT / "tests" / name for name in ("env", "agents/test_players.py", "training/selfplay")
    ]
    assert " passed" in run(sys.executable, "-m", "pytest", "-q", *tests, NUMBA_BOUNDSCHECK="1")


@pytest.mark.heavy
def test_ten_million_steps_stay_within_bounds():
    assert (
        run(sys.executable, ROOT / "tests/outside/soak.py", NUMBA_BOUNDSCHECK="1").count("sound")
        == 3
    )
