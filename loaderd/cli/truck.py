"""`loaderd truck`: inspect and format Rigs of Rods truckfiles."""

import difflib
import io
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import click
import msgspec

from loaderd.cli import options
from loaderd.cli.output import Failure, counted, printable, warn
from loaderd.cli.report import headline
from loaderd.formats import format_of
from loaderd.formats.truck.canonical import first_unread_line
from loaderd.formats.truck.explain import explain as facts_of
from loaderd.formats.truck.explain import what_is
from loaderd.formats.truck.reader import read
from loaderd.formats.truck.source import as_the_game_reads, scan
from loaderd.formats.truck.storage import read_file
from loaderd.formats.truck.syntax.words import format_word
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.errors import path_text
from loaderd.truck import EditError, LoadError, Preset, Truck

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def command() -> None:
    """Inspect and format Rigs of Rods truckfiles."""


@contextmanager
def _failing(file: Path) -> Iterator[None]:
    """Any text reads as some truck, so only its name keeps `format --write *` from ruining another file."""
    if (format := format_of(file)) is None or format.package != "truck":
        raise Failure(f"{path_text(file)} does not have a truckfile's extension, such as .truck")
    try:
        yield
    except LoadError as error:
        raise Failure(
            f"{path_text(file)}:{error.line}: {error}" if error.code == "limit" else error
        ) from None
    except EditError as error:
        raise Failure(f"{path_text(file)}: {error}") from None
    except OSError as error:
        raise Failure(f"cannot write {path_text(file)}: {error.strerror}") from None


def _plain(value: Any) -> Any:
    """Return a value as JSON can hold it: with `?` for the bytes that were not UTF-8."""
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return as_the_game_reads(value) if isinstance(value, str) else value


