import json
import sys
from pathlib import Path

import click

from loaderd.cli import options as flags
from loaderd.cli.output import printable, progress_bar, warn
from loaderd.formats import COMPILED
from loaderd.loading.baking import Tally, submit_all
from loaderd.loading.scheduler import Priority, Scheduler, default_workers
from loaderd.loading.workers import Worker
from loaderd.twins.store import Store


@click.command("bake")
@flags.paths
@flags.cache_dir
@flags.workers
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(paths: tuple[Path, ...], cache_dir: Path | None, workers: int | None, as_json: bool) -> None:
    """Bring the twins of files, or of all files in folders, up to date.

    Exits with 1 if some twin could not be made or stored. Needs no daemon.
    """
    scheduler = Scheduler(Worker, workers or default_workers())
    tally = Tally()
    with progress_bar() as show:
        jobs = submit_all([path.resolve() for path in paths], Store(cache_dir), scheduler, Priority.CLIENT)
        for done, job in enumerate(jobs):
            show("baking", done, len(jobs))
            tally.add(job.result())

    if not jobs:
        warn(f"found no file that gets a twin ({' '.join(COMPILED)})")
    for failure in tally.failures:
        click.echo(f"error: {printable(failure['cause'])}", err=True)
    counts = f"{tally.compiled:,} compiled, {tally.fresh:,} fresh, {len(tally.failures):,} failed"
    click.echo(json.dumps(tally.as_map()) if as_json else counts)
    sys.exit(int(bool(tally.failures)))
