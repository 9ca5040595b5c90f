import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, TYPE_CHECKING

import click

from loaderd.cli import options as flags
from loaderd.cli.local import LocalEngines, entry_and_root, spelled
from loaderd.cli.output import Failure, counted, printable, progress_bar
from loaderd.cli.report import headline
from loaderd.formats import FORMATS
from loaderd.formats.catalogue import Cataloguer
from loaderd.formats.interface import Request
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import MAX_COORDINATE, ORIGIN, Vector
from loaderd.system.files import replace
from loaderd.twins.store import Store

if TYPE_CHECKING:
    from loaderd.assets.scene_writer import SceneWriter
    from loaderd.delivery.export import Export, Progress


def _as_point(context: click.Context, parameter: click.Parameter, text: str | None) -> Vector | None:
    if text is None:
        return None
    try:
        x, z = map(float, text.split(","))
    except ValueError:
        x = z = math.nan
    if not (abs(x) <= MAX_COORDINATE and abs(z) <= MAX_COORDINATE):
        raise click.BadParameter(f"{text!r} is not X,Z: two coordinates in metres, such as 120.5,-300")
    return x, 0.0, z


@click.command("export")
@flags.file
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .glb file to write.",
)
@click.option(
    "--around", metavar="X,Z", callback=_as_point, help="The circle's centre.  [default: the start]"
)
@click.option("--radius", metavar="M", type=float, help="Write only what lies within so many metres.")
@flags.seed
@flags.cache_dir
@flags.load_options
def command(
    file: Path,
    output: Path,
    around: Vector | None,
    radius: float | None,
    seed: int | None,
    cache_dir: Path | None,
    options: dict[str, str],
) -> None:
    """Write a scene, a part of one, or one model as binary glTF, with its images.

    FILE is a scene's entry file, or an .s, .e3d or .t3d model. Needs no daemon.
    """
    cataloguer = next((each.cataloguer for each in FORMATS if file.suffix.lower() in each.models), None)
    if output.suffix.lower() != ".glb":
        raise click.BadParameter("its name must end in .glb", param_hint="'-o' / '--output'")
    if radius is not None and not radius > 0:
        raise click.BadParameter("it must be above 0", param_hint="'--radius'")
    if around and radius is None:
        raise click.UsageError("--around needs --radius")
    if cataloguer and radius:
        raise click.UsageError("--around and --radius are for a scene, and a model is written whole")

    from loaderd.assets.scene_writer import SceneWriter

    engines = LocalEngines(Store(cache_dir))
    try:
        with _replacing(output) as draft, TemporaryFile(dir=output.parent) as spool:
            writer = SceneWriter(spool)
            with progress_bar() as progress:
                if cataloguer:
                    export = _of_model(writer, engines, file, cataloguer, progress)
                else:
                    entry, root = entry_and_root(file)
                    request = Request(entry, secrets.randbits(32) if seed is None else seed, options)
                    export = _of_scene(writer, engines, root, request, around, radius, progress)
                export.finish()
            for diagnostic in export.diagnostics:
                click.echo(headline(diagnostic), err=True)
            if not (counts := writer.counts()).objects:
                x, z = export.origin[0] + export.circle.x, export.origin[2] + export.circle.z
                where = f" within {radius:g} m of {x:.0f},{z:.0f}" if radius else ""
                raise Failure(f"{path_text(file)} has nothing to draw{where}")
            writer.write(draft, path_text(file.stem), export.origin)
    except LoadError as error:
        raise Failure(error) from None

    meshes = f"{counts.meshes:,} mesh" + ("" if counts.meshes == 1 else "es")
    contents = counted(counts.objects, "object"), meshes, counted(counts.triangles, "triangle")
    size = f"{counted(counts.images, 'image')}, {output.stat().st_size / 1e6:,.1f} MB"
    click.echo(f"{printable(path_text(output))}: {', '.join(contents)}, {size}")
    if export.origin != ORIGIN:
        click.echo("its origin is at {:.0f},{:.0f} in the world".format(*export.origin[::2]))


def _of_model(
    writer: "SceneWriter", engines: LocalEngines, file: Path, cataloguer: Cataloguer, progress: "Progress"
) -> "Export":
    from loaderd.delivery.export import Circle, Export

    entry = spelled(file).resolve()
    engine = engines.under(cataloguer.root_of_model(entry))
    catalogue = cataloguer.open_catalogue(engine.snapshot(), entry, {})
    export = Export(writer, catalogue, engine.snapshot, entry, progress, Circle(), ORIGIN)
    export.add_model(path_text(entry))
    return export


def _of_scene(
    writer: "SceneWriter",
    engines: LocalEngines,
    root: Path,
    request: Request,
    around: Vector | None,
    radius: float | None,
    progress: "Progress",
) -> "Export":
    from loaderd.delivery.area import FocusArea
    from loaderd.delivery.catalogues import catalogue_of
    from loaderd.delivery.export import Circle, Export, middle_of
    from loaderd.delivery.uses import vehicles_in

    engine = engines.under(root)
    whole, area = engine.load(request), FocusArea(engine.snapshot, radius, generated=True)
    area.position = around or whole.infrastructure.start
    scene = area.narrow(whole)
    chunks, vehicles = scene.visuals().chunks, vehicles_in(whole.infrastructure.records)
    x, _, z = area.position if radius else middle_of(chunks, vehicles)
    origin = round(x, -2) + 0.0, 0.0, round(z, -2) + 0.0
    circle = Circle(x - origin[0], z - origin[2], radius or math.inf)
    export = Export(writer, catalogue_of(whole), engine.snapshot, request.entry, progress, circle, origin)
    export.report(scene.diagnostics(visual=True))
    export.add_vehicles(vehicles)
    for done, chunk in enumerate(chunks):
        progress("chunks", done, len(chunks))
        export.add_chunk(chunk)
    return export


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft that takes a file's place once it is whole."""
    try:
        with TemporaryDirectory(prefix=".loaderd-", dir=path.parent) as folder:
            with open(draft := Path(folder, "draft"), "wb") as file:
                yield file
            replace(draft, path)
    except OSError as error:
        raise Failure(f"cannot write {path_text(path)}: {error.strerror}") from None
