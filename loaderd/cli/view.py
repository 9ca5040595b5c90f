import asyncio
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from loaderd.cli import options as flags
from loaderd.cli.output import Failure, progress_bar
from loaderd.cli.reach import daemon_for, run_client
from loaderd.client import connect
from loaderd.viewer.bridge import Subject
from loaderd.viewer.server import HOST, listen, url_of


@click.command("view")
@flags.file
@flags.socket
@flags.seed
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The page's port.  [default: any free one]"
)
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its URL.")
@flags.cache_dir
@flags.load_options
def command(
    file: Path,
    socket: Path | None,
    seed: int | None,
    port: int,
    browser: bool,
    cache_dir: Path | None,
    options: dict[str, str],
) -> None:
    """Show a scene or a model in the browser, and follow its edits until Ctrl+C.

    Prints the page's URL. Starts a private daemon if none runs.
    """

    async def main() -> None:
        async with daemon_for(file, socket, cache_dir, watch=True) as (address, path):
            subject = Subject(address, path, await _try_load(address, path, seed, options), options)
            try:
                server = await listen(subject, port)
            except OSError as error:
                raise Failure(f"cannot listen on {HOST}:{port}: {error.strerror}") from None
            async with server:
                click.echo(url := url_of(server))
                if browser:  # Opening may block for as long as the browser runs.
                    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
                with suppress(asyncio.CancelledError):  # A signal is the ordinary end of a view.
                    await asyncio.Future()

    run_client(main())


async def _try_load(address: Path, path: str, seed: int | None, options: dict[str, str]) -> int:
    """Fail here, not in the page, if there is no scene. Return the seed, which every page then uses."""
    with progress_bar() as show:
        async with connect(address) as client:
            load = await client.load(path, seed=seed, passes=["visual"], options=options, on_progress=show)
            await load.playable()
            return load.seed
