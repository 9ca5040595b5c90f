import os
from pathlib import Path

import click

from loaderd.cli import probe
from loaderd.cli.output import Failure, printable
from loaderd.locations import config_path
from loaderd.system.processes import tune_malloc


@click.command("serve")
@click.argument("roots", metavar="ROOT...", nargs=-1, type=click.Path(exists=True, file_okay=False))
@click.option(
    "--socket", type=click.Path(), help="Where to listen.  [default: loaderd.sock in the runtime folder]"
)
@click.option("--config", type=click.Path(dir_okay=False, path_type=Path), help="A TOML file of settings.")
@click.option(
    "--cache-dir", type=click.Path(file_okay=False), help="Keep twins here, not beside their sources."
)
@click.option("--workers", type=click.IntRange(1, 256), help="How many worker processes compile.")
@click.option("--no-watch", is_flag=True, help="Compile only what a request needs.")
@click.option("--poll", is_flag=True, help="Look for changes by scanning, as network folders need.")
@click.option("--ready", is_flag=True, help="Keep every scenery stored, ready to play.")
def command(
    roots: tuple[str, ...],
    socket: str | None,
    config: Path | None,
    cache_dir: str | None,
    workers: int | None,
    no_watch: bool,
    poll: bool,
    ready: bool,
) -> None:
    """Serve the scenes under each ROOT, which is normally a game's folder.

    Nothing outside the roots and the cache folder is read or written. Flags beat LOADERD_*
    variables, which beat the config file. SIGHUP reads that file again.
    """
    tune_malloc()
    from loaderd.daemon.config import ConfigError
    from loaderd.daemon.logs import writer
    from loaderd.daemon.main import serve
    from loaderd.system.errors import BadSocket, SocketError, SocketTaken
    from loaderd.system.loops import new_event_loop

    watch = "off" if no_watch else "poll" if poll else None
    flags = {
        "roots": roots or None,
        "socket": socket,
        "cache_dir": cache_dir,
        "workers": workers,
        "watch": watch,
        "ready": ready or None,
    }
    try:
        new_event_loop().run_until_complete(serve(config or config_path(), flags))
    except SocketTaken as error:
        (address,) = error.args
        taken = f"another daemon is already serving {probe.with_process(address)}"
        raise Failure(probe.obstacle(address) or taken) from None
    except (ConfigError, BadSocket) as error:
        raise click.UsageError(printable(str(error))) from None
    except SocketError as error:
        raise Failure(error) from None
    writer.flush()
    os._exit(0)  # A thread that is still linking or storing cannot be stopped, and need not finish.
