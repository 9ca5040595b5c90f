import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# `make test` leaves these to `make test-slow`.
SLOW = (
    "tests/c_client/",
    "tests/daemon/test_random_edits.py",
    "tests/daemon/test_stress.py",
    "tests/daemon/test_unfinished_writes.py",
    "tests/daemon/test_watching.py",
    "tests/fuzz/",
    "tests/operations/",
    "tests/play/test_command.py",
    "tests/test_benchmarks.py",
    "tests/test_docs.py::test_the_commands_of_a_page_run",
    "tests/test_tutorial.py",
    "tests/truck/test_random_edits.py",
    "tests/viewer/",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    """Keep every test away from the user's own daemon, config and cache."""
    home = tmp_path_factory.mktemp("home")
    (home / "empty.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("LOADERD_", "NOTIFY_SOCKET"))]:
            patch.delenv(name)
        patch.setenv("LOADERD_CONFIG", str(home / "empty.toml"))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("XDG_RUNTIME_DIR", str(home))
        yield