def _table(heading: str, table: Iterable[Sequence[object]]) -> None:
    cells = [[printable(as_the_game_reads(str(cell))) for cell in row] for row in table]
    if cells:
        click.echo(click.style(f"\n{printable(heading)}", bold=True))
        widths = [min(max(map(len, column)), 48) for column in zip(*cells, strict=True)]
        for row in cells:
            click.echo("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


@command.command("format", short_help="Print or write the canonical form.")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--write", "-w", is_flag=True, help="Replace the files, and print nothing of them.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file would change.")
@click.option("--diff", is_flag=True, help="Print what would change, as a unified diff.")
def format_files(files: tuple[Path, ...], write: bool, check: bool, diff: bool) -> None:
    """Print the canonical form of a truckfile, which spawns the same vehicle."""
    if write and check:
        raise click.UsageError("--check never writes, so it cannot go with --write")
    if len(files) > 1 and not (write or check or diff):
        raise click.UsageError("several files need --write, --check or --diff")
    failed = False
    for file in files:
        try:
            with _failing(file):
                truck = Truck.load(file)
                old, new = truck.to_bytes(), truck.formatted()
                if truck.diagnostics and new != old and not check:
                    note = "is formatted as the game reads it, mistakes too; see `loaderd check`"
                    warn(f"{path_text(file)} {note}")
                if not check:
                    _warn_if_unsorted(file, old)
                if write and new != old:
                    truck.save(format=True)
        except Failure as failure:
            failure.show()
            failed = True
            continue
        if diff:
            _print_bytes(_diff(file, old, new))
        if not (write or check or diff):
            _print_bytes(new)
        elif new != old and (write or check):
            click.echo(f"{'formatted' if write else 'would format'} {printable(path_text(file))}", err=True)
        failed |= check and new != old
    sys.exit(int(failed))


def _warn_if_unsorted(file: Path, data: bytes) -> None:
    if line := first_unread_line(read(scan(data), path_text(file), Diagnostics())):
        warn(f"{path_text(file)}:{line}: this line seems to have no effect; while it stays, no line is moved")


def _diff(file: Path, old: bytes, new: bytes) -> bytes:
    name = os.fsencode(printable(path_text(file)))
    lines = difflib.diff_bytes(difflib.unified_diff, list(io.BytesIO(old)), list(io.BytesIO(new)), name, name)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _print_bytes(data: bytes) -> None:
    """A pipe gets the very bytes, and a terminal no control characters."""
    if not sys.stdout.isatty():
        click.echo(data, nl=False)
        return
    for line in data.splitlines():
        click.echo(printable(line.decode(errors="replace").expandtabs()))


@command.command(short_help="Show modules, presets, groups, counts and mass.")
@options.file
@click.option("--module", help="Count and weigh the vehicle with this module.")
@json_flag
def info(file: Path, module: str | None, as_json: bool) -> None:
    """Show a truckfile's modules, presets, groups, counts and mass."""
    with _failing(file):
        truck = Truck.load(file)
        summary = _summary(truck, module)
    if as_json:
        click.echo(msgspec.json.encode(_plain(summary)))
        return
    click.echo(click.style(printable(as_the_game_reads(truck.title)), bold=True))
    click.echo(_size(summary) + (f", with the module {printable(module)}" if module else ""))
    _table("Modules", ((name, counted(m["rows"], "row"), _size(m)) for name, m in summary["modules"].items()))
    _table("Sections", ((name, counted(count, "row")) for name, count in summary["sections"].items()))
    _table("Groups", ((name, counted(count, "row")) for name, count in summary["groups"].items()))
    uses = _uses(truck).items()
    _table("Presets", ((preset.name, counted(count, "row"), _differences(preset)) for preset, count in uses))
    if truck.diagnostics:
        click.echo(f"\nReading it gave {counted(len(truck.diagnostics), 'diagnostic')}; see `loaderd check`.")


def _uses(truck: Truck) -> dict[Preset, int]:
    uses = Counter(getattr(row.presets, kind) for row in truck.rows() for kind in row.uses)
    return dict(sorted(uses.items(), key=lambda pair: pair[0].KIND))


def _summary(truck: Truck, module: str | None) -> dict[str, Any]:
    def size(name: str | None) -> dict[str, Any]:
        vehicle = truck.spawn(name)
        return {"nodes": len(vehicle.nodes), "beams": len(vehicle.beams), "mass": round(vehicle.mass, 3)}

    modules = sorted(truck.modules.items())
    return {
        "title": truck.title,
        **size(module),
        "flags": sorted(truck.flags),
        "modules": {name: {"rows": len(truck.rows(module=each)), **size(name)} for name, each in modules},
        "sections": dict(Counter(row.KEYWORD for row in truck.rows())),
        "groups": dict(Counter(name for row in truck.rows() for name in row.groups)),
        "presets": {
            p.name: {"rows": count, **msgspec.structs.asdict(p)} for p, count in _uses(truck).items()
        },
    }


def _size(size: dict[str, Any]) -> str:
    return f"{counted(size['nodes'], 'node')}, {counted(size['beams'], 'beam')}, {size['mass']:,.0f} kg"


def _differences(preset: Preset) -> str:
    values, built_in = msgspec.structs.asdict(preset), msgspec.structs.asdict(type(preset)())
    return ", ".join(
        f"{name} {format_word(value)}" for name, value in values.items() if value != built_in[name]
    )


@command.command(short_help="Show a row's values and the lines that they come from.")
@options.file
@click.argument("line", type=click.IntRange(min=1))
@json_flag
def explain(file: Path, line: int, as_json: bool) -> None:
    """Show the effective values of the row on a line, and the lines that they come from."""
    diagnostics = Diagnostics()
    with _failing(file):
        layout = read(scan(read_file(Path(os.path.realpath(file)))), path_text(file), diagnostics)
    if line > len(layout.lines):
        raise Failure(f"{path_text(file)} has only {counted(len(layout.lines), 'line')}")
    facts, item = facts_of(layout, line), layout.lines[line - 1]
    for diagnostic in diagnostics:
        if diagnostic.line == line:
            click.echo(headline(diagnostic), err=True)
    if as_json:
        answer = {"line": line, "is": what_is(item), "facts": [fact._asdict() for fact in facts]}
        click.echo(msgspec.json.encode(_plain(answer)))
        return
    click.echo(click.style(f"{printable(path_text(file))}:{line} is {what_is(item)}", bold=True))
    click.echo(f"  {printable(as_the_game_reads(item.source).strip().expandtabs())}")
    for part, its_facts in groupby(facts, key=lambda fact: fact.part):
        _table(part.capitalize(), ((fact.name, fact.value, _origin(fact.lines)) for fact in its_facts))


def _origin(lines: Sequence[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else "built in"
