import glob
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from loaderd.cli import options as flags
from loaderd.cli.output import counted, printable
from loaderd.loading.baking import TWIN_ENDINGS, files_under, is_abandoned_draft, is_own_twin
from loaderd.loading.results import stored_under
from loaderd.system.files import remove
from loaderd.system.paths import slashed
from loaderd.twins.store import UNUSUAL_SUFFIX, Store


@click.command("clean")
@flags.paths
@flags.cache_dir
@click.option("--dry-run", is_flag=True, help="List the files, and remove none.")
def command(paths: tuple[Path, ...], cache_dir: Path | None, dry_run: bool) -> None:
    """Remove the twins of files, or all twins in folders, and what the cache folder holds for them.

    Only files that loaderd wrote are removed.
    """
    store = Store(cache_dir)
    doomed = dict.fromkeys(file for path in paths for file in _own_files(path.resolve(), store))
    failed = 0
    for file in doomed:
        if dry_run:
            click.echo(printable(str(file)))
            continue
        try:
            remove(file)
        except OSError as error:
            click.echo(printable(f"error: cannot remove {file}: {error.strerror}"), err=True)
            failed += 1
    if not dry_run:
        click.echo(f"removed {counted(len(doomed) - failed, 'file')}")
    sys.exit(int(bool(failed)))


def _own_files(path: Path, store: Store) -> Iterator[Path]:
    mirror = store.mirror_of(path)
    if path.is_dir():
        names = [*files_under(path), *files_under(Path(mirror))]
    else:
        names = [
            slashed(path),
            f"{path}b",
            f"{mirror}b",
            *glob.glob(f"{glob.escape(mirror)}.*{UNUSUAL_SUFFIX[1:]}"),
        ]
    for name in names:
        # The name counts too, as a user's file `job` may well start with the word LOADERD.
        named_like_twin = name.lower().endswith((*TWIN_ENDINGS, UNUSUAL_SUFFIX))
        if (named_like_twin and is_own_twin(name)) or is_abandoned_draft(name):
            yield Path(name)
    yield from stored_under(path, store.folder)
