import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from loaderd.checking.baseline import Baseline, baseline_of, not_in, read_baseline, write_baseline
from loaderd.cli import options as flags
from loaderd.cli.local import LocalEngines, entry_and_root
from loaderd.cli.output import Failure, counted
from loaderd.cli.report import counts_by_code, forget_sources, line_of, long_report, short_report
from loaderd.formats import FORMATS, OTHER_ENTRIES, format_of
from loaderd.formats.interface import Request
from loaderd.loading.baking import files_under
from loaderd.loading.disk import EditedDisk
from loaderd.loading.snapshot import Inputs
from loaderd.locations import configured_path
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, unloadable
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.folders import cache_folder
from loaderd.twins.store import Store

SCENES = tuple(suffix for format in FORMATS for suffix in format.scenes)
OTHERS = tuple(suffix for format in OTHER_ENTRIES for suffix in format.fragments)
WATCH_INTERVAL = 0.25

Report = Callable[[Iterable[Diagnostic]], Iterable[str | bytes]]


class Findings(NamedTuple):
    diagnostics: list[Diagnostic]
    checked: str  # how many scenes or files, in words
    known: int = 0  # how many more the baseline lists


class Checked(NamedTuple):
    """A scene's diagnostics, and what they rest on. It is small, so `--watch` can keep one for each scene."""

    entry: Path
    inputs: Inputs
    diagnostics: list[Diagnostic]


class Checker:
    """Checks files round after round, and links only those whose inputs changed since the last."""

    def __init__(
        self, engines: LocalEngines, options: dict[str, str], assets: bool, ignored: set[str]
    ) -> None:
        self._engines = engines
        self._options = options
        self._assets = assets
        self._ignored = ignored
        self._checked: dict[Path, Checked] = {}

    def check_all(self, paths: tuple[Path, ...]) -> Findings:
        files, found = list(_entries_in(paths)), Diagnostics()
        self._checked = {file: self._checked[file] for file in files if file in self._checked}
        for file in files:
            found.extend(
                each for each in self._check(file) if each.code not in self._ignored and each not in found
            )
        noun = "file" if any(format_of(file, OTHER_ENTRIES) for file in files) else "scene"
        return Findings(sorted(found, key=lambda each: (each.file, each.line)), counted(len(files), noun))

    def _check(self, file: Path) -> list[Diagnostic]:
        try:
            entry, root = entry_and_root(file)
            engine, known = self._engines.under(root), self._checked.get(file)
            if known and known.entry == entry and not engine.snapshot().changes_since(known.inputs):
                return known.diagnostics
            scene = engine.load(Request(entry, 0, self._options, thorough=True, assets=self._assets))
            diagnostics = scene.diagnostics(visual=True)
        except LoadError as error:
            return [unloadable(file.absolute(), error)]
        if scene.snapshot.is_consistent:
            self._checked[file] = Checked(entry, scene.snapshot.inputs(), diagnostics)
        return diagnostics


@click.command("check")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--all", "show_all", is_flag=True, help="List every diagnostic, not one for each cause.")
@click.option("--json", "as_json", is_flag=True, help="Print each diagnostic as one line of JSON.")
@click.option("--ignore", metavar="CODE", multiple=True, help="Leave out this code. May be repeated.")
@click.option("--assets", is_flag=True, help="Also report missing models, textures and sounds.")
@click.option("--fix", is_flag=True, help="Mend what has one right answer, and report the rest.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Leave out the mistakes that this file lists.",
)
@click.option("--update-baseline", is_flag=True, help="Write today's mistakes to the --baseline file.")
@click.option("--watch", is_flag=True, help="Check again whenever a file changes, until interrupted.")
@click.option(
    "--cache-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: configured_path("cache_dir") or cache_folder(),
    help="Keep twins in this folder.  [default: the user's cache folder]",
)
@flags.load_options
def command(
    paths: tuple[Path, ...],
    show_all: bool,
    as_json: bool,
    ignore: tuple[str, ...],
    assets: bool,
    fix: bool,
    diff: bool,
    baseline: Path | None,
    update_baseline: bool,
    watch: bool,
    cache_dir: Path,
    options: dict[str, str],
) -> None:
    """Report the mistakes in files, or in every scene in a folder.

    Exits with 1 if there is an error. A fragment (.inc, .scm, .ctr) may use names that are
    defined elsewhere. Also checks .con, .pat, .eng, .wag and .fiz files, models, and mods
    in .zip files. Needs no daemon.
    """
    if watch and (fix or diff or update_baseline):
        raise click.UsageError("--watch does not go with --fix, --diff or --update-baseline")
    if diff and (as_json or update_baseline):
        raise click.UsageError("--diff does not go with --json or --update-baseline")
    if update_baseline and not baseline:
        raise click.UsageError("--update-baseline needs --baseline FILE")
    if not watch and not any(_entries_in(paths)):
        raise Failure(f"found no scene to check ({' '.join(SCENES)})")

    known = _read_baseline(baseline, may_be_new=update_baseline) if baseline else Baseline()
    ignored, disk = {code for codes in ignore for code in codes.split(",")}, EditedDisk()
    checker = Checker(LocalEngines(Store(cache_dir), disk), options, assets, ignored)
    is_written = True
    if fix or diff:
        from loaderd.cli import fixing

        changes = fixing.plan_changes(lambda: checker.check_all(paths).diagnostics, disk)
        if diff:
            fixing.show(changes)
            sys.exit(int(bool(changes)))
        is_written = fixing.save(changes)
    if baseline and update_baseline:
        known = _write_baseline(baseline, checker.check_all(paths))

    show = partial(_show, report=_as_json if as_json else long_report if show_all else short_report)
    if watch:
        findings = _watch(lambda: _only_new(checker.check_all(paths), known), show, clears=not as_json)
    else:
        show(findings := _only_new(checker.check_all(paths), known), summary=not as_json)
    sys.exit(int(not is_written or any(each.severity == "error" for each in findings.diagnostics)))


