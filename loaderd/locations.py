"""Where the config file and the socket are, when no flag says."""

import os
from pathlib import Path

from loaderd.system.folders import config_folders

STORED_SCENES_MIB = 2048


def config_path() -> Path | None:
    if named := os.environ.get("LOADERD_CONFIG"):
        return Path(named)
    files = (folder / "loaderd.toml" for folder in config_folders())
    return next(filter(os.path.isfile, files), None)


def configured_path(key: str) -> Path | None:
    """Return a path from the environment or the config file. Only the daemon reports that file's faults."""
    if named := os.environ.get(f"LOADERD_{key.upper()}"):
        return Path(named)
    config, value = config_path(), _in_config(key)
    return config.parent / os.path.expanduser(value) if config and isinstance(value, str) else None


def stored_scenes_cap() -> int:
    """Return the setting `stored_scenes_mib` in bytes, for a command that stores without a daemon."""
    value = str(os.environ.get("LOADERD_STORED_SCENES_MIB") or _in_config("stored_scenes_mib"))
    return (int(value) if value.isdecimal() else STORED_SCENES_MIB) << 20


def _in_config(key: str) -> object:
    if (config := config_path()) is None:
        return None
    import tomllib

    try:
        return tomllib.loads(config.read_text("utf-8-sig")).get(key)
    except (OSError, ValueError):
        return None


def runtime_socket() -> Path:
    from loaderd.system.sockets import usual_address

    return Path(folder, "loaderd.sock") if (folder := os.environ.get("XDG_RUNTIME_DIR")) else usual_address()


def default_socket() -> Path:
    return configured_path("socket") or runtime_socket()
