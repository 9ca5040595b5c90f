import asyncio
import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import msgspec

from loaderd.cli import options as flags
from loaderd.cli.output import counted, printable, progress_bar
from loaderd.cli.reach import daemon_for, run_client
from loaderd.cli.report import headline, short
from loaderd.client import Client, Load, Update, connect
from loaderd.scene.diagnostics import Diagnostic

MAX_DIAGNOSTICS_SHOWN = 20
MAX_FILES_SHOWN = 3
ROW_NOUNS = {"triangles": "triangle vertices", "lines": "line vertices"}


@click.command("load")
@flags.file
@flags.socket
@flags.seed
@click.option("--follow", is_flag=True, help="Stay, and print a line for each change on disk.")
@flags.cache_dir
@flags.load_options
def command(
    file: Path,
    socket: Path | None,
    seed: int | None,
    follow: bool,
    cache_dir: Path | None,
    options: dict[str, str],
) -> None:
    """Stream a scene as a game would, and show its timeline and counts.

    Starts a private daemon if none runs.
    """

    async def main() -> None:
        async with (
            daemon_for(file, socket, cache_dir, watch=follow) as (address, path),
            connect(address) as client,
        ):
            load = await _stream(client, path, seed=seed, follow=follow, options=options)
            if follow:
                with suppress(asyncio.CancelledError):  # A signal is the ordinary end of a follow.
                    await _follow(load)

    run_client(main())


async def _stream(client: Client, path: str, **fields: Any) -> Load:
    since, total = time.perf_counter(), 0
    with progress_bar() as show:

        def on_progress(stage: str, done: int, stage_total: int) -> None:
            nonlocal total
            show(stage, done, total := stage_total)

        load = await client.load(path, on_progress=on_progress, **fields)
        await load.playable()
        timeline = [(time.perf_counter(), "playable", counted(len(load.records), "record"))]
        async for chunk in load.stream():
            if len(timeline) == 1:
                timeline.append(
                    (time.perf_counter(), "first chunk", f"{chunk.kind} near {_point(chunk.origin)}")
                )
            show("chunks", len(load.chunks), total)
    size = sum(len(chunk.body) for chunk in load.chunks.values())
    amount = f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
    timeline.append((time.perf_counter(), "complete", f"{counted(len(load.chunks), 'chunk')}, {amount}"))

    click.echo(f"{click.style(short(path), bold=True)}, seed {load.seed}")
    for moment, name, detail in timeline:
        click.echo(f"{(moment - since) * 1000:9,.1f} ms  {name:12} {detail}")
    rows: Counter[str] = Counter()
    for chunk in load.chunks.values():
        rows[ROW_NOUNS.get(chunk.kind, chunk.kind)] += chunk.count
    _show_counts("infrastructure", Counter(each["kind"] for each in load.records.values()))
    _show_counts("visuals", rows)
    _show_diagnostics(load.diagnostics)
    return load


def _show_counts(title: str, counts: Counter[str]) -> None:
    if counts:
        click.echo(title)
    for kind, count in counts.most_common():
        click.echo(f"{count:12,}  {printable(kind)}")


async def _follow(load: Load) -> None:
    if sys.stderr.isatty():
        click.secho("Save any of its files to see an update. Ctrl+C ends this.", dim=True, err=True)
    known = load.diagnostics
    async for update in load.updates():
        click.echo(_summary(update))
        seen = {(each["code"], each["file"], each["message"]) for each in known}
        _show_diagnostics(
            [each for each in update.diagnostics if (each["code"], each["file"], each["message"]) not in seen]
        )
        known = update.diagnostics


def _summary(update: Update) -> str:
    files = ", ".join(map(short, update.files[:MAX_FILES_SHOWN])) + (
        ", ..." if update.files[MAX_FILES_SHOWN:] else ""
    )
    amounts = (
        (update.records, "record", "sent"),
        (update.removed_records, "record", "removed"),
        (update.chunks, "chunk", "sent"),
        (update.removed_chunks, "chunk", "removed"),
    )
    changes = [f"{counted(len(items), noun)} {verb}" for items, noun, verb in amounts if items]
    changes.append(counted(len(update.diagnostics), "diagnostic"))
    return f"update {update.generation}: {files}: {', '.join(changes)}, in {update.seconds * 1000:,.0f} ms"


def _show_diagnostics(diagnostics: list[dict[str, Any]]) -> None:
    for each in sorted(diagnostics, key=lambda each: each["severity"])[:MAX_DIAGNOSTICS_SHOWN]:
        click.echo(headline(msgspec.convert(each, Diagnostic)), err=True)
    if (more := len(diagnostics) - MAX_DIAGNOSTICS_SHOWN) > 0:
        click.echo(f"and {more:,} more, which `loaderd check` lists", err=True)


def _point(point: Iterable[float]) -> str:
    return "(" + ", ".join(f"{value:.0f}" for value in point) + ")"
