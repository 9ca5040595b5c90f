import secrets
import sys
from itertools import chain
from pathlib import Path

import click
import msgspec

from loaderd.cli import options as flags
from loaderd.cli.local import LocalEngines, entry_and_root
from loaderd.cli.output import Failure
from loaderd.cli.report import headline
from loaderd.formats.interface import Request
from loaderd.scene.errors import LoadError
from loaderd.twins.store import Store


@click.command("dump")
@flags.file
@click.option("--pass", "only", type=click.Choice(["infrastructure", "visual"]), help="Print one pass only.")
@flags.seed
@click.option("--no-twins", is_flag=True, help="Read and write no twin. The output is the same.")
@flags.cache_dir
@flags.load_options
def command(
    file: Path,
    only: str | None,
    seed: int | None,
    no_twins: bool,
    cache_dir: Path | None,
    options: dict[str, str],
) -> None:
    """Print a scene as JSON Lines: its records, then its visual nodes.

    Diagnostics go to standard error. Needs no daemon.
    """
    try:
        entry, root = entry_and_root(file)
        request = Request(entry, secrets.randbits(32) if seed is None else seed, options)
        scene = LocalEngines(Store(cache_dir, enabled=not no_twins)).under(root).load(request)
    except LoadError as error:
        raise Failure(error) from None

    visual = only != "infrastructure"
    records = map(msgspec.msgpack.decode, scene.infrastructure.records.values()) if only != "visual" else ()
    for item in chain(records, scene.linked.visual_nodes() if visual else ()):
        sys.stdout.buffer.write(msgspec.json.encode(item) + b"\n")
    sys.stdout.flush()
    for diagnostic in scene.diagnostics(visual=visual):
        click.echo(headline(diagnostic), err=True)
