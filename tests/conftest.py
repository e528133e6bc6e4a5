import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.harness import publish, use_source, write

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts background jobs with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("integration") and os.environ.get("ATOMIC_TEST_INTEGRATION") != "1":
        pytest.skip("set ATOMIC_TEST_INTEGRATION=1 to install packages and start real servers")


def setting(name, meaning):
    if not os.environ.get(name):
        pytest.skip(f"set {name} to {meaning}")
    return os.environ[name]


@pytest.fixture(scope="session")
def sample_data():
    return Path(setting("ATOMIC_TEST_DATA", "the folder of third-party sample files"))


@pytest.fixture(scope="session")
def python312():
    return setting("ATOMIC_TEST_PYTHON312", "a Python 3.12 interpreter")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reaches the developer's own settings or environment."""
    monkeypatch.setenv("ATOMIC_HOME", str(tmp_path_factory.mktemp("atomic-home")))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    """An empty folder."""
    return write(tmp_path / "project", {})


@pytest.fixture
def forge(tmp_path, project):
    """A folder forge with `greeter` 1.0.0, which the project knows as `team`."""
    publish(tmp_path / "forge")
    use_source(project, tmp_path / "forge")
    return tmp_path / "forge"
