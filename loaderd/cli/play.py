import asyncio
import math
import multiprocessing
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import click
import msgspec

from loaderd.cli import options as flags
from loaderd.cli.output import Failure
from loaderd.cli.reach import daemon_for, run_client
from loaderd.client import DaemonError
from loaderd.system.processes import START_METHOD, ignore_terminal

FASTEST = 300.0
NO_PANDA = "playing needs Panda3D. Install loaderd's extra `play`, in a clone with: pip install '.[play]'"
NO_SCREEN = (
    "cannot open a window with OpenGL 3.2. Run this on a desktop, "
    "or with no screen as: loaderd play FILE --offscreen --seconds 5 --screenshot out.png"
)
NO_RENDERER = (
    "cannot draw with no screen. On Linux, install Mesa's EGL, "
    "on Debian with: apt-get install libegl1 libgl1 libgl1-mesa-dri"
)


def _finite(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number")
    return value


@click.command("play")
@flags.file
@click.option(
    "--speed",
    type=click.FloatRange(-FASTEST, FASTEST),
    default=0.0,
    callback=_finite,
    help="The train's speed at first, in m/s.",
)
@click.option("--offscreen", is_flag=True, help="Draw without a window.")
@click.option(
    "--seconds",
    type=click.FloatRange(0),
    callback=_finite,
    help="Stop after so long, once all within sight is drawn.",
)
@click.option(
    "--screenshot", type=click.Path(dir_okay=False, path_type=Path), help="Save the last frame as a PNG file."
)
@click.option("--json", "as_json", is_flag=True, help="Print what happens as JSON Lines, and then figures.")
@flags.socket
@flags.seed
@flags.cache_dir
def command(
    file: Path,
    speed: float,
    offscreen: bool,
    seconds: float | None,
    screenshot: Path | None,
    as_json: bool,
    socket: Path | None,
    seed: int | None,
    cache_dir: Path | None,
) -> None:
    """Drive a scene's first train, and see each saved edit at once.

    Starts a private daemon if none runs.
    """
    started = time.perf_counter() - time.process_time()  # Python has been computing since it started.
    if not find_spec("panda3d"):
        raise Failure(NO_PANDA)
    if screenshot and not screenshot.parent.is_dir():
        raise Failure(f"cannot save {screenshot}: there is no folder {screenshot.parent}")
    if offscreen and screenshot and seconds is None:
        seconds = 0.0

    def report(**fields: Any) -> None:
        if as_json:
            click.echo(msgspec.json.encode(fields))

    with ExitStack() as stack:
        address, path = stack.enter_context(_daemon_apart(file, socket, cache_dir))
        from loaderd.play.feed import SIGHT
        from loaderd.play.game import Game, run
        from loaderd.play.railway import NoTrain
        from loaderd.play.window import NoScreen, Window

        try:
            stack.callback((window := Window(offscreen, SIGHT)).close)
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, lambda *_: window.quit())
            stack.callback((game := Game(window, address, path, seed, report)).close)
            if not game.start(speed):
                raise click.Abort
        except NoScreen:
            raise Failure(NO_RENDERER if offscreen else NO_SCREEN) from None
        except NoTrain:
            raise Failure(_why_no_train(file, game.feed.load.diagnostics)) from None
        except DaemonError as error:
            raise Failure(error) from None
        figures = run(game, started, seconds)
        if screenshot:
            window.save(screenshot)
        report(**figures)


def _why_no_train(file: Path, diagnostics: list[dict[str, Any]]) -> str:
    advice = (
        f"{file} has no train on its tracks. Give a MaSzyna scenery a trainset, or name an Open Rails "
        "service (.srv) or activity (.act). `loaderd view` shows a scene without one"
    )
    if errors := [each for each in diagnostics if each["severity"] == "error"]:
        return f"{advice}. `loaderd check` lists its errors, such as: {errors[0]['message']}"
    return advice


@contextmanager
def _daemon_apart(file: Path, socket: Path | None, cache_dir: Path | None) -> Iterator[tuple[Path, str]]:
    """As `daemon_for`, but a private daemon gets a process of its own, where it cannot hold up a frame."""
    context = multiprocessing.get_context(START_METHOD)
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(ours, theirs, file, socket, cache_dir))
    process.start()
    theirs.close()
    try:
        try:
            found = ours.recv()
        except EOFError:
            found = "the private daemon did not start"
        if isinstance(found, str):
            raise Failure(found)
        yield found
    finally:
        ours.close()
        process.join(2)
        process.kill()


def _serve(games_end: Any, pipe: Any, file: Path, socket: Path | None, cache_dir: Path | None) -> None:
    async def serve() -> None:
        async with daemon_for(file, socket, cache_dir, watch=True) as found:
            pipe.send(found)
            await _closing_of(pipe)

    ignore_terminal()  # Ctrl+C is for the game.
    games_end.close()
    try:
        with suppress(click.Abort):
            run_client(serve())
    except (Failure, OSError) as error:
        pipe.send(str(error))


async def _closing_of(pipe: Connection) -> None:
    """The pipe closes however the game ends, so no daemon is left behind."""
    loop, closed = asyncio.get_running_loop(), asyncio.Event()

    def wait() -> None:
        with suppress(EOFError, OSError):
            pipe.recv_bytes()
        loop.call_soon_threadsafe(closed.set)

    threading.Thread(target=wait, daemon=True).start()
    await closed.wait()
