from pathlib import Path

import click

from loaderd.cli import options as flags
from loaderd.lsp.server import Server
from loaderd.system.folders import cache_folder
from loaderd.system.processes import take_input
from loaderd.twins.store import Store


@click.command("lsp")
@flags.cache_dir
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing. Some editors add it.")
def command(cache_dir: Path | None) -> None:
    """Run a language server on stdin and stdout, for sceneries, truckfiles and Open Rails files.

    An editor starts it. Needs no daemon, and writes only to the cache folder.
    """
    Server(Store(cache_dir or Path(cache_folder()))).start_io(take_input())
