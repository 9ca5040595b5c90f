import json
import sys
from pathlib import Path

import click

from loaderd.cli import options as flags
from loaderd.cli.output import printable, progress_bar, warn
from loaderd.formats import COMPILED
from loaderd.loading.baking import Tally, sceneries_under, submit_all
from loaderd.loading.scheduler import Priority, Scheduler, default_workers
from loaderd.loading.workers import Worker
from loaderd.locations import stored_scenes_cap
from loaderd.scene.errors import LoadError, path_text
from loaderd.twins.store import Store


@click.command("bake")
@flags.paths
@flags.cache_dir
@flags.workers
@click.option("--ready", is_flag=True, help="Also link each scenery, and store it ready to play.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(
    paths: tuple[Path, ...], cache_dir: Path | None, workers: int | None, ready: bool, as_json: bool
) -> None:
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
        sceneries = sceneries_under(path.resolve() for path in paths) if ready else []
        for done, scenery in enumerate(sceneries):
            show("linking", done, len(sceneries))
            try:
                _make_ready(scenery, Store(cache_dir), scheduler)
            except (LoadError, OSError) as error:
                tally.failures.append(
                    {"path": path_text(scenery), "cause": f"{path_text(scenery)} is not ready: {error}"}
                )

    if not jobs:
        warn(f"found no file that gets a twin ({' '.join(COMPILED)})")
    for failure in tally.failures:
        click.echo(f"error: {printable(failure['cause'])}", err=True)
    counts = f"{tally.compiled:,} compiled, {tally.fresh:,} fresh, {len(tally.failures):,} failed"
    click.echo(json.dumps(tally.as_map()) if as_json else counts)
    sys.exit(int(bool(tally.failures)))


def _make_ready(scenery: Path, store: Store, scheduler: Scheduler) -> None:
    from loaderd.formats.interface import Request
    from loaderd.loading.engine import Engine, format_for
    from loaderd.loading.fetching import Workspace
    from loaderd.loading.paths import Roots

    engine = Engine(Workspace(Roots([format_for(scenery).linker.root_of(scenery)]), store, scheduler))
    engine.workspace.results.use_folder(store.folder, stored_scenes_cap())
    scene = engine.load(Request(scenery))
    scene.visuals()
    engine.store(scene, with_draws=False)
