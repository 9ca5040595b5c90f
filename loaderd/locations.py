"""Where the config file and the socket are, when no flag says."""

import os
from pathlib import Path

SYSTEM_CONFIG = Path("/etc/loaderd/loaderd.toml")


def config_path() -> Path | None:
    if named := os.environ.get("LOADERD_CONFIG"):
        return Path(named)
    user = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "loaderd/loaderd.toml")
    return next((path for path in (user, SYSTEM_CONFIG) if os.path.isfile(path)), None)


def configured_path(key: str) -> Path | None:
    """Return a path from the environment or the config file. Only the daemon reports that file's faults."""
    if named := os.environ.get(f"LOADERD_{key.upper()}"):
        return Path(named)
    if (config := config_path()) is None:
        return None
    import tomllib

    try:
        value = tomllib.loads(config.read_text("utf-8-sig")).get(key)
    except (OSError, ValueError):
        return None
    return config.parent / os.path.expanduser(value) if isinstance(value, str) else None


def runtime_socket() -> Path:
    return Path(os.environ.get("XDG_RUNTIME_DIR") or f"/tmp/loaderd-{os.getuid()}", "loaderd.sock")


def default_socket() -> Path:
    return configured_path("socket") or runtime_socket()
