"""The daemon's settings. Flags beat the environment, which beats the file."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import aiofiles
import msgspec
from msgspec import Meta, Struct

from loaderd.scene.diagnostics import did_you_mean, quoted

Seconds = Annotated[float, Meta(ge=0.05, le=86_400)]
PathText = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]


class Config(Struct, frozen=True, kw_only=True):
    """config/loaderd.toml explains each setting."""

    roots: tuple[PathText, ...] = ()
    socket: PathText | None = None
    socket_mode: Annotated[str, Meta(pattern=r"^0?[0-7]{3}$")] = "0600"
    socket_group: str | None = None
    cache_dir: PathText | None = None
    workers: Annotated[int, Meta(ge=1, le=256)] | None = None
    watch: Literal["events", "poll", "off"] = "events"
    poll_interval: Seconds = 2.0
    rescan_interval: Seconds = 60.0
    preload: tuple[PathText, ...] = ()
    memory_cap_mib: Annotated[int, Meta(ge=0)] = 2048
    max_clients: Annotated[int, Meta(ge=1, le=100_000)] = 512
    client_timeout: Seconds = 60.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "console", "json"] = "auto"


TYPES = {field.name: field.type for field in msgspec.structs.fields(Config)}
LISTS = ("roots", "preload")
PATHS = ("socket", "cache_dir")


class ConfigError(Exception):
    """The text names the setting and where it stands."""


async def read_config(file: Path | None, flags: Mapping[str, object]) -> Config:
    """A flag that is None was not given."""
    given = {key: value for key, value in flags.items() if value is not None}
    settings = {**await _from_file(file), **_from_environment(), **_anchored(given, Path.cwd())}
    if not settings.get("roots"):
        raise ConfigError("no folder to serve: name one, or set `roots` in the config file")
    return Config(**settings)


async def _from_file(file: Path | None) -> dict[str, Any]:
    if file is None:
        return {}
    try:
        async with aiofiles.open(file, encoding="utf-8-sig") as opened:
            text = await opened.read()
        table = tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8, which TOML must be") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file}: {error}") from None
    settings = {key: _checked(key, value, f"{file}:{_line_of(key, text)}") for key, value in table.items()}
    return _anchored(settings, file.absolute().parent)


def _from_environment() -> dict[str, Any]:
    settings = {}
    for key in TYPES:
        if text := os.environ.get(name := f"LOADERD_{key.upper()}"):
            settings[key] = _checked(
                key, text.split(os.pathsep) if key in LISTS else text, name, strict=False
            )
    return _anchored(settings, Path.cwd())


def _checked(key: str, value: object, where: str, strict: bool = True) -> object:
    if key not in TYPES:
        raise ConfigError(f"{where}: there is no setting {quoted(key)}{did_you_mean(key, TYPES)}")
    try:
        return msgspec.convert(value, TYPES[key], strict=strict)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{where}: {key} cannot be {quoted(str(value))}: {error}") from None


def _line_of(key: str, text: str) -> int:
    start = re.compile(rf"""\s*\[*\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
    return next((number for number, line in enumerate(text.split("\n"), 1) if start.match(line)), 1)


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make paths absolute. Those to preload stay as they are, as they may be relative to a root."""

    def anchor(path: str) -> str:
        return str(folder / os.path.expanduser(path))

    paths = {key: anchor(settings[key]) for key in PATHS if key in settings}
    roots = {"roots": tuple(map(anchor, settings["roots"]))} if "roots" in settings else {}
    return {**settings, **paths, **roots}
