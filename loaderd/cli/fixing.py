"""`check --fix` and `--diff`. All is mended in memory first, so each file is written once or not at all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import click

from loaderd.checking.fixes import certain_edits, fixes_for
from loaderd.checking.text import Text, text_of
from loaderd.cli.output import counted, printable, warn
from loaderd.cli.report import path_of, short
from loaderd.formats.truck.errors import FileChangedError
from loaderd.formats.truck.storage import replace_file
from loaderd.loading.disk import EditedDisk
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.errors import LoadError

MAX_ROUNDS = 20  # A fix may uncover another, as a misspelt `node` hides the numbers after it.
CONTEXT = 2


@dataclass
class Change:
    file: str  # as diagnostics name it
    data: bytes  # as it was read
    before: Text
    after: Text

    @property
    def changed_lines(self) -> list[int]:
        """Fixes neither add lines nor remove any. These count from 0."""
        pairs = zip(self.before.lines, self.after.lines, strict=True)
        return [index for index, (old, new) in enumerate(pairs) if old != new]

    def save(self) -> None:
        replace_file(Path(path_of(self.file)), self.after.encode(), expected=self.data, overwrite=False)

    def as_diff(self) -> Iterator[str]:
        changed = set(self.changed_lines)
        count = len(self.before.lines) - (self.before.lines[-1] == "")
        near = sorted(
            {at for index in changed for at in range(index - CONTEXT, index + CONTEXT + 1) if 0 <= at < count}
        )
        yield click.style(f"--- {short(self.file)}\n+++ {short(self.file)}", bold=True)
        for _, run in groupby(enumerate(near), key=lambda pair: pair[1] - pair[0]):
            hunk = [index for _, index in run]
            yield click.style(f"@@ -{hunk[0] + 1},{len(hunk)} +{hunk[0] + 1},{len(hunk)} @@", fg="cyan")
            for index in hunk:
                if index in changed:
                    yield click.style("-" + _readable(self.before.lines[index]), fg="red")
                    yield click.style("+" + _readable(self.after.lines[index]), fg="green")
                else:
                    yield " " + _readable(self.before.lines[index])


def _readable(line: str) -> str:
    return "\t".join(map(printable, line.split("\t")))


def plan_changes(check: Callable[[], Sequence[Diagnostic]], disk: EditedDisk) -> list[Change]:
    """`check` must read through `disk`, which shows the mended texts until this returns."""
    changes: dict[str, Change | None] = {}  # by real path
    for _ in range(MAX_ROUNDS):
        texts = dict(disk.texts)
        for file, diagnostics in _by_file(check()).items():
            if (path := path_of(file)) not in changes:
                changes[path] = _unchanged(file, disk)
            # One file may have two names, and the places under the second are then out of date.
            if not (change := changes[path]) or disk.texts.get(path) is not texts.get(path):
                continue
            if edits := certain_edits(fixes_for(file, change.after.lines, diagnostics)):
                change.after = change.after.edited(edits)
                disk.texts[path] = change.after.encode()
        if disk.texts == texts:
            break
    disk.texts.clear()
    return [change for change in changes.values() if change and change.after != change.before]


def _by_file(diagnostics: Sequence[Diagnostic]) -> dict[str, list[Diagnostic]]:
    by_file = defaultdict(list)
    for each in diagnostics:
        for file in dict.fromkeys([each.file, *(site.file for site in each.included_from)]):
            by_file[file].append(each)
    return by_file


def _unchanged(file: str, disk: EditedDisk) -> Change | None:
    """Return None for what cannot be edited, such as a binary file or one inside an archive."""
    try:
        data, _ = disk.read(path_of(file))
    except LoadError:
        return None
    text = text_of(file, data)
    return Change(file, data, text, text) if text else None


def show(changes: Sequence[Change]) -> None:
    for change in changes:
        click.echo("\n".join(change.as_diff()))
    lines = counted(sum(len(change.changed_lines) for change in changes), "line")
    click.echo(f"--fix would change {lines} in {counted(len(changes), 'file')}", err=True)


def save(changes: Sequence[Change]) -> bool:
    """Return whether all were written. One that cannot be is left as it was, and the others go on."""
    failures = 0
    for change in changes:
        try:
            change.save()
            click.echo(
                f"fixed {counted(len(change.changed_lines), 'line')} in {short(change.file)}", err=True
            )
        except (OSError, LoadError, FileChangedError) as error:
            warn(f"{short(change.file)} is not fixed: {getattr(error, 'strerror', None) or error}")
            failures += 1
    return not failures
