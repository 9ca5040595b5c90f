from collections.abc import Iterator
from pathlib import Path

import click

from loaderd.cli import options as flags
from loaderd.cli.output import Failure, counted, printable
from loaderd.loading.baking import files_under, is_abandoned_draft, is_own_twin, remove
from loaderd.twins.store import UNUSUAL_SUFFIX, Store


@click.command("clean")
@flags.paths
@flags.cache_dir
@click.option("--dry-run", is_flag=True, help="List the files, and remove none.")
def command(paths: tuple[Path, ...], cache_dir: Path | None, dry_run: bool) -> None:
    """Remove the twins of files, or all twins in folders, and their twins in the cache folder.

    Only files that loaderd wrote are removed.
    """
    store = Store(cache_dir)
    doomed = dict.fromkeys(file for path in paths for file in _own_files(path.resolve(), store))
    for file in doomed:
        if dry_run:
            click.echo(printable(str(file)))
            continue
        try:
            remove(file)
        except OSError as error:
            raise Failure(f"cannot remove {file}: {error.strerror}") from None
    if not dry_run:
        click.echo(f"removed {counted(len(doomed), 'file')}")


def _own_files(path: Path, store: Store) -> Iterator[Path]:
    mirror = store.mirror_of(path)
    for place in (path, f"{path}b", mirror, f"{mirror}b", f"{mirror}{UNUSUAL_SUFFIX}"):
        for name in files_under(Path(place)):
            if is_own_twin(name) or is_abandoned_draft(name):
                yield Path(name)
