import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