def _watch(check_all: Callable[[], Findings], show: Callable[..., None], *, clears: bool) -> Findings:
    """Show each new result, and return the last one when interrupted."""
    last = None
    with suppress(KeyboardInterrupt):
        while True:
            if (findings := check_all()) != last:
                if clears:
                    click.clear()
                show(last := findings, summary=True)  # It ends a round, even an empty one.
            time.sleep(WATCH_INTERVAL)
    if last is None:
        raise click.Abort
    return last


def _entries_in(paths: tuple[Path, ...]) -> Iterator[Path]:
    """A folder stands for its scenes or, if like `TRAINS` it has none, for its other entry files."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        names = [name for name in files_under(path) if not os.path.basename(name).startswith("$")]
        scenes = [name for name in names if name.lower().endswith(SCENES)]
        yield from map(Path, scenes or (name for name in names if name.lower().endswith(OTHERS)))


def _read_baseline(file: Path, *, may_be_new: bool) -> Baseline:
    """One that is to be replaced is read too, so that a slip cannot overwrite some other file."""
    try:
        return read_baseline(file.read_bytes())
    except FileNotFoundError:
        if may_be_new:
            return Baseline()
        raise Failure(f"there is no baseline {path_text(file)}; --update-baseline makes it") from None
    except OSError as error:
        raise Failure(f"cannot read {path_text(file)}: {error.strerror}") from None
    except ValueError as error:
        raise Failure(f"{path_text(file)} is no baseline: {error}") from None


def _write_baseline(file: Path, findings: Findings) -> Baseline:
    from loaderd.formats.truck.storage import replace_file

    forget_sources()
    baseline = baseline_of(findings.diagnostics, line_of)
    try:
        replace_file(file.resolve(), write_baseline(baseline), expected=None, overwrite=True)
    except OSError as error:
        raise Failure(f"cannot write {path_text(file)}: {error.strerror}") from None
    return baseline


def _only_new(findings: Findings, baseline: Baseline) -> Findings:
    forget_sources()
    new = list(not_in(baseline, findings.diagnostics, line_of)) if baseline else findings.diagnostics
    return findings._replace(diagnostics=new, known=len(findings.diagnostics) - len(new))


def _as_json(diagnostics: Iterable[Diagnostic]) -> Iterator[bytes]:
    return map(msgspec.json.encode, diagnostics)


def _show(findings: Findings, *, report: Report, summary: bool) -> None:
    diagnostics = findings.diagnostics
    for entry in report(diagnostics):
        click.echo(entry)
    if summary:
        for line in counts_by_code(diagnostics) if len(diagnostics) > 1 and report is not _as_json else ():
            click.echo(line, err=True)
        counts = Counter(diagnostic.severity for diagnostic in diagnostics)
        errors, warnings = counted(counts["error"], "error"), counted(counts["warning"], "warning")
        known = f", besides {findings.known:,} in the baseline" if findings.known else ""
        click.echo(f"{errors} and {warnings} in {findings.checked}{known}", err=True)
