import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from loaderd.cli import options as flags
from loaderd.cli.local import LocalLoaders, entry_and_root
from loaderd.cli.output import Failure, counted
from loaderd.cli.report import forget_sources, in_full
from loaderd.formats import FORMATS
from loaderd.formats.interface import Request
from loaderd.loading.baking import files_under
from loaderd.loading.engine import unloadable
from loaderd.loading.snapshot import Inputs
from loaderd.scene.diagnostics import Diagnostic, Diagnostics
from loaderd.scene.errors import LoadError
from loaderd.twins.store import Store

SCENES = tuple(suffix for format in FORMATS for suffix in format.scenes)
WATCH_INTERVAL = 0.25


class Findings(NamedTuple):
    diagnostics: list[Diagnostic]
    scenes: int


class Checked(NamedTuple):
    """A scene's diagnostics, and what they rest on. It is small, so `--watch` can keep one for each scene."""

    entry: Path
    inputs: Inputs
    diagnostics: list[Diagnostic]


class Checker:
    """Checks files round after round, and links only those whose inputs changed since the last."""

    def __init__(self, store: Store, options: dict[str, str], assets: bool, ignored: set[str]) -> None:
        self._loaders = LocalLoaders(store)
        self._options = options
        self._assets = assets
        self._ignored = ignored
        self._checked: dict[Path, Checked] = {}

    def check_all(self, paths: tuple[Path, ...]) -> Findings:
        files, found = list(_scenes_in(paths)), Diagnostics()
        self._checked = {file: self._checked[file] for file in files if file in self._checked}
        for file in files:
            found.extend(
                each for each in self._check(file) if each.code not in self._ignored and each not in found
            )
        return Findings(sorted(found, key=lambda each: (each.file, each.line)), len(files))

    def _check(self, file: Path) -> list[Diagnostic]:
        try:
            entry, root = entry_and_root(file)
            loader, known = self._loaders.under(root), self._checked.get(file)
            if known and known.entry == entry and not loader.snapshot().changes_since(known.inputs):
                return known.diagnostics
            scene = loader.load(Request(entry, 0, self._options, thorough=True, assets=self._assets))
            diagnostics = scene.diagnostics(visual=True)
        except LoadError as error:
            return [unloadable(file.absolute(), error)]
        if scene.snapshot.is_consistent:
            self._checked[file] = Checked(entry, scene.snapshot.inputs(), diagnostics)
        return diagnostics


@click.command("check")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print each diagnostic as one line of JSON.")
@click.option("--ignore", metavar="CODE", multiple=True, help="Leave out this code. May be repeated.")
@click.option("--assets", is_flag=True, help="Also report missing models, textures and sounds.")
@click.option("--watch", is_flag=True, help="Check again whenever a file changes, until interrupted.")
@flags.cache_dir
@flags.load_options
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    ignore: tuple[str, ...],
    assets: bool,
    watch: bool,
    cache_dir: Path | None,
    options: dict[str, str],
) -> None:
    """Report the mistakes in files, or in every scene in a folder.

    Exits with 1 if there is an error. A fragment (.inc, .scm, .ctr) may use names that are
    defined elsewhere. Needs no daemon.
    """
    ignored = {code for codes in ignore for code in codes.split(",")}
    check_all = partial(Checker(Store(cache_dir), options, assets, ignored).check_all, paths)
    if watch:
        findings = _watch(check_all, as_json)
    else:
        findings = check_all()
        if not findings.scenes:
            raise Failure(f"found no scene to check ({' '.join(SCENES)})")
        _show(findings, as_json, summary=not as_json)
    sys.exit(int(any(each.severity == "error" for each in findings.diagnostics)))


def _watch(check_all: Callable[[], Findings], as_json: bool) -> Findings:
    """Show each new result, and return the last one when interrupted."""
    shown = None
    with suppress(KeyboardInterrupt):
        while True:
            if (findings := check_all()) != shown:
                if not as_json:
                    click.clear()
                _show(shown := findings, as_json, summary=True)  # It ends a round, even an empty one.
            time.sleep(WATCH_INTERVAL)
    if shown is None:
        raise click.Abort
    return shown


def _scenes_in(paths: tuple[Path, ...]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for name in files_under(path):
            if name.lower().endswith(SCENES) and not os.path.basename(name).startswith("$"):
                yield Path(name)


def _show(findings: Findings, as_json: bool, *, summary: bool) -> None:
    forget_sources()
    for diagnostic in findings.diagnostics:
        click.echo(msgspec.json.encode(diagnostic) if as_json else in_full(diagnostic))
    if summary:
        counts = Counter(diagnostic.severity for diagnostic in findings.diagnostics)
        errors, warnings = counted(counts["error"], "error"), counted(counts["warning"], "warning")
        click.echo(f"{errors} and {warnings} in {counted(findings.scenes, 'scene')}", err=True)
