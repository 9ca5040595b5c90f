"""The daemon's settings. Flags beat the environment, which beats the file."""

import asyncio
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import aiofiles
import msgspec
from msgspec import Meta, Struct

from loaderd.locations import STORED_SCENES_MIB
from loaderd.scene.diagnostics import did_you_mean, quoted
from loaderd.system.serving import group_id

Seconds = Annotated[float, Meta(ge=0.05, le=86_400)]
PathText = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]


class Config(Struct, frozen=True, kw_only=True):
    """config/loaderd.toml explains each setting."""

    roots: tuple[PathText, ...] = ()
    socket: PathText | None = None
    socket_mode: Annotated[str, Meta(pattern=r"^0?[0-7]{3}\Z")] = "0600"
    socket_group: str | int | None = None
    cache_dir: PathText | None = None
    workers: Annotated[int, Meta(ge=1, le=256)] | None = None
    watch: Literal["events", "poll", "off"] = "events"
    poll_interval: Seconds = 2.0
    rescan_interval: Seconds = 60.0
    preload: tuple[PathText, ...] = ()
    ready: bool = False
    memory_cap_mib: Annotated[int, Meta(ge=0, le=1 << 30)] = 2048
    stored_scenes_mib: Annotated[int, Meta(ge=0, le=1 << 30)] = STORED_SCENES_MIB
    max_clients: Annotated[int, Meta(ge=1, le=100_000)] = 512
    client_timeout: Seconds = 60.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "console", "json"] = "auto"


TYPES = {field.name: field.type for field in msgspec.structs.fields(Config)}
LISTS = ("roots", "preload")
PATHS = ("socket", "cache_dir")
FORMS = {"socket_mode": 'expected three octal digits in quotes, such as "0660"'}


class ConfigError(Exception):
    """The text names the setting and where it stands."""


class Given(NamedTuple):
    value: Any
    where: str
    folder: Path = Path()  # what its paths are relative to


async def read_config(file: Path | None, flags: Mapping[str, object]) -> Config:
    """A flag that is None was not given."""
    from_flags = {key: Given(value, "the command line") for key, value in flags.items() if value is not None}
    given = {**await _from_file(file), **_from_environment(), **from_flags}
    return await asyncio.to_thread(_in_force, given)


async def _from_file(file: Path | None) -> dict[str, Given]:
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
    except (ValueError, RecursionError) as error:
        if not (place := re.search(r"at line (\d+)", str(error))):
            raise ConfigError(f"{file} is not TOML: {error}") from None
        line = text.split("\n")[int(place[1]) - 1]
        raise ConfigError(f"{file}:{place[1]}: {quoted(line)} is not TOML: {error}") from None
    return {
        key: _checked(key, Given(value, f"{file}:{_line_of(key, text)}", file.parent))
        for key, value in table.items()
    }


def _from_environment() -> dict[str, Given]:
    settings = {}
    for key in TYPES:
        if text := os.environ.get(name := f"LOADERD_{key.upper()}"):
            value = [item for item in text.split(os.pathsep) if item] if key in LISTS else text
            settings[key] = _checked(key, Given(value, name), strict=False)
    return settings


def _checked(key: str, given: Given, strict: bool = True) -> Given:
    if key not in TYPES:
        raise ConfigError(f"{given.where}: there is no setting {quoted(key)}{did_you_mean(key, TYPES)}")
    kind = TYPES[key]
    try:
        return given._replace(value=msgspec.convert(given.value, kind, strict=strict))
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = f"expected one of {', '.join(get_args(kind))}" if get_origin(kind) is Literal else error
        value = quoted(str(given.value))
        raise ConfigError(f"{given.where}: {key} cannot be {value}: {FORMS.get(key, cause)}") from None


def _line_of(key: str, text: str) -> int:
    start = re.compile(rf"""\s*\[*\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
    return next((number for number, line in enumerate(text.split("\n"), 1) if start.match(line)), 1)


def _in_force(given: dict[str, Given]) -> Config:
    settings = {}
    for key, (value, where, folder) in given.items():
        try:
            settings[key] = _on_this_machine(key, value, folder)
        except FileNotFoundError:
            raise ConfigError(f"{where}: {key}: the working folder no longer exists") from None
        except (LookupError, OSError) as error:
            raise ConfigError(f"{where}: {key}: {error}") from None
    if not settings.get("roots"):
        raise ConfigError("no folder to serve: name one, or set `roots` in the config file")
    return Config(**settings)


def _on_this_machine(key: str, value: Any, folder: Path) -> Any:
    """Make paths absolute, and look up what must exist. Those to preload may be relative to a root."""

    def anchor(path: str) -> str:
        return str((folder / os.path.expanduser(path)).absolute())

    if key == "roots":
        value = tuple(map(anchor, value))
        if wrong := next((root for root in value if not Path(root).is_dir()), None):
            raise LookupError(f"{wrong} is no folder")
    elif key == "socket_group" and group_id(value) is None:
        raise LookupError(f"there is no group {quoted(str(value))}")
    return anchor(value) if key in PATHS else value
