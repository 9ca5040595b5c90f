"""The flags that several commands take."""

from pathlib import Path

import click

from loaderd.locations import configured_path


def _as_map(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if pair.find("=") < 1:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


file = click.argument("file", type=click.Path(path_type=Path, readable=False))
paths = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, path_type=Path)
)
socket = click.option(
    "--socket", type=click.Path(path_type=Path), envvar="LOADERD_SOCKET", help="The daemon's socket."
)
cache_dir = click.option(
    "--cache-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: configured_path("cache_dir"),
    help="Keep twins in this folder, not beside their sources.",
)
workers = click.option(
    "--workers",
    type=click.IntRange(1, 256),
    envvar="LOADERD_WORKERS",
    help="How many files to compile at once.  [default: one for each core, up to 8]",
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), help="Repeat the random choices of an earlier load."
)
load_options = click.option(
    "--option",
    "options",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_as_map,
    help="An option of the file's format, such as a truckfile's module. May be repeated.",
)
