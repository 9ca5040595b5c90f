"""Stores large scenes in the cache folder, so that a new daemon can send one without linking it.

A stored scene stands if this very installation wrote it, if a new snapshot gives the answers that
it was linked from, and if the twins are untouched. The last is not needed for a right result. It
keeps the promise that a load mends its twins, and that removing them gives a fresh start.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_128

from loaderd.formats.interface import Infrastructure, Request, Visuals
from loaderd.loading.baking import files_under, is_abandoned_draft, remove
from loaderd.loading.blocks import BlockReader, Unreadable, as_blocks
from loaderd.loading.scenes import Scene, in_batches
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.chunks import Chunk
from loaderd.scene.diagnostics import Diagnostic, Place
from loaderd.scene.records import Vector
from loaderd.twins.disk import make_private_folder, write_atomically
from loaderd.twins.sources import stamp_of

FOLDER = ".scenes"
SUFFIX = ".scene"
LEAST_TWIN_BYTES = 1 << 20  # A smaller scene links in no time.


class Label(Struct):
    """The first block. Then come the `Contents`, the blocks of records and the blocks of chunks."""

    entry: bytes
    program: bytes
    seed: str | None  # None if the scene draws nothing
    questions: str  # as JSON, which can hold a name that is not UTF-8
    twins: bytes  # a hash of their stat data
    answers: bytes  # a hash


class Contents(Struct):
    start: Vector
    first_diagnostics: list[Diagnostic]
    later_diagnostics: list[Diagnostic]
    record_blocks: int
    chunk_blocks: int


@dataclass(frozen=True)
class Restored:
    """Implements `Linked`. For what is not stored, it has the scene linked after all."""

    infrastructure: Infrastructure
    contents: Contents
    reader: BlockReader
    relink: Callable[[], Scene]  # raises `LoadError` if the files have changed

    def visuals(self) -> Visuals:
        try:
            blocks = self.reader.read(list[Chunk], self.contents.chunk_blocks)
        except Unreadable:
            with suppress(OSError):
                remove(self.reader.path)
            return self.relink().visuals()
        return Visuals(list(chain.from_iterable(blocks)), self.contents.later_diagnostics)

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        return self.relink().linked.visual_nodes()

    def locate_record(self, id: str) -> Place | None:
        return self.relink().linked.locate_record(id)

    def locate_row(self, key: str, index: int) -> Place | None:
        return self.relink().linked.locate_row(key, index)


class Shelf:
    def __init__(self, cache_dir: Path, cap: int) -> None:
        self._folder = cache_dir / FOLDER
        self._cap = cap
        self._program = _program_stamp()

    def restore(self, request: Request, snapshot: Snapshot, relink: Callable[[], Scene]) -> Restored | None:
        reader = BlockReader(self._path_for(request))
        try:
            (label,) = reader.read(Label)
            questions = list(map(tuple[str, ...], json.loads(label.questions)))
            if not (
                label.program == self._program
                and label.seed in (None, str(request.seed))
                and label.twins == _hash(snapshot.twin_stamps(questions))
                and label.answers == _hash(map(snapshot.answer, questions))
            ):
                return None
            (contents,) = reader.read(Contents)
            blocks = reader.read(dict[str, bytes], contents.record_blocks)
        except Unreadable:
            return None
        with suppress(OSError):
            os.utime(reader.path, follow_symlinks=False)
        snapshot.depend_on(questions)
        records = {id: record for block in blocks for id, record in block.items()}
        first = Infrastructure(records, contents.start, contents.first_diagnostics, label.seed is not None)
        return Restored(first, contents, reader, relink)

    def wants(self, scene: Scene) -> bool:
        trace = scene.snapshot.trace
        return trace.is_sound and trace.twin_bytes >= LEAST_TWIN_BYTES and self._could_hold(scene)

    def store(self, scene: Scene) -> None:
        """Raises `OSError`."""
        make_private_folder(self._folder)
        write_atomically(str(self._path_for(scene.request)), as_blocks(self._values_of(scene)))
        self._trim()

    def _could_hold(self, scene: Scene) -> bool:
        bodies = chain(scene.records.in_order(), (chunk.body for chunk in scene.visuals().chunks))
        return sum(map(len, bodies)) <= self._cap

    def _values_of(self, scene: Scene) -> Iterator[object]:
        first, second = scene.infrastructure, scene.visuals()
        answers = scene.snapshot.trace.answers
        yield Label(
            os.fsencode(scene.request.entry),
            self._program,
            str(scene.request.seed) if first.seeded else None,
            json.dumps(list(answers)),
            _hash(scene.snapshot.twin_stamps(answers)),
            _hash(answers.values()),
        )
        records = list(in_batches(scene.records.items(), lambda item: len(item[1])))
        chunks = list(in_batches(second.chunks, lambda chunk: len(chunk.body)))
        yield Contents(first.start, [*first.diagnostics], [*second.diagnostics], len(records), len(chunks))
        yield from map(dict, records)
        yield from chunks

    def _path_for(self, request: Request) -> Path:
        key = request.entry, sorted(request.options.items()), request.thorough, request.assets
        return self._folder / f"{_hash(key).hex()}{SUFFIX}"

    def _trim(self) -> None:
        """Remove the scenes that were used longest ago, until the rest fit the cap."""
        scenes = []
        for name in files_under(self._folder):
            with suppress(FileNotFoundError):
                if is_abandoned_draft(name):
                    remove(Path(name))
                elif name.endswith(SUFFIX):
                    scenes.append(((status := os.lstat(name)).st_mtime_ns, status.st_size, name))
        total = 0
        for _, size, name in sorted(scenes, reverse=True):
            if (total := total + size) > self._cap:
                remove(Path(name))


def stored_under(path: Path, cache_dir: Path) -> Iterator[Path]:
    """Yield the stored scenes of an entry file, or of all those in a folder."""
    for file in (cache_dir / FOLDER).glob(f"*{SUFFIX}"):
        with suppress(Unreadable):
            (label,) = BlockReader(file).read(Label)
            if Path(os.path.realpath(os.fsdecode(label.entry))).is_relative_to(path):
                yield file


def _hash(values: Iterable[object]) -> bytes:
    return xxh3_128(ascii(list(values)).encode()).digest()


@cache
def _program_stamp() -> bytes:
    """It changes with any file of loaderd, and whenever a library beside it is installed or removed."""
    files = [name for name in files_under(Path(__file__).parents[1]) if name.endswith((".py", ".so"))]
    libraries = str(Path(msgspec.__file__).parents[1])
    return _hash([sys.version, *(stamp_of(os.stat(name)) for name in (*files, libraries))])
