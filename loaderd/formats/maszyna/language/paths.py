"""The files that a scenery names, and the sceneries that include a file."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from loaderd.formats.interface import Files, query
from loaderd.formats.language import Completion, Project, found_in, names_in
from loaderd.formats.maszyna.assets import MATERIAL_SUFFIXES, MESH_FOLDERS, MESH_SUFFIXES, SOUND_SUFFIXES
from loaderd.formats.maszyna.language.glossary import FILE, INCLUDE, MATERIAL, MESH
from loaderd.formats.maszyna.language.mentions import Mention, fields_in, mentions_of
from loaderd.formats.maszyna.language.statements import statements_on
from loaderd.formats.maszyna.link import scenery_of
from loaderd.formats.maszyna.twin import CODEC
from loaderd.scene.errors import LoadError
from loaderd.scene.spans import Span
from loaderd.system.paths import slashed

NOT_ASCII = re.compile(r"[^\0-~]")
SUFFIXES = (".scn", ".scm", ".inc", ".ctr")
# For each kind of file, its folders within the game's, or None for the scenery's, and its suffixes.
SEARCHES: dict[str, tuple[tuple[str, ...] | None, tuple[str, ...]]] = {
    MESH: (MESH_FOLDERS, MESH_SUFFIXES[::-1]),  # An author wants the text form, if there is one.
    MATERIAL: (("", "textures"), MATERIAL_SUFFIXES),
    f"{FILE}sound": (("", "sounds"), SOUND_SUFFIXES),
    f"{FILE}timetable": (None, (".txt",)),
    f"{FILE}script": (None, (".lua",)),
    INCLUDE: (None, SUFFIXES),
}


def file_named(files: Files, user: Path, kind: str, written: str) -> Path | None:
    stem = written.replace("\\", "/").removesuffix(PurePosixPath(written).suffix)
    suffixes = SEARCHES.get(kind, (None, ()))[1] if kind != INCLUDE else ()
    names = [*(stem + suffix for suffix in suffixes), written]
    found = (found_in(files, folder, name) for name in names for folder in _folders(files, user, kind))
    return next(filter(None, found), None)


def path_completions(files: Files, user: Path, kind: str, typed: str, span: Span) -> Iterator[Completion]:
    inner = typed[: max(typed.rfind("/"), typed.rfind("\\")) + 1]
    for folder in _folders(files, user, kind)[-1:]:
        for name in names_in(files, found_in(files, folder, inner) if inner else folder):
            if "." not in name:
                yield Completion(f"{inner}{name}/", "folder", span)
            elif name.lower().endswith(SEARCHES.get(kind, (None, ()))[1]):
                is_bare = kind in (MATERIAL, f"{FILE}timetable")  # The game adds the suffix.
                yield Completion(inner + (PurePosixPath(name).stem if is_bare else name), "file", span)


def _folders(files: Files, user: Path, kind: str) -> list[Path]:
    scenery, (names, _) = scenery_of(user), SEARCHES.get(kind, (None, ()))
    if names is None:
        return [scenery]
    return list(filter(None, (found_in(files, scenery.parent, name or ".") for name in names)))


def written_out(project: Project, entries: Iterable[Path], words: Collection[str]) -> Iterator[Mention]:
    """Yield the mentions in all statements that hold one of some words, by searching the sceneries' text."""
    pattern = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    # Whatever a file's encoding, it has these bytes.
    needles = [max(NOT_ASCII.split(word), key=len).lower().encode() for word in words]
    reached = {
        file: project.files(each) for each in entries for file in reached_from(project.files(each), each)
    }
    for file, files in sorted(reached.items()):
        try:
            data = files.read(file).lower()
        except LoadError:
            continue
        if any(needle in data for needle in needles):
            text = project.text(file)
            lines = (number for number, line in enumerate(text.lines, 1) if pattern.search(line))
            found = {each.words[0]: each for number in lines for each in statements_on(text, number)}
            for field in (field for each in found.values() for field in fields_in(text, each)):
                yield from mentions_of(text, field, ())


def sceneries_with(files: Files, path: Path) -> list[Path]:
    """A file that starts with `$` is the launcher's scratch copy of a scenery."""
    scenery = scenery_of(path)
    entries = [scenery / name for name in names_in(files, scenery, ".scn") if not name.startswith("$")]
    return [entry for entry in entries if slashed(path) in reached_from(files, entry)]


@query
def reached_from(files: Files, entry: Path) -> frozenset[str]:
    """Return a file and all that it includes, as far as the twins' summaries tell. Nothing is linked."""
    scenery, waiting = slashed(scenery_of(entry)), [slashed(entry)]
    reached = set(waiting)
    while waiting:
        new = set(_included_by(files, scenery, waiting.pop())) - reached
        reached |= new
        waiting += new
    return frozenset(reached)


@query
def _included_by(files: Files, scenery: str, path: str) -> Iterable[str]:
    try:
        written = files.includes(scenery, path, CODEC)
    except LoadError:
        return ()
    return [slashed(found) for each in written if (found := found_in(files, scenery, each))]
