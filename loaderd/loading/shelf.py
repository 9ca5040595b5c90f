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
from weakref import WeakSet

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
            _discard(self.reader.path)
            return self.relink().visuals()
        self.reader.close()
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
        self._dealt_with: WeakSet[Scene] = WeakSet()

    def restore(self, request: Request, snapshot: Snapshot, relink: Callable[[], Scene]) -> Restored | None:
        path = self._path_for(request)
        try:
            reader = BlockReader(path)
            (label,) = reader.read(Label)
            questions = list(map(tuple[str, ...], json.loads(label.questions)))
            if not (
                label.program == program_stamp()
                and label.seed in (None, str(request.seed))
                and label.twins == _hash(snapshot.twin_stamps(questions))
                and label.answers == _hash(map(snapshot.answer, questions))
            ):
                return None
            (contents,) = reader.read(Contents)
            blocks = reader.read(dict[str, bytes], contents.record_blocks)
        except Unreadable:
            _discard(path)
            return None
        with suppress(OSError):
            os.utime(path, follow_symlinks=False)
        snapshot.depend_on(questions)
        records = {id: record for block in blocks for id, record in block.items()}
        first = Infrastructure(records, contents.start, contents.first_diagnostics, label.seed is not None)
        return Restored(first, contents, reader, relink)

    def store(self, scene: Scene) -> bool:
        """Return whether it was written. It is not if it is there already. Raises `OSError`."""
        if scene in self._dealt_with:
            return False
        path = self._path_for(scene.request)
        if is_new := self._wants(scene) and (label := self._label_of(scene)) != _label_in(path):
            make_private_folder(self._folder)
            try:
                write_atomically(str(path), as_blocks(chain([label], self._contents_of(scene))))
            finally:
                self._trim()
        self._dealt_with.add(scene)
        return is_new

    def _wants(self, scene: Scene) -> bool:
        bodies = chain(scene.records.in_order(), (chunk.body for chunk in scene.visuals().chunks))
        trace = scene.snapshot.trace
        return trace.is_sound and trace.twin_bytes >= LEAST_TWIN_BYTES and sum(map(len, bodies)) <= self._cap

    def _label_of(self, scene: Scene) -> Label:
        answers = dict(sorted(scene.snapshot.trace.answers.items()))  # Threads ask in any order.
        return Label(
            os.fsencode(scene.request.entry),
            program_stamp(),
            str(scene.request.seed) if scene.infrastructure.seeded else None,
            json.dumps(list(answers)),
            _hash(scene.snapshot.twin_stamps(answers)),
            _hash(answers.values()),
        )

    def _contents_of(self, scene: Scene) -> Iterator[object]:
        first, second = scene.infrastructure, scene.visuals()
        records = list(in_batches(scene.records.items(), lambda item: len(item[1])))
        chunks = list(in_batches(second.chunks, lambda chunk: len(chunk.body)))
        yield Contents(first.start, [*first.diagnostics], [*second.diagnostics], len(records), len(chunks))
        yield from map(dict, records)
        yield from chunks

    def _path_for(self, request: Request) -> Path:
        return self._folder / f"{_hash(request.key).hex()}{SUFFIX}"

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
    """Yield the stored scenes of an entry file or of a folder, and the files that are of no use to any."""
    for name in files_under(cache_dir / FOLDER):
        if name.endswith(SUFFIX):
            label = _label_in(Path(name))
            if label is None or Path(os.path.realpath(os.fsdecode(label.entry))).is_relative_to(path):
                yield Path(name)
        elif is_abandoned_draft(name):
            yield Path(name)


def _label_in(path: Path) -> Label | None:
    try:
        return BlockReader(path).read(Label)[0]
    except Unreadable:
        return None


def _discard(path: Path) -> None:
    with suppress(OSError):
        remove(path)


def _hash(values: Iterable[object]) -> bytes:
    return xxh3_128(ascii(list(values)).encode()).digest()


@cache
def program_stamp() -> bytes:
    """It changes with any file of loaderd, and whenever a library beside it is installed or removed.

    Call it at the start, while those files are still the ones that are running.
    """
    files = [name for name in files_under(Path(__file__).parents[1]) if name.endswith((".py", ".so"))]
    libraries = str(Path(msgspec.__file__).parents[1])
    stamps = [stamp_of(os.stat(name)) for name in (*files, libraries) if os.path.exists(name)]
    return _hash([sys.version, *stamps])
