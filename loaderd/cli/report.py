"""Shows diagnostics as a compiler does, one entry for each cause."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

import click

from loaderd.checking.causes import Group, grouped
from loaderd.checking.text import text_of
from loaderd.cli.output import printable
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import absolute, real_path
from loaderd.twins.sources import read_source

COLOURS = {"error": "red", "warning": "yellow"}
MAX_LINE_SHOWN = 160
MAX_INCLUDES_SHOWN = 8
MAX_ENTRIES = 30  # of a short report. Every code gets one, however many codes there are.
INDENT = " " * 10


def headline(diagnostic: Diagnostic) -> str:
    label = click.style(f"{diagnostic.severity}:", fg=COLOURS[diagnostic.severity], bold=True)
    times = f" ({diagnostic.count:,} times)" if diagnostic.count > 1 else ""
    where = click.style(f"{short(diagnostic.file)}:{diagnostic.line}:", bold=True)
    return f"{where} {label} {printable(diagnostic.message)}{times} [{diagnostic.code}]"


def in_full(diagnostic: Diagnostic) -> str:
    """Return the headline, the source line and the include chain."""
    lines = [headline(diagnostic)]
    if (source := line_of(diagnostic)) is not None:
        text = source.strip().replace("\t", " ")
        text = text if len(text) <= MAX_LINE_SHOWN else text[:MAX_LINE_SHOWN] + "..."
        lines.append(click.style(f"{diagnostic.line:>7} | ", dim=True) + printable(text))
    sites = diagnostic.included_from
    lines += [f"{INDENT}included from {short(site.file)}:{site.line}" for site in sites[:MAX_INCLUDES_SHOWN]]
    if len(sites) > MAX_INCLUDES_SHOWN:
        lines.append(f"{INDENT}and {len(sites) - MAX_INCLUDES_SHOWN} more")
    return "\n".join(lines)


def long_report(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    for group in grouped(diagnostics):
        yield from map(in_full, (group.first, *group.others))


def short_report(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    """The codes share the room, so that a frequent one cannot hide a rare one."""
    runs = [list(run) for _, run in groupby(grouped(diagnostics), key=lambda group: group.first.code)]
    fitting = (
        each for each in range(MAX_ENTRIES, 0, -1) if sum(min(each, len(run)) for run in runs) <= MAX_ENTRIES
    )
    share = next(fitting, 1)
    for run in runs:
        for group in run[:share]:
            yield in_full(group.first)
            yield from _others(group)
        if rest := run[share:]:
            code, effects = rest[0].first.code, sum(len(group.others) for group in rest)
            also = f", and {effects:,} that repeat or follow from those" if effects else ""
            yield click.style(f"... {len(rest):,} more [{code}]{also}; --all lists them", dim=True)


def _others(group: Group) -> Iterator[str]:
    for code, count in Counter(each.code for each in group.others).items():
        first = next(each for each in group.others if each.code == code)
        what = f"{count:,} more like it" if code == group.first.code else f"leads to {count:,} [{code}]"
        yield f"{INDENT}{what}, {'from' if count > 1 else 'at'} {short(first.file)}:{first.line}"


def counts_by_code(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    counts = Counter((each.severity, each.code) for each in diagnostics)
    for (severity, code), count in sorted(
        counts.items(), key=lambda item: (item[0][0], -item[1], item[0][1])
    ):
        yield f"{count:>7,} {click.style(severity.ljust(7), fg=COLOURS[severity])} {code}"


def short(file: str) -> str:
    """Return a path relative to the working folder, if it lies there."""
    return printable(file.removeprefix(path_text(absolute(".")).rstrip("/") + "/"))


def line_of(diagnostic: Diagnostic) -> str | None:
    """Return None if the file is binary, or has no such line."""
    lines = _lines_of(diagnostic.file)
    return lines[diagnostic.line - 1] if 0 < diagnostic.line <= len(lines) else None


def path_of(file: str) -> str:
    """Return the real path of a file as diagnostics name it."""
    return real_path(os.fsdecode(file.encode()))


def forget_sources() -> None:
    _lines_of.cache_clear()
    _truckfiles_in.cache_clear()


@lru_cache(maxsize=8)
def _lines_of(file: str) -> list[str]:
    cuts = (found.end() for found in re.finditer(r"(?i)\.zip(?=/)", file))
    cut = next((cut for cut in cuts if os.path.isfile(path_of(file[:cut]))), None)
    try:
        data = _truckfiles_in(file[:cut]).get(file[cut + 1 :]) if cut else read_source(path_of(file))[0]
    except LoadError:
        return []
    text = text_of(file, data) if isinstance(data, bytes) else None
    return text.lines if text else []


@lru_cache(maxsize=8)
def _truckfiles_in(mod: str) -> dict[str, bytes | LoadError]:
    from loaderd.formats.truck.archive import read_archive

    return read_archive(read_source(path_of(mod))[0]).truckfiles
