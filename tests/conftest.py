import os
import sys

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"  # or a child forked after a window ignores SIGTERM
os.environ["OMP_NUM_THREADS"] = "1"  # the test processes already fill the cores
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, keeps Ray on loopback


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    """Code imported from it is forgotten, so that tests can reuse a name in any order."""
    monkeypatch.chdir(tmp_path)
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def crib():
    """Runs the command in this process, and checks how it ended."""
    from typer.testing import CliRunner

    from crib_cli.main import app

    def run(*arguments, status=0, typed=None):
        result = CliRunner().invoke(app, [*map(str, arguments)], typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def pytest_configure(config):
    from hypothesis import HealthCheck, settings

    quiet = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    settings.register_profile(
        "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=quiet
    )
    settings.load_profile("seeded")
