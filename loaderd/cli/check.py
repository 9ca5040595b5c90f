import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from loaderd.cli import options as flags
from loaderd.cli.local import LocalLoaders, entry_and_root
from loaderd.cli.output import Failure, counted
from loaderd.cli.report import forget_sources, in_full
from loaderd.formats import FORMATS
from loaderd.formats.interface import Request
from loaderd.loading.baking import files_under
from loaderd.loading.loader import unloadable
from loaderd.scene.diagnostics import Diagnostic, Diagnostics
from loaderd.scene.errors import LoadError
from loaderd.twins.store import Store

SCENES = tuple(suffix for format in FORMATS for suffix in format.scenes)
WATCH_INTERVAL = 0.25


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
    loaders = LocalLoaders(Store(cache_dir))
    ignored = {code for codes in ignore for code in codes.split(",")}
    shown = None
    while True:
        files = list(_scenes_in(paths))
        if not files and not watch:
            raise Failure(f"found no scene to check ({' '.join(SCENES)})")
        found = Diagnostics()
        for file in files:
            found.extend(each for each in _check(file, loaders, options, assets) if each not in found)
        diagnostics = [diagnostic for diagnostic in found if diagnostic.code not in ignored]
        diagnostics.sort(key=lambda diagnostic: (diagnostic.file, diagnostic.line))
        if diagnostics != shown:
            _show(shown := diagnostics, len(files), as_json, watch)
        if not (watch and _wait()):
            sys.exit(int(any(diagnostic.severity == "error" for diagnostic in diagnostics)))


def _wait() -> bool:
    """Return False when interrupted, which is how watching is meant to end."""
    try:
        time.sleep(WATCH_INTERVAL)
    except KeyboardInterrupt:
        return False
    return True


def _scenes_in(paths: tuple[Path, ...]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for name in files_under(path):
            if name.lower().endswith(SCENES) and not os.path.basename(name).startswith("$"):
                yield Path(name)


def _check(file: Path, loaders: LocalLoaders, options: dict[str, str], assets: bool) -> list[Diagnostic]:
    try:
        entry, root = entry_and_root(file)
        scene = loaders.under(root).load(Request(entry, 0, options, thorough=True, assets=assets))
        return scene.diagnostics(visual=True)
    except LoadError as error:
        return [unloadable(file.absolute(), error)]


def _show(diagnostics: list[Diagnostic], files: int, as_json: bool, watch: bool) -> None:
    forget_sources()
    if watch and not as_json:
        click.clear()
    for diagnostic in diagnostics:
        click.echo(msgspec.json.encode(diagnostic) if as_json else in_full(diagnostic))
    if as_json and not watch:  # While watching, the summary is what ends a round, even an empty one.
        return
    counts = Counter(diagnostic.severity for diagnostic in diagnostics)
    errors, warnings = counted(counts["error"], "error"), counted(counts["warning"], "warning")
    click.echo(f"{errors} and {warnings} in {counted(files, 'scene')}", err=True)
