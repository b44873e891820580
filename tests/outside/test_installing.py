"""The package as a user gets it: in a clean environment, away from this checkout."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from playing import ROOT, run

pytestmark = pytest.mark.heavy
PLAY = "import crib_agents, sys; print(crib_agents.match('champion', 'random', 200).win_rate)"


@pytest.fixture(autouse=True)
def _away_from_this_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def install(*requirements):
    run(".env/bin/pip", "install", "-q", "-c", ROOT / "constraints.txt", *requirements)


def wheel_of(source, folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, source)
    return next(Path(folder).resolve().glob("*.whl"))


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_beside_the_users_own_packages(origin):
    for name in "agents", "training":
        Path(name).mkdir()
        Path(name, "__init__.py").write_text("raise SystemExit('the wrong package')")
    run(sys.executable, "-m", "venv", ".env")
    address = (
        wheel_of(ROOT, "dist").as_uri() if origin == "wheel" else f"git+file://localhost{ROOT}"
    )
    install(f"crib-env @ {address}")
    assert "torch" not in run(".env/bin/pip", "freeze")
    assert float(run(".env/bin/python", "-c", PLAY)) > 0.95
    assert "crib-env[train]" in run("sh", "-c", "! .env/bin/crib train ppo 2>&1")

    install(f"crib-env[train] @ {address}")
    run(".env/bin/crib", "train", "selfplay", "--steps", 20_000, "--out", "mine", "--games", 0)
    assert json.loads(run(".env/bin/crib", "eval", "mine", "greedy", "--json"))["win_rate"] > 0.5


def test_the_cuda_extra_compiles_the_kernels_of_self_play():
    run(sys.executable, "-m", "venv", ".env")
    install(f"crib-env[cuda] @ {wheel_of(ROOT, 'dist').as_uri()}")
    compiled = run(".env/bin/python", ROOT / "tests/outside/compile_for_gpu.py").split()
    assert {"start_all", "_act", "_note_gains"} < set(compiled)


def test_an_upgrade_over_a_warm_cache_and_then_no_cache_at_all(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    run(sys.executable, "-m", "venv", ".env")
    install(wheel_of(ROOT, "old"))
    heels = "import crib_env as c; g = c.Game(0, 1, deals=[(range(6), range(6, 12), 'JS')]); "
    heels += "g.step(52); g.step(52); print(g.scores[1])"
    assert run(".env/bin/python", "-c", heels) == "2\n"

    shutil.copytree(
        ROOT, "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "runs", "site")
    )
    scoring = Path("source/crib_env/engine/scoring.py")
    scoring.write_text(scoring.read_text() + "HEELS_POINTS = 3\n")
    install("--force-reinstall", "--no-deps", wheel_of("source", "new"))
    assert run(".env/bin/python", "-c", heels) == "3\n"

    # A file where each cache folder should be is unwritable even for root.
    for cache in list(Path(".env").glob("lib/*/site-packages/crib_*/**/__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    assert float(run(".env/bin/python", "-c", PLAY, **nowhere)) > 0.95
