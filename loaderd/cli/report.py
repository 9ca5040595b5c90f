"""Shows diagnostics as a compiler does."""

import os
from functools import lru_cache

import click

from loaderd.cli.output import printable
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.errors import LoadError, shown
from loaderd.system.paths import absolute, real_path
from loaderd.twins.sources import read_source

COLOURS = {"error": "red", "warning": "yellow"}
MAX_LINE_SHOWN = 160
MAX_INCLUDES_SHOWN = 8


def headline(diagnostic: Diagnostic) -> str:
    label = click.style(f"{diagnostic.severity}:", fg=COLOURS[diagnostic.severity], bold=True)
    times = f" ({diagnostic.count:,} times)" if diagnostic.count > 1 else ""
    where = click.style(f"{short(diagnostic.file)}:{diagnostic.line}:", bold=True)
    return f"{where} {label} {printable(diagnostic.message)}{times} [{diagnostic.code}]"


def in_full(diagnostic: Diagnostic) -> str:
    """Return the headline, the source line and the include chain."""
    lines = [headline(diagnostic)]
    source = _lines_of(diagnostic.file)
    if 0 < diagnostic.line <= len(source):
        text = source[diagnostic.line - 1].strip().replace("\t", " ")
        text = text if len(text) <= MAX_LINE_SHOWN else text[:MAX_LINE_SHOWN] + "..."
        lines.append(click.style(f"{diagnostic.line:>7} | ", dim=True) + printable(text))
    sites = diagnostic.included_from
    lines += [
        f"          included from {short(site.file)}:{site.line}" for site in sites[:MAX_INCLUDES_SHOWN]
    ]
    if len(sites) > MAX_INCLUDES_SHOWN:
        lines.append(f"          and {len(sites) - MAX_INCLUDES_SHOWN} more")
    return "\n".join(lines)


def short(file: str) -> str:
    """Return a path relative to the working folder, if it lies there."""
    return printable(file.removeprefix(shown(absolute(".")).rstrip("/") + "/"))


def forget_sources() -> None:
    _lines_of.cache_clear()


@lru_cache(maxsize=8)
def _lines_of(file: str) -> list[str]:
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4").setLevel(logging.ERROR)  # It warns of an empty or undecodable file, naming none.
    try:
        data, _ = read_source(real_path(os.fsdecode(file.encode())))
    except LoadError:
        return []
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1250"]).unicode_markup or ""
    return text.split("\n" if "\n" in text else "\r")
