import shutil
from pathlib import Path

import click

from loaderd.cli.output import Failure, printable

PACKAGE = Path(__file__).parents[1]
PLACES = PACKAGE / "examples", PACKAGE.parent / "examples"  # in a wheel, and in a checkout
LEFT_OUT = shutil.ignore_patterns("artwork", "__pycache__", "*.?b", "*.???b", "*.truckb")  # and twins


@click.command("example")
@click.argument("folder", default="examples", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write the example worlds into FOLDER, which must be new or empty.  [default: examples]"""
    if folder.exists() and any(folder.iterdir()):
        raise Failure(f"{folder} is not empty; name a new folder")
    source = next(filter(Path.is_dir, PLACES), PLACES[0])
    for file in _files_in(source):  # Their modes stay behind, since an installation may be read-only.
        (copy := folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    scenery = printable(str(folder / "scenery" / "brzezina.scn"))
    click.echo(f'Wrote the example. Next, see it in your browser:\n    loaderd view "{scenery}"')


def _files_in(folder: Path) -> list[Path]:
    names = {each.name for each in folder.iterdir()}
    kept = [folder / name for name in sorted(names - LEFT_OUT(folder, list(names)))]
    return [file for each in kept for file in (_files_in(each) if each.is_dir() else [each])]
